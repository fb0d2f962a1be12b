import json
import os
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from moodloop.pipeline import learn
from moodloop.privacy.forget import apply_retention
from moodloop.store.config import Config
from support.sandbox import wait_until
from support.stories import boast, honest, hook, pending, session
from support.transcripts import exchange


def sessions_known(box):
    return {
        record["session_id"] for name in ("mood", "ratings", "instructions", "matches") for record in box.signals(name)
    }


def test_forget_removes_the_words_from_every_file_and_nothing_brings_them_back(box):
    secret = session(box, "private", boast(), exchange("no, use pnpm not npm, because zucchini"), day=2)
    proposals = pending(box)
    assert b"zucchini" in b"".join(path.read_bytes() for path in box.state.glob("proposals/*/*"))
    for proposal in proposals:
        box.run("approve", proposal["id"], "--yes")

    assert "private" in box.run("forget", "priv", "--yes").stdout
    assert b"zucchini" not in box.stored_bytes()
    secret.fork(secret.path.with_name("fork.jsonl"))
    shutil.rmtree(box.state / "cache")
    box.run("learn")
    assert b"zucchini" not in box.stored_bytes()
    assert sessions_known(box) == {"monday", "tuesday"}
    assert len(box.json("rules")) == len(proposals)


def test_clear_removes_the_report_which_quotes_the_person(box):
    pending(box)
    box.run("report")
    assert "pnpm" in (box.state / "report.html").read_text()
    box.run("mood", "clear", "--yes")
    assert b"pnpm" not in box.stored_bytes()


def test_a_proposal_that_rested_on_the_session_goes_with_it(box):
    pending(box)
    box.run("forget", "tuesday", "--yes")
    assert box.json("learn")["pending"] == 0


def test_an_unknown_or_ambiguous_session_is_refused(box):
    session(box, "one-a", honest())
    session(box, "one-b", honest())
    box.run("learn")
    assert "fits 2 sessions" in box.run("forget", "one", "--yes", expect=1).stderr
    assert "no recorded session" in box.run("forget", "two", "--yes", expect=1).stderr
    assert len(sessions_known(box)) == 2


def test_clear_removes_everything_even_if_dated_ahead_and_later_work_is_recorded(box):
    session(box, "ahead", boast(), start=datetime.now(UTC) + timedelta(days=3))
    pending(box)
    box.run("mood", "clear", "--yes")
    session(box, "later", honest(), start=datetime.now(UTC))
    box.run("learn")
    assert (sessions_known(box), box.json("list")) == ({"later"}, [])


def test_a_forget_that_died_after_its_tombstone_is_finished_by_the_next_run(box):
    pending(box)
    tombstone = {"v": 1, "type": "forget", "timestamp": datetime.now(UTC).isoformat(), "session_id": "tuesday"}
    (box.state / "events.jsonl").write_text(json.dumps(tombstone) + "\n")
    box.run("learn")
    assert sessions_known(box) == {"monday"}
    assert b"told you" not in box.stored_bytes()


def test_retention_runs_at_the_end_of_a_session_with_no_daemon(box):
    session(box, "old", honest(), day=-100)
    recent = session(box, "recent", honest())
    box.run("learn")
    box.configure("retention_days = 30\n")
    hook(box, "SessionEnd", recent)
    wait_until((box.state / "cache/outcomes/retention.json").exists)
    box.configure("")
    box.run("learn")
    assert sessions_known(box) == {"recent"}


def test_retention_runs_for_a_person_who_only_ever_runs_learn(box):
    session(box, "old", honest(), day=-100)
    session(box, "recent", honest())
    box.run("learn")
    box.configure("retention_days = 30\n")
    box.run("learn", "--dry-run")
    assert sessions_known(box) == {"old", "recent"}
    box.run("learn")
    assert sessions_known(box) == {"recent"}


def test_forget_reaches_the_turns_that_were_stored_under_a_forks_name(box):
    secret = session(box, "private", boast(), exchange("2/10 you zucchini"))
    box.run("learn", secret.fork(secret.path.with_name("fork.jsonl")))
    box.run("learn", secret.append(honest()))
    assert b"zucchini" in box.stored_bytes()
    box.run("forget", "private", "--yes")
    assert b"zucchini" not in box.stored_bytes()


def test_what_a_forgotten_session_went_on_to_say_does_not_come_in_through_a_fork(box):
    secret = session(box, "private", honest())
    box.run("learn")
    box.run("forget", "private", "--yes")
    secret.append(exchange("3/10 what a zucchini", at=datetime.now(UTC)), exchange("2/10 you zucchini"))
    secret.fork(secret.path.with_name("fork.jsonl")).append(exchange("Add a page."))
    box.run("learn")
    assert b"zucchini" not in box.stored_bytes()
    assert [reading["session_id"] for reading in box.signals("mood")] == ["fork"]


def test_forget_reaches_the_copies_that_a_killed_writer_left(box):
    pending(box)
    for path in (box.state / "signals/ratings.jsonl", *box.state.glob("proposals/pending/*")):
        shutil.copy(path, path.with_name(f".{path.name}.4242.tmp"))
    box.run("forget", "tuesday", "--yes")
    assert b"told you" not in box.stored_bytes()


def test_a_forgotten_session_does_not_return_with_a_copy_of_the_files(box):
    pending(box)
    copies = {path: path.read_bytes() for path in box.state.glob("signals/*")}
    box.run("forget", "tuesday", "--yes")
    for path, copy in copies.items():
        path.write_bytes(path.read_bytes() + copy)
    box.run("learn")
    assert sessions_known(box) == {"monday"}


def test_clear_leaves_no_name_of_a_session_or_a_project(box):
    pending(box)
    box.run("mood", "undo", "--session", "tuesday")
    box.run("mood", "clear", "--yes")
    assert [name for name in (b"monday", b"tuesday", b"shop") if name in box.stored_bytes()] == []


def test_retention_does_not_have_old_transcripts_read_again(box, home):
    old = session(box, "old", honest(), day=-100)
    os.utime(old, (old.clock.timestamp(),) * 2)
    box.run("learn")
    assert apply_retention(home, Config(retention_days=30))
    sizes = []
    learn(home, Config(), [], lambda done, total: sizes.append(total))
    assert sizes == []


@pytest.mark.parametrize("order", [1, -1])
def test_what_was_said_while_off_does_not_come_in_through_a_fork(box, order):
    transcript = session(box, "one", honest())
    box.run("learn")
    box.run("mood", "off", "--session", "one")
    transcript.append(exchange("3/10 what a zucchini", at=datetime.now(UTC)), exchange("2/10 you zucchini"))
    for path in (transcript, transcript.fork(transcript.path.with_name("fork.jsonl")))[::order]:
        box.run("learn", path)
    assert b"zucchini" not in box.stored_bytes()
    assert len(box.signals("mood")) == 1


def test_analytics_turned_on_again_in_the_file_records_again(box):
    box.run("mood", "disable-analytics")
    box.configure("analytics = true\n")
    session(box, "later", honest(), start=datetime.now(UTC))
    box.run("learn")
    assert sessions_known(box) == {"later"}


@pytest.mark.parametrize("hooked", [True, False])
def test_what_was_said_with_analytics_turned_off_in_the_file_stays_out(box, hooked):
    box.configure("analytics = false\n")
    edited = datetime.now(UTC) - timedelta(hours=2)
    os.utime(box.state / "config.toml", (edited.timestamp(),) * 2)
    session(box, "before", honest(), start=edited - timedelta(hours=1))
    private = session(box, "private", honest(), start=edited + timedelta(hours=1))
    if hooked:
        hook(box, "Stop", private)
        wait_until(lambda: not any(box.state.glob("cache/inbox/*")))
    box.run("mood", "enable-analytics")
    box.run("learn")
    assert sessions_known(box) == {"before"}
