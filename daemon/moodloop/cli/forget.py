"""`forget`."""

import sys

import click

from moodloop.cli.options import complete_session
from moodloop.cli.output import confirm, say, warn
from moodloop.errors import MoodloopError
from moodloop.rules.guard import refuse_agent_shell
from moodloop.store.home import Home
from moodloop.text.formatting import count


@click.command("forget")
@click.argument("session", shell_complete=complete_session)
@click.option("--yes", "-y", is_flag=True, help="Do not ask. Needed where there is no terminal.")
def forget_command(session: str, yes: bool) -> None:
    """Delete all that moodloop knows of one session.

    Its signals and its quotes in proposals go, and it is never read again. The host's own transcript and the
    rules that you approved stay. Any unique beginning of the session's id will do.

    \b
    Example:
      moodloop forget 7d3e81c0
    """
    from moodloop.privacy.copies import Copies
    from moodloop.privacy.forget import forget_session
    from moodloop.store.config import load_config
    from moodloop.store.signals import open_store

    refuse_agent_shell("forget")
    home = Home.from_environment()
    with open_store(home) as store:
        if any(event.session_id == session for event in store.events("forget")):
            session_id = session
        else:
            session_id = store.find_session(session, {signal.session_id for signal in Copies(home).signals})
    if not yes:
        confirm_deleting(f"Forget session {session_id} for good?")
    erased = forget_session(home, load_config(home), session_id)
    say(f"Forgot session {session_id}: {count(erased.signals, 'signal')} deleted.")
    for remark in erased.remarks:
        warn(remark)


def confirm_deleting(question: str) -> None:
    """Ask, and raise MoodloopError unless a person at a terminal says yes."""
    if not sys.stdin.isatty():
        raise MoodloopError("there is no terminal to ask on, so nothing was deleted; pass --yes to go ahead")
    confirm(question)
