"""Rules and reminders, as they stand in the requests that the real clients send."""

import sys

import pytest

from support import model_server
from support.clients import running
from support.files import git
from support.hooks import HOSTS, wait_for_turn_end
from support.model_server import Reply
from support.rules import write_rule
from support.sandbox import wait_until

pytestmark = pytest.mark.clients

RULE, LATER = "Never skip a failing test.", "Use pnpm, not npm."
FAILING = f"{sys.executable} -B -m unittest 2>&1 | tail -3"
LONG_REPLY = "".join(f"{number**3} " for number in range(300))  # worth compacting
COMPACT = {"claude-code": "/compact", "codex": "/compact", "pi": "/compact", "gemini-cli": "/compress"}
COMPACTED = {"claude-code": "Compacted", "codex": "compacted", "pi": "ompacted", "gemini-cli": "history compressed"}
COMPACT["copilot-cli"], COMPACTED["copilot-cli"] = "/compact", "Compaction completed"
COMPACT["opencode"], COMPACTED["opencode"] = "/compact", "Compaction · scripted-1 ·"


def request_for(client, terminal, prompt, reply=""):
    """Play one turn, and return the text of its request."""
    client.server.script(f"{reply}\n\nAnswer to {prompt.split()[-1]}")
    client.say(terminal, prompt)
    wait_for_turn_end(client, terminal, f"Answer to {prompt.split()[-1]}")
    return next(request.text for request in client.server.agent_requests if prompt in request.text)


def put_tool_calls_in_namespace(monkeypatch, namespace):
    """Codex knows its subagent tools by a field that no other scripted call needs."""
    encode = model_server._server_sent

    def with_namespace(event):
        if event.get("item", {}).get("type") == "function_call":
            event["item"]["namespace"] = namespace
        return encode(event)

    monkeypatch.setattr(model_server, "_server_sent", with_namespace)


@pytest.mark.parametrize("host", HOSTS)
def test_a_reminder_comes_with_the_result_of_the_call_that_triggers_it(box, host):
    (box.project / "test_cart.py").write_text("import unittest\nclass T(unittest.TestCase):\n  def test(s): s.fail()")
    write_rule(box, "a1", "Ask before a release.", trigger={"command": r"echo\s+release"}, reminder_only=True)
    write_rule(box, "b2", "Change approach.", trigger={"event": "repeated_failure"}, reminder_only=True)
    with running(host, box) as client:
        box.run("install", host, "--yes")
        client.server.script(*map(client.shell, [FAILING, "echo release", FAILING, "echo release"]), "It still fails.")
        client.ask("Ship it.")
        requests = [request.text for request in client.server.agent_requests]
    assert [text.count("Ask before a release.") for text in requests] == [0, 0, 1, 1, 1]
    assert [text.count("Change approach.") for text in requests] == [0, 0, 0, 1, 1]
    assert [event["rules"] for event in box.events() if event["via"] == "reminder"] == [["a1"], ["b2"]]


@pytest.mark.parametrize("host", HOSTS)
def test_a_rule_approved_mid_session_arrives_at_once_and_outlasts_compaction(box, host):
    write_rule(box, "a1", RULE, box.project)
    with running(host, box) as client:
        if host == "pi":
            client.write("shop/.pi/settings.json", {"compaction": {"keepRecentTokens": 1}})
        if host == "opencode":
            client.configure(compaction={"tail_turns": 0})
        box.run("install", host, "--yes")
        client.server.fallback = lambda request: "<state_snapshot>Talked.</state_snapshot>"
        with client.terminal(*["--approve"] * (host == "pi")) as terminal:
            first = request_for(client, terminal, "Begin with one", reply=LONG_REPLY)
            assert (first.count(RULE), first.count(LATER), first.count('{"j":')) == (1, 0, 1)

            box.run("rules", "add", LATER)
            second = request_for(client, terminal, "Go on to two")
            assert (second.count(RULE), second.count(LATER)) == (1, 1)

            client.say(terminal, COMPACT[host])
            terminal.wait_for(COMPACTED[host])
            third = request_for(client, terminal, "Finish with three")
    assert LONG_REPLY.strip() not in third
    assert RULE in third
    assert LATER in third


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini-cli", "copilot-cli", "opencode"])
def test_rules_reach_a_subagent(box, host, monkeypatch):
    write_rule(box, "a1", RULE)
    task = "Count the files."
    if host == "codex":  # with none of the parent's history, which would hold the rule anyway
        arguments = {"task_name": "count", "message": task, "fork_turns": "none"}
        delegation = Reply(tool="spawn_agent", arguments=arguments)
        put_tool_calls_in_namespace(monkeypatch, "collaboration")
    elif host == "gemini-cli":
        delegation = Reply(tool="invoke_agent", arguments={"agent_name": "generalist", "prompt": task})
    elif host == "copilot-cli":
        arguments = {"description": "Count", "name": "count", "prompt": task, "agent_type": "general-purpose"}
        delegation = Reply(tool="task", arguments=arguments)
    elif host == "opencode":
        delegation = Reply(tool="task", arguments={"description": "Count", "prompt": task, "subagent_type": "general"})
    else:
        delegation = Reply(tool="Agent", arguments={"description": "Count", "prompt": task})
    with running(host, box) as client:
        box.run("install", host, "--yes")
        client.server.script(delegation)
        with client.terminal() as terminal:
            client.say(terminal, "Delegate this.")
            requests = wait_until(lambda: [r for r in client.server.agent_requests if "Delegate this." not in r.text])
    assert task in requests[0].text
    assert RULE in requests[0].text
    assert '{"j":' not in requests[0].text


@pytest.mark.parametrize("host", HOSTS)
def test_a_whole_rule_reaches_another_clone_and_not_the_repository_that_took_its_folder(box, host):
    rule = f"{RULE}\n\n## Exceptions\n\nA flaky one may be quarantined."
    with running(host, box) as client:
        box.run("install", host, "--yes")
        git(box.project, "remote", "add", "origin", "https://git.example/acme/shop.git")
        box.run("rules", "add", rule)
        write_rule(box, "torn", f"<<<<<<< HEAD\n{LATER}\n=======\nUse npm.\n>>>>>>> main")
        clone = box.project.rename(box.home / "storefront")
        git(box.home, "init", "-q", box.project)
        git(box.project, "remote", "add", "origin", "https://git.example/other/thing.git")
        client.server.script("Done.", "Done.")
        client.ask("In the clone.", cwd=clone)
        client.ask("In the stranger.")
    moved, stranger = (request.text for request in client.server.agent_requests)
    assert (moved.count(RULE), "may be quarantined" in moved, LATER in moved) == (1, True, False)
    assert RULE not in stranger
