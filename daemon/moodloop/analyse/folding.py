"""Where two drafts tell of the same messages, keeps the one that says more."""

from collections.abc import Iterable
from dataclasses import replace

from moodloop.analyse.catalogue import Catalogue
from moodloop.analyse.drafts import Draft
from moodloop.analyse.house.rules import core_of
from moodloop.analyse.house.wording import QUOTING
from moodloop.analyse.thresholds import sessions_of
from moodloop.analyse.words.gist import gist_of
from moodloop.analyse.words.remarks import Sentence


def folded(catalogue: Catalogue, faults: list[Draft], house_rules: Iterable[Draft]) -> list[Draft]:
    """The catalogue's wording is better written, and the person's own is more exact."""
    standing = {(fault.pattern, fault.scope): (fault, fault.signal_ids) for fault in faults}
    kept = []
    for own in house_rules:
        cited = own.signal_ids
        # One message can hold two instructions, so the wording has to touch the entry too.
        touched = {entry.pattern for entry, stand in catalogue.stands(Sentence(own.rule)).items() if stand != "opposes"}
        related = [(fault, ids) for fault, ids in standing.values() if fault.pattern in touched or _only_quotes(own)]
        if any(2 * len(cited & ids) > len(cited) and _covers(fault, own) for fault, ids in related):
            continue
        for fault in (fault for fault, ids in related if fault.basis == "said" and ids <= cited):
            own = replace(own, trigger=fault.trigger)
            del standing[fault.pattern, fault.scope]
        kept.append(own)
    return [*(fault for fault, _ in standing.values()), *kept]


def with_leftovers(drafts: list[Draft], weaker: Iterable[Draft]) -> list[Draft]:
    """Adds each weaker draft that rests mostly on messages that no other does."""
    kept, taken = list(drafts), {signal.id for draft in drafts for signal in draft.evidence}
    for draft in weaker:
        cited = draft.signal_ids
        if 2 * len(cited & taken) < len(cited):
            kept.append(draft)
            taken |= cited
    return kept


def _covers(fault: Draft, own: Draft) -> bool:
    if _only_quotes(own):
        return True
    point = gist_of(own.rule).narrowed_to(core_of(own.pattern).terms)
    wording = gist_of(f"{fault.title}. {fault.rule}").terms
    broader = len(sessions_of(fault.evidence)) > len(sessions_of(own.evidence))
    return point.names <= wording and (broader or point.topical <= wording)


def _only_quotes(own: Draft) -> bool:
    return own.rule.startswith(QUOTING)
