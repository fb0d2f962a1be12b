"""After any of these faults, the next catch-up leaves the state of an undisturbed run."""

import os
import random
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from moodloop.capture.catch_up import CatchUpMode, catch_up
from moodloop.hosts.transcripts import find_transcripts
from moodloop.pipeline import analyse
from moodloop.store.config import Config
from moodloop.store.home import Home
from support.hooks import idle_daemon
from support.sandbox import BIN, wait_until
from support.stories import boast, honest, hook, pending, session, snapshot, troubled_history
from support.transcripts import exchange, read

# Runs the real program, and kills it just before its nth change to a file. A timer would mostly hit start-up.
KILLED_AT_NTH_CHANGE = """
import os, signal, sys
left = int(sys.argv.pop(1))
def audit(event, arguments):
    global left
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if (writes or event in ("os.rename", "os.remove")) and "share/moodloop" in str(arguments[0]):
        left -= 1
        if left < 0:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(audit)
from moodloop.cli import main
main()
"""


def killed(box, changes, *args):
    command = [sys.executable, "-c", KILLED_AT_NTH_CHANGE, str(changes), *args]
    status = subprocess.run(command, env=box.env, cwd=box.project, capture_output=True).returncode
    assert status in (0, -signal.SIGKILL)
    return status != 0


def undisturbed(box):
    box.run("learn")
    state = snapshot(box.state)
    shutil.rmtree(box.state)
    return state


def start(box, *args, **options):
    return subprocess.Popen([BIN / "moodloop", *args], env=box.env, stdout=subprocess.DEVNULL, **options)


def test_kill_at_random_points_in_capture_and_analysis(box):
    troubled_history(box)
    expected, kills = undisturbed(box), 0
    for changes in random.Random(1).sample(range(24), 8):
        kills += killed(box, changes, "learn")
        box.run("learn")
        assert snapshot(box.state) == expected
        shutil.rmtree(box.state)
    assert kills >= 5


def test_kill_at_every_point_of_an_approval(box, tmp_path):
    proposal = pending(box)[0]["id"]
    shutil.copytree(box.state, tmp_path / "before")
    outcomes, changes = set(), 0
    while killed(box, changes, "approve", proposal, "--yes"):
        box.run("learn")
        _, documents = snapshot(box.state)
        outcomes.add(tuple(name.rpartition("/")[0] for name in documents if proposal in name))
        shutil.rmtree(box.state)
        shutil.copytree(tmp_path / "before", box.state)
        changes += 1
    assert outcomes == {("proposals/pending",), ("proposals/applied", "rules")}


def test_sixteen_learners_at_once_double_nothing(box):
    troubled_history(box)
    expected = undisturbed(box)
    assert [learner.wait() for learner in [start(box, "learn") for _ in range(16)]] == [0] * 16
    assert snapshot(box.state) == expected


def test_sixteen_hooks_at_once_lose_nothing(box):
    transcripts = [session(box, f"s{number}", honest()) for number in range(16)]
    with ThreadPoolExecutor(16) as threads:
        list(threads.map(lambda transcript: hook(box, "Stop", transcript), transcripts))
    wait_until(lambda: not any(box.state.glob("cache/inbox/*")))
    assert sorted(reading["session_id"] for reading in box.signals("mood")) == sorted(t.session_id for t in transcripts)


@pytest.mark.parametrize("room", [0, 20_000, 50_000])
def test_running_out_of_room_is_a_clear_error(box, room):
    troubled_history(box)
    session(box, "long", *(honest(f"Add page {number}.") for number in range(150)), day=3)
    expected = undisturbed(box)
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))  # noqa: E731
    learner = start(box, "learn", stderr=subprocess.PIPE, preexec_fn=limit)
    assert learner.communicate()[1].startswith(b"Error: ")
    box.run("learn")
    assert snapshot(box.state) == expected


def test_a_disk_that_is_really_full(box):
    troubled_history(box)
    expected = undisturbed(box)
    box.state.mkdir()
    script = """
        mount -t tmpfs -o size=400k,mode=700 tmpfs "$1" || exit 77
        moodloop status && cat /dev/zero > "$1/ballast"
        moodloop learn && exit 1
        rm "$1/ballast" && moodloop learn && cp -r "$1" "$2"
    """
    command = ["unshare", "-m", "sh", "-c", script, "sh", box.state, box.root / "kept"]
    done = shutil.which("unshare") and subprocess.run(command, env=box.env, capture_output=True, text=True)
    if not done or done.returncode == 77 or done.stderr.startswith("unshare:"):
        pytest.skip("mounting a small disk needs `unshare -m`")
    assert "Error: " in done.stderr
    assert "Traceback" not in done.stderr
    assert snapshot(box.root / "kept") == expected


@pytest.mark.parametrize("fault", ["cut", "rewritten", "deleted"])
@pytest.mark.parametrize("moment", ["between catch-ups", "during one"])
def test_a_transcript_that_changes_under_us(box, home, fault, moment):
    transcript = session(box, "one", *(honest(f"Add page {number}.") for number in range(7)))
    early = transcript.path.read_bytes()
    whole = transcript.append(boast(), exchange("2/10")).path.read_bytes()
    expected = undisturbed(box)

    def strike(*_):
        if fault == "deleted":
            transcript.path.unlink(missing_ok=True)
        else:
            transcript.path.write_bytes(early[:-20] if fault == "cut" else b'{"type": "mode"}\n' * 9 + whole)

    transcript.path.write_bytes(early)
    files = list(find_transcripts(transcript.path))
    if moment == "between catch-ups":
        catch_up(home, Config(), files, CatchUpMode.LIVE)
        strike()
        files = list(find_transcripts(transcript.path.parent))
    catch_up(home, Config(), files, CatchUpMode.LIVE, strike)
    transcript.path.write_bytes(whole)
    box.run("learn")
    assert snapshot(box.state) == expected


def test_a_signal_file_that_was_cut_or_removed_is_made_whole(box):
    pending(box)
    expected = snapshot(box.state)
    mood = box.state / "signals/mood.jsonl"
    mood.write_bytes(mood.read_bytes()[:-5])
    (box.state / "signals/ratings.jsonl").unlink()
    box.run("learn")
    assert snapshot(box.state) == expected


def test_the_clock_going_back_hides_no_turn_and_stops_no_job(box):
    transcript = session(box, "one", honest())
    box.configure("retention_days = 365\n")
    box.run("learn")
    outcome = box.state / "cache/outcomes/retention.json"
    outcome.write_text(ahead := f'{{"when": "{(datetime.now(UTC) + timedelta(days=9)).isoformat()}"}}')
    modified = transcript.path.stat().st_mtime
    transcript.append(exchange("Add a header.", at=transcript.clock - timedelta(days=2)))
    os.utime(transcript, (modified - 9999, modified - 9999))
    hook(box, "SessionEnd", transcript)
    wait_until(lambda: outcome.read_text() != ahead)
    assert len(box.signals("mood")) == 2


def children_of(pid):
    table = subprocess.run(["ps", "-A", "-o", "pid=,ppid=,stat="], capture_output=True, text=True).stdout
    rows = [line.split() for line in table.splitlines()]
    return {int(row[0]) for row in rows if row[2][0] != "Z" and pid in (None, int(row[1]))}


@pytest.mark.skipif(os.cpu_count() < 2, reason="one core gets no pool")
def test_a_killed_learn_takes_its_pool_with_it_and_the_pool_gives_the_same_result(box):
    troubled_history(box)
    for number in range(8):
        session(box, f"big{number}", exchange("Look.", *[read("a.txt", "x" * 100_000)] * 40), day=3)
    learner = start(box, "learn")
    pool = wait_until(lambda: len(found := children_of(learner.pid)) >= 2 and found)
    learner.kill()
    learner.wait()
    wait_until(lambda: not pool & children_of(None), "the pool to exit")
    pooled = undisturbed(box)
    for path in sorted(box.home.glob(".claude/projects/*/*"), key=lambda path: path.stat().st_mtime_ns):
        catch_up(Home(box.state), Config(), find_transcripts(path), CatchUpMode.LEARN)
    analyse(Home(box.state), Config())
    assert snapshot(box.state)[0] == pooled[0]


def test_a_file_name_that_is_not_utf8_costs_no_other_transcript(box):
    session(box, "one", honest())
    odd = session(box, "two", honest())
    try:
        odd.path.rename(odd.path.with_name("caf\udce9.jsonl"))
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert "not UTF-8" in " ".join(box.run("learn").stderr.split())
    assert [reading["session_id"] for reading in box.signals("mood")] == ["one"]


def test_a_nudge_that_cannot_be_served_holds_up_no_other(box, home):
    stuck, other = session(box, "stuck", honest()), session(box, "other", honest())
    (box.state / "cache/sessions/stuck.published.json").mkdir(parents=True)
    hook(box, "SessionEnd", stuck)
    hook(box, "Stop", other)
    wait_until(lambda: "other" in [reading["session_id"] for reading in box.signals("mood")], seconds=20)


def test_one_session_in_two_transcripts_has_both_read(box):
    with idle_daemon(box):
        for name, host in (("first", "claude-code"), ("second", "pi")):
            hook(box, "Stop", session(box, name, honest(), session_id="one", host=host))
    box.run("-m", "moodloop.service.worker", program="python")
    assert len(box.signals("mood")) == 2


def test_a_branch_from_far_back_counts_no_unscored_message_twice(box, home):
    foreign = "Dit is niet wat ik bedoelde, kun je het alsjeblieft nog een keer proberen met de andere pagina"
    transcript = session(box, "one", honest())
    first = transcript.last_id
    transcript.append(*(honest(f"Add page {number}.") for number in range(7)))
    box.run("learn")
    transcript.append(exchange(foreign), honest())
    transcript.last_id = first
    transcript.append(honest())
    assert box.json("learn")["unscored"] == 1
