"""`complaints`."""

from datetime import datetime
from typing import TYPE_CHECKING

import click

from moodloop.cli.options import (
    LISTED,
    all_option,
    chosen_history,
    project_option,
    say_how_many,
    since_option,
    until_option,
)
from moodloop.cli.output import json_option, print_json, say
from moodloop.cli.screen import paged
from moodloop.store.home import Home
from moodloop.text.formatting import one_line, scope_name

if TYPE_CHECKING:
    from moodloop.store.records import Rating


@click.command()
@click.argument("words", nargs=-1)
@project_option
@since_option
@until_option
@all_option(f"List all of them, not only the latest {LISTED}.")
@json_option
def complaints_command(
    words: tuple[str, ...],
    project: str | None,
    since: datetime | None,
    until: datetime | None,
    everything: bool,
    as_json: bool,
) -> None:
    """List and search your complaints, newest first.

    With WORDS, only those whose excerpt or cause holds all of them. Case and accents do not matter.

    \b
    Example:
      moodloop complaints tests --project .
    """
    from moodloop.store.records import Rating
    from moodloop.store.signals import open_store
    from moodloop.text.phrases import fold

    home = Home.from_environment()
    chosen = chosen_history(home, project, since, until)
    with open_store(home) as store:
        complaints = [rating for rating in chosen.select(store.signals(Rating))[::-1] if rating.is_complaint]
    wanted = fold(" ".join(words)).split()
    texts = ((each, fold(f"{_words(each)} {each.cause or ''} {_cause(each)}")) for each in complaints)
    found = [complaint for complaint, text in texts if all(word in text for word in wanted)]
    if as_json:
        print_json(list(map(_as_json, found)))
    elif found:
        _print_complaints(found, found if everything else found[:LISTED])
    elif complaints:
        say(f"No complaint holds “{one_line(' '.join(words))}”, of the {len(complaints):,} that were searched.")
        say("Only the short excerpt that is kept of each can be searched.")
    else:
        say(f"No complaint has been recorded{' for this project and period' if project or since or until else ''}.")


@paged()
def _print_complaints(found: "list[Rating]", shown: "list[Rating]") -> None:
    for complaint in shown:
        facts = (f"{complaint.timestamp.astimezone():%Y-%m-%d}", scope_name(complaint.project), complaint.out_of_ten)
        say(" · ".join(filter(None, (*facts, _cause(complaint)))), f"{complaint.id[:8]}  ", dim=True)
        said = f"“{one_line(complaint.excerpt)}”" if complaint.excerpt else one_line(complaint.sentiment_summary)
        say(said or "No words of it are on record.", " " * 10)
    say_how_many(len(shown), len(found), "complaint")
    say("`moodloop why ID` shows what led to one, and `moodloop wrong ID` withdraws it.")


def _words(complaint: "Rating") -> str:
    return complaint.excerpt or complaint.sentiment_summary


def _cause(complaint: "Rating") -> str:
    return "" if complaint.cause in (None, "other") else str(complaint.cause).replace("_", " ")


def _as_json(complaint: "Rating") -> dict[str, object]:
    fields = ("id", "host", "session_id", "turn_id", "project", "rating", "source", "kind", "cause", "excerpt")
    return {name: getattr(complaint, name) for name in fields} | {"timestamp": complaint.timestamp.isoformat()}
