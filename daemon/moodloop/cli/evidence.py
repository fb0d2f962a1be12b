"""Shows what is behind a signal. The quotations are read from the transcript each time, and stored nowhere."""

from collections.abc import Iterator

from moodloop.capture.evidence import CHANGED, NoEvidenceError, SessionTranscript
from moodloop.capture.quoting import Quote, edit_quote, quotes_of, reply_ends, safe
from moodloop.cli.output import width
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.person.ratings import rating_id
from moodloop.store.config import Config
from moodloop.store.index import SIGNAL_FILES
from moodloop.store.proposal_file import Proposal
from moodloop.store.records import Instruction, Match, Quality, Rating, Reading, Signal, Tally, signal_id
from moodloop.store.rules import load_rules
from moodloop.store.signals import Store
from moodloop.text.quotations import words
from moodloop.text.redact import redacted_ends

_LABEL_WIDTH = 9
_MARGIN = 4  # columns that are left for the caller's indent
_MESSAGE_LIMIT = 600


def evidence_of(store: Store, proposal: Proposal) -> list[Signal]:
    """The signals that a proposal cites and that are still in force, oldest first."""
    withdrawn = {rating.id for rating in store.withdrawn_ratings()}
    cited = (each for each in proposal.meta.signals if each not in withdrawn)
    signals = (found for each in cited for kind in SIGNAL_FILES if (found := store.get(kind, each)))
    return sorted(signals, key=lambda signal: (signal.timestamp, signal.id))


def evidence_lines(store: Store, config: Config, signal: Signal) -> list[str]:
    """What the transcript shows of a signal, or why it shows nothing. The lines fit after an indent of four."""
    try:
        quotes = list(_quotes(store, SessionTranscript(store, config, signal.session_id), signal))
    except NoEvidenceError as error:
        return _wrapped(str(error), width() - _MARGIN)
    lines = []
    for label, texts in quotes:
        for text in texts:
            for line in _wrapped(text, width() - _MARGIN - _LABEL_WIDTH):
                lines.append(f"{label:<{_LABEL_WIDTH}}{line}")
                label = ""
    return lines


def _wrapped(text: str, room: int) -> list[str]:
    """Wraps by columns, and inside a word if need be: output is full of long paths."""
    from rich.console import Console
    from rich.text import Text

    return [line.plain.rstrip() for line in Text(text).wrap(Console(), max(room, 20))]


def _quotes(store: Store, transcript: SessionTranscript, signal: Signal) -> Iterator[Quote]:
    match signal:
        case Match():
            for labelled in filter(None, (store.get(kind, signal.signal) for kind in SIGNAL_FILES)):
                yield from _quotes(store, transcript, labelled)
        case Reading():
            yield from quotes_of(signal, transcript.facts_of(signal))
            for message, turn in transcript.messages() if signal.refuted_by else ():
                if rating_id(turn, message) == signal.refuted_by:
                    yield _said(safe(message.text, transcript.question_before(message, turn)))
        case Rating() | Instruction():
            yield from _exchange(transcript, signal)
        case Quality():
            for edit in TurnFacts(transcript.turn_of(signal)).edits:
                if signal.id == signal_id("quality", signal.host, signal.turn_id, str(edit.step - 1)):
                    yield edit_quote(edit, signal.project)
        case Tally():
            yield from _breaches(store, transcript, signal)


def _exchange(transcript: SessionTranscript, signal: Rating | Instruction) -> Iterator[Quote]:
    """The person's message, after the reply that it rates."""
    rated = transcript.turn_of(signal)
    message, turn = transcript.message(signal.message_id) if signal.message_id else (None, None)
    if isinstance(signal, Rating) and turn is not rated and (reply := reply_ends(rated.reply)):
        yield Quote("Replied", (f"“{reply}”",))
    if message and turn:
        text = safe(message.text, transcript.question_before(message, turn))
        kept = set(words(signal.excerpt or ""))
        if 2 * len(kept & set(words(text))) < len(kept):  # an excerpt is cut, and so need not be there whole
            raise NoEvidenceError(CHANGED)
        yield _said(text)


def _said(text: str) -> Quote:
    return Quote("You said", (f"“{redacted_ends(text, _MESSAGE_LIMIT)}”",))


def _breaches(store: Store, transcript: SessionTranscript, tally: Tally) -> Iterator[Quote]:
    from moodloop.capture.replay import breach_in_words, shown_culprit
    from moodloop.sense.breaches import turn_acts

    turn, rules = turn_acts(transcript.turn_of(tally)), load_rules(store.home)
    for rule in rules.active + rules.retired:
        if (expect := rule.meta.expect) and (step := tally.broken.get(expect.key)):
            if not (what := shown_culprit(expect, [turn], step, tally.project)):
                raise NoEvidenceError(CHANGED)
            yield Quote("Broke", (f"rule {rule.id} at step {step}: {breach_in_words(expect, what)}",))
