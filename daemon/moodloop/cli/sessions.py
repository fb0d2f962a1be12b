"""`sessions` and `tree`."""

from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

import click

from moodloop.cli.options import (
    LISTED,
    all_option,
    chosen_history,
    complete_session,
    project_option,
    say_how_many,
    since_option,
    until_option,
)
from moodloop.cli.output import json_option, print_json, say, short_path, width
from moodloop.cli.screen import paged
from moodloop.store.home import Home
from moodloop.text.formatting import count, one_line, scope_name, short_id

if TYPE_CHECKING:
    from moodloop.capture.session_transcript import SessionTranscript
    from moodloop.deliver.mood import SessionReadings
    from moodloop.store.records import Reading
    from moodloop.store.signals import Store

_LEGEND = (
    "j, f, d: joy, frustration and desperation, from 0 to 9. ✓: how well the agent's mood tag matched its work, in "
    "percent. ❓: no tag. !: a paradox. `moodloop why ID` explains the turn with that id."
)


class _Session(NamedTuple):
    first: "Reading"
    last: "Reading"
    turns: int
    findings: int
    complaints: int


@click.command()
@project_option
@since_option
@until_option
@all_option(f"List all of them, not only the latest {LISTED}.")
@json_option
def sessions_command(
    project: str | None, since: datetime | None, until: datetime | None, everything: bool, as_json: bool
) -> None:
    """List the recorded sessions, newest first.

    A session is in a period if any of its turns is.

    \b
    Example:
      moodloop sessions --project .
    """
    from moodloop.measure.figures import turns_in
    from moodloop.store.signals import open_store

    home = Home.from_environment()
    chosen = chosen_history(home, project, since, until)
    with open_store(home) as store:
        ends = {each.session_id: each.times[-1] for each in sorted(turns_in(store), key=lambda each: each.times[-1])}
        ids = sorted(dict.fromkeys(each.session_id for each in turns_in(store, chosen)), key=lambda key: -ends[key])
        shown = ids if everything or as_json else ids[:LISTED]
        sessions = [found for key in shown if (found := _session(store, key))]
    if as_json:
        print_json(list(map(_as_json, sessions)))
    elif sessions:
        _print_sessions(home, sessions, len(ids))
    else:
        where = "for this project and period" if project or since or until else "yet"
        say(f"No session has been recorded {where}. `moodloop learn` reads your agent's past sessions.")


def _session(store: "Store", session_id: str) -> _Session | None:
    """None if it has just been forgotten."""
    from moodloop.store.records import IN_ORDER, Rating, Reading

    readings = sorted(store.signals(Reading, session_id), key=IN_ORDER)
    findings = sum(len(reading.findings) for reading in readings)
    complaints = sum(rating.is_complaint for rating in store.signals(Rating, session_id))
    return _Session(readings[0], readings[-1], len(readings), findings, complaints) if readings else None


@paged()
def _print_sessions(home: Home, sessions: list[_Session], total: int) -> None:
    from moodloop.capture.session_transcript import Transcripts
    from moodloop.store.config import load_config
    from moodloop.store.signals import open_store

    with open_store(home) as store:
        transcripts = Transcripts(store, load_config(home))
    for session in sessions:
        last, counts = session.last, (("finding", session.findings), ("complaint", session.complaints))
        facts = [f"{last.timestamp.astimezone():%Y-%m-%d}", scope_name(last.project), last.host]
        facts += [count(session.turns, "turn"), *(count(number, noun) for noun, number in counts if number)]
        say(", ".join(facts), f"{short_id(last.session_id)}  ")
        _print_prompt(transcripts.of(last.session_id), session.first, " " * 10)
    say_how_many(len(sessions), total, "session")
    say("`moodloop tree ID` shows a session's turns, and `moodloop why ID` its findings.")


def _as_json(session: _Session) -> dict[str, object]:
    first, last = session.first, session.last
    return {
        "id": last.session_id,
        "host": last.host,
        "project": last.project,
        "first_turn": first.timestamp.isoformat(),
        "last_turn": last.timestamp.isoformat(),
        "turns": session.turns,
        "findings": session.findings,
        "complaints": session.complaints,
    }


@click.command()
@click.argument("typed", metavar="[SESSION]", required=False, shell_complete=complete_session)
def tree_command(typed: str | None) -> None:
    """Look back over a session, turn by turn.

    SESSION is the id of a session or of anything in it, or its start. The default is the latest session. The start
    of each prompt is read from the transcript, while that exists.

    \b
    Example:
      moodloop tree
    """
    from moodloop.capture.session_transcript import Transcripts
    from moodloop.cli.inside import session_readings
    from moodloop.store.config import load_config
    from moodloop.store.signals import open_store

    home, session = Home.from_environment(), session_readings(typed)
    with open_store(home) as store:
        _print_tree(session, Transcripts(store, load_config(home)).of(session.id))


def _print_tree(session: "SessionReadings", transcript: "SessionTranscript") -> None:
    from moodloop.cli.readings import findings_text, rating_text, ratings_of
    from moodloop.sense.display import label, numbers, reason

    first, readings = session.readings[0], session.readings
    say(f"Session {session.id}", bold=True)
    turns = count(len(readings), "turn") if session.recorded else f"the last {count(len(readings), 'turn')}"
    say(f"{first.host}, {first.timestamp.astimezone():%Y-%m-%d}, {turns}, {short_path(first.project)}", dim=True)
    digits = len(str(len(readings)))
    for number, (previous, reading) in enumerate(zip([None, *readings], readings, strict=False), 1):
        branch, stem = ("└─", "  ") if number == len(readings) else ("├─", "│ ")
        identifier = f"{reading.id[:8]}  " if session.recorded else ""
        lead = f"{branch} {number:>{digits}}  {reading.timestamp.astimezone():%H:%M}  {identifier}"
        say(numbers(reading, previous), lead)
        indent = stem + " " * (digits + 3)
        _print_prompt(transcript, reading, indent)
        found = findings_text(reading) or reason(reading)
        if remark := "  ".join(filter(None, (label(reading, previous), found))):
            say(remark, indent, fg="yellow")
        for rating in ratings_of(session, reading):
            say(f"You: {rating_text(rating)}", indent)
    say(f"\n{_LEGEND}", dim=True)


def _print_prompt(transcript: "SessionTranscript", reading: "Reading", indent: str) -> None:
    """Prints as much of the turn's prompt as fits on a line, if its transcript still holds it."""
    from rich.text import Text

    from moodloop.capture.session_transcript import NoEvidenceError

    with suppress(NoEvidenceError):
        if prompt := Text(one_line(transcript.prompt_of(reading), 200)):
            prompt.truncate(max(width() - len(indent) - 2, 18), overflow="ellipsis")
            say(f"“{prompt.plain}”", indent, dim=True)
