"""Commands that only read take no lock, so another process may change a file between any two of their steps."""

import sqlite3
import sys
from contextlib import closing

import pytest

from moodloop.store.signals import open_store
from moodloop.store.temporary_copy import temporary_copy
from support.stories import pending

# Runs the real program, and removes a file just before it is opened: it has been listed by then.
REMOVED_AS_IT_IS_OPENED = """
import os, sys
doomed = sys.argv.pop(1)
def audit(event, arguments):
    if event == "open" and str(arguments[0]) == doomed and os.path.exists(doomed):
        os.remove(doomed)
sys.addaudithook(audit)
from moodloop.cli import main
main()
"""


def run_while_removing(box, path, *args):
    done = box.run("-c", REMOVED_AS_IT_IS_OPENED, path, *args, program=sys.executable)
    assert not path.exists()
    return done


def test_a_dry_run_outlasts_a_draft_that_a_worker_renames(box):
    pending(box)
    draft = box.state / "cache/outcomes/.analysis.json.4242.tmp"
    draft.write_text("{}")
    assert "prompt 1 of" in run_while_removing(box, draft, "learn", "--dry-run").stdout


@pytest.mark.parametrize(("folder", "command"), [("proposals/pending", "list"), ("rules", "rules")])
def test_a_file_that_has_just_been_moved_is_not_called_broken(box, folder, command):
    box.run("approve", pending(box)[0]["id"], "--yes")
    [path] = (box.state / folder).glob("*.md")
    done = run_while_removing(box, path, command, "--json")
    assert (done.stdout.strip(), done.stderr) == ("[]", "")


def test_a_link_to_nowhere_is_still_called_broken(box):
    pending(box)
    (box.state / "proposals/pending/abcd1234-mine.md").symlink_to(box.root / "gone.md")
    assert "abcd1234-mine.md: No such file" in " ".join(box.run("list", expect=None).stderr.split())


def test_a_scratch_copy_has_the_index_as_last_committed(home):
    with open_store(home) as store:
        store.set_note("topic", "key", "committed")
    with closing(sqlite3.connect(*home.cache.glob("*.sqlite"), isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        writer.execute("DELETE FROM notes")
        with temporary_copy(home) as copy, open_store(copy) as store:
            assert store.note("topic", "key", str) == "committed"


def test_a_dry_run_does_without_a_damaged_index_and_leaves_it(box):
    pending(box)
    [index] = box.state.glob("cache/*.sqlite")
    index.write_bytes(b"damaged" * 1000)
    assert box.json("learn", "--dry-run")["pending"] == 2
    assert index.read_bytes() == b"damaged" * 1000
