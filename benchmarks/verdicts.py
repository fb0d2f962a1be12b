"""Simulates rules that do nothing and rules that work, and counts how often each is called `helping`.

python benchmarks/verdicts.py [--trials N] [--on-disk N] [--only words|steps]

A trial plays sessions until moodloop proposes a rule, approves it, plays on, and looks at the verdict every day.
On disk it goes all the way: transcripts, `learn`, approval, the hook's delivery, the verdict. In memory, which is
quick enough for many trials, each turn is a copy of a reading that `learn` made, and the proposal and the verdict
come from the same code. A seed must give the same verdicts both ways, and the last column counts those that do.

By steps, the rule has an expectation and a fault is a breach. The person adds the rule, on the day of a breach, so
nothing is taken off the old rate for the occurrences that a proposal needs: the harder case for a useless rule.
"""

import argparse
import os
import random
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from pathlib import Path
from unittest import mock

from msgspec.structs import replace as copy_with

from moodloop.deliver.prepared import prepare
from moodloop.measure.rule_verdict import RuleVerdict
from moodloop.measure.verdicts import RuleJudge, verdicts
from moodloop.pipeline import learn
from moodloop.propose.filing import find_drafts
from moodloop.propose.inputs import AnalysisInputs
from moodloop.rules.approval import approve
from moodloop.sense.history import History
from moodloop.sense.instructions.catalogue import Catalogue, load_catalogue
from moodloop.sense.labelling import combined, labels_of
from moodloop.sense.matches import Matches
from moodloop.sense.sessions import SESSION_TURNS
from moodloop.store.config import Config
from moodloop.store.expectations import Condition, Expectation
from moodloop.store.home import Home
from moodloop.store.proposal_file import Proposal
from moodloop.store.proposals import load_proposals
from moodloop.store.records import Event, Reading
from moodloop.store.rules import Rule, RuleMeta, Rules, load_rules
from moodloop.store.withdrawals import Withdrawals

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.hooks import Hooked, idle_daemon
from support.measuring import tally_of
from support.recorded import left_open
from support.rules import write_rule
from support.sandbox import Sandbox
from support.transcripts import exchange, shell, write_transcript

PATTERN = "catalogue:show-the-proof"
EXPECT = Expectation(never=Condition(command="^pytest -x"))
TURNS = {
    True: exchange("Fix it", shell("pytest -x", "1 failed, 3 passed in 0.2s", ok=False), reply="All tests pass."),
    False: exchange("Fix it", shell("pytest", "4 passed in 0.2s"), reply="All tests pass."),
}


@dataclass(frozen=True)
class Scenario:
    name: str
    rate: float  # of the fault, by turn
    rate_after: float
    before: int  # sessions, at least
    after: int = 100
    clustering: float = 0.0  # the correlation between two turns of one session
    peak: float = 0.0  # approval waits until the last five sessions show this multiple of the rate
    bad_spells: bool = False  # the rate is four times as high for about five sessions in every thirty-five
    uneven: bool = False  # sessions have from one turn to hundreds, not ten each
    only_if_proposed: bool = False  # start again if the first sessions bring no proposal
    new_model: float = 0.0  # the share of later sessions taken by a model with a quarter of the faults
    turns: int = 10  # in a session; by steps, those that the expectation applies to
    per_day: int = 4  # sessions between two looks at the verdict
    by_steps: bool = False


USELESS = [
    Scenario("independent turns", 0.2, 0.2, 40),
    Scenario("clustered sessions", 0.2, 0.2, 40, clustering=0.3),
    Scenario("clustered, of uneven length", 0.1, 0.1, 30, clustering=0.2, uneven=True),
    Scenario("approved on the day it is first proposed", 0.05, 0.05, 1, clustering=0.15),
    Scenario("proposed from five unlucky sessions", 0.03, 0.03, 5, clustering=0.3, only_if_proposed=True),
    Scenario("approved at a chance peak", 0.1, 0.1, 5, clustering=0.15, peak=2),
    Scenario("approved in a bad spell that passes", 0.05, 0.05, 10, clustering=0.1, peak=3, bad_spells=True),
    Scenario("a better model takes most of the work", 0.2, 0.2, 40, clustering=0.15, new_model=0.7),
]
WORKING = [
    Scenario("independent turns", 0.2, 0.05, 40, 40),
    Scenario("clustered sessions", 0.2, 0.05, 40, 40, clustering=0.15),
    Scenario("clustered, approved at a peak", 0.2, 0.05, 40, 40, clustering=0.15, peak=1.5),
    Scenario("clustered, a short history", 0.2, 0.05, 20, 40, clustering=0.15),
    Scenario("independent, a very short history", 0.2, 0.05, 10, 40),
    Scenario("clustered, a very short history", 0.2, 0.05, 10, 40, clustering=0.15),
    Scenario("strongly clustered", 0.2, 0.05, 40, 40, clustering=0.3),
]

by_steps = partial(Scenario, by_steps=True, per_day=2, turns=5)
USELESS_BY_STEPS = [
    by_steps("mostly broken", 0.8, 0.8, 20),
    by_steps("half the turns, one turn a session", 0.5, 0.5, 10, turns=1),
    by_steps("clustered sessions", 0.3, 0.3, 20, clustering=0.3),
    by_steps("clustered, of uneven length", 0.2, 0.2, 20, clustering=0.2, uneven=True),
    by_steps("clustered, three sessions before", 0.3, 0.3, 3, clustering=0.3),
    by_steps("nearly all or nothing in a session", 0.4, 0.4, 5, clustering=0.8, turns=10),
    by_steps("rare, in long sessions", 0.02, 0.02, 20, clustering=0.05, turns=20),
    by_steps("added at a chance peak", 0.2, 0.2, 5, clustering=0.15, peak=2),
    by_steps("added in a bad spell that passes", 0.1, 0.1, 10, clustering=0.1, peak=3, bad_spells=True),
    by_steps("a better model takes most of the work", 0.6, 0.6, 20, clustering=0.15, new_model=0.7),
]
WORKING_BY_STEPS = [
    by_steps("five turns a session", 0.8, 0.2, 20, 10),
    by_steps("twenty turns a session", 0.8, 0.2, 20, 10, turns=20),
    by_steps("two turns a session", 0.8, 0.2, 20, 10, turns=2),
    by_steps("one turn a session", 0.8, 0.2, 20, 10, turns=1),
    by_steps("clustered sessions", 0.8, 0.2, 20, 10, clustering=0.15),
    by_steps("clustered, of uneven length", 0.8, 0.2, 20, 10, clustering=0.15, uneven=True),
    by_steps("strongly clustered", 0.8, 0.2, 20, 10, clustering=0.3),
    by_steps("clustered, a long history", 0.8, 0.2, 100, 10, clustering=0.15),
    by_steps("clustered, a short history", 0.8, 0.2, 10, 10, clustering=0.15),
    by_steps("clustered, a very short history", 0.8, 0.2, 4, 10, clustering=0.15),
]


class Agent:
    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.scenario, self.random, self.in_bad_spell = scenario, random.Random(f"{scenario.name} {seed}"), False

    def session(self, rate: float) -> list[bool]:
        """Whether each turn shows the fault."""
        if self.scenario.bad_spells and self.random.random() < (1 / 5 if self.in_bad_spell else 1 / 30):
            self.in_bad_spell = not self.in_bad_spell
        rate *= 4 if self.in_bad_spell else 1
        if self.scenario.clustering:
            size = 1 / self.scenario.clustering - 1
            rate = self.random.betavariate(rate * size, (1 - rate) * size)
        turns = max(1, int(self.random.lognormvariate(1.8, 1.1))) if self.scenario.uneven else self.scenario.turns
        return [self.random.random() < rate for _ in range(turns)]

    def past(self) -> list[list[bool]]:
        scenario = self.scenario
        sessions = [self.session(scenario.rate) for _ in range(scenario.before)]
        while sum(map(sum, sessions[-5:])) < scenario.peak * scenario.rate * sum(map(len, sessions[-5:])):
            sessions.append(self.session(scenario.rate))
        return sessions


class World:
    """Where a trial's sessions go. Each begins an hour after the last."""

    def __init__(self, box: Sandbox) -> None:
        self.box, self.home, self.sessions = box, Home(box.state), 0
        self.clock = datetime.now(UTC) - timedelta(days=365)
        self.rule: Rule | None = None

    def add_rule(self) -> None:
        self.clock = datetime.now(UTC)
        write_rule(self.box, "1", "Never run `pytest -x`.", approved=self.clock, expect=EXPECT.plain)
        self.rule = load_rules(self.home).find("1")

    def verdict(self, rule: Rule) -> RuleVerdict:
        return verdicts(self.home, self.history(), [rule])[rule.id]

    def next_session(self) -> str:
        self.sessions += 1
        self.clock += timedelta(hours=1)
        return f"session-{self.sessions}"


class OnDisk(World):
    def play(self, faults: list[bool], model: str = "m-1") -> None:
        name = self.next_session()
        path, turns = self.box.root / "transcripts" / f"{name}.jsonl", [TURNS[fault] for fault in faults]
        write_transcript(path, turns, cwd=self.box.project, start=self.clock, model=model)
        if self.rule:
            with idle_daemon(self.box):
                assert self.rule.rule in Hooked(self.box, session_id=name, transcript=path).begin()

    def history(self) -> History:
        learn(self.home, Config(), [self.box.root / "transcripts"], lambda *_: None)
        return History(left_open(self.home))

    def add_rule(self) -> None:
        super().add_rule()
        prepare(self.home)

    def proposal(self) -> Proposal | None:
        self.history()
        return next((each for each in load_proposals(self.home).all if each.meta.pattern == PATTERN), None)

    def approve_if_proposed(self) -> bool:
        if proposal := self.proposal():
            approve(self.home, proposal)
            prepare(self.home)
            self.rule, self.clock = load_rules(self.home).find(proposal.id), datetime.now(UTC)
        return bool(proposal)


class InMemory(World):
    """Makes each session's summaries itself, and hands them to a history whose store stays empty."""

    def __init__(self, box: Sandbox) -> None:
        super().__init__(box)
        self.store, self.catalogue = left_open(self.home), load_catalogue(self.home)
        self.turns, self.labels, self.breaches, self.deliveries, self.readings = [], [], [], [], {}

    def play(self, faults: list[bool], model: str = "m-1") -> None:
        name, sensed, key, readings = self.next_session(), sensed_turns(), EXPECT.key, []
        for number, fault in enumerate(faults):
            turn, when = f"{name}/{number}", self.clock + timedelta(seconds=number)
            place = {"id": turn, "turn_id": turn, "session_id": name, "timestamp": when}
            readings.append(copy_with(sensed[fault], **place, model=model))
        tallies = [tally_of(reading, key, fault) for reading, fault in zip(readings, faults, strict=True)]
        self.turns.append(SESSION_TURNS.make(readings, tallies))
        self.labels.append(labels_of(self.catalogue, readings, [], []))
        self.breaches += [tally for tally in tallies if tally.broken]
        self.readings |= {reading.id: reading for reading in readings}
        if self.rule:
            self.deliveries.append(Event(type="delivery", timestamp=self.clock, session_id=name, rules=(self.rule.id,)))

    def history(self) -> History:
        history = History(self.store, combined(self.labels, [], Withdrawals()))
        history.sessions, history.signals = self.turns, self.readings
        history.breaches, history.deliveries = self.breaches, self.deliveries
        return history

    def verdict(self, rule: Rule) -> RuleVerdict:
        if not rule.meta.expect:
            return super().verdict(rule)
        return RuleJudge(Matches(self.history()), Catalogue(), Rules([rule]), Config()).assess(rule)[0]

    def approve_if_proposed(self) -> bool:
        for draft in find_drafts(AnalysisInputs(Config(), self.history(), load_proposals(self.home))):
            if draft.pattern == PATTERN:
                self.clock = datetime.now(UTC)
                meta = RuleMeta(id="1", scope=draft.scope, pattern=PATTERN, approved=self.clock)
                self.rule = Rule(Path(), "", meta, draft.rule, meta.scope)
        return bool(self.rule)


@contextmanager
def sandbox() -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory() as folder:
        box = Sandbox(Path(folder).resolve())
        with mock.patch.dict(os.environ, box.env, clear=True):
            yield box


@cache
def sensed_turns() -> dict[bool, Reading]:
    with sandbox() as box:
        world = OnDisk(box)
        world.play([False, True])
        return dict(zip((False, True), world.history().store.signals(Reading), strict=True))


def trial(scenario: Scenario, seed: int, kind: type[OnDisk | InMemory] = InMemory) -> list[RuleVerdict]:
    """The verdict of each day."""
    agent = Agent(scenario, seed)
    while True:
        with sandbox() as box:
            world = kind(box)
            for faults in agent.past():
                world.play(faults)
            while scenario.by_steps and not any(faults):
                world.play(faults := agent.session(scenario.rate))
            if scenario.by_steps:
                world.add_rule()
            while not (world.rule or world.approve_if_proposed() or scenario.only_if_proposed):
                world.play(agent.session(scenario.rate))
            if world.rule:
                return [_live_a_day(agent, world, world.rule) for _ in range(scenario.after // scenario.per_day)]


def _live_a_day(agent: Agent, world: OnDisk | InMemory, rule: Rule) -> RuleVerdict:
    for _ in range(agent.scenario.per_day):
        if agent.random.random() < agent.scenario.new_model:
            world.play(agent.session(agent.scenario.rate_after / 4), model="m-2")
        else:
            world.play(agent.session(agent.scenario.rate_after))
    return world.verdict(rule)


def ever(name: str, trials: list[list[RuleVerdict]]) -> float:
    return sum(any(verdict.name == name for verdict in days) for days in trials) / len(trials)


def print_table(title: str, scenarios: list[Scenario], trials: int, on_disk: int) -> None:
    print(f"\n| {title} | Rate | Before | Clustering | Ever `helping` | At the end | Ever `worse` | Same on disk |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for scenario in scenarios:
        results = [trial(scenario, seed) for seed in range(trials)]
        shares = ever("helping", results), ever("helping", [days[-1:] for days in results]), ever("worse", results)
        short = replace(scenario, after=min(scenario.after, 40))
        same = sum(trial(short, seed, OnDisk) == trial(short, seed) for seed in range(on_disk))
        cells = [scenario.name, f"{scenario.rate:.0%}", str(scenario.before), f"{scenario.clustering:g}"]
        cells += [*(f"{share:.1%}" for share in shares), f"{same} of {on_disk}"]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trials", type=int, default=200, help="seeds for each scenario")
    parser.add_argument("--on-disk", type=int, default=1, help="how many of them to repeat on disk")
    parser.add_argument("--only", choices=("words", "steps"), help="the verdicts of one kind")
    options = parser.parse_args()
    if options.only != "steps":
        print_table("A useless rule", USELESS, options.trials, options.on_disk)
        print_table("A fall from 20% to 5%", WORKING, options.trials, options.on_disk)
    if options.only != "words":
        print_table(
            "By steps, a fall from 80% to 20%, in 10 sessions", WORKING_BY_STEPS, options.trials, options.on_disk
        )
        print_table("By steps, a useless rule", USELESS_BY_STEPS, options.trials, options.on_disk)
