import random
from datetime import UTC, datetime

import pytest

from moodloop.measure.figures import figures_of, grouped, turns_of
from moodloop.measure.tag_value import tag_value as value_of_tag
from moodloop.store.records import Mood, Reading


def simulate(seed, heuristic_skill, tag_skill, sessions=150):
    """A skill is how far the frustration that it reports rises on a turn that draws a complaint."""
    chance, readings, complained = random.Random(seed), [], set()
    for number in range(sessions * 10):
        bad = chance.random() < 0.2
        heuristic, tag = (Mood(0.5, chance.random() / 2 + skill * bad, 0) for skill in (heuristic_skill, tag_skill))
        names = {"id": str(number), "turn_id": str(number), "session_id": str(number // 10), "host": "", "project": ""}
        readings.append(Reading(timestamp=datetime.now(UTC), heuristic=heuristic, self_report=tag, **names))
        complained.update([str(number)] * bad)
    return readings, complained


def tag_value(readings, complained):
    sessions = grouped(readings, lambda reading: reading.session_id).values()
    turns = turns_of(figures_of(session, [], []) for session in sessions)
    for each in turns:
        each.complained = [at for at, turn in enumerate(each.ids) if turn in complained]
    return value_of_tag(turns)


def test_a_tag_that_knows_more_is_better():
    assert tag_value(*simulate(0, 0.05, 0.3)).verdict == "better"


def test_a_tag_of_noise_is_no_better_and_the_summary_says_how_to_turn_it_off():
    value = tag_value(*simulate(0, 0.2, 0))
    assert value.verdict == "no_better"
    assert "mood_tag = false" in value.summary


def test_chance_is_seldom_taken_for_a_better_tag():
    assert sum(tag_value(*simulate(seed, 0, 0, 25)).verdict == "better" for seed in range(100)) <= 5


def test_a_few_complaints_settle_nothing():
    assert tag_value(*simulate(0, 0, 0.5, sessions=5)).verdict == "too_early"


def test_the_area_is_the_share_of_pairs_in_the_right_order():
    readings, complained = simulate(1, 0.1, 0, sessions=20)
    bad, good = ([r.heuristic.frustration for r in readings if (r.id in complained) == side] for side in (True, False))
    share = sum(one > other for one in bad for other in good) / (len(bad) * len(good))
    assert tag_value(readings, complained).heuristic_auc == pytest.approx(share, abs=0.002)
