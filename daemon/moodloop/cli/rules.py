"""`rules` and `retire`."""

from typing import TYPE_CHECKING

import click

from moodloop.cli.decide import reason_option
from moodloop.cli.options import (
    applies_in,
    home_for_a_person,
    ignored_yes_option,
    project_in_words,
    project_option,
    rule_argument,
)
from moodloop.cli.output import json_option, print_json, say, short_path, warn
from moodloop.cli.rule_view import line_as_json, only_for_hosts, print_verdict, verdict_as_json
from moodloop.cli.write_rules import add_command, set_command
from moodloop.store.home import Home
from moodloop.text.formatting import one_line, scope_name

if TYPE_CHECKING:
    from moodloop.measure.rule_verdict import RuleVerdict
    from moodloop.store.rules import Rule


@click.group(invoke_without_command=True)
@project_option
@json_option
@click.pass_context
def rules_command(ctx: click.Context, project: str | None, as_json: bool) -> None:
    """List the rules in force, and whether each is helping.

    \b
    Example:
      moodloop rules --project .
    """
    if ctx.invoked_subcommand:
        return
    from moodloop.store.rules import load_rules

    home = Home.from_environment()
    found = load_rules(home)
    rules = [rule for rule in found.active if applies_in(rule.scope, project)]
    verdicts = rule_verdicts(home, rules)
    if as_json:
        print_json([_as_json(rule, verdicts[rule.id]) for rule in rules])
    elif found.active and not rules:
        say(f"No rules apply in {project_in_words(project)}. Other projects have {len(found.active):,}.")
    elif not rules:
        say("No rules yet. Approve a proposal with `moodloop review`, or write one with `moodloop rules add`.")
    else:
        for rule in rules:
            print_rule(rule, verdicts[rule.id])
            click.echo()
        _warn_of_idle_blocks(rules)
    warn(*found.problems)


def _warn_of_idle_blocks(rules: "list[Rule]") -> None:
    from moodloop.cli.hosts import connected_hosts
    from moodloop.hosts.blocking import missing_step

    binding = [rule for rule in rules if rule.blocks]
    hosts = connected_hosts() if binding else []
    for rule in binding:
        for host in hosts:
            if step := missing_step(host, rule):
                warn(f"rule {rule.id} cannot block in {host.title} yet: {step}")


rules_command.add_command(add_command)
rules_command.add_command(set_command)


@click.command()
@rule_argument
@reason_option
@ignored_yes_option
def retire_command(rule_id: str, reason: str) -> None:
    """Stop delivering a rule.

    Its file moves to rules/retired/. Approving its proposal again brings it back.

    \b
    Example:
      moodloop retire 3f2a --reason "the linter enforces this now"
    """
    from moodloop.deliver.export import files_holding
    from moodloop.rules.rulebook import retire

    home = home_for_a_person()
    rule = retire(home, rule_id, reason)
    say(f"Retired {rule.id}: {one_line(rule.rule, 60)}")
    for file in files_holding(home, rule):
        say(f"It still stands in {short_path(file)}. `moodloop export` takes it out.")


def rule_verdicts(home: Home, rules: "list[Rule]") -> "dict[str, RuleVerdict]":
    if not rules:
        return {}
    from moodloop.measure.stored_verdicts import stored_verdicts
    from moodloop.store.config import load_config
    from moodloop.store.signals import open_store

    config = load_config(home)
    with open_store(home) as store:
        if stored := stored_verdicts(store, config, rules):
            return stored
        from moodloop.measure.verdicts import fresh_verdicts
        from moodloop.sense.history import History

        verdicts, problems = fresh_verdicts(History(store), config, rules)
    warn(*problems)
    return verdicts


def print_rule(rule: "Rule", verdict: "RuleVerdict") -> None:
    indent = " " * (len(rule.id) + 2)
    say(rule.rule, f"{rule.id}  ", bold=True)
    facts = [scope_name(rule.scope) + only_for_hosts(rule.meta.for_line)]
    if rule.meta.for_line:
        facts.append(f"checks a line of {short_path(rule.meta.for_line.file)}")
    if rule.meta.trigger:
        facts.append(f"{'only as a reminder' if rule.meta.reminder_only else 'reminder'} when {rule.meta.trigger}")
    say(" · ".join(facts), indent, dim=True)
    print_verdict(rule, verdict)


def _as_json(rule: "Rule", verdict: "RuleVerdict") -> dict[str, object]:
    return {
        "id": rule.id,
        "rule": rule.rule,
        "scope": rule.scope,
        "path": str(rule.path),
        **verdict_as_json(rule, verdict),
        "for_line": line_as_json(rule.meta.for_line),
        "approved": rule.meta.approved.isoformat(),
        "trigger": rule.meta.trigger and rule.meta.trigger.model_dump(exclude_none=True),
    }
