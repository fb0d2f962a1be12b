"""`rules add` and `rules set`."""

import sys
from typing import TYPE_CHECKING, Any

import click

from moodloop.cli.hosts import say_when_block_holds, say_when_rules_arrive
from moodloop.cli.inside import as_typed, is_in_host
from moodloop.cli.options import home_for_a_person, ignored_yes_option, on_breach_option, resolve_scope, rule_argument
from moodloop.cli.output import print_markdown, say, warn
from moodloop.cli.proposals import print_on_breach
from moodloop.errors import MoodloopError
from moodloop.store.home import Home
from moodloop.text.formatting import scope_name

if TYPE_CHECKING:
    from moodloop.store.expectations import Expectation, OnBreach
    from moodloop.store.rules import Rule

_expect_option = click.option(
    "--expect", metavar="YAML", help="What the agent's steps must show, for the rule to count as kept."
)
_no_expect_option = click.option("--no-expect", is_flag=True, help="Give it no expectation, now or through a proposal.")


@click.command()
@click.argument("text")
@click.option("--scope", default="project", metavar="SCOPE", help="project (this one; the default), user, or a folder.")
@_expect_option
@_no_expect_option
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

    A rule such as "Never run `X`", "Use `X`, not `Y`", "Don't edit `PATH`" or "Run `X` before you commit" is offered
    an expectation, and takes it if there is no terminal to ask on. Add the same text again to change the options.

    \b
    Example:
      moodloop rules add 'Never use `git stash`.' --on-breach block
      moodloop rules add "Lint what you edit." \\
        --expect "{after: {path: 'src/**'}, then: {command: '^make lint'}}"
    """
    from moodloop.rules.rulebook import add_rule, amend_rule, rule_saying
    from moodloop.store.rules import Trigger

    home, scope = home_for_a_person(), resolve_scope(scope)
    earlier = rule_saying(home, text, scope)
    asks = not (on_breach or yes) and sys.stdin.isatty() and sys.stdout.isatty()
    fields = _checking(home, text, scope, earlier, expect, no_expect, on_breach, asks=asks)
    trigger = Trigger(command=on["on_command"], path=on["on_path"], event=on["on_event"]) if any(on.values()) else None
    if earlier and fields and not trigger:
        rule = amend_rule(home, earlier.id, **fields)
    else:
        rule = add_rule(home, text, scope, trigger, **fields)
    is_changed = earlier and earlier.text != rule.text
    say(f"Changed rule {rule.id}." if is_changed else f"Added {rule.id} as a rule for {scope_name(rule.scope)}.")
    if rule.meta.expect:
        print_on_breach(rule.meta.expect, rule.meta.on_breach)
        if not on_breach and rule.meta.on_breach != "block":
            change = f"`moodloop rules set {rule.id}`"
            say(f"{change} makes it binding with --on-breach block, and stops the counting with --no-expect.", dim=True)
    say_when_rules_arrive()
    say_when_block_holds(home, rule)


@click.command()
@rule_argument
@on_breach_option
@_expect_option
@_no_expect_option
@ignored_yes_option
def set_command(rule_id: str, **options: Any) -> None:
    """Make a rule binding, take that back, or change its expectation.

    Its words, its id and its date of approval stay.

    \b
    Example:
      moodloop rules set 3f2a --on-breach block
      moodloop rules set 3f2a --on-breach remind
      moodloop rules set 3f2a --expect "{never: {command: '^git stash'}}"
    """
    from moodloop.store.rules import load_rules

    home = home_for_a_person()
    if options["expect"] is None and not any(options.values()):
        raise click.UsageError("give --on-breach, --expect or --no-expect")
    set_checking(home, load_rules(home).find(rule_id), **options)


def set_checking(
    home: Home, rule: "Rule", on_breach: "OnBreach | None", expect: str | None = None, no_expect: bool = False
) -> None:
    """Changes how a rule in force is checked, and says what now holds."""
    from moodloop.rules.rulebook import amend_rule

    fields = _checking(home, rule.rule, rule.scope, rule, expect, no_expect, on_breach)
    rule = amend_rule(home, rule.id, **fields)
    say(f"Changed rule {rule.id}." + ("" if rule.meta.expect else " It has no expectation, so no steps are counted."))
    if rule.meta.expect:
        say(rule.meta.expect.sentence(), "Expects    ")
        print_on_breach(rule.meta.expect, rule.meta.on_breach)
    if rule.blocks and is_in_host():
        say(f"{as_typed(f'approve {rule.id} --on-breach remind')} ends the block.")
    say_when_block_holds(home, rule)


def _checking(
    home: Home,
    text: str,
    scope: str,
    earlier: "Rule | None",
    expect: str | None,
    no_expect: bool,
    on_breach: "OnBreach | None",
    asks: bool = False,
) -> dict[str, Any]:
    """The fields that the options set. A rule with no expectation is offered that of its plain form, if it has one."""
    from moodloop.sense.instructions.plain_forms import plain_expectation
    from moodloop.store.expectations import parse_expectation

    if no_expect and (expect is not None or on_breach):
        raise click.UsageError("--no-expect goes with neither --expect nor --on-breach")
    fields: dict[str, Any] = {"on_breach": on_breach} if on_breach else {}
    chosen = None if expect is None else parse_expectation(expect)
    is_settled = earlier and (earlier.meta.expect or earlier.unfit or (earlier.meta.no_expect and not on_breach))
    if offered := chosen or (None if no_expect or is_settled else plain_expectation(text)):
        _show(home, offered, scope)
        no_expect = asks and not chosen and not click.confirm("Check the agent's steps for this?", default=True)
        fields |= {"expect": offered, "no_expect": False}
    return {"expect": None, "on_breach": "remind", "no_expect": True} if no_expect else fields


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
