"""`rules` shows a stored verdict only while nothing that it rests on has changed."""

from datetime import timedelta

import pytest

from moodloop.cli.rules import rule_verdicts
from moodloop.measure import verdicts
from moodloop.pipeline import analyse
from moodloop.sense.history import History
from moodloop.store.config import Config
from moodloop.store.records import Event
from moodloop.store.rules import load_rules
from moodloop.store.signals import open_store
from moodloop.store.unscored import Unscored
from support.measuring import Past


def deliver(past):
    with open_store(past.home) as store:
        store.record(Event(type="delivery", timestamp=past.clock, session_id="s7", rules=("a1",)))


def shown(home):
    return rule_verdicts(home, load_rules(home).active)["a1"]


@pytest.fixture
def past(box, home):
    past = Past(box).sessions(5, faults=3)
    past.approve()
    past.sessions(1, rules=("a1",)).sessions(1)
    analyse(home, Config())
    return past


def test_after_an_analysis_nothing_is_judged_again(home, past, monkeypatch):
    monkeypatch.delattr(verdicts, "RuleJudge")
    assert (shown(home).before.hits, shown(home).after.sessions) == (15, 1)


@pytest.mark.parametrize(
    "change",
    [
        deliver,
        lambda past: past.sessions(1, rules=("a1",)),
        lambda past: past.approve(approved=(past.clock - timedelta(days=9)).isoformat()),
        lambda past: past.approve(pattern="quality:long_function"),
    ],
)
def test_a_change_shows_at_once(home, past, change):
    before = shown(home)
    change(past)
    assert shown(home) != before


def test_a_session_with_no_scores_yet_is_not_taken_for_a_clean_one(home, past):
    past.approve(pattern="quality:long_function")
    assert shown(home).before.sessions == 7
    Unscored(home).change(add=["s1", "s2"])
    assert shown(home).before.sessions == 5


def test_an_index_that_cannot_be_written_gives_the_same_verdict(home, past):
    past.sessions(2, faults=1, rules=("a1",))
    with open_store(home) as store:
        store.database.execute("PRAGMA query_only = ON")
        found, _ = verdicts.fresh_verdicts(History(store), Config(), load_rules(home).active)
    assert found["a1"].after.sessions == 3
    assert found["a1"] == shown(home)
