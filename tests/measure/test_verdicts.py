import math
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodloop.base.config import Config
from moodloop.measure.comparison import Sample, compare
from moodloop.measure.verdicts import verdicts
from moodloop.run.analysis import analyse
from support.measuring import Past
from support.transcripts import exchange, write_transcript

A1 = ("a1",)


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


def test_the_verdict_of_the_last_analysis_is_used_only_while_it_is_true(past, home, monkeypatch):
    fresh = verdict_of(past.sessions(20, rules=A1))
    analyse(home, Config())
    with monkeypatch.context() as patch:
        patch.delattr("moodloop.measure.verdicts.occurrences")
        assert verdict_of(past) == fresh

    assert verdict_of(past.sessions(1, rules=A1)).after.sessions == 21
    analyse(home, Config())
    past.approve()
    assert verdict_of(past).after.sessions == 0
    (home.cache / "verdicts.msgpack").write_bytes(b"damaged")
    assert verdict_of(past).after.sessions == 0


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
    assert "the model has changed" in verdict.summary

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
    low, high = compare(before, after, threshold)
    assert 0 <= low < high
    assert math.isfinite(low)


@given(samples)
def test_the_same_sessions_again_are_no_change(sessions):
    low, high = compare(sessions, sessions, 3)
    assert low < 1 < high


def test_a_rule_of_ones_own_is_measured_by_its_first_wording(box):
    start = datetime.now(UTC) - timedelta(days=1)
    turns = [exchange("Add a date picker"), exchange("No, always use pnpm, never npm.")]
    for number in range(3):
        box.run("learn", write_transcript(box.root / f"s{number}.jsonl", turns, start=start))
    box.run("rules", "add", "Always use pnpm, never npm.", "--scope", "user")
    (own,) = box.json("stats")["rules"]
    assert own["before"] == {"sessions": 3, "turns": 6, "hits": 3}

    past = Past(box)
    past.approve(text="Mind the lock file.", pattern=f"own:{own['id']}", replaces=own["id"], approved=own["approved"])
    assert verdict_of(past).before.hits == 3
