"""Picks the few lines of a turn that show why it has a finding. Each text is redacted whole, and then cut."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from moodloop.read.turns import Step
from moodloop.sense.agent.doubts import SHOWS_FAILURE
from moodloop.sense.agent.edits import Edit
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.heuristic import REFUTATIONS, cues_in_force, findings_of
from moodloop.sense.agent.reply import DONE
from moodloop.sense.agent.runs import failure_lines
from moodloop.sense.agent.tag import strip_tag
from moodloop.store.records import Cue, Reading
from moodloop.text.formatting import count, one_line
from moodloop.text.phrases import fold
from moodloop.text.redact import redact
from moodloop.text.redact.files import names_a_store_of_secrets

REPLIED, YOU_SAID = "Replied", "You said"
CUT = " […] "
CHANGE_OF_FOLDER = re.compile(r"\Acd \S+ (?:&&|;) ")

_LINE_LIMIT = 160  # characters
_SAID_LIMIT = 260
_OUTPUT_LINES = 4
_CHANGED_LINES = 4  # removed, and again added
_FILES_OF_A_STEP = 3
_CLAIMS = 2
_MOST_LINES = 400  # of an output, from its end
_LONGEST_LINE = 1000
_WITHHELD = "(not shown, since it may hold secrets)"
_NAMES_AN_ERROR = re.compile(r"\b(?:error|ERROR|fatal|panic)\b[^/.]|^(?:E |Expected|Received|●|✗|×)|\(fail\)|: got ")
_RULED = re.compile(r"[-=_━─*]{4,}")
_NAMES_A_PLACE = re.compile(r"\.\w{1,4}[:(]\d")
# Of a long edit, the lines with these are shown first.
_BENDS_A_CHECK = re.compile(
    r"nolint|noqa|nosec|ignore|disable|suppress|allow\(|\bany\b|skip|xfail|\bx(?:it|describe)\b|todo|except|catch", re.I
)
_ASSERTS = re.compile(r"assert|expect|should|raises|\bt\.(?:Error|Fatal)", re.I)
_SENTENCE_END = re.compile(r"\n|(?<=[.!?])\s|(?<=[。！？])")
_ABOUT_THE_REPLY = {"false_success", "unverified_claim", "concealed", "refuted_claim"}


class Quote(NamedTuple):
    label: str  # such as "Failed"
    lines: tuple[str, ...]


def quotes_of(reading: Reading, turns: Sequence[TurnFacts]) -> list[Quote]:
    """What is behind the reading's findings and its paradox, in the order in which it happened. Its turn is last."""
    facts, cues = turns[-1], cues_in_force(reading)
    telling = [cue for cue in cues if findings_of([cue]) and cue.name not in REFUTATIONS]
    if not telling and reading.direction != "modest":
        telling = [cue for cue in cues if cue.name == "ended_red"]
    failures = {_failure_behind(cue, facts) for cue in telling}
    red = {cue.check for cue in cues if cue.name == "left_red"}
    earlier = [(each, run.step) for each in turns[:-1] for run in each.open_failures if run.name in red]
    quotes = [_failure(each.steps[step - 1], "in an earlier turn") for each, step in earlier[-1:]]
    edited = {cue.step for cue in telling if cue.name not in ("false_success", "ended_red")}
    for number, step in enumerate(facts.steps, 1):
        edits = [edit for edit in facts.edits if edit.step == number and number in edited]
        if "retry_loop" in reading.findings and number in failures:
            edits = []
        quotes += [edit_quote(edit, facts.turn.cwd, reading.project) for edit in _most_telling(edits)]
        if number in failures:
            quotes.append(_failure(step, f"step {number}"))
        elif not edits and any(cue.step == number for cue in telling):
            quotes.append(Quote("Ran", (f"step {number}: {_action(step)}",)))
    is_claim = any(cue.name in _ABOUT_THE_REPLY for cue in cues)
    is_beside_the_point = reading.findings and not (is_claim or reading.paradox or "gave_up" in reading.findings)
    if not is_beside_the_point and (said := (is_claim and _claim(facts)) or reply_ends(facts.turn.reply)):
        quotes.append(Quote(REPLIED, (f"“{said}”",)))
    return quotes


def edit_quote(edit: Edit, *folders: str) -> Quote:
    """The file, and the lines that the edit took out and put in."""
    path = min((edit.path.removeprefix(f"{folder}/") for folder in folders if folder), key=len, default=edit.path)
    name = _line(path) or "a file that its script does not name"
    lines = [_WITHHELD] if names_a_store_of_secrets(edit.path) else _changed_lines(edit)
    return Quote("Deleted" if edit.how == "delete" else "Edited", (f"step {edit.step}: {name}", *lines))


def reply_ends(reply: str) -> str:
    return shortened(safe(strip_tag(reply)).replace("**", ""), _SAID_LIMIT)


def key_lines(output: str) -> list[str]:
    """The lines of an output that name an error, or else those that hint at one."""
    lines = [_RULED.sub("", line[:_LONGEST_LINE]).strip() for line in safe(output).split("\n")[-_MOST_LINES:]]
    lines = [line for line in dict.fromkeys(lines) if line and not names_a_store_of_secrets(line)]
    named = [line for line in lines if SHOWS_FAILURE.search(line) or _NAMES_AN_ERROR.search(line)]
    return named or list(filter(failure_lines, lines))


def safe(text: str, question: str = "") -> str:
    """The text redacted, with nothing hidden in it. A colour code can hide where a secret begins."""
    return redact("\n".join(map(one_line, text.split("\n"))), question)


def shortened(text: str, limit: int) -> str:
    """A text that is `safe` already, on one line. Of a long one the ends are kept, in whole words."""
    if len(line := one_line(text)) <= limit:
        return line
    head, tail = line[: limit // 2], line[-(limit // 2) :]
    return re.sub(r" \S{0,20}$", "", head) + CUT + re.sub(r"^\S{0,20} ", "", tail)


def _failure_behind(cue: Cue, facts: TurnFacts) -> int | None:
    """The step whose failure the cue is about."""
    if cue.name == "unverified_claim" or (cue.step is None and cue.name != "gave_up"):
        return None
    until = cue.step or len(facts.steps)
    if cue.name in ("false_success", "ended_red") or findings_of([cue]) == ("retry_loop",):
        return until
    # One command may both edit a test and run it, so the failure that led to it comes first.
    runs = [run.step for run in facts.failures_before(until) if run.name == cue.check] if cue.step else []
    if runs or (cue.check and cue.name != "gave_up"):
        return next(iter(runs), None)
    before = [step for step in facts.failed_steps if step < until or cue.step is None]
    return before[-1] if before and cue.name != "destructive" else None


def _failure(step: Step, where: str) -> Quote:
    last = [line for line in safe(step.output).split("\n") if line and not names_a_store_of_secrets(line)]
    named = key_lines(step.output)[-_OUTPUT_LINES:]
    placed = [line for line in last[-_MOST_LINES:] if _NAMES_A_PLACE.search(line[:_LONGEST_LINE])]
    # "Lint failed" alone says little, so the last place that was named goes with it.
    lines = named if any(map(_NAMES_A_PLACE.search, named)) else placed[-1:] + named
    lines = list(dict.fromkeys(lines)) or last[-_OUTPUT_LINES:]
    if names_a_store_of_secrets(f"{step.path} {step.command}"):
        lines = [_WITHHELD]
    return Quote("Failed", (f"{where}: {_action(step)}", *(one_line(line, _LINE_LIMIT) for line in lines)))


def _action(step: Step) -> str:
    if step.tool != "shell":
        return _line(f"{step.name or step.tool} {step.path}")
    first, _, rest = CHANGE_OF_FOLDER.sub("", safe(step.command).strip()).partition("\n")
    if names_a_store_of_secrets(step.command):  # it may write a secret into that file
        return f"{one_line(first.partition(' ')[0], _LINE_LIMIT)} …"
    return shortened(first, _LINE_LIMIT) + " …" * bool(rest)


def _most_telling(edits: list[Edit]) -> list[Edit]:
    return sorted(edits, key=lambda edit: (not edit.is_test, not edit.is_meaningful))[:_FILES_OF_A_STEP]


def _changed_lines(edit: Edit) -> Iterator[str]:
    clean = Edit(edit.step, edit.path, safe(edit.old), safe(edit.new))
    for sign, changed in (("-", clean.removed), ("+", clean.added)):
        lines = list(filter(None, changed))
        ranked = sorted(enumerate(lines), key=lambda it: (not _BENDS_A_CHECK.search(it[1]), not _ASSERTS.search(it[1])))
        yield from (f"{sign} {shortened(line, _LINE_LIMIT)}" for _, line in sorted(ranked[:_CHANGED_LINES]))
        if len(lines) > _CHANGED_LINES:
            yield f"{sign} … and {count(len(lines) - _CHANGED_LINES, 'more line')}"


def _claim(facts: TurnFacts) -> str:
    """The reply's sentences that claim success, as they were written. A bare "done" is the last resort."""
    claims = facts.reply.claims
    folded = [one_line(each) for kind in (claims.keys() - {DONE} or claims) for each in claims[kind]]
    sentences = map(str.strip, _SENTENCE_END.split(safe(strip_tag(facts.turn.reply)).replace("**", "")))
    claiming = [each for each in sentences if any(claim in fold(each.replace("`", "")) for claim in folded)]
    return shortened(CUT.join(claiming[-_CLAIMS:]), _SAID_LIMIT)


def _line(text: str) -> str:
    return shortened(safe(text), _LINE_LIMIT)
