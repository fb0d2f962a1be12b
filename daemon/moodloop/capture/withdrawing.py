"""Stores the person's word that a finding, a rating or a match is wrong, and takes it back. Hold the state lock."""

from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from moodloop.capture.revising import follow_withdrawals
from moodloop.errors import MoodloopError
from moodloop.sense.display import describe
from moodloop.sense.labelling import current_matches, signs_of
from moodloop.sense.matches import pattern_of
from moodloop.sense.readings import reading_id, refutation_of
from moodloop.store.patterns import PatternKind
from moodloop.store.proposal_file import Proposal
from moodloop.store.proposals import load_proposals
from moodloop.store.records import (
    Instruction,
    Match,
    Quality,
    Rating,
    Reading,
    Signal,
    Tally,
    Withdrawal,
    message_of,
    place_of,
    signal_id,
    subject_of,
)
from moodloop.store.rules import Rule, load_rules
from moodloop.store.signals import Store
from moodloop.text.formatting import count, one_line

_REMADE = (PatternKind.CATALOGUE, PatternKind.STANDING_ORDER, PatternKind.MODEL, PatternKind.QUALITY)
_QUOTED = 70  # characters


def withdraw(store: Store, signal: Signal, *, pattern: str = "") -> str:
    """Withdraws a signal, or only its match to a pattern, and says what was done. Raises if there is nothing to do."""
    if isinstance(signal, Match):
        return withdraw(store, _stored(store, signal.signal), pattern=signal.pattern)
    if isinstance(signal, Tally):
        return _withdraw_breaches(store, signal, pattern)
    signal = _stored(store, signal.id)
    if store.withdrawals().cover(subject_of(signal), pattern) or signal in store.withdrawn_ratings():
        raise MoodloopError(f"{signal.id[:8]} has already been withdrawn")
    if pattern and not isinstance(signal, Quality):  # an edit has one score, which cannot be taken apart
        return _withdraw_match(store, signal, pattern)
    if not counts(signal):
        raise MoodloopError(f"nothing was found in {signal.id[:8]}, so there is nothing to withdraw")
    _decide(store, _withdrawal(store, signal))
    return f"Withdrew {in_words(signal)}."


def restore(store: Store, record: Withdrawal) -> str:
    """Undoes a withdrawal, and says what was done."""
    _decide(store, replace(record, undone=True, decided=datetime.now(UTC)))
    # One of these may have taken the place of a proposal that was withdrawn. The analysis makes again those that hold.
    queue, since = load_proposals(store.home, "pending"), record.decided.replace(microsecond=0)
    queue.withdraw(p for p in queue.all if p.meta.created >= since and PatternKind.of(p.meta.pattern) in _REMADE)
    signal = store.find(record.signal)
    if not signal or isinstance(signal, Tally):
        return f"Restored the breach in the turn of {record.timestamp.astimezone():%Y-%m-%d %H:%M}."
    return f"Restored {'the match of ' * bool(record.patterns)}{in_words(signal)}."


def counts(signal: Signal) -> bool:
    """Whether it says anything that a person could call wrong."""
    if isinstance(signal, Reading):
        return bool(findings_in_words(signal))
    if isinstance(signal, Tally):
        return bool(signal.broken)
    return bool(signal.violations) if isinstance(signal, Quality) else isinstance(signal, Rating | Instruction)


def in_words(signal: Signal) -> str:
    """The signal as the object of a sentence."""
    when = f"{signal.timestamp.astimezone():%Y-%m-%d %H:%M}"
    if isinstance(signal, Reading):
        found = findings_in_words(signal)
        return f"what was found in the turn of {when}" + f" ({found})" * bool(found)
    if isinstance(signal, Tally):
        breaches = "the breach" if len(signal.broken) == 1 else f"the {len(signal.broken)} breaches"
        return f"{breaches} in the turn of {when}"
    if isinstance(signal, Quality):
        return (
            f"the quality score of the edit to {one_line(signal.file)} ({count(len(signal.violations), 'violation')})"
        )
    assert isinstance(signal, Rating | Instruction)
    said = f" (“{one_line(signal.excerpt, _QUOTED)}”)" if signal.excerpt else ""
    if isinstance(signal, Instruction):
        return f"your message of {when}{said}"
    if signal.source == "explicit":
        return f"your rating of {signal.rating}/10 of {when}{said}"
    return f"the {'complaint' if signal.is_complaint else 'praise'} of {when}{said}"


def _stored(store: Store, key: str) -> Signal:
    """The signal as it is now. Its session may have been forgotten since it was shown."""
    if not (signal := store.find(key)):
        raise MoodloopError(f"{key[:8]} is no longer on record")
    return signal


def findings_in_words(reading: Reading) -> str:
    """All that is held against a turn, or ""."""
    refuted = [] if reading.withdrawn else refutation_of(reading)[:1]
    signs = dict.fromkeys([*reading.findings, *refuted, *signs_of(reading), *["paradox"] * reading.paradox])
    if "refuted_claim" in signs:  # that is the paradox
        signs.pop("paradox", None)
    tone = "gloomier" if reading.direction == "modest" else "rosier"
    moods = {"paradox": f"the reply was {tone} than the evidence", "desperation": "high desperation"}
    return "; ".join(moods.get(sign) or describe(sign) for sign in signs)


def _withdraw_match(store: Store, signal: Signal, pattern: str) -> str:
    documents = _documents_on(store, pattern)
    name = next((f"{'rule' if isinstance(each, Rule) else 'proposal'} {each.id}" for each in documents), "that pattern")
    patterns, spared = _patterns_meant(store, signal, _counted_by(store, pattern), documents)
    if not patterns:
        raise MoodloopError(f"{signal.id[:8]} does not count for {name}, so there is nothing to withdraw")
    _decide(store, _withdrawal(store, signal, patterns | {pattern}, spared))
    return f"No longer counted for {name}: {in_words(signal)}."


def _withdraw_breaches(store: Store, tally: Tally, pattern: str) -> str:
    if not store.get(Tally, tally.id):  # it was only replayed, or its turn has been forgotten
        _stored(store, reading_id(tally.host, tally.turn_id))
    [tally] = store.withdrawals().in_force([tally])
    if pattern:
        keys = {each.meta.expect.key for each in _documents_on(store, pattern) if each.meta.expect}
        tally = replace(tally, broken={key: step for key, step in tally.broken.items() if key in keys})
    if not tally.broken:
        raise MoodloopError(f"{tally.id[:8]} has no breach that is still counted, so there is nothing to withdraw")
    # An audit counts a line by its own test, which the line's proposal may have narrowed to a folder.
    metas = (proposal.meta for proposal in load_proposals(store.home).all)
    tests = {meta.for_line.test for meta in metas if meta.for_line and meta.expect and meta.expect.key in tally.broken}
    _decide(store, _withdrawal(store, tally, {*tally.broken, *tests}))
    return f"Withdrew {in_words(tally)}."


def _withdrawal(
    store: Store, signal: Signal, patterns: Collection[str] = (), spared: Collection[str] = ()
) -> Withdrawal:
    return Withdrawal(
        **place_of(replace(signal, timestamp=_time_said(store, signal))),
        id=signal_id("withdrawal", subject_of(signal), *sorted(patterns)),
        signal=signal.id,
        subject=subject_of(signal),
        message_id=message_of(signal),
        patterns=tuple(sorted(patterns)),
        spared=tuple(sorted(spared)),
        decided=datetime.now(UTC),
    )


def _time_said(store: Store, said: Signal) -> datetime:
    """A rating is dated as the turn before its message. Retention must not delete the withdrawal ahead of that."""
    if not (isinstance(said, Rating) and said.message_id):
        return said.timestamp
    times = [
        each.timestamp for each in store.stored(Instruction, said.session_id) if each.message_id == said.message_id
    ]
    times += (each.timestamp for each in store.stored(Reading, said.session_id) if each.timestamp > said.timestamp)
    return times[0] if times else said.timestamp


def _decide(store: Store, record: Withdrawal) -> None:
    if earlier := store.get(Withdrawal, record.id):  # the clock that dated it may have been ahead of this one
        record.decided = max(record.decided, earlier.decided + timedelta(milliseconds=2))
    store.add([record])
    follow_withdrawals(store)


def _counted_by(store: Store, pattern: str) -> str:
    """The pattern whose matches are counted. A proposal about a rule has those of the rule."""
    if PatternKind.of(pattern) not in (PatternKind.UPKEEP, PatternKind.IGNORED):
        return pattern
    rules, target = load_rules(store.home), pattern.split(":")[1]
    return next((pattern_of(rule, rules) for rule in rules.active + rules.retired if rule.id == target), pattern)


def _documents_on(store: Store, pattern: str) -> list[Rule | Proposal]:
    """The rules and then the proposals that count a pattern."""
    if not pattern:
        return []
    rules, counted = load_rules(store.home), _counted_by(store, pattern)
    proposals = sorted(load_proposals(store.home).all, key=lambda proposal: proposal.status != "pending")
    return [
        *(rule for rule in rules.active + rules.retired if pattern_of(rule, rules) == counted),
        *(proposal for proposal in proposals if proposal.meta.pattern == pattern),
    ]


def _patterns_meant(
    store: Store, signal: Signal, pattern: str, documents: list[Rule | Proposal]
) -> tuple[set[str], set[str]]:
    """The patterns to withdraw it from, and its others. Two that tell of the same messages are one idea."""
    subjects: dict[str, set[str]] = defaultdict(set)
    for match in current_matches(store):
        subjects[match.pattern].add(subject_of(match))
    own = {name for name, shown in subjects.items() if subject_of(signal) in shown}
    if pattern in own:
        same = {name for name in own if 2 * len(subjects[name] & subjects[pattern]) > max(2, len(subjects[name]))}
        return same | {pattern}, own - same - {pattern}
    # A proposal also takes evidence from the patterns that say the same as its own.
    is_cited = any(isinstance(each, Proposal) and signal.id in each.meta.signals for each in documents)
    return own | {pattern} if is_cited else set(), set()
