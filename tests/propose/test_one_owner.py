"""Only the queue changes the proposals' files, and one analysis loads them once."""

import cProfile
import json
from collections import Counter
from pathlib import Path

import pytest

from moodloop.pipeline import analyse
from moodloop.propose import sources
from moodloop.store.config import Config
from moodloop.store.cursors import load_cursors, save_cursor
from moodloop.store.projects import Projects
from moodloop.store.proposal_file import parse_proposal
from moodloop.store.proposals import ProposalQueue, load_proposals
from moodloop.store.rules import load_rules
from moodloop.store.signals import open_store
from support.stories import honest, session
from support.transcripts import exchange

ORDERS = ("Never touch the attic folder.", "Always sign with the teal pen.", "Never rename the invoice table.")

# Python runs this at the start of each process. It logs the modules behind every change to a file under proposals/.
WATCHER = """
import json, os, sys

def watch(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    changes = writes or event in ("os.rename", "os.remove", "os.truncate", "os.link", "os.symlink")
    if changes and any("/proposals/" in str(path).removeprefix(os.environ["BOX"]) for path in arguments[:2]):
        frame, modules = sys._getframe(), []
        while frame := frame.f_back:
            modules.append(frame.f_globals.get("__name__", ""))
        with open(os.environ["BOX"] + "/changes.jsonl", "a") as log:
            print(json.dumps([name for name in modules if name.startswith("moodloop.")]), file=log)

sys.addaudithook(watch)
"""


def three_proposals(box, **options):
    for number, order in enumerate(ORDERS * 2):
        session(box, f"s{number}", honest(), exchange(order))
    box.run("learn", **options)
    ids = {proposal["rule"]: proposal["id"] for proposal in box.json("list", **options)}
    return [ids[order] for order in ORDERS]


def test_every_change_to_a_proposals_file_goes_through_the_queue(box, home):
    (box.root / "sitecustomize.py").write_text(WATCHER)
    box.env |= {"PYTHONPATH": str(box.root), "BOX": str(box.root), "PYTHONDONTWRITEBYTECODE": "1"}
    laptop = {"MOODLOOP_HOME": str(box.root / "laptop")}
    attic, pen, _ = three_proposals(box, env=laptop)
    box.run("reject", attic, env=laptop)
    box.run("learn")
    box.run("learn", box.root / "laptop")
    box.run("defer", pen, "--until", "2020-01-01")
    box.run("learn")
    box.run("approve", pen, "--yes")

    with open_store(home) as store:  # as an earlier release left it, which took a teammate's words for the person's
        for path, cursor in load_cursors(store).items():
            cursor.edition = 0
            save_cursor(store, path, cursor)
    for path in box.home.glob(".claude/projects/*/*.jsonl"):
        path.write_text(path.read_text().replace(ORDERS[2], f"Another Claude session sent a message: {ORDERS[2]}"))
    box.run("learn")
    (home.proposals / "applied/.killed.md.1.tmp").touch()
    box.run("forget", "s0", "--yes")

    changes = [json.loads(line) for line in (box.root / "changes.jsonl").read_text().splitlines()]
    callers = [
        [name.removeprefix("moodloop.") for name in names if name != "moodloop.store.files"] for names in changes
    ]
    assert {names[0] for names in callers} == {"store.proposals"}
    assert {next(name for name in names if name != "store.proposals") for names in callers} >= {
        *("propose.proposal_text", "propose.filing", "rules.approval", "importers.folders"),
        *("capture.corrections", "privacy.scrub", "privacy.forget"),
    }


def test_one_analysis_loads_the_proposals_and_projects_once(box, home):
    attic, pen, _ = three_proposals(box)
    box.run("approve", attic, "--yes")
    box.run("reject", pen)
    session(box, "other", honest())
    box.run("learn")
    box.run("forget", "other", "--yes")  # from now on each analysis looks through the files for its words

    with cProfile.Profile() as profile:
        analyse(home, Config())
    calls = Counter({entry.code: entry.callcount for entry in profile.getstats()})
    # The counting loads the rules and projects for itself, since it runs before the lock is taken.
    assert (calls[ProposalQueue.__init__.__code__], calls[Projects.__init__.__code__]) == (1, 2)
    assert calls[parse_proposal.__code__] == len(ORDERS)
    assert calls[load_rules.__code__] == 3  # and before and after finishing the approvals that a crash cut short


def test_the_queue_after_its_changes_is_what_a_fresh_one_would_load(desk):
    desk.each(*ORDERS, *ORDERS)
    desk.file()
    queue = desk.queue()
    first, second, third = queue.all
    queue.move(first, "rejected", reason="no")
    queue.withdraw([queue.by_id[first.id], second])
    queue.write(third.path, third.text.replace("status: pending", "status: [pending"))
    fresh = load_proposals(desk.home)
    assert (queue.all, queue.by_id, queue.broken) == (fresh.all, fresh.by_id, fresh.broken)
    assert ([each.status for each in queue.all], list(queue.broken)) == (["rejected"], [third.path])


@pytest.mark.parametrize("change", [lambda queue, p: queue.withdraw([p]), lambda queue, p: queue.move(p, "deferred")])
def test_an_edit_that_is_saved_after_the_queue_was_loaded_is_kept(desk, change):
    desk.each(ORDERS[0], ORDERS[0])
    desk.file()
    queue = desk.queue()
    (proposal,) = queue.all
    proposal.path.write_text(proposal.text.replace("## Why\n", "## Why\n\nThe bats live there.\n"))
    change(queue, proposal)
    assert "The bats live there." in desk.queue().find(proposal.id).text


def test_every_source_is_in_the_list():
    modules = {path.stem for path in Path(sources.__file__).parent.glob("[!_]*.py")}
    assert {source.__module__.rpartition(".")[2] for source in sources.SOURCES} == modules
