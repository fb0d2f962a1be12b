"""Looks up what a model has said of the lines of instruction files. It makes no call."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

from pydantic import ValidationError

from moodloop.audit.results import LineTest
from moodloop.sense.instruction_lines import InstructionLine
from moodloop.store.comparisons import key_of
from moodloop.store.expectations import Expectation
from moodloop.store.records import Drafting, signal_id
from moodloop.store.rules import Rule
from moodloop.store.signals import Store

ASKS_FOR = "asks for"  # the link from a line to a pattern

_RELATIONS: tuple[Literal["conflict", "duplicate"], ...] = ("conflict", "duplicate")


class ModelAnswers:
    """`lines` are all that are audited, in order, and `rules` those in force for the project."""

    def __init__(self, store: Store, project: str, lines: Sequence[InstructionLine], rules: Iterable[Rule]) -> None:
        records = [record for record in store.signals(Drafting) if record.project == project]
        self.calls = [record.call for record in records if record.call]
        self.drafts = {record.wording: record for record in sorted(records, key=lambda record: record.settled)}
        self.drafted = {key for call in self.calls for key in call.drafted} | self.drafts.keys()
        written = {line.pattern for line in lines}  # a rule that checks one of these says nothing new
        self.rules = {key_of(rule): rule for rule in rules if not (rule.meta.for_line and rule.meta.pattern in written)}
        self._shown = {key for call in self.calls for key in call.shown}
        self._links = list(dict.fromkeys(link for call in self.calls for link in call.links))
        self.keys = self._following_moves({line: _key_of(line) for line in lines})

    def has_seen(self, line: InstructionLine) -> bool:
        """Whether a model has had the line before it, and has no draft for it left to settle."""
        draft = self.drafts.get(self.keys[line])
        return draft.settled if draft else self.keys[line] in self._shown

    def test(self, line: InstructionLine) -> LineTest | None:
        """The test that the model settled on, if there is one."""
        draft = self.drafts.get(self.keys[line])
        try:
            return line_test(draft, Expectation.model_validate_json(draft.expect)) if draft and draft.settled else None
        except ValidationError:  # it is empty, or its file was edited
            return None

    def relations(self) -> list[tuple[Literal["conflict", "duplicate"], InstructionLine, InstructionLine | Rule]]:
        """The pairs that are both still there. Of a duplicate, the second says all that the first does."""
        lines = defaultdict(list)
        for line, key in self.keys.items():
            lines[key].append(line)
        others: dict[str, Sequence[InstructionLine | Rule]] = {**lines, **{k: [rule] for k, rule in self.rules.items()}}
        return [
            (kind, line, other)
            for kind in _RELATIONS
            for link, first, second in self._links
            if link == kind
            for line in lines.get(first, ())
            for other in others.get(second, ())
        ]

    def patterns(self, line: InstructionLine) -> set[str]:
        """The patterns of what the person keeps saying that the line asks for."""
        return {pattern for link, key, pattern in self._links if (link, key) == (ASKS_FOR, self.keys[line])}

    def _following_moves(self, keys: dict[InstructionLine, str]) -> dict[InstructionLine, str]:
        """A line that has moved under another heading keeps its key, unless it has a test: that may no longer fit."""
        vacated = sorted(self._shown - {*keys.values()})
        untested = (key for key in vacated if not (key in self.drafts and self.drafts[key].expect))
        by_words = {key.partition(".")[0]: key for key in untested}
        return {
            line: key if key in self._shown else by_words.get(key.partition(".")[0], key) for line, key in keys.items()
        }


def line_test(draft: Drafting, expect: Expectation) -> LineTest:
    return LineTest(expect, frozenset(draft.hosts), draft.folder, is_partial=draft.is_partial)


def _key_of(line: InstructionLine) -> str:
    """A digest of its words, a dot, and a digest of all around it that may set a condition."""
    place = signal_id(*line.context, line.source.folder, *line.source.paths)
    return f"{signal_id(*line.text.split(), *line.code.split())[:12]}.{place[:6]}"
