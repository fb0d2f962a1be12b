"""OpenCode keeps all its sessions in one database, which moodloop reads while it is in use and never changes."""

import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from moodloop.hosts.transcripts import read_turns
from support.files import put
from support.hooks import Hooked
from support.opencode import DATABASE, OpenCodeTranscript, connect
from support.sandbox import BIN, wait_until
from support.stories import honest, session
from support.transcripts import exchange, write_transcript

COMPLAINT = "no, that is the wrong page"


class Running:
    """The client, which holds its database open, so that every change stays in the -wal file."""

    def __init__(self, box):
        self.box, self.path = box, box.home / DATABASE
        self.path.parent.mkdir(parents=True)
        self.database = connect(self.path)
        self.a = self.begin("a").append(exchange("Add a page"), exchange(COMPLAINT))
        self.b = self.begin("b").append(exchange("Add a footer"))

    def begin(self, session_id):
        return OpenCodeTranscript(self.path, session_id, self.box.project, datetime.now(UTC) - timedelta(minutes=10))

    def hook(self, event, session_id):
        Hooked(self.box, "opencode", session_id, self.path).raw(hook_event_name=event)

    def read_sessions(self):
        """The session of each stored reading."""
        return sorted({reading["id"]: reading["session_id"] for reading in self.box.signals("mood")}.values())

    def sweep(self):
        outcome = self.box.state / "cache/outcomes/sweep.json"
        outcome.unlink(missing_ok=True)
        self.hook("session_shutdown", "another")
        wait_until(outcome.exists)


@pytest.fixture
def client(box):
    running = Running(box)
    with closing(running.database):
        yield running


def contents(client):
    """Read by another process, since to close the file here would release the client's locks."""
    return client.box.sh(f"cksum {client.path} {client.path}-wal").stdout


def test_learn_reads_each_session_beside_the_other_hosts(box, client):
    session(box, "c", honest())
    box.run("learn")
    assert client.read_sessions() == ["a", "a", "b", "c"]
    (rating,) = box.signals("ratings")
    assert (rating["host"], rating["excerpt"], rating["project"]) == ("opencode", COMPLAINT, str(box.project))
    assert box.json("learn", client.path)["sessions"] == box.json("learn", client.path.parent)["sessions"] == 2
    assert client.read_sessions() == ["a", "a", "b", "c"]


def test_the_checkouts_beside_the_database_are_not_searched(box, client):
    write_transcript(client.path.parent / "worktree/shop/tests/fixture.jsonl", [exchange("Go")])
    box.run("learn")
    assert client.read_sessions() == ["a", "a", "b"]


def test_the_environment_says_where_the_database_is(box, client):
    client.database.close()
    (box.root / "data #1?/opencode").mkdir(parents=True)
    client.path.rename(box.root / "data #1?/opencode/mine.sqlite")
    elsewhere = {"XDG_DATA_HOME": str(box.root / "data #1?"), "OPENCODE_DB": "mine.sqlite"}
    assert box.json("learn", env=elsewhere)["sessions"] == 2


def test_nothing_that_moodloop_does_changes_the_database_or_its_log(box, client):
    before = contents(client)
    assert len(before.splitlines()) == 2
    for command in (["learn"], ["forget", "a", "--yes"], ["mood", "clear", "--yes"], ["learn"], ["uninstall"]):
        box.run(*command)
        assert contents(client) == before


def test_a_log_that_a_killed_client_left_is_read_and_stays(box, client):
    copy = box.root / "copy"
    box.sh(f"mkdir {copy}; cp {client.path} {client.path}-wal {copy}")
    before = [path.read_bytes() for path in (copy / "opencode.db", copy / "opencode.db-wal")]
    assert box.json("learn", copy)["sessions"] == 2
    assert [path.read_bytes() for path in (copy / "opencode.db", copy / "opencode.db-wal")] == before


def test_a_write_in_progress_neither_holds_up_a_reading_nor_shows_in_it(box, client):
    client.database.executescript("BEGIN EXCLUSIVE; DELETE FROM part")
    box.run("learn")
    assert client.read_sessions() == ["a", "a", "b"]


def test_the_client_can_empty_its_log_while_turns_are_being_sensed(client):
    turns = read_turns(client.path, "opencode", part="a")
    assert next(turns).prompt == "Add a page"
    client.database.executescript("PRAGMA busy_timeout = 0; DELETE FROM part")
    assert client.database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone() == (0, 0, 0)
    assert next(turns).prompt == COMPLAINT


def test_a_catch_up_sees_a_change_in_the_log_and_starts_from_its_bookmark(box, client):
    client.b.append(exchange("Add a title"), *(exchange(f"Add page {number}") for number in range(7)))
    client.b.append(exchange("Add a menu", reply=None))
    box.run("learn")
    before = client.path.stat()
    client.database.execute("UPDATE part SET data = replace(data, 'Add a title', '2/10')")
    client.b.finish("Added.")
    client.b.append(exchange("9/10"))
    assert client.read_sessions().count("b") == 9

    box.run("learn")

    assert (client.path.stat().st_size, client.path.stat().st_mtime_ns) == (before.st_size, before.st_mtime_ns)
    assert client.read_sessions().count("b") == 11
    assert [rating["rating"] for rating in box.signals("ratings") if rating["session_id"] == "b"] == [9]


def test_a_turn_that_takes_the_place_of_undone_ones_is_read(box, client):
    kept = client.b.serial
    client.b.append(*(exchange(f"Add page {number}") for number in range(3)))
    box.run("learn")
    for table in ("message", "part"):
        client.database.execute(f"DELETE FROM {table} WHERE id > ?", [f"b_{kept:06}"])
    client.b.append(exchange("3/10"))
    box.run("learn")
    assert [rating["rating"] for rating in box.signals("ratings") if rating["session_id"] == "b"] == [3]


def test_a_nudge_reads_only_its_own_session_and_so_does_the_sweep_until_the_opt_in(box, client):
    client.hook("agent_end", "a")
    wait_until(lambda: list(box.state.glob("cache/sessions/a.*published.json")))
    assert client.read_sessions() == ["a", "a"]

    client.a.append(exchange("Add a menu"))
    client.sweep()
    assert client.read_sessions() == ["a", "a", "a"]

    box.configure("analytics = true\n")
    client.sweep()
    assert client.read_sessions() == ["a", "a", "a", "b"]


def test_the_daemon_follows_the_log(box, client):
    box.configure("analytics = true\n")
    with subprocess.Popen([BIN / "moodloop", "daemon"], env=box.env, cwd=box.project) as daemon:
        try:
            wait_until((box.state / "cache/outcomes/sweep.json").exists)
            client.b.append(exchange("Add a menu"))
            wait_until(lambda: client.read_sessions() == ["a", "a", "b", "b"])
        finally:
            daemon.terminate()


def test_forgetting_a_session_takes_the_turns_that_it_shares_with_a_fork_and_no_other(box, client):
    client.a.fork("fork").append(exchange("Add a teal pen"))
    box.run("learn")
    assert client.read_sessions() == ["a", "a", "b", "fork"]

    box.run("forget", "a", "--yes")
    client.a.append(exchange("Add a menu"))
    box.run("learn")

    assert client.read_sessions() == ["b", "fork"]
    assert COMPLAINT.encode() not in box.stored_bytes()


def test_a_session_that_the_client_has_deleted_keeps_its_readings_and_gives_no_evidence(box, client):
    box.run("learn")
    client.database.execute("DELETE FROM session WHERE id = 'a'")
    box.run("learn")
    assert client.read_sessions() == ["a", "a", "b"]
    done = box.run("why", box.signals("ratings")[0]["id"], expect=None)
    assert "no longer at hand" in " ".join((done.stdout + done.stderr).split())


@pytest.mark.parametrize("cause", ["file is not a database", "no such table: session"])
def test_a_damaged_database_is_named_and_costs_no_other_host(box, cause):
    put(box.home, {DATABASE: "not a database\n" * 100 if cause.startswith("file") else ""})
    if cause.startswith("no"):
        with closing(sqlite3.connect(box.home / DATABASE)) as database:
            database.execute("CREATE TABLE other (id)")
    session(box, "c", honest())
    done = box.run("learn", expect=None)
    assert f"opencode.db: {cause}" in " ".join((done.stdout + done.stderr).split())
    assert [reading["session_id"] for reading in box.signals("mood")] == ["c"]
