"""The catalogue as a labeller: which stored signals show which of its entries."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from msgspec.structs import replace as copy_with

from moodloop.sense.instructions import without_paste
from moodloop.sense.instructions.catalogue import Catalogue, CatalogueEntry, Stance, load_catalogue
from moodloop.sense.instructions.orders import order_patterns
from moodloop.sense.instructions.sentences import Sentence, split_sentences
from moodloop.sense.readings import HIGH_DESPERATION
from moodloop.store.catalogue_files import catalogue_digest
from moodloop.store.patterns import PatternKind
from moodloop.store.records import Instruction, Match, Rating, Reading, match_of, subject_of
from moodloop.store.signals import History, Store
from moodloop.store.withdrawals import Withdrawals

TOO_LONG_TO_RETYPE = 140  # characters

_LABELLERS = ("phrase", "finding", "reaction", "cause")
_ORDERS = (PatternKind.STANDING_ORDER, PatternKind.REQUESTED)
_NOTE = ("catalogue", "labelled")
_CURT = 100  # characters
_SHORT_COMPLAINT = 2  # sentences: one sentence of a longer complaint may well be about something else


def labelled_history(store: Store) -> History:
    """The history with the catalogue's matches as they are now, even if no analysis has stored them yet."""
    history = store.history()
    return history if _is_labelled(store) else relabelled(history, load_catalogue(store.home))


def store_labels(store: Store) -> History:
    """Stores the catalogue's matches, withdraws outdated ones, and returns the history. Hold the state lock."""
    stored = store.history()
    if _is_labelled(store):
        return stored
    history = relabelled(stored, load_catalogue(store.home))
    before, now = ({match.id: match for match in each.matches} for each in (stored, history))
    withdrawn = [copy_with(match, withdrawn=True) for key, match in before.items() if key not in now]
    store.add([*withdrawn, *(match for key, match in now.items() if match != before.get(key))])
    store.set_note(*_NOTE, _inputs(store))
    return history


def relabelled(history: History, catalogue: Catalogue) -> History:
    others = [match for match in history.matches if match.labeller not in _LABELLERS]
    by_phrase = _by_phrase(history, catalogue)
    firm = [*(m for m in by_phrase if not m.hint), *(m for m in others if m.labeller == "order")]
    withdrawals = Withdrawals(history.withdrawals)
    # A complaint that was taken from its order still had a subject of its own, and must not fall to another pattern.
    disowned = (each for each in withdrawals.all if any(PatternKind.of(name) in _ORDERS for name in each.patterns))
    explained = {*map(subject_of, firm), *(record.subject for record in disowned)}
    found = [*others, *by_phrase, *_by_signs(history, catalogue, explained)]
    return replace(history, matches=list(withdrawals.in_force(found)))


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
    return store.revision() + catalogue_digest(store.home)


def _by_phrase(history: History, catalogue: Catalogue) -> list[Match]:
    """The matches by phrase, one for each message and entry: a firm one if any, and of those the complaint's."""

    @cache
    def parsed(text: str) -> tuple[Sentence, dict[CatalogueEntry, Stance]]:
        sentence = Sentence(text)
        return sentence, catalogue.stances(sentence)

    found: dict[tuple[str, str], Match] = {}
    first_said: dict[str, str] = {}
    said: list[Rating | Instruction] = [*(each for each in history.ratings if each.is_complaint), *history.instructions]
    for signal in said:
        subject, texts = subject_of(signal), split_sentences(signal.excerpt or "")
        complaint = isinstance(signal, Rating) and len(texts) <= _SHORT_COMPLAINT
        own = without_paste(signal.excerpt or "") if isinstance(signal, Rating) else texts
        for sentence, stances in map(parsed, own):
            if stances and _is_sent_again(sentence, subject, first_said):
                continue
            for entry, stance in stances.items():
                key = entry.pattern, subject
                if (match := _phrase_match(signal, sentence, entry, stance, complaint)) and (
                    key not in found or (found[key].hint and not match.hint)
                ):
                    found[key] = match
    return list(found.values())


def _is_sent_again(sentence: Sentence, message: str, first_said: dict[str, str]) -> bool:
    """Whether a long sentence that lays down no rule was in an earlier message. Nobody types one twice."""
    long = len(sentence.text) > TOO_LONG_TO_RETYPE and not sentence.has("standing", "reminders")
    return long and first_said.setdefault(sentence.text, message) != message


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


def _by_signs(history: History, catalogue: Catalogue, explained: set[str]) -> Iterator[Match]:
    """The matches of turns with a sign, and of the complaints that have no subject of their own."""
    complaints = [r for r in history.ratings if r.is_complaint and subject_of(r) not in explained]
    about: dict[tuple[str, str], list[Rating]] = defaultdict(list)
    for rating in complaints:
        about[rating.session_id, rating.turn_id].append(rating)
    marked = [(reading, set(signs)) for reading in history.readings if (signs := signs_of(reading))]
    by_cause = list(_matched_by_cause(complaints))
    for entry in catalogue.entries.values():
        blamed = {r.id: r for r in (complaints if entry.own else by_cause) if r.cause in entry.meta.causes}
        for reading in (reading for reading, signs in marked if not signs.isdisjoint(entry.meta.signs)):
            yield match_of(reading, entry.pattern, "finding")
            for rating in about.get((reading.session_id, reading.turn_id), ()):
                if rating.cause in entry.meta.causes:
                    blamed[rating.id] = rating
                if rating.id in blamed or len(rating.excerpt or "") <= _CURT:  # a long one has a subject of its own
                    yield match_of(rating, entry.pattern, "reaction")
        yield from (match_of(rating, entry.pattern, "cause") for rating in blamed.values())


def _matched_by_cause(complaints: list[Rating]) -> Iterator[Rating]:
    """The complaints whose cause alone is enough: their words were not kept, or a fix fails in the same few words."""
    sessions: dict[str, set[str]] = defaultdict(set)
    for rating in complaints:
        sessions[(rating.excerpt or "").lower()].add(rating.session_id)
    for rating in complaints:
        words = (rating.excerpt or "").lower()
        comes_back = rating.cause == "repeated_failure" and len(words) <= _CURT and len(sessions[words]) > 1
        if comes_back or not words:
            yield rating
