"""Works out which signal or withdrawal a person means by what they typed after `wrong`."""

from moodloop.capture.withdrawing import counts, in_words
from moodloop.cli import ids
from moodloop.errors import MoodloopError
from moodloop.propose.trial import Trials
from moodloop.sense.labelling import current_matches
from moodloop.sense.matches import pattern_of
from moodloop.sense.readings import reading_id
from moodloop.store.config import load_config
from moodloop.store.home import Home
from moodloop.store.proposal_file import Proposal
from moodloop.store.proposals import load_proposals
from moodloop.store.records import (
    Instruction,
    Quality,
    Rating,
    Reading,
    Signal,
    Tally,
    Withdrawal,
    place_of,
    subject_of,
    tally_id,
)
from moodloop.store.rules import Rule, load_rules
from moodloop.store.signals import Store, open_store
from moodloop.text.formatting import count, short_id

_KINDS: tuple[type[Signal], ...] = (Reading, Rating, Instruction, Tally, Quality)


def signals_meant(home: Home, typed: str | None, session_id: str, document: str | None) -> tuple[list[Signal], str]:
    """The signal to withdraw and the others of its turn that still count, and the pattern of `document`, if any."""
    owner, pattern = _document(home, document) if document else (None, "")
    named = ids.find(home, typed, *ids.IN_A_SESSION) if typed and not ids.is_turn_number(typed) else None
    if named and named.kind not in ids.IN_A_SESSION:
        ids.refuse(named, "a finding, a rating or a match")
    if named and named.kind == "signal" and not (owner and isinstance(named.signals[0], Reading)):
        return named.signals[:1], pattern
    if not named and load_config(home).analytics is False:
        raise MoodloopError("analytics are off, so nothing of this session is kept that could be withdrawn")
    with open_store(home) as store:
        if not typed:
            return _latest(store, session_id), pattern
        turn = named.signals if named else _of_turn(store, session_id, int(typed))
        found = _counting_for(store, turn, owner, pattern) if owner else list(filter(counts, _in_force(store, turn)))
    if not found:
        counted = f"counts for {owner.id}" if owner else "is held against the agent"
        raise MoodloopError(f"nothing in turn {typed} {counted}, or it has been withdrawn already")
    if len(found) > 1 and not isinstance(found[0], Reading):
        listed = "".join(f"\n{id_to_type(signal, document)} is {in_words(signal)}" for signal in found)
        raise MoodloopError(f"nothing was withdrawn, since turn {typed} has several things; give one's id.{listed}")
    return found, pattern


def id_to_type(signal: Signal, document: str | None) -> str:
    """A breach of a proposal's expectation is not stored, so with --for a breach goes by its turn's reading."""
    return (reading_id(signal.host, signal.turn_id) if document and isinstance(signal, Tally) else signal.id)[:8]


def withdrawals_meant(home: Home, typed: str | None, session_id: str) -> list[Withdrawal]:
    """Those in force of the signal or the turn that is named, or else the session's latest."""
    with open_store(home) as store:
        records = sorted(store.withdrawals().all, key=lambda record: record.decided)
        if not typed:
            found = [record for record in records if record.session_id == session_id][-1:]
        elif ids.is_turn_number(typed):
            turn_id = _of_turn(store, session_id, int(typed))[0].turn_id
            found = [record for record in records if record.turn_id == turn_id]
        else:
            found = [record for record in records if record.signal.startswith(typed.lower())]
    if typed and not ids.is_turn_number(typed) and len({record.subject for record in found}) != 1:
        named = ids.find(home, typed, *ids.IN_A_SESSION)
        subjects = {*map(subject_of, named.signals), tally_id(named.id)}
        found = [record for record in records if record.subject in subjects or record.turn_id == named.id]
    if not found:
        raise MoodloopError(f"you have called nothing wrong in {typed or 'this session'}, so there is nothing to undo")
    return found


def _document(home: Home, typed: str) -> tuple[Rule | Proposal, str]:
    """The rule or the proposal, and the pattern that it counts."""
    named = ids.find(home, typed, *ids.DOCUMENTS)
    if named.kind == "rule":
        rules = load_rules(home)
        return (rule := rules.find(named.id)), pattern_of(rule, rules)
    if named.kind != "proposal":
        ids.refuse(named, "a proposal or a rule")
    return (proposal := load_proposals(home).find(named.id)), proposal.meta.pattern


def _latest(store: Store, session_id: str) -> list[Signal]:
    """The last finding or rating, and then the others of its turn. A rating has the time of the turn before it."""
    said: list[Signal] = [*store.signals(Reading, session_id), *store.signals(Rating, session_id)]
    if not (found := list(filter(counts, said))):
        raise MoodloopError(f"session {short_id(session_id)} has no finding and no rating to withdraw")
    found = sorted(found, key=lambda signal: signal.timestamp)[::-1]
    return [signal for signal in found if signal.turn_id == found[0].turn_id]


def _of_turn(store: Store, session_id: str, number: int) -> list[Signal]:
    readings = store.signals(Reading, session_id)
    if not 0 < number <= len(readings):
        raise MoodloopError(f"there is no turn {number}; this session has {count(len(readings), 'turn')}")
    turn_id = readings[number - 1].turn_id
    return [signal for kind in _KINDS for signal in store.signals(kind, session_id) if signal.turn_id == turn_id]


def _in_force(store: Store, signals: list[Signal]) -> list[Signal]:
    """One for each message, since a complaint may be stored as an instruction too."""
    undone, found = {rating.id for rating in store.withdrawn_ratings()}, dict[str, Signal]()
    for signal in store.withdrawals().in_force(signals):
        if isinstance(signal, _KINDS) and signal.id not in undone:
            found.setdefault(subject_of(signal), signal)
    return list(found.values())


def _counting_for(store: Store, turn: list[Signal], owner: Rule | Proposal, pattern: str) -> list[Signal]:
    """What in the turn matches the pattern, is cited by the proposal, or broke the expectation."""
    matched = {subject_of(match) for match in current_matches(store) if match.pattern == pattern}
    cited = owner.meta.signals if isinstance(owner, Proposal) else []
    found = [each for each in _in_force(store, turn) if subject_of(each) in matched or each.id in cited]
    if not ((expect := owner.meta.expect) and isinstance(reading := turn[0], Reading)):
        return found
    tally = store.get(Tally, tally_id(reading.id))
    if not (tally and expect.key in tally.keys):  # a proposal's breaches are replayed, and never stored
        breaches = Trials(store, load_config(store.home)).run(expect, owner.scope).breaches
        broken = next(({expect.key: each.step} for each in breaches if each.reading_id == reading.id), {})
        tally = Tally(**place_of(reading), id=tally_id(reading.id), kept=(), broken=broken)
    is_breach = expect.key in tally.broken and not store.withdrawals().cover(tally.id, expect.key)
    return [each for each in found if each.id != tally.id] + [tally] * is_breach
