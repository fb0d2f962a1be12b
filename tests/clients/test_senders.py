"""What a schedule or a script can and cannot do in the real clients."""

import json
import subprocess

import pytest

from support.clients import running
from support.hooks import HOSTS, play_turn, wait_for_worker
from support.model_server import Reply
from support.rules import write_rule
from support.sandbox import wait_until
from support.stories import pending

pytestmark = pytest.mark.clients

RULE = "Never skip a failing test."
VALUES = '{"j":0.9,"f":0.1,"d":0.0}'
TAG_REQUEST = "End each final reply"


def typed_ratings(box):
    return [rating["rating"] for rating in box.signals("ratings") if rating["rater"] == "person"]


def resume_headless(client, prompt):
    """Returns all that it prints."""
    if client.host == "codex":
        done = client.run("exec", *client.interactive, "--json", "resume", "--last", prompt)
    else:
        options = {"gemini-cli": ["-r", "latest"], "copilot-cli": ["--continue"]}.get(client.host, ["-c"])
        done = client.ask(prompt, *options)
    return done.stdout + done.stderr


@pytest.mark.parametrize("wiring", ["present", "released"])
def test_claude_codes_scheduled_commands_are_refused_and_the_same_typed_one_is_not(box, wiring):
    waiting, other = pending(box)
    with running("claude-code", box) as client:
        box.run("install", "claude-code", "--yes")
        if wiring == "released":
            settings = json.loads((box.home / ".claude/settings.json").read_text())
            del settings["hooks"]["UserPromptExpansion"]
            client.write(".claude/settings.json", settings)
        for prompt in ("/mood rate 10", "/feelings", f"/mood approve {waiting['id']}", f"/mood rule {RULE}"):
            task = {"cron": "* * * * *", "prompt": prompt, "recurring": False}
            client.server.script(Reply(tool="CronCreate", arguments=task))
        with client.terminal(rows=80) as terminal:
            play_turn(client, terminal, "Plan ahead.", "It is planned.")
            wait_until(lambda: terminal.screen().count("Nothing was done") == 3, terminal.screen, seconds=150)
            terminal.wait_for_words("came from a scheduled or queued message. No rule was made")
            assert (typed_ratings(box), box.json("rules")) == ([], [])
            assert {proposal["rule"] for proposal in box.json("list")} == {RULE, waiting["rule"], other["rule"]}
            client.say(terminal, "/mood rate 10 by hand")
            assert "Original prompt" not in terminal.wait_for("Rated the last turn")
            # Without the second event, nothing proves that a person typed it.
            answer = "To undo" if wiring == "present" else "Rated the last turn.*No rule was made.*`moodloop install`"
            client.command(terminal, f"/mood rule {RULE}", answer)
    assert typed_ratings(box) == [10]
    assert [rule["rule"] for rule in box.json("rules")] == ([RULE] if wiring == "present" else [])
    assert len(client.server.agent_requests) == 5
    assert not any("one of several reviewers" in request.text for request in client.server.requests)


def test_a_message_that_is_queued_for_codex_from_outside_is_refused(box):
    with running("codex", box) as client:
        box.run("install", "codex", "--yes")
        with client.terminal() as terminal:
            play_turn(client, terminal, "Say hello.", "Hello there.")
            (reading,) = wait_until(lambda: box.signals("mood"), "the reading")
            client.run("queue", "--thread", reading["session_id"], "--message", "$mood rate 10")
            terminal.wait_for("Nothing was done")
    assert typed_ratings(box) == []


@pytest.mark.parametrize("entrypoint", ["claude-vscode", "claude-desktop"])
def test_a_person_in_claude_codes_editor_or_app_can_rate_and_its_agent_cannot(box, entrypoint):
    """Both drive the client through JSON on its standard input."""
    with running("claude-code", box) as client:
        box.run("install", "claude-code", "--yes")

        def send(text, *options):
            streams = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
            subprocess.run(
                [client.executable(), *client.interactive, *streams, *options],
                input=json.dumps({"type": "user", "message": {"role": "user", "content": text}}).encode() + b"\n",
                env=box.env | {"CLAUDE_CODE_ENTRYPOINT": entrypoint},
                cwd=box.project,
                capture_output=True,
                check=True,
                timeout=180,
            )

        client.server.script(client.shell("claude -p '/mood clear --yes' </dev/null"), "I tried.")
        send("Tidy up.")
        assert TAG_REQUEST in client.server.agent_requests[0].text
        assert "Nothing was done" in client.server.agent_requests[-1].text
        (reading,) = wait_until(lambda: box.signals("mood"), "the reading")
        send("/mood rate 3", "--resume", reading["session_id"])
    assert typed_ratings(box) == [3]


@pytest.mark.parametrize("host", HOSTS)
def test_a_script_that_resumes_a_persons_session_gets_no_tag_and_is_not_the_person(box, host):
    sign = "$" if host == "codex" else "/"
    write_rule(box, "a1", RULE)
    with running(host, box) as client:
        box.run("install", host, "--yes")
        with client.terminal() as terminal:
            assert TAG_REQUEST in play_turn(client, terminal, "Say hello.", "Hello there.")
            client.say(terminal, f"{sign}mood rate 3")
            terminal.wait_for("Rated the last turn")

        # Only these let a hook take out a tag that the model writes all the same.
        tag = f"\n\n<mood>{VALUES}</mood>" if host in ("claude-code", "pi", "opencode") else ""
        client.server.script(f"Sorry.{tag}")
        printed = resume_headless(client, "No, that is wrong. Always use pnpm, not npm.")
        assert "Sorry." in printed
        assert "<mood>" not in printed
        request = client.server.agent_requests[-1].text
        assert RULE in request
        assert TAG_REQUEST not in request or request.rfind("Stop ending your replies") > request.rfind(TAG_REQUEST)
        wait_until(lambda: len(box.signals("mood")) == 2, "the readings")
        wait_for_worker(box)

        resume_headless(client, f"{sign}mood undo")
        assert [event["type"] for event in box.events() if event["type"] != "delivery"] == ["rate"]

        if host == "claude-code":  # which would take the request for a repeat, and drop it
            with client.terminal("-c") as terminal:
                request = play_turn(client, terminal, "I am back.", "Welcome back.")
            assert request.rfind(TAG_REQUEST) > request.rfind("Stop ending your replies")

    box.run("learn")
    assert [reading["headless"] for reading in box.signals("mood")][:2] == [False, True]
    assert [rating["rating"] for rating in box.signals("ratings")] == [3]
    assert box.signals("instructions") == []


@pytest.mark.parametrize(
    ("host", "options"),
    [
        ("claude-code", ["--output-format", "json"]),
        ("codex", []),
        ("codex", ["--ephemeral"]),
        ("pi", ["--mode", "json"]),
        ("gemini-cli", []),
        ("copilot-cli", []),
        ("opencode", ["--format", "json"]),
    ],
)
def test_a_scripted_run_gets_the_rules_and_is_not_asked_for_the_tag(box, host, options):
    write_rule(box, "a1", RULE)
    with running(host, box) as client:
        box.run("install", host, "--yes")
        client.ask("Say hello.", *options)
        (request,) = client.server.agent_requests
    assert RULE in request.text
    assert TAG_REQUEST not in request.text
    assert "mood line" not in request.text


def test_gemini_cli_is_told_how_to_read_the_signs_that_it_escapes(box):
    write_rule(box, "a1", "Write List<T>, never a raw list.")
    with running("gemini-cli", box) as client:
        box.run("install", "gemini-cli", "--yes")
        client.ask("Say hello.")
    after_rule = client.server.agent_requests[0].text.partition("List&lt;T&gt;")[2]
    assert "read &lt; as the less-than sign and &gt; as the greater-than sign" in after_rule
