"""`mood`, `tree` and `forget`. The hook answers /mood with the same commands."""

import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from moodloop.cli.options import complete_session, home_for_a_person
from moodloop.cli.output import confirm, say, warn
from moodloop.errors import MoodloopError
from moodloop.store.files import modified, write_atomically
from moodloop.store.home import Home
from moodloop.text.formatting import count, one_line
from moodloop_hook.commands import HOST_VARIABLE, SESSION_VARIABLE, TRANSCRIPT_VARIABLE
from moodloop_hook.hosts import MODULES, load_adapter
from moodloop_hook.sessions import SESSIONS, file_stem

if TYPE_CHECKING:
    from moodloop.deliver.mood import SessionReadings
    from moodloop.store.config import Config

_MINUTES_TO_CONFIRM = 5

session_option = click.option(
    "--session",
    "prefix",
    metavar="ID",
    shell_complete=complete_session,
    help="A session's id, or its start. Default: the latest.",
)
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask. Needed where there is no terminal.")
turn_argument = click.argument("turn", type=click.IntRange(min=1), required=False)


class _OutOfTen(click.IntRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        number: Any = str(value).removesuffix("/10")
        return super().convert(number, param, ctx)


@click.group(invoke_without_command=True)
@click.pass_context
def mood_command(context: click.Context) -> None:
    """See a turn's reading, rate it, pause recording, or lift a block.

    Each command also works inside your agent, as /mood (in Codex, $mood), with no model call.

    \b
    Example:
      moodloop mood why
    """
    if context.invoked_subcommand is None:
        context.invoke(show_command)


@mood_command.command()
@turn_argument
@session_option
def show_command(turn: int | None, prefix: str | None) -> None:
    """Show the last reading, or that of turn TURN.

    \b
    Example:
      moodloop mood show 3
    """
    from moodloop.cli.readings import print_reading

    print_reading(_session(prefix), turn)


@mood_command.command()
@turn_argument
@session_option
def why_command(turn: int | None, prefix: str | None) -> None:
    """Show which signals fired, and accuracy per axis.

    \b
    Example:
      moodloop mood why
    """
    from moodloop.cli.readings import print_reasons

    print_reasons(_session(prefix), turn)


@mood_command.command(context_settings={"ignore_unknown_options": True})
@click.argument("rating", type=_OutOfTen(1, 10))
@click.argument("reason", nargs=-1)
@session_option
def rate_command(rating: int, reason: tuple[str, ...], prefix: str | None) -> None:
    """Rate the last turn from 1 (worst) to 10 (best).

    \b
    Example:
      moodloop mood rate 3 skipped the failing test
    """
    from moodloop.deliver.mood import rate

    home = home_for_a_person()
    config, session_id = _caught_up(home, prefix)
    rate(home, config, session_id, rating, " ".join(reason))
    say(f"Rated the last turn {rating}/10. {_as_typed('undo')} withdraws it.")


@mood_command.command()
@session_option
def undo_command(prefix: str | None) -> None:
    """Withdraw the session's last rating.

    \b
    Example:
      moodloop mood undo
    """
    from moodloop.deliver.mood import undo_rating

    home = home_for_a_person()
    _, session_id = _caught_up(home, prefix)
    rating = undo_rating(home, session_id)
    say(f"Withdrew the {'typed' if rating.source == 'explicit' else 'inferred'} rating of {rating.rating}/10.")


@mood_command.command()
@session_option
def off_command(prefix: str | None) -> None:
    """Pause recording, tag and footer in this session.

    \b
    Example:
      moodloop mood off
    """
    session_id = _set_recording(Home.from_environment(), prefix, on=False)
    say(f"Mood is off in session {session_id[:8]}: nothing is recorded from now on. Your rules still apply.")


@mood_command.command()
@session_option
def on_command(prefix: str | None) -> None:
    """Resume recording, tag and footer in this session.

    \b
    Example:
      moodloop mood on
    """
    session_id = _set_recording(home_for_a_person(), prefix, on=True)
    say(f"Mood is on in session {session_id[:8]}.")


@mood_command.command()
@click.argument("rule_id", metavar="[ID]", required=False)
@session_option
def allow_command(rule_id: str | None, prefix: str | None) -> None:
    """Lift the block of rule ID, or of all, in this session.

    The rule still counts, and still blocks in other sessions. In a terminal, a session that has just been blocked
    is taken as the latest.

    \b
    Example:
      moodloop mood allow 4f2a
    """
    from moodloop.deliver.allowances import allow, blocking_rules, session_to_allow

    home = home_for_a_person()
    if not (rules := blocking_rules(home, rule_id)):
        say("No rule blocks, so there is nothing to lift.")
        return
    session_id = (prefix is None and os.environ.get(SESSION_VARIABLE)) or session_to_allow(home, prefix)
    allow(home, session_id, [rule.id for rule in rules])
    lifted = f"Rule {rules[0].id} no longer blocks" if rule_id else "No rule blocks any longer"
    say(f"{lifted} in session {session_id[:8]}. Tell the agent to go ahead.")


@mood_command.command()
def enable_analytics_command() -> None:
    """Keep history, from which rules are proposed.

    \b
    Example:
      moodloop mood enable-analytics
    """
    from moodloop.privacy.analytics import set_analytics

    home = home_for_a_person()
    set_analytics(home, on=True)
    say(f"Analytics are on. Readings, ratings and short redacted excerpts are kept in {home.root}.")


@mood_command.command()
def disable_analytics_command() -> None:
    """Keep the footer, but no history.

    \b
    Example:
      moodloop mood disable-analytics
    """
    from moodloop.privacy.analytics import set_analytics

    set_analytics(Home.from_environment(), on=False)
    say(f"Analytics are off everywhere. The footer and your rules remain. {_as_typed('clear')} deletes the history.")


@mood_command.command()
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
    if os.environ.get(HOST_VARIABLE):
        if not _is_confirmed_in_host(home, yes):
            say(f"Nothing has been deleted yet. This would delete {_whole_history(home)}, for good. Your rules stay.")
            say(f"To go ahead, type {_as_typed('clear --yes')} within {_MINUTES_TO_CONFIRM} minutes.")
            return
    elif not yes:
        _confirm_deleting(f"Delete {_whole_history(home)}, for good?")
    erased = clear_history(home, config)
    say(f"Deleted {count(erased.signals, 'signal')}, and their quotes in proposals. Your rules remain.")
    warn(*erased.remarks)


@mood_command.command()
def proposals_command() -> None:
    """List the proposals that are waiting.

    \b
    Example:
      moodloop mood proposals
    """
    from moodloop.store.proposals import load_proposals

    pending = load_proposals(Home.from_environment(), "pending").all
    for proposal in pending:
        say(one_line(proposal.title), f"{proposal.id}  ")
    say("To decide, run `moodloop review` in a terminal." if pending else "No proposal is waiting.")


@click.command()
@click.argument("prefix", metavar="[SESSION]", required=False, shell_complete=complete_session)
def tree_command(prefix: str | None) -> None:
    """Look back over a session, turn by turn.

    SESSION is a session's id, or its start. The default is the latest session.

    \b
    Example:
      moodloop tree
    """
    from moodloop.cli.readings import print_tree

    print_tree(_session(prefix))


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
    from moodloop.privacy.copies import Copies
    from moodloop.privacy.forget import forget_session
    from moodloop.store.config import load_config
    from moodloop.store.signals import open_store

    home = home_for_a_person()
    with open_store(home) as store:
        if any(event.session_id == session for event in store.events("forget")):
            session_id = session
        else:
            session_id = store.find_session(session, {signal.session_id for signal in Copies(home).signals})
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


def _as_typed(subcommand: str) -> str:
    """The way to give a mood command in the place where this one was given."""
    host = os.environ.get(HOST_VARIABLE, "")
    sign = load_adapter(host).SIGN if host in MODULES else "/"
    return f"`{sign if host else 'moodloop '}mood {subcommand}`"


def _is_confirmed_in_host(home: Home, yes: bool) -> bool:
    """Whether this answers the question that the session was just asked. If not, it is now being asked."""
    question = home.root / SESSIONS / f"{file_stem(os.environ.get(SESSION_VARIABLE, ''))}.asked-to-clear"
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


def _session_id(home: Home, prefix: str | None) -> str:
    from moodloop.deliver.mood import find_session

    typed_in = os.environ.get(SESSION_VARIABLE)
    return typed_in if typed_in and prefix is None else find_session(home, prefix)


def _caught_up(home: Home, prefix: str | None) -> "tuple[Config, str]":
    """The settings and the session's id, after reading its transcript, which the worker may not have done yet."""
    from moodloop.store.config import load_config

    config = load_config(home)
    if transcript := os.environ.get(TRANSCRIPT_VARIABLE):
        from moodloop.service.nudges import refresh_session

        refresh_session(home, config, Path(transcript), os.environ.get(SESSION_VARIABLE, ""))
    return config, _session_id(home, prefix)


def _session(prefix: str | None) -> "SessionReadings":
    from moodloop.deliver.mood import load_session
    from moodloop.deliver.prepared import paused_sessions

    home = Home.from_environment()
    config, session_id = _caught_up(home, prefix)
    session = load_session(home, config, session_id)
    if session_id in paused_sessions(home):
        say(f"Mood is off in this session. {_as_typed('on')} starts it again.", err=True)
    if not session.readings:
        raise MoodloopError("this session has no reading yet")
    return session


def _set_recording(home: Home, prefix: str | None, *, on: bool) -> str:
    from moodloop.deliver.mood import set_recording

    session_id = _session_id(home, prefix)
    set_recording(home, session_id, on=on)
    return session_id
