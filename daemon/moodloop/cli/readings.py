"""Prints a session's readings for `mood show`, `mood why` and `tree`."""

from moodloop.cli.output import say
from moodloop.deliver.mood import SessionReadings
from moodloop.errors import MoodloopError
from moodloop.sense.display import describe, explain, footer, label
from moodloop.store.records import Mood, Rating, Reading
from moodloop.text.formatting import count, one_line

_LEGEND = (
    "j, f, d: joy, frustration and desperation, from 0 to 9. ✓: how well the agent's mood tag matched its work, in "
    "percent. ❓: no tag. !: a paradox. `moodloop mood why TURN` explains a turn."
)


def print_reading(session: SessionReadings, turn: int | None) -> None:
    reading = _print_heading(session, turn)
    say(_values(reading.self_report) if reading.self_report else "no valid mood tag", "  Self-report  ")
    say(_values(reading.heuristic), "  Heuristic    ")
    if findings := _findings(reading):
        say(findings, "  Findings     ")
    for rating in _ratings_of(session, reading):
        say(_rating_text(rating), "  Rating       ")


def print_reasons(session: SessionReadings, turn: int | None) -> None:
    for line in explain(_print_heading(session, turn)):
        text = line.lstrip()
        say(text, line.removesuffix(text))


def print_tree(session: SessionReadings) -> None:
    first, readings = session.readings[0], session.readings
    say(f"Session {session.id}", bold=True)
    turns = count(len(readings), "turn") if session.recorded else f"the last {count(len(readings), 'turn')}"
    say(f"{first.host}, {first.timestamp.astimezone():%Y-%m-%d}, {turns}, {first.project}", dim=True)
    digits = len(str(len(readings)))
    for position, reading in enumerate(readings):
        previous = _previous(session, position)
        branch, stem = ("└─", "  ") if position == len(readings) - 1 else ("├─", "│ ")
        say(footer(reading, previous), f"{branch} {position + 1:>{digits}}  {reading.timestamp.astimezone():%H:%M}  ")
        indent = stem + " " * (digits + 10)
        if remark := "  ".join(filter(None, (label(reading, previous), _findings(reading)))):
            say(remark, indent, fg="yellow")
        for rating in _ratings_of(session, reading):
            say(f"You: {_rating_text(rating)}", indent)
    say(f"\n{_LEGEND}", dim=True)


def _print_heading(session: SessionReadings, turn: int | None) -> Reading:
    """Prints the footer of that turn, or else of the last one, and returns its reading."""
    if turn and not session.recorded:
        raise MoodloopError("analytics are off, so only the last turn can be shown")
    if turn and turn > len(session.readings):
        raise MoodloopError(f"there is no turn {turn}; this session has {count(len(session.readings), 'turn')}")
    position = (turn or len(session.readings)) - 1
    reading = session.readings[position]
    name = f"Turn {position + 1} of {len(session.readings)}" if session.recorded else "Last turn"
    say(f"{name}: {footer(reading, _previous(session, position))}", bold=True)
    return reading


def _previous(session: SessionReadings, position: int) -> Reading | None:
    return session.readings[position - 1] if position else None


def _ratings_of(session: SessionReadings, reading: Reading) -> list[Rating]:
    return [rating for rating in session.ratings if rating.turn_id == reading.turn_id]


def _values(mood: Mood) -> str:
    return f"joy {mood.joy:.2f}, frustration {mood.frustration:.2f}, desperation {mood.desperation:.2f}"


def _findings(reading: Reading) -> str:
    return "; ".join(map(describe, reading.findings))


def _rating_text(rating: Rating) -> str:
    words = f' "{one_line(rating.excerpt, 120)}"' if rating.excerpt else ""
    return f"{rating.rating}/10{'' if rating.source == 'explicit' else ' (inferred)'}{words}"
