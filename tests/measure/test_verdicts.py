import math
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodloop.measure.interval import Sample, ratio_interval
from moodloop.measure.rule_verdict import Frequency
from moodloop.measure.verdicts import verdicts
from moodloop.pipeline import analyse
from moodloop.store.config import Config
from support.measuring import PROOF, Past

A1 = ("a1",)
OWN = "own:a1"


def verdict_of(past):
    return verdicts(*past.state())["a1"]


@pytest.fixture
def past(box):
    """Thirty sessions with the fault in 3 turns of 10, and then a rule against it."""
    past = Past(box).sessions(30, 3)
    past.approve()
    return past


@pytest.mark.parametrize(
    ("sessions", "faults", "name"),
    [(20, 0, "helping"), (30, 3, "no_change"), (20, 7, "worse"), (9, 0, "too_early"), (12, 2, "too_early")],
)
def test_the_verdict_follows_the_rate_in_delivered_sessions(past, sessions, faults, name):
    verdict = verdict_of(past.sessions(sessions, faults, rules=A1))
    assert verdict.name == name
    assert verdict.summary.startswith(f"30 → {faults * 10} per 100 turns, over {sessions} sessions")


def test_rules_shows_the_verdict(past, box):
    past.sessions(20, rules=A1)
    assert box.json("rules")[0]["verdict"] == "helping"


def test_a_verdict_is_current_before_and_after_an_analysis(past, home):
    fresh = verdict_of(past.sessions(20, rules=A1))
    analyse(home, Config())
    assert verdict_of(past) == fresh
    after = verdict_of(past.sessions(1, 2, rules=A1)).after
    assert (after.sessions, after.hits) == (21, 2)


def test_sessions_that_never_got_the_rule_do_not_count(past):
    verdict = verdict_of(past.sessions(40, rules=("other",)))
    assert (verdict.name, verdict.after.sessions) == ("too_early", 0)
    assert "not been delivered in the 40 sessions" in verdict.summary


def test_an_export_reaches_later_sessions_of_that_project_only(past):
    past.sessions(5).export("a1")
    verdict = verdict_of(past.sessions(15).sessions(7, project="/work/other"))
    assert (verdict.name, verdict.after.sessions) == ("helping", 15)


def test_a_project_rule_is_judged_by_its_project(box):
    past = Past(box).sessions(30, 3).sessions(30, 9, project="/work/other")
    past.approve(scope=box.project)
    verdict = verdict_of(past.sessions(30, 3, rules=A1))
    assert (verdict.name, verdict.before.sessions) == ("no_change", 30)


def test_a_session_that_runs_across_the_approval_is_split(box):
    past = Past(box).sessions(1, 3, rules=A1)
    past.approve(approved=(past.clock - past.step + timedelta(minutes=2)).isoformat())
    verdict = verdict_of(past)
    assert (verdict.before.turns, verdict.before.hits, verdict.after.turns, verdict.after.hits) == (2, 2, 8, 1)


def test_one_long_session_proves_nothing(past):
    assert verdict_of(past.sessions(1, turns=300, rules=A1)).name == "too_early"


def test_one_terrible_session_is_no_baseline(box):
    past = Past(box).sessions(5).sessions(1, 60, turns=60).sessions(14)
    past.approve()
    assert verdict_of(past.sessions(40, rules=A1)).name == "too_early"


def test_the_end_of_a_bad_spell_is_not_credited_to_the_rule(box):
    past = Past(box).sessions(20, 1).sessions(8, 8)
    past.approve()
    verdict = verdict_of(past.sessions(40, 1, rules=A1))
    assert verdict.after.rate < verdict.before.rate / 2
    assert verdict.name == "too_early"


def test_a_fault_that_began_just_before_the_rule_is_not_blamed_on_it(box):
    past = Past(box).sessions(40).sessions(8, 3)
    past.approve()
    assert verdict_of(past.sessions(40, 3, rules=A1)).name == "no_change"


def test_a_new_model_is_not_credited_to_the_rule(past):
    verdict = verdict_of(past.sessions(40, rules=A1, model="m-2"))
    assert verdict.name == "too_early"
    assert "the agent's model has changed" in verdict.summary

    verdict = verdict_of(past.sessions(30, 3, rules=A1))
    assert verdict.name == "no_change"
    assert "40 sessions left out" in verdict.summary


def test_a_shift_towards_the_better_of_two_models_is_not_credited_either(box):
    past = Past(box)
    for _ in range(8):
        past.sessions(5, 5).sessions(1, 1, model="m-2")
    past.approve()
    verdict = verdict_of(past.sessions(5, 5, rules=A1).sessions(40, 1, rules=A1, model="m-2"))
    assert verdict.after.rate < verdict.before.rate / 2
    assert verdict.interval.low < 1 < verdict.interval.high


def test_a_reminder_about_failure_is_compared_with_sessions_that_had_one(box):
    past = Past(box)
    for _ in range(15):
        past.sessions(3).sessions(1, 4, cue="repeated_failure")
    past.approve(reminder_only=True, trigger={"event": "repeated_failure"})
    verdict = verdict_of(past.sessions(25, 4, cue="repeated_failure", rules=A1, via="reminder"))
    assert (verdict.name, verdict.before.sessions) == ("no_change", 15)


def test_a_reminder_on_a_command_is_never_called_worse(past):
    past.approve(reminder_only=True, trigger={"command": "git push"})
    assert verdict_of(past.sessions(25, 8, rules=A1, via="reminder")).name == "no_change"


def test_a_rule_with_no_past_says_so(box):
    past = Past(box)
    past.approve()
    assert "no session before approval" in verdict_of(past.sessions(20, rules=A1)).summary


samples = st.lists(
    st.tuples(st.integers(1, 200), st.floats(0, 1)).map(lambda s: Sample("m", s[0], round(s[0] * s[1]))),
    min_size=3,
    max_size=30,
)


@given(samples, samples, st.integers(1, 10))
def test_any_sessions_give_an_interval(before, after, threshold):
    low, high = ratio_interval(before, after, threshold)
    assert 0 <= low < high
    assert math.isfinite(low)


@given(samples)
def test_the_same_sessions_again_are_no_change(sessions):
    low, high = ratio_interval(sessions, sessions, 3)
    assert low < 1 < high


def test_a_reworded_rule_is_measured_by_the_pattern_of_its_first_wording(box):
    past = Past(box).sessions(3).read(3, "own:b2", 1)
    past.approve("b2", pattern="own:b2")
    past.approve(text="Mind the lock file.", pattern="upkeep:b2:reword", replaces="b2")
    assert verdict_of(past).before == Frequency(sessions=3, turns=30, hits=3)


@pytest.mark.parametrize("pattern", [OWN, "house:-npm +pnpm", "analyst:idea", "model:0123", "catalogue:deleted"])
def test_a_rule_for_which_nothing_was_read_is_unmeasured(box, pattern):
    past = Past(box).sessions(30, 3).read(30, "model:other")
    past.approve(pattern=pattern)
    verdict = verdict_of(past.sessions(30, 3, rules=A1).read(30, "model:other"))
    assert verdict.name == "unmeasured"
    assert verdict.summary == "only a model can tell when you bring this up, and none reads these sessions"


def test_with_a_model_set_up_it_says_what_to_run(past, box):
    box.configure('[light_model]\nbackend = "claude-code"\n')
    past.approve(pattern=OWN)
    assert "`moodloop learn`" in verdict_of(past).summary


@pytest.mark.parametrize(
    ("pattern", "settings"),
    [("quality:nesting", "[quality]\nenabled = false\n"), ("catalogue:mine", "keep_excerpts = false\n")],
)
def test_a_rule_whose_labeller_is_turned_off_is_unmeasured(past, box, home, pattern, settings):
    home.catalogue.mkdir()
    (home.catalogue / "mine.md").write_text("---\nasks: [devlog]\n---\n# Devlog\n## Rule\nKeep one.")
    past.approve(pattern=pattern)
    assert verdict_of(past).name == "too_early"
    box.configure(settings)
    assert verdict_of(past).name == "unmeasured"


@pytest.mark.parametrize(("hits", "name"), [(0, "helping"), (3, "no_change")])
def test_only_the_turns_that_a_model_read_for_the_pattern_count(box, hits, name):
    past = Past(box).sessions(10).sessions(30).read(30, OWN, 3)
    past.approve(pattern=OWN)
    verdict = verdict_of(past.sessions(30, rules=A1).read(30, OWN, hits, turns=9).sessions(50, rules=A1))
    assert (verdict.name, verdict.before, verdict.after) == (
        name,
        Frequency(30, 300, 90),
        Frequency(30, 270, 30 * hits),
    )
    assert "50 sessions left out, which no model has read" in verdict.summary


def test_a_verdict_that_waits_for_the_model_says_so(box):
    past = Past(box).sessions(30).read(30, OWN, 3)
    past.approve(pattern=OWN)
    assert verdict_of(past).summary == "no session has had it yet"
    assert verdict_of(past.sessions(20, rules=A1)).name == "unmeasured"
    verdict = verdict_of(past.read(2, OWN))
    assert verdict.name == "too_early"
    assert "18 sessions left out" in verdict.summary


@pytest.mark.parametrize("reading", [{"patterns": (), "found": (OWN,)}, {"partial": True}])
def test_citations_and_excerpts_are_no_baseline(box, reading):
    past = Past(box).sessions(30).read(30, OWN, 3, **reading)
    past.approve(pattern=OWN)
    verdict = verdict_of(past.sessions(30, rules=A1).read(30, OWN))
    assert (verdict.name, verdict.before.sessions) == ("too_early", 0)


@pytest.mark.parametrize(
    ("read_before", "read_after", "hits"),
    [(20, 20, (60, 60)), (0, 20, (20, 20)), (20, 0, (20, 20)), (20, 5, (20, 20))],
)
def test_one_labeller_measures_both_sides_of_a_catalogue_rule(box, read_before, read_after, hits):
    pattern, words = "catalogue:work-on-a-branch", "Use a feature branch."
    past = Past(box).sessions(20).say(20, words).read(read_before, pattern, 3, turns=5)
    past.approve(pattern=pattern)
    verdict = verdict_of(past.sessions(20, rules=A1).say(20, words).read(read_after, pattern, 3, turns=5))
    assert (verdict.before.hits, verdict.after.hits) == hits


def test_findings_count_in_the_turns_that_a_model_read(past):
    verdict = verdict_of(past.read(10, PROOF, 1).sessions(10, 2, rules=A1).read(10, PROOF))
    assert (verdict.before, verdict.after) == (Frequency(10, 100, 40), Frequency(10, 100, 20))
