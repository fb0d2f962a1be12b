"""`mood`. The hook answers /mood with the same commands."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from moodloop.cli import mood_proposals, mood_rules, options
from moodloop.cli.forget import clear_command
from moodloop.cli.inside import (
    MoodGroup,
    as_typed,
    caught_up,
    hand_over,
    session_meant,
    session_option,
    session_readings,
)
from moodloop.cli.options import home_for_a_person
from moodloop.cli.output import say
from moodloop.cli.wrong import wrong_command
from moodloop.store.home import Home
from moodloop.text.formatting import short_id
from moodloop_hook.commands import SESSION_VARIABLE

if TYPE_CHECKING:
    from moodloop.deliver.mood import SessionReadings

turn_argument = click.argument("turn", required=False)


class _OutOfTen(click.IntRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        number: Any = str(value).removesuffix("/10")
        return super().convert(number, param, ctx)


@click.group(cls=MoodGroup, invoke_without_command=True)
@click.pass_context
def mood_command(context: click.Context) -> None:
    """Make a rule, decide, see a reading, rate it, or pause recording.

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
def show_command(turn: str | None, prefix: str | None) -> None:
    """Show the last reading, or that of TURN.

    TURN is a turn's number, or any id that moodloop has printed.

    \b
    Example:
      moodloop mood show 3
    """
    from moodloop.cli.readings import print_reading

    _print_turn(print_reading, turn, prefix)


@mood_command.command()
@turn_argument
@session_option
def why_command(turn: str | None, prefix: str | None) -> None:
    """Explain the last reading, or that of TURN.

    TURN is a turn's number, or any id that moodloop has printed.

    \b
    Example:
      moodloop mood why
    """
    from moodloop.cli.readings import print_reasons

    _print_turn(print_reasons, turn, prefix)


@mood_command.command(context_settings={"ignore_unknown_options": True})
@click.argument("rating", type=_OutOfTen(1, 10))
@click.argument("reason", nargs=-1)
@session_option
def rate_command(rating: int, reason: tuple[str, ...], prefix: str | None) -> None:
    """Rate the last turn from 1 (worst) to 10.

    \b
    Example:
      moodloop mood rate 3 skipped the failing test
    """
    from moodloop.deliver.mood import rate

    home = home_for_a_person()
    config, session_id = caught_up(home, prefix)
    rate(home, config, session_id, rating, " ".join(reason))
    say(f"Rated the last turn {rating}/10. {as_typed('undo')} withdraws it.")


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
    _, session_id = caught_up(home, prefix)
    rating = undo_rating(home, session_id)
    say(f"Withdrew the {'typed' if rating.source == 'explicit' else 'inferred'} rating of {rating.rating}/10.")


@mood_command.command()
@session_option
def off_command(prefix: str | None) -> None:
    """Pause recording in this session.

    The tag and the footer stop too.

    \b
    Example:
      moodloop mood off
    """
    session_id = _set_recording(Home.from_environment(), prefix, on=False)
    say(f"Mood is off in session {short_id(session_id)}: nothing is recorded from now on. Your rules still apply.")


@mood_command.command()
@session_option
def on_command(prefix: str | None) -> None:
    """Resume recording in this session.

    The tag and the footer return too.

    \b
    Example:
      moodloop mood on
    """
    session_id = _set_recording(home_for_a_person(), prefix, on=True)
    say(f"Mood is on in session {short_id(session_id)}.")


@mood_command.command()
@click.argument("rule_id", metavar="[ID]", required=False, callback=options.rule_id)
@session_option
def allow_command(rule_id: str | None, prefix: str | None) -> None:
    """Lift a rule's block in this session.

    With no ID, every block is lifted. The rule still counts, and still blocks in other sessions. In a terminal, a
    session that has just been blocked is taken as the latest.

    \b
    Example:
      moodloop mood allow 4f2a
    """
    from moodloop.cli.ids import UnknownIdError, session_of
    from moodloop.deliver.allowances import allow, blocking_rules, session_to_allow

    home = home_for_a_person()
    if not (rules := blocking_rules(home, rule_id)):
        say("No rule blocks, so there is nothing to lift.")
        return
    with suppress(UnknownIdError):  # a session that was blocked may not have been read yet
        prefix = prefix and session_of(home, prefix)
    session_id = (prefix is None and os.environ.get(SESSION_VARIABLE)) or session_to_allow(home, prefix)
    allow(home, session_id, [rule.id for rule in rules])
    lifted = f"Rule {rules[0].id} no longer blocks" if rule_id else "No rule blocks any longer"
    say(f"{lifted} in session {short_id(session_id)}. Tell the agent to go ahead.")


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
    say(f"Analytics are off everywhere. The footer and your rules remain. {as_typed('clear')} deletes the history.")


for _command in (
    mood_rules.rule_command,
    mood_rules.rules_command,
    mood_rules.retire_command,
    mood_proposals.proposals_command,
    mood_proposals.approve_command,
    mood_proposals.reject_command,
    wrong_command,
    clear_command,
):
    mood_command.add_command(_command)


def _print_turn(view: "Callable[[SessionReadings, int | None], None]", typed: str | None, prefix: str | None) -> None:
    """Prints the turn that a number or an id names. A rule or a proposal is traced to its evidence instead."""
    from moodloop.cli import ids

    if typed is None or ids.is_turn_number(typed):
        if typed and not int(typed):
            raise click.BadParameter("turns are counted from 1", param_hint="TURN")
        view(session_readings(prefix), int(typed) if typed else None)
        return
    home = Home.from_environment()
    if ids.find(home, typed, *ids.DOCUMENTS, then=ids.IN_A_SESSION).kind in ids.DOCUMENTS:
        from moodloop.cli.why import why_command as trace_command

        hand_over(trace_command, typed)
        return
    reading = ids.reading_of(home, typed)
    session = session_readings(reading.session_id)
    view(session, [each.id for each in session.readings].index(reading.id) + 1)


def _set_recording(home: Home, prefix: str | None, *, on: bool) -> str:
    from moodloop.deliver.mood import set_recording

    session_id = session_meant(home, prefix)
    set_recording(home, session_id, on=on)
    return session_id
