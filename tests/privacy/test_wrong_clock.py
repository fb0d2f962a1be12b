"""What was stored while the clock was ahead neither stops recording nor lets anything private through."""

import json
import os
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from moodloop.store.config import Config
from moodloop.store.signals import open_store
from moodloop.store.tombstones import load_tombstones
from support.stories import honest, session
from support.transcripts import exchange

HOUR, YEAR = timedelta(hours=1), timedelta(days=365)


def now():
    return datetime.now(UTC)


def write_events(box, *events):
    """As the release wrote them, with the file's own time as wrong as theirs."""
    box.state.mkdir(parents=True, exist_ok=True)
    with (box.state / "events.jsonl").open("a") as file:
        file.writelines(json.dumps({"v": 1} | event, default=datetime.isoformat) + "\n" for event in events)
    os.utime(box.state / "events.jsonl", (events[-1]["timestamp"].timestamp(),) * 2)


def recorded(box):
    box.run("learn")
    return {row["session_id"] for row in box.signals("mood")}


@pytest.mark.parametrize("kept", [timedelta(0), timedelta(days=90)], ids=["clear", "retention"])
def test_what_was_deleted_stays_deleted_and_recording_goes_on(box, home, kept):
    shown = now() + YEAR
    session(box, "old", honest())
    misdated = session(box, "misdated", honest(), start=shown - kept - HOUR)
    write_events(box, {"type": "clear", "timestamp": shown, "before": shown - kept})
    assert recorded(box) == set()
    session(box, "new", honest(), start=now())
    assert recorded(box) == {"new"}

    shutil.rmtree(box.state / "cache")
    assert recorded(box) == {"new"}
    with open_store(home) as store:  # so that it stays out when its date has come
        assert load_tombstones(store, Config()).turns & set(misdated.path.read_text().split('"'))


def test_a_later_event_shows_when_the_clock_was_right_again(box):
    shown = now() + YEAR
    delivery = {"type": "delivery", "timestamp": now() - 2 * HOUR, "session_id": "after"}
    write_events(box, {"type": "clear", "timestamp": shown, "before": shown}, delivery)
    os.utime(box.state / "events.jsonl")
    session(box, "before", honest(), start=now() - 3 * HOUR)
    session(box, "after", honest(), start=now() - HOUR)
    assert recorded(box) == {"after"}


def test_a_copy_with_the_wrong_time_deletes_nothing_more(box):
    shown = now() + YEAR
    write_events(box, {"type": "clear", "timestamp": shown, "before": shown})
    wrong = (box.state / "events.jsonl").read_text()
    recorded(box)
    session(box, "new", honest(), start=now())
    assert recorded(box) == {"new"}
    (box.state / "events 2.jsonl").write_text(wrong)
    assert recorded(box) == {"new"}
    assert len(box.events()) == 1


@pytest.mark.parametrize("session_id", ["one", ""], ids=["session", "analytics"])
def test_a_pause_that_began_ahead_holds_now(box, session_id):
    transcript = session(box, "one", honest())
    box.run("learn")
    box.configure("" if session_id else "analytics = false\n")
    write_events(box, {"type": "off", "timestamp": now() + YEAR, "session_id": session_id})
    transcript.append(exchange("Private.", at=now() - HOUR))
    box.run("learn")
    assert len(box.signals("mood")) == 1


@pytest.mark.parametrize("session_id", ["one", ""], ids=["session", "analytics"])
def test_a_pause_that_ended_ahead_is_over(box, session_id):
    switches = [("off", now() - 3 * HOUR), ("on", now() + YEAR)]
    write_events(box, *({"type": kind, "timestamp": when, "session_id": session_id} for kind, when in switches))
    transcript = session(box, "one", honest("Private."), start=now() - 2 * HOUR)
    assert recorded(box) == set()
    transcript.append(exchange("Go on.", at=now()))
    box.run("learn")
    assert len(box.signals("mood")) == 1


def test_clearing_turns_that_are_dated_ahead_does_not_end_their_session(box):
    transcript = session(box, "one", honest(), start=now() + YEAR)
    box.run("learn")
    box.run("mood", "clear", "--yes")
    transcript.append(exchange("Later.", at=now()))
    box.run("learn")
    assert len(box.signals("mood")) == 1
