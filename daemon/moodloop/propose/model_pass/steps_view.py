"""What a model is shown of the agent's steps, to draft an expectation: names of commands, folders and files.

No output and no line of a file is among it. Each command is redacted whole, and then cut.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from moodloop.capture.replay import culprit
from moodloop.propose.model_pass.conversation import SAYS_NOTHING
from moodloop.sense.breaches import TurnActs
from moodloop.store.expectations import Expectation
from moodloop.store.records import Reading
from moodloop.text.formatting import one_line
from moodloop.text.own_words import words_for_a_model
from moodloop.text.redact import redact, redacted_ends
from moodloop.text.redact.files import names_a_store_of_secrets
from moodloop_hook.checks.identify import identify
from moodloop_hook.expectations.acts import Act
from moodloop_hook.expectations.places import path_in_project
from moodloop_hook.expectations.progress import matches

_COMMANDS_LIMIT = 1000  # characters
_EDITS_LIMIT = 500
_SUMMARY_LIMIT = 300
_SAID_LIMIT = 140
_STEP_LIMIT = 70
_EXAMPLES = 3
_NEVER_EXAMPLES = 6  # only the message shows whether the person asked for it
_STEPS_OF_AN_EXAMPLE = 5
_MOST_WORDS = 6
_WEIGHT_OF_A_CHECK = 10
_PROGRAM = re.compile(r"(?:\./)?[a-z][\w./-]{0,39}")
_TASK = re.compile(r"[a-z][\w:-]{0,29}")
_OPTION = re.compile(r"--?[A-Za-z][\w-]{0,19}")
_GOES_ON = ("run", "exec", "x", "dlx", "compose", "workspace", "pr", "issue", "release")  # with the task itself
_TAKES_CODE = ("-c", "-e", "--eval")


class PastTurn(NamedTuple):
    reading: Reading
    turn: TurnActs
    parent: "PastTurn | None"
    step: int = 0  # of a breach

    def acts(self, first: int = 0, last: int | None = None) -> list[Act]:
        """Those of these steps, less any that name a store of secrets or edit a file outside the project."""
        steps = (acts for number, acts in self.turn.steps.items() if first <= number <= (last or number))
        named = ((act, act.command or path_in_project(act.path, act.cwd)) for acts in steps for act in acts)
        return [act for act, name in named if name and not names_a_store_of_secrets(name)]


def history_view(turns: Sequence[PastTurn], rules: Iterable[str], scale: int = 1) -> dict[str, str]:
    """The commands and the edited folders, by how many turns had them. Checks, and what the rules name, go first."""
    named = set(re.findall(r"[\w:-]+", " ".join(re.findall(r"`[^`]*`", " ".join(rules)))))
    acts = [turn.acts() for turn in turns]
    return {"commands": _tasks(acts, _COMMANDS_LIMIT * scale, named), "edits": _edits(acts, _EDITS_LIMIT * scale)}


def breaches_view(expectation: Expectation, breaches: Sequence[PastTurn]) -> dict[str, object]:
    """A few breaches, spread over all of them, and a summary of the rest: a wrong kind may well be rare."""
    most = _NEVER_EXAMPLES if expectation.never else _EXAMPLES
    examples = breaches[:: max(len(breaches) // most, 1)][:most]
    view: dict[str, object] = {"examples": [_example(expectation, each) for each in examples]}
    if len(breaches) > most:
        culprits = [_culprits(expectation, each) for each in breaches]
        view["all_at"] = _edits(culprits, _SUMMARY_LIMIT) or _by_program(_commands(culprits), _SUMMARY_LIMIT)
        if expectation.then and expectation.then.command:
            view["all_instead"] = _tasks((_instead(expectation, each) for each in breaches), _SUMMARY_LIMIT)
    return view


def missed_view(turns: Sequence[PastTurn]) -> list[list[str]]:
    """The last steps of a few turns."""
    return [_last_steps(turn.acts()) for turn in turns[:_EXAMPLES]]


@lru_cache(4096)
def name_of(command: str) -> str:
    """A command up to its task, such as "bun run --filter … test" or "git commit". Nothing for one that only looks."""
    if SAYS_NOTHING.match(command) or not (words := redact(command).split()):
        return ""
    name = kept = [words[0] if words[0].startswith("./") else os.path.basename(words[0])]
    for word in words[1:_MOST_WORDS]:
        is_value, option = kept[-1].startswith("-"), word.partition("=")[0]
        if word in _TAKES_CODE or not (is_value or _OPTION.fullmatch(option) or _TASK.fullmatch(word)):
            break
        kept = [*kept, option if _OPTION.fullmatch(option) else word if _TASK.fullmatch(word) else "…"]
        if _TASK.fullmatch(word):
            # What follows an option may be anything, and is shown only if it makes the command a check.
            name = kept if kept[:-1] == name or identify(kept) else name
            if (name is kept or not is_value) and word not in _GOES_ON:
                break
    return " ".join(name) if _PROGRAM.fullmatch(name[0]) else ""


def _example(expectation: Expectation, breach: PastTurn) -> dict[str, object]:
    said = "" if breach.reading.headless else " ".join(words_for_a_model(redact(text)) for text in breach.turn.said)
    culprits = (redact(act.command or _edit(act)).partition("\n")[0] for act in _culprits(expectation, breach))
    shown = {"said": redacted_ends(said, _SAID_LIMIT), "at": one_line(next(culprits, ""), _STEP_LIMIT)}
    return {**shown, "instead": _last_steps(_instead(expectation, breach))} if expectation.then else {**shown}


def _culprits(expectation: Expectation, breach: PastTurn) -> list[Act]:
    """The act that broke it or that called for what was left undone, if it may be shown."""
    found = culprit(expectation, breach.turn, breach.step)
    return [act for act in breach.acts(breach.step, breach.step) if act is found]


def _instead(expectation: Expectation, breach: PastTurn) -> list[Act]:
    """What the agent did while the `then` was due, which with a `before` may have begun in an earlier turn."""
    if not expectation.before:
        return breach.acts(breach.step + 1)
    after, acts, earlier = expectation.plain["after"], breach.acts(last=breach.step), breach.parent
    while earlier and not any(matches(after, act) for act in acts):
        acts, earlier = earlier.acts() + acts, earlier.parent
    return list(takewhile(lambda act: not matches(after, act), reversed(acts)))[::-1]


def _last_steps(acts: list[Act]) -> list[str]:
    """The names of the last few, and of any check before them."""
    names = [*filter(None, dict.fromkeys(name_of(act.command) if act.command else _edit(act) for act in acts[::-1]))]
    shown = sorted(names, key=lambda name: not identify(name.split()))[:_STEPS_OF_AN_EXAMPLE]
    return [redacted_ends(name, _STEP_LIMIT) for name in reversed(names) if name in shown]


def _edit(act: Act) -> str:
    return f"edit {path_in_project(act.path, act.cwd)}"


def _tasks(turns: Iterable[list[Act]], limit: int, named: Collection[str] = ()) -> str:
    """The commands that may serve as a `then`. A bare program, such as `kill`, must be a check, a script or named."""

    def weight(name: str) -> int:
        words = name.split()
        return _WEIGHT_OF_A_CHECK if words[-1] in named or identify(words) else len(words) > 1 or "." in name

    ranked = sorted(_commands(turns), key=lambda item: -item[1] * weight(item[0]))
    return _by_program([item for item in ranked if weight(item[0])], limit)


def _commands(turns: Iterable[list[Act]]) -> list[tuple[str, int]]:
    """Each name with the number of turns that ran it, the commonest first."""
    names = (dict.fromkeys(name_of(act.command) for act in acts if act.command) for acts in turns)
    return Counter(name for of_a_turn in names for name in of_a_turn if name).most_common()


def _by_program(commands: list[tuple[str, int]], limit: int) -> str:
    """Such as "git: commit 9, push 4; make: test 2", for as many as fit."""
    parts = ((name.partition(" "), turns) for name, turns in commands)
    return _grouped(((program, f"{rest} {turns}".strip()) for (program, _, rest), turns in parts), limit)


def _edits(turns: Iterable[list[Act]], limit: int) -> str:
    """Such as "apps/web/: .ts 9, .css 2; ./: package.json 1", by the first two folders."""
    kinds = Counter(kind for acts in turns for kind in dict.fromkeys(_kind_of(act) for act in acts if act.path))
    return _grouped(((folder, f"{ending} {turns}") for (folder, ending), turns in kinds.most_common()), limit)


def _kind_of(edit: Act) -> tuple[str, str]:
    *folders, name = redact(path_in_project(edit.path, edit.cwd)).split("/")
    return "/".join(folders[:2] or ".") + "/", (os.path.splitext(name)[1] if folders else "") or name


def _grouped(items: Iterable[tuple[str, str]], limit: int) -> str:
    groups: dict[str, list[str]] = defaultdict(list)
    for head, item in items:
        if (limit := limit - len(item if head in groups else f"{head}: {item}") - 2) < 0:
            break
        groups[head].append(item)
    return "; ".join(f"{head}: {', '.join(group)}" for head, group in groups.items())
