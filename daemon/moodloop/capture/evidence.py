"""Quotes what is behind a signal, from its transcript. Nothing of it is stored."""

import os
from collections.abc import Iterator

from moodloop.capture.quoting import REPLIED, YOU_SAID, Quote, edit_quote, quotes_of, reply_ends, shortened
from moodloop.capture.session_transcript import CHANGED, NoEvidenceError, SessionTranscript
from moodloop.read.turns import Turn
from moodloop.sense.agent.edits import file_name
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.person.ratings import rating_id
from moodloop.store.expectations import Expectation
from moodloop.store.proposals import load_proposals
from moodloop.store.records import Instruction, Match, Quality, Rating, Reading, Signal, Tally, quality_id
from moodloop.store.rules import load_rules
from moodloop.store.signals import Store
from moodloop.text.formatting import one_line
from moodloop.text.quotations import words

_MESSAGE_LIMIT = 400  # characters


def quotes_behind(store: Store, transcript: SessionTranscript, signal: Signal) -> list[Quote]:
    """The quotations, or else one without a label that says why there are none."""
    try:
        return list(_quotes(store, transcript, signal))
    except NoEvidenceError as error:
        return [Quote("", (str(error),))]


def _quotes(store: Store, transcript: SessionTranscript, signal: Signal) -> Iterator[Quote]:
    match signal:
        case Match():
            if labelled := store.find(signal.signal):
                yield from _quotes(store, transcript, labelled)
        case Reading():
            yield from quotes_of(signal, transcript.facts_of(signal))
            for message, turn in transcript.messages() if signal.refuted_by else ():
                if rating_id(turn, message) == signal.refuted_by:
                    yield _said(transcript.words_of(message, turn))
        case Rating() | Instruction():
            yield from _exchange(transcript, signal)
        case Quality():
            yield _scored_edit(transcript.turn_of(signal), signal)
        case Tally():
            for name, expect in _expectations(store):
                if step := signal.broken.get(expect.key):
                    yield Quote("Broke", (f"{name} at step {step}: {transcript.breach(signal, expect)}",))


def _expectations(store: Store) -> Iterator[tuple[str, Expectation]]:
    """Those that have tallies, each with what to call it: of the rules, and of the lines that an audit proposed."""
    rules = load_rules(store.home)
    yield from ((f"rule {each.id}", each.meta.expect) for each in rules.active + rules.retired if each.meta.expect)
    for proposal in load_proposals(store.home, "pending", "deferred", "rejected", projects=store.projects).all:
        if (line := proposal.meta.for_line) and proposal.meta.expect:
            yield f"line {line.number} of {one_line(os.path.basename(line.file))}", proposal.meta.expect


def _exchange(transcript: SessionTranscript, signal: Rating | Instruction) -> Iterator[Quote]:
    """The person's message, after the reply that it rates."""
    rated = transcript.turn_of(signal)
    message, turn = transcript.message(signal.message_id) if signal.message_id else (None, None)
    if isinstance(signal, Rating) and turn is not rated and (reply := reply_ends(rated.reply)):
        yield Quote(REPLIED, (f"“{reply}”",))
    if message and turn:
        text = transcript.words_of(message, turn)
        kept = set(words(signal.excerpt or ""))
        if 2 * len(kept & set(words(text))) < len(kept):  # an excerpt is cut, and so need not be there whole
            raise NoEvidenceError(CHANGED)
        yield _said(text)


def _said(text: str) -> Quote:
    return Quote(YOU_SAID, (f"“{shortened(text, _MESSAGE_LIMIT)}”",))


def _scored_edit(turn: Turn, score: Quality) -> Quote:
    for edit in TurnFacts(turn).edits:
        is_its_step = score.id == quality_id(turn.host, turn.id, edit.step - 1)
        if is_its_step and edit.name == file_name(score.file):
            return edit_quote(edit, turn.cwd, score.project)
    raise NoEvidenceError(CHANGED)
