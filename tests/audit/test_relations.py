"""Lines that repeat or contradict another line, or a rule."""

import pytest

from moodloop.audit.pairs.relations import relations
from moodloop.audit.results import LineTest
from moodloop.sense.instructions.plain_forms import plain_expectation
from moodloop.store.home import Home
from moodloop.store.rules import load_rules
from support.dead_lines import git, lines_in, write

BAN = "- Never use `git stash`.\n"
SAME, STAYS, CLASH = [None, "goes"], [None, "duplicate"], ["conflict", "conflict"]
APART = [None, None]


@pytest.fixture
def project(box):
    return box.project.resolve()


def marks(lines, rules=(), by_model=()):
    tests = {line: LineTest(expect) for line in lines if (expect := plain_expectation(line.text))}
    found = relations(lines, rules, tests, by_model)
    return [(each := found.get(line)) and ("goes" if each.may_go else each.kind) for line in lines]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Keep each function small.", "**keep**  each _function_ small", SAME),
        ("Never use `git stash`.", "Don't run `git stash`.", SAME),
        ("Never use `git stash`.", "Never use `git stash`. Commit to a scratch branch.", STAYS),
        ("Use `pnpm`, not `npm`.", "Use `bun`, not `npm`.", APART),
        ("Always pass `-d` to it.", "Always pass `-D` to it.", APART),
        ("Never run `git push` unless I ask.", "Never run `git push`.", APART),
        ("Do not log tokens.", "IMPORTANT: never log tokens!", SAME),
        ("Always sort imports by name.", "Sort imports by name.", SAME),
        ("Use tabs for indentation.", "Use 2 spaces for indentation.", CLASH),
        ("Always use `pnpm`.", "Use `yarn`.", CLASH),
        ("Prefer types over interfaces.", "Prefer interfaces over types.", CLASH),
        ("Mock the network in tests.", "Don't mock the network in tests.", CLASH),
        ("Use snake_case for columns.", "Use camelCase for props.", APART),
        ("Never use `npm`.", "Never use `yarn`.", APART),
        ("Wrap lines at 80 columns.", "Wrap lines at 100 columns.", CLASH),
        ("Use 2 spaces for indentation.", "Use 4 spaces for indentation.", CLASH),
        ("Use spaces for indentation.", "Use 4 spaces for indentation.", APART),
        ("Test every change on Node 20.", "Test every change on Node 22.", APART),
        ("Required", "Required", APART),
        ("Always use `npm`.", "Never use `npm`.", CLASH),
        ("Use tabs, not spaces.", "Use spaces, not tabs.", CLASH),
        ("Use `pnpm`, not `npm`.", "Always use `npm`.", CLASH),
        ("Never use `npm`; it breaks the lock file.", "Use npm.", CLASH),
        ("Always write docstrings.", "Do not write docstrings.", CLASH),
        ("Use `pnpm`, not `npm`.", "Never use `npm`.", SAME),
        ("Always use `git branch -d`.", "Never use `git branch -D`.", APART),
        ("Always rebase on main.", "Never rebase main.", APART),
        ("Always use `npm` for publishing.", "Never use `npm`.", APART),
        ("Always use `===`.", "Never use `==`.", APART),
        ("Never push to main unless asked.", "Push to main when asked.", APART),
        ("Never use `npm`.", "❌ Use `npm`.", APART),
        ("Never invoke npm, it writes a lock file.", "npm is not used here. Use bun.", APART),
        ("Always use npm.", "npm is not used here.", CLASH),
    ],
)
def test_two_lines_of_a_list(project, first, second, expected):
    assert marks(lines_in(project, f"- {first}\n- {second}\n")) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"# Shop\n## Git\n{BAN}## Reminders\n{BAN}", SAME),
        (f"## Billing\n{BAN}## Search\n{BAN}", SAME),
        (f"## When rebasing\n{BAN}## Search\n{BAN}", STAYS),
        ("## Billing\n- Keep each function small.\n## Search\n- Keep each function small.\n", STAYS),
        ("## Billing\n- Returns a list of rows.\n## Search\n- Returns a list of rows.\n", APART),
        ("## Billing\n- Escape every query value.\n## Search\n- Escape every query value.\n", STAYS),
        ("## Billing\n- All handlers must return JSON.\n## Search\n- All handlers must return JSON.\n", STAYS),
        ("## Billing\n- Owner: the platform team\n## Search\n- Owner: the platform team\n", APART),
        (f"For billing:\n{BAN}\nFor search:\n{BAN}", [None] * 4),
        ("## Commands\n- Run `npm run build`.\n## Releasing\n- Run `npm run build`.\n", STAYS),
        ("## Logging\n- Always log request bodies.\n## Privacy\n- Never log request bodies.\n", CLASH),
        ("## Billing\n- Always squash commits.\n## Search\n- Never squash commits.\n", CLASH),
        ("## Billing\n- Always cache results.\n## Lessons from May\n- Never cache results.\n", CLASH),
        ("## Billing rules\n- Always cache results.\n## Search rules\n- Never cache results.\n", APART),
        ("## Style\n- Use tabs, not spaces.\n## Python\n- Use spaces, not tabs.\n", APART),
        ("## Development\n- Always seed the database.\n## Production\n- Never seed the database.\n", APART),
        ("- Never edit lock files.\n## Common mistakes\n- Edit lock files.\n", APART),
        (f"## Billing\n{BAN}## Rules\n{BAN}", ["goes", None]),
        ("## Tests\n- Use descriptive names.\n## Branches\n- Use descriptive names.\n", APART),
        ("## Tests\n- Never use default exports.\n## Style\n- Never use default exports.\n", STAYS),
        ("## Workflow\n1. Run the tests.\n2. Bump the version.\n3. Run the tests.\n", [None] * 3),
        ("## Web\n- Use tabs, not spaces.\n## Worker\n- Use spaces, not tabs.\n", APART),
        ("- Never push to main.\n## When the site is down\n- Push to main.\n", APART),
        ("| Note |\n|---|\n| Always safe to run |\n| Always safe to run |\n", APART),
        (f"{BAN}{BAN}  - It loses work.\n", [*STAYS, None]),
        (f"{BAN}<!-- moodloop rule a1 -->\n{BAN}", STAYS),
        (f"{BAN}{BAN}- Always use `git stash`.\n", ["conflict", "goes", "conflict"]),
        (BAN * 3, [None, "goes", "goes"]),
    ],
)
def test_what_is_around_them_counts(project, text, expected):
    assert marks(lines_in(project, text)) == expected


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({"hosts": ["codex"]}, {"hosts": ["pi"]}, APART),
        ({"hosts": ["codex"]}, {"hosts": ["codex", "pi"]}, ["goes", None]),
        ({"hosts": ["codex", "claude-code"]}, {"hosts": ["codex", "pi"]}, STAYS),
        ({"folder": "web"}, {"folder": "website"}, APART),
        ({"folder": "web"}, {}, ["goes", None]),
        ({"paths": ("web/**",)}, {"folder": "api"}, APART),
        ({"paths": ("*.py",)}, {"paths": ("*.ts",)}, APART),
        ({}, {"paths": ("*.ts",)}, SAME),
        ({"is_own": True}, {}, STAYS),
        ({}, {"is_own": True}, STAYS),
        ({"name": "CLAUDE.local.md"}, {}, ["goes", None]),
        ({"name": "mine.md"}, {"folder": "web"}, STAYS),
        ({"is_loaded": False}, {"hosts": ["pi"]}, ["duplicate", None]),
    ],
)
def test_who_gets_them_counts(project, first, second, expected):
    git(project, "init", "-q")
    write(project, {".gitignore": "mine.md\n"})
    lines = lines_in(project, BAN, **first) + lines_in(project, BAN, "AGENTS.md", **second)

    assert marks(lines) == expected


def test_a_relative_name_in_another_folder_is_another_file(project):
    text = "- Start reading at `src/index.ts` for the wiring.\n"

    assert marks(lines_in(project, text) + lines_in(project, text, "web/CLAUDE.md", folder="web")) == APART


def test_lines_and_rules(project, box):
    box.run("rules", "add", "Never use `git stash`.")
    [rule] = load_rules(Home(box.state)).active
    reminder = type(rule)(**vars(rule) | {"meta": rule.meta.model_copy(update={"reminder_only": True})})
    opposite = lines_in(project, "- Always use `git stash`.\n")

    assert marks(lines_in(project, BAN), [rule]) == ["duplicate"]  # teammates lack the rule
    assert marks(lines_in(project, BAN, "CLAUDE.local.md"), [rule]) == ["goes"]
    assert marks(lines_in(project, f"<!-- moodloop rule {rule.id} -->\n{BAN}"), [rule]) == [None]
    assert marks(lines_in(project, BAN), [reminder]) == [None]
    assert marks(opposite, [rule]) == marks(opposite, [reminder]) == ["conflict"]


def test_a_models_pairs_are_checked_too(project):
    short, other, detailed = lines = lines_in(
        project, "- Keep commits small.\n- Make small commits.\n- Commit 9 lines.\n"
    )
    [for_codex], [for_pi] = (
        lines_in(project, f"- Be kind to {host}.\n", f"{host}.md", [host]) for host in ("codex", "pi")
    )
    ring = [("duplicate", short, other), ("duplicate", other, short), ("duplicate", detailed, short)]

    assert marks(lines, by_model=ring) == [None, "goes", "duplicate"]
    assert marks(lines, by_model=[("duplicate", short, detailed)]) == ["goes", None, None]
    assert marks(lines, by_model=[("conflict", detailed, short)]) == ["conflict", None, "conflict"]
    assert marks([for_codex, for_pi], by_model=[("conflict", for_codex, for_pi)]) == APART


@pytest.mark.parametrize("entry", ["Server: Hono", "`src/server.ts` - the Hono server"])
def test_a_model_takes_no_entry_out_of_its_list(project, entry):
    paragraph, listed = lines = lines_in(project, f"The server in `src/server.ts` is built on Hono.\n\n- {entry}\n")

    assert marks(lines, by_model=[("duplicate", listed, paragraph)]) == APART
