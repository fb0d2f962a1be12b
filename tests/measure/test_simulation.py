"""A few seeds of benchmarks/verdicts.py, which has the figures."""

import runpy
from dataclasses import replace
from types import SimpleNamespace

import pytest

from support.sandbox import ROOT


@pytest.fixture(scope="module")
def simulation():
    return SimpleNamespace(**runpy.run_path(ROOT / "benchmarks/verdicts.py"))


def test_a_useless_rule_is_hardly_ever_called_helping(simulation):
    scenarios = [replace(scenario, after=40) for scenario in simulation.USELESS]
    trials = [simulation.trial(scenario, seed) for scenario in scenarios for seed in range(5)]
    assert simulation.ever("helping", trials) <= 0.05


def test_a_fall_from_20_to_5_percent_is_found_within_40_sessions(simulation):
    trials = [simulation.trial(scenario, seed) for scenario in simulation.WORKING[:3] for seed in range(8)]
    assert simulation.ever("helping", trials) >= 0.8


def test_transcripts_and_the_hook_give_the_verdicts_of_the_quick_simulation(simulation):
    scenario = simulation.Scenario("small", rate=0.5, rate_after=0.05, before=10, after=12)
    on_disk = simulation.trial(scenario, 0, simulation.OnDisk)
    assert [verdict.name for verdict in on_disk] == ["too_early", "too_early", "helping"]
    assert on_disk == simulation.trial(scenario, 0)


def test_by_steps_a_useless_rule_is_hardly_ever_called_helping(simulation):
    scenarios = [replace(scenario, after=30) for scenario in simulation.USELESS_BY_STEPS]
    trials = [simulation.trial(scenario, seed) for scenario in scenarios for seed in range(8)]
    assert simulation.ever("helping", trials) <= 0.05


def test_by_steps_a_fall_from_80_to_20_percent_is_found_within_10_sessions(simulation):
    scenarios = [scenario for scenario in simulation.WORKING_BY_STEPS if scenario.turns > 1 and scenario.before >= 10]
    trials = [simulation.trial(scenario, seed) for scenario in scenarios for seed in range(10)]
    assert simulation.ever("helping", trials) >= 0.9


def test_by_steps_too_the_transcripts_give_the_verdicts_of_the_quick_simulation(simulation):
    scenario = simulation.by_steps("small", rate=0.8, rate_after=0.1, before=6, after=6, per_day=3)
    on_disk = simulation.trial(scenario, 0, simulation.OnDisk)
    assert [verdict.name for verdict in on_disk] == ["too_early", "helping"]
    assert on_disk == simulation.trial(scenario, 0)
