"""`review`, `approve`, `reject`, `defer` and `edit`."""

import os
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from moodloop.cli.hosts import say_when_block_holds, say_when_rules_arrive
from moodloop.cli.inside import as_typed, is_in_host
from moodloop.cli.options import (
    day_option,
    home_for_a_person,
    on_breach_option,
    project_option,
    proposal_argument,
    resolve_scope,
    undecided_argument,
)
from moodloop.cli.output import confirm, say, short_path
from moodloop.cli.proposals import print_terms, with_current_backtest
from moodloop.cli.write_rules import set_checking
from moodloop.errors import MoodloopError
from moodloop.store.home import Home
from moodloop.text.formatting import scope_name

if TYPE_CHECKING:
    from moodloop.store.expectations import OnBreach
    from moodloop.store.proposal_file import Proposal

DEFER_DAYS = 14

reason_option = click.option("--reason", default="", metavar="TEXT", help="Why. It is kept with the decision.")


@click.command()
@project_option
def review_command(project: str | None) -> None:
    """Go through the pending proposals, one key each.

    Each decision is saved at once. Press ? for the keys.

    \b
    Example:
      moodloop review --project .
    """
    from moodloop.cli.review import run_review

    run_review(home_for_a_person(), project)


@click.command()
@undecided_argument
@click.option("--scope", metavar="SCOPE", help="Where it applies: user (every project), project, or a folder.")
@reason_option
@on_breach_option
@click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
def approve_command(proposal_id: str, scope: str | None, reason: str, on_breach: Any, yes: bool) -> None:
    """Make a proposal a rule, exactly as its file words it.

    For a rule in force, --on-breach does as it does for `moodloop rules set`.

    \b
    Example:
      moodloop approve 3f2a --scope user
    """
    home = home_for_a_person()
    if proposal := proposal_to_approve(home, proposal_id, on_breach):
        show_and_approve(
            home, proposal, on_breach, yes, resolve_scope(scope, proposal.scope) if scope else None, reason
        )


def proposal_to_approve(home: Home, proposal_id: str, on_breach: "OnBreach | None") -> "Proposal | None":
    """The proposal, or None if the id is that of a rule in force, which has then been given `on_breach`."""
    from moodloop.rules.approval import find_proposal, is_in_force
    from moodloop.store.rules import load_rules

    rules = load_rules(home)
    try:
        proposal = with_current_backtest(home, find_proposal(home, proposal_id))
    except MoodloopError:
        if not (on_breach and proposal_id and any(rule.id.startswith(proposal_id.lower()) for rule in rules.active)):
            raise
        set_checking(home, rules.find(proposal_id), on_breach=on_breach)  # a rule of the person's own has no proposal
        return None
    if not is_in_force(home, proposal):
        return proposal
    if on_breach:
        set_checking(home, rules.find(proposal.rule_id), on_breach=on_breach)
    else:
        say(f"{proposal.id} is already approved. `moodloop edit {proposal.rule_id}` changes its wording or scope.")
    return None


def show_and_approve(
    home: Home,
    proposal: "Proposal",
    on_breach: "OnBreach | None",
    yes: bool,
    scope: str | None = None,
    reason: str = "",
) -> None:
    from moodloop.rules.approval import approve, check_choice

    if proposal.is_binding and not yes and sys.stdin.isatty():  # the question below is then the choice
        on_breach = on_breach or "block"
    check_choice(proposal, on_breach)
    print_terms(proposal, scope, on_breach)
    click.echo()
    if not yes:
        confirm("Make it binding?" if on_breach == "block" else "Approve?")
    approved = approve(home, proposal, scope, reason, on_breach=on_breach)
    say_outcome(home, approved)
    if approved.meta.action not in ("note", "retire"):
        say_when_rules_arrive()


def say_outcome(home: Home, proposal: "Proposal", **style: Any) -> None:
    """Says what was decided, and where a rule that blocks cannot do so yet."""
    say(outcome_of(proposal), **style)
    say_if_binding(home, proposal, **style)


def say_if_binding(home: Home, proposal: "Proposal", **style: Any) -> None:
    from moodloop.store.rules import load_rules

    rule = load_rules(home).in_force(proposal.rule_id) if proposal.status == "applied" else None
    if rule and rule.blocks:
        choice = f"{rule.id} --on-breach remind"
        undo = as_typed(f"approve {choice}") if is_in_host() else f"`moodloop rules set {choice}`"
        say(f"Rule {rule.id} is binding. {as_typed('allow')} lifts it for a session, and {undo} for good.", **style)
        say_when_block_holds(home, rule)


def outcome_of(proposal: "Proposal") -> str:
    if proposal.status == "rejected":
        return f"Rejected {proposal.id}. It will not be proposed again."
    if proposal.status == "deferred":
        return f"Deferred {proposal.id} until {proposal.meta.until:%Y-%m-%d}, or until there is clearly more evidence."
    if proposal.meta.action == "retire":
        return f"Retired rule {proposal.meta.target}."
    if proposal.meta.action == "amend":
        return f"Changed rule {proposal.meta.target}."
    if proposal.meta.action == "note":
        return f"Noted {proposal.id}. No rule was added."
    return f"Approved {proposal.id} as a rule for {scope_name(proposal.scope)}."


@click.command()
@undecided_argument
@reason_option
def reject_command(proposal_id: str, reason: str) -> None:
    """Turn a proposal down for good.

    \b
    Example:
      moodloop reject 3f2a --reason "CI already catches this"
    """
    from moodloop.rules.approval import find_proposal, reject

    home = home_for_a_person()
    say_outcome(home, reject(home, find_proposal(home, proposal_id), reason))


@click.command()
@undecided_argument
@day_option("--until", help=f"When it returns. Default: in {DEFER_DAYS} days.")
def defer_command(proposal_id: str, until: datetime | None) -> None:
    """Put a proposal aside until later.

    It returns sooner if the evidence for it clearly grows.

    \b
    Example:
      moodloop defer 3f2a --until 2030-01-31
    """
    from moodloop.rules.approval import defer, find_proposal

    home = home_for_a_person()
    say_outcome(home, defer(home, find_proposal(home, proposal_id), until.astimezone() if until else default_return()))


def default_return() -> datetime:
    return datetime.now(UTC) + timedelta(days=DEFER_DAYS)


@click.command()
@proposal_argument
def edit_command(proposal_id: str) -> None:
    """Open a proposal, or the rule it became, in your editor.

    The editor is $VISUAL or $EDITOR. A file whose front matter is broken opens too.

    \b
    Example:
      moodloop edit 3f2a
    """
    from moodloop.sense.pattern_checks import check_expectation
    from moodloop.store.documents import id_in_name, pick_id
    from moodloop.store.projects import Projects
    from moodloop.store.proposals import load_proposal, load_proposals
    from moodloop.store.rules import load_rule, load_rules

    home = home_for_a_person()
    proposals, rules = load_proposals(home), load_rules(home)
    # A rule has its proposal's id, and takes its place here.
    paths = {proposal.id: proposal.path for proposal in proposals.all}
    paths |= {rule.id: rule.path for rule in rules.active}
    paths |= {id_in_name(path): path for path in (*proposals.broken, *rules.broken)}
    path = paths[pick_id(paths, proposal_id, "proposal")]
    open_in_editor(path)
    projects = Projects(home)
    is_rule = home.rules in path.parents
    edited = load_rule(path, projects) if is_rule else with_current_backtest(home, load_proposal(path, projects))
    edited.require_fit()
    if edited.meta.expect:
        check_expectation(edited.meta.expect)
    say(f"{short_path(path)} is in order.")


def open_in_editor(path: Path) -> None:
    """Waits until the person has edited the file. click's default editor would wait for ever on a pipe."""
    if not (sys.stdin.isatty() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise MoodloopError(f"there is no terminal, and $EDITOR is not set; the file to edit is {path}")
    try:
        click.edit(filename=str(path))
    except click.ClickException as error:
        raise MoodloopError(f"{error.message}. Set $EDITOR, or open {path} yourself.") from error
