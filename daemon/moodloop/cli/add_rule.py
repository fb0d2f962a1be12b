"""`rules add`."""

import sys
from typing import TYPE_CHECKING, Any

import click

from moodloop.cli.hosts import say_when_block_holds, say_when_rules_arrive
from moodloop.cli.options import home_for_a_person, on_breach_option, resolve_scope
from moodloop.cli.output import print_markdown, say, warn
from moodloop.cli.proposals import print_on_breach
from moodloop.errors import MoodloopError
from moodloop.store.home import Home
from moodloop.text.formatting import scope_name

if TYPE_CHECKING:
    from moodloop.store.expectations import Expectation


@click.command()
@click.argument("text")
@click.option("--scope", default="project", metavar="SCOPE", help="project (this one; the default), user, or a folder.")
@click.option("--expect", metavar="YAML", help="What the agent's steps must show, for the rule to count as kept.")
@click.option("--no-expect", is_flag=True, help="Give it no expectation, now or through a proposal.")
@on_breach_option
@click.option("--on-command", metavar="REGEX", help="Also remind the agent when a shell command matches.")
@click.option("--on-path", metavar="GLOB", help="Also remind it when it edits a file that matches.")
@click.option(
    "--on-event",
    type=click.Choice(["repeated_failure", "test_edit_after_failure"]),
    help="Also remind it when this happens in a turn.",
)
@click.option("--yes", "-y", is_flag=True, help="Take the expectation that is offered, without asking.")
def add_command(
    text: str, scope: str, expect: str | None, no_expect: bool, on_breach: Any, yes: bool, **on: Any
) -> None:
    """Add a rule of your own, delivered and measured like any other.

    A rule such as "Never run `X`", "Use `X`, not `Y`" or "Don't edit `PATH`" is offered an expectation, and takes it
    if there is no terminal to ask on. Add the same text again to change the options.

    \b
    Example:
      moodloop rules add 'Never use `git stash`.' --on-breach block
      moodloop rules add "Lint what you edit." \\
        --expect "{after: {path: 'src/**'}, then: {command: '^make lint'}}"
    """
    from moodloop.rules.rulebook import add_rule, amend_rule, rule_saying
    from moodloop.sense.instructions.plain_forms import plain_expectation
    from moodloop.store.expectations import parse_expectation
    from moodloop.store.rules import Trigger

    if no_expect and (expect is not None or on_breach):
        raise click.UsageError("--no-expect goes with neither --expect nor --on-breach")
    home, scope = home_for_a_person(), resolve_scope(scope)
    earlier = rule_saying(home, text, scope)
    fields: dict[str, Any] = {"on_breach": on_breach} if on_breach else {}
    chosen = None if expect is None else parse_expectation(expect)
    is_settled = earlier and (earlier.meta.expect or (earlier.meta.no_expect and not on_breach))
    if offered := chosen or (None if no_expect or is_settled else plain_expectation(text)):
        _show(home, offered, scope)
        asks = not (chosen or on_breach or yes) and sys.stdin.isatty() and sys.stdout.isatty()
        no_expect = asks and not click.confirm("Check the agent's steps for this?", default=True)
        fields |= {"expect": offered, "no_expect": False}
    if no_expect:
        fields = {"expect": None, "on_breach": "remind", "no_expect": True}

    trigger = Trigger(command=on["on_command"], path=on["on_path"], event=on["on_event"]) if any(on.values()) else None
    if earlier and fields and not trigger:
        rule = amend_rule(home, earlier.id, **fields)
    else:
        rule = add_rule(home, text, scope, trigger, **fields)
    is_changed = earlier and earlier.text != rule.text
    say(f"Changed rule {rule.id}." if is_changed else f"Added {rule.id} as a rule for {scope_name(rule.scope)}.")
    if rule.meta.expect:
        print_on_breach(rule.meta.expect, rule.meta.on_breach)
        if offered and not (chosen or on_breach or asks):
            say("To do without the expectation, add the rule again with --no-expect.", dim=True)
    say_when_rules_arrive()
    say_when_block_holds(home, rule)


def _show(home: Home, expectation: "Expectation", scope: str) -> None:
    """Prints the expectation and its backtest. Raises MoodloopError if it cannot be used."""
    from moodloop.propose.expectation_text import expectation_backtest
    from moodloop.propose.trial import Trials, looseness_of
    from moodloop.sense.pattern_checks import check_expectation
    from moodloop.store.config import load_config
    from moodloop.store.signals import open_store

    check_expectation(expectation)
    try:
        with open_store(home) as store:
            print_markdown(expectation_backtest(Trials(store, load_config(home)), expectation, scope))
    except MoodloopError as error:  # a rule can be added whatever state the settings and the history are in
        say(f"Expectation: {expectation.sentence()}")
        warn(f"it could not be tried on your history: {error}")
    click.echo()
    warn(*filter(None, [looseness_of(expectation)]))
