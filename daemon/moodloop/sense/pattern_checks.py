"""Refuses a trigger or an expectation that would not work, or that would hold up the agent's tool calls."""

import re
import time
from collections.abc import Iterator

from moodloop.errors import MoodloopError
from moodloop.store.expectations import Condition, Expectation
from moodloop.store.rules import Trigger
from moodloop.text.formatting import visible
from moodloop.text.piped_tests import after_piped_tests
from moodloop_hook.globs import matches_path
from moodloop_hook.patterns import search_within
from moodloop_hook.triggers import COMMAND_LIMIT

_LONGEST_PATTERN = 500
_CPU_SECONDS = 0.4  # for one command that was made to be as hard as possible
_ALL_CPU_SECONDS = 2  # for all such commands together
_STAND_INS = {r"\s": " ", r"\d": "1", r"\w": "a", r"\S": "a", r"\W": "-", r"\D": "a", r"\b": "", ".": "a"}
# These have nothing in common, so what matches all of a kind matches anything.
_ANY_COMMANDS = ("ls -a", "git push", "make 2", "cd ..", "python3 x_y.py")
_ANY_LINES = ("x = 1", "return y;", "# Some words", "  if (a) {")
_ANY_FILES = ("/p/a.py", "/p/lib/Read.me", "/q/b/c/x_1.json")


def check_trigger(trigger: Trigger) -> None:
    if not (trigger.command or trigger.path or trigger.event):
        raise MoodloopError("the trigger is empty; give it a command, a path or an event, or remove it")
    if trigger.path:
        _check_glob(trigger.path, "the trigger's path")
    if trigger.command:
        _check_pattern(trigger.command, "the trigger's command", "command", ("", "\0"))


def fires_on_everything(trigger: Trigger) -> bool:
    """Whether a trigger that has passed its check matches every command, or every file."""
    commands = trigger.command and all(re.search(trigger.command, one) for one in _ANY_COMMANDS)
    return bool(commands or (trigger.path and all(matches_path(trigger.path, one) for one in _ANY_FILES)))


def check_expectation(expectation: Expectation, *, is_timed: bool = True) -> None:
    """Raises MoodloopError if a pattern is bad, slow or matches everything, or if no turn could break or keep it.

    Timing takes far longer than the rest, and only matters for a pattern that the agent will wait for.
    """
    parts: dict[str, Condition] = {name: part for name, part in expectation if part}
    for name, part in parts.items():
        where = f"the expectation's {name}"
        if any(sign in (part.command or "") + (part.added or "") for sign in "\b\0"):
            raise MoodloopError(rf"{where} holds a control character; put a pattern with \b in single quotes")
        if part.command:
            _check_pattern(part.command, f"{where}.command", "command", _ANY_COMMANDS, is_timed)
        if part.added:
            _check_pattern(part.added, f"{where}.added", "line", _ANY_LINES, is_timed)
        if part.path:
            _check_glob(part.path, f"{where}.path")
        if name == "never" and part.path and not part.added and all(matches_path(part.path, one) for one in _ANY_FILES):
            raise MoodloopError(f"{where}.path {visible(part.path)} matches every file; narrow it, or give `added` too")
    for name in ("after", "before"):
        if name in parts and parts[name] == expectation.then:
            raise MoodloopError(f"the expectation's `then` is the same as its `{name}`, so it tests nothing")


def why_unusable(expect: Expectation) -> str:
    """Why it cannot be used, or "". Approval refuses such a one, but a rule's file may be edited by hand."""
    try:
        check_expectation(expect)
    except MoodloopError as error:
        return str(error)
    return ""


def _check_glob(glob: str, name: str) -> None:
    _check_length(glob, name)
    if not glob.strip(":/. "):
        raise MoodloopError(f"{name} {glob!r} names no file; use a glob such as migrations/*.sql")
    if glob.startswith(("^", "!")) or any(sign in glob for sign in ("\\.", "|", "/.*/")):
        raise MoodloopError(f"{name} {visible(glob)} is not a glob; write one such as src/**/*.{{ts,tsx}}")


def _check_pattern(pattern: str, name: str, noun: str, samples: tuple[str, ...], is_timed: bool = True) -> None:
    _check_length(pattern, name)
    name = f"{name} {visible(pattern)}"
    try:
        compiled = re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise MoodloopError(f"{name} is not a regular expression: {error}") from error
    deadline = time.thread_time() + _ALL_CPU_SECONDS
    searches = (search_within(_CPU_SECONDS, pattern, text) for text in _hard_commands(pattern))
    if is_timed and any(found is None or time.thread_time() > deadline for found in searches):
        raise MoodloopError(
            f"{name} is too slow on some {noun}s; "
            "avoid a repetition inside another, as in (a+)+, and several .* in a row"
        )
    if all(map(compiled.search, samples)):
        raise MoodloopError(f"{name} matches every {noun}")


def _check_length(pattern: str, name: str) -> None:
    if len(after_piped_tests(pattern)) > _LONGEST_PATTERN:
        raise MoodloopError(f"{name} is longer than {_LONGEST_PATTERN} characters")


def _hard_commands(pattern: str) -> Iterator[str]:
    """Commands that follow the pattern some way, repeat themselves and then fail, and so cause backtracking."""
    plain = re.sub(r"\\.|\.|\(\?[:=!a-z]|\{[\d,]*\}|[][()^$*+?|]", _stand_in, pattern)
    for start in range(len(plain)):
        for length in (1, 2, 3, 4):
            yield plain[:start] + plain[start : start + length] * 40 + "\0"
    for unit in ("a", " ", "1", "a "):
        yield (unit * COMMAND_LIMIT)[: COMMAND_LIMIT - 1] + "\0"


def _stand_in(syntax: re.Match[str]) -> str:
    return _STAND_INS.get(syntax[0], syntax[0][1:] if syntax[0].startswith("\\") else "")
