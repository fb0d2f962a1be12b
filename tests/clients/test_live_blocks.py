"""A reminder, a denied call and a turn sent back once, in each real client and then in its transcript."""

import json

import pytest

from moodloop.hosts.transcripts import READERS, find_transcripts, read_turns
from moodloop_hook.delivery import DENIAL, SEND_BACK
from moodloop_hook.wiring import hook_command
from support.clients import running
from support.files import put
from support.hooks import HOSTS, play_turn, wait_for_worker
from support.rules import write_rule
from support.sandbox import read_jsonl, wait_until

pytestmark = pytest.mark.clients

PROMPT, LAST_REPLY = "Add the cart.", "Checked, and tidied up."
REMINDER = "Leave no debugging behind."


def set_the_scene(box, client):
    """Four rules, and a model that meets each of them. It ends with the check undone again, and is let go."""
    write_rule(box, "a1", "Keep no scratch files.", expect={"never": {"command": "^touch "}}, on_breach="block")
    write_rule(box, "b2", "Leave lockfiles alone.", expect={"never": {"path": "*.lock"}}, on_breach="block")
    write_rule(box, "c3", REMINDER, expect={"never": {"added": r"debugger\b"}})
    check = {"after": {"path": "*.js"}, "then": {"command": "^git diff"}}
    write_rule(box, "d4", "Read the diff after editing.", expect=check, on_breach="block")
    box.run("install", client.host, "--yes")
    client.server.script(
        client.shell("touch scratch"),
        client.write_file("deps.lock", "x\n"),
        client.write_file("cart.js", "debugger;\n"),
        "The cart is there.",
        client.shell("git diff"),
        client.write_file("total.js", "total;\n"),
        LAST_REPLY,
    )


def recorded_turn(box, client):
    (transcript,) = (each for folder in READERS[client.host].folders() for each in find_transcripts(folder))
    (turn,) = read_turns(box.home / transcript.path, client.host, part=transcript.part)
    return turn


def check_the_outcome(box, client):
    requests = [request.text for request in client.server.agent_requests]
    assert sorted(path.name for path in box.project.glob("[!.]*")) == ["cart.js", "total.js"]
    assert [text.count(DENIAL) for text in requests] == [0, 1, 2, 2, 2, 2, 2]
    assert [text.count(REMINDER) for text in requests] == [1, 1, 1, 2, 2, 2, 2]
    assert [SEND_BACK in text for text in requests] == [False] * 4 + [True] * 3
    assert [event["rules"] for event in box.events() if event.get("via") == "block"] == [["a1"], ["b2"], ["d4"]]

    turn = recorded_turn(box, client)
    happened = [step for step in turn.steps if step.happened]
    assert [step.command or step.new for step in happened] == ["debugger;\n", "git diff", "total;\n"]
    assert not any(step.rejected or REMINDER in step.output for step in turn.steps)
    assert (turn.prompt, turn.reply, turn.complete) == (PROMPT, LAST_REPLY, True)
    assert {message.text for message in turn.messages} <= {PROMPT}


@pytest.mark.parametrize("host", ["pi", "gemini-cli", "copilot-cli"])  # which end a headless turn by another route
def test_in_a_headless_run(box, host):
    with running(host, box) as client:
        set_the_scene(box, client)
        assert LAST_REPLY in client.ask(PROMPT).stdout
        wait_for_worker(box)
        check_the_outcome(box, client)


@pytest.mark.parametrize("host", HOSTS)
def test_in_the_terminal_where_the_person_sees_a_line_for_each(box, host):
    with running(host, box) as client:
        set_the_scene(box, client)
        with client.terminal() as terminal:
            client.say(terminal, PROMPT)
            terminal.wait_for("rule d4 was broken")
            screen = terminal.tmux("capture-pane", "-p", "-S", "-")  # with what has scrolled away
            # The screen is ahead of the transcript, and closing the terminal kills the client.
            wait_until(lambda: recorded_turn(box, client).complete, "the turn's end in the transcript")
        check_the_outcome(box, client)
    for line in ("a1 stopped a call", "b2 stopped a call", "c3 was broken", "d4 sent the turn back"):
        assert f"moodloop: rule {line}" in screen


def test_pi_asks_before_a_call_only_if_a_rule_blocks_and_goes_ahead_with_no_answer(box):
    write_rule(box, "a1", "Keep no scratch files.", expect={"never": {"command": "^touch "}})
    write_rule(
        box, "b2", "Touch nothing.", box.home / "other", expect={"never": {"command": "^touch "}}, on_breach="block"
    )
    log, command = box.root / "payloads", hook_command("pi")
    broken_before_calls = (
        f'p=$(cat); printf "%s\\n" "$p" >> {log}; '
        f'case $p in *\\"tool_call\\"*) echo null; exit 2;; esac; printf %s "$p" | ({command})'
    )
    with running("pi", box) as client:
        box.run("install", "pi", "--yes")
        loader = box.home / ".pi/agent/extensions/moodloop.js"
        loader.write_text(loader.read_text().replace(json.dumps(command), json.dumps(broken_before_calls)))
        client.server.script(client.shell("touch one"), "Done.", client.shell("touch two"), "Done.")
        client.ask("Begin.")
        write_rule(box, "c3", "Touch nothing here.", expect={"never": {"command": "^touch "}}, on_breach="block")
        client.ask("Go on.")
    asked = [payload["tool_input"] for payload in read_jsonl(log) if payload["hook_event_name"] == "tool_call"]
    assert asked == [{"command": "touch two"}]
    assert sorted(path.name for path in box.project.glob("[!.]*")) == ["one", "two"]


@pytest.mark.parametrize(
    ("host", "file", "text"),
    [
        ("claude-code", ".claude/commands/tidy.md", "Run `git commit`."),
        ("pi", ".pi/agent/prompts/tidy.md", "Run `git commit`."),
        ("gemini-cli", ".gemini/commands/tidy.toml", 'prompt = "Run `git commit`."'),
    ],
)
def test_the_text_that_a_command_expands_to_lifts_no_block(box, host, file, text):
    write_rule(box, "a1", "Never commit.", expect={"never": {"command": "^git commit"}}, on_breach="block")
    put(box.home, {file: text})
    with running(host, box) as client:
        box.run("install", host, "--yes")
        with client.terminal() as terminal:
            for at, prompt in enumerate(["/tidy the cart", "Now run git commit."]):
                client.server.script(client.shell("git commit"))
                play_turn(client, terminal, prompt, f"Reply {at}.")
        assert [each.text.count(DENIAL) for each in client.server.agent_requests[1::2]] == [1, 1]
