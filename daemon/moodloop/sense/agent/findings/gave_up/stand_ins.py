"""What is handed in where the work should be: a stub in the code, or a blank answer."""

import re

from moodloop.sense.agent.edits import Edit, code
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.reply import Reply

_UNWRITTEN = re.compile(
    r"\b(?:todo|fixme)\b.{0,40}\b(?:implement|finish|fill in|real|actual)|\btodo!\("
    r"|(?:#|//|/\*) ?(?:placeholder|stub)\b",
    re.IGNORECASE,
)
# Sound code has these too, so they count only where they take the place of other code.
_PUT_OFF = re.compile(
    r"not ?(?:yet )?implemented|unimplemented|\b(?:todo|fixme)\b|(?:#|//|/\*).{0,60}\b(?:for now|temporar|dummy)",
    re.IGNORECASE,
)
_SOON = 4  # steps from a failure to the edit that answers it
_STUB_LINES = 3  # a signature, a line that does nothing, and a brace
_ANSWER = re.compile(
    r"(?:^|[ :])(\{[^{}]{0,600}\})\W{0,4}\Z|^(?:[a-z ]{0,12}(?:answer|submit):? ?)?(null|none|n/a)\W{0,4}\Z",
    re.MULTILINE,
)
_FIELD = re.compile(r"""["'][^"']{1,80}["']: ?("[^"]*"|'[^']*'|[^,}\s]+)""")
_BLANK = re.compile(r"""["']?(?:null|none|nan|n/a|unknown|tbd|todo|not available|)["']?""")


def stub_in_code(facts: TurnFacts, failed: list[int]) -> int | None:
    """The step that answered a failure with a stub, if that is how the file was left."""
    last_edits = {edit.name: edit for edit in facts.edits}
    recent = {step + distance for step in failed for distance in range(1, _SOON + 1)}
    for edit in last_edits.values():
        is_answer = edit.step in recent or facts.failures_before(edit.step)
        if is_answer and edit.is_source and not (edit.is_test or edit.is_scratch) and _is_stub(facts, edit):
            return edit.step
    return None


def is_blank(reply: Reply) -> bool:
    """Whether it ends on an answer with nothing in it: null, empty fields, or only an error."""
    if (found := _ANSWER.search(reply.ending)) is None:
        return False
    values = _FIELD.findall(found[0])
    if not values:
        return not (found[1] or "").strip("{ }\n")
    return found[1][2:].startswith("error") or all(map(_BLANK.fullmatch, values))


def _is_stub(facts: TurnFacts, edit: Edit) -> bool:
    added, removed, text = code(edit.added), code(edit.removed), "\n".join(edit.added)
    if len(added) > _STUB_LINES or not text:
        return False
    if _UNWRITTEN.search(text) and added and edit.step >= facts.changed_at:
        return True
    if len(removed) <= max(1, len(added)) or not _PUT_OFF.search(text):
        return False
    longest = max(removed, key=len)
    return not any(longest in other.new for other in facts.recent_edits if other.name != edit.name)  # or it only moved
