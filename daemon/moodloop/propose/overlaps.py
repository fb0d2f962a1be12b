"""Chooses among the drafts that different sources have made for one idea."""

from dataclasses import replace

from moodloop.propose.drafts import Draft, enough, overlapping
from moodloop.propose.inputs import AnalysisInputs
from moodloop.sense.instructions.sentences import names_in
from moodloop.sense.instructions.slots import slots_in
from moodloop.sense.rule_labels import is_by_phrases
from moodloop.store.records import subject_of


def without_overlaps(drafts: list[Draft], inputs: AnalysisInputs) -> list[Draft]:
    """One draft for each idea. Where a model and the phrases tell of the same messages, the model's wording wins."""
    by_model = [draft for draft in drafts if draft.pattern in inputs.matches.model_patterns]
    guesses = [draft for draft in drafts if is_by_phrases(draft.pattern) and not draft.is_fallback]
    kept = by_model + [
        guess for guess in _one_wording(guesses, inputs) if not any(_explains(draft, guess) for draft in by_model)
    ]
    others = (draft for draft in drafts if draft.is_fallback or not is_by_phrases(draft.pattern))
    patterns = {draft.pattern for draft in kept}
    return kept + [draft for draft in others if draft.pattern not in patterns]


def _explains(draft: Draft, guess: Draft) -> bool:
    return overlapping(draft.scope, guess.scope) and 2 * len(draft.subjects & guess.subjects) > len(guess.subjects)


def _one_wording(guesses: list[Draft], inputs: AnalysisInputs) -> list[Draft]:
    """Of an entry and an order that asks for it, keeps the entry, unless the order names something that it lacks."""
    faults, kept = [draft for draft in guesses if draft.pattern in inputs.catalogue.entries], []
    for order in (draft for draft in guesses if draft.pattern not in inputs.catalogue.entries):
        asks = inputs.labels(order.pattern, order.rule).asks
        fault = next((each for each in faults if each.pattern in asks and overlapping(each.scope, order.scope)), None)
        if not fault:
            kept.append(order)
        elif _says_more(order, fault, inputs):
            kept.append(replace(order, trigger=fault.trigger))
            rest = [signal for signal in fault.evidence if subject_of(signal) not in order.subjects]
            faults = [each for each in faults if each is not fault]
            faults += [replace(fault, evidence=rest)] if enough(rest, inputs.thresholds) else []
    return faults + kept


def _says_more(order: Draft, fault: Draft, inputs: AnalysisInputs) -> bool:
    """Whether the order names something that the entry's draft does not."""
    # A proposal keeps the command that it was filed with, whichever the person has named most since.
    filed = inputs.proposals.get(inputs.proposal_id(fault.pattern, fault.scope))
    wording = filed.rule if filed and inputs.labels(fault.pattern, filed.rule).commands else fault.rule
    # An entry that wants a command and has found none would lose the "mypy" of "always run mypy".
    unfilled = "command" in slots_in(inputs.catalogue.entries[fault.pattern].rule) and "`" not in wording
    return unfilled or not all(name.text in wording for name in names_in(order.rule))
