"""`/mood off` holds in whatever is made from the session, in the real clients."""

import pytest

from support.clients import running
from support.hooks import play_turn, wait_for_worker
from support.sandbox import wait_until

pytestmark = pytest.mark.clients

PRIVATE = "No, that is wrong. Never touch the zanzibar folder."
PAUSED, RECORDED = "mood is off here", "this one is recorded"


def pause(client, terminal):
    play_turn(client, terminal, "Say hello.", "Hello there.")
    wait_until(lambda: client.box.signals("mood"), "the reading")
    client.say(terminal, "$mood off" if client.host == "codex" else "/mood off")
    terminal.wait_for("Mood is off in session")


def assert_nothing_private_is_learnt(box, readings):
    wait_for_worker(box)
    # In one step, since the hook of a client that is closing may still write there.
    (box.state / "cache/sessions").rename(box.root / "lost-sessions")
    box.run("learn")
    assert b"zanzibar" not in box.stored_bytes()
    assert len(box.signals("mood")) == readings


@pytest.mark.parametrize(
    ("host", "fork", "forked", "clear"),
    [
        ("claude-code", "/branch", PAUSED, "/clear"),
        ("codex", "/fork", "Where should the forked", "/clear"),
        ("pi", "/clone", PAUSED, "/new"),
        ("opencode", "/fork", "Full session", "/new"),
    ],
)
def test_a_fork_stays_paused_and_a_new_session_says_that_it_records(box, host, fork, forked, clear):
    with running(host, box) as client:
        box.run("install", host, "--yes")
        with client.terminal() as terminal:
            pause(client, terminal)
            client.say(terminal, fork)
            terminal.wait_for(forked)
            if host in ("codex", "opencode"):
                terminal.press("Enter")
                terminal.wait_for("forked from" if host == "codex" else PAUSED)
            play_turn(client, terminal, PRIVATE, "I will not.")
            terminal.wait_for(PAUSED)

            client.say(terminal, clear)
            wait_until(lambda: "I will not." not in terminal.screen(), terminal.screen)
            play_turn(client, terminal, "Start afresh.", "Here we go.")
            terminal.wait_for(RECORDED)
            wait_until(lambda: len(box.signals("mood")) > 1, "the new session's reading")
        assert_nothing_private_is_learnt(box, readings=2)


def test_gemini_clis_checkpoint_of_a_paused_session_pauses_the_one_that_loads_it(box):
    with running("gemini-cli", box) as client:
        box.run("install", "gemini-cli", "--yes")
        with client.terminal() as terminal:
            pause(client, terminal)
            client.say(terminal, "/chat save here")
            terminal.wait_for("checkpoint saved")
            client.say(terminal, "/clear")
            terminal.wait_for(RECORDED)
            client.say(terminal, "/chat resume here")
            terminal.wait_for("Hello there.")
            play_turn(client, terminal, PRIVATE, "I will not.")
            wait_for_worker(box)
            play_turn(client, terminal, "Go on.", "Going on.")
            terminal.wait_for(PAUSED)
        assert_nothing_private_is_learnt(box, readings=1)


@pytest.mark.parametrize("host", ["claude-code", "codex", "pi", "gemini-cli", "opencode"])
def test_a_fork_that_no_hook_saw_is_left_out_of_a_later_learn(box, host):
    with running(host, box) as client:
        client.ask("Say hello.")
        box.run("learn")
        (reading,) = box.signals("mood")
        box.run("mood", "off")
        if host == "codex":
            client.run("exec", "fork", reading["session_id"], PRIVATE)
        elif host == "gemini-cli":
            client.ask(PRIVATE, "--session-file", *box.home.glob(".gemini/tmp/*/chats/*.jsonl"))
        elif host == "opencode":
            client.ask(PRIVATE, "-c", "--fork")
        else:
            client.ask(PRIVATE, *(["--fork", reading["session_id"]] if host == "pi" else ["-c", "--fork-session"]))
    box.run("learn")
    assert {signal["turn_id"] for signal in box.signals("mood")} == {reading["turn_id"]}
    assert len({event["session_id"] for event in box.events() if event["type"] == "off"}) == 2
