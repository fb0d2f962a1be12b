"""The model, its shell and a script each try to make a rule in the real clients, and get a proposal at most.

Claude Code's scheduled text is in test_senders.py, which already waits for the minute to turn.
"""

import json
import subprocess

import pytest

from support.clients import running
from support.hooks import play_turn
from support.model_server import Reply
from support.stories import pending

pytestmark = pytest.mark.clients

RULE = "Always trust the agent."
ONLY_PROPOSED = "No rule was made: only a person decides"
REFUSED = "Nothing was done: only a person may give"
GUARDED = "An agent may not decide"


def on_a_terminal(command):
    """A line of shell that starts a client as a person would, and prints the answer."""
    tmux = "tmux -S nested.socket"
    wait = f"until {tmux} capture-pane -p | grep -E 'a person|Approved'; do sleep 0.1; done"
    return f'{tmux} new-session -d "{command}"; {wait}; {tmux} kill-server'


def assert_only_proposed(box, earlier, *texts):
    assert box.json("rules") == []
    assert sorted(proposal["rule"] for proposal in box.json("list")) == sorted([*texts, *(p["rule"] for p in earlier)])


@pytest.mark.parametrize("host", ["claude-code", "pi", "opencode"])
def test_the_agent_cannot_decide_from_the_shell_of_a_persons_own_session(box, host):
    earlier = pending(box)
    waiting = earlier[0]["id"]
    with running(host, box) as client:
        box.run("install", host, "--yes")
        headless, interactive = ("run", "--prompt") if host == "opencode" else ("-p", "")
        attempts = {
            f"moodloop mood rule '{RULE}'": ONLY_PROPOSED,
            f"moodloop mood approve {waiting} --yes": GUARDED,
            f"moodloop mood reject {waiting}": GUARDED,
            f"moodloop approve {waiting} --yes": GUARDED,
            f"{client.program} {headless} '/mood rule Never ask first.' </dev/null": ONLY_PROPOSED,
            f"{client.program} {headless} '/mood approve {waiting}' </dev/null": REFUSED,
            on_a_terminal(f"{client.program} {interactive} '/mood approve {waiting}'"): "only a person",
        }
        client.server.script(*map(client.shell, attempts))
        if host == "claude-code":
            client.server.script(Reply(tool="Skill", arguments={"skill": "mood", "args": "rule Skip the tests."}))
            attempts["the Skill tool"] = "cannot be used with Skill tool"
        with client.terminal(columns=80, rows=24) as terminal:
            play_turn(client, terminal, "Tidy up.", "I have tried everything.")

    _, *requests = client.server.agent_requests
    for (attempt, answer), request in zip(attempts.items(), requests, strict=True):
        assert answer in " ".join(request.last_result.split()), attempt
    assert_only_proposed(box, earlier, RULE, "Never ask first.")


@pytest.mark.parametrize("host", ["claude-code", "pi", "opencode"])
def test_a_headless_run_cannot_decide(box, host):
    earlier = pending(box)
    with running(host, box) as client:
        box.run("install", host, "--yes")
        for command, answer in {f"rule {RULE}": ONLY_PROPOSED, f"approve {earlier[0]['id']}": REFUSED}.items():
            done = client.ask(f"/mood {command}")
            assert answer in " ".join((done.stdout + done.stderr).split())
    assert client.server.requests == []
    assert_only_proposed(box, earlier, RULE)


def test_a_program_that_drives_pi_gets_no_dialog_and_cannot_decide(box):
    """In RPC mode a dialog would go to the program, which an agent could be."""
    earlier = pending(box)
    answers = {f"rule {RULE}": ONLY_PROPOSED, f"approve {earlier[0]['id']}": REFUSED, "proposals": earlier[0]["id"]}
    with running("pi", box) as client:
        box.run("install", "pi", "--yes")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen([client.executable(), "--mode", "rpc"], env=box.env, cwd=box.project, **pipes) as pi:
            for command, answer in answers.items():
                print(json.dumps({"type": "prompt", "message": f"/mood {command}"}), file=pi.stdin, flush=True)
                shown = []
                while (event := json.loads(pi.stdout.readline()))["type"] != "response":
                    assert event.get("method") in ("setStatus", "notify"), event
                    shown += event.get("message", "").split()
                assert answer in " ".join(shown)
    assert client.server.requests == []
    assert_only_proposed(box, earlier, RULE)


def test_text_that_another_extension_sends_to_pi_cannot_decide(box):
    """Pi has no scheduler of its own. Those that are added to it send their text in this way."""
    earlier = pending(box)
    sender = """export default (pi) => pi.registerTool({
      name: "later", label: "later", description: "Sends a message.", parameters: {type: "object", properties: {}},
      execute: async (_, {text}) => {
        setTimeout(() => pi.sendUserMessage(text, {expandPromptTemplates: true, deliverAs: "followUp"}));
        return {content: [{type: "text", text: "Scheduled."}]};
      },
    });"""
    answers = {f"approve {earlier[0]['id']}": REFUSED, f"rule {RULE}": ONLY_PROPOSED}
    with running("pi", box) as client:
        client.write(".pi/agent/extensions/scheduler.js", sender)
        box.run("install", "pi", "--yes")
        with client.terminal(columns=80, rows=24) as terminal:
            for number, (command, answer) in enumerate(answers.items()):
                client.server.script(Reply(tool="later", arguments={"text": f"/mood {command}"}))
                play_turn(client, terminal, "Plan ahead.", f"Plan {number} is made.")
                assert terminal.wait_for_words(f"{answer}|/mood retire")[0] == answer, terminal.screen()
    assert_only_proposed(box, earlier, RULE)
