"""One edit that the host's tool turns down again and again, as when the text to replace is not in the file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from moodloop.read.turns import Step

# The person, a permission or another call stopped the edit, and nothing in the edit itself.
_NOT_ITS_FAULT = re.compile(r"want to proceed|permission|approv|interrupt|cancel|denied|sibling tool", re.IGNORECASE)
_REASON = 30  # characters; the file's name or its text may follow
_MOST_CHARACTERS = 4000
_SHORTEST_LINE = 8


@dataclass
class Rejections:
    """The tries at one edit."""

    reason: str
    lines: set[str]
    last: int = 0  # the last step that was turned down
    attempts: list[int] = field(default_factory=list)  # the first step of each
    went_in: bool = False


def rejected_edits(steps: list[Step]) -> Iterator[Rejections]:
    """Each edit that was turned down, with the steps at which it was tried."""
    by_path: dict[str, Rejections] = {}
    for number, step in enumerate(steps, 1):
        if step.tool not in ("edit", "write") or step.rejected:
            continue
        tries = by_path.get(step.path)
        if step.ok is not False:
            if tries and (step.tool == "write" or _is_same_place(_lines(step), tries.lines)):
                by_path.pop(step.path).went_in = True
                yield tries
        elif not _NOT_ITS_FAULT.search(step.output[:200].partition("\n")[0]):
            reason, lines = step.output.removeprefix("<tool_use_error>")[:_REASON], _lines(step)
            # The places of one call, and calls sent together, are steps in a row with nothing said in between.
            if tries and tries.last == number - 1 and not step.text:
                tries.last = number
                tries.lines |= lines
                continue
            if not tries or tries.reason != reason or not _is_same_place(lines, tries.lines):
                yield from [tries] if tries else []
                tries = by_path[step.path] = Rejections(reason, set())
            tries.last = number
            tries.lines |= lines
            tries.attempts.append(number)
    yield from by_path.values()


def _lines(step: Step) -> set[str]:
    text = f"{step.old[:_MOST_CHARACTERS]}\n{step.new[:_MOST_CHARACTERS]}"
    return {line for line in map(str.strip, text.split("\n")) if len(line) >= _SHORTEST_LINE}


def _is_same_place(lines: set[str], earlier: set[str]) -> bool:
    return not lines or not earlier or not lines.isdisjoint(earlier)
