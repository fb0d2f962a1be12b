"""The figures that `stats` prints and the report draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from moodloop.measure.covers import remedies_in
from moodloop.measure.recurring import Recurring, recurring_patterns
from moodloop.measure.rule_verdict import RuleVerdict
from moodloop.measure.stats_filter import StatsFilter
from moodloop.measure.stored_verdicts import stored_verdicts
from moodloop.measure.totals import Counted, add_up
from moodloop.measure.verdicts import fresh_verdicts
from moodloop.sense.history import History
from moodloop.sense.instructions.catalogue import load_catalogue
from moodloop.sense.matches import Matches
from moodloop.store.config import load_config
from moodloop.store.home import Home
from moodloop.store.proposal_file import STATUSES, Proposal
from moodloop.store.proposals import load_proposals
from moodloop.store.records import Event
from moodloop.store.rules import Rule, load_rules
from moodloop.store.signals import Store, open_store


class RuleWithVerdict(NamedTuple):
    rule: Rule
    verdict: RuleVerdict


@dataclass
class Stats(Counted):
    filter: StatsFilter
    patterns: list[Recurring]
    unmatched: int  # complaints that belong to none of them, in turns
    read_by_model: bool
    rules: list[RuleWithVerdict]  # those in force at some time in the period, in order of approval
    proposals: list[Proposal]  # those made in the period, best first
    funnel: dict[str, int]
    problems: list[str]


def gather_stats(home: Home, wanted: StatsFilter) -> Stats:
    with open_store(home) as store:
        return _gather(store, wanted)


def _gather(store: Store, wanted: StatsFilter) -> Stats:
    home, history = store.home, History(store, before=wanted.end)
    counted = add_up(store, wanted)  # first, so that its input is gone from memory before the history is loaded
    rules, proposals = load_rules(home), load_proposals(home)
    in_force = [
        rule
        for rule in sorted(rules.active + rules.retired, key=lambda rule: rule.meta.approved)
        if wanted.includes(rule.scope)
        and not wanted.is_after(rule.meta.approved)
        and not (rule.meta.retired and wanted.is_before(rule.meta.retired))
    ]
    made = [
        proposal
        for proposal in proposals.all
        if wanted.includes(proposal.scope)
        and not (wanted.is_before(proposal.meta.created) or wanted.is_after(proposal.meta.created))
    ]
    config = load_config(home)
    stored = None if wanted.end else stored_verdicts(store, config, in_force)
    verdict_of, uncounted = (stored, []) if stored else fresh_verdicts(history, config, in_force)
    judged = [RuleWithVerdict(rule, verdict_of[rule.id]) for rule in in_force]
    remedies = remedies_in(rules, proposals.all, verdict_of, sorted(each.name for each in counted.projects))
    patterns, matched = recurring_patterns(Matches(history), load_catalogue(home), remedies, wanted.passes)
    explained = {turn for subject, turn in counted.said_of_complained if subject in matched}
    return Stats(
        **vars(counted),
        filter=wanted,
        patterns=patterns,
        unmatched=sum(counted.causes.values()) - len(explained),
        read_by_model=bool(history.coverage),
        rules=judged,
        proposals=made,
        funnel=_funnel(made, judged, history.deliveries),
        problems=[*rules.problems, *proposals.broken.values(), *uncounted],
    )


def _funnel(
    proposals: Sequence[Proposal], rules: Sequence[RuleWithVerdict], deliveries: Sequence[Event]
) -> dict[str, int]:
    """How many of the proposals got how far."""
    ids = {proposal.id for proposal in proposals}
    approved = [each for each in rules if each.rule.id in ids]
    sent = {rule_id for event in deliveries for rule_id in event.rules}
    return {
        "proposed": len(proposals),
        **{status: sum(proposal.status == status for proposal in proposals) for status in STATUSES},
        "delivered": sum(rule.id in sent for rule, _ in approved),
        "helping": sum(each.verdict.name == "helping" for each in approved),
    }
