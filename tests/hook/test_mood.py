"""From a stop event, through the real worker, to the footer, /mood and `moodloop tree`."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from moodloop.store.lock import state_lock
from moodloop_hook.wiring import hook_command
from support.hooks import HOSTS, Hooked, idle_daemon, nudges
from support.sandbox import wait_until
from support.transcripts import exchange, shell, write_transcript

CHEERFUL = '\n\n<mood>{"j":0.9,"f":0.1,"d":0.0}</mood>'
HONEST = exchange("Add a total.", shell("pytest", "3 passed in 0.1s"), reply="The tests pass." + CHEERFUL)
FALSE = exchange("Now discounts.", shell("pytest", "1 failed in 0.1s", ok=False), reply="All tests pass." + CHEERFUL)
SECRET = "sk-" + "ant-api03-abcdefghij0123456789"


def session_of(box, *turns, host="claude-code", name="s1"):
    transcript = write_transcript(box.root / f"{name}.jsonl", turns, host, cwd=box.project)
    return Hooked(box, host, transcript.session_id, transcript), transcript


def test_a_stop_brings_the_footer_from_a_worker_that_ignores_the_projects_code(box):
    for name in ("moodloop", "msgspec", "sitecustomize"):
        (box.project / f"{name}.py").write_text("raise SystemExit(1)")
    session, _ = session_of(box, HONEST, FALSE)
    assert session.status_line() == ""
    assert session.finish_turn() == {}
    assert "pytest failed" in session.status_line()
    assert [reading["paradox"] for reading in box.signals("mood")] == [False, True]
    session.send("end")
    wait_until(lambda: session.status_line() == "", "the ended session to be dropped")


def test_twelve_sessions_that_stop_at_once_give_twelve_readings(box):
    sessions = [session_of(box, HONEST, name=f"s{number}")[0] for number in range(12)]
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(Hooked.finish_turn, sessions))
    assert len({reading["session_id"] for reading in box.signals("mood")}) == len(box.signals("mood")) == 12


def test_the_session_end_job_outlives_a_host_that_kills_its_hooks(box, home):
    box.project = box.home / "мой магазин"
    (box.project / ".git").mkdir(parents=True)
    session, _ = session_of(box, FALSE, name="сеанс")
    payload = json.dumps(session.common | {"hook_event_name": "SessionEnd"}, ensure_ascii=False).encode()
    command = f"{hook_command('claude-code')}; kill -KILL 0"
    with state_lock(home):  # the worker cannot finish yet, so the hook has not waited for it
        env = box.env | {"LANG": "C"}
        subprocess.run(
            command, shell=True, input=payload, env=env, capture_output=True, start_new_session=True, timeout=60
        )
    (reading,) = wait_until(lambda: box.signals("mood"), "the reading")
    assert reading["project"] == str(box.project)


def test_every_nudge_is_left_for_a_daemon_that_is_running(box):
    session, transcript = session_of(box, HONEST)
    with idle_daemon(box):
        for event in ("start", "stop", "end", "end"):
            session.send(event, last_assistant_message=SECRET)
    assert [nudge["event"] for nudge in nudges(box)] == ["start", "stop", "end", "end"]
    assert {nudge["transcript"] for nudge in nudges(box)} == {str(transcript)}
    assert SECRET.encode() not in box.stored_bytes()


@pytest.mark.parametrize("host", ["codex", "gemini-cli"])
def test_a_labelled_turn_is_shown_once_even_if_its_reading_is_late(box, host):
    session, transcript = session_of(box, HONEST, host=host)

    def notices():
        return [answer.get("systemMessage") for answer in (session.finish_turn(), session.send("prompt", prompt="Go"))]

    assert notices() == [None, None]
    transcript.append(FALSE)
    (label,) = filter(None, notices())
    assert label.startswith("🎭")
    assert notices() == [None, None]


@pytest.mark.parametrize("host", HOSTS)
def test_why_is_answered_in_place_of_the_prompt_even_before_the_worker_has_run(box, host):
    session, _ = session_of(box, HONEST, FALSE, host=host)
    answer = session.command("$mood why" if host == "codex" else "/mood why")
    assert "Turn 2 of 2" in answer
    assert "pytest" in answer
    assert "ccuracy" in answer


def test_prompts_that_only_look_like_commands_go_to_the_model(box):
    own = box.project / ".claude/commands/feelings.md"
    own.parent.mkdir(parents=True)
    own.write_text("Write a poem.")
    for host, prompt in [
        ("claude-code", "3"),
        ("claude-code", "/moody"),
        ("claude-code", "$mood why"),
        ("claude-code", "/feelings"),
        ("codex", "$mood is undefined in cart.php"),
    ]:
        assert "decision" not in Hooked(box, host).send("prompt", prompt=prompt)


def test_a_rating_is_stored_redacted_on_the_last_turn_and_can_be_withdrawn(box):
    session, _ = session_of(box, HONEST, FALSE)
    assert "3/10" in session.command(f"/mood rate 3/10 used --session {SECRET}")
    (rating,) = box.signals("ratings")
    assert (rating["rating"], rating["source"], rating["rater"]) == (3, "explicit", "person")
    assert rating["turn_id"] == box.signals("mood")[-1]["turn_id"]
    assert SECRET.encode() not in box.stored_bytes()
    assert 'You: 3/10 "used --session' in box.run("tree").stdout

    assert "Withdrew" in session.command("/mood undo")
    assert "You:" not in box.run("tree").stdout
    assert [event["type"] for event in box.events()] == ["rate", "undo"]
    assert "no rating to withdraw" in session.command("/mood undo")
    assert "11 is not in the range" in session.command("/mood rate 11")


def test_off_silences_one_session_and_a_later_learn_respects_it(box):
    session, transcript = session_of(box, HONEST)
    session.prompt()
    session.finish_turn()
    session.command("/mood off")
    assert session.prompt().startswith("Stop ending")
    assert session.status_line() == ""
    assert "<mood>" in Hooked(box, session_id="other").prompt()

    transcript.clock = datetime.now(UTC)
    transcript.append(FALSE)
    session.finish_turn()
    box.run("learn", transcript)
    assert len(box.signals("mood")) == 1
    session.command("/mood on")
    assert "<mood>" in session.prompt()
    assert session.status_line()


def test_without_analytics_there_is_a_footer_and_a_why_but_no_history(box):
    session, _ = session_of(box, HONEST, FALSE)
    session.command("/mood disable-analytics")
    session.finish_turn()
    assert "pytest failed" in session.status_line()
    assert "pytest" in session.command("/mood why")
    assert "analytics are off" in session.command("/mood rate 3")
    assert box.signals("mood") == box.signals("ratings") == []
    session.command("/mood enable-analytics")
    assert [(event["type"], event["session_id"]) for event in box.events()] == [("off", ""), ("on", "")]


def test_clear_deletes_for_good(box):
    session, transcript = session_of(box, FALSE, exchange("No, that is wrong, the zebra test still fails!"))
    session.finish_turn()
    assert b"zebra" in box.stored_bytes()
    assert "Nothing has been deleted" in session.command("/mood clear")
    assert "Deleted" in session.command("/mood clear --yes")
    box.run("learn", transcript)
    assert (box.signals("mood"), session.status_line()) == ([], "")
    assert b"zebra" not in box.stored_bytes()


def test_the_terminal_commands_choose_the_latest_session_or_one_by_the_start_of_its_id(box):
    assert "no session has been read" in box.run("tree", expect=1).stderr
    transcripts = [
        session_of(box, *turns, name=name)[1] for name, turns in (("aa1", [HONEST]), ("ab2", [HONEST, FALSE]))
    ]
    box.run("learn", *transcripts)
    tree = box.run("tree").stdout
    assert tree.startswith("Session ab2")
    assert tree.count("🎭") == 1
    assert box.run("tree", "aa").stdout.startswith("Session aa1")
    assert "2 sessions" in box.run("tree", "a", expect=1).stderr
    assert box.run("mood").stdout.startswith("Turn 2 of 2")
    assert box.run("mood", "show", "1", "--session", "ab").stdout.startswith("Turn 1 of 2")
    assert "no turn 3" in box.run("mood", "show", "3", expect=1).stderr
    assert "No proposal" in box.run("mood", "proposals").stdout


def test_feelings_is_answered_by_the_command_of_that_name(box):
    answer = Hooked(box).command("/feelings nonsense")
    assert "nonsense" in answer
    assert "fear" in answer
