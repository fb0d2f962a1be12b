"""The two kinds of call of an audit: what each asks, and what is kept of its answer.

The first is about the lines. A draft that is faulty or finds a breach goes back in the second, which is final.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property

from msgspec.structs import replace

from moodloop.audit.counts.counting import count_lines
from moodloop.audit.forms import plain_tests
from moodloop.audit.model.answers import ASKS_FOR, ModelAnswers
from moodloop.audit.model.drafts import LineDraft, LinesAnswer, SettledDrafts, checked
from moodloop.audit.model.plan import Question, parts, questions
from moodloop.audit.model.view import (
    Row,
    is_cut,
    line_rows,
    place_of_line,
    rule_row,
    sayings,
    size_of,
    sizes_of,
    words_of_line,
)
from moodloop.audit.results import Count, LineTest
from moodloop.backends.contract import ModelError, Request
from moodloop.hosts import HOSTS
from moodloop.model.request import compose_request, prompt_file
from moodloop.propose.model_pass.drafting import usable_text
from moodloop.propose.model_pass.past_steps import PastSteps
from moodloop.propose.model_pass.steps_view import breaches_view, history_view
from moodloop.propose.trial import Trials
from moodloop.sense.instruction_lines import InstructionLine
from moodloop.sense.line_dates import written_at
from moodloop.store.config import Config
from moodloop.store.records import AuditCall, Drafting, signal_id
from moodloop.store.rules import load_rules
from moodloop.store.signals import Store
from moodloop.text.formatting import count

_HISTORY_SCALE = 3  # the lines name far more commands and folders than a few rules do
_EVER = datetime.min.replace(tzinfo=UTC)


class Auditor:
    def __init__(self, store: Store, config: Config, project: str, lines: Sequence[InstructionLine]) -> None:
        self._store, self._config, self._project = store, config, project
        rules = load_rules(store.home, store.projects).for_project(project)
        self.answers = ModelAnswers(store, project, lines, rules)
        self.past = PastSteps(Trials(store, config), project)
        self._lines: dict[str, InstructionLine] = {}  # by key, so that a file and its copy are shown once
        for line in lines:
            self._lines.setdefault(self.answers.keys[line], line)
        self._plain = plain_tests(lines, project)
        self._room = config.message_model.batch_characters

    def questions(self) -> list[Question]:
        """The first calls that are due. Drafting waits until there are steps."""
        lines = ((key, line) for key, line in self._lines.items() if key not in self.answers.drafted)
        due = {key for key, line in lines if not (is_cut(line) or line in self._plain)}
        due = due if due and self.past.has_steps else set()
        return list(questions(sizes_of(self._lines), [*self.answers.rules], self.answers.calls, due, self._room))

    def request(self, question: Question) -> Request:
        lines, rules = self._ids(question)
        material: dict[str, object] = {
            **(self._history if question.to_draft else {}),
            "rules": [rule_row(id_, key, self.answers.rules[key].rule, question) for id_, key in rules.items()],
            "sayings": [{"id": id_, "text": self._sayings[0][key]} for id_, key in self._saying_ids.items()],
            "lines": list(line_rows(lines, self._lines, question)),
        }
        return compose_request(prompt_file("auditor"), material, LinesAnswer)

    def records(self, question: Question, answer: LinesAnswer) -> list[Drafting]:
        """What is to be stored: the drafts, and last the call, which says that the other lines have none."""
        lines, rules = self._ids(question)
        named = [each.id for each in answer.expectations]
        named += [each.line for each in answer.conflicts + answer.duplicates] + [each.line for each in answer.asks_for]
        if named and (lines | rules).keys().isdisjoint(named):
            raise ModelError(f"the answer is about none of the {count(len(lines), 'line')} that it was asked about")
        given = {lines[each.id]: each for each in answer.expectations if lines.get(each.id) in question.to_draft}
        drafts = [record for key, draft in given.items() if (record := self._record(key, draft)).expect]
        tried = self.trials(drafts)
        drafts = [each if {"problem", "breaches"} & {*tried[each.wording]} else _settled(each) for each in drafts]
        links = tuple(dict.fromkeys(self._links(question, answer)))
        call = AuditCall((*question.shown,), (*sorted(question.to_compare),), (*sorted(question.to_draft),), links)
        name, filing = signal_id(self._project, repr(call)), self.past.filing()
        filing["sessions"] = tuple(sorted({*filing["sessions"], *self._sayings[1]}))
        drafts = [replace(draft, sessions=filing["sessions"]) for draft in drafts]
        return [*drafts, Drafting(**filing, id=name, wording=name, expect="", settled=True, call=call)]

    def unsettled(self) -> list[Drafting]:
        """The drafts that an earlier run left to go back."""
        return [draft for key in self._lines if (draft := self.answers.drafts.get(key)) and not draft.settled]

    def second_calls(self, drafts: Sequence[Drafting]) -> Iterator[tuple[dict[str, Drafting], Request]]:
        """The drafts of each by id, and its request. Settled drafts go along, but are no cause for a call."""
        if all(draft.settled for draft in drafts) or not self.past.has_steps:
            return
        by_key = {draft.wording: draft for draft in sorted(drafts, key=lambda draft: draft.settled)}
        tried = self.trials(drafts)
        rows = {key: self._draft_row(draft) | tried[key] for key, draft in by_key.items()}
        for keys in parts({key: size_of(row) for key, row in rows.items()}, self._room):
            if not by_key[keys[0]].settled:
                ids = _numbered("d", keys)
                material = self._history | {"drafts": [{"id": id_, **rows[key]} for id_, key in ids.items()]}
                request = compose_request(prompt_file("reauditor"), material, SettledDrafts)
                yield {id_: by_key[key] for id_, key in ids.items()}, request

    def final_records(self, drafts: Mapping[str, Drafting], answer: SettledDrafts) -> list[Drafting]:
        """A draft that the answer leaves out is withdrawn, unless it only went along."""
        given = {draft.id: draft for draft in answer.expectations}
        if given.keys().isdisjoint(drafts):
            raise ModelError(f"the answer is about none of the {count(len(drafts), 'draft')} that it was asked about")
        due = {id_: first for id_, first in drafts.items() if id_ in given or not first.settled}
        return [_settled(self._record(due[id_].wording, given.get(id_, LineDraft(id=id_)), due[id_])) for id_ in due]

    def trials(self, drafts: Iterable[Drafting]) -> dict[str, Row]:
        """By key, what the model is told of how each draft did."""
        found = {draft.wording: checked(draft) for draft in drafts}
        tests = {self._lines[key]: test for key, (test, _) in found.items() if test}
        counts = self._count(tests, written_at(list(tests)))
        # Nobody will be asked about a later breach, so a young line's draft is tried on the sessions before it too.
        unbroken = {line: test for line, test in tests.items() if counts[line].written and not counts[line].breaches}
        ever = self._count(unbroken, dict.fromkeys(unbroken, _EVER))
        rows: dict[str, Row] = {key: {"problem": problem} for key, (_, problem) in found.items()}
        for line, test in tests.items():
            rows[self.answers.keys[line]] = self._tried(test, ever.get(line, counts[line]), is_earlier=line in ever)
        return rows

    def _count(
        self, tests: Mapping[InstructionLine, LineTest], written: Mapping[InstructionLine, datetime | None]
    ) -> dict[InstructionLine, Count]:
        return count_lines(self._store, self._config, self._project, tests, written).of if tests else {}

    def _tried(self, test: LineTest, counted: Count, *, is_earlier: bool) -> Row:
        tried = f"broken in {len(counted.breaches)} of {count(counted.applied, 'turn')}"
        if not counted.breaches:
            return {"tried": tried if counted.applied else "never applied"}
        steps = {reading.turn_id: step for reading, step in zip(counted.breaches, counted.steps, strict=True)}
        tried += ", before the line was written" * is_earlier
        return {"tried": tried, "breaches": breaches_view(test.expect, self.past.at(steps))}

    def _draft_row(self, draft: Drafting) -> Row:
        line, limits = self._lines[draft.wording], {"folder": draft.folder or None, "hosts": draft.hosts}
        given = {"expect": draft.expect, "whole": not draft.is_partial, **limits}
        return place_of_line(line) | words_of_line(line) | {"draft": given}

    def _record(self, key: str, draft: LineDraft, first: Drafting | None = None) -> Drafting:
        expect = usable_text(draft.expect) if draft.has_usable_limits else ""
        return Drafting(
            **self.past.filing(first),
            id=signal_id("line", key, self._project),
            wording=key,
            expect=expect,
            settled=False,
            folder=draft.plain_folder if expect else "",
            hosts=tuple(sorted({*draft.hosts})) if expect else (),
            is_partial=not draft.whole,
        )

    def _links(self, question: Question, answer: LinesAnswer) -> Iterator[tuple[str, str, str]]:
        """A pair counts only if both were shown, and one was to be compared."""
        lines, rules = self._ids(question)
        shown = lines | rules
        conflicts = [sorted((each.line, each.other)) for each in answer.conflicts]  # a line's id before a rule's
        duplicates = [[each.line, each.other] for each in answer.duplicates]
        for kind, pairs in (("conflict", conflicts), ("duplicate", duplicates)):
            for line, other in ((lines[a], shown[b]) for a, b in pairs if a != b and a in lines and b in shown):
                if question.to_compare & {line, other} and not (kind == "duplicate" and is_cut(self._lines[line])):
                    yield kind, line, other
        for each in answer.asks_for:
            if each.line in lines and each.saying in self._saying_ids:
                yield ASKS_FOR, lines[each.line], self._saying_ids[each.saying]

    def _ids(self, question: Question) -> tuple[dict[str, str], dict[str, str]]:
        """The keys of the lines and of the rules, by the short ids that the model is shown."""
        return _numbered("l", (key for key in question.shown if key in self._lines)), _numbered("r", self.answers.rules)

    @cached_property
    def _history(self) -> dict[str, object]:
        texts = (f"{line.text} `{line.code}`" for line in self._lines.values())
        return {"hosts": ", ".join(HOSTS), "history": history_view([*self.past.turns.values()], texts, _HISTORY_SCALE)}

    @cached_property
    def _sayings(self) -> tuple[dict[str, str], set[str]]:
        return sayings(self._store, self._config, self._project)

    @cached_property
    def _saying_ids(self) -> dict[str, str]:
        return _numbered("s", self._sayings[0])


def _settled(draft: Drafting) -> Drafting:
    """The draft as it stands for good: in JSON, or empty if it cannot be used."""
    test = checked(draft)[0] if draft.expect else None
    # YAML's escapes can hide a secret until it has been read.
    expect = usable_text(test.expect.model_dump_json(exclude_none=True)) if test else ""
    return replace(draft, id=signal_id(draft.id, "settled"), expect=expect, settled=True)


def _numbered(letter: str, keys: Iterable[str]) -> dict[str, str]:
    return {f"{letter}{number}": key for number, key in enumerate(keys, 1)}
