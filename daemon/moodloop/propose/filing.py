"""Puts drafts into the queue: each idea once, the best first, and only a few at a time. Withdraws what is outdated."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial

from moodloop.errors import MoodloopError
from moodloop.measure.stored_verdicts import store_verdicts, verdict_inputs
from moodloop.propose.backtest import backtest_of
from moodloop.propose.broken_lines import recount_lines
from moodloop.propose.drafts import Draft, digest_of_words, enough, overlapping, sessions_of
from moodloop.propose.existing import ExistingRules, gives_way, rivals_of, scoped
from moodloop.propose.expecting import expectation_for, has_own_expectation, refresh_expectations
from moodloop.propose.inputs import AnalysisInputs
from moodloop.propose.outdated import covered_by_a_rule, outdated_upkeep, overruled, spare_twins
from moodloop.propose.overlaps import without_overlaps
from moodloop.propose.proposal_text import add_proposal, cited, update_proposal
from moodloop.propose.shared import file_shared
from moodloop.propose.sources import SOURCES
from moodloop.propose.trial import Trials
from moodloop.propose.withdrawn import follow_withdrawn_evidence
from moodloop.sense.history import History
from moodloop.sense.labelling import store_labels
from moodloop.sense.rule_labels import is_requested
from moodloop.store.config import Config
from moodloop.store.documents import section
from moodloop.store.proposal_file import CHANGES_A_RULE, FORGOTTEN, Proposal
from moodloop.store.proposals import ProposalQueue
from moodloop.store.records import subject_of
from moodloop.store.signals import Store
from moodloop.text.redact import holds_secret
from moodloop_hook.project import USER_SCOPE

_HALF_LIFE_DAYS = 30
_CLEARLY = 0.25  # of a score: less than a third session adds to two, and enough that the queue does not churn


@dataclass
class FilingResult:
    new: list[Proposal] = field(default_factory=list)
    woken: list[Proposal] = field(default_factory=list)
    waiting: int = 0  # drafts that found no room
    problems: list[str] = field(default_factory=list)


def propose(store: Store, config: Config, queue: ProposalQueue) -> FilingResult:
    """Files the drafts that the stored signals call for. Hold the state lock."""
    history = History(store, store_labels(store))
    _ = history.sessions  # reading them looks at every project's folder, and may find that two are one
    queue.follow_projects()
    inputs = AnalysisInputs(config, history, queue, Trials(store, config, history=history))
    judged_from = verdict_inputs(store, config, inputs.rules)
    store_verdicts(store, judged_from, {key: verdict for key, (verdict, _) in inputs.assessments.items()})
    result = file_drafts(queue, inputs, find_drafts(inputs), partial(backtest_of, inputs), datetime.now(UTC))
    new, waiting, problems = file_shared(store, queue, inputs, datetime.now(UTC))
    return replace(result, new=result.new + new, waiting=result.waiting + waiting, problems=result.problems + problems)


def file_requests(queue: ProposalQueue, existing: ExistingRules, drafts: list[Draft], now: datetime) -> FilingResult:
    """Files what was asked for just now, unless something says it already."""
    result = FilingResult()
    filing = _Filing(queue, existing, partial(backtest_of, existing.inputs), now, now, {}, result, room=sys.maxsize)
    for draft in _without_forgotten_rejections(drafts, queue):
        if not (existing.rules_like(draft) or holds_secret(draft.rule)):
            filing.admit(draft)
    return result


def find_drafts(inputs: AnalysisInputs) -> list[Draft]:
    return without_overlaps([draft for source in SOURCES for draft in source(inputs)], inputs)


def file_drafts(
    queue: ProposalQueue,
    inputs: AnalysisInputs,
    drafts: Sequence[Draft],
    backtest: Callable[[Draft], str],
    now: datetime,
) -> FilingResult:
    """Brings the queue into line with the drafts. Hold the state lock."""
    result = FilingResult(
        woken=wake_deferred(queue, now), problems=[*inputs.catalogue.problems, *queue.broken.values()]
    )
    existing = ExistingRules(inputs, queue.broken)
    queue.withdraw(outdated_upkeep(drafts, inputs))
    drafts = _without_forgotten_rejections(drafts, queue)
    latest = max((signal.timestamp for draft in drafts for signal in draft.evidence), default=now)
    # An older release worded some proposals with a secret. Without it they say nothing, so they do not return.
    drafts = [draft for draft in drafts if draft.action in CHANGES_A_RULE or not holds_secret(draft.rule)]
    queue.withdraw(p for p in queue.having("pending") if p.meta.action not in CHANGES_A_RULE and holds_secret(p.rule))
    queue.withdraw(spare_twins(inputs))
    queue.withdraw(overruled(drafts, inputs))
    follow_withdrawn_evidence(queue, drafts, inputs)
    recount_lines(queue, inputs)
    for draft in drafts:
        queue.withdraw(covered_by_a_rule(draft, existing))
    ranked = sorted(scoped(_since_written(drafts, queue, existing), existing), key=lambda draft: -_score(draft, latest))
    scores = {inputs.proposal_id(draft.pattern, draft.scope): _score(draft, latest) for draft in ranked}
    filing = _Filing(queue, existing, backtest, now, latest, scores, result, inputs.thresholds.max_pending)
    for draft in ranked:
        filing.admit(draft)
    filing.refresh()
    return result


def wake_deferred(queue: ProposalQueue, now: datetime) -> list[Proposal]:
    """Makes the deferred proposals whose time has come pending again, and returns them."""
    return [_wake(queue, proposal) for proposal in queue.having("deferred") if proposal.meta.is_due(now)]


def _wake(queue: ProposalQueue, proposal: Proposal) -> Proposal:
    return queue.move(proposal, "pending", until=None, decided=None)


def _score(draft: Draft, latest: datetime) -> float:
    """The rank of a draft, by sessions, severity and recency."""
    # Age counts back from the latest evidence, so that an idle week changes no file.
    last = max((signal.timestamp for signal in draft.evidence), default=latest)
    recency = math.exp2(-(latest - last).days / _HALF_LIFE_DAYS)
    sessions = math.log2(max(1, len(sessions_of(draft.evidence))))
    return round(sessions + 2 * draft.severity + recency, 1)


def _without_forgotten_rejections(drafts: Sequence[Draft], queue: ProposalQueue) -> list[Draft]:
    """The drafts whose rule was not rejected and then forgotten. A model that finds it again gives it a new pattern."""
    rejected = [(p.meta.written.get(FORGOTTEN), p.scope) for p in queue.having("rejected")]
    return [
        draft
        for draft in drafts
        if not any(rule and rule == digest_of_words(draft.rule) and overlapping(s, draft.scope) for rule, s in rejected)
    ]


def _since_written(drafts: Sequence[Draft], queue: ProposalQueue, existing: ExistingRules) -> list[Draft]:
    """The drafts, less what an instruction file has come to say. Its proposal goes until it has recurred enough."""
    kept = []
    for draft in drafts:
        identifier = existing.inputs.proposal_id(draft.pattern, draft.scope)
        if is_requested(draft.pattern) and identifier not in queue.by_id and existing.is_written(draft):
            continue  # an old request that has been seen to
        later = existing.since_written(draft)
        if len(later.evidence) == len(draft.evidence) or enough(later.evidence, existing.inputs.thresholds):
            kept.append(later)
        elif proposal := queue.by_id.get(identifier):
            queue.withdraw([proposal])
    return kept


@dataclass
class _Filing:
    queue: ProposalQueue
    existing: ExistingRules
    backtest: Callable[[Draft], str]
    now: datetime
    latest: datetime  # of all the evidence
    scores: dict[str, float]  # of the drafts, by their proposals' ids
    result: FilingResult
    room: int  # for pending proposals in one scope; those that were asked for have as much again
    backing: dict[str, Draft] = field(default_factory=dict)  # the draft behind each pending proposal, by its id

    def admit(self, draft: Draft) -> None:
        """Adds the draft to the proposal that has its idea, or else makes it a proposal if there is room."""
        if self.existing.is_broken(draft):
            return
        identifier = self.existing.inputs.proposal_id(draft.pattern, draft.scope)
        same = [self.queue.by_id[identifier]] if identifier in self.queue.by_id else []
        if not same and draft.action not in CHANGES_A_RULE:
            # What is still open for one project does not hold up a rule that the others have called for.
            scopes = (USER_SCOPE, draft.scope, *draft.projects)
            same = [p for p in self.existing.proposals_like(draft) if p.scope in scopes or p.status != "pending"]
        narrower = [proposal for proposal in same if draft.scope == USER_SCOPE != proposal.scope]
        widens = all(p.id not in self.backing and gives_way(p) for p in narrower)
        rivals = rivals_of(draft, self.queue)
        if same and not (narrower == same and widens):
            self._add_to(same[0], draft)
        elif len(rivals) < self.room:
            self._write(identifier, draft, instead_of=same)
        elif weaker := self._clearly_weaker(draft, rivals):
            self._write(identifier, draft, instead_of=[*same, weaker])
        else:
            self.result.waiting += 1

    def refresh(self) -> None:
        """Updates each proposal from its draft. Call it last, when every conflict between them is known."""
        refreshed = set()
        for proposal in [p for p in self.queue.by_id.values() if p.id in self.backing]:
            draft, meta = self.backing[proposal.id], proposal.meta
            if draft.pattern != meta.pattern and not sessions_of(draft.evidence).issuperset(meta.sessions):
                continue  # a narrower idea, or one that came without the evidence that the proposal rests on
            noted = self._finished(replace(draft, pattern=meta.pattern, rule=proposal.rule), proposal)
            # The backtest moves with every turn. A file that may be open in an editor changes only for evidence.
            is_same = cited(draft)["signals"] == meta.signals and noted.expect == meta.expect
            backtest = (is_same and section(proposal.body, "Backtest")) or self.backtest(noted)
            update_proposal(self.queue, proposal, noted, _score(draft, self.latest), backtest)
            refreshed.add(proposal.id)
        refresh_expectations(self.queue, self.existing.inputs, refreshed)
        current = dict(self.queue.by_id)
        self.result.new = [current.pop(p.id) for p in self.result.new if p.id in current]
        self.result.woken = [current[p.id] for p in self.result.woken if p.id in current]

    def _finished(self, draft: Draft, proposal: Proposal | None = None) -> Draft:
        """The draft with its expectation, and with what it has to say of the rules that exist."""
        if proposal and has_own_expectation(proposal):
            draft = replace(draft, expect=proposal.meta.expect)
        elif not draft.target:  # a rule in force gains its expectation in place
            found = expectation_for(self.existing.inputs, draft.pattern, draft.rule, draft.scope, draft.evidence)
            draft = replace(draft, expect=found)
        return self.existing.annotated(draft)

    def _clearly_weaker(self, draft: Draft, rivals: list[Proposal]) -> Proposal | None:
        """The weakest untouched proposal, if it should make room. It has a draft, and so returns when there is some."""
        limit = _score(draft, self.latest) - _CLEARLY
        weaker = (p for p in rivals if self.scores.get(p.id, limit) < limit and p.id not in self.backing)
        return min((p for p in weaker if gives_way(p)), key=lambda p: (self.scores[p.id], p.id), default=None)

    def _write(self, identifier: str, draft: Draft, instead_of: list[Proposal]) -> None:
        noted, score = self._finished(draft), _score(draft, self.latest)
        if self.existing.is_audited(noted):
            return
        try:
            proposal = add_proposal(self.queue, identifier, noted, score, self.backtest(noted), self.now)
        except MoodloopError as error:
            self.result.problems.append(str(error))
            return
        self.queue.withdraw(instead_of)
        self.backing[proposal.id] = draft
        self.result.new.append(proposal)

    def _add_to(self, proposal: Proposal, draft: Draft) -> None:
        """Gives the draft's evidence to the proposal that has its idea already."""
        if proposal.meta.for_line:  # its evidence is the audit's
            return
        if draft.scope == USER_SCOPE != proposal.scope and draft.within(proposal.scope).evidence:
            draft = draft.within(proposal.scope)
        if proposal.status == "deferred" and has_clearly_grown(proposal, draft):
            proposal = _wake(self.queue, proposal)
            self.result.woken.append(proposal)
        if proposal.status != "pending":
            return
        if earlier := self.backing.get(proposal.id):
            lead, other = (draft, earlier) if draft.pattern == proposal.meta.pattern else (earlier, draft)
            more = [signal for signal in other.evidence if subject_of(signal) not in lead.subjects]
            draft = replace(lead, evidence=lead.evidence + more)
        self.backing[proposal.id] = draft


def has_clearly_grown(proposal: Proposal, draft: Draft) -> bool:
    """Whether the draft has half as many sessions again, and at least two more."""
    more = sessions_of(draft.evidence) - set(proposal.meta.sessions)
    return len(more) >= max(2, len(proposal.meta.sessions) / 2)
