"""`mood clear` and `forget`, which delete history."""

import sys
import time

import click

from moodloop.cli.inside import as_typed, is_in_host, session_file
from moodloop.cli.options import complete_session, home_for_a_person
from moodloop.cli.output import confirm, say, warn
from moodloop.errors import MoodloopError
from moodloop.store.files import modified, write_atomically
from moodloop.store.home import Home
from moodloop.text.formatting import count

_MINUTES_TO_CONFIRM = 5

yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask. Needed where there is no terminal.")


@click.command()
@yes_option
def clear_command(yes: bool) -> None:
    """Delete the history of every session. Rules stay.

    Inside an agent, /mood clear only says what would go, and /mood clear --yes then deletes it.

    \b
    Example:
      moodloop mood clear --yes
    """
    from moodloop.privacy.forget import clear_history
    from moodloop.store.config import load_config

    home = home_for_a_person()
    config = load_config(home)
    if is_in_host():
        if not _is_confirmed_in_host(home, yes):
            say(f"Nothing has been deleted yet. This would delete {_whole_history(home)}, for good. Your rules stay.")
            say(f"To go ahead, type {as_typed('clear --yes')} within {_MINUTES_TO_CONFIRM} minutes.")
            return
    elif not yes:
        _confirm_deleting(f"Delete {_whole_history(home)}, for good?")
    erased = clear_history(home, config)
    say(f"Deleted {count(erased.signals, 'signal')}, and their quotes in proposals. Your rules remain.")
    warn(*erased.remarks)


@click.command()
@click.argument("session", shell_complete=complete_session)
@yes_option
def forget_command(session: str, yes: bool) -> None:
    """Delete all that moodloop knows of one session.

    Its signals and its quotes in proposals go, and it is never read again. The host's own transcript and the
    rules that you approved stay. Any unique beginning of the session's id will do.

    \b
    Example:
      moodloop forget 7d3e81c0
    """
    from moodloop.cli.ids import whole_session
    from moodloop.privacy.copies import Copies
    from moodloop.privacy.forget import forget_session
    from moodloop.store.config import load_config
    from moodloop.store.signals import open_store

    home = home_for_a_person()
    with open_store(home) as store:
        if any(event.session_id == session for event in store.events("forget")):
            session_id = session
        else:
            session_id = whole_session(home, session, "forget", {signal.session_id for signal in Copies(home).signals})
    if not yes:
        _confirm_deleting(f"Forget session {session_id} for good?")
    erased = forget_session(home, load_config(home), session_id)
    say(f"Forgot session {session_id}: {count(erased.signals, 'signal')} deleted.")
    warn(*erased.remarks)


def _confirm_deleting(question: str) -> None:
    """Ask, and raise MoodloopError unless a person at a terminal says yes."""
    if not sys.stdin.isatty():
        raise MoodloopError("there is no terminal to ask on, so nothing was deleted; pass --yes to go ahead")
    confirm(question)


def _is_confirmed_in_host(home: Home, yes: bool) -> bool:
    """Whether this answers the question that the session was just asked. If not, it is now being asked."""
    question = session_file(home, "asked-to-clear")
    asked = modified(question)
    if yes and asked and abs(time.time() - asked.timestamp()) < 60 * _MINUTES_TO_CONFIRM:
        question.unlink()
        return True
    write_atomically(question, "")
    return False


def _whole_history(home: Home) -> str:
    from moodloop.store.signals import open_store

    with open_store(home) as store:
        return f"every reading, rating and quote of {count(len(store.session_ids()), 'session')}, in all projects"
