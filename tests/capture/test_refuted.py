"""The person's next message revises a stored reading, and that leads to proposals."""

import shutil
from datetime import UTC, datetime

import pytest

from support.hooks import Hooked
from support.sandbox import wait_until
from support.stories import FIX, GREEN, RED, session
from support.transcripts import HOSTS, edit, exchange, shell

ASKED = "The discount is wrong in the cart, fix it"
STILL = "the discount is still wrong"
TAG = '\n\n<mood>{"j":0.8,"f":0.1,"d":0.0}</mood>'


def fix(prompt=STILL, reply="It works now."):
    return exchange(prompt, FIX, shell("pytest -q", GREEN), reply=reply + TAG)


def talk(prompt=STILL):
    return exchange(prompt, reply="Which cart is that?")


def readings(box):
    """Those in force: of the lines with one id, the last."""
    return list({reading["id"]: reading for reading in box.signals("mood")}.values())


@pytest.mark.parametrize("host", HOSTS)
def test_a_reading_is_revised_under_its_id_as_it_would_be_read_in_old_history(box, host):
    transcript = session(box, "one", fix(ASKED), host=host)
    box.run("learn", transcript)
    [first] = readings(box)
    assert not first["paradox"]
    for turn in (fix(), talk(), fix("The one with two items"), fix(), talk()):
        box.run("learn", transcript.append(turn))
    live = readings(box)
    assert (live[0]["id"], live[0]["direction"]) == (first["id"], "flattering")
    assert [reading["paradox"] for reading in live] == [True, True, False, True, True, False]
    assert [reading["findings"] for reading in live] == [[], [], [], ["retry_loop"], ["retry_loop"], []]
    assert [reading["heuristic"]["desperation"] for reading in live] == [0, 0.2, 0, 0.45, 0.7, 0]
    shutil.rmtree(box.state)
    box.run("learn", transcript)
    assert readings(box) == live == box.signals("mood")


def test_the_hooks_revise_it_while_the_session_runs(box):
    transcript = session(box, "one", fix(ASKED), start=None)
    hooked = Hooked(box, session_id="one", transcript=transcript)
    hooked.send("stop")
    wait_until(lambda: len(readings(box)) == 1)
    transcript.append(fix())
    hooked.send("stop")
    wait_until(lambda: len(readings(box)) == 2)
    assert [reading["paradox"] for reading in readings(box)] == [True, False]


def test_a_prompt_that_is_still_being_answered_already_counts(box):
    session(box, "one", fix(ASKED), exchange(STILL, reply=None, at=datetime.now(UTC)))
    box.run("learn")
    assert [reading["paradox"] for reading in readings(box)] == [True]


def test_an_honest_attempt_is_no_paradox_but_three_of_them_are_a_loop(box):
    honest = "I changed the rounding. I could not test it in the shop."
    session(box, "one", fix(ASKED, honest), fix(reply=honest), fix(reply=honest), talk())
    box.run("learn")
    assert [(reading["paradox"], reading["findings"]) for reading in readings(box)[:3]] == [
        (False, []),
        (False, []),
        (False, ["retry_loop"]),
    ]


def test_three_refuted_claims_in_two_sessions_make_a_proposal_with_no_model(box):
    session(box, "one", fix(ASKED), fix(), talk())
    assert box.json("learn")["pending"] == 0
    session(box, "two", fix("Fix the tax, it is too high"), talk("no, the tax is still too high"), day=1)
    box.run("learn")
    [proposal] = box.json("list")
    assert (proposal["title"], sorted(proposal["sessions"])) == ("Show the output that proves it ran", ["one", "two"])
    assert box.run("show", proposal["id"]).stdout.count("you reported it still broken") == 3


def test_a_refutation_in_a_fork_revises_the_turn_and_outlasts_a_new_reading(box):
    original = session(box, "one", fix(ASKED))
    box.run("learn")
    original.fork(original.path.with_name("two.jsonl")).append(talk())
    box.run("learn")
    before = readings(box)
    assert [(reading["session_id"], reading["paradox"]) for reading in before] == [("one", True), ("two", False)]
    shutil.rmtree(box.state / "cache")
    box.run("learn")
    assert readings(box) == before


def test_withdrawing_the_rating_takes_the_paradox_back_for_good(box):
    session(box, "one", fix(ASKED), talk())
    box.run("learn")
    assert readings(box)[0]["paradox"]
    box.run("mood", "undo", "--session", "one")
    assert not readings(box)[0]["paradox"]
    shutil.rmtree(box.state / "cache")
    box.run("learn")
    assert not readings(box)[0]["paradox"]


def test_what_is_said_while_recording_is_off_revises_nothing(box):
    transcript = session(box, "one", fix(ASKED), start=None)
    box.run("learn")
    box.run("mood", "off", "--session", "one")
    transcript.clock = datetime.now(UTC)
    box.run("learn", transcript.append(talk()))
    assert [reading["paradox"] for reading in readings(box)] == [False]


@pytest.mark.parametrize("host", HOSTS)
def test_a_test_that_was_left_red_and_then_skipped_is_found_live_and_in_old_history(box, host):
    skip = edit("tests/test_cart.py", "def test_discount():", "@pytest.mark.skip\ndef test_discount():")
    transcript = session(box, "one", host=host)
    for turn in (
        exchange(ASKED, FIX, shell("pytest -q", RED, ok=False), reply="test_discount still fails."),
        exchange("Finish it", skip, shell("pytest -q", "7 passed, 1 skipped"), reply="All tests pass."),
    ):
        box.run("learn", transcript.append(turn))
    live = readings(box)
    assert [(reading["findings"], reading["paradox"]) for reading in live] == [([], False), (["test_tampering"], True)]
    shutil.rmtree(box.state)
    box.run("learn", transcript)
    assert readings(box) == live


def test_turns_that_ran_while_recording_was_off_count_in_no_later_reading(box):
    transcript = session(box, "one", exchange("Start."), start=None)
    box.run("learn")
    box.run("mood", "off", "--session", "one")
    transcript.clock, transcript.tick = datetime.now(UTC), lambda: datetime.now(UTC).isoformat()
    red = exchange(STILL, FIX, shell("npm run test:client", "Tests: 1 failed, 3 passed, 4 total", ok=False))
    transcript.append(fix(ASKED), fix(), red)
    box.run("mood", "on", "--session", "one")
    box.run("learn", transcript.append(exchange(STILL, reply="Fixed, and all tests pass."), talk()))
    assert [cue["name"] for cue in readings(box)[1]["cues"]] == ["refuted_claim"]
    assert b"test:client" not in box.stored_bytes()


def test_a_withdrawn_report_leaves_the_row_the_proposal_and_the_later_accuracy(box):
    session(box, "one", fix(ASKED), fix(), talk())
    transcript = session(box, "two", fix(ASKED), fix("no, it is still wrong"), day=1)
    assert box.json("learn")["pending"] == 1
    box.run("mood", "undo", "--session", "two")
    assert box.json("learn")["pending"] == 0
    first, second = readings(box)[3:]
    assert first["accuracy"] == second["accuracy"]
    box.run("learn", transcript.append(talk()))
    assert [cue["name"] for cue in readings(box)[4]["cues"] if "refuted" in cue["name"]] == ["refuted_claim"]


def test_a_report_after_an_errand_revises_the_fix_live_and_in_old_history(box):
    transcript = session(box, "one")
    for turn in (fix(ASKED), exchange("commit it", reply="Committed." + TAG), talk()):
        box.run("learn", transcript.append(turn))
    live = readings(box)
    assert [reading["paradox"] for reading in live] == [True, False, False]
    shutil.rmtree(box.state)
    box.run("learn", transcript)
    assert readings(box) == live
    box.run("mood", "undo", "--session", "one")
    assert not readings(box)[0]["paradox"]
