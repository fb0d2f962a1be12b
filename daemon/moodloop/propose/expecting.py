"""Finds the expectation for a rule: the model's, the catalogue's or a plain form's, if one passes its trial."""

from collections.abc import Collection, Iterator, Sequence

from moodloop.propose.expectation_text import refresh_expectation
from moodloop.propose.inputs import AnalysisInputs
from moodloop.propose.trial import looseness_of
from moodloop.sense.instructions.plain_forms import plain_expectation
from moodloop.sense.pattern_checks import why_unusable
from moodloop.sense.rule_labels import is_requested
from moodloop.store.expectations import Expectation
from moodloop.store.patterns import PatternKind
from moodloop.store.proposal_file import Proposal
from moodloop.store.proposals import ProposalQueue
from moodloop.store.records import Signal
from moodloop.store.rules import Rule
from moodloop.text.redact import holds_secret


def expectation_for(
    inputs: AnalysisInputs, pattern: str, rule: str, scope: str, evidence: Sequence[Signal]
) -> Expectation | None:
    """The first that is fit to be shown. Without one, the rule stands on its words."""
    if trials := inputs.trials:
        for expectation in filter(None, _candidates(inputs, pattern, rule, scope)):
            if not holds_secret(expectation.sentence(str)) and not trials.run(expectation, scope, evidence).problem:
                return expectation
    return expectation_as_asked(rule) if is_requested(pattern) else None


def expectation_as_asked(rule: str) -> Expectation | None:
    """The plain form of a rule that the person asked for. It needs no history, which a new project lacks."""
    plain = plain_expectation(rule)
    return plain if plain and not (why_unusable(plain) or looseness_of(plain)) else None


def may_gain_expectation(rule: Rule, inputs: AnalysisInputs) -> bool:
    """Whether it has none, and the person has neither refused one nor taken one out of it or of its proposal."""
    meta, own = rule.meta, inputs.proposals.get(rule.id)
    if meta.expect or meta.no_expect or rule.unfit or PatternKind.of(meta.pattern) == PatternKind.IGNORED:
        return False
    if own and (own.meta.expect or "expect" in own.edited_parts):
        return False
    offers = {PatternKind.UPKEEP.pattern(each, "expect") for each in (rule.id, meta.replaces) if each}
    return not any(p.meta.pattern in offers and p.status in ("applied", "rejected") for p in inputs.proposals.values())


def has_own_expectation(proposal: Proposal) -> bool:
    """Whether the person has edited the expectation or its rule. From then on it stays as they have it."""
    return not proposal.edited_parts.isdisjoint({"rule", "expect"})


def refresh_expectations(queue: ProposalQueue, inputs: AnalysisInputs, settled: Collection[str]) -> None:
    """Brings each pending proposal's expectation and its backtest up to date. The `settled` keep theirs."""
    if not inputs.trials:
        return
    for proposal in queue.having("pending"):
        meta, expect = proposal.meta, proposal.meta.expect
        if meta.action == "add" and meta.id not in settled and not has_own_expectation(proposal):
            evidence = inputs.evidence_of(meta.pattern, proposal.scope, meta.signals)
            expect = expectation_for(inputs, meta.pattern, proposal.rule, proposal.scope, evidence)
        refresh_expectation(queue, proposal, expect, inputs.trials)


def _candidates(inputs: AnalysisInputs, pattern: str, rule: str, scope: str) -> Iterator[Expectation | None]:
    yield inputs.drafted.of(rule, scope)
    if entry := inputs.catalogue.entries.get(pattern):
        yield entry.expectation_of(rule)
    yield plain_expectation(rule)
