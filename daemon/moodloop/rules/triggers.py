"""Refuses a trigger that would not work, or that would hold up the agent's tool calls."""

import re
from collections.abc import Iterator

from moodloop.errors import MoodloopError
from moodloop.store.rules import Trigger
from moodloop_hook.triggers import COMMAND_LIMIT, matches_in_time

_LONGEST_PATTERN = 500
_CPU_SECONDS = 0.4  # for one command that was made to be as hard as possible
_STAND_INS = {r"\s": " ", r"\d": "1", r"\w": "a", r"\S": "a", r"\W": "-", r"\D": "a", r"\b": "", ".": "a"}


def check_trigger(trigger: Trigger) -> None:
    if not (trigger.command or trigger.path or trigger.event):
        raise MoodloopError("the trigger is empty; give it a command, a path or an event, or remove it")
    if max(len(trigger.command or ""), len(trigger.path or "")) > _LONGEST_PATTERN:
        raise MoodloopError(f"the trigger's pattern is longer than {_LONGEST_PATTERN} characters")
    if trigger.path and not trigger.path.strip("/. "):
        raise MoodloopError(f"the trigger's path {trigger.path!r} names no file; use a glob such as migrations/*.sql")
    if not (pattern := trigger.command):
        return
    try:
        compiled = re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise MoodloopError(f"the trigger's command {pattern} is not a regular expression: {error}") from error
    if any(matches_in_time(pattern, command, _CPU_SECONDS) is None for command in _hard_commands(pattern)):
        raise MoodloopError(
            f"the trigger's command {pattern} is too slow on some commands; "
            "avoid a repetition inside another, as in (a+)+, and several .* in a row"
        )
    if compiled.search("") and compiled.search("\0"):
        raise MoodloopError(f"the trigger's command {pattern} matches every command")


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
