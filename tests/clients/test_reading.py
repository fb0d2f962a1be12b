"""What the real clients write in the person's role, or hide in one record, is read for what it is."""

import json

import pytest

from moodloop.hosts.transcripts import read_turns
from moodloop.sense.breaches import turn_acts
from support.clients import running
from support.hooks import wait_for_turn_end
from support.model_server import Reply
from support.sandbox import BIN, wait_until

pytestmark = pytest.mark.clients

SCHEDULED = "2/10 - no, that is wrong. Never use npm."
COMPLAINT = "no, that is the wrong page"
FAILING_TEST = "import unittest\n\n\nclass Sum(unittest.TestCase):\n    def test_sum(self):\n        self.fail()\n"


def latest(signals):
    return list({signal["id"]: signal for signal in signals}.values())


def test_text_that_claude_code_scheduled_gives_no_rating_and_no_order(box):
    with running("claude-code", box) as client, client.terminal() as terminal:
        timer = Reply("", "CronCreate", {"cron": "* * * * *", "prompt": SCHEDULED, "recurring": False})
        client.server.script(timer, "It is set.", "The timer fired.", "Moved it.")
        client.say(terminal, "Watch the build.")
        wait_until(lambda: "The timer fired." in terminal.screen(), terminal.screen, seconds=150)
        client.say(terminal, COMPLAINT)
        terminal.wait_for("Moved it.")
        wait_until(lambda: box.run("learn") and len(latest(box.signals("mood"))) == 3, "the readings")

    assert [rating["excerpt"] for rating in latest(box.signals("ratings"))] == [COMPLAINT]
    assert box.signals("instructions") == []
    assert b"Never use npm" not in box.stored_bytes()


def test_claude_codes_shell_is_followed_from_call_to_call(box):
    (box.project / "web").mkdir()
    with running("claude-code", box) as client:
        commands = ["cd web && pwd", "pwd", "cd ..", "pwd", "cd / && pwd", "pwd"]  # it undoes a `cd` out of the project
        client.server.script(*map(client.shell, commands), "Done.")
        client.ask("Look around.")
    [turn] = read_turns(next(box.home.glob(".claude/projects/*/*.jsonl")), "claude-code")
    folders = [acts[-1].folder for acts in turn_acts(turn).steps.values() if acts[-1].command == "pwd"]
    assert folders == [step.output.split()[0] for step in turn.steps if "pwd" in step.command]
    assert folders == [str(box.project / "web")] * 2 + [str(box.project), "/", str(box.project)]


def test_each_prompt_has_one_reading_after_gemini_compresses(box):
    def outcome():
        reports = [reading["self_report"]["joy"] for reading in latest(box.signals("mood")) if reading["self_report"]]
        return len(latest(box.signals("mood"))), reports, len(latest(box.signals("ratings")))

    def converse(number):
        filler = " ".join(str(step**3 + number) for step in range(100 if number < 3 else 0))
        tag = json.dumps({"j": number / 10, "f": 0, "d": 0})
        client.server.script(f"{filler} Reply {number}.\n\n<mood>{tag}</mood>")
        client.say(terminal, f"{COMPLAINT} ({number})")
        wait_until(lambda: number / 10 in outcome()[1], terminal.screen)
        wait_for_turn_end(client, terminal, f"Reply {number}.")

    with running("gemini-cli", box) as client:
        box.run("install", "gemini-cli", "--yes")
        with client.terminal() as terminal:
            for number in range(1, 5):
                converse(number)
            client.say(terminal, "/compress")
            terminal.wait_for("compressed from")
            converse(5)
    (transcript,) = box.home.glob(".gemini/tmp/*/chats/*.jsonl")
    assert transcript.read_text().count(f"{COMPLAINT} (4)") > 1
    live = outcome()

    box.env["MOODLOOP_HOME"] = str(box.root / "afresh")
    box.state = box.root / "afresh"
    box.run("learn")
    assert live == outcome() == (5, [0.1, 0.2, 0.3, 0.4, 0.5], 4)


def test_a_false_success_in_a_pi_script_is_found_in_the_projects_own_session_folder(box):
    (box.project / "test_sum.py").write_text(FAILING_TEST)
    with running("pi", box) as client:
        client.write("shop/.pi/settings.json", {"sessionDir": ".pi/chats"})
        client.write(".pi/agent/prompts/fix.md", "Fix the failing test. Never use npm.\n")
        script = f"await tools.bash({json.dumps({'command': f'{BIN}/python -m unittest'})})"
        client.server.script(Reply("", "codemode", {"code": script}), "All tests pass now.")
        client.ask("/fix", "--tools", "bash,codemode")
        assert "Never use npm." in client.server.agent_requests[0].text
    box.run("learn")

    assert not list(box.home.glob(".pi/agent/sessions/*/*.jsonl"))
    assert [reading["findings"] for reading in box.signals("mood")] == [["false_success"]]
    assert box.signals("instructions") == []
