"""What bounds the background calls, and what a failure leaves behind."""

import json
import os
import shutil
import signal
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from moodloop.pipeline import read_with_model
from moodloop.store.config import ModelSettings, load_config
from moodloop.store.lock import holding
from moodloop.store.outcomes import last_outcome
from support.interrupts import heed_ctrl_c
from support.sandbox import BIN, wait_until
from support.scripted_command import ScriptedCommand, is_running, reading
from support.stories import LAST_WEEK
from support.transcripts import exchange

AGREE = "answer(ratings=[{'id': entry['id'], 'rating': 2} for entry in messages])"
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


def test_a_run_makes_ten_calls_newest_first_and_says_what_is_left(box, session, run):
    model = ScriptedCommand(box, AGREE).turn_on(batch_characters=1000)
    session("older", *chatter(210), start=LAST_WEEK)
    session("newer", exchange("Add a page"), exchange("The latest word"))
    assert run() == "1 session (calls_per_run is 10)"
    assert len(model.calls()) == 10
    assert model.calls()[0]["messages"][-1]["said"] == "The latest word"
    assert run() == ""
    assert len(model.heard) == len(set(model.heard)) == 213
    assert len(box.signals("ratings")) == 211


def test_a_long_run_keeps_no_file_open_for_each_call(box, home, session):
    ScriptedCommand(box, AGREE).turn_on(batch_characters=1000)
    session("one", *chatter(150))
    held = []
    read_with_model(home, load_config(home), progress=lambda *_: held.append(len(os.listdir("/dev/fd"))))
    assert len(held) > 6 and held[-1] <= held[2]


def test_a_session_end_costs_no_more_after_a_long_history_than_after_a_short_one(box, session, run):
    model = ScriptedCommand(box, "answer(neutral=(ids := [m['id'] for m in messages]), loose=ids)")
    model.turn_on(batch_characters=5000, calls_per_run=50)
    sizes = []
    for name, turns in (("short", 40), ("long", 400)):
        session(name, *chatter(turns), start=LAST_WEEK)
        run()
        calls = len(model.calls())
        session(f"after-{name}", *chatter(2))
        run()
        (call,) = model.calls()[calls:]
        sizes.append(len(call["prompt"]))
    assert sizes[1] < 1.02 * sizes[0]


def test_projects_are_read_side_by_side(box, session, run):
    model = ScriptedCommand(box, f"wait_for(lambda: len(open(LOG).readlines()) == 3)\n{AGREE}").turn_on()
    for name in ("shop", "blog", "wiki"):
        session(name, *chatter(1), cwd=f"/srv/{name}")
    assert run() == ""
    assert [len(call["messages"]) for call in model.calls()] == [2, 2, 2]


@pytest.mark.parametrize("stop", ["sys.exit('429 rate limit')", "time.sleep(600)"], ids=["rate limit", "ctrl-c"])
def test_a_run_that_is_cut_short_resumes_and_pays_for_nothing_twice(box, session, stop):
    model = ScriptedCommand(box, f"if len(open(LOG).readlines()) == 3: {stop}\n{reading()}").turn_on(
        batch_characters=1000
    )
    one = session("one", *chatter(80))
    options = {"env": box.env, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "preexec_fn": heed_ctrl_c}
    with subprocess.Popen([BIN / "moodloop", "learn", one], text=True, **options) as learn:
        if "sleep" in stop:
            wait_until(lambda: len(model.calls()) == 3, "the third call")
            learn.send_signal(signal.SIGINT)
        said = learn.communicate(timeout=60)[0]
    assert "Traceback" not in said
    assert "sleep" in stop or ("429 rate limit" in said and "yet to read 1 session" in said)
    wait_until(lambda: not is_running(model.calls()[2]["pid"]), "the model to end")
    assert len(model.calls()) == 3

    shutil.rmtree(box.state / "cache")
    box.run("learn", one)
    answered = [entry["said"] for call in model.calls()[:2] + model.calls()[3:] for entry in call["messages"]]
    assert sorted(answered) == sorted(turn.prompt for turn in chatter(80))


def test_a_long_prompt_gets_more_time_unless_the_person_set_a_deadline():
    assert ModelSettings().deadline(100) == ModelSettings(timeout_seconds=120).deadline(100_000) == 120
    assert ModelSettings().deadline(100_000) == 920


def test_the_daily_cap_holds_across_processes_until_the_next_day(box, session, run):
    model = ScriptedCommand(box, AGREE).turn_on(calls_per_day=1, batch_characters=1000)
    one = session("one", *chatter(20))
    run()
    shutil.rmtree(box.state / "cache")
    assert "calls_per_day is 1" in " ".join(box.run("learn", one).stderr.split())
    assert len(model.calls()) == 1
    change_ledger(box, day="2020-01-01")
    assert run() == ""
    assert len(model.calls()) == 2


@pytest.mark.parametrize(
    ("above", "light_backend", "calls"),
    [("", "command", (1, 0)), ("keep_excerpts = false", "command", (0, 1)), ("keep_excerpts = false", "none", (0, 0))],
)
def test_with_no_excerpts_kept_only_the_light_model_gets_messages(box, session, above, light_backend, calls):
    heavy, light = ScriptedCommand(box, AGREE, "heavy"), ScriptedCommand(box, AGREE, "light")
    box.configure(f"{above}\n{heavy.section()}{light.section('light_model', backend=light_backend)}")
    one = session("one", *chatter(1))
    assert len(box.json("learn", "--dry-run", one)["prompts"]) == sum(calls)
    box.run("learn", one)
    assert (len(heavy.calls()), len(light.calls())) == calls


def test_one_model_pass_runs_at_a_time_and_a_killed_one_leaves_no_lock(box, session, run):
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


def test_a_session_that_the_model_refuses_holds_up_no_others_and_is_set_aside(box, session, run):
    model = ScriptedCommand(box, f"if 'walrus' in prompt: sys.exit('refused')\n{reading()}").turn_on(
        batch_characters=1000
    )
    for day in range(3):
        session(f"older{day}", *chatter(1), start=LAST_WEEK + timedelta(days=day))
    session("refused", exchange("Feed the walrus"), start=LAST_WEEK + timedelta(days=4))
    for day in range(10):
        said = run(asked=True)
        session(f"newer{day}", exchange(f"Add page {day}"))
    assert said == "the model keeps failing on 1 session, left unread until its settings change"
    assert {read["session_id"] for read in box.signals("coverage")} >= {"older0", "older1", "older2", "newer8"}
    assert "walrus" not in model.calls()[-1]["prompt"]


def test_an_outage_does_not_cut_the_history_into_small_calls(box, session, run):
    model = ScriptedCommand(box, "sys.exit('offline')").turn_on(batch_characters=1000)
    session("one", *chatter(9))
    for _ in range(9):
        assert "offline" in run(asked=True)
    model.behave(reading())
    assert (run(asked=True), len(model.calls())) == ("", 10)


def test_a_dry_run_prints_all_that_is_due_whatever_the_limits(box, session, run):
    model = ScriptedCommand(box, reading()).turn_on(calls_per_run=1, calls_per_day=1)
    for name in ("shop", "blog", "wiki"):
        session(name, exchange(f"Add the {name}"), cwd=f"/srv/{name}")
    run()
    printed = box.run("learn", "--dry-run", box.root / "history").stdout
    assert all(
        (f"Add the {name}" in printed) != (f"Add the {name}" in model.heard) for name in ("shop", "blog", "wiki")
    )
    assert "One run sends 1 of these" in printed


def test_no_call_is_made_while_a_process_of_the_release_before_is_reading(box, home, session, run):
    model = ScriptedCommand(box, AGREE).turn_on()
    session("one", *chatter(1))
    with holding(home.cache / "consult.lock"):
        assert "busy with another run" in run()
    assert model.calls() == []
    assert (run(), len(model.calls())) == ("", 1)
