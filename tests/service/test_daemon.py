import os
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from unittest import mock

import pytest

from moodloop.service.daemon import HEARTBEAT, MAINTENANCE, QUIET, start_timetable
from moodloop.service.watching import DueWork, Watcher
from moodloop.store.lock import state_lock
from support.interrupts import heed_ctrl_c
from support.sandbox import BIN, wait_until
from support.stories import boast, honest, hook, pending, session, troubled_history
from support.transcripts import exchange


@contextmanager
def daemon(box, command=(BIN / "moodloop", "daemon"), env=None):
    """The real daemon, once it has told a real notify socket that it is ready and has done its first maintenance."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
        notices.bind(f"{folder}/notify")
        notices.settimeout(60)
        variables = {"NOTIFY_SOCKET": f"{folder}/notify", "WATCHDOG_USEC": "3000000"}
        (box.state / "cache/outcomes/sweep.json").unlink(missing_ok=True)
        process = subprocess.Popen(command, env=(env or box.env) | variables)
        try:
            assert notices.recv(100) == b"READY=1"
            process.notices = notices
            wait_until((box.state / "cache/outcomes/sweep.json").exists)
            yield process
        finally:
            process.terminate()
            process.wait(30)


def log_of(box):
    return (box.state / "logs/daemon.log").read_text()


def test_it_takes_nudges_analyses_at_the_end_and_stops_cleanly(box):
    with daemon(box) as process:
        assert box.json("status")["daemon"] == {"running": True, "pid": process.pid}
        assert f"already running for {box.state}" in box.run("daemon", expect=1).stderr
        first, second = session(box, "one", boast(), boast()), session(box, "two", boast(), day=1)
        hook(box, "Stop", first)
        wait_until(lambda: len(box.signals("mood")) == 2)
        for _ in range(3):
            hook(box, "SessionEnd", second)
        wait_until(lambda: box.json("list"))
        assert process.notices.recv(100) == b"WATCHDOG=1"
    assert process.returncode == 0
    assert len(box.signals("mood")) == 3
    assert box.json("status")["daemon"]["running"] is False
    assert (box.state / "logs/daemon.log").stat().st_mode & 0o777 == 0o600


def test_ctrl_c_during_maintenance_is_a_clean_stop(box, home):
    with state_lock(home):  # the first analysis waits for this
        options = {
            "env": box.env,
            "stderr": subprocess.PIPE,
            "text": True,
            "process_group": 0,
            "preexec_fn": heed_ctrl_c,
        }
        with subprocess.Popen([BIN / "moodloop", "daemon"], **options) as process:
            try:
                wait_until((box.state / "cache/outcomes/sweep.json").exists)
            finally:
                os.killpg(process.pid, signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 0


def test_sighup_reloads_a_linked_config_whose_changes_no_watch_sees(box):
    box.state.mkdir(parents=True)
    (box.state / "config.toml").symlink_to(box.root / "dotfile.toml")
    with daemon(box) as process:
        (box.root / "dotfile.toml").write_text("mood_tag = false\n")
        process.send_signal(signal.SIGHUP)
        wait_until(lambda: "settings reloaded" in log_of(box))


def test_it_follows_transcript_folders_only_after_the_opt_in(box):
    transcript = session(box, "one", honest())
    with daemon(box):
        assert box.signals("mood") == []
        box.configure("analytics = true\n")
        wait_until(lambda: len(box.signals("mood")) == 1)
        transcript.append(boast())
        session(box, "two", honest(), folder=box.home / ".claude/projects/new")
        wait_until(lambda: len(box.signals("mood")) == 3)


def test_a_broken_config_leaves_the_last_good_one_in_force(box):
    box.configure("analytics = true\n[proposals]\nobserved_occurrences = 1\nobserved_sessions = 1\n")
    with daemon(box):
        box.configure("analytics = maybe\n")
        wait_until(lambda: "keeping the last good settings" in log_of(box))
        hook(box, "SessionEnd", session(box, "one", boast()))
        wait_until(lambda: box.json("list"))


@pytest.mark.parametrize("editor", ["in place", "by rename"])
def test_a_hand_edit_of_a_rule_is_prepared_for_the_hook(box, editor):
    box.run("rules", "add", "Use tabs.")
    rule = Path(box.json("rules")[0]["path"])
    with daemon(box):
        target = rule if editor == "in place" else rule.with_name("sed4Xq")
        target.write_text(rule.read_text().replace("\nUse tabs.", "\nUse spaces."))
        target.replace(rule)
        wait_until(lambda: any(b"Use spaces." in path.read_bytes() for path in box.state.glob("cache/*.json")))


def test_it_carries_on_when_the_state_folder_is_removed(box):
    with daemon(box) as process:
        box.state.rename(box.root / "gone")
        shutil.rmtree(box.root / "gone", ignore_errors=True)
        wait_until(lambda: box.json("status")["daemon"]["pid"] == process.pid)
        hook(box, "Stop", session(box, "one", honest()))
        wait_until(lambda: box.signals("mood"))


def test_on_starting_it_wakes_deferred_proposals_and_sends_a_desktop_notice(box):
    box.run("defer", pending(box)[0]["id"], "--until", "2020-01-01")
    box.configure("desktop_notice = true\n")
    notifier = box.root / "bin/notify-send"
    notifier.parent.mkdir()
    notifier.write_text(f'#!/bin/sh\necho "$@" > {box.root}/told\n')
    notifier.chmod(0o700)
    with daemon(box, env=box.env | {"PATH": f"{notifier.parent}:{box.env['PATH']}"}):
        wait_until(lambda: (box.root / "told").exists() and "1 new proposal" in (box.root / "told").read_text())
    assert len(box.json("list")) == 2


def test_a_session_that_goes_quiet_is_analysed_with_no_end_event(box):
    hurried = "import moodloop.service.daemon as t, moodloop.cli as c; t.QUIET_AFTER /= 300; c.main()"
    with daemon(box, (BIN / "python", "-c", hurried, "daemon")):
        for name in ("one", "two"):
            hook(box, "Stop", session(box, name, boast(), boast()))
        wait_until(lambda: box.json("list"))


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="needs /proc")
def test_it_holds_no_socket(box):
    with daemon(box) as process:

        def descriptors():
            return [os.path.realpath(path) for path in Path(f"/proc/{process.pid}/fd").iterdir()]

        # It opens one for an instant to notify systemd.
        assert wait_until(lambda: not any("socket:" in target for target in descriptors()), seconds=5)


def test_a_suspend_drops_no_job_and_runs_each_once():
    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(hours=8, minutes=2)

    marked = []
    scheduler = start_timetable(mock.Mock(mark=marked.append), heartbeat_seconds=0.05)
    try:
        wait_until(lambda: HEARTBEAT in marked)
        with (
            mock.patch("apscheduler.schedulers.base.datetime", Later),
            mock.patch("apscheduler.executors.base.datetime", Later),
        ):
            wait_until(lambda: MAINTENANCE in marked and QUIET in marked)
    finally:
        scheduler.shutdown()
    assert (marked.count(MAINTENANCE), marked.count(QUIET)) == (1, 1)


def test_reading_a_file_marks_nothing_and_a_folder_made_again_is_watched_again(tmp_path):
    folder, changed, watcher = tmp_path / "rules", [], Watcher()
    wanted = {folder: (changed.append, False)}
    try:
        assert watcher.follow(wanted) == []  # a missing folder is no error
        folder.mkdir()
        (folder / "old").touch()
        assert watcher.follow(wanted) == [folder]
        (folder / "old").read_text()
        (folder / "first").touch()
        wait_until(lambda: changed)
        assert str(folder / "old") not in changed

        shutil.rmtree(folder)
        folder.mkdir()
        wait_until(lambda: watcher.follow(wanted))
        (folder / "second").touch()
        wait_until(lambda: str(folder / "second") in changed)
    finally:
        watcher.stop()


def test_a_burst_of_marks_is_one_piece_of_work():
    marks = DueWork()
    for _ in range(1000):
        marks.mark("edits", 0.01)
    marks.mark("later", 999)
    assert marks.take() == ["edits"]


@pytest.fixture
def unit(box):
    """Installed with a `systemctl` that records its calls, since no user manager runs in a container."""
    tools = box.root / "my tools 100%"
    tools.mkdir()
    (tools / "systemctl").write_text(f'#!/bin/sh\necho "$@" >> {box.root}/calls\necho active\n')
    (tools / "systemctl").chmod(0o700)
    box.env["PATH"] = f"{tools}:{box.env['PATH']}"
    box.run("service", "install", env={"ANTHROPIC_API_KEY": "not-for-the-unit"})
    return box.home / ".config/systemd/user/moodloop.service"


def test_the_service_is_enabled_and_removed(box, unit):
    assert "not-for-the-unit" not in unit.read_text()
    assert "active" in box.run("service", "status").stdout
    box.run("service", "uninstall")
    calls = (box.root / "calls").read_text()
    assert calls.index("--user enable moodloop.service") < calls.index("--user disable --now moodloop.service")
    assert not unit.exists()


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd-analyze is not installed")
@pytest.mark.parametrize(
    "check", [("verify", "--man=no", "--recursive-errors=no"), ("security", "--offline=true", "--threshold=70")]
)
def test_systemd_accepts_the_unit(box, unit, check):
    env = box.env | {"XDG_RUNTIME_DIR": str(box.root / "tmp")}
    done = subprocess.run(["systemd-analyze", "--user", *check, unit], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_units_own_command_gets_ready_and_finds_a_model_on_the_path_it_was_installed_with(box, unit):
    model = box.root / "my tools 100%/my-model"
    model.write_text(f"#!/bin/sh\ncat > {box.root}/asked\n")
    model.chmod(0o700)
    troubled_history(box)
    box.configure('analytics = true\n[model]\nbackend = "command"\ncommand = ["my-model"]\n')
    settings = [line.replace("%%", "%").partition("=") for line in unit.read_text().splitlines()]
    [command] = [shlex.split(value) for key, _, value in settings if key == "ExecStart"]
    env = dict(shlex.split(value)[0].split("=", 1) for key, _, value in settings if key == "Environment")
    with daemon(box, command, env | {"HOME": str(box.home)}):
        wait_until((box.root / "asked").exists)


def test_without_systemd_the_daemon_is_said_to_be_optional(box):
    assert "optional" in box.run("service", "install", env={"PATH": str(BIN)}, expect=1).stderr


def test_a_withdrawal_holds_while_it_reads_and_analyses_on(box):
    first, *_ = [session(box, f"day{day}", boast(), day=day) for day in range(3)]
    box.run("learn")
    with daemon(box):
        assert "is withdrawn" in " ".join(box.run("wrong", "--session", "day0").stdout.split())
        first.append(honest(), exchange("NEVER run git push --force again!! Make that a rule."))
        hook(box, "SessionEnd", first)
        wait_until(lambda: box.json("list"))
    assert ["--force" in each["rule"] for each in box.json("list")] == [True]
    assert [each["findings"] for each in box.json("sessions") if each["id"] == "day0"] == [0]
