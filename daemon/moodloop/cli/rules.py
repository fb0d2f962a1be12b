"""`rules`, `retire` and `why`."""

from typing import TYPE_CHECKING

import click

from moodloop.cli.decide import reason_option
from moodloop.cli.options import (
    applies_in,
    home_for_a_person,
    ignored_yes_option,
    project_option,
    rule_argument,
)
from moodloop.cli.output import json_option, print_json, say, short_path, warn
from moodloop.cli.rule_view import print_verdict, verdict_as_json
from moodloop.cli.write_rules import add_command, set_command
from moodloop.errors import MoodloopError
from moodloop.store.home import Home
from moodloop.text.formatting import count, one_line, scope_name
from moodloop_hook.project import USER_SCOPE

if TYPE_CHECKING:
    from moodloop.measure.rule_verdict import RuleVerdict
    from moodloop.store.expectations import Expectation
    from moodloop.store.records import Signal
    from moodloop.store.rules import Rule

_LATEST_BREACHES = 5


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
    verdicts = _verdicts(home, rules)
    if as_json:
        print_json([_as_json(rule, verdicts[rule.id]) for rule in rules])
    elif found.active and not rules:
        say(f"No rules apply in {project}. Other projects have {len(found.active):,}.")
    elif not rules:
        say("No rules yet. Approve a proposal with `moodloop review`, or write one with `moodloop rules add`.")
    else:
        for rule in rules:
            _print_rule(rule, verdicts[rule.id])
            click.echo()
    warn(*found.problems)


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


@click.command()
@rule_argument
def why_command(rule_id: str) -> None:
    """Trace a rule back to its evidence, and list its latest breaches.

    \b
    Example:
      moodloop why 3f2a
    """
    home = Home.from_environment()
    rule = _find_rule(home, rule_id)
    _print_rule(rule, _verdicts(home, [rule])[rule.id])
    click.echo()
    say(f"{rule.meta.approved:%Y-%m-%d}" + (f": {rule.meta.reason}" if rule.meta.reason else ""), "Approved  ")
    if rule.meta.retired:
        say(f"{rule.meta.retired:%Y-%m-%d}: {rule.meta.retired_reason}".removesuffix(": "), "Retired   ")
    _print_evidence(home, rule)
    if rule.meta.expect:
        _print_breaches(home, rule, rule.meta.expect)
    warn(*rule.unfit.values())


def _print_breaches(home: Home, rule: "Rule", expect: "Expectation") -> None:
    from moodloop.capture.replay import Replay
    from moodloop.store.config import load_config
    from moodloop.store.records import Tally
    from moodloop.store.signals import open_store

    key, approved, retired = expect.key, rule.meta.approved, rule.meta.retired
    with open_store(home) as store:
        replay = Replay(store, load_config(home))
        broken = (tally for tally in store.signals(Tally) if key in tally.broken)
        in_scope = (tally for tally in broken if rule.scope in (USER_SCOPE, tally.project))
        breaches = [tally for tally in in_scope if not retired or tally.timestamp < retired][-_LATEST_BREACHES:]
        click.echo()
        say("Latest breaches" if breaches else "No breach is on record.", bold=True)
        for tally in reversed(breaches):
            did = replay.step_of(tally, expect)
            early = " (before approval)" if tally.timestamp < approved else ""
            when = f"  {tally.timestamp:%Y-%m-%d %H:%M}  "
            say((did or "its transcript is no longer at hand") + early, when)
            say(f"{tally.host} session {tally.session_id}", "    ", dim=True)
            say(f"turn {tally.turn_id}, step {tally.broken[key]}", "    ", dim=True)


def _print_evidence(home: Home, rule: "Rule") -> None:
    from moodloop.store.cursors import load_cursors
    from moodloop.store.index import SIGNAL_FILES
    from moodloop.store.proposals import load_proposals
    from moodloop.store.signals import open_store

    proposal = next((proposal for proposal in load_proposals(home).all if proposal.id == rule.id), None)
    if not proposal:
        say("none: you wrote this rule yourself, or its proposal was deleted", "Proposal  ")
        return
    say(f"{proposal.title} ({proposal.meta.created:%Y-%m-%d})\n{short_path(proposal.path)}", "Proposal  ")

    with open_store(home) as store:
        transcripts = {cursor.session_id: path for path, cursor in load_cursors(store).items()}
        signals = [found for each in proposal.meta.signals for kind in SIGNAL_FILES if (found := store.get(kind, each))]
    say(f"{count(len(signals), 'signal')} from {count(len(proposal.meta.sessions), 'session')}", "Evidence  ")
    sessions: dict[str, list[Signal]] = {}
    for signal in sorted(signals, key=lambda signal: signal.timestamp):
        sessions.setdefault(signal.session_id, []).append(signal)
    for session_id, of_session in sessions.items():
        click.echo()
        say(f"{of_session[0].host} session {session_id}", bold=True)
        if session_id in transcripts:
            say(short_path(transcripts[session_id]), dim=True)
        for signal in of_session:
            say(f"{signal.timestamp:%Y-%m-%d %H:%M}  turn {signal.turn_id}", "  ", dim=True)
            say(f"{_gist(signal)} (signal {signal.id})", "    ")


def _find_rule(home: Home, prefix: str) -> "Rule":
    """The rule whose id begins so. A proposal's id gets an error of its own, since people ask why of those too."""
    from moodloop.store.proposals import load_proposals
    from moodloop.store.rules import load_rules

    try:
        return load_rules(home).find(prefix)
    except MoodloopError as error:
        undecided = (each.id for each in load_proposals(home, "pending", "deferred", "rejected").all)
        if prefix and (found := next((id_ for id_ in undecided if id_.startswith(prefix.lower())), None)):
            raise MoodloopError(f"{found} is still a proposal; `moodloop show {found}` has its evidence") from error
        raise


def _gist(signal: "Signal") -> str:
    from moodloop.sense.display import describe
    from moodloop.store.records import Instruction, Quality, Rating, Reading, Tally

    match signal:
        case Reading():
            seen = [describe(finding) for finding in signal.findings] + ["paradox"] * signal.paradox
            return "; ".join(seen) or "high desperation"
        case Rating():
            return f"rated {signal.rating}/10: " + (
                f"“{signal.excerpt}”" if signal.excerpt else signal.sentiment_summary
            )
        case Instruction(excerpt=str(excerpt)):
            return f"you said: “{excerpt}”"
        case Quality():
            return f"{signal.file}: {', '.join(sorted({violation.check for violation in signal.violations}))}"
        case Tally():
            return "a breach"
    return "an instruction, whose words were not kept"


def _verdicts(home: Home, rules: "list[Rule]") -> "dict[str, RuleVerdict]":
    if not rules:
        return {}
    from moodloop.capture.counting import count_turns
    from moodloop.measure.verdicts import verdicts
    from moodloop.sense.labelling import labelled_history
    from moodloop.store.config import load_config
    from moodloop.store.signals import open_store

    warn(*count_turns(home, load_config(home)))
    with open_store(home) as store:
        return verdicts(home, labelled_history(store), rules)


def _print_rule(rule: "Rule", verdict: "RuleVerdict") -> None:
    indent = " " * (len(rule.id) + 2)
    say(rule.rule, f"{rule.id}  ", bold=True)
    facts = [scope_name(rule.scope)]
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
        "approved": rule.meta.approved.isoformat(),
        "trigger": rule.meta.trigger and rule.meta.trigger.model_dump(exclude_none=True),
    }
