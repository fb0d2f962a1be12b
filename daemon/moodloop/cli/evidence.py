"""Shows what is behind a signal. The quotations are read from the transcript each time, and stored nowhere."""

import os
from collections.abc import Iterator, Sequence

import click

from moodloop.capture.evidence import CHANGED, NoEvidenceError, SessionTranscript
from moodloop.capture.quoting import Quote, edit_quote, quotes_of, reply_ends
from moodloop.cli.output import say, short_path, width
from moodloop.read.turns import Turn
from moodloop.sense.agent.edits import file_name
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.display import describe
from moodloop.sense.labelling import signs_of
from moodloop.sense.matches import Matches, subject_of
from moodloop.sense.person.ratings import rating_id
from moodloop.store.config import Config
from moodloop.store.cursors import load_cursors
from moodloop.store.index import SIGNAL_FILES
from moodloop.store.proposal_file import MOST_SIGNALS, Proposal
from moodloop.store.records import Instruction, Match, Quality, Rating, Reading, Signal, Tally, signal_id
from moodloop.store.rules import load_rules
from moodloop.store.signals import Store
from moodloop.text.formatting import one_line
from moodloop.text.quotations import words
from moodloop.text.redact import redacted_ends

_LABEL_WIDTH = 9
_MARGIN = 4  # columns that are left for the caller's indent
_MESSAGE_LIMIT = 400
_QUOTED = 3  # of what the agent did, and again of what the person said
_YOU_SAID = "You said"
_SIGNS = {"paradox": "a paradox", "desperation": "high desperation"}


def evidence_of(store: Store, proposal: Proposal) -> list[Signal]:
    """The signals behind a proposal that are still in force, oldest first."""
    withdrawn = {rating.id for rating in store.withdrawn_ratings()}
    cited = (each for each in proposal.meta.signals if each not in withdrawn)
    signals = [found for each in cited for kind in SIGNAL_FILES if (found := store.get(kind, each))]
    if len(proposal.meta.signals) >= MOST_SIGNALS:  # its file lists no more, but it does list their sessions
        sessions, listed = set(proposal.meta.sessions), set(map(subject_of, signals))
        others = _all_like(store, proposal, signals)
        signals += [each for each in others if each.session_id in sessions and subject_of(each) not in listed]
    return sorted(signals, key=lambda signal: (signal.timestamp, signal.id))


def _all_like(store: Store, proposal: Proposal, cited: list[Signal]) -> Sequence[Signal]:
    from moodloop.propose.sources.catalogue import trusted_matches
    from moodloop.sense.instructions.catalogue import load_catalogue

    meta, matches = proposal.meta, Matches(store.history())
    if meta.expect and any(isinstance(signal, Tally) for signal in cited):
        return [tally for tally in matches.history.tallies if meta.expect.key in tally.broken]
    if entry := load_catalogue(store.home).entries.get(meta.pattern):
        return matches.evidence(trusted_matches(entry, matches, proposal.scope))
    return matches.occurrences(meta.pattern, proposal.scope)


def print_signals(store: Store, config: Config, signals: list[Signal], for_more: str = "") -> None:
    """Prints them by session, with quotations. Given the command `for_more`, only the latest few are quoted."""
    signals = sorted(signals, key=lambda signal: signal.timestamp)
    said = [signal.id for signal in signals if isinstance(signal, Rating | Instruction)]
    seen = [signal.id for signal in signals if signal.id not in said]
    quoted = {*said[-_QUOTED:], *seen[-_QUOTED:]} if for_more else {*said, *seen}
    withdrawn = {rating.id for rating in store.withdrawn_ratings()}
    paths = {cursor.session_id: cursor.path for cursor in load_cursors(store).values()}
    for session_id in dict.fromkeys(signal.session_id for signal in signals):
        of_session = [signal for signal in signals if signal.session_id == session_id]
        transcript = None
        say(f"\n{of_session[0].host} session {session_id}", bold=True)
        if os.path.exists(paths.get(session_id, "")):
            say(short_path(paths[session_id]), dim=True)
        for signal in of_session:
            quotes = []
            if signal.id in quoted:
                transcript = transcript or SessionTranscript(store, config, session_id)
                quotes = _lines(store, transcript, signal)
            say(f"{signal.timestamp.astimezone():%Y-%m-%d %H:%M}  turn {signal.turn_id}", "  ", dim=True)
            has_words = any(line.startswith(_YOU_SAID) for line in quotes)
            state = ", withdrawn" if signal.id in withdrawn else ""
            say(f"{gist(signal, with_words=not has_words)} (signal {signal.id[:8]}{state})", "    ")
            for line in quotes:
                click.echo(f"    {line}")
    if len(quoted) < len(signals):
        say(f"\nOnly the latest are quoted. `moodloop {for_more}` quotes every one.")


def gist(signal: Signal, *, with_words: bool = True) -> str:
    """What is stored of a signal, in a few words."""
    match signal:
        case Reading():
            signs = (
                _SIGNS.get(sign) or describe(sign) for sign in dict.fromkeys([*signal.findings, *signs_of(signal)])
            )
            return "; ".join(signs) or "no finding"
        case Rating():
            rated = f"rated {signal.rating}/10{'' if signal.source == 'explicit' else ' (inferred)'}"
            told = f"“{one_line(signal.excerpt)}”" if signal.excerpt else signal.sentiment_summary
            return f"{rated}: {told}" if with_words and told else rated
        case Instruction(excerpt=str(excerpt)) if with_words:
            return f"you said: “{one_line(excerpt)}”"
        case Quality():
            return f"{signal.file}: {', '.join(sorted({each.check for each in signal.violations})) or 'no violation'}"
        case Tally():
            return "a breach" if signal.broken else "no breach"
        case Match():
            return f"an instance of {signal.pattern}{', withdrawn' if signal.withdrawn else ''}"
    return "an instruction" + ", whose words were not kept" * with_words


def stands_out(signal: Signal) -> bool:
    """Whether it is a fault, or something that the person said."""
    if isinstance(signal, Reading):
        return bool(signal.findings or signs_of(signal))
    return isinstance(signal, Rating | Instruction) or (isinstance(signal, Tally) and bool(signal.broken))


def evidence_lines(store: Store, config: Config, signal: Signal) -> list[str]:
    """What the transcript shows of a signal, or why it shows nothing. The lines fit after an indent of four."""
    return _lines(store, SessionTranscript(store, config, signal.session_id), signal)


def _lines(store: Store, transcript: SessionTranscript, signal: Signal) -> list[str]:
    try:
        quotes = list(_quotes(store, transcript, signal))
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
                    yield _said(transcript.words_of(message, turn))
        case Rating() | Instruction():
            yield from _exchange(transcript, signal)
        case Quality():
            yield _scored_edit(transcript.turn_of(signal), signal)
        case Tally():
            rules = load_rules(store.home)
            for rule in rules.active + rules.retired:
                if (expect := rule.meta.expect) and (step := signal.broken.get(expect.key)):
                    yield Quote("Broke", (f"rule {rule.id} at step {step}: {transcript.breach(signal, expect)}",))


def _exchange(transcript: SessionTranscript, signal: Rating | Instruction) -> Iterator[Quote]:
    """The person's message, after the reply that it rates."""
    rated = transcript.turn_of(signal)
    message, turn = transcript.message(signal.message_id) if signal.message_id else (None, None)
    if isinstance(signal, Rating) and turn is not rated and (reply := reply_ends(rated.reply)):
        yield Quote("Replied", (f"“{reply}”",))
    if message and turn:
        text = transcript.words_of(message, turn)
        kept = set(words(signal.excerpt or ""))
        if 2 * len(kept & set(words(text))) < len(kept):  # an excerpt is cut, and so need not be there whole
            raise NoEvidenceError(CHANGED)
        yield _said(text)


def _said(text: str) -> Quote:
    return Quote(_YOU_SAID, (f"“{redacted_ends(text, _MESSAGE_LIMIT)}”",))


def _scored_edit(turn: Turn, score: Quality) -> Quote:
    for edit in TurnFacts(turn).edits:
        is_its_step = score.id == signal_id("quality", turn.host, turn.id, str(edit.step - 1))
        if is_its_step and edit.name == file_name(score.file):
            return edit_quote(edit, turn.cwd, score.project)
    raise NoEvidenceError(CHANGED)
