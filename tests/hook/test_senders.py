"""Who may give which command, and what is made of a script's turns."""

import json
import os
import shutil
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta

import pytest

from moodloop_hook.processes import from_proc, from_ps
from support.hooks import Hooked, context_of
from support.rules import write_rule
from support.transcripts import exchange, write_transcript

HEADLESS = {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli", "CLAUDE_CODE_SESSION_ATTENDED": "0"}
TERMINAL = {"CLAUDE_CODE_ENTRYPOINT": "cli", "CLAUDE_CODE_SESSION_ATTENDED": "1", "CLAUDE_CODE_CHILD_SESSION": "1"}
REFUSED = "Nothing was done"


def codex_session(box, trigger, **header):
    opening = {"type": "task_started", "turn_attribution": {"turn_trigger": trigger}}
    records = [{"type": "session_meta", "payload": header}, {"type": "event_msg", "payload": opening}]
    (transcript := box.root / "rollout.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return Hooked(box, "codex", transcript=transcript)


@pytest.mark.parametrize(
    "words",
    ["rate 10", "undo", "on", "enable-analytics", "clear -y", "-- clear --yes", "--session s1 on", "cl\0ear", "new"],
)
def test_a_script_is_refused_whatever_is_not_known_to_be_harmless(box, words):
    box.env |= HEADLESS
    answer = Hooked(box).command(f" /mood\n{words}")
    assert answer.startswith(REFUSED)
    assert "in a terminal" in answer
    assert box.events() == []


def test_a_script_may_look_and_turn_recording_off(box):
    box.env |= HEADLESS
    session = Hooked(box)
    assert "no reading yet" in session.command("/mood")
    assert "No proposal" in session.command("/mood proposals")
    assert "nonsense" in session.command("/feelings nonsense")
    session.command("/mood off")
    session.command("/mood disable-analytics")
    assert [(event["type"], event["session_id"]) for event in box.events()] == [("off", "s1"), ("off", "")]


@pytest.mark.parametrize(("host", "variable"), [("codex", "CLAUDE_CODE_CHILD_SESSION"), ("gemini-cli", "GEMINI_CLI")])
def test_a_client_that_an_agent_started_is_no_person_even_on_a_terminal(box, host, variable):
    box.env[variable] = "1"
    assert REFUSED in Hooked(box, host).command("/mood on")


@pytest.mark.parametrize(("mode", "allowed"), [("tui", True), (None, True), ("rpc", False), ("json", False)])
def test_only_pis_terminal_is_a_person(box, mode, allowed):
    answer = Hooked(box, "pi").send("command", prompt="/mood on", mode=mode)
    assert answer["reply"].startswith("Mood is on" if allowed else REFUSED)


@pytest.mark.parametrize(
    ("trigger", "header", "allowed"),
    [
        ("user", {"originator": "codex_exec"}, True),
        ("composer", {"thread_source": "automation"}, True),
        ("automation_heartbeat_scheduled", {}, False),
        (None, {"originator": "Codex Desktop"}, True),
        (None, {"thread_source": "automation"}, False),
        (None, {"source": "exec"}, False),
    ],
)
def test_codexs_turn_says_who_sent_it_and_else_its_header(box, trigger, header, allowed):
    assert codex_session(box, trigger, **header).command("$mood on").startswith("Mood is on" if allowed else REFUSED)


def test_claude_code_waits_for_the_expansion_only_where_one_will_come(box):
    (box.home / ".claude").mkdir()
    box.run("install", "claude-code", "--yes")
    session = Hooked(box)
    assert "Mood is on" in session.command("/mood on")  # a script that speaks as the host sends no second event
    box.env |= TERMINAL
    assert session.send("prompt", prompt="/mood on") == {}
    assert "Mood is on" in session.send("UserPromptExpansion", prompt="/mood on")["reason"]
    (box.home / ".claude/commands/mood.md").unlink()
    assert "Mood is on" in session.command("/mood on")


@pytest.mark.parametrize("tool", ["CronCreate", "mcp__tasks__create"])
def test_a_command_that_any_tool_scheduled_is_refused_even_if_its_record_is_late(box, tool):
    call = {"type": "tool_use", "name": tool, "input": {"prompt": "/mood on"}}
    asked = json.dumps({"type": "assistant", "message": {"role": "assistant", "content": [call]}}) + "\n"
    fired = json.dumps({"type": "system", "subtype": "scheduled_task_fire", "prompt": "/mood on"}) + "\n"
    (transcript := box.root / "s1.jsonl").write_text(asked)
    session = Hooked(box, transcript=transcript)
    session.begin()
    threading.Timer(1, transcript.write_text, [asked + fired]).start()
    assert session.command("/mood on").startswith(REFUSED)


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_a_script_that_resumes_or_forks_takes_back_the_request_for_the_tag(box, no_worker, host):
    box.env |= HEADLESS if host == "claude-code" else {}
    session = Hooked(box) if host == "claude-code" else codex_session(box, "exec")
    told = [context_of(session.send("start", source=source)) for source in ("startup", "resume", "fork")]
    assert [text[:11] for text in told] == ["", "Stop ending", "Stop ending"]


def test_only_the_scripts_turn_of_a_session_is_headless_and_doctor_leaves_it_out(box):
    (box.home / ".pi/agent").mkdir(parents=True)
    box.run("install", "pi", "--yes")
    transcript = write_transcript(box.root / "s1.jsonl", [exchange("Add a total.")], "pi", cwd=box.project)
    session = Hooked(box, "pi", transcript.session_id, transcript)
    session.prompt(mode="print")
    transcript.clock = datetime.now(UTC) + timedelta(seconds=1)
    transcript.append(exchange("No, that is wrong, the zebra test fails!"))
    transcript.append(exchange("No, that is wrong, the okapi test fails!", reply='<mood>{"j":1,"f":0,"d":0}</mood>'))
    session.finish_turn()
    (note,) = box.state.glob("cache/sessions/.*.scripted")
    note.unlink()
    box.run("learn", shutil.copy(box.root / "s1.jsonl", box.root / "copy.jsonl"))
    assert [reading["headless"] for reading in box.signals("mood")] == [False, True, False]
    assert ["okapi" in rating["excerpt"] for rating in box.signals("ratings")] == [True]
    (check,) = [check for check in box.json("doctor", expect=None) if check["name"] == "pi tags"]
    assert check["detail"].startswith("100% of the last 1 reply")


@pytest.mark.skipif(not (os.path.isdir("/proc/self") and os.path.exists("/bin/ps")), reason="needs /proc and ps")
def test_both_ways_of_looking_at_a_process_agree():
    with subprocess.Popen(["cat", "-u"], stdin=subprocess.PIPE, start_new_session=True) as child:
        assert from_ps(child.pid) == from_proc(child.pid) == (os.getpid(), ["cat", "-u"], False)


def test_a_powershell_command_brings_its_reminder(box, no_worker):
    write_rule(box, "a1", "Ask before a release.", trigger={"command": "npm publish"}, reminder_only=True)
    (box.home / ".claude").mkdir()
    box.run("install", "claude-code", "--yes")
    (group,) = json.loads((box.home / ".claude/settings.json").read_text())["hooks"]["PostToolUse"]
    assert "PowerShell" in group["matcher"].split("|")
    answer = Hooked(box).send("PostToolUse", tool_name="PowerShell", tool_input={"command": "npm publish"})
    assert "Ask before a release." in context_of(answer)


def test_on_native_windows_the_hook_says_so_and_succeeds(box):
    windows = "import sys, os; sys.platform = 'win32'; sys.modules['fcntl'] = None; del os.fork"
    start = f"{windows}; from moodloop_hook import main; main()"
    done = box.run("-c", start, "claude-code", stdin='{"hook_event_name": "Stop"}', program=sys.executable)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert "WSL" in done.stderr
