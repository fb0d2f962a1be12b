"""Proposals as they look in a terminal."""

import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from moodloop.cli.output import say, short_path, warn, width
from moodloop.text.formatting import count, hidden_characters, scope_name, tokens, visible
from moodloop_hook.project import USER_SCOPE

if TYPE_CHECKING:
    from moodloop.store.proposal_file import Proposal

_EFFECTS = {
    "add": "Adds this rule",
    "remind": "Adds this rule as a reminder only",
    "replace": "Replaces rule {target} with this",
    "retire": "Retires rule {target}",
    "note": "Adds no rule, since this is already said",
}


def print_queue(proposals: "Sequence[Proposal]") -> None:
    for proposal in proposals:
        meta = proposal.meta
        say(proposal.title, f"{proposal.id}  ", bold=True)
        indent = " " * (len(proposal.id) + 2)
        say(proposal.rule, indent)
        basis = "you brought it up" if meta.basis == "said" else "seen in its steps"
        facts = [scope_name(proposal.scope), count(len(meta.sessions), "session"), basis, f"{meta.priority} priority"]
        if meta.until and proposal.status == "deferred":
            facts.append(f"returns {meta.until:%Y-%m-%d}")
        say(" · ".join(facts), indent, dim=True)
        click.echo()


def print_empty_queue(project: str | None, elsewhere: int) -> None:
    if elsewhere:
        say(f"No proposals are waiting for {project}. Other projects have {elsewhere:,}.")
    else:
        say("No proposals are waiting. `moodloop learn` looks for some in your history.")


def print_scope(scope: str) -> None:
    say("every project" if scope == USER_SCOPE else short_path(scope), "Scope     ")


def print_terms(proposal: "Proposal", scope: str | None = None) -> None:
    """Prints everything that approval commits the person to, with nothing rendered and nothing hidden."""
    meta, scope = proposal.meta, scope or proposal.scope
    say(f"{_EFFECTS[meta.action].format(target=meta.target)}:")
    click.echo()
    say(proposal.rule, "    ", fg="green", bold=True)
    click.echo()
    print_scope(scope)
    if meta.action in ("add", "replace"):
        say(f"about {count(tokens(proposal.rule), 'token')} in each session", "Size      ")
    if meta.trigger:
        say(f"when {meta.trigger}", "Reminder  ")
    if hidden := hidden_characters(proposal.rule):
        warn(f"the rule holds invisible characters ({', '.join(hidden)}) and cannot be approved until they are removed")


def print_markdown(markdown: str) -> None:
    """Prints it rendered on a terminal, and as it is in a pipe."""
    if not sys.stdout.isatty():
        click.echo(visible(markdown).strip())
        return
    from rich.console import Console
    from rich.markdown import Markdown

    # rich would drop HTML, and with it the <U+202E> that stands for a hidden character.
    text = re.sub(r"<(?=U\+[0-9A-F]{4,5}>)", r"\\<", visible(markdown))
    Console(width=width()).print(Markdown(text, hyperlinks=False))
