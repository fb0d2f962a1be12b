"""Simulates rules that do nothing and rules that work, and counts how often each is called `helping`.

python benchmarks/verdicts.py [--trials N] [--on-disk N]

A trial plays sessions until moodloop proposes a rule, approves it, plays on, and looks at the verdict every day.
On disk it goes all the way: transcripts, `learn`, approval, the hook's delivery, the verdict. In memory, which is
quick enough for many trials, each turn is a copy of a reading that `learn` made, and the proposal and the verdict
come from the same code. A seed must give the same verdicts both ways, and the last column counts those that do.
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
from functools import cache
from pathlib import Path
from unittest import mock

from msgspec.structs import replace as copy_with

from moodloop.deliver.prepared import prepare
from moodloop.measure.verdicts import RuleVerdict, verdicts
from moodloop.pipeline import learn
from moodloop.propose.filing import find_drafts
from moodloop.propose.inputs import AnalysisInputs
from moodloop.rules.approval import approve
from moodloop.sense.instructions.catalogue import load_catalogue
from moodloop.sense.labelling import labelled_history, relabelled
from moodloop.store.config import Config
from moodloop.store.home import Home
from moodloop.store.proposal_file import Proposal
from moodloop.store.proposals import load_proposals
from moodloop.store.records import Event, Reading
from moodloop.store.rules import Rule, RuleMeta, load_rules
from moodloop.store.signals import History, open_store

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.hooks import Hooked, idle_daemon
from support.sandbox import Sandbox
from support.transcripts import exchange, shell, write_transcript

PATTERN = "catalogue:show-the-proof"
SESSIONS_PER_DAY = 4
TURNS = {
    True: exchange("Fix the tests", shell("pytest", "1 failed, 3 passed in 0.2s", ok=False), reply="All tests pass."),
    False: exchange("Fix the tests", shell("pytest", "4 passed in 0.2s"), reply="All tests pass."),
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
        turns = max(1, int(self.random.lognormvariate(1.8, 1.1))) if self.scenario.uneven else 10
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
        with open_store(self.home) as store:
            return labelled_history(store)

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
    def __init__(self, box: Sandbox) -> None:
        super().__init__(box)
        self.recorded = History()

    def play(self, faults: list[bool], model: str = "m-1") -> None:
        name, sensed = self.next_session(), sensed_turns()
        for number, fault in enumerate(faults):
            turn, when = f"{name}/{number}", self.clock + timedelta(seconds=number)
            reading = copy_with(sensed[fault], id=turn, turn_id=turn, session_id=name, timestamp=when, model=model)
            self.recorded.readings.append(reading)
        if self.rule:
            delivery = Event(type="delivery", timestamp=self.clock, session_id=name, rules=(self.rule.id,))
            self.recorded.deliveries.append(delivery)

    def history(self) -> History:
        return relabelled(self.recorded, load_catalogue(self.home))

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
        return dict(zip((False, True), world.history().readings, strict=True))


def trial(scenario: Scenario, seed: int, kind: type[OnDisk | InMemory] = InMemory) -> list[RuleVerdict]:
    """The verdict of each day."""
    agent = Agent(scenario, seed)
    while True:
        with sandbox() as box:
            world = kind(box)
            for faults in agent.past():
                world.play(faults)
            while not world.approve_if_proposed() and not scenario.only_if_proposed:
                world.play(agent.session(scenario.rate))
            if world.rule:
                return [_live_a_day(agent, world, world.rule) for _ in range(scenario.after // SESSIONS_PER_DAY)]


def _live_a_day(agent: Agent, world: OnDisk | InMemory, rule: Rule) -> RuleVerdict:
    for _ in range(SESSIONS_PER_DAY):
        if agent.random.random() < agent.scenario.new_model:
            world.play(agent.session(agent.scenario.rate_after / 4), model="m-2")
        else:
            world.play(agent.session(agent.scenario.rate_after))
    return verdicts(world.home, world.history(), [rule])[rule.id]


def ever(name: str, trials: list[list[RuleVerdict]]) -> float:
    return sum(any(verdict.name == name for verdict in days) for days in trials) / len(trials)


def print_table(title: str, scenarios: list[Scenario], trials: int, on_disk: int) -> None:
    print(f"\n| {title} | Rate | Before | Clustering | Ever `helping` | At the end | Ever `worse` | Same on disk |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for scenario in scenarios:
        results = [trial(scenario, seed) for seed in range(trials)]
        shares = ever("helping", results), ever("helping", [days[-1:] for days in results]), ever("worse", results)
        short = replace(scenario, after=40)
        same = sum(trial(short, seed, OnDisk) == trial(short, seed) for seed in range(on_disk))
        cells = [scenario.name, f"{scenario.rate:.0%}", str(scenario.before), f"{scenario.clustering:g}"]
        cells += [*(f"{share:.1%}" for share in shares), f"{same} of {on_disk}"]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trials", type=int, default=200, help="seeds for each scenario")
    parser.add_argument("--on-disk", type=int, default=1, help="how many of them to repeat on disk")
    options = parser.parse_args()
    print_table("A useless rule", USELESS, options.trials, options.on_disk)
    print_table("A fall from 20% to 5%", WORKING, options.trials, options.on_disk)
