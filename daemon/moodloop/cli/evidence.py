"""Shows what is behind a signal. The quotations are read from the transcript each time, and stored nowhere."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import click

from moodloop.capture.evidence import quotes_behind
from moodloop.capture.quoting import CUT, REPLIED, YOU_SAID, Quote
from moodloop.capture.session_transcript import Transcripts
from moodloop.capture.withdrawing import counts, findings_in_words
from moodloop.cli.inside import as_typed_here
from moodloop.cli.output import say, short_path, width
from moodloop.sense.history import History
from moodloop.sense.matches import Matches, trusted_matches
from moodloop.store.config import Config
from moodloop.store.proposal_file import MOST_SIGNALS, Proposal
from moodloop.store.records import Instruction, Match, Quality, Rating, Reading, Signal, Tally, subject_of
from moodloop.store.signals import Store
from moodloop.text.formatting import one_line

_LABEL_WIDTH = 9
_MARGIN = 4  # columns that are left for the caller's indent
_QUOTED = 3  # of what the agent did, and again of what the person said


def evidence_of(store: Store, proposal: Proposal) -> list[Signal]:
    """The signals behind a proposal that are still in force, oldest first."""
    meta = proposal.meta
    signals = list(filter(None, map(store.find, meta.signals)))
    if len(meta.signals) >= MOST_SIGNALS:  # its file lists no more, but it does list their sessions
        sessions, listed = set(meta.sessions), set(map(subject_of, signals))
        others = _all_like(store, proposal, signals)
        signals += [each for each in others if each.session_id in sessions and subject_of(each) not in listed]
    withdrawn = _withdrawn(store, signals, meta.pattern, meta.expect.key if meta.expect else "")
    return sorted((each for each in signals if each.id not in withdrawn), key=lambda each: (each.timestamp, each.id))


def _withdrawn(store: Store, signals: list[Signal], pattern: str = "", expectation: str = "") -> set[str]:
    """The ids of those that are withdrawn as a whole, or else from that pattern or expectation."""
    covers = store.withdrawals().cover

    def is_called_wrong(signal: Signal) -> bool:
        if isinstance(signal, Tally):
            keys = [expectation] if expectation else signal.broken
            return bool(keys) and all(covers(signal.id, key) for key in keys)
        return covers(subject_of(signal), signal.pattern if isinstance(signal, Match) else pattern)

    return {each.id for each in (*filter(is_called_wrong, signals), *store.withdrawn_ratings())}


def _all_like(store: Store, proposal: Proposal, cited: list[Signal]) -> Sequence[Signal]:
    from moodloop.sense.instructions.catalogue import load_catalogue

    meta, matches = proposal.meta, Matches(History(store))
    if meta.expect and any(isinstance(signal, Tally) for signal in cited):
        return [tally for tally in matches.history.breaches if meta.expect.key in tally.broken]
    if entry := load_catalogue(store.home).entries.get(meta.pattern):
        return matches.evidence(trusted_matches(entry, matches, proposal.scope))
    return matches.occurrences(meta.pattern, proposal.scope)


def print_signals(store: Store, config: Config, signals: list[Signal], for_more: str = "") -> None:
    """Prints them by session, with quotations. Given the command `for_more`, only the latest few are quoted."""
    signals = sorted(signals, key=lambda signal: (signal.timestamp, not isinstance(signal, Reading)))
    said = [signal.id for signal in signals if isinstance(signal, Rating | Instruction)]
    seen = [signal.id for signal in signals if signal.id not in said]
    quoted = {*said[-_QUOTED:], *seen[-_QUOTED:]} if for_more else {*said, *seen}
    withdrawn = _withdrawn(store, signals)
    transcripts = Transcripts(store, config)
    for session_id in dict.fromkeys(signal.session_id for signal in signals):
        of_session = [signal for signal in signals if signal.session_id == session_id]
        transcript = transcripts.of(session_id)
        say(f"\n{of_session[0].host} session {session_id}", bold=True)
        for path in [cursor.path for cursor in transcript.cursors if os.path.exists(cursor.path)][-1:]:
            say(short_path(path), dim=True)
        for (when, turn_id), of_turn in groupby(of_session, lambda signal: (signal.timestamp, signal.turn_id)):
            say(f"{when.astimezone():%Y-%m-%d %H:%M}  turn {turn_id}", "  ", dim=True)
            shown: list[Quote] = []
            for signal in of_turn:
                quotes = quotes_behind(store, transcript, signal) if signal.id in quoted else []
                _print_signal(signal, quotes, shown, is_withdrawn=signal.id in withdrawn)
                shown += quotes
    if len(quoted) < len(signals):
        say(f"\nOnly the latest are quoted. `moodloop {for_more}` quotes every one.")
    if len(withdrawn.intersection(said + seen)) < len(signals) and any(map(stands_out, signals)):
        say(f"\nIf a signal is mistaken, {as_typed_here('wrong ID')} withdraws it.", dim=True)


def _print_signal(signal: Signal, quotes: list[Quote], shown: list[Quote], *, is_withdrawn: bool) -> None:
    """Prints its gist and its quotations, less what was `shown` of its turn already."""
    is_whole = any(quote.label == YOU_SAID and CUT not in quote.lines[0] for quote in quotes)
    say(f"{gist(signal, with_words=not is_whole)} (signal {signal.id}{', withdrawn' * is_withdrawn})", "    ")
    has_reply = any(quote.label == REPLIED for quote in shown)
    for line in _lines(each for each in quotes if each not in shown and not (has_reply and each.label == REPLIED)):
        click.echo(f"    {line}")


def gist(signal: Signal, *, with_words: bool = True) -> str:
    """What is stored of a signal, in a few words."""
    match signal:
        case Reading():
            return findings_in_words(signal) or ("its findings" if signal.withdrawn == "findings" else "no finding")
        case Rating():
            rated = f"rated {signal.out_of_ten}"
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
    is_withdrawn = isinstance(signal, Reading) and signal.withdrawn == "findings"
    return is_withdrawn or (counts(signal) and not isinstance(signal, Quality))


def evidence_lines(store: Store, config: Config, signal: Signal) -> list[str]:
    """What the transcript shows of a signal, or why it shows nothing. The lines fit after an indent of four."""
    return list(_lines(quotes_behind(store, Transcripts(store, config).of(signal.session_id), signal)))


def _lines(quotes: Iterable[Quote]) -> Iterator[str]:
    for label, texts in quotes:
        indent = _LABEL_WIDTH if label else 0
        lines = (line for text in texts for line in _wrapped(text, width() - _MARGIN - indent))
        yield from ((" " * indent if at else label.ljust(indent)) + line for at, line in enumerate(lines))


def _wrapped(text: str, room: int) -> list[str]:
    """Wraps by columns, and inside a word if need be: output is full of long paths."""
    from rich.console import Console
    from rich.text import Text

    return [line.plain.rstrip() for line in Text(text).wrap(Console(), max(room, 20))]
