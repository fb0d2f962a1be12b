"""What the background work learns reaches the hook, with no command to pass it on."""

import json
import subprocess
from datetime import UTC, datetime

from moodloop.service.inbox import request_maintenance
from moodloop.service.nudges import drain_inbox
from moodloop.store.config import Config
from moodloop_hook.prepared import read_prepared
from support.hooks import Hooked, idle_daemon
from support.transcripts import exchange, write_transcript


def prepared(box):
    return read_prepared(str(box.state))


def fork_of_a_paused_session(box):
    Hooked(box, "codex", "first").command("$mood off")
    path = box.home / ".codex/sessions/fork.jsonl"
    transcript = write_transcript(path, [], "codex", cwd=box.project)
    transcript.clock = datetime.now(UTC)
    transcript.append(exchange("Add a total."))
    first, *rest = path.read_text().splitlines(keepends=True)
    header = json.loads(first) | {"timestamp": datetime.now(UTC).isoformat()}
    header["payload"]["forked_from_id"] = "first"
    path.write_text("".join([json.dumps(header) + "\n", *rest]))
    return path


def maintain(box, home):
    request_maintenance(home)
    box.run("-m", "moodloop.service.worker", program="python")


def test_a_fork_that_the_sweep_finds_is_paused_for_the_hook(box, home):
    box.configure("analytics = true\n")
    fork_of_a_paused_session(box)
    maintain(box, home)
    assert prepared(box)["paused"] == ["first", "fork"]


def test_a_pause_that_the_analysis_finds_in_a_conflict_copy_reaches_the_hook(box, home):
    Hooked(box).command("/mood off")
    (box.state / "events 2.jsonl").write_text(home.events.read_text().replace('"s1"', '"s2"'))
    maintain(box, home)
    assert prepared(box)["paused"] == ["s1", "s2"]


def test_a_fork_is_paused_for_the_hook_while_its_nudge_is_still_waiting(box, home, monkeypatch):
    path, seen = fork_of_a_paused_session(box), []
    with idle_daemon(box):
        Hooked(box, "codex", "fork", path).send("stop")

    def instead_of_waiting(seconds):
        seen.append(prepared(box)["paused"])
        for nudge in box.state.glob("cache/inbox/*.json"):
            nudge.unlink()

    monkeypatch.setattr("time.sleep", instead_of_waiting)
    drain_inbox(home, Config())
    assert seen == [["first", "fork"]]


def test_the_start_of_any_session_notices_that_the_project_of_a_rule_has_a_new_remote(box, home):
    def git(*arguments):
        subprocess.run(["git", "-C", box.project, *arguments], env=box.env, check=True, capture_output=True)

    git("init")
    git("remote", "add", "origin", "https://example.com/team/shop.git")
    box.run("rules", "add", "Use tabs.", "--scope", box.project)
    git("remote", "set-url", "origin", "https://example.com/team/market.git")
    with idle_daemon(box):
        Hooked(box, cwd=box.home).send("start", source="startup")
    drain_inbox(home, Config())
    assert any("market" in key for key in prepared(box)["rules"][0]["projects"])
