"""Chooses the broken lines that call for a proposal, and drafts each."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from moodloop.audit.counts.limits import hosts_of, limits_of
from moodloop.audit.remedies.narrowing import narrowed
from moodloop.audit.results import Audit, AuditedLine
from moodloop.errors import MoodloopError
from moodloop.hosts import HOSTS
from moodloop.propose.broken_lines import called_wrong, line_backtest, line_draft
from moodloop.propose.drafts import Draft, observed_enough
from moodloop.propose.trial import looseness_of
from moodloop.sense.pattern_checks import why_unusable
from moodloop.store.config import Config
from moodloop.store.expectations import Expectation
from moodloop.store.proposal_file import BrokenLine
from moodloop.store.records import Tally, place_of, tally_id
from moodloop.store.withdrawals import Withdrawals
from moodloop.text.formatting import count, hidden_characters
from moodloop.text.redact import holds_secret


class LineDraft(NamedTuple):
    lines: list[AuditedLine]  # all those that have its expectation. The figures are of the first.
    test: Expectation  # as it was counted, before it was narrowed to the line's folder
    draft: Draft  # its evidence is only the places of the turns, which the lines share
    backtest: str

    def with_tallies(self) -> Draft:
        """The draft as it is filed. Those of all lines at once would fill the memory."""
        return replace(self.draft, evidence=list(self.tallies()))

    def tallies(self) -> Iterator[Tally]:
        assert self.draft.expect
        counted, cited = self.lines[0].count, (self.draft.expect.key,)
        broken = {step: {cited[0]: step} for step in set(counted.steps)}
        for turn, step in zip(counted.breaches, counted.steps, strict=True):
            yield Tally(**place_of(turn), id=tally_id(turn.id), kept=(), broken=broken[step], cited=cited)

    def leave(self, why: str) -> None:
        for audited in self.lines:
            audited.unproposed = why


def drafts_of(audit: Audit, config: Config, withdrawals: Withdrawals) -> list[LineDraft]:
    """The most broken first. A broken line that gets none is given the reason, as `unproposed`."""
    conflicts = [(e.line, e.relation.other) for e in audit.lines if e.relation and e.relation.kind == "conflict"]
    alike: dict[Expectation, list[AuditedLine]] = defaultdict(list)
    for audited in sorted(audit.lines, key=lambda each: -len(each.count.breaches)):
        try:
            if any(audited.line in pair for pair in conflicts):
                raise MoodloopError("Nothing is proposed while something else says the opposite.")
            if audited.test:
                alike[_expectation_of(audited)].append(audited)
        except MoodloopError as error:
            audited.unproposed = str(error) if audited.status == "broken" else ""
    drafts = []
    for expect, lines in alike.items():
        if not (broken := [audited for audited in lines if audited.status == "broken"]):
            continue
        # A host that has the same instruction from a file of its own is held to it too.
        hosts = frozenset[str]().union(*(hosts_of(each.line, each.test) for each in lines))
        each = _drafted(broken, expect, hosts, audit.project, withdrawals)
        if observed_enough(each.draft.evidence, needed := config.proposals):
            drafts.append(each)
        else:
            turns, sessions = count(needed.observed_occurrences, "turn"), count(needed.observed_sessions, "session")
            each.leave(f"A proposal takes {turns} in {sessions}.")
    return drafts


def _expectation_of(audited: AuditedLine) -> Expectation:
    """That of the line's rule. Raises MoodloopError, with a sentence on why, if it can have none."""
    line, test = audited.line, audited.test
    assert test
    if not (expect := narrowed(test.expect, limits_of(line, test))):
        raise MoodloopError("Nothing is proposed: it holds in only part of the project, and a rule would hold in all.")
    if audited.status != "broken":
        return expect
    patterns = " ".join(pattern for part in expect.plain.values() for pattern in part.values())
    if holds_secret(line.text) or holds_secret(test.expect.sentence(str)):
        raise MoodloopError("Nothing is proposed, since it seems to hold a secret or personal data.")
    if hidden_characters(f"{line.text} {patterns} {line.source.path}"):
        raise MoodloopError("Nothing is proposed, since it holds characters that you cannot see but a model can.")
    if problem := why_unusable(expect) or looseness_of(expect):
        raise MoodloopError(f"Nothing is proposed, since {problem}.")
    return expect


def _drafted(
    lines: list[AuditedLine], expect: Expectation, hosts: frozenset[str], project: str, withdrawals: Withdrawals
) -> LineDraft:
    line, test, counted = lines[0].line, lines[0].test, lines[0].count
    assert test
    place = BrokenLine(
        file=str(line.source.path),
        number=line.number,
        test=test.expect.key,
        written=counted.written and counted.written.replace(microsecond=0),
        hosts=() if hosts.issuperset(HOSTS) else tuple(sorted(hosts)),
    )
    wrong = len(called_wrong(place, project, withdrawals))
    place = place.model_copy(update={"applied": counted.applied + wrong, "broken": len(counted.breaches) + wrong})
    draft = line_draft(line, place, expect, project, counted.breaches)
    return LineDraft(lines, test.expect, draft, line_backtest(expect, lines[0].examples))
