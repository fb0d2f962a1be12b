"""What a model is sent: one batch, with the patterns that are known and the instructions that the agent already has."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TypeVar

from moodloop.backends.contract import Request
from moodloop.model.request import compose_request, prompt_file
from moodloop.propose.drafts import overlapping
from moodloop.propose.inputs import AnalysisInputs
from moodloop.propose.model_pass.answer import ModelAnswer, ReviewingAnswer
from moodloop.propose.model_pass.conversation import ShownEntry
from moodloop.propose.model_pass.review import DoubtfulTurn, ShownDoubt, fitting, review_material
from moodloop.sense.instruction_lines import InstructionLine
from moodloop.sense.matches import pattern_of
from moodloop.store.config import Thresholds
from moodloop.store.patterns import PatternKind, is_shared
from moodloop.store.proposal_file import CHANGES_A_RULE, FORGOTTEN_TEXT
from moodloop.store.records import Rating, Signal
from moodloop.text.redact import redacted_excerpt
from moodloop_hook.project import USER_SCOPE

T = TypeVar("T")

_MOST_PROPOSALS = 60
_MOST_NOTED = 30
_LINE_LIMIT = 400
_REVIEW_SHARE = 1 / 5  # of the rest of the prompt


@dataclass
class ModelInput:
    """A request, and what each of its short ids stands for. A small model copies those better than a hash."""

    request: Request
    entries: dict[str, ShownEntry]  # all that may be cited
    ratings: dict[str, Rating]  # of those, the ones to be rated
    patterns: dict[str, str]
    lines: dict[str, str]
    doubts: dict[str, ShownDoubt] = field(default_factory=dict)  # to be reviewed, and no evidence for a pattern
    unused: int = 0  # of its share for reviews; below 0 if it drew on what was saved

    @property
    def signals(self) -> list[Signal]:
        """The signals of all that is shown. A message's entry also holds a little of the turn that it rates."""
        of_entries = (signal for entry in self.entries.values() for signal in (entry.signal, entry.rating) if signal)
        return [*of_entries, *(doubt.reading for doubt in self.doubts.values())]


def compose_input(
    entries: Sequence[ShownEntry],
    thresholds: Thresholds,
    past: Sequence[ShownEntry] = (),
    patterns: dict[str, dict[str, str]] | None = None,
    lines: Sequence[InstructionLine] = (),
    doubtful: Sequence[DoubtfulTurn] = (),
    saved: int = 0,
) -> ModelInput:
    """One call's input. `saved` is room for reviews that earlier calls left unused, in characters."""
    earlier, new = _numbered("e", past), _numbered("m", entries)
    named, cited = _numbered("p", list(patterns or {})), _numbered("i", lines)
    sessions = list(dict.fromkeys(entry.signal.session_id for entry in (*past, *entries)))
    material: dict[str, object] = {
        "needed": f"messages from {thresholds.said_sessions} sessions, or else {thresholds.observed_occurrences} "
        f"entries with faults from {thresholds.observed_sessions} sessions",
        "instruction_files": [{key: line.text} for key, line in cited.items()],
        "known": [{"id": key, **(patterns or {})[pattern]} for key, pattern in named.items()],
        "earlier": list(_rows(earlier, sessions)),
        "conversation": list(_rows(new, sessions)),
    }
    request = compose_request(prompt_file("reader"), material, ModelAnswer)
    plain = len(request.text)
    share = int(plain * _REVIEW_SHARE)
    if doubts := fitting(doubtful, share + saved):
        instructions = f"{prompt_file('reader')}\n\n{prompt_file('reviewer')}"
        request = compose_request(instructions, material | review_material(doubts), ReviewingAnswer)
    return ModelInput(
        request,
        earlier | new,
        {key: entry.rating for key, entry in new.items() if entry.rating},
        named,
        {key: line.pattern for key, line in cited.items()},
        doubts,
        share - (len(request.text) - plain),
    )


def known_patterns(inputs: AnalysisInputs, project: str, wanted: Callable[[str], bool]) -> dict[str, dict[str, str]]:
    """By pattern: every rule, the rejections and the latest proposals, and what has been worded and not yet filed."""
    rules = inputs.rules.for_project(project)
    found = {
        pattern_of(rule, inputs.rules): {"status": "rule", "rule": redacted_excerpt(rule.rule, 600)} for rule in rules
    }
    proposals = [
        proposal
        for proposal in inputs.proposals.values()
        if overlapping(proposal.scope, project)
        and proposal.meta.action not in CHANGES_A_RULE
        and not (PatternKind.of(proposal.meta.pattern) == PatternKind.IGNORED or inputs.is_guess(proposal))
        and not is_shared(proposal.meta.pattern)  # it must not absorb what the person says themselves
        and proposal.rule != FORGOTTEN_TEXT
    ]
    proposals.sort(key=lambda proposal: (proposal.status == "rejected", proposal.meta.created, proposal.id))
    for proposal in proposals[::-1][:_MOST_PROPOSALS]:
        status = "decided" if proposal.status == "applied" else proposal.status
        reason = {"reason": redacted_excerpt(proposal.meta.reason, 300)} if proposal.meta.reason else {}
        found.setdefault(
            proposal.meta.pattern, {"status": status, "rule": redacted_excerpt(proposal.rule, 400), **reason}
        )
    noted = [
        pattern
        for pattern in inputs.matches.model_patterns.values()
        if pattern.pattern not in found
        and (pattern.project == project or (pattern.general and wanted(pattern.project)))
    ]
    for pattern in sorted(noted, key=lambda pattern: pattern.project == project)[::-1][:_MOST_NOTED]:
        found[pattern.pattern] = {"status": "noted", "rule": pattern.rule}
    return found


def instruction_lines(inputs: AnalysisInputs, project: str, size: int) -> list[InstructionLine]:
    """The lines of the person's own instruction files and then of the project's, as far as there is room."""
    kept: dict[str, InstructionLine] = {}
    for line in (*inputs.lines(USER_SCOPE), *(inputs.lines(project) if os.path.isabs(project) else ())):
        short = line._replace(text=redacted_excerpt(line.text, _LINE_LIMIT))
        if line.pattern not in kept and (size := size - len(short.text) - 12) >= 0:
            kept[line.pattern] = short
    return list(kept.values())


def _numbered(letter: str, items: Sequence[T]) -> dict[str, T]:
    return {f"{letter}{number}": item for number, item in enumerate(items, 1)}


def _rows(entries: dict[str, ShownEntry], sessions: list[str]) -> Iterator[object]:
    for session, group in groupby(entries.items(), lambda item: item[1].signal.session_id):
        rows = list(group)
        yield {"session": sessions.index(session) + 1, "date": f"{rows[0][1].signal.timestamp:%Y-%m-%d}"}
        yield from ({"id": key, **entry.shown} for key, entry in rows)
