"""`forget`."""

import sys

import click

from moodloop.base.home import Home
from moodloop.base.text import count
from moodloop.cli.options import complete_session
from moodloop.cli.output import confirm, say


@click.command("forget")
@click.argument("session", shell_complete=complete_session)
@click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation on a terminal.")
def forget_command(session: str, yes: bool) -> None:
    """Delete all that moodloop knows of one session.

    Its signals and its quotes in proposals go, and it is never read again. The host's own transcript and the
    rules that you approved stay. Any unique beginning of the session's id will do.

    \b
    Example:
      moodloop forget 7d3e81c0
    """
    from moodloop.base.config import load_config
    from moodloop.run.forget import forget_session
    from moodloop.store.signals import open_store

    home = Home.from_environment()
    with open_store(home) as store:
        if any(event.session_id == session for event in store.events("forget")):
            session_id = session
        else:
            session_id = store.find_session(session)
    if not yes and sys.stdin.isatty():
        confirm(f"Forget session {session_id} for good?")
    removed = forget_session(home, load_config(home), session_id)
    say(f"Forgot session {session_id}: {count(removed, 'signal')} deleted.")
