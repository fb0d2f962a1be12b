"""Turns drafts into files in proposals/pending: each idea once, the best first, and only a few at a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from moodloop.errors import MoodloopError
from moodloop.propose.drafts import Draft
from moodloop.propose.existing import UPKEEP, Existing
from moodloop.propose.proposal_file import cited, may_be_withdrawn, update_proposal, write_proposal
from moodloop.propose.scoping import placed
from moodloop.propose.thresholds import enough, sessions_of
from moodloop.sense.matches import subject_of
from moodloop.store.config import Config
from moodloop.store.documents import section
from moodloop.store.home import Home
from moodloop.store.proposals import Proposal, load_proposals, move_proposal
from moodloop.text.redact import holds_secret
from moodloop_hook.project import USER_SCOPE

_HALF_LIFE_DAYS = 30
_CLEARLY = 0.25  # of a score: less than a third session adds to two, and enough that the queue does not churn


@dataclass
class Filed:
    new: list[Proposal] = field(default_factory=list)
    woken: list[Proposal] = field(default_factory=list)
    waiting: int = 0  # drafts that found no room
    problems: list[str] = field(default_factory=list)


def wake_deferred(home: Home, now: datetime) -> list[Proposal]:
    due = (p for p in load_proposals(home, "deferred").all if p.meta.until and p.meta.until <= now)
    return [_wake(home, proposal) for proposal in due]


def _wake(home: Home, proposal: Proposal) -> Proposal:
    return move_proposal(home, proposal, "pending", until=None, decided=None)


def _score(draft: Draft, latest: datetime) -> float:
    """Sessions, severity and recency. Age counts back from the latest evidence, so an idle week changes no file."""
    last = max((signal.timestamp for signal in draft.evidence), default=latest)
    recency = math.exp2(-(latest - last).days / _HALF_LIFE_DAYS)
    sessions = math.log2(max(1, len(sessions_of(draft.evidence))))
    return round(sessions + 2 * draft.severity + recency, 1)


def file_drafts(
    known: Existing, config: Config, drafts: Sequence[Draft], backtest: Callable[[Draft], str], now: datetime
) -> Filed:
    """Hold the state lock."""
    filed = Filed(woken=wake_deferred(known.home, now), problems=list(known.problems))
    known.proposals |= {proposal.id: proposal for proposal in filed.woken}
    latest = max((signal.timestamp for draft in drafts for signal in draft.evidence), default=now)
    drafts = [draft for draft in drafts if draft.action in UPKEEP or not holds_secret(draft.rule)]
    _withdraw_leaky(known)
    _withdraw_twins(known)
    _withdraw_overruled(drafts, known)
    _withdraw_covered(drafts, known)
    drafts = list(_since_written(drafts, known, config))
    ranked = sorted(placed(drafts, known, config.proposals), key=lambda draft: -_score(draft, latest))
    scores = {known.proposal_id(draft.pattern, draft.scope): _score(draft, latest) for draft in ranked}
    queue = _Queue(known.home, config.proposals.max_pending, known, latest, filed, scores)
    for draft in ranked:
        queue.admit(draft, backtest, now)
    queue.refresh(backtest)
    return filed


def _withdraw_leaky(known: Existing) -> None:
    """An older release worded some proposals with a secret. Without it they say nothing, so they do not return."""
    for proposal in list(known.proposals.values()):
        if proposal.meta.action not in UPKEEP and may_be_withdrawn(proposal) and holds_secret(proposal.rule):
            known.withdraw(proposal)


def _withdraw_twins(known: Existing) -> None:
    """Projects that turn out to be one may each have had the proposal. One that was decided or edited stays."""
    twins: dict[tuple[str, str], list[Proposal]] = {}
    for proposal in (proposal for proposal in known.proposals.values() if proposal.meta.action not in UPKEEP):
        twins.setdefault((proposal.meta.pattern, proposal.scope), []).append(proposal)
    for same in (same for same in twins.values() if len(same) > 1):
        spare = list(filter(may_be_withdrawn, same))
        for proposal in spare[1:] if spare == same else spare:
            known.withdraw(proposal)


def _since_written(drafts: Sequence[Draft], known: Existing, config: Config) -> Iterator[Draft]:
    """What the person has since put into an instruction file goes, until it has come up often enough again."""
    for draft in drafts:
        later = known.since_written(draft)
        if len(later.evidence) == len(draft.evidence) or enough(later.evidence, config.proposals):
            yield later
            continue
        filed = known.proposals.get(known.proposal_id(draft.pattern, draft.scope))
        if filed and may_be_withdrawn(filed):
            known.withdraw(filed)


def _withdraw_overruled(drafts: Sequence[Draft], known: Existing) -> None:
    """What phrases proposed goes once a model has read its evidence, unless a draft still calls for it."""
    called_for = {draft.pattern for draft in drafts}
    told = known.matches.messages_read.union(*(d.subjects for d in drafts if d.pattern in known.matches.worded))
    for proposal in list(known.proposals.values()):
        if proposal.meta.pattern not in called_for and known.is_open_to_a_model(proposal):
            evidence = known.evidence_of(proposal.meta.pattern, proposal.scope, proposal.meta.signals)
            if any(subject_of(signal) in told for signal in evidence):
                known.withdraw(proposal)


def _withdraw_covered(drafts: Sequence[Draft], known: Existing) -> None:
    """A rule that the person added since may say what a pending proposal would."""
    for draft in drafts:
        scopes = {rule.scope for rule in known.rules_like(draft)}
        for proposal in known.proposals_like(draft) if scopes else ():
            is_open = proposal.meta.action == "add" and may_be_withdrawn(proposal)
            if is_open and not scopes.isdisjoint({USER_SCOPE, proposal.scope}):
                known.withdraw(proposal)


@dataclass
class _Queue:
    home: Home
    max_pending: int
    known: Existing
    latest: datetime
    filed: Filed
    scores: dict[str, float]  # of the drafts, by their proposals' ids
    backing: dict[str, Draft] = field(default_factory=dict)  # by the id of a pending proposal

    def admit(self, draft: Draft, backtest: Callable[[Draft], str], now: datetime) -> None:
        if self.known.is_broken(draft):
            return
        identifier = self.known.proposal_id(draft.pattern, draft.scope)
        same = [self.known.proposals[identifier]] if identifier in self.known.proposals else []
        if not same and draft.action not in UPKEEP:
            # What is still open for one project does not hold up a rule that the others have called for.
            scopes = (USER_SCOPE, draft.scope, *draft.projects)
            same = [p for p in self.known.proposals_like(draft) if p.scope in scopes or p.status != "pending"]
        narrower = [proposal for proposal in same if draft.scope == USER_SCOPE != proposal.scope]
        widens = all(p.id not in self.backing and may_be_withdrawn(p) for p in narrower)
        if same and not (narrower == same and widens):
            self._add_to(same[0], draft)
        elif self._pending_in(draft.scope) < self.max_pending:
            self._write(draft, backtest, now, instead_of=same)
        elif weaker := self._clearly_weaker(draft):
            self._write(draft, backtest, now, instead_of=[*same, weaker])
        else:
            self.filed.waiting += 1

    def _clearly_weaker(self, draft: Draft) -> Proposal | None:
        """The weakest untouched proposal, if it should make room. It has a draft, and so returns when there is some."""
        limit = _score(draft, self.latest) - _CLEARLY
        rivals = (p for p in self.known.proposals.values() if p.scope == draft.scope)
        weaker = (p for p in rivals if self.scores.get(p.id, limit) < limit and p.id not in self.backing)
        return min(filter(may_be_withdrawn, weaker), key=lambda p: (self.scores[p.id], p.id), default=None)

    def _pending_in(self, scope: str) -> int:
        return sum(
            proposal.status == "pending" for proposal in self.known.proposals.values() if proposal.scope == scope
        )

    def _write(self, draft: Draft, backtest: Callable[[Draft], str], now: datetime, instead_of: list[Proposal]) -> None:
        noted, identifier = self._annotated(draft), self.known.proposal_id(draft.pattern, draft.scope)
        try:
            proposal = write_proposal(self.home, identifier, noted, _score(draft, self.latest), backtest(noted), now)
        except MoodloopError as error:
            self.filed.problems.append(str(error))
            return
        for other in instead_of:
            self.known.withdraw(other)
        self.known.proposals[proposal.id] = proposal
        self.backing[proposal.id] = draft
        self.filed.new.append(proposal)

    def _add_to(self, proposal: Proposal, draft: Draft) -> None:
        """The draft's evidence goes to the proposal that has its idea already."""
        if draft.scope == USER_SCOPE != proposal.scope and draft.within(proposal.scope).evidence:
            draft = draft.within(proposal.scope)
        if proposal.status == "deferred" and _has_clearly_grown(proposal, draft):
            proposal = self.known.proposals[proposal.id] = _wake(self.home, proposal)
            self.filed.woken.append(proposal)
        if proposal.status != "pending":
            return
        if earlier := self.backing.get(proposal.id):
            lead, other = (draft, earlier) if draft.pattern == proposal.meta.pattern else (earlier, draft)
            draft = replace(
                lead, evidence=lead.evidence + [s for s in other.evidence if subject_of(s) not in lead.subjects]
            )
        self.backing[proposal.id] = draft

    def refresh(self, backtest: Callable[[Draft], str]) -> None:
        """Last, when every conflict between pending proposals is known."""
        for identifier, draft in self.backing.items():
            proposal = self.known.proposals[identifier]
            if draft.pattern != proposal.meta.pattern and not _cites_all_of(draft, proposal):
                continue  # a narrower idea, or one that came without the evidence that the proposal rests on
            signals = cited(draft)["signals"]
            noted = self._annotated(replace(draft, pattern=proposal.meta.pattern, rule=proposal.rule))
            # The backtest moves with every turn. A file that may be open in an editor changes only for evidence.
            tested = section(proposal.body, "Backtest") if signals == proposal.meta.signals else backtest(noted)
            score = _score(draft, self.latest)
            self.known.proposals[identifier] = update_proposal(proposal, noted, score, tested or "")
        self.filed.woken = [proposal for proposal in self.filed.woken if proposal.id in self.known.proposals]
        self.filed.new = [self.known.proposals[proposal.id] for proposal in self.filed.new]

    def _annotated(self, draft: Draft) -> Draft:
        return draft if draft.action in UPKEEP else self.known.annotated(draft)


def _has_clearly_grown(proposal: Proposal, draft: Draft) -> bool:
    """Half as many sessions again, and at least two."""
    more = sessions_of(draft.evidence) - set(proposal.meta.sessions)
    return len(more) >= max(2, len(proposal.meta.sessions) / 2)


def _cites_all_of(draft: Draft, proposal: Proposal) -> bool:
    return set(proposal.meta.sessions) <= sessions_of(draft.evidence)
