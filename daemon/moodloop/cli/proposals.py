"""`list` and `show`, and how a proposal looks in the terminal."""

from typing import TYPE_CHECKING, Any

import click

from moodloop.cli.inside import as_typed
from moodloop.cli.options import all_option, any_id_argument, applies_in, project_in_words, project_option
from moodloop.cli.output import json_option, print_json, print_markdown, say, short_path, warn
from moodloop.cli.rule_view import line_as_json, only_for_hosts
from moodloop.cli.screen import paged
from moodloop.errors import MoodloopError
from moodloop.store.home import Home
from moodloop.store.patterns import is_shared
from moodloop.text.formatting import count, hidden_characters, scope_name, tokens
from moodloop_hook.project import USER_SCOPE

if TYPE_CHECKING:
    from moodloop.store.expectations import Expectation, OnBreach
    from moodloop.store.proposal_file import Proposal

_EFFECTS = {
    "add": "Adds this rule",
    "remind": "Adds this rule as a reminder only",
    "replace": "Replaces rule {target} with this",
    "amend": "Changes how rule {target} is checked, and keeps its words",
    "retire": "Retires rule {target}",
    "note": "Adds no rule, since this is already said",
}
_CHECKS_A_LINE = "Checks this line of your instructions, and adds no copy of it"
_ON_BREACH = {
    "count": "it is counted, and nothing is said",
    "remind": "it is counted, the agent is reminded and you are told; nothing is stopped",
    "block": "{stop}. What you ask for goes through, and {allow} lifts it for a session",
}


@click.command()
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
        with paged():
            print_queue(proposals)
        if status == "pending":
            say("Go through them with `moodloop review`, or read one with `moodloop show ID`.")
    elif status in ("pending", "all"):
        print_empty_queue(project, len(found.all))
    else:
        say(f"No {status} proposals.")
    warn(*found.broken.values(), *(problem for proposal in proposals for problem in proposal.unfit.values()))


@click.command()
@any_id_argument
@all_option("List all of the evidence, and quote it from the transcripts.")
@json_option
def show_command(typed: str, everything: bool, as_json: bool) -> None:
    """Show one proposal with its evidence.

    Any unique beginning of the id will do. An id of anything else is shown as `moodloop why` shows it.

    \b
    Example:
      moodloop show 3f2a --all
    """
    from moodloop.cli.ids import IN_A_SESSION, find, refuse
    from moodloop.store.proposals import load_proposals

    home = Home.from_environment()
    named = find(home, typed, "proposal", then=("rule", *IN_A_SESSION))
    if named.kind != "proposal":
        from moodloop.cli.why import explain

        if as_json:
            refuse(named, "a proposal")
        explain(home, named, everything)
        return
    proposal = with_current_backtest(home, load_proposals(home).find(named.id))
    if as_json:
        more = {"evidence": _evidence_as_json(home, proposal)} if everything else {}
        print_json(_as_json(proposal) | {"body": proposal.body.strip()} | more)
    else:
        _print_proposal(home, proposal, everything)


@paged()
def _print_proposal(home: Home, proposal: "Proposal", everything: bool) -> None:
    if everything:
        _print_with_all_evidence(home, proposal)
    else:
        print_markdown(proposal.body)
        if proposal.meta.signals:
            say(
                f"\n`moodloop show {proposal.id} --all` lists all of the evidence, and quotes the transcripts.",
                dim=True,
            )
    click.echo()
    say(proposal.status + (f": {proposal.meta.reason}" if proposal.meta.reason else ""), "Status     ")
    say(_scope_in_words(proposal.scope) + only_for_hosts(proposal.meta.for_line), "Scope      ")
    if proposal.meta.trigger:
        say(f"when {proposal.meta.trigger}", "Reminder   ")
    if proposal.meta.expect:
        say(proposal.meta.expect.sentence(), "Expects    ")
    say(short_path(proposal.path), "File       ")
    warn(*proposal.unfit.values())


def _print_with_all_evidence(home: Home, proposal: "Proposal") -> None:
    from moodloop.cli.evidence import evidence_of, print_signals
    from moodloop.store.config import load_config
    from moodloop.store.documents import with_section
    from moodloop.store.proposal_file import SECTIONS
    from moodloop.store.signals import open_store

    with open_store(home) as store:
        signals = evidence_of(store, proposal)
        is_replaced = signals and "evidence" not in proposal.edited_parts
        whole = f"All that is on record: {count(len(signals), 'signal')}."
        print_markdown(with_section(proposal.body, SECTIONS["evidence"], whole) if is_replaced else proposal.body)
        print_signals(store, load_config(home), signals)


def _evidence_as_json(home: Home, proposal: "Proposal") -> list[dict[str, str]]:
    from moodloop.cli.evidence import evidence_of, gist
    from moodloop.store.signals import open_store

    with open_store(home) as store:
        return [
            {name: getattr(signal, name) for name in ("id", "session_id", "turn_id")}
            | {"timestamp": signal.timestamp.isoformat(), "summary": gist(signal)}
            for signal in evidence_of(store, proposal)
        ]


def with_current_backtest(home: Home, proposal: "Proposal") -> "Proposal":
    """The proposal, with a new backtest if the person has edited its expectation."""
    if "expect" not in proposal.edited_parts:
        return proposal
    from moodloop.propose.expectation_text import follow_edit

    try:
        return follow_edit(home, proposal)
    except MoodloopError as error:  # broken settings keep nobody from reading or deciding
        warn(f"its backtest is from before your edit: {error}")
        return proposal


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
        "expect": meta.expect and meta.expect.plain,
        "expectation": meta.expect and meta.expect.sentence(),
        "on_breach": meta.on_breach,
        "for_line": line_as_json(meta.for_line),
    }


def print_queue(proposals: "list[Proposal]") -> None:
    for proposal in proposals:
        meta = proposal.meta
        say(proposal.title, f"{proposal.id}  ", bold=True)
        indent = " " * (len(proposal.id) + 2)
        say(proposal.rule, indent)
        if meta.expect:
            say(f"Expectation: {meta.expect.sentence()}", indent, dim=True)
        basis = "you brought it up" if meta.basis == "said" else "seen in its steps"
        basis = "from the repository" if is_shared(meta.pattern) else basis
        sessions = [count(len(meta.sessions), "session")] if meta.sessions else []
        facts = [scope_name(proposal.scope), *sessions, basis, f"{meta.priority} priority"]
        if meta.until and proposal.status == "deferred":
            facts.append(f"returns {meta.until:%Y-%m-%d}")
        say(" · ".join(facts), indent, dim=True)
        click.echo()


def print_empty_queue(project: str | None, elsewhere: int) -> None:
    if elsewhere:
        say(f"No proposals are waiting for {project_in_words(project)}. Other projects have {elsewhere:,}.")
    else:
        say("No proposals are waiting. `moodloop learn` looks for some in your history.")


def _scope_in_words(scope: str) -> str:
    return "every project" if scope == USER_SCOPE else short_path(scope)


def _breach_in_words(expect: "Expectation", on_breach: "OnBreach") -> str:
    stop = "the call is denied" if expect.never or expect.before else "the turn is sent back, once"
    return f"{on_breach}: {_ON_BREACH[on_breach].format(stop=stop, allow=as_typed('allow'))}"


def print_on_breach(expect: "Expectation", on_breach: "OnBreach") -> None:
    say(_breach_in_words(expect, on_breach), "On breach  ")


def terms(proposal: "Proposal", scope: str | None = None, chosen: "OnBreach | None" = None) -> list[tuple[str, str]]:
    """All that approval commits the person to, as labels and texts.

    The first is what approval does, with the exact rule. Any that are labelled "Warning" come last.
    """
    from moodloop.rules.approval import on_breach_of

    meta, warnings = proposal.meta, []
    is_check = meta.for_line and meta.expect and meta.action == "remind"
    rows = [(_CHECKS_A_LINE if is_check else _EFFECTS[meta.action].format(target=meta.target), proposal.rule)]
    rows.append(("Scope", _scope_in_words(scope or proposal.scope) + only_for_hosts(meta.for_line)))
    if meta.for_line:
        rows.append(("Line", f"{short_path(meta.for_line.file)}:{meta.for_line.number}"))
    if meta.action in ("add", "replace"):
        rows.append(("Size", f"about {count(tokens(proposal.rule), 'token')} in each session"))
    if meta.trigger:
        rows.append(("Reminder", f"when {meta.trigger}"))
    if meta.expect and meta.action not in ("note", "retire"):
        on_breach = on_breach_of(proposal, chosen or ("block" if proposal.is_binding else None))
        rows += [("Expects", meta.expect.sentence()), ("On breach", _breach_in_words(meta.expect, on_breach))]
        if meta.on_breach != on_breach and not chosen:
            warnings.append(
                "its file says `on_breach: block`, but only --on-breach block, or b in `moodloop review`, does that"
            )
        if proposal.edited_parts & {"rule", "expect"} == {"rule"} and proposal.status != "applied":
            warnings.append("the expectation was made for the rule as it was before your edit; see that it still fits")
    warnings += proposal.unfit.values()
    if hidden := ", ".join(hidden_characters(proposal.rule)):
        warnings.append(f"the rule holds invisible characters ({hidden}) and cannot be approved until they are removed")
    return rows + [("Warning", text) for text in warnings]


def print_terms(proposal: "Proposal", scope: str | None = None, chosen: "OnBreach | None" = None) -> None:
    """Prints the `terms`, with nothing rendered and nothing hidden."""
    (effect, rule), *rest = terms(proposal, scope, chosen)
    say(f"{effect}:")
    click.echo()
    say(rule, "    ", fg="green", bold=True)
    click.echo()
    for label, text in rest:
        if label == "Warning":
            warn(text)
        else:
            say(text, f"{label:<11}")
