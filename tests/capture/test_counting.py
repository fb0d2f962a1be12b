import shutil
from datetime import UTC, datetime, timedelta

import pytest

from moodloop.capture.counting import count_turns
from moodloop.capture.replay import Replay
from moodloop.measure.stats import gather_stats
from moodloop.measure.stats_filter import EVERYTHING
from moodloop.pipeline import learn
from moodloop.privacy.analytics import set_analytics
from moodloop.privacy.forget import apply_retention, clear_history, forget_session
from moodloop.service.nudges import refresh_session
from moodloop.store.config import Config, load_config
from moodloop.store.home import Home
from moodloop.store.records import Event
from moodloop.store.signals import open_store
from support.files import git
from support.rules import write_rule
from support.sandbox import Sandbox
from support.transcripts import HOSTS, edit, exchange, shell, write_transcript

STASH = {"never": {"command": "^git stash"}}
LINT = {"after": {"path": "src/**"}, "then": {"command": "^make lint"}}
STASHES = exchange("Tidy up", shell("ls"), shell("cd . && git stash push -m zebra"))
LISTS = exchange("Look around", shell("ls"))
EDITS = edit("src/a.py", "x", "y")


def session(box, name, *turns, **options):
    return write_transcript(box.root / "transcripts" / f"{name}.jsonl", turns, **{"cwd": box.project} | options)


def read(box, home, *paths):
    return learn(home, Config(), paths or [box.root / "transcripts"], lambda *_: None)


def counts(home):
    """By rule, the turns since approval that it applied to and was broken in."""
    return {rule.id: (v.after.turns, v.after.hits) for rule, v in gather_stats(home, EVERYTHING).rules}


@pytest.fixture
def ruled(box):
    write_rule(box, "a1", "Never use `git stash`.", expect=STASH)


pytestmark = pytest.mark.usefixtures("ruled")


@pytest.mark.parametrize("host", HOSTS)
def test_counts_hold_no_words_and_outlive_the_transcripts_and_the_cache(box, home, host):
    session(box, "s1", STASHES, LISTS, exchange("Only talk"), host=host)
    read(box, home)
    assert b"zebra" not in box.stored_bytes()
    shutil.rmtree(box.root / "transcripts")
    shutil.rmtree(home.cache)
    assert counts(home) == {"a1": (2, 1)}


def test_the_commands_show_the_counts_and_the_latest_breaches(box, home):
    secret = exchange("Save it", shell("git stash push -m ghp_" + "a1B2" * 9))
    session(box, "old", STASHES, STASHES, start=datetime(2025, 12, 1, tzinfo=UTC))
    new = session(box, "new", LISTS, secret, LISTS, LISTS)
    write_rule(box, "b2", "Be brief.")
    read(box, home)
    fields = ("expect", "on_breach", "measured_by", "applied", "broken", "verdict")
    for rules in (box.json("rules"), box.json("stats")["rules"]):
        assert [[rule[field] for field in fields] for rule in rules] == [
            [STASH, "remind", "steps", 4, 1, "too_early"],
            [None, "remind", None, 0, 0, "unmeasured"],
        ]
    why = " ".join(box.run("why", "a1").stdout.split())
    assert "Never run `git stash`. On breach remind Before broken in all 2 turns Since kept in 3 of 4 turns" in why
    assert why.index("ran `git stash push -m [redacted]`") < why.index(
        "zebra` (before approval) claude-code session old"
    )
    new.path.unlink()
    assert "its transcript is no longer at hand" in box.run("why", "a1").stdout


def test_a_new_expectation_is_counted_at_once_and_joins_the_turns_one_record(box, home):
    session(box, "s1", exchange("Change it", EDITS, shell("git stash")), exchange("Again", EDITS, shell("make lint")))
    read(box, home)
    write_rule(box, "b2", "Lint.", expect=LINT)
    write_rule(box, "c3", "Lint there.", scope="/home/dev/other", expect=LINT)
    write_rule(box, "d4", "Spoilt.", expect={"never": {"command": "("}})
    assert counts(home) == {"a1": (2, 1), "b2": (2, 1), "c3": (0, 0), "d4": (0, 0)}
    assert len({tally["id"] for tally in box.signals("tallies")}) == 2


def test_only_what_has_changed_is_read_again_and_reading_again_adds_nothing(box, home, monkeypatch):
    first = session(box, "s1", STASHES)
    session(box, "s2", STASHES)
    read(box, home)
    opened, turns = [], Replay.turns
    monkeypatch.setattr(Replay, "turns", lambda self, cursor: opened.append(cursor.session_id) or turns(self, cursor))
    count_turns(home, Config())
    first.append(LISTS)
    read(box, home)
    assert opened == ["s1"]
    shutil.rmtree(home.cache)
    read(box, home)
    assert len(box.signals("tallies")) == 3


def test_deleted_tallies_are_counted_again(box, home):
    session(box, "s1", STASHES)
    read(box, home)
    (home.signals / "tallies.jsonl").unlink()
    read(box, home)
    assert counts(home) == {"a1": (1, 1)}


def test_a_turn_is_counted_as_it_ends_and_anew_if_it_goes_on(box, home):
    write_rule(box, "a1", "Lint.", expect=LINT)
    running = session(box, "s1", exchange("Change it", EDITS, reply=None))
    refresh_session(home, Config(), running.path)
    assert counts(home) == {"a1": (0, 0)}
    running.finish("Done.")
    refresh_session(home, Config(), running.path)
    assert [list(tally["broken"].values()) for tally in box.signals("tallies")] == [[1]]
    running.step(shell("make lint"))
    running.finish("Linted.")
    refresh_session(home, Config(), running.path)
    running.path.unlink()
    assert counts(home) == {"a1": (1, 0)}


def test_a_turn_that_was_cut_off_owes_nothing_but_what_it_did_counts(box, home):
    write_rule(box, "b2", "Lint.", expect=LINT)
    steps = "Change it", EDITS, shell("git stash")
    session(box, "s1", exchange(*steps, interrupted=True), exchange(*steps, reply=None))
    read(box, home)
    assert counts(home) == {"a1": (2, 2), "b2": (0, 0)}


def test_a_turn_that_a_fork_copied_counts_once(box, home):
    session(box, "s1", STASHES).fork(box.root / "transcripts/s2.jsonl").append(LISTS)
    read(box, home)
    assert counts(home) == {"a1": (2, 1)}


def test_a_projects_counts_follow_it_through_a_rename(box, home):
    (shop := box.home / "code/shop").mkdir(parents=True)
    git(shop, "init", "-q")
    git(shop, "commit", "-q", "--allow-empty", "-m", "Start")
    write_rule(box, "a1", "Never use `git stash`.", scope=shop, expect=STASH)
    old = session(box, "s1", STASHES, cwd=shop)
    read(box, home)
    old.path.unlink()
    session(box, "s2", LISTS, cwd=shop.rename(box.home / "code/storefront"))
    read(box, home)
    assert counts(home) == {"a1": (2, 1)}


def test_with_analytics_off_no_new_turn_is_counted_and_the_verdict_says_so(box, home):
    set_analytics(home, on=False)
    refresh_session(home, load_config(home), session(box, "s1", STASHES, start=datetime.now(UTC)).path)
    ((_, verdict),) = gather_stats(home, EVERYTHING).rules
    assert box.signals("tallies") == []
    assert "analytics is off" in verdict.summary


def test_one_odd_transcript_does_not_cost_the_rest(box, home, monkeypatch):
    session(box, "odd", STASHES)
    session(box, "s2", STASHES)
    turns = Replay.turns
    monkeypatch.setattr(Replay, "turns", lambda self, at: {}["zebra"] if "odd" in at.path else turns(self, at))
    (problem,) = read(box, home).problems
    assert "odd.jsonl: not counted: unexpected KeyError" in problem
    assert counts(home) == {"a1": (1, 1)}


@pytest.mark.parametrize("paused", ["s1", ""])
def test_paused_turns_are_not_counted(box, home, paused):
    with open_store(home) as store:
        store.record(Event(type="off", timestamp=datetime.now(UTC) - timedelta(hours=2), session_id=paused))
    session(box, "s1", LISTS, exchange("Tidy", shell("git stash"), at=_days_ago(1 / 24)), start=_days_ago(1))
    read(box, home)
    assert counts(home) == {"a1": (1, 0)}


@pytest.mark.parametrize(
    ("delete", "left"),
    [
        (lambda home: forget_session(home, Config(), "old"), 1),
        (lambda home: apply_retention(home, Config(retention_days=5)), 1),
        (lambda home: clear_history(home, Config()), 0),
    ],
)
def test_deleted_turns_lose_their_tallies_for_good(box, home, delete, left):
    session(box, "old", STASHES, start=_days_ago(9))
    session(box, "new", LISTS)
    read(box, home)
    delete(home)
    write_rule(box, "b2", "No listing.", expect={"never": {"command": "^ls"}})
    read(box, home)
    assert counts(home) == {"a1": (left, 0), "b2": (left, left)}
    assert "old" not in {tally["session_id"] for tally in box.signals("tallies")}


def test_another_machines_tallies_join_ours(box, home, tmp_path):
    other = Sandbox(tmp_path / "other")
    write_rule(other, "b2", "No listing.", expect={"never": {"command": "^ls"}})
    shared, theirs = session(box, "s1", STASHES), session(other, "s2", LISTS)
    read(other, Home(other.state), shared.path, theirs.path)
    read(box, home)
    shared.path.unlink()
    read(box, home, other.state)
    assert counts(home) == {"a1": (1, 1), "b2": (2, 2)}


def test_a_rule_that_blocks_on_another_machine_only_reminds_until_the_person_says_so(box, tmp_path):
    other = Sandbox(tmp_path / "other")
    write_rule(other, "b2", "No listing.", expect={"never": {"command": "^ls"}}, on_breach="block")
    assert "`moodloop rules set b2 --on-breach block`" in box.run("learn", other.state).stderr
    assert box.json("rules")[1]["on_breach"] == "remind"
    box.run("edit", "b2", env={"EDITOR": "sed -i '/^expect:/i on_breach: block'"})
    assert box.json("rules")[1]["on_breach"] == "block"


def _days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)
