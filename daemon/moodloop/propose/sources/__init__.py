"""Gathers the drafts that the stored matches call for, one for each idea."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from moodloop.propose.drafts import Draft
from moodloop.propose.existing import UPKEEP, Existing, overlapping
from moodloop.propose.sources.catalogue import fault_drafts
from moodloop.propose.sources.model import model_drafts, repeat_draft
from moodloop.propose.sources.standing_orders import house_drafts
from moodloop.propose.thresholds import enough
from moodloop.sense.instructions.sentences import names_in
from moodloop.sense.instructions.slots import slots_in
from moodloop.sense.matches import IGNORED, QUALITY, pattern_of, subject_of
from moodloop.store.config import Thresholds


def find_drafts(known: Existing, thresholds: Thresholds) -> list[Draft]:
    """Where a model and the phrases tell of the same messages, the model's wording wins."""
    matches = known.matches
    modelled = list(model_drafts(matches, thresholds))
    faults = [draft for entry in known.catalogue.entries.values() for draft in fault_drafts(entry, matches, thresholds)]
    guessed = _one_wording(known, faults, list(house_drafts(matches, thresholds)), thresholds)
    drafts = modelled + [guess for guess in guessed if not any(_explains(draft, guess) for draft in modelled)]
    return [*drafts, *_repeats(known, drafts, thresholds)]


def _explains(draft: Draft, guess: Draft) -> bool:
    return overlapping(draft.scope, guess.scope) and 2 * len(draft.subjects & guess.subjects) > len(guess.subjects)


def _one_wording(known: Existing, faults: list[Draft], orders: Sequence[Draft], thresholds: Thresholds) -> list[Draft]:
    """Of an entry and an order that asks for it, the entry, unless the order names something that the entry lacks."""
    kept = []
    for order in orders:
        asks = known.idea(order.pattern, order.rule).asks
        fault = next((each for each in faults if each.pattern in asks and overlapping(each.scope, order.scope)), None)
        if not fault:
            kept.append(order)
        elif _says_more(known, order, fault):
            kept.append(replace(order, trigger=fault.trigger))
            rest = [signal for signal in fault.evidence if subject_of(signal) not in order.subjects]
            faults = [each for each in faults if each is not fault]
            faults += [replace(fault, evidence=rest)] if enough(rest, thresholds) else []
    return faults + kept


def _says_more(known: Existing, order: Draft, fault: Draft) -> bool:
    """An entry that wants a command and has found none would lose the "mypy" of "always run mypy"."""
    wording = _wording(known, fault)
    unfilled = "command" in slots_in(known.catalogue.entries[fault.pattern].rule) and "`" not in wording
    return unfilled or not all(name.text in wording for name in names_in(order.rule))


def _wording(known: Existing, fault: Draft) -> str:
    """A proposal keeps the command that it was filed with, whichever the person has named most since."""
    filed = known.proposals.get(known.proposal_id(fault.pattern, fault.scope))
    return filed.rule if filed and known.idea(fault.pattern, filed.rule).commands else fault.rule


def _repeats(known: Existing, drafts: Sequence[Draft], thresholds: Thresholds) -> Iterator[Draft]:
    """For the rules and proposals that a model has found again, and that no source words."""
    worded = {draft.pattern for draft in drafts} | known.matches.worded.keys() | known.catalogue.entries.keys()
    existing = {
        (proposal.meta.pattern, proposal.scope): (proposal.title, proposal.rule, proposal.meta.signals)
        for proposal in known.proposals.values()
        if proposal.status in ("pending", "deferred") and proposal.meta.action not in UPKEEP
    }
    existing |= {(pattern_of(r, known.rules), r.scope): (r.meta.title, r.rule, []) for r in known.rules.active}
    for (pattern, scope), (title, rule, cited) in existing.items():
        found_again = any(match.labeller == "model" for match in known.matches.of(pattern, scope))
        if found_again and pattern not in worded and not pattern.startswith((IGNORED, QUALITY)):
            evidence = known.evidence_of(pattern, scope, cited)
            if enough(evidence, thresholds):
                yield repeat_draft(pattern, scope, title, rule, evidence)
