"""`list` and `show`."""

from typing import TYPE_CHECKING, Any

import click

from moodloop.cli.options import applies_in, project_option, proposal_argument
from moodloop.cli.output import json_option, print_json, say, short_path, warn
from moodloop.cli.views import print_empty_queue, print_markdown, print_queue, print_scope
from moodloop.store.home import Home

if TYPE_CHECKING:
    from moodloop.store.proposal_file import Proposal


@click.command("list")
@click.option(
    "--status",
    type=click.Choice(["pending", "applied", "rejected", "deferred", "all"], case_sensitive=False),
    default="pending",
    show_default=True,
)
@project_option
@json_option
def list_command(status: Any, project: str | None, as_json: bool) -> None:
    """List proposals, best first.

    \b
    Example:
      moodloop list --project .
    """
    from moodloop.store.proposals import load_proposals

    found = load_proposals(Home.from_environment(), *([] if status == "all" else [status]))
    proposals = [proposal for proposal in found.all if applies_in(proposal.scope, project)]
    if as_json:
        print_json([_as_json(proposal) for proposal in proposals])
    elif proposals:
        print_queue(proposals)
        if status == "pending":
            say("Go through them with `moodloop review`, or read one with `moodloop show ID`.")
    elif status in ("pending", "all"):
        print_empty_queue(project, len(found.all))
    else:
        say(f"No {status} proposals.")
    for problem in found.broken.values():
        warn(problem)


@click.command("show")
@proposal_argument
@json_option
def show_command(proposal_id: str, as_json: bool) -> None:
    """Show one proposal with its evidence.

    Any unique beginning of the id will do.

    \b
    Example:
      moodloop show 3f2a
    """
    from moodloop.store.proposals import load_proposals

    proposal = load_proposals(Home.from_environment()).find(proposal_id)
    if as_json:
        print_json(_as_json(proposal) | {"body": proposal.body.strip()})
        return
    print_markdown(proposal.body)
    click.echo()
    say(proposal.status + (f": {proposal.meta.reason}" if proposal.meta.reason else ""), "Status    ")
    print_scope(proposal.scope)
    if proposal.meta.trigger:
        say(f"when {proposal.meta.trigger}", "Reminder  ")
    say(short_path(proposal.path), "File      ")


def _as_json(proposal: "Proposal") -> dict[str, object]:
    meta = proposal.meta
    return {
        "id": proposal.id,
        "status": proposal.status,
        "title": proposal.title,
        "rule": proposal.rule,
        "scope": proposal.scope,
        "basis": meta.basis,
        "sessions": meta.sessions,
        "path": str(proposal.path),
        "action": meta.action,
        "trigger": meta.trigger and meta.trigger.model_dump(exclude_none=True),
    }
