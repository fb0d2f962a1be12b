"""What a command needs to know of the host's session in which it was typed, if it was."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from moodloop.cli.options import complete_session, home_for_a_person
from moodloop.cli.output import say
from moodloop.errors import MoodloopError
from moodloop.rules.guard import may_decide
from moodloop.store.home import Home
from moodloop_hook.commands import DECIDES_VARIABLE, DECISIONS, HOST_VARIABLE, SESSION_VARIABLE, TRANSCRIPT_VARIABLE
from moodloop_hook.hosts import MODULES, load_adapter
from moodloop_hook.sessions import SESSIONS, file_stem

if TYPE_CHECKING:
    from moodloop.deliver.mood import SessionReadings
    from moodloop.store.config import Config

session_option = click.option(
    "--session",
    "prefix",
    metavar="ID",
    shell_complete=complete_session,
    help="A session's id, or its start. Default: the latest.",
)

IN_A_TERMINAL = " in a terminal"
_ALSO_IN_A_HOST = re.compile(
    rf"(?<=[` ])moodloop (?:({'|'.join(DECISIONS)}|why|show|mood rule)(?= )|(rules|list)(?=`))"
)


def is_in_host() -> bool:
    return bool(os.environ.get(HOST_VARIABLE))


def home_for_a_decision(argument: str) -> Home:
    """The state folder. Raises MoodloopError unless a person is known to have given the command."""
    if is_in_host() and not may_decide():
        command = f"{click.get_current_context().info_name} {argument}".strip()
        raise MoodloopError(
            "nothing was changed: only a person decides, and this session cannot show who typed a command. "
            f"Run `moodloop mood {command}` in a terminal."
        )
    return home_for_a_person()


def as_typed(subcommand: str) -> str:
    """The way to give a mood command in the place where this one was given.

    A decision takes a terminal, unless one that is typed here would count.
    """
    if _takes_a_terminal(subcommand.partition(" ")[0]):
        return f"`moodloop mood {subcommand}`{IN_A_TERMINAL}"
    return f"`{_spelt(subcommand)}`"


def as_typed_here(command: str) -> str:
    """As `as_typed`, for one that a terminal also has without "mood"."""
    return as_typed(command) if is_in_host() else f"`moodloop {command}`"


def _takes_a_terminal(name: str) -> bool:
    return name in DECISIONS and not (may_decide() or os.environ.get(DECIDES_VARIABLE))


def _spelt(subcommand: str) -> str:
    host = os.environ.get(HOST_VARIABLE, "")
    sign = load_adapter(host).SIGN if host in MODULES else "/"
    return f"{sign if host else 'moodloop '}mood {subcommand}"


class MoodGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """In a host, spells the commands that an error suggests as they are typed there."""
        try:
            return super().invoke(ctx)
        except MoodloopError as error:
            if not is_in_host():
                raise
            raise MoodloopError(_ALSO_IN_A_HOST.sub(_respelt, str(error))) from error


def _respelt(command: re.Match[str]) -> str:
    """The command as it is typed in the host, unless it would be refused there."""
    name = (command[1] or command[2]).removeprefix("mood ").replace("list", "proposals")
    return command[0] if _takes_a_terminal(name) else _spelt(name)


def hand_over(command: click.Command, *arguments: str) -> None:
    """Runs another command in this one's place."""
    current = click.get_current_context()
    with command.make_context(current.info_name, ["--", *arguments], current.parent) as context:
        command.invoke(context)


def session_file(home: Home, suffix: str) -> Path:
    """A file that goes when the host's session ends."""
    return home.root / SESSIONS / f"{file_stem(os.environ.get(SESSION_VARIABLE, ''))}.{suffix}"


def session_meant(home: Home, prefix: str | None) -> str:
    """The id of the session that `prefix` names, or else of the one in which this was typed, or else the latest."""
    from moodloop.cli.ids import session_of
    from moodloop.deliver.mood import find_session

    if prefix is not None:
        return session_of(home, prefix)
    return os.environ.get(SESSION_VARIABLE) or find_session(home, None)


def caught_up(home: Home, prefix: str | None) -> "tuple[Config, str]":
    """The settings and the session's id, after reading its transcript, which the worker may not have done yet."""
    from moodloop.store.config import load_config

    config = load_config(home)
    if transcript := os.environ.get(TRANSCRIPT_VARIABLE):
        from moodloop.service.nudges import refresh_session

        refresh_session(home, config, Path(transcript), os.environ.get(SESSION_VARIABLE, ""))
    return config, session_meant(home, prefix)


def session_readings(prefix: str | None) -> "SessionReadings":
    from moodloop.deliver.mood import load_session
    from moodloop.deliver.prepared import paused_sessions

    home = Home.from_environment()
    config, session_id = caught_up(home, prefix)
    session = load_session(home, config, session_id)
    if session_id in paused_sessions(home):
        say(f"Mood is off in this session. {as_typed('on')} starts it again.", err=True)
    if not session.readings:
        raise MoodloopError("this session has no reading yet")
    return session
