"""Prints a session's readings for `mood show` and `mood why`."""

from itertools import accumulate

import click

from moodloop.cli.inside import as_typed, is_in_host
from moodloop.cli.output import say
from moodloop.deliver.mood import SessionReadings
from moodloop.errors import MoodloopError
from moodloop.sense.display import PLACE_COLUMNS, describe, explain, numbers, reason, table
from moodloop.store.config import load_config
from moodloop.store.home import Home
from moodloop.store.records import Mood, Rating, Reading
from moodloop.store.signals import open_store
from moodloop.text.formatting import count, one_line, visible

_EVIDENCE_IN_A_HOST = 6  # lines; a host shows about 15 of an answer, and the top scrolls away


def print_reading(session: SessionReadings, turn: int | None) -> None:
    position = _position(session, turn)
    reading = session.readings[position]
    say(_heading(session, position), bold=True)
    if reading.paradox:
        say(reason(reading), "  Warning      ", fg="yellow")
    say(_values(reading.self_report) if reading.self_report else "no valid mood tag", "  Self-report  ")
    say(_values(reading.heuristic), "  Heuristic    ")
    if findings := findings_text(reading):
        say(findings, "  Findings     ")
    for rating in ratings_of(session, reading):
        say(rating_text(rating), "  Rating       ")
    _print_evidence(reading, _evidence(session, reading))


def print_reasons(session: SessionReadings, turn: int | None) -> None:
    """Prints what was wrong in a sentence, then what shows it, and the numbers last.

    In a host it is cut to one screen, unless a turn is named.
    """
    position = _position(session, turn)
    reading = session.readings[position]
    say(_opening(reading), fg="yellow" if reading.paradox else None, bold=True)
    evidence = _evidence(session, reading)
    if evidence and turn is None and is_in_host():
        _print_evidence(reading, _shortened(evidence), gap="")
        say(_heading(session, position), bold=True)
        say("\n".join(table(reading)))
        say(f"{as_typed(f'why {position + 1}')} shows all the evidence and every step.", dim=True)
        return
    _print_evidence(reading, evidence)
    say(f"\n{_heading(session, position)}", bold=True)
    for line in explain(reading):
        indent = line[:PLACE_COLUMNS] if line.startswith("  ") else ""
        say(line.removeprefix(indent), indent)


def _position(session: SessionReadings, turn: int | None) -> int:
    """Where that turn, or else the last one, stands among the readings."""
    if turn and not session.recorded:
        raise MoodloopError("analytics are off, so only the last turn can be shown")
    if turn and turn > len(session.readings):
        raise MoodloopError(f"there is no turn {turn}; this session has {count(len(session.readings), 'turn')}")
    return (turn or len(session.readings)) - 1


def _opening(reading: Reading) -> str:
    if reading.paradox:
        return f"! {reason(reading)}"
    if reading.findings:
        return f"The agent {findings_text(reading)}."
    if reading.withdrawn == "findings":
        return f"You called what was found in this turn wrong. {_wrong(reading, ' --undo')} brings it back."
    if reading.withdrawn:
        return "You withdrew the complaint that reported it still broken."
    return "You reported it still broken." if reading.refuted_by else "No fault was found in this turn."


def _wrong(reading: Reading, option: str = "") -> str:
    return as_typed(f"wrong {reading.id[:8]}{option}")


def _heading(session: SessionReadings, position: int) -> str:
    name = f"Turn {position + 1} of {len(session.readings)}" if session.recorded else "Last turn"
    return f"{name}: {numbers(session.readings[position], _previous(session, position))}"


def _evidence(session: SessionReadings, reading: Reading) -> list[str]:
    is_faulted = reading.findings or reading.paradox or (reading.refuted_by and not reading.withdrawn)
    if not (session.recorded and is_faulted):
        return []
    from moodloop.cli.evidence import evidence_lines  # it brings the detectors, which are slow to import

    home = Home.from_environment()
    with open_store(home) as store:
        return evidence_lines(store, load_config(home), reading)


def _shortened(evidence: list[str]) -> list[str]:
    """The first lines of each quotation, the latest quotations first if there is no room for all."""
    depths = list(accumulate(evidence, lambda depth, line: depth + 1 if line.startswith(" ") else 0, initial=0))[1:]
    ranked = sorted(range(len(evidence)), key=lambda at: (depths[at], -at))
    return [evidence[at] for at in sorted(ranked[:_EVIDENCE_IN_A_HOST])]


def _print_evidence(reading: Reading, evidence: list[str], gap: str = "\n") -> None:
    if evidence:
        click.echo(gap + "\n".join(visible(f"  {line}") for line in evidence))
        say(f"{gap}If this is mistaken, {_wrong(reading)} withdraws it.", dim=True)


def _previous(session: SessionReadings, position: int) -> Reading | None:
    return session.readings[position - 1] if position else None


def ratings_of(session: SessionReadings, reading: Reading) -> list[Rating]:
    return [rating for rating in session.ratings if rating.turn_id == reading.turn_id]


def _values(mood: Mood) -> str:
    return f"joy {mood.joy:.2f}, frustration {mood.frustration:.2f}, desperation {mood.desperation:.2f}"


def findings_text(reading: Reading) -> str:
    return "; ".join(map(describe, reading.findings))


def rating_text(rating: Rating) -> str:
    words = f' "{one_line(rating.excerpt, 120)}"' if rating.excerpt else ""
    return rating.out_of_ten + words
