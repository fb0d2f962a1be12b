"""The calls that draft expectations: which rules are due, and at most two calls for each scope."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from moodloop.backends.contract import ModelError
from moodloop.capture.catch_up import Progress, Wanted
from moodloop.model.allowance import Allowance
from moodloop.model.ask import SIDE_BY_SIDE, ask
from moodloop.propose.drafted import wording_of
from moodloop.propose.existing import ExistingRules, scoped
from moodloop.propose.expecting import has_own_expectation, may_gain_expectation
from moodloop.propose.filing import find_drafts
from moodloop.propose.inputs import AnalysisInputs
from moodloop.propose.model_pass.drafting import MOST_RULES, Drafter, ModelDrafts, Wording
from moodloop.propose.model_pass.limits import Failures
from moodloop.propose.model_pass.past_steps import count_deletions
from moodloop.propose.trial import Trials
from moodloop.sense.matches import pattern_of
from moodloop.store.config import Config
from moodloop.store.patterns import PatternKind, is_shared
from moodloop.store.proposal_file import FORGOTTEN_TEXT
from moodloop.store.records import Signal
from moodloop.store.signals import Store
from moodloop_hook.project import USER_SCOPE

CALLS_PER_SCOPE = 2  # in one run

Due = dict[str, list[Wording]]  # by scope


@dataclass
class DraftingResult:
    calls: int = 0  # that were answered
    settled: int = 0  # rules
    drafted: int = 0  # those of them that have an expectation
    left: int = 0  # rules that wait for another run
    set_aside: int = 0  # rules on which the model keeps failing
    error: ModelError | None = None  # of the first call that failed


def due_wordings(inputs: AnalysisInputs, wanted: Wanted) -> Due:
    """The rules, in force or to be proposed, that have no expectation and on which no model has settled."""
    due: dict[str, dict[str, Wording]] = defaultdict(dict)
    for pattern, scope, text, evidence in _without_expectation(inputs):
        first = inputs.drafted.record(text, scope)
        if (first and first.settled) or text in ("", FORGOTTEN_TEXT) or PatternKind.of(pattern) == PatternKind.QUALITY:
            continue
        # A proposal for every project may be worded from one that is excluded.
        if all(map(wanted, {scope, *(signal.project for signal in evidence)} - {USER_SCOPE})):
            due[scope].setdefault(wording_of(text), Wording(text, evidence, first))
    return {scope: list(wordings.values()) for scope, wordings in due.items()}


def _without_expectation(inputs: AnalysisInputs) -> Iterator[tuple[str, str, str, Sequence[Signal]]]:
    """The pattern, scope, text and evidence of each: open proposals, rules, and drafts that wait for room."""
    for proposal in inputs.proposals.values():
        meta, scope = proposal.meta, proposal.scope
        is_open = proposal.status in ("pending", "deferred")
        if is_open and not (meta.expect or meta.target or is_shared(meta.pattern) or has_own_expectation(proposal)):
            yield meta.pattern, scope, proposal.rule, inputs.evidence_of(meta.pattern, scope, meta.signals)
    for rule in (rule for rule in inputs.rules.active if may_gain_expectation(rule, inputs)):
        pattern = pattern_of(rule, inputs.rules)
        yield pattern, rule.scope, rule.rule, inputs.matches.occurrences(pattern, rule.scope)
    existing = ExistingRules(inputs, ())
    for draft in scoped(find_drafts(inputs), existing):
        entry = inputs.catalogue.entries.get(draft.pattern)
        if not (draft.target or (entry and entry.expectation_of(draft.rule)) or existing.proposals_like(draft)):
            yield draft.pattern, draft.scope, draft.rule, draft.evidence


def drafting_prompts(store: Store, config: Config, wanted: Wanted, due: Due) -> list[str]:
    """The first prompt for each of these scopes."""
    drafters = ((Drafter(Trials(store, config, wanted), scope), wordings) for scope, wordings in due.items())
    return [drafter.request(wordings[:MOST_RULES]).text for drafter, wordings in drafters if drafter.past.has_steps]


class DraftingRun:
    """Hold the model lock, and not the state lock."""

    def __init__(self, store: Store, config: Config, allowance: Allowance, wanted: Wanted) -> None:
        self._store, self._config, self._allowance, self._wanted = store, config, allowance, wanted
        self._deletions = count_deletions(store)
        self._result = DraftingResult()

    def draft(self, due: Mapping[str, list[Wording]], progress: Progress) -> DraftingResult:
        """Has the model draft for these texts, and stores each answer as it comes."""

        async def side_by_side() -> None:
            slots, done = asyncio.Semaphore(SIDE_BY_SIDE), list[str]()

            async def one(scope: str) -> None:
                async with slots:
                    await self._draft_scope(scope, due[scope], lambda: progress(len(done), len(due)))
                done.append(scope)

            await asyncio.gather(*map(one, due))
            if self._result.calls:
                progress(len(due), len(due))

        asyncio.run(side_by_side())
        return self._result

    async def _draft_scope(self, scope: str, wordings: list[Wording], before_a_call: Callable[[], None]) -> None:
        result, settings = self._result, self._config.message_model
        failures = Failures(self._store, "drafting", settings, scope, *sorted(each.text for each in wordings))
        if failures.are_too_many:
            result.set_aside += len(wordings)
            return
        drafter = Drafter(Trials(self._store, self._config, self._wanted), scope)
        if self._allowance.left and not drafter.past.has_steps:
            return
        result.left += len(wordings)
        wordings = wordings[:MOST_RULES]
        for _ in range(CALLS_PER_SCOPE):
            is_outdated = self._deletions != count_deletions(self._store)
            if not (wordings and self._allowance.left) or result.error or is_outdated:
                return
            before_a_call()
            try:
                wordings = await self._ask(drafter, wordings)
            except ModelError as error:
                result.error = result.error or error
                failures.add()

    async def _ask(self, drafter: Drafter, wordings: list[Wording]) -> list[Wording]:
        """Makes one call, and returns the wordings that are to go back."""
        request = drafter.request(wordings)
        with self._allowance.call():
            records = drafter.records(wordings, await ask(self._config.message_model, request, ModelDrafts))
        self._result.calls += 1
        if not drafter.past.store_answer(self._store, self._config, records):
            return []
        settled = [record for record in records if record.settled]
        self._result.left -= len(settled)
        self._result.settled += len(settled)
        self._result.drafted += sum(bool(record.expect) for record in settled)
        return [replace(each, first=r) for each, r in zip(wordings, records, strict=True) if not r.settled]
