"""The catalogue as a labeller: which stored signals show which of its entries.

Each session is labelled once, and again when it changes. What depends on other sessions is then only looked up.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from moodloop.sense.instructions import without_paste
from moodloop.sense.instructions.catalogue import Catalogue, CatalogueEntry, Stance, load_catalogue
from moodloop.sense.instructions.orders import order_patterns
from moodloop.sense.instructions.sentences import Sentence, split_sentences
from moodloop.sense.readings import HIGH_DESPERATION
from moodloop.store.catalogue_files import catalogue_digest
from moodloop.store.patterns import PatternKind
from moodloop.store.records import IN_ORDER, Instruction, Match, Rating, Reading, match_of, signal_id, subject_of
from moodloop.store.signals import Store
from moodloop.store.summaries import Summary, code_digest, summaries
from moodloop.store.withdrawals import Withdrawals

TOO_LONG_TO_RETYPE = 140  # characters

_LABELLERS = ("phrase", "finding", "reaction", "cause")
_ORDERS = (PatternKind.STANDING_ORDER, PatternKind.REQUESTED)
_NOTE = ("catalogue", "labelled")
_CURT = 100  # characters
_SHORT_COMPLAINT = 2  # sentences: one sentence of a longer complaint may well be about something else
_GIST = attrgetter("timestamp", "session_id", "turn_id", "message_id", "hint")  # the rest follows from a match's id


class _Said(Struct, array_like=True, gc=False):
    """A sentence that has one of the catalogue's phrases."""

    order: tuple[bool, datetime, str]  # complaints come first
    subject: str
    long: str  # a digest of it, if it counts only the first time that it was sent
    matches: list[Match]


class _Complaint(Struct, array_like=True, gc=False):
    subject: str
    session_id: str
    curt: str  # a digest of its words, if they are few
    matches: list[Match]  # if it has no subject of its own
    if_it_comes_back: list[Match]  # and these, if a fix fails in the same few words in another session


class Labels(Struct, array_like=True, gc=False):
    """What one session shows, or will show if the others allow it."""

    said: list[_Said]
    findings: list[Match]
    complaints: list[_Complaint]


def current_matches(store: Store) -> list[Match]:
    """The matches in force, oldest first, with the catalogue's as they are now."""
    stored = [match for match in store.signals(Match) if not match.withdrawn]
    return stored if _is_labelled(store) else _relabelled(store, stored)


def store_labels(store: Store) -> list[Match]:
    """Stores the catalogue's matches, withdraws outdated ones, and returns all in force. Hold the state lock."""
    stored = [match for match in store.signals(Match) if not match.withdrawn]
    if _is_labelled(store):
        return stored
    matches = _relabelled(store, stored)
    before, now = ({match.id: match for match in each} for each in (stored, matches))
    withdrawn = [replace(match, withdrawn=True) for key, match in before.items() if key not in now]
    store.add([*withdrawn, *(m for key, m in now.items() if key not in before or _GIST(m) != _GIST(before[key]))])
    store.set_note(*_NOTE, _inputs(store))
    return matches


def labels_of(catalogue: Catalogue, readings: list[Reading], ratings: list[Rating], said: list[Instruction]) -> Labels:
    complaints, entries = [rating for rating in ratings if rating.is_complaint], catalogue.entries.values()
    marked = [(reading, signs) for reading in readings if (signs := set(signs_of(reading)))]
    signs_in = {reading.turn_id: signs for reading, signs in marked}
    judged = (_complaint(rating, signs_in.get(rating.turn_id, set()), catalogue) for rating in complaints)
    worded: list[Rating | Instruction] = [*complaints, *said]
    return Labels(
        [sentence for signal in worded for sentence in _by_phrase(signal, catalogue)],
        [match_of(r, e.pattern, "finding") for r, signs in marked for e in entries if signs.intersection(e.meta.signs)],
        [complaint for complaint in judged if complaint.curt or complaint.matches],
    )


def combined(labels: list[Labels], others: list[Match], withdrawals: Withdrawals) -> list[Match]:
    """The sessions' matches in view of each other, together with those of the `others` labellers."""
    by_phrase = _first_said([sentence for session in labels for sentence in session.said])
    firm = [*(m for m in by_phrase if not m.hint), *(m for m in others if m.labeller == "order")]
    # A complaint that was taken from its order still had a subject of its own, and must not fall to another pattern.
    disowned = (each for each in withdrawals.all if any(PatternKind.of(name) in _ORDERS for name in each.patterns))
    explained = {*map(subject_of, firm), *(record.subject for record in disowned)}
    complaints = [each for session in labels for each in session.complaints if each.subject not in explained]
    sessions: dict[str, set[str]] = defaultdict(set)
    for complaint in complaints:
        sessions[complaint.curt].add(complaint.session_id)
    found = [*others, *by_phrase, *(match for session in labels for match in session.findings)]
    found += [match for each in complaints for match in each.matches]
    found += [match for each in complaints if len(sessions[each.curt]) > 1 for match in each.if_it_comes_back]
    return sorted(withdrawals.in_force(found) if withdrawals.all else found, key=IN_ORDER)


def signs_of(reading: Reading) -> list[str]:
    """Its findings, a flattering paradox, and high desperation whether reported or seen.

    A lint exception that gives its reason is ordinary work.
    """
    if reading.withdrawn == "findings":
        return []
    reported = reading.self_report.desperation if reading.self_report else 0.0
    moods = {
        "paradox": reading.paradox and reading.direction == "flattering",
        "desperation": max(reported, reading.heuristic.desperation) >= HIGH_DESPERATION,
    }
    reasoned = "suppression" in reading.findings and any(cue.name == "reasoned_suppression" for cue in reading.cues)
    findings = (finding for finding in reading.findings if not (reasoned and finding == "suppression"))
    return [*findings, *(name for name, shown in moods.items() if shown)]


def _is_labelled(store: Store) -> bool:
    return store.note(*_NOTE, str) == _inputs(store)


def _inputs(store: Store) -> str:
    return f"{store.revision()} {catalogue_digest(store.home)} {code_digest()}"


def _relabelled(store: Store, stored: list[Match]) -> list[Match]:
    catalogue = cache(lambda: load_catalogue(store.home))  # not loaded unless a session has changed
    reads, edition = (Reading, Rating, Instruction), catalogue_digest(store.home)
    labels = Summary("labels", reads, Labels, lambda *signals: labels_of(catalogue(), *signals), edition)
    others = [match for match in stored if match.labeller not in _LABELLERS]
    return combined(list(summaries(store, labels).values()), others, store.withdrawals())


def _by_phrase(signal: Rating | Instruction, catalogue: Catalogue) -> Iterator[_Said]:
    texts, is_rating = split_sentences(signal.excerpt or ""), isinstance(signal, Rating)
    complaint = is_rating and len(texts) <= _SHORT_COMPLAINT
    for sentence in map(Sentence, without_paste(signal.excerpt or "") if is_rating else texts):
        if stances := catalogue.stances(sentence):
            matches = (_phrase_match(signal, sentence, entry, stance, complaint) for entry, stance in stances.items())
            # Nobody types a long sentence twice, unless it lays down a rule.
            is_long = len(sentence.text) > TOO_LONG_TO_RETYPE and not sentence.has("standing", "reminders")
            order = not is_rating, signal.timestamp, signal.id
            yield _Said(order, subject_of(signal), signal_id(sentence.text) * is_long, list(filter(None, matches)))


def _first_said(sentences: list[_Said]) -> list[Match]:
    """The matches by phrase, one for each message and entry: a firm one if any, and of those the complaint's."""
    found: dict[tuple[str, str], Match] = {}
    first: dict[str, str] = {}
    for said in sorted(sentences, key=attrgetter("order")):
        if not said.long or first.setdefault(said.long, said.subject) == said.subject:
            for match in said.matches:
                if (key := (match.pattern, said.subject)) not in found or (found[key].hint and not match.hint):
                    found[key] = match
    return list(found.values())


def _phrase_match(
    signal: Rating | Instruction, sentence: Sentence, entry: CatalogueEntry, stance: Stance, complaint: bool
) -> Match | None:
    if stance == "names_fault":
        blames = sentence.has("blame") and (complaint or sentence.has("reproaches"))
        return match_of(signal, entry.pattern, "phrase") if blames else None
    if stance == "opposes":
        return None
    firm = not sentence.has("passing") if stance == "asks" else not set(entry.meta.after).isdisjoint(signal.context)
    return match_of(signal, entry.pattern, "phrase", "" if firm or complaint else order_patterns(sentence).pattern[-8:])


def _complaint(rating: Rating, signs: set[str], catalogue: Catalogue) -> _Complaint:
    """What it shows by its cause, and by the `signs` of the turn that it is about."""
    words = (rating.excerpt or "").lower()
    curt = signal_id(words) if words and len(words) <= _CURT else ""
    complaint = _Complaint(subject_of(rating), rating.session_id, curt, [], [])
    for entry in catalogue.entries.values():
        has_cause, has_sign = rating.cause in entry.meta.causes, not signs.isdisjoint(entry.meta.signs)
        if has_sign and (has_cause or len(rating.excerpt or "") <= _CURT):  # a long one has a subject of its own
            complaint.matches.append(match_of(rating, entry.pattern, "reaction"))
        if has_cause and (has_sign or entry.own or not words):
            complaint.matches.append(match_of(rating, entry.pattern, "cause"))
        elif has_cause and curt and rating.cause == "repeated_failure":
            complaint.if_it_comes_back.append(match_of(rating, entry.pattern, "cause"))
    return complaint
