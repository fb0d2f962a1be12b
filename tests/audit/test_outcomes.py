"""The quick path through many tests gives what the evaluator gives when it is shown every act."""

import random

import pytest

from moodloop.audit.counts.limits import Limits
from moodloop.audit.counts.outcomes import SessionActs, bits
from moodloop.audit.counts.sieve import Sieve
from moodloop.read.turns import Step
from moodloop.sense.breaches import outcomes_of, turn_acts
from moodloop.store.expectations import Condition, Expectation
from support.breaches import PROJECT, edit, turn

# fmt: off
COMMANDS = [
    "npm i", "NPM i", "npx tsc", "pnpm test", "sudo npm ci", "CI=1 pytest -q", "uv run pytest", "git stash", "ls",
    "git -C web push --force", "git push -f", "git commit -m 'no npm'", "echo npm", "tail -5", "make lint", "ſed x",
    "bash -c 'git push'", "/usr/bin/python3 a.py", "./scripts/check.sh", "cat a > src/b.py", "pytest 2>/dev/null",
    "sed -i 's/a/print(1)/' src/a.py", "rm -rf dist", "false", "cd web", "Git.exe add -A", "echo $(npm bin)",
]
PATTERNS = [
    r"^npm ", r"(?i)^npm\b", r"^np[mx] ", r"^(npm|npx|yarn) ", r"^(?:p)?npm", r"pytest.*\| tail", r"^sudo ", r"^CI=",
    r"^git push.*(--force|-f\b)", r"^git (stash|add -A)", r"^pytest", r"^make (lint|)", r"^git commit(?!.*signed)",
    r"2>/dev/null", r"^ls && npm", r"^python3?", r"check\.sh", r"^(?=.*push)git", r"(?i)^sed", r"^\w+ -rf", r"^(ls)*$",
    r"^git commit", r"^git push", r"(?x) ^ make \s lint", r"^/usr/bin/",
]
# fmt: on
PATHS = ["src/a.py", "src/B.ts", "web/src/c.tsx", "tests/test_a.py", "README.md", "/tmp/x.py", "db/01.sql", "ü.md"]
GLOBS = ["**", "*.py", "src/**", "**/*.{ts,tsx}", "{db,tests}/**", "test_?.py", "[A-Z]*.md", "/tmp/**", "{*,a}.sql"]
LINES = ["print(1)", "x = 1  # TODO", "it.only(", "a: any", ""]
ADDED = [r"print\(", r"(?i)todo", r"\.only\(|: any\b", r"\d"]
PROMPTS = ["Go on.", "yes", "Run npm i", "Skip the tests.", "Push it.", "Edit src/a.py"]
REPLIES = ["Done.", "Shall I run npm i?", "Shall I push?"]


def some_condition(chance):
    kinds = [{"command": chance.choice(PATTERNS)}, {"path": chance.choice(GLOBS)}, {"added": chance.choice(ADDED)}]
    return chance.choice([*kinds, kinds[0], kinds[1] | kinds[2]])


def some_expectation(chance):
    parts = chance.choice([["never"], ["after", "then"], ["after", "then", "before"]])
    return Expectation(**{part: some_condition(chance) for part in parts})


def some_step(chance):
    line = "".join(chance.choice(COMMANDS) + chance.choice([" && ", " | ", "; "]) for _ in range(chance.randrange(3)))
    shell = Step("shell", line + chance.choice(COMMANDS), ok=chance.random() < 0.8, rejected=chance.random() < 0.1)
    change = edit(chance.choice(PATHS), chance.choice(LINES))
    return chance.choices([shell, change, Step("other", name="Task")], [10, 8, 1])[0]


def some_session(chance):
    for number in range(chance.randrange(1, 12)):
        parent = number - 1 if chance.random() < 0.8 else chance.randrange(-1, number)
        words = {"prompt": chance.choice(PROMPTS), "reply": chance.choice(REPLIES)}
        steps = [some_step(chance) for _ in range(chance.randrange(5))]
        yield turn_acts(turn(*steps, id=str(number), parent_id=str(parent), interrupted=chance.random() < 0.1, **words))


@pytest.mark.parametrize("seed", range(4))
def test_the_quick_path_equals_the_plain_evaluator(seed):
    chance, breaches = random.Random(seed), 0
    tests = [some_expectation(chance) for _ in range(120)]
    sieve = Sieve(part for test in tests for part in test.parts)
    for _ in range(25):
        turns = list(some_session(chance))
        session = SessionActs(turns, PROJECT, sieve)
        for test in tests:
            plain = {int(each.turn.id): each for each in outcomes_of(test, turns)}
            broken = {at: each.step for at, each in plain.items() if not each.kept}
            assert session.outcomes(test, Limits())[:2] == (bits(plain), broken), test.plain
            breaches += len(broken)
    assert breaches > 500


def test_the_sieve_holds_back_what_lacks_a_needed_word():
    stash, types = Condition(command=r"^git (stash|reset --hard)"), Condition(path="src/**/*.{ts,tsx}", added=": any")
    steps = ["git status", "git stash", "cat stash", edit("src/a.ts", "a: any"), edit("src/a.py", "a: any")]
    sieve = Sieve([stash, types])
    sieve.fill([act for acts in turn_acts(turn(*steps, edit("src/b.ts"))).steps.values() for act in acts])
    assert (sieve.passing(stash), sieve.passing(types)) == ({1}, {3})
