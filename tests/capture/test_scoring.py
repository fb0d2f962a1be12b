"""A large `learn` scores the newest sessions' edits, and the rest later, to the same end."""

import os
import random
import shutil
import time
from datetime import UTC, datetime, timedelta

import pytest

from moodloop.capture import catch_up, scoring
from moodloop.hosts.transcripts import find_transcripts
from moodloop.pipeline import learn
from moodloop.service.maintenance import sweep
from moodloop.store.config import Config, load_config
from moodloop.store.home import Home
from moodloop.store.records import Event
from moodloop.store.signals import open_store
from moodloop.store.unscored import Unscored, unscored_sessions
from support.stories import LAST_WEEK, session, snapshot
from support.transcripts import exchange, write

FLAWED = "def load(path):\n    try:\n        return open(path).read()\n    except Exception:\n        pass\n"
STEP = write("load.py", FLAWED)
CODING = exchange("Add a loader.", STEP)


@pytest.fixture
def large_learn(box, home, monkeypatch):
    """Learns as if the history were large, and two sessions were all that is recent."""
    monkeypatch.setattr(catch_up, "SCORED_WHOLE_BYTES", 0)
    monkeypatch.setattr(catch_up, "RECENT_SESSIONS", 2)
    return lambda: learn(home, load_config(home), [box.home / ".claude/projects"], lambda *_: None)


def history(box, sessions=6):
    """Written newest first, as in a copy whose files' times say nothing."""
    return [session(box, f"s{day}", CODING, day=day) for day in reversed(range(sessions))][::-1]


def scored(box):
    return {signal["session_id"] for signal in box.signals("quality")}


def unscored(home):
    with open_store(home) as store:
        return unscored_sessions(store)


def test_each_projects_newest_sessions_come_first_and_the_flag_does_the_rest(box, home, large_learn):
    history(box)
    session(box, "talk", exchange("What is this?"), day=-1)
    session(box, "other", CODING, day=-9, cwd="/home/dev/blog")
    assert large_learn().left_to_score == 4
    assert (scored(box), unscored(home)) == ({"s4", "s5", "other"}, {"s0", "s1", "s2", "s3"})
    assert "The edits of 4 older sessions are not scored yet: `moodloop learn --score-all`." in box.run("learn").stdout
    assert box.json("learn")["sessions_left_to_score"] == 4
    done = box.json("learn", "--score-all")
    assert (done["sessions_left_to_score"], done["added"]["quality"], len(scored(box))) == (0, 4, 7)
    assert not (box.state / "unscored.txt").exists()


def test_learn_and_the_statistics_tell_of_the_same_sessions(box, large_learn):
    gone, copied, *_ = history(box)
    copied.fork(copied.path.with_name("s1-copy.jsonl"))
    large_learn()
    gone.path.unlink()
    assert box.json("learn")["sessions_left_to_score"] == box.json("stats")["unscored_sessions"] == 3
    for command in (["stats"], ["report", "-o", "-"]):
        assert "The edits of 3 sessions are not scored yet" in box.run(*command).stdout
    second_day = (LAST_WEEK + timedelta(days=2)).date()
    assert box.json("stats", "--since", second_day)["unscored_sessions"] == 2
    box.run("learn", "--score-all")
    assert "not scored yet" not in box.run("stats").stdout


def test_a_small_history_is_scored_whole(box):
    for number in range(catch_up.RECENT_SESSIONS + 2):
        session(box, f"s{number}", CODING)
    assert box.json("learn")["sessions_left_to_score"] == 0
    assert len(scored(box)) == catch_up.RECENT_SESSIONS + 2


@pytest.mark.parametrize("seed", range(8))
def test_bit_by_bit_the_signals_become_those_of_scoring_all_at_once(box, home, large_learn, monkeypatch, seed):
    chance, transcripts = random.Random(seed), []
    for number in range(10):
        if transcripts and chance.random() < 0.5:
            origin = chance.choice(transcripts)
            transcripts.append(origin.fork(origin.path.with_name(f"s{number}.jsonl")))
            if chance.random() < 0.5:  # the copied turn goes on in the fork
                transcripts[-1].step(STEP)
                transcripts[-1].finish("Done.")
            transcripts[-1].append(CODING)
        else:
            transcripts.append(session(box, f"s{number}", *[CODING] * chance.randint(1, 2), day=chance.randrange(6)))
    for transcript in transcripts:
        os.utime(transcript, (when := time.time() - chance.randrange(1000), when))
    whole = Home(box.root / "whole")
    learn(whole, Config(), [box.home / ".claude/projects"], lambda *_: None, score_all=True)

    monkeypatch.setattr(scoring, "_SLICE_SESSIONS", 1)
    large_learn()
    for _ in range(left := len(scoring.Backlog(home, Config()).sessions)):
        sweep(home, Config())
    assert left >= 8 and not unscored(home)

    def scores(state):
        return [signal | {"project_id": ""} for signal in snapshot(state.root)[0]["quality.jsonl"]]

    assert scores(home) == scores(whole)


def test_a_late_score_goes_to_its_sessions_project_where_two_have_had_one_folder(box, large_learn):
    for day, name in enumerate(["old", "new", "new", "new"]):
        session(box, f"s{day}", CODING, day=day, host="codex", cwd="/home/dev/app", remote=f"git@x.test:a/{name}.git")
    large_learn()
    assert box.json("learn", "--score-all")["added"]["quality"] == 1
    places = [{(s["session_id"], s["project_id"]) for s in box.signals(name)} for name in ("quality", "mood")]
    assert places[0] == places[1]


def test_the_background_takes_the_newest_first_and_only_while_it_may_record(box, home, large_learn, monkeypatch):
    history(box)
    large_learn()
    monkeypatch.setattr(scoring, "_SLICE_SESSIONS", 1)
    sweep(home, Config())
    assert unscored(home) == {"s0", "s1", "s2"}
    sweep(home, Config(analytics=False))
    assert unscored(home) == {"s0", "s1", "s2"}


def test_a_session_that_goes_on_has_its_new_turns_scored_at_once(box, home, large_learn):
    oldest = history(box)[0]
    large_learn()
    oldest.append(CODING)
    catch_up.catch_up(home, Config(), find_transcripts(oldest.path), catch_up.CatchUpMode.LIVE)
    assert "s0" in scored(box) and "s0" in unscored(home)


def test_what_is_forgotten_paused_or_too_old_is_never_scored(box, home, large_learn):
    history(box)
    with open_store(home) as store:
        store.record(Event(type="off", timestamp=datetime(2020, 1, 1, tzinfo=UTC), session_id="s3"))
    large_learn()
    box.run("forget", "s2", "--yes")
    box.configure("retention_days = 7\n")
    session(box, "s0", CODING, day=-3)
    assert box.json("learn", "--score-all")["sessions_left_to_score"] == 0
    assert scored(box) == {"s1", "s4", "s5"}
    assert b"s2" not in (box.state / "signals/quality.jsonl").read_bytes()


def test_deleting_a_session_takes_it_off_the_list(box, home, large_learn):
    history(box)
    large_learn()
    box.run("forget", "s2", "--yes")
    assert [each for each in ("s1", "s2") if each in Unscored(home)] == ["s1"]
    box.run("mood", "clear", "--yes")
    assert not (box.state / "unscored.txt").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_list_is_read_as_an_editor_saves_it(home, encoding):
    Unscored(home).change(add=["s0"])
    path = Unscored(home).path
    path.write_text(path.read_text(), encoding)
    assert "s0" in Unscored(home)


def test_a_session_stays_unscored_when_its_transcript_and_the_cache_have_gone(box, home, large_learn):
    oldest = history(box)[0]
    large_learn()
    oldest.path.unlink()
    shutil.rmtree(home.cache)
    assert large_learn().left_to_score == 3
    box.run("learn", "--score-all")
    assert (len(scored(box)), unscored(home)) == (5, {"s0"})


def test_the_baseline_of_a_quality_rule_is_scored_by_the_next_analysis(box, home, large_learn, monkeypatch):
    monkeypatch.setattr(catch_up, "RECENT_SESSIONS", 5)
    history(box, 7)
    large_learn()
    [proposal] = [each for each in box.json("list") if "error" in each["title"].lower()]
    assert len(unscored(home)) == 2
    box.run("approve", proposal["id"], "--yes")
    box.run("learn")
    assert not unscored(home)


def test_another_machine_learns_which_sessions_are_unscored(box, home, large_learn):
    history(box)
    large_learn()
    other = Home(box.root / "other")
    box.run("learn", home.root, env={"MOODLOOP_HOME": str(other.root)})
    assert unscored(other) == unscored(home) != set()
    box.run("learn", "--score-all")
    box.run("learn", home.root, env={"MOODLOOP_HOME": str(other.root)})
    assert not unscored(other)
