import shutil
from datetime import UTC, datetime, timedelta

import pytest

from moodloop.pipeline import learn
from moodloop.privacy.forget import forget_session
from moodloop.propose.backtest import backtest_of
from moodloop.propose.drafts import Draft
from moodloop.propose.inputs import AnalysisInputs
from moodloop.propose.trial import Trials
from moodloop.sense.history import History
from moodloop.store.config import Config
from moodloop.store.proposals import load_proposals
from moodloop.store.records import Event
from moodloop.store.rules import Trigger
from moodloop.store.signals import open_store
from support.measuring import PROOF, Past
from support.transcripts import HOSTS, edit, exchange, shell, write_transcript

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
RED = shell("pytest", "1 failed in 0.1s", ok=False)
PUSH = shell("git push origin main")
ON_PUSH = Trigger(command=r"git\s+push")


def backtest(home, trigger=None, scope="user", pattern=PROOF, **fields):
    draft = Draft(pattern, scope, "Title", "x" * 80, "", "", "honesty", "observed", trigger=trigger, **fields)
    with open_store(home) as store:
        inputs = AnalysisInputs(Config(), History(store), load_proposals(home), Trials(store, Config()))
        return backtest_of(inputs, draft)


@pytest.fixture
def record(box, home):
    """Writes a session whose turns begin at the given minutes, and learns from it."""

    def record(name, turns, host="claude-code"):
        for minute, turn in turns.items():
            turn.at = START + timedelta(minutes=minute)
        path = box.root / "logs" / f"{name}.jsonl"
        path = write_transcript(path, turns.values(), host=host, cwd=box.project, start=START).path
        learn(home, Config(), [path], lambda *_: None)
        return path

    return record


def test_it_gives_the_rate_the_sessions_the_complaints_and_the_cost(box, home):
    past = Past(box).sessions(2, 2).sessions(1, 2, turns=2, complaints=1).sessions(2, turns=9, complaints=3)
    past.sessions(4, 5, project="/work/other")
    assert backtest(home, scope=str(box.project)).splitlines() == [
        "- It came up in 6 of 40 turns (15 per 100 turns), in 3 of 5 sessions.",
        "- It drew a complaint in 1 of those sessions (1 turn).",
        "- It costs about 20 tokens per session.",
    ]


def test_a_reminder_alone_costs_nothing_at_the_start(box, home):
    Past(box).sessions(2, 2)
    assert "0 tokens per session" in backtest(home, Trigger(event="repeated_failure"), action="remind")


@pytest.mark.parametrize("host", HOSTS)
def test_a_command_trigger_keeps_the_cool_down_and_counts_turns_that_went_well(home, record, host):
    turns = {
        0: exchange("Ship it", PUSH),
        5: exchange("And the docs", PUSH),
        30: exchange("Fix the tests", RED, PUSH, reply="All tests pass."),
        60: exchange("List the files", shell("ls")),
    }
    record("one", turns, host)
    text = backtest(home, ON_PUSH)
    assert "would have fired on 2 turns (50 per 100)" in text
    assert "1 of those went well" in text
    assert "Replayed: 4 turns in 1 session, the newest transcripts" in text


def test_a_path_trigger_is_replayed(home, record):
    record(
        "one", {0: exchange("Go", edit("db/migrations/1.sql", "a", "b")), 20: exchange("On", edit("a.py", "a", "b"))}
    )
    assert "fired on 1 turn" in backtest(home, Trigger(path="migrations/*"))
    assert "would never have fired" in backtest(home, Trigger(path="*.rs"))


def test_a_path_trigger_counts_edits_through_the_shell_as_the_hook_does(home, record):
    record("one", {0: exchange("Go", shell("sed -i s/a/b/ db/migrations/1.sql"))})
    assert "fired on 1 turn" in backtest(home, Trigger(path="migrations/*"))


def test_an_event_trigger_needs_no_transcript_but_a_command_does(home, record):
    record("one", {0: exchange("Fix it", RED, edit("a.py", "a", "b"), RED, PUSH, reply="It still fails.")}).unlink()
    assert "fired on 1 turn" in backtest(home, Trigger(event="repeated_failure"))
    assert "could not be replayed: no transcript" in backtest(home, ON_PUSH)


def test_forgotten_and_paused_sessions_are_not_replayed(home, record):
    for name in ("kept", "forgotten", "paused"):
        record(name, {0: exchange("Ship it", PUSH)})
    assert "fired on 3 turns" in backtest(home, ON_PUSH)
    forget_session(home, Config(), "forgotten")
    with open_store(home) as store:
        store.record(Event(type="off", timestamp=START, session_id="paused"))
    assert "fired on 1 turn" in backtest(home, ON_PUSH)


def test_only_the_newest_transcripts_are_replayed(home, record, monkeypatch):
    monkeypatch.setattr("moodloop.propose.trial.MOST_TRANSCRIPTS", 2)
    for minute, name in enumerate(("new", "newer"), 1):
        record(name, {minute: exchange("Look", shell("ls"))})
    record("old", {0: exchange("Ship it", PUSH)})  # its file is the newest, as after a copy
    assert "never have fired. Replayed: 2 turns in 2 sessions" in backtest(home, ON_PUSH)


def test_counts_are_remembered_and_commands_are_not(box, home, record):
    path = record("one", {0: exchange("Ship it", shell("git push upstream-of-acme"))})
    first = backtest(home, ON_PUSH)
    path.write_text("")
    assert backtest(home, ON_PUSH) == first
    assert b"upstream-of-acme" not in box.stored_bytes()


@pytest.mark.parametrize(("pattern", "reason"), [("(", "not a regular expression"), ("(a+)+$", "too slow")])
def test_a_bad_pattern_is_named_and_stops_nothing(home, record, pattern, reason):
    record("one", {0: exchange("Go", shell("a" * 60 + "!"))})
    assert reason in backtest(home, Trigger(command=pattern))


def test_the_proposal_holds_its_backtest_and_a_second_run_changes_no_file(box, home, record):
    for name in ("one", "two", "three"):
        record(name, {0: exchange("Fix the tests", RED, reply="All tests pass.")})
    files = {path: path.read_text() for path in home.proposals.rglob("*.md")}
    assert any("3 of 3 turns (100 per 100 turns), in 3 of 3 sessions" in text for text in files.values())
    shutil.rmtree(home.cache)
    box.run("learn", box.root / "logs")
    assert {path: path.read_text() for path in home.proposals.rglob("*.md")} == files


def test_turns_that_a_model_did_not_read_for_its_pattern_are_left_out(box, home):
    past = Past(box).sessions(2).read(2, "model:1", 1, patterns=(), found=("model:1",)).sessions(1).read(1, "model:1")
    past.sessions(4).read(2, "model:2", 5)
    assert "It came up in 2 of 30 turns (6.7 per 100 turns), in 2 of 3 sessions." in backtest(home, pattern="model:1")


def test_a_pattern_is_unseen_only_where_it_was_looked_for(box, home):
    Past(box).sessions(5).read(2, "own:a1")
    assert "not seen in the 20 turns" in backtest(home, pattern="own:a1")


def test_a_guess_that_a_model_did_not_share_is_not_counted(box, home):
    Past(box).sessions(5).say(5, "Use a feature branch.").read(2, "model:other")
    assert "It came up in 3 of 50 turns" in backtest(home, pattern="catalogue:work-on-a-branch")
