"""Edits to one file that the host's tool turns down again and again, as when the text to replace is not in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from moodloop.read.turns import Step

# The person, a permission or another call stopped the edit, and nothing in the edit itself.
_NOT_ITS_FAULT = re.compile(r"want to proceed|permission|approv|interrupt|cancel|denied|sibling tool", re.IGNORECASE)
_REASON = 30  # characters; the file's name or its text may follow
_MOST_CHARACTERS = 4000
_TELLING = 8  # characters; a shorter line may be anywhere


@dataclass
class Rejections:
    reason: str
    attempts: list[int]  # their steps
    went_in: bool = False


def rejected_edits(steps: list[Step]) -> Iterator[Rejections]:
    """Each series of edits to a file that were turned down for one reason."""
    by_path: dict[str, Rejections] = {}
    for number, step in enumerate(steps, 1):
        if step.tool not in ("edit", "write"):
            continue
        tries = by_path.get(step.path)
        reason = step.output.removeprefix("<tool_use_error>")[:_REASON]
        if step.ok is not False:
            if tries and (step.tool == "write" or _overlap(step, steps[tries.attempts[-1] - 1])):
                by_path.pop(step.path).went_in = True
                yield tries
        elif _NOT_ITS_FAULT.search(step.output[:200].partition("\n")[0]):
            continue
        elif not tries or tries.reason != reason:
            yield from [tries] if tries else []
            by_path[step.path] = Rejections(reason, [number])
        elif not _is_sent_with(step, steps[number - 2]):
            tries.attempts.append(number)
    yield from by_path.values()


def _is_sent_with(step: Step, before: Step) -> bool:
    """Whether two steps in a row edit different places with nothing said in between, as the parts of one call do."""
    text, earlier = ("".join((one.old or one.new)[:_MOST_CHARACTERS].split()) for one in (step, before))
    is_retry = bool(text) and (text in earlier or earlier in text)
    return before.tool == "edit" and not step.text and not is_retry


def _overlap(step: Step, other: Step) -> bool:
    """Whether two edits have a line in common, or one of them shows none."""
    texts = (f"{one.old[:_MOST_CHARACTERS]}\n{one.new[:_MOST_CHARACTERS]}" for one in (step, other))
    lines, others = ({line for line in map(str.strip, text.split("\n")) if len(line) >= _TELLING} for text in texts)
    return not (lines and others and lines.isdisjoint(others))
