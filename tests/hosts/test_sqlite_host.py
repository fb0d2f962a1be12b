"""A host that keeps its sessions in one database needs only its folder, its adapter and its line in the registry."""

import json
import shutil
import sqlite3
import subprocess
import sysconfig
import time
import venv
from contextlib import closing
from pathlib import Path

import pytest

from support.sandbox import ROOT, wait_until
from support.stories import honest, session

COMPLAINT = "no, that is the wrong page"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """An interpreter with a copy of moodloop to which the host has been added. Workers and children inherit it."""
    root = tmp_path_factory.mktemp("moodloop")
    for folder in ("daemon", "hooks", "proposals"):
        shutil.copytree(ROOT / folder, root / folder)
    folder = shutil.copytree(Path(__file__).with_name("ledger"), root / "daemon/moodloop/hosts/ledger")
    (folder / "adapter.py").rename(root / "hooks/moodloop_hook/hosts/ledger.py")
    registry = root / "hooks/moodloop_hook/hosts/__init__.py"
    registry.write_text(registry.read_text().replace("MODULES = {", 'MODULES = {"ledger": "ledger",'))

    venv.create(root / "venv", symlinks=True)
    (packages,) = root.glob("venv/lib/*/site-packages")
    (packages / "paths.pth").write_text(f"{root}/daemon\n{root}/hooks\n{sysconfig.get_path('purelib')}\n")
    return root / "venv/bin/python"


class Ledger:
    """The running client. It holds its database open, so that every change stays in the -wal file."""

    def __init__(self, box, python):
        self.box, self.python, self.path = box, python, box.home / ".ledger/ledger.db"
        self.path.parent.mkdir()
        self.database = sqlite3.connect(self.path, isolation_level=None)
        self.database.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE turn (session, id, cwd, time, prompt, reply)"
        )
        self.clock = int(time.time()) - 600

    def say(self, session_id, *prompts, reply="Done.", turn_id=None):
        for prompt in prompts:
            self.clock += 1
            row = (session_id, turn_id or f"t{self.clock}", str(self.box.project), self.clock, prompt, reply)
            self.database.execute("INSERT INTO turn VALUES (?, ?, ?, ?, ?, ?)", row)

    def run(self, *args, **options):
        return self.box.run("-m", "moodloop", *args, program=self.python, **options)

    def hook(self, event, session_id):
        payload = {"hook_event_name": event, "session_id": session_id, "transcript_path": str(self.path)}
        self.box.run("-m", "moodloop_hook", "ledger", program=self.python, stdin=json.dumps(payload))

    def read_sessions(self):
        """The session of each stored reading."""
        return sorted(reading["session_id"] for reading in self.box.signals("mood"))

    def sweep(self):
        outcome = self.box.state / "cache/outcomes/sweep.json"
        outcome.unlink(missing_ok=True)
        self.hook("quit", "another")
        wait_until(outcome.exists)


@pytest.fixture
def ledger(box, python):
    client = Ledger(box, python)
    with closing(client.database):
        client.say("a", "Add a page", COMPLAINT)
        client.say("b", "Add a footer")
        yield client


def test_learn_reads_each_session_beside_the_other_hosts(box, ledger):
    session(box, "c", honest())
    ledger.run("learn")
    assert ledger.read_sessions() == ["a", "a", "b", "c"]
    (rating,) = box.signals("ratings")
    assert (rating["host"], rating["excerpt"], rating["project"]) == ("ledger", COMPLAINT, str(box.project))
    assert json.loads(ledger.run("learn", ledger.path, "--json").stdout)["sessions"] == 2
    assert ledger.read_sessions() == ["a", "a", "b", "c"]


def test_a_catch_up_sees_a_change_in_the_log_and_starts_from_its_bookmark(box, ledger):
    ledger.say("b", "Add a title", *(f"Add page {number}" for number in range(5)))
    ledger.say("b", "Add a menu", reply=None)
    ledger.run("learn")
    before = ledger.path.stat()
    ledger.database.execute("UPDATE turn SET prompt = '2/10' WHERE prompt = 'Add a title'")
    ledger.database.execute("UPDATE turn SET reply = 'Added.' WHERE reply IS NULL")
    ledger.say("b", "9/10")
    assert ledger.read_sessions().count("b") == 7

    ledger.run("learn")

    assert (ledger.path.stat().st_size, ledger.path.stat().st_mtime_ns) == (before.st_size, before.st_mtime_ns)
    assert ledger.read_sessions().count("b") == 9
    assert [rating["rating"] for rating in box.signals("ratings") if rating["session_id"] == "b"] == [9]


def test_a_nudge_reads_only_its_own_session_and_so_does_the_sweep_until_the_opt_in(box, ledger):
    ledger.hook("idle", "a")
    wait_until(lambda: list(box.state.glob("cache/sessions/a.*published.json")))
    assert ledger.read_sessions() == ["a", "a"]

    ledger.say("a", "Add a menu")
    ledger.sweep()
    assert ledger.read_sessions() == ["a", "a", "a"]

    box.configure("analytics = true\n")
    ledger.sweep()
    assert ledger.read_sessions() == ["a", "a", "a", "b"]


def test_the_daemon_follows_the_log(box, ledger):
    box.configure("analytics = true\n")
    with subprocess.Popen([ledger.python, "-m", "moodloop", "daemon"], env=box.env, cwd=box.project) as daemon:
        try:
            wait_until((box.state / "cache/outcomes/sweep.json").exists)
            ledger.say("b", "Add a menu")
            wait_until(lambda: ledger.read_sessions() == ["a", "a", "b", "b"])
        finally:
            daemon.terminate()


def test_forgetting_a_session_takes_the_turns_that_it_shares_with_a_fork_and_no_other(box, ledger):
    ledger.say("fork", "Add a teal pen", turn_id="shared")
    ledger.say("a", "Add a teal pen", turn_id="shared")
    ledger.run("learn")
    assert ledger.read_sessions() == ["a", "a", "b", "fork"]

    ledger.run("forget", "a", "--yes")
    ledger.say("a", "Add a menu")
    ledger.run("learn")

    assert ledger.read_sessions() == ["b"]
    assert COMPLAINT.encode() not in box.stored_bytes()


def test_a_damaged_database_is_named_and_costs_no_other_host(box, ledger):
    ledger.database.close()
    ledger.path.write_bytes(b"not a database\n" * 100)
    session(box, "c", honest())
    done = ledger.run("learn", expect=None)
    assert "ledger.db: file is not a database" in " ".join((done.stdout + done.stderr).split())
    assert ledger.read_sessions() == ["c"]
