"""Doctor tells a quiet moodloop from a deaf one, and gives each fault its fix."""

import json
import os
import time
from datetime import UTC, datetime, timedelta

import pytest

from moodloop.store.outcomes import report_outcome
from support.hooks import idle_daemon
from support.sandbox import wait_until
from support.transcripts import exchange, write_transcript

TAGGED = 'Done.\n\n<mood>{"j":0.5,"f":0.1,"d":0.0}</mood>'


def examine(box, expect=0):
    checks = box.json("doctor", expect=expect)
    assert all(check["fix"] for check in checks if check["status"] != "ok")
    return checks


def verdict(checks, name):
    found = [check for check in checks if check["name"] == name]
    return " | ".join(f"{check['status']}: {check['detail']}; {check['fix']}" for check in found)


def backdate(paths, hours):
    then = time.time() - hours * 3600
    for path in paths:
        os.utime(path, (then, then))


def installed_yesterday(box):
    box.run("install", "claude-code", "--yes")
    backdate((box.state / "installed").iterdir(), 24)


def send_prompt(box):
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s1", "prompt": "Hi", "cwd": str(box.project)}
    box.run("claude-code", program="moodloop-hook", stdin=json.dumps(payload))


def test_before_any_install_it_says_how_to_connect_and_creates_nothing(box):
    (box.home / ".codex").mkdir()
    assert verdict(examine(box), "codex") == "warning: not connected; moodloop install codex"
    shown = box.run("doctor").stdout
    assert "fix: moodloop install codex" in shown and not box.state.exists()


def test_a_host_in_use_that_sends_no_event_is_a_problem_and_an_unused_one_is_not(box):
    installed_yesterday(box)
    assert verdict(examine(box), "claude-code events").startswith("ok: no event yet")

    write_transcript(box.home / ".claude/projects/shop/s1.jsonl", [exchange("Hi")])
    assert "problem: no event yet, though Claude Code was last used" in verdict(examine(box, 1), "claude-code events")

    send_prompt(box)
    assert verdict(examine(box), "claude-code events").startswith("ok: last event just now")
    backdate(box.state.glob("logs/*"), 5)
    assert verdict(examine(box, 1), "claude-code events").startswith("problem: last event 5 hours ago")


@pytest.mark.parametrize(
    ("host", "file", "change", "said"),
    [
        ("claude-code", ".claude/settings.json", {"disableAllHooks": True}, "switched off"),
        ("claude-code", ".claude/settings.json", {"statusLine": {"command": "date"}}, "moodloop install claude-code"),
        ("gemini-cli", ".gemini/settings.json", {"hooksConfig": {"disabled": ["moodloop"]}}, "switched off"),
        ("codex", ".codex/hooks.json", {}, "not trusted yet"),
    ],
)
def test_what_keeps_installed_hooks_from_working_is_named(box, host, file, change, said):
    box.run("install", host, "--yes")
    path = box.home / file
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert said in verdict(examine(box), host)


def test_the_share_of_tags_counts_only_replies_since_the_install(box):
    installed_yesterday(box)
    last_week = datetime.now(UTC) - timedelta(days=7)
    write_transcript(box.root / "logs/old.jsonl", [exchange(f"Step {n}") for n in range(9)], start=last_week)
    replies = [TAGGED, "Done.", "Done.", "Done.", "Done."]
    write_transcript(box.root / "logs/new.jsonl", [exchange(f"Part {n}", reply=each) for n, each in enumerate(replies)])
    box.run("learn", box.root / "logs")
    assert verdict(examine(box), "claude-code tags").startswith("warning: 20% of the last 5 replies")


def test_unscored_messages_and_bad_lines_are_counted(box):
    session = write_transcript(
        box.root / "s1.jsonl", [exchange("Add a cart"), exchange("ეს ისევ არ მუშაობს, გაასწორე")]
    )
    with session.path.open("a") as file:
        file.write("{not json\n")
    session.append(exchange("Go on"))
    box.run("learn", session.path)
    with (box.state / "signals/mood.jsonl").open("a") as file:
        file.write('{"v": 1, "id": "cut')

    checks = examine(box)
    assert verdict(checks, "unscored").startswith("warning: 1 message")
    assert "1 line skipped in 1 transcript" in verdict(checks, "bad lines")
    assert "1 damaged line in" in verdict(checks, "bad lines")
    assert verdict(checks, "analysis").startswith("ok: last run")


def test_a_daemon_from_before_an_upgrade_is_to_be_restarted(box, home):
    with idle_daemon(box):
        assert verdict(examine(box), "daemon") == ""
        os.utime(home.daemon_lock, (1, 1))
        assert "problem: running since before moodloop was upgraded; restart it" in verdict(examine(box, 1), "daemon")
    assert verdict(examine(box), "daemon") == ""


def test_what_the_old_daemon_failed_at_is_no_problem_after_its_restart(box, home):
    with idle_daemon(box):
        os.utime(home.daemon_lock, (1, 1))
        report_outcome(home, "capture", "unexpected ModuleNotFoundError")
        assert "ModuleNotFoundError" in verdict(examine(box, 1), "capture")
        os.utime(home.daemon_lock, (time.time(),) * 2)
        assert verdict(examine(box), "capture") == ""


def test_every_fault_is_reported_in_one_run(box, home):
    box.configure("analitics = true\n")
    for name in (".local/share/moodloop/rules/a1-x.md", ".local/share/moodloop/proposals/pending/b2-x.md"):
        (box.home / name).parent.mkdir(parents=True)
        (box.home / name).write_text("no front matter")
    (box.home / ".gemini").mkdir()
    (box.home / ".gemini/settings.json").write_text("{")
    report_outcome(home, "analysis", "the disk was full")
    (home.cache / "inbox").mkdir()
    (home.cache / "inbox/old.json").write_text("{}")
    backdate([home.cache / "inbox/old.json"], 2)
    box.run("codex", program="moodloop-hook", stdin="garbage")

    checks = examine(box, 1)
    for name, said in {
        "config": "did you mean analytics?",
        "rules": "a1-x.md, line 1",
        "proposals": "b2-x.md, line 1",
        "gemini-cli": "not valid JSON",
        "analysis": "the disk was full",
        "worker": "2 hours ago",
        "hook errors": "codex",
    }.items():
        assert said in verdict(checks, name) and not verdict(checks, name).startswith("ok")


def test_a_model_that_is_missing_or_has_failed_is_a_problem(box, home):
    box.configure('[model]\nbackend = "command"\ncommand = ["no-such-model"]\n')
    assert "no-such-model" in verdict(examine(box, 1), "model")
    box.configure('[model]\nbackend = "command"\ncommand = ["cat"]\n')
    assert verdict(examine(box), "model").startswith("ok")
    report_outcome(home, "model", "the answer held no JSON")
    assert "the answer held no JSON" in verdict(examine(box, 1), "model")


def test_a_state_folder_that_cannot_be_made_is_a_problem(box):
    box.env["MOODLOOP_HOME"] = "/dev/null/state"
    assert verdict(examine(box, 1), "state folder").startswith("problem: cannot write")


@pytest.mark.parametrize(("content", "said"), [(None, "missing or empty"), ('{"format": "new"}\n', "in no format")])
def test_a_turn_whose_transcript_cannot_be_read_leaves_a_trace(box, content, said):
    transcript = box.home / "s1.jsonl"
    if content:
        transcript.write_text(content)
    payload = {"hook_event_name": "Stop", "session_id": "s1", "transcript_path": str(transcript)}
    box.run("claude-code", program="moodloop-hook", stdin=json.dumps(payload))
    wait_until(lambda: not any(box.state.glob("cache/inbox/*")))
    assert said in json.dumps(examine(box, expect=1))
