"""Makes a change to the evidence, and says what became of the proposals and the verdicts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from moodloop.deliver.footers import revise_footers
from moodloop.measure.rule_verdict import RuleVerdict
from moodloop.measure.verdicts import verdicts
from moodloop.pipeline import analyse
from moodloop.sense.history import History
from moodloop.sense.matches import Matches
from moodloop.store.config import Config, load_config
from moodloop.store.home import Home
from moodloop.store.lock import state_lock
from moodloop.store.proposal_file import MOST_SIGNALS, Proposal
from moodloop.store.proposals import load_proposals
from moodloop.store.rules import load_rules
from moodloop.store.signals import Store, open_store
from moodloop.text.formatting import count, one_line

_TITLE = 60  # characters


@dataclass
class _Standing:
    proposals: dict[str, Proposal]  # the pending ones
    cases: dict[str, int]  # by proposal: the messages, turns and edits that count for it
    verdicts: dict[str, RuleVerdict]


def following(home: Home, change: Callable[[Store], list[str]]) -> list[str]:
    """What `change` says that it did, and then what followed from that. Takes the state lock."""
    config = load_config(home)
    before = _standing(home, config)
    with state_lock(home), open_store(home) as store:
        done = change(store)
        revise_footers(store)
    after = _standing(home, config)
    followed = [*_of_proposals(before, after), *_of_verdicts(before, after)]
    return done + (followed or ["No waiting proposal and no rule's verdict has changed."])


def _standing(home: Home, config: Config) -> _Standing:
    analyse(home, config)  # before the change too, or what new turns have brought would be put down to it
    with open_store(home) as store:
        matches, pending = Matches(History(store)), load_proposals(home, "pending").by_id
        cases = {key: _cases(proposal, matches) for key, proposal in pending.items()}
        return _Standing(dict(pending), cases, verdicts(home, matches.history, load_rules(home).active))


def _cases(proposal: Proposal, matches: Matches) -> int:
    if len(proposal.meta.signals) < MOST_SIGNALS:
        return len(proposal.meta.signals)
    return len(matches.occurrences(proposal.meta.pattern, proposal.scope))


def _of_proposals(before: _Standing, after: _Standing) -> Iterator[str]:
    for key, proposal in (before.proposals | after.proposals).items():
        name = f"Proposal {key} ({one_line(proposal.title, _TITLE)})"
        if key not in after.proposals:
            yield f"{name} is withdrawn."
        elif key not in before.proposals:
            yield f"{name} is now waiting."
        elif after.cases[key] != before.cases[key]:
            yield f"{name} now rests on {count(after.cases[key], 'case')}, not {before.cases[key]:,}."
        elif proposal.body != before.proposals[key].body:
            yield f"{name} has new figures."


def _of_verdicts(before: _Standing, after: _Standing) -> Iterator[str]:
    for key, now in after.verdicts.items():
        then = before.verdicts.get(key, now)
        noun, name = "broken in" if now.measured_by == "steps" else "its fault shows in", now.name.replace("_", " ")
        sides = (("before", then.before, now.before), ("since", then.after, now.after))
        for side, old, new in sides:
            if old.hits != new.hits:
                yield f"Rule {key}: {noun} {count(new.hits, 'turn')} {side} approval, not {old.hits:,}."
        if now.name != then.name:
            yield f"Rule {key}: its verdict changes from “{then.name.replace('_', ' ')}” to “{name}”."
        elif (then.before.hits, then.after.hits) != (now.before.hits, now.after.hits):
            yield f"Its verdict stays “{name}”."
