from datetime import timedelta

import pytest

from moodloop.measure.report import render_report
from moodloop.measure.rule_verdict import Frequency
from moodloop.measure.verdicts import RuleJudge, verdicts
from support.measuring import Past

A1 = ("a1",)
STASH = {"never": {"command": "^git stash"}}
LINT = {"after": {"path": "src/**"}, "then": {"command": "^make lint"}}


def verdict_of(past):
    return verdicts(*past.state())["a1"]


def approved_after(box, broken, sessions=14, turns=10, expect=STASH, **fields):
    past = Past(box).sessions(sessions, turns=turns).tally(sessions, expect, broken)
    past.approve(text="Never use `git stash`.", pattern="own:a1", expect=expect, **fields)
    return past


def go_on(past, sessions, broken, rules=A1, **fields):
    return past.sessions(sessions, rules=rules, **fields).tally(sessions, STASH, broken)


def test_a_rule_broken_in_every_session_is_not_helping_when_the_complaints_stop(box):
    past = Past(box).sessions(14, turns=2).read(14, "own:a1", 1).tally(14, STASH, 1)
    past.approve(pattern="own:a1")
    by_words = verdict_of(go_on(past, 14, 1, turns=2).read(14, "own:a1"))
    assert (by_words.name, by_words.measured_by) == ("helping", "words")
    assert by_words.summary.startswith("50 → 0")
    assert "you have brought it up less" in by_words.summary

    rule = past.state()[2][0]
    past.approve(pattern="own:a1", approved=rule.meta.approved, expect=STASH)
    by_steps = verdict_of(past)
    assert (by_steps.name, by_steps.measured_by, by_steps.after) == ("no_change", "steps", Frequency(14, 28, 14))


@pytest.mark.parametrize(
    ("before", "after", "name", "says"),
    [
        (8, 2, "helping", "still in 20% of turns and in 10 of 10 sessions"),
        (8, 0, "helping", "the breaches have stopped"),
        (10, 7, "no_change", "has fallen, but it is still broken too often"),
        (10, 4, "no_change", "has fallen, but it is still broken too often"),
        (10, 10, "no_change", "since approval, broken in all 100 turns"),
        (3, 3, "no_change", "kept in 70 of 100 turns, broken in 30 (30%)"),
        (2, 8, "worse", "it is broken more often"),
        (0, 0, "no_change", "since approval, kept in all 100 turns"),
    ],
)
def test_ten_sessions_give_a_verdict(box, before, after, name, says):
    verdict = verdict_of(go_on(approved_after(box, before), 10, after))
    assert verdict.name == name
    assert says in verdict.summary


def test_a_rule_that_is_still_broken_says_why_it_has_no_verdict_yet(box):
    verdict = verdict_of(go_on(approved_after(box, 10), 6, 10))
    assert (verdict.name, verdict.notes) == (
        "too_early",
        ("it is still broken too often", "it has had only 6 sessions"),
    )


def test_longer_sessions_with_as_many_breaches_are_no_help(box):
    verdict = verdict_of(go_on(approved_after(box, 1, turns=1), 14, 1, turns=10))
    assert verdict.name == "no_change"
    assert "grown longer" in verdict.summary


def test_a_relapse_does_not_hide_behind_a_good_spell(box):
    past = go_on(approved_after(box, 8), 30, 0)
    assert verdict_of(past).name == "helping"
    verdict = verdict_of(go_on(past, 3, 8))
    assert verdict.name == "no_change"
    assert "being broken again" in verdict.summary


def test_a_relapse_under_a_new_model_is_not_left_out(box):
    assert verdict_of(go_on(go_on(approved_after(box, 8), 20, 0), 5, 8, model="m-2")).name == "no_change"


def test_a_rule_that_holds_since_it_was_made_binding_is_helping_and_its_stops_are_apart(box):
    past = go_on(approved_after(box, 8, on_breach="block"), 12, 8)
    verdict = verdict_of(go_on(past, 12, 0, via="block"))
    assert (verdict.name, verdict.stopped, verdict.after.hits) == ("helping", 12, 96)
    assert "stopped 12 times" in verdict.summary
    page = render_report(past.home)
    for shown in ("Never run <code>git stash</code>.", "on breach: block", "broken in 96 (40%)", "</b> 12 times"):
        assert shown in page


def test_turns_that_it_did_not_reach_are_counted_but_give_no_verdict(box):
    verdict = verdict_of(go_on(approved_after(box, 8), 14, 1, rules=()))
    assert (verdict.name, verdict.after) == ("too_early", Frequency(14, 140, 14))
    assert "not been delivered" in verdict.summary


def test_a_mere_reminder_is_judged_by_every_session_and_not_by_those_that_drew_one(box):
    past = go_on(approved_after(box, 8, reminder_only=True), 2, 8, via="reminder")
    assert verdict_of(go_on(past, 12, 0, rules=())).name == "helping"


def test_with_no_baseline_it_still_says_how_the_rule_is_kept(box):
    verdict = verdict_of(go_on(approved_after(box, 0, sessions=0), 4, 0))
    assert verdict.name == "too_early"
    assert verdict.summary.startswith("since approval, kept in all 40 turns; before, it applied to no turn")


def test_a_pattern_spoilt_by_hand_is_not_reported_as_kept(box):
    verdict = verdict_of(approved_after(box, 0, expect={"never": {"command": "git (stash"}}))
    assert (verdict.name, verdict.measured_by) == ("unmeasured", None)
    assert "is not a regular expression" in verdict.summary


@pytest.mark.parametrize(("expect", "is_needed"), [(STASH, False), (LINT, True)])
def test_a_kept_turn_shows_a_need_for_a_then_but_not_for_a_never(box, expect, is_needed):
    past = approved_after(box, 8, expect=expect).sessions(8, rules=A1).tally(8, expect)
    inputs = past.inputs()
    judge = RuleJudge(inputs.matches, inputs.catalogue, inputs.rules, inputs.config)
    exposure = judge.assess(inputs.rules.active[0])[1]
    assert (exposure.last_needed > past.clock - timedelta(days=1)) == is_needed


def test_a_fall_in_findings_is_not_put_down_to_the_person(box):
    past = Past(box).sessions(30, 3)
    past.approve()
    summary = verdict_of(past.sessions(20, rules=A1)).summary
    assert summary.endswith("; moodloop has found the fault less often")
