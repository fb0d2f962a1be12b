"""`mood rule`, `mood rules` and `mood retire`."""

import os

import click

from moodloop.cli.hosts import say_when_rules_arrive
from moodloop.cli.inside import as_typed, hand_over, home_for_a_decision, is_in_host, session_meant
from moodloop.cli.mood_proposals import offer, proposal_as_json
from moodloop.cli.options import applies_in, resolve_scope, rule_argument
from moodloop.cli.output import json_option, print_json, say, short_path, warn
from moodloop.cli.proposals import print_on_breach
from moodloop.cli.rules import retire_command as retire_in_a_terminal
from moodloop.errors import MoodloopError
from moodloop.rules.guard import may_decide
from moodloop.store.home import Home
from moodloop.text.formatting import count, scope_name
from moodloop_hook.commands import SESSION_VARIABLE

# Whatever follows the rule's first word belongs to the rule, such as "--force".
_VERBATIM = {"ignore_unknown_options": True, "allow_interspersed_args": False, "help_option_names": ["--help"]}


@click.command(context_settings=_VERBATIM)
@click.argument("words", metavar="[TEXT]", nargs=-1)
@json_option
def rule_command(words: tuple[str, ...], as_json: bool) -> None:
    """Make TEXT a rule for this project, at once.

    With no TEXT, it words your last correction as a proposal and shows it. Unless a person is known to have typed
    the command, TEXT becomes a proposal too.

    \b
    Example:
      moodloop mood rule 'Never run git push --force.'
    """
    from moodloop.rules.typed import rule_text
    from moodloop.store.rules import rule_like

    home, typed = Home.from_environment(), " ".join(words)
    if not typed.strip():
        _propose_last_correction(home, as_json)
        return
    if as_json:
        raise click.UsageError("--json goes only with no TEXT")
    text, scope = rule_text(typed), _project()
    if earlier := rule_like(home, text, scope):
        say(f"Rule {earlier.id} for {scope_name(earlier.scope)} says this already, so nothing was added:")
        say(earlier.rule, "    ")
    elif may_decide():
        _add(home, text, scope)
    else:
        _propose(home, text, scope)


def _project() -> str:
    try:
        return resolve_scope("project")
    except MoodloopError as error:
        raise MoodloopError(
            f"{short_path(os.getcwd())} is not a project, so nothing was saved. Work in the project's own folder, or "
            "make a rule for every project in a terminal: `moodloop rules add --scope user TEXT`"
        ) from error


def _add(home: Home, text: str, scope: str) -> None:
    from moodloop.propose.expecting import expectation_as_asked
    from moodloop.rules.rulebook import add_rule
    from moodloop.rules.typed import settle_proposals

    rule = add_rule(home, text, scope, expect=expectation_as_asked(text))
    say(f"Added {rule.id} as a rule for {scope_name(rule.scope)}:")
    say(rule.rule, "    ", fg="green", bold=True)
    if rule.meta.expect:
        say(rule.meta.expect.sentence(), "Expects    ")
        print_on_breach(rule.meta.expect, rule.meta.on_breach)
        say(f"{as_typed(f'approve {rule.id} --on-breach block')} makes it binding.")
    for proposal in settle_proposals(home, rule):
        say(f"Proposal {proposal.id} asked for the same, and no longer waits.")
    if is_in_host():
        say("The agent gets it with your next message.")
    else:
        say_when_rules_arrive()
    say(f"To undo, type {as_typed(f'retire {rule.id}')}.")


def _propose(home: Home, text: str, scope: str) -> None:
    from moodloop.propose.requested import propose_rule
    from moodloop.store.config import load_config
    from moodloop.store.signals import open_store

    with open_store(home) as store:
        proposal = propose_rule(store, load_config(home), text, scope, os.environ.get(SESSION_VARIABLE, ""))
    why = "this session cannot show who typed a command" if is_in_host() else "this is an agent's shell"
    say(f"No rule was made: only a person decides, and {why}. It is waiting as proposal {proposal.id}.")
    offer(home, proposal)


def _propose_last_correction(home: Home, as_json: bool) -> None:
    from moodloop.deliver.prepared import paused_sessions
    from moodloop.propose.requested import propose_last_correction
    from moodloop.store.config import load_config
    from moodloop.store.signals import open_store

    config, session_id = load_config(home), session_meant(home, None)
    if config.analytics is False or session_id in paused_sessions(home):
        why = "analytics are off" if config.analytics is False else "mood is off in this session"
        raise MoodloopError(f"{why}, so no correction of yours is on record. Type {as_typed('rule TEXT')}.")
    with open_store(home) as store:
        proposal = propose_last_correction(store, config, session_id)
    if as_json:
        print_json(proposal_as_json(proposal))
        return
    say(f"Your last correction is proposal {proposal.id}. It is no rule yet.")
    offer(home, proposal)
    say(f"For other words, type {as_typed('rule TEXT')}, and {as_typed(f'reject {proposal.id}')}.")


@click.command()
def rules_command() -> None:
    """List the rules in force in this project.

    \b
    Example:
      moodloop mood rules
    """
    from moodloop.store.rules import load_rules

    found = load_rules(Home.from_environment())
    here = [rule for rule in found.active if applies_in(rule.scope, os.getcwd())]
    for rule in here:
        facts = [scope_name(rule.scope)]
        if rule.meta.expect:
            facts.append(f"on breach: {rule.meta.on_breach}")
        if rule.meta.reminder_only:
            facts.append("only as a reminder")
        say(f"{rule.rule} ({'; '.join(facts)})", f"{rule.id}  ")
    if here:
        say(f"To end one, type {as_typed('retire ID')}.")
    else:
        say(f"No rule applies here. {as_typed('rule TEXT')} makes one.")
    if elsewhere := len(found.active) - len(here):
        say(f"Other projects have {count(elsewhere, 'rule')}.")
    warn(*found.problems)


@click.command()
@rule_argument
def retire_command(rule_id: str) -> None:
    """Stop delivering a rule.

    \b
    Example:
      moodloop mood retire 3f2a
    """
    home_for_a_decision(rule_id)
    hand_over(retire_in_a_terminal, rule_id)
