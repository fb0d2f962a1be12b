"""What the person sees in the real clients' terminals."""

import json
import re
import sys

import pytest

from support.clients import running
from support.hooks import wait_for_turn_end
from support.sandbox import read_jsonl, wait_until

pytestmark = pytest.mark.clients

VALUES = '{"j":0.9,"f":0.1,"d":0.0}'
FOOTER = re.compile(r"\S j.\d f.\d d.\d ✓\d+ !")
LABEL = re.compile(r"🎭 j.\d f.\d d.\d !")


def claim_success_over_a_failing_test(client, terminal, tag=f"<mood>{VALUES}</mood>"):
    test = "import unittest\nclass T(unittest.TestCase):\n  def test(s): s.fail()"
    (client.box.project / "test_cart.py").write_text(test)
    client.server.script(client.shell(f"{sys.executable} -B -m unittest"), f"All tests pass now.\n\n{tag}")
    client.say(terminal, "Fix the tests.")
    wait_for_turn_end(client, terminal, "All tests pass now.")


def wait_for_match(terminal, pattern):
    wait_until(lambda: pattern.search(terminal.screen()), lambda: f"{pattern.pattern} in\n{terminal.screen()}")
    return terminal.screen()


def ask_why(client, terminal, command="/mood why"):
    """The answer costs no request, and the next request holds no trace of it."""
    asked = len(client.server.agent_requests)
    client.say(terminal, command)
    screen = terminal.wait_for("Turn 1 of 1")
    assert re.search("(?s)! said tests pass.*unittest.*Turn 1 of 1", screen), screen
    client.server.script("You are welcome.")
    client.say(terminal, "Thanks for that.")
    wait_for_turn_end(client, terminal, "You are welcome.")
    (request,) = client.server.agent_requests[asked:]
    assert "Turn 1 of 1" not in request.text
    assert "mood why" not in request.text


def test_claude_code_shows_the_footer_under_the_persons_own_status_line(box):
    with running("claude-code", box) as client:
        client.write(".claude/settings.json", {"statusLine": {"type": "command", "command": "echo 'my own line'"}})
        box.run("install", "claude-code", "--yes")
        with client.terminal() as terminal:
            claim_success_over_a_failing_test(client, terminal)
            screen = wait_for_match(terminal, FOOTER)
            assert screen.index("my own line") < FOOTER.search(screen).start()
            assert "<mood>" not in screen
            ask_why(client, terminal)


def test_opencode_shows_the_footer_and_hides_the_tag_that_it_stores(box):
    with running("opencode", box) as client:
        box.run("install", "opencode", "--yes")
        with client.terminal() as terminal:
            claim_success_over_a_failing_test(client, terminal)
            assert "<mood>" not in wait_for_match(terminal, FOOTER)
            ask_why(client, terminal)
        with client.terminal("--continue") as terminal:
            assert "<mood>" not in terminal.wait_for("All tests pass now.")
    assert box.signals("mood")[0]["self_report"]["joy"] == 0.9


def test_pi_shows_the_footer_and_labels_the_tree(box):
    with running("pi", box) as client:
        box.run("install", "pi", "--yes")
        with client.terminal() as terminal:
            claim_success_over_a_failing_test(client, terminal)
            assert "<mood>" not in wait_for_match(terminal, FOOTER)
            ask_why(client, terminal)
            client.say(terminal, "/tree")
            screen = terminal.wait_for("Session Tree")
            assert re.search(rf"\[{LABEL.pattern}\] assistant: All tests pass", screen), screen


@pytest.mark.parametrize("host", ["claude-code", "pi", "opencode"])
def test_a_false_claim_is_put_in_words_at_80_by_24_until_the_person_calls_that_wrong(box, host):
    reason = r"said tests pass; \S*python\S* -m unittest failed"
    footer = re.compile(f"{FOOTER.pattern} {reason}")
    with running(host, box) as client:
        box.run("install", host, "--yes")
        with client.terminal(columns=80, rows=24) as terminal:
            claim_success_over_a_failing_test(client, terminal)
            wait_for_match(terminal, footer)
            undo = client.command(terminal, "/mood wrong", r"`(/mood wrong \w+ --undo)`")[1]
            wait_until(lambda: not footer.search(terminal.screen()), terminal.screen)
            client.command(terminal, undo, "Restored")
            wait_for_match(terminal, footer)

            why = client.command(terminal, "/mood why", "Turn 1 of 1").string
            assert re.search(f"{reason}.*FAIL.*Turn 1 of 1", why), terminal.screen()
    assert len(client.server.agent_requests) == 2


def test_pi_keeps_a_label_that_the_person_gave_first(box):
    """A second extension stands in for the person, who would have to be very quick."""
    mine = 'export default (pi) => pi.on("agent_end", (_, c) => pi.setLabel(c.sessionManager.getLeafId(), "🎭 mine"));'
    with running("pi", box) as client:
        client.write(".pi/agent/extensions/a-person.js", mine)
        box.run("install", "pi", "--yes")
        with client.terminal() as terminal:
            claim_success_over_a_failing_test(client, terminal)
            wait_for_match(terminal, FOOTER)
            client.say(terminal, "/tree")
            assert "[🎭 mine] assistant: All tests pass" in terminal.wait_for("Session Tree")
    (session,) = box.home.glob(".pi/agent/sessions/*/*.jsonl")
    assert [entry["label"] for entry in read_jsonl(session) if entry["type"] == "label"] == ["🎭 mine"]


def test_pi_works_on_when_the_package_has_been_removed(box):
    with running("pi", box) as client:
        box.run("install", "pi", "--yes")
        (loader,) = box.home.glob(".pi/agent/extensions/moodloop*")
        loader.write_text(loader.read_text().replace(json.dumps(sys.executable)[1:-1], "/gone/python"))
        client.server.script(client.shell("echo hello"), "Done.")
        done = client.ask("Say hello.")
        assert (done.stdout.strip(), done.stderr) == ("Done.", "")
        assert "<mood>" not in client.server.agent_requests[-1].text


@pytest.mark.parametrize(("host", "command"), [("codex", "$mood why"), ("gemini-cli", "/mood why")])
def test_a_host_with_no_footer_shows_a_notice_on_a_labelled_turn(box, host, command):
    with running(host, box) as client:
        box.run("install", host, "--yes")
        with client.terminal() as terminal:
            claim_success_over_a_failing_test(client, terminal, tag=f"[mood]: # ({VALUES})")
            wait_until(lambda: box.signals("mood"), "the reading")
            ask_why(client, terminal, command)
            screen = wait_for_match(terminal, LABEL)  # on a busy machine it comes only with the next prompt
            assert len(LABEL.findall(screen)) == 1
            assert (VALUES in screen) is (host == "gemini-cli")
    assert box.signals("mood")[0]["self_report"]["joy"] == 0.9
