"""`why`, which explains whatever an id names."""

from typing import TYPE_CHECKING

import click

from moodloop.cli.options import all_option, any_id_argument
from moodloop.cli.output import say, short_path, warn
from moodloop.cli.rules import print_rule, rule_verdicts
from moodloop.cli.screen import paged
from moodloop.store.home import Home
from moodloop.text.formatting import count, scope_name

if TYPE_CHECKING:
    from moodloop.cli.ids import Named
    from moodloop.store.config import Config
    from moodloop.store.expectations import Expectation
    from moodloop.store.proposal_file import Proposal
    from moodloop.store.rules import Rule
    from moodloop.store.signals import Store

_LATEST_BREACHES = 5


@click.command()
@any_id_argument
@all_option("Quote the transcripts for all of the evidence, not only the latest.")
def why_command(typed: str, everything: bool) -> None:
    """Show the evidence behind a rule, proposal, turn or complaint.

    ID is any id that moodloop has printed, or its start. While a transcript exists, the claim, the failing output,
    the edit and your own words are quoted from it; none of that is stored. A rule's latest breaches are listed too.

    \b
    Example:
      moodloop why 3f2a
    """
    from moodloop.cli.ids import DOCUMENTS, IN_A_SESSION, find

    home = Home.from_environment()
    explain(home, find(home, typed, *DOCUMENTS, then=IN_A_SESSION), everything)


@paged()
def explain(home: Home, named: "Named", everything: bool) -> None:
    from moodloop.store.config import load_config
    from moodloop.store.proposals import load_proposals
    from moodloop.store.rules import load_rules
    from moodloop.store.signals import open_store

    config = load_config(home)
    if named.kind == "rule":
        _explain_rule(home, config, load_rules(home).find(named.id), everything)
        return
    with open_store(home) as store:
        if named.kind == "proposal":
            _explain_proposal(store, config, load_proposals(home).find(named.id), everything)
        else:
            _explain_signals(store, config, named, everything)


def _explain_rule(home: Home, config: "Config", rule: "Rule", everything: bool) -> None:
    from moodloop.store.proposals import load_proposals
    from moodloop.store.signals import open_store

    print_rule(rule, rule_verdicts(home, [rule])[rule.id])
    click.echo()
    say(f"{rule.meta.approved:%Y-%m-%d}" + (f": {rule.meta.reason}" if rule.meta.reason else ""), "Approved  ")
    if rule.meta.retired:
        say(f"{rule.meta.retired:%Y-%m-%d}: {rule.meta.retired_reason}".removesuffix(": "), "Retired   ")
    with open_store(home) as store:
        if proposal := load_proposals(home).by_id.get(rule.id):
            say(f"{proposal.title} ({proposal.meta.created:%Y-%m-%d})\n{short_path(proposal.path)}", "Proposal  ")
            _print_evidence(store, config, proposal, everything)
        else:
            say("none: you wrote this rule yourself, or its proposal was deleted", "Proposal  ")
        if rule.meta.expect:
            _print_breaches(store, config, rule, rule.meta.expect)
    warn(*rule.unfit.values())


def _explain_proposal(store: "Store", config: "Config", proposal: "Proposal", everything: bool) -> None:
    say(proposal.title, f"{proposal.id}  ", bold=True)
    say(proposal.rule, " " * (len(proposal.id) + 2))
    click.echo()
    say(f"{proposal.status}, for {scope_name(proposal.scope)}", "Proposal  ")
    _print_evidence(store, config, proposal, everything)


def _print_evidence(store: "Store", config: "Config", proposal: "Proposal", everything: bool) -> None:
    from moodloop.cli.evidence import evidence_of, print_signals

    signals = evidence_of(store, proposal)
    sessions = {signal.session_id for signal in signals}
    say(f"{count(len(signals), 'signal')} from {count(len(sessions), 'session')}", "Evidence  ")
    print_signals(store, config, signals, "" if everything else f"why {proposal.id} --all")


def _explain_signals(store: "Store", config: "Config", named: "Named", everything: bool) -> None:
    """Prints a turn, a message or a signal, or all that stands out in a session, and the proposals that cite it."""
    from moodloop.cli.evidence import print_signals, stands_out
    from moodloop.store.proposals import load_proposals
    from moodloop.store.records import Instruction, Match, Rating, Reading

    found = named.signals or [
        signal for kind in (Reading, Rating, Instruction) for signal in store.signals(kind, named.session_id)
    ]
    signals = [signal for signal in found if stands_out(signal)] or named.signals[:1]
    say(f"{named.id} is {named.noun}." + ("" if signals else " Nothing in it stands out."))
    more = f"why {named.id} --all" if named.kind == "session" and not everything else ""
    print_signals(store, config, signals, more)
    cited = {signal.signal if isinstance(signal, Match) else signal.id for signal in signals}
    if citing := [each for each in load_proposals(store.home).all if cited.intersection(each.meta.signals)]:
        say("\nEvidence for", bold=True)
        for proposal in citing:
            say(f"{proposal.title} ({proposal.status})", f"  {proposal.id}  ")


def _print_breaches(store: "Store", config: "Config", rule: "Rule", expect: "Expectation") -> None:
    from moodloop.capture.session_transcript import NoEvidenceError, Transcripts
    from moodloop.sense.history import History

    key, approved, retired = expect.key, rule.meta.approved, rule.meta.retired
    broken = (tally for tally in History(store).breaches if key in tally.broken)
    in_scope = (tally for tally in broken if rule.bears_on(tally))
    breaches = [tally for tally in in_scope if not retired or tally.timestamp < retired][-_LATEST_BREACHES:]
    click.echo()
    say("Latest breaches" if breaches else "No breach is on record.", bold=True)
    transcripts = Transcripts(store, config)
    for tally in reversed(breaches):
        try:
            did = transcripts.of(tally.session_id).breach(tally, expect)
        except NoEvidenceError:
            did = "its transcript is no longer at hand"
        early = " (before approval)" if tally.timestamp < approved else ""
        say(did + early, f"  {tally.timestamp.astimezone():%Y-%m-%d %H:%M}  ")
        say(f"{tally.host} session {tally.session_id}", "    ", dim=True)
        say(f"turn {tally.turn_id}, step {tally.broken[key]} (signal {tally.id[:8]})", "    ", dim=True)
