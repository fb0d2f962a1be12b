"""`mood proposals`, `mood approve` and `mood reject`.

A host has no way to ask "are you sure?", so each session remembers what it was shown, as digests.
"""

import json
import os
from typing import TYPE_CHECKING, Any

import click

from moodloop.cli import options
from moodloop.cli.decide import outcome_of, proposal_to_approve, say_if_binding, say_outcome, show_and_approve
from moodloop.cli.inside import IN_A_TERMINAL, as_typed, home_for_a_decision, is_in_host, session_file
from moodloop.cli.options import applies_in, on_breach_option, undecided_argument
from moodloop.cli.output import json_option, print_json, say, warn
from moodloop.cli.proposals import terms
from moodloop.cli.write_rules import set_checking
from moodloop.errors import MoodloopError
from moodloop.store.files import write_atomically
from moodloop.store.home import Home
from moodloop.text.formatting import one_line, scope_name, visible
from moodloop_hook.quick_json import read_object

if TYPE_CHECKING:
    from moodloop.store.expectations import OnBreach
    from moodloop.store.proposal_file import Proposal

_SHOWN = "shown.json"
_IN_FULL, _BY_TITLE = 3, 7  # proposals in a host's answer
_ROWS, _COLUMNS = 8, 60  # of a rule that stays on a small screen with the rest of its approval
_TERMS = {"rule", "scope", "action", "trigger", "expect", "on_breach"}


@click.command()
@click.argument("proposal_id", metavar="[ID]", required=False, callback=options.proposal_id)
@json_option
def proposals_command(proposal_id: str | None, as_json: bool) -> None:
    """List the waiting proposals, or show one.

    \b
    Example:
      moodloop mood proposals
    """
    from moodloop.cli.ids import proposal_of
    from moodloop.store.proposals import load_proposals

    home = Home.from_environment()
    queue = load_proposals(home, "pending")
    found = [proposal_of(home, proposal_id)] if proposal_id else queue.all
    found = sorted(found, key=lambda proposal: not applies_in(proposal.scope, os.getcwd()))
    if as_json:
        print_json([proposal_as_json(proposal) for proposal in found])
    elif not found:
        say("No proposal is waiting.")
    elif len(found) == 1:
        say(one_line(found[0].title), f"{found[0].id}  ")
        offer(home, found[0])
    else:
        _print_list(home, found)
    warn(*queue.broken.values())


def _print_list(home: Home, proposals: "list[Proposal]") -> None:
    """In a host the best comes last, since it is the top of a long answer that scrolls away."""
    in_full, rest = (proposals[:_IN_FULL][::-1], proposals[_IN_FULL:]) if is_in_host() else (proposals, [])
    if unlisted := rest[_BY_TITLE:]:
        say(f"In a terminal, `moodloop review` has {len(unlisted):,} more.")
    for proposal in reversed(rest[:_BY_TITLE]):
        say(one_line(proposal.title, 58), f"{proposal.id}  ")
    for proposal in in_full:
        (effect, rule), *others = terms(proposal)
        indent = " " * (len(proposal.id) + 2)
        if rest or proposal is not in_full[0]:
            click.echo()
        say(f"{effect} ({scope_name(proposal.scope)}):", f"{proposal.id}  ")
        say(rule, indent, bold=True)
        for label, text in others:
            if label in ("Reminder", "Expects", "Warning"):
                say(f"{label}: {text}", indent, dim=True)
    _note_shown(home, in_full)
    click.echo()
    say(f"To decide, type {as_typed('approve ID').removesuffix(IN_A_TERMINAL)} or {as_typed('reject ID')}.")
    if rest:
        say(f"{as_typed('proposals ID')} shows one in full.")


def offer(home: Home, proposal: "Proposal", on_breach: "OnBreach | None" = None) -> None:
    """Prints what approval commits the person to, and the command that does it."""
    rows = terms(proposal, None, on_breach)
    say(f"{rows[0][0]}:")
    _print_terms(rows)
    _note_shown(home, [proposal])
    if proposal.status != "pending":
        say(proposal.status + (f": {proposal.meta.reason}" if proposal.meta.reason else ""), "Status     ")
    if proposal.status == "applied":
        return
    choice = f" --on-breach {on_breach or 'block'}" if on_breach or proposal.is_binding else ""
    say(f"To approve it, type {as_typed(f'approve {proposal.id}{choice}')}.")


def proposal_as_json(proposal: "Proposal") -> dict[str, object]:
    from moodloop.rules.approval import digest_of_terms

    (effect, rule), *others = terms(proposal)
    rows = [f"{label}: {text}" for label, text in others if label != "Size"]  # a dialog has room for about 8 lines
    return {
        "id": proposal.id,
        "title": one_line(proposal.title),
        "text": visible("\n".join([f"{effect}:", rule, "", *rows])),
        "seen": digest_of_terms(proposal),
        "can_block": bool(proposal.meta.expect) and proposal.meta.action not in ("note", "retire"),
        "must_block": proposal.is_binding,
    }


@click.command()
@undecided_argument
@on_breach_option
@click.option("--seen", metavar="DIGEST", help="Refuse if it has changed since `proposals --json` gave this.")
@click.option("--yes", "-y", is_flag=True, help="In a terminal, do not ask for confirmation.")
def approve_command(proposal_id: str, on_breach: Any, seen: str | None, yes: bool) -> None:
    """Make a proposal a rule.

    Its exact text is shown. For a rule in force, --on-breach changes what a breach does.

    \b
    Example:
      moodloop mood approve 3f2a
    """
    from moodloop.rules.approval import digest_of_terms
    from moodloop.rules.typed import settle_proposals
    from moodloop.store.rules import rule_like

    home = home_for_a_decision(proposal_id)
    if not (proposal := proposal_to_approve(home, proposal_id, on_breach)):
        return
    if seen is not None and seen != digest_of_terms(proposal):
        raise MoodloopError(f"{proposal.id} has changed since you saw it, so it was not approved; look at it again")
    if proposal.meta.action == "add" and (rule := rule_like(home, proposal.rule, proposal.scope)):
        settle_proposals(home, rule)
        say(f"Rule {rule.id} says this already, so nothing was added:")
        say(rule.rule, "    ")
        if on_breach:
            set_checking(home, rule, on_breach)
    elif not is_in_host():
        show_and_approve(home, proposal, on_breach, yes)
    elif seen or not _must_be_shown_first(home, proposal):
        _approve(home, proposal, on_breach)
    else:
        say(f"Not approved yet: you have not been shown {proposal.id} as it is now.")
        offer(home, proposal, on_breach)


def _approve(home: Home, proposal: "Proposal", on_breach: "OnBreach | None") -> None:
    from moodloop.rules.approval import approve

    approved = approve(home, proposal, on_breach=on_breach)
    say(outcome_of(approved))
    rows = terms(proposal, None, on_breach)
    if approved.meta.action in ("remind", "replace"):
        say(f"{rows[0][0]}:")
    _print_terms(rows)
    say_if_binding(home, approved)
    if approved.meta.action in ("add", "replace") and applies_in(approved.scope, os.getcwd()):
        say("The agent gets it with your next message.")
    if approved.meta.action in ("add", "remind", "replace"):
        aim = "To end it" if approved.meta.action == "replace" else "To undo"  # the old rule does not come back
        say(f"{aim}, type {as_typed(f'retire {approved.id}')}.")


@click.command(context_settings={"ignore_unknown_options": True})
@undecided_argument
@click.argument("reason", nargs=-1)
def reject_command(proposal_id: str, reason: tuple[str, ...]) -> None:
    """Turn a proposal down for good.

    \b
    Example:
      moodloop mood reject 3f2a CI already catches this
    """
    from moodloop.rules.approval import find_proposal, reject
    from moodloop.text.redact import redact

    home = home_for_a_decision(proposal_id)
    rejected = reject(home, find_proposal(home, proposal_id), redact(" ".join(reason)))
    say_outcome(home, rejected)
    say(one_line(rejected.rule, 130), "    ")


def _print_terms(rows: list[tuple[str, str]]) -> None:
    """Prints the rule and the rest of its terms in few lines, since a host shows few."""
    (_, rule), *others = rows
    say(rule, "    ", fg="green", bold=True)
    for label, text in others:
        if label != "Size":
            say(text, f"{label:<11}")


def _note_shown(home: Home, proposals: "list[Proposal]") -> None:
    from moodloop.rules.approval import digest_of_terms

    if is_in_host():
        path, digests = session_file(home, _SHOWN), {proposal.id: digest_of_terms(proposal) for proposal in proposals}
        write_atomically(path, json.dumps(read_object(str(path)) | digests))


def _must_be_shown_first(home: Home, proposal: "Proposal") -> bool:
    """Whether it has changed since this session was shown it or, if it never was, is edited or would scroll away."""
    from moodloop.rules.approval import digest_of_terms

    if shown := read_object(str(session_file(home, _SHOWN))).get(proposal.id):
        return bool(shown != digest_of_terms(proposal))
    rows = sum(len(line) // _COLUMNS + 1 for line in proposal.rule.split("\n"))
    return rows > _ROWS or not _TERMS.isdisjoint(proposal.edited_parts)
