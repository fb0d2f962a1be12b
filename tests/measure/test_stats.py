import os
from datetime import timedelta

import pytest

from moodloop.measure.stats import gather_stats
from moodloop.measure.stats_filter import EVERYTHING
from moodloop.pipeline import analyse
from moodloop.read.turns import UNKNOWN_TIME
from moodloop.store.config import Config
from moodloop.store.proposals import load_proposals
from moodloop.store.records import Mood
from support.measuring import Past
from support.transcripts import exchange, write_transcript


@pytest.fixture
def past(box):
    """A session a day: 20 from 5 January, a rule, 15 from 25 January, and 5 elsewhere from 9 February."""
    past = Past(box, step=timedelta(days=1)).sessions(20, 4, complaints=2)
    past.approve(scope=box.project)
    past.sessions(15, rules=("a1",))
    return past.sessions(5, complaints=1, project="/gone/blog", model="m-2", self_report=Mood(1, 0, 0), accuracy=0.8)


def test_the_json_holds_the_counts(past, box):
    stats = box.json("stats")
    assert [stats[key] for key in ("sessions", "turns", "complaints", "paradoxes")] == [40, 400, 45, 80]
    assert (stats["causes"], stats["findings"]) == ({"other": 45}, {"false_success": 80})
    assert [(model["name"], model["tag_accuracy"]) for model in stats["models"]] == [("m-1", None), ("m-2", 0.8)]
    assert stats["trend"]["points"][0] == {"start": "2026-01-05", "turns": 70, "complaints": 14, "paradoxes": 28}
    (rule,) = stats["rules"]
    assert (rule["verdict"], rule["before"]) == ("helping", {"sessions": 20, "turns": 200, "hits": 80})


def test_a_project_is_chosen_by_folder_or_by_name(past, box):
    assert box.json("stats", "--project", ".")["turns"] == 350
    blog = box.json("stats", "--project", "blog")
    assert (blog["turns"], blog["rules"]) == (50, [])


def test_a_period_includes_both_of_its_days_in_local_time(past, box):
    period = ("stats", "--since", "2026-01-05", "--until", "2026-01-06")
    assert box.json(*period)["sessions"] == 2
    assert box.json(*period, env={"TZ": "<+13>-13"})["sessions"] == 1


def test_a_verdict_looks_back_past_the_period_but_not_beyond_it(past, box):
    assert box.json("stats", "--since", "2026-02-01")["rules"][0]["verdict"] == "helping"
    assert box.json("stats", "--until", "2026-01-27")["rules"][0]["after"]["sessions"] == 3
    assert box.json("stats", "--until", "2026-01-20")["rules"] == []


def test_a_retired_rule_is_judged_up_to_its_retirement(past, box, home):
    rule = past.approve(approved="2026-01-25", retired="2026-01-30")
    os.renames(rule.path, home.rules / "retired" / rule.path.name)
    assert gather_stats(home, EVERYTHING).rules[0].verdict.after.sessions == 5
    assert box.json("stats", "--since", "2026-02-01")["rules"] == []


def test_the_funnel_follows_a_proposal(box, home):
    Past(box).sessions(5, 2)
    analyse(home, Config())
    (proposal,) = load_proposals(home, "pending").all
    box.run("approve", proposal.id, "--yes")
    counts = {name: number for name, number in box.json("stats")["proposals"].items() if number}
    assert counts == {"proposed": 1, "applied": 1}


@pytest.mark.parametrize(("step", "unit"), [(1, "day"), (9, "week"), (50, "month")])
def test_the_trend_loses_no_turn_whatever_its_unit(box, home, step, unit):
    Past(box, step=timedelta(days=step)).sessions(15, 1)
    stats = gather_stats(home, EVERYTHING)
    assert (stats.unit, sum(point.turns for point in stats.trend)) == (unit, 150)


def test_a_turn_with_no_time_is_counted_but_does_not_stretch_the_trend(past):
    past.clock = UNKNOWN_TIME
    stats = past.sessions(1, turns=1).box.json("stats")
    assert (stats["turns"], stats["first"], stats["trend"]["unit"]) == (401, "2026-01-05", "week")


def test_the_text_fits_80_columns_and_cannot_act_on_the_terminal(past, box):
    past.sessions(1, model="\x1b[2J" + "m" * 200).approve("b2", "Never \x1b]0;x\x07 do it. " * 9)
    text = box.run("stats").stdout
    assert "helping: 40 → 0 per 100 turns" in text
    assert "\x1b" not in text
    assert max(map(len, text.splitlines())) <= 80


def test_messages_that_could_not_be_rated_are_owned_up_to(box):
    turns = [exchange("Add a button"), exchange("นี่ไม่ใช่สิ่งที่ฉันขอเลย ทำใหม่ทั้งหมดอีกครั้ง")]
    box.run("learn", write_transcript(box.root / "a.jsonl", turns))
    assert "1 message, in a language that moodloop cannot rate" in box.run("stats").stdout
    assert "could not be rated" in box.run("report", "--output", "-").stdout


def test_with_no_history_it_says_what_to_do(box):
    assert "moodloop learn" in box.run("stats").stdout
    assert box.json("stats")["turns"] == 0


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (("--since", "last week"), 2, "--since"),
        (("--until", "9999-12-31"), 2, "the year must be"),
        (("--since", "2026-02-01", "--until", "2026-01-01"), 2, "later than"),
        (("--project", "shpo"), 1, "recorded: shop"),
    ],
)
def test_a_bad_selection_is_named(box, args, status, message):
    Past(box).sessions(1)
    assert message in box.run("stats", *args, expect=status).stderr


@pytest.mark.parametrize("command", [("rules",), ("why", "a1"), ("stats",), ("report", "--output", "-")])
def test_an_unmeasured_rule_is_shown_with_the_reason_and_no_rates(past, box, command):
    past.approve(pattern="own:a1", approved="2026-01-25")
    text = " ".join(box.run(*command).stdout.split())
    assert "unmeasured" in text
    assert "a model can tell when you bring this up" in text
    assert not any(rate in text for rate in ("→", "per 100 turns before"))


def test_an_unmeasured_rule_has_no_turns_in_the_json_and_still_counts_as_delivered(box, home):
    past = Past(box).sessions(5, 2)
    analyse(home, Config())
    (proposal,) = load_proposals(home, "pending").all
    past.approve(proposal.id, pattern="house:+devlog")
    stats = past.sessions(2, rules=(proposal.id,)).box.json("stats")
    (rule,) = stats["rules"]
    assert (rule["verdict"], rule["before"]["turns"], rule["after"]["turns"]) == ("unmeasured", 0, 0)
    assert (rule["ratio_interval"], stats["proposals"]["delivered"]) == (None, 1)
    assert box.json("rules")[0]["verdict"] == "unmeasured"
