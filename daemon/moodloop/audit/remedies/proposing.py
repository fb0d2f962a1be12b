"""Files a proposal to remind or block on each line that keeps being broken."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from pathlib import Path

from moodloop.audit.remedies.drafts import LineDraft, drafts_of
from moodloop.audit.results import Audit
from moodloop.errors import MoodloopError
from moodloop.propose.broken_lines import file_name
from moodloop.propose.drafts import Draft
from moodloop.propose.existing import does_the_job, gives_way, rivals_of, unreadable_ids
from moodloop.propose.filing import has_clearly_grown, wake_deferred
from moodloop.propose.proposal_text import add_proposal, update_proposal
from moodloop.propose.shared import is_still_shared
from moodloop.rules.approval import finish_approvals
from moodloop.sense.instruction_files import InstructionFile
from moodloop.sense.instruction_lines import InstructionLine, lines_of
from moodloop.sense.instructions.catalogue import load_catalogue
from moodloop.sense.rule_labels import RuleLabeller
from moodloop.store.config import Config
from moodloop.store.files import read_text
from moodloop.store.lock import state_lock
from moodloop.store.patterns import is_of_line, is_shared
from moodloop.store.proposal_file import CHANGES_A_RULE, Proposal
from moodloop.store.proposals import ProposalQueue, load_proposals
from moodloop.store.records import Pattern, Reading, Tally, signal_id
from moodloop.store.rules import Rule, load_rules
from moodloop.store.signals import Store
from moodloop_hook.project import USER_SCOPE

_FOREMOST = 3  # so many of the most broken lines get their proposals even when the queue is full
_AT_ONCE = 2000  # breaches that are stored
_DECIDED = {"rejected": "You rejected proposal", "deferred": "You deferred proposal", "applied": "You approved"}


def propose_for(store: Store, config: Config, audit: Audit) -> dict[InstructionLine, Proposal]:
    """The pending proposal of each broken line that has one. Any other gets `unproposed`. Takes the state lock."""
    drafts = drafts_of(audit, config, store.withdrawals())
    with state_lock(store.home):
        queue = load_proposals(store.home, projects=store.projects)
        finish_approvals(queue)
        wake_deferred(queue, datetime.now(UTC))
        # A session may have been forgotten while the audit ran.
        breached = {turn.id for each in drafts for turn in each.draft.evidence}
        gone = {id_ for id_ in breached if not store.get(Reading, id_)}
        drafts = [each for each in drafts if not (gone and any(turn.id in gone for turn in each.draft.evidence))]
        filing = _Filing(store, queue, audit, config.proposals.max_pending)
        filing.withdraw_outdated(drafts)
        found = filing.file(drafts)
        for each in (each for each, proposal in found if is_of_line(proposal.meta.pattern)):
            tallies = each.tallies()
            while some := list(islice(tallies, _AT_ONCE)):
                store.add(_unstored(store, some))
        audit.notes += filing.notes_on_rules()
    return {audited.line: proposal for each, proposal in found for audited in each.lines}


@dataclass
class _Filing:
    store: Store
    queue: ProposalQueue
    audit: Audit
    room: int

    def __post_init__(self) -> None:
        home, self.project = self.store.home, self.audit.project
        self.rules = load_rules(home, self.queue.projects)
        self.files = {str(each.line.source.path) for each in self.audit.lines}
        patterns = {each.pattern: each for each in self.store.signals(Pattern)}
        self.labeller = cache(lambda: RuleLabeller(load_catalogue(home), patterns))

    def withdraw_outdated(self, drafts: list[LineDraft]) -> None:
        """Those whose line has gone, or was audited and no longer calls for them."""
        current = {self._id_of(each.draft) for each in drafts if not self._rule_for(each)}
        for proposal in self.queue.having("pending"):
            if proposal.id not in current and self._is_in_reach(proposal):
                self.queue.withdraw([proposal])

    def file(self, drafts: list[LineDraft]) -> list[tuple[LineDraft, Proposal]]:
        """Each draft that has a pending proposal by now, with it."""
        known = [(each, self._proposal_for(each)) for each in drafts]
        taken = {proposal.id for _, proposal in known if proposal}
        found: list[tuple[LineDraft, Proposal]] = []
        for each, proposal in known:
            try:
                if rule := self._rule_for(each):
                    raise MoodloopError(_seen_to(rule, each.draft))
                is_foremost = len(found) < min(_FOREMOST, self.room)
                found.append((each, self._update(each, proposal) if proposal else self._add(each, is_foremost, taken)))
            except MoodloopError as error:
                each.leave(str(error))
        return found

    def notes_on_rules(self) -> Iterator[str]:
        """On those whose line or entry has gone. They stay in force: it may only be missing from this branch."""
        tests = {each.test.expect.key for each in self.audit.lines if each.test}
        for rule in self.rules.for_project(self.project):
            line, remedy = rule.meta.for_line, f"`moodloop retire {rule.id}` ends it."
            if is_shared(rule.meta.pattern):
                if rule.scope == self.project and not is_still_shared(self.store, rule):
                    yield f"Rule {rule.id} came from the repository, which no longer has its check. {remedy}"
            elif line and line.test not in tests and self._has_gone(line.file, rule.meta.pattern):
                name = file_name(line.file, self.project)
                yield f"Rule {rule.id} checks a line that {name} no longer has in those words. {remedy}"

    def _update(self, each: LineDraft, proposal: Proposal) -> Proposal:
        draft, is_ours = each.draft, self._is_in_reach(proposal)
        if is_ours and proposal.status == "deferred" and has_clearly_grown(proposal, draft):
            proposal = self.queue.move(proposal, "pending", until=None, decided=None)
        if proposal.status != "pending":
            was_retired = any(rule.id == proposal.rule_id for rule in self.rules.retired)
            raise MoodloopError(f"{'You retired rule' if was_retired else _DECIDED[proposal.status]} {proposal.id}.")
        if is_ours and proposal.meta.expect == draft.expect:
            update_proposal(self.queue, proposal, each.with_tallies(), _score(draft), each.backtest)
        return self.queue.by_id[proposal.id]

    def _add(self, each: LineDraft, is_foremost: bool, taken: set[str]) -> Proposal:
        identifier = self._id_of(each.draft)
        if identifier in unreadable_ids(self.queue, self.rules):
            raise MoodloopError(f"The file of {identifier} cannot be read. `moodloop edit {identifier}` opens it.")
        rivals = rivals_of(each.draft, self.queue)
        spare = [p for p in rivals if p.id not in taken]  # an analysis files these again
        # One that only tells of the line being ignored can neither count nor block.
        instead_of = [p for p in spare if not p.meta.expect and self._tells_of(p, each) and gives_way(p)]
        if len(rivals) - len(instead_of) >= self.room:
            if not is_foremost:
                raise MoodloopError("Its proposal waits for room in the queue: decide some, and audit again.")
            instead_of = instead_of or sorted(filter(gives_way, spare), key=lambda p: (p.meta.score, p.id))[:1]
        now = datetime.now(UTC)
        try:
            proposal = add_proposal(self.queue, identifier, each.with_tallies(), _score(each.draft), each.backtest, now)
        except MoodloopError as error:
            raise MoodloopError("Its words would break a proposal's file, so none was made.") from error
        self.queue.withdraw(instead_of)
        return proposal

    def _rule_for(self, each: LineDraft) -> Rule | None:
        return next((rule for rule in self.rules.for_project(self.project) if _covers(rule, each)), None)

    def _proposal_for(self, each: LineDraft) -> Proposal | None:
        """Its own, or else one that does the same job: a pending one before one that has been decided."""
        alike = (proposal for proposal in self.queue.all if self._is_alike(proposal, each))
        own = self.queue.by_id.get(self._id_of(each.draft))
        return own or min(alike, key=lambda proposal: proposal.status != "pending", default=None)

    def _is_alike(self, proposal: Proposal, each: LineDraft) -> bool:
        meta, draft, is_here = proposal.meta, each.draft, proposal.scope in (USER_SCOPE, self.project)
        if meta.for_line and meta.for_line.file in {str(one.line.source.path) for one in each.lines}:
            # What was turned down of the person's own file stays so in every project.
            is_same = meta.pattern == draft.pattern or meta.for_line.test == each.test.key or _covers(proposal, each)
            return is_same and (is_here or proposal.status in ("rejected", "deferred"))
        if not (is_here and meta.expect):
            return False
        is_twin = meta.action == "remind" and self._tells_of(proposal, each)
        return is_twin or _covers(proposal, each)

    def _tells_of(self, proposal: Proposal, each: LineDraft) -> bool:
        """Whether an analysis proposed what the line says."""
        meta, lines = proposal.meta, (audited.line for audited in each.lines)
        if meta.for_line or meta.action in CHANGES_A_RULE:
            return False
        return any(self.labeller().says(line.pattern, line.text, meta.pattern, proposal.rule) for line in lines)

    def _id_of(self, draft: Draft) -> str:
        assert draft.expect
        return signal_id(draft.pattern, draft.expect.key, self.queue.projects.first_name(self.project))[:8]

    def _is_in_reach(self, proposal: Proposal) -> bool:
        """Whether it is for a line of the files that were audited, or for one that is nowhere any more."""
        line = proposal.meta.for_line
        if not (line and is_of_line(proposal.meta.pattern) and proposal.scope == self.project):
            return False
        return line.file in self.files or self._has_gone(line.file, proposal.meta.pattern)

    def _has_gone(self, file: str, pattern: str) -> bool:
        with suppress(MoodloopError):  # one that cannot be read may still have it
            text = read_text(Path(file)) if os.path.exists(file) else ""
            return all(each.pattern != pattern for each in lines_of(InstructionFile(Path(file), "", text, frozenset())))
        return False


def _covers(existing: Rule | Proposal, each: LineDraft) -> bool:
    """Whether it does the draft's job, within the line's folder or in the whole project."""
    return existing.meta.expect == each.test or does_the_job(existing, each.draft.rule, each.draft.expect)


def _seen_to(rule: Rule, draft: Draft) -> str:
    others = ", ".join(sorted({breach.host for breach in draft.evidence}.difference(rule.hosts))) if rule.hosts else ""
    gap = f", but not in {others}: add that to its `hosts` with `moodloop edit {rule.id}`"
    return f"Rule {rule.id} sees to it{gap if others else ''}."


def _score(draft: Draft) -> float:
    """On the scale of an analysis, where a fault of three sessions has about 3."""
    return round(math.log2(len(draft.evidence)) + 1.5, 2)


def _unstored(store: Store, breaches: list[Tally]) -> Iterator[Tally]:
    """A draft's breaches as they are to be stored, so that `why`, `wrong` and `forget` can go by them."""
    known = store.find_all((breach.id for breach in breaches), [Tally])
    for breach in breaches:
        if not (stored := known.get(breach.id)):
            yield breach
        elif not breach.keys <= stored.keys:
            yield stored.with_others_of(breach, stored.keys)
