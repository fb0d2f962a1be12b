"""What bounds the background calls, and what a failure leaves behind."""

import json
import os
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from moodloop.store.health import last_outcome
from support.sandbox import BIN, wait_until
from support.scripted_command import ScriptedCommand
from support.transcripts import exchange

AGREE = "answer(ratings=[{'id': entry['id'], 'rating': 2} for entry in messages], proposals=[])"
APOLOGISE = "print('Sorry, I am unable to help with that.')"


def chatter(messages):
    return [exchange(f"Now do part {number}") for number in range(messages + 1)]


def change_ledger(box, **fields):
    path = box.state / "calls/model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def fail_earlier(box, minutes):
    change_ledger(box, failed=(datetime.now(UTC) - timedelta(minutes=minutes)).isoformat())


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [(APOLOGISE, "no JSON"), ("time.sleep(600)", "no answer within"), ("answer(ratings=[])", "rates none")],
)
def test_a_failure_is_shown_and_loses_nothing(box, home, session, run, behaviour, cause):
    model = ScriptedCommand(box, behaviour).turn_on(timeout_seconds=2)
    session("one", exchange("Add a page"), exchange("No! I told you to stop doing that, this is wrong again"))
    before = box.signals("ratings")
    assert cause in run()
    assert cause in last_outcome(home, "model").error
    assert box.signals("ratings") == before != []

    model.behave(AGREE)
    assert run(asked=True) == ""
    assert box.signals("ratings")[-1]["rater"] == "model"
    assert last_outcome(home, "model").error == ""


def test_learn_succeeds_without_the_model_and_doctor_says_what_happened(box, session):
    model = ScriptedCommand(box, APOLOGISE).turn_on()
    one = session("one", *chatter(1))
    assert "unable to help" in " ".join(box.run("learn", one).stderr.split())
    assert "no JSON" in " ".join(box.run("doctor", expect=None).stdout.split())
    assert b"unable to help" not in box.stored_bytes()
    box.run("learn", one)
    assert len(model.calls()) == 2  # a person who asks again is not made to wait


def test_the_pause_doubles_with_each_failure_and_ends_with_new_settings(box, home, session, run):
    model = ScriptedCommand(box, APOLOGISE).turn_on()
    session("one", *chatter(1))
    run()
    assert "paused until" in run()
    assert "no JSON" in last_outcome(home, "model").error
    for minutes_since, calls in ((4, 1), (6, 2), (9, 2), (11, 3), (-600, 4)):
        fail_earlier(box, minutes_since)
        run()
        assert len(model.calls()) == calls
    model.turn_on(timeout_seconds=99)
    run()
    assert len(model.calls()) == 5


def test_a_run_makes_ten_calls_one_of_them_the_analysts(box, session, run):
    model = ScriptedCommand(box, AGREE).turn_on()
    session("older", *chatter(210))
    session("newer", exchange("Add a page"), exchange("The latest word"))
    assert "calls_per_run is 10" in run()
    assert [call["job"] for call in model.calls()] == ["rater"] * 9 + ["analyst"]
    assert model.calls()[0]["messages"][0]["person"] == "The latest word"
    assert run() == ""
    assert len(box.signals("ratings")) == 211


def test_the_daily_cap_holds_across_processes_until_the_next_day(box, session, run):
    model = ScriptedCommand(box, AGREE).turn_on(calls_per_day=1)
    one = session("one", *chatter(30))
    run()
    shutil.rmtree(box.state / "cache")
    assert "calls_per_day is 1" in " ".join(box.run("learn", one).stderr.split())
    assert len(model.calls()) == 1
    change_ledger(box, day="2020-01-01")
    assert run() == ""
    assert len(model.calls()) == 2


def test_a_light_model_rates_and_its_failure_does_not_stop_the_analyst(box, home, session, run):
    heavy, light = ScriptedCommand(box, AGREE, "heavy"), ScriptedCommand(box, APOLOGISE, "light")
    box.configure(heavy.section() + light.section("light_model"))
    for name in ("one", "two", "three"):
        session(name, exchange("Add a page"), exchange("2/10 wrong again"), exchange("Now the cart"))
        run()
    assert [call["job"] for call in light.calls()] == ["rater"]
    assert [call["job"] for call in heavy.calls()] == ["analyst"] * 2
    assert "no JSON" in last_outcome(home, "model").error


def test_one_consult_runs_at_a_time_and_a_killed_one_leaves_no_lock(box, session, run):
    model = ScriptedCommand(box, "time.sleep(600)").turn_on()
    one = session("one", *chatter(1))
    with subprocess.Popen([BIN / "moodloop", "learn", one], env=box.env, stderr=subprocess.DEVNULL) as first:
        try:
            wait_until(model.calls, "the first call")
            assert all("busy" in run() for _ in range(40))
        finally:
            first.kill()
    assert "paused until" in run()
    assert len(model.calls()) == 1


def test_a_model_never_starts_a_model(box, session, run):
    model = ScriptedCommand(box, AGREE).turn_on()
    session("one", *chatter(1))
    os.environ["MOODLOOP_CHILD"] = "1"
    assert (run(), model.calls()) == ("", [])


def test_no_call_is_made_if_it_cannot_be_counted(box, home, session, run):
    model = ScriptedCommand(box, AGREE).turn_on()
    session("one", *chatter(1))
    (box.state / "calls").write_text("a file where the folder should be")
    assert "calls" in run()
    assert "calls" in last_outcome(home, "model").error
    assert model.calls() == []
