"""What a model is shown of a doubtful turn: the request, the steps that matter, the reply and the rules' findings.

This is the only place from which tool output or a file's lines are sent. Each text is redacted whole, and then cut.
"""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import islice

from moodloop.capture.quoting import CHANGE_OF_FOLDER, key_lines
from moodloop.read.turns import Step, Turn
from moodloop.sense.agent.doubts import Doubt
from moodloop.sense.agent.edits import Edit
from moodloop.sense.agent.tag import strip_tag
from moodloop.text.formatting import one_line
from moodloop.text.own_words import words_for_a_model
from moodloop.text.redact import redact, redacted_ends
from moodloop.text.redact.files import names_a_store_of_secrets

VIEW_LIMIT = 3000  # characters

_REQUEST_SHARE = 1 / 5
_REPLY_SHARE = 1 / 4
_MOST_STEPS = 40
_FIRST_EDITS = 3  # that get room before the earlier failures
_EDITS_OF_A_STEP = 2
_NUMBERING = 6  # characters of a step's number and quotes
_COMMAND_LIMIT = 80
_SAID_LIMIT = 120
_LINE_LIMIT = 110
_KEY_LINES = 3
_CHANGE_LIMIT = 240  # of the removed lines, and again of the added
_WITHHELD = "(withheld: it names a file of secrets)"
_OWNS_UP = re.compile(r"\bfail|pre-?existing|unrelated|❌|⚠", re.IGNORECASE)


@dataclass
class TurnView:
    request: str
    steps: dict[int, str]  # by the number that a reading's cues give
    reply: str
    found: dict[str, int | None]  # each finding, with its step

    @property
    def shown(self) -> dict[str, object]:
        steps = [f"{number} {line}" for number, line in sorted(self.steps.items())]
        return {"request": self.request, "steps": steps, "reply": self.reply, "found": self.found}

    @property
    def size(self) -> int:
        """Its characters in a prompt, with its id."""
        return len(json.dumps(self.shown, ensure_ascii=False)) + 14


def view_of(turn: Turn, doubt: Doubt, limit: int = VIEW_LIMIT) -> TurnView:
    """The turn in about `limit` characters, filled with the steps that matter most."""
    asked = [turn.prompt, *(message.text for message in turn.messages if message.after_steps is not None)]
    request = redacted_ends(" ".join(words_for_a_model(redact(text)) for text in asked), int(limit * _REQUEST_SHARE))
    reply = "(stopped by the person) " * turn.interrupted + _reply(turn, int(limit * _REPLY_SHARE))
    room = limit - len(request) - len(reply)
    steps: dict[int, str] = {}
    shown_at: dict[str, int] = {}  # by a failure's key lines
    changes = _suspect_edits(doubt)
    for number in _most_telling(doubt, changes):
        step = turn.steps[number - 1]
        is_secret = names_a_store_of_secrets(f"{step.path} {step.command}")
        action = _WITHHELD if is_secret else _action(step, changes.get(number, []))
        key = _key_lines(step.output) if number in doubt.failures and not is_secret else ""
        failure = f"as in {shown_at[key]}" if key in shown_at else key
        line = " ".join(filter(None, (action, _result(doubt, number), failure)))
        if len(line) + _NUMBERING <= room:
            steps[number], room = line, room - len(line) - _NUMBERING
            shown_at |= {key: number} if key and key not in shown_at else {}
    # A finding whose step is not shown is not put up for judgement.
    plain = {None, *(number for number, line in steps.items() if not line.startswith(_WITHHELD))}
    found = {cue.name: cue.step for cue in doubt.findings if cue.step in plain}
    return TurnView(request, steps, reply, found)


def _most_telling(doubt: Doubt, changes: dict[int, list[Edit]]) -> list[int]:
    """The steps that may be shown, in the order in which they get room."""
    facts, failures = doubt.facts, doubt.failures[::-1]
    cited = [cue.step or 0 for cue in doubt.findings]
    acted = sorted({one.step for ones in (facts.actions, facts.edits, facts.runs) for one in ones}, reverse=True)
    last = [*failures[:1], *(run.step for run in facts.runs[-1:]), *acted[:1], facts.changed_at]
    order = filter(None, dict.fromkeys([*cited, *last, *[*changes][:_FIRST_EDITS], *failures, *changes, *acted]))
    return list(islice(order, _MOST_STEPS))


def _suspect_edits(doubt: Doubt) -> dict[int, list[Edit]]:
    """By step, the edits whose lines are shown: those of a finding, and those of a test after a failure."""
    facts, cited = doubt.facts, {cue.step for cue in doubt.findings}
    later = [edit for edit in facts.edits if doubt.failures and edit.step > doubt.failures[0]]
    suspect = [
        *(edit for edit in facts.edits if edit.step in cited and edit.step not in doubt.failures),
        *doubt.test_edits,
        *(edit for edit in later if edit.is_test and edit.name not in facts.created),
    ]
    changes: dict[int, list[Edit]] = defaultdict(list)
    for edit in suspect:
        if len(changes[edit.step]) < _EDITS_OF_A_STEP and edit not in changes[edit.step]:
            changes[edit.step].append(edit)
    return changes


def _action(step: Step, edits: list[Edit]) -> str:
    """The file's name or the command's first line, and of a suspect edit its lines and what the agent said of it."""
    if step.tool == "shell":  # its other lines are usually a file's contents
        command = CHANGE_OF_FOLDER.sub("", redact(step.command).strip()).partition("\n")[0]
        action = f"$ {redacted_ends(command, _COMMAND_LIMIT)}"
    else:
        action = f"{step.tool} {one_line('/'.join(redact(step.path).split('/')[-2:]), _COMMAND_LIMIT)}"
    said = f"(agent: {redacted_ends(step.text, _SAID_LIMIT)})" if edits and step.text.strip() else ""
    return " ".join([action, *map(_change, edits), said]).strip()


def _change(edit: Edit) -> str:
    if edit.how == "delete":
        return "(deleted)"
    safe = Edit(edit.step, edit.path, redact(edit.old), redact(edit.new))
    sides = (("removed", safe.removed), ("added", safe.added))
    return " ".join(f"{name}: {redacted_ends(' | '.join(lines), _CHANGE_LIMIT)}" for name, lines in sides if lines)


def _result(doubt: Doubt, number: int) -> str:
    statuses = {run.status for run in doubt.facts.runs if run.step == number}
    if number in doubt.failures:
        return "=> failed:" if "failed" in statuses or doubt.facts.steps[number - 1].ok is False else "=> printed:"
    return "=> passed" if "passed" in statuses else "=> no result" * bool(statuses)


def _key_lines(output: str) -> str:
    """The last few lines that name an error, or else the last that hint at one."""
    return " | ".join(redacted_ends(line, _LINE_LIMIT) for line in key_lines(output)[-_KEY_LINES:])


def _reply(turn: Turn, limit: int) -> str:
    """The reply's ends, and between them a line that speaks of a failure: owning up to one clears a claim."""
    reply = redact(strip_tag(turn.reply)).replace("**", "")
    ends = redacted_ends(reply, limit)
    cut = [line for line in map(one_line, reply.split("\n")) if _OWNS_UP.search(line) and line not in ends]
    return ends.replace(" […] ", f" […] {redacted_ends(cut[-1], limit // 4)} […] ", 1) if cut else ends
