"""`learn` on another machine's state folder brings what was decided and deleted there."""

import json
import shutil
from datetime import UTC, datetime

import pytest

from support.stories import honest, lasting_files, pending, session
from support.transcripts import exchange

ORDERS = ("Never touch the attic folder.", "Always sign with the teal pen.", "Never rename the invoice table.")


class Laptop:
    """A second state folder."""

    def __init__(self, box):
        self.box, self.state = box, box.root / "laptop"

    def run(self, *args):
        return self.box.run(*args, env={"MOODLOOP_HOME": str(self.state)})

    def json(self, *args):
        return json.loads(self.run(*args, "--json").stdout)


@pytest.fixture
def laptop(box):
    return Laptop(box)


def three_proposals(box, machine):
    for number, order in enumerate(ORDERS * 2):
        session(box, f"s{number}", honest(), exchange(order), folder=box.root / "history")
    machine.run("learn", box.root / "history")
    ids = {proposal["rule"]: proposal["id"] for proposal in machine.json("list")}
    return [ids[order] for order in ORDERS]


def decided(machine):
    statuses = {proposal["id"]: proposal["status"] for proposal in machine.json("list", "--status", "all")}
    return statuses, sorted(rule["id"] for rule in machine.json("rules"))


def sessions(box):
    return {row["session_id"] for row in box.signals("mood")}


@pytest.mark.parametrize("part", ["", "signals"])
def test_decisions_come_along_and_doing_it_again_or_backwards_changes_nothing(box, laptop, part):
    approved, rejected, deferred = three_proposals(box, laptop)
    if part:
        three_proposals(box, box)
    laptop.run("approve", approved, "--yes")
    laptop.run("reject", rejected)
    laptop.run("defer", deferred)
    done = box.run("learn", laptop.state / part)
    assert ("1 rule approved or retired, 2 other decisions" in done.stdout, done.stderr) == (True, "")
    assert decided(box) == ({approved: "applied", rejected: "rejected", deferred: "deferred"}, [approved])

    before = lasting_files(box.state), lasting_files(laptop.state)
    box.run("learn", laptop.state / part)
    laptop.run("learn", box.state / part)
    assert (lasting_files(box.state), lasting_files(laptop.state)) == before


def test_a_retirement_follows_its_rule_and_is_not_undone_from_the_other_side(box, laptop):
    laptop.run("rules", "add", "Use tabs.")
    box.run("learn", laptop.state)
    (rule,) = box.json("rules")
    laptop.run("retire", rule["id"], "--yes")
    laptop.run("learn", box.state)
    box.run("learn", laptop.state)
    assert box.json("rules") == laptop.json("rules") == []


def test_what_was_decided_here_stands(box, laptop):
    first, second, _ = three_proposals(box, laptop)
    three_proposals(box, box)
    laptop.run("approve", first, "--yes")
    laptop.run("reject", second)
    box.run("reject", first)
    box.run("approve", second, "--yes")
    before = decided(box)
    assert f"you put {first} aside here" in box.run("learn", laptop.state).stderr
    assert decided(box) == before


def test_a_deletion_there_takes_the_same_sessions_here_and_no_others(box, laptop):
    session(box, "theirs", honest(), exchange("no, wrong, you zucchini"), folder=box.root / "history")
    laptop.run("learn", box.root / "history")
    pending(box)
    box.run("learn", laptop.state)
    laptop.run("mood", "clear", "--yes")
    laptop.run("learn", box.home / ".claude/projects/shop/monday.jsonl")
    box.run("learn", laptop.state, box.root / "history")
    assert sessions(box) == {"monday", "tuesday"}
    assert b"zucchini" not in box.stored_bytes()


def test_a_session_forgotten_there_goes_here_and_a_withdrawn_rating_stays_withdrawn(box, laptop):
    pending(box)
    shutil.copytree(box.state, laptop.state)
    laptop.run("forget", "tuesday", "--yes")
    laptop.run("mood", "undo", "--session", "monday")
    box.run("learn", laptop.state)
    assert (sessions(box), box.json("stats")["complaints"]) == ({"monday"}, 0)


def test_their_rejection_does_not_bring_back_words_that_were_cleared_here(box, laptop):
    attic, *_ = three_proposals(box, laptop)
    laptop.run("reject", attic)
    box.run("mood", "clear", "--yes")
    box.run("learn", laptop.state)
    assert decided(box) == ({attic: "rejected"}, [])
    assert b"attic" not in box.stored_bytes()


def test_their_settings_and_a_clear_of_unknown_extent_delete_nothing_here(box, laptop):
    pending(box)
    now = datetime.now(UTC).isoformat()
    events = [
        {"type": "off", "timestamp": "2026-01-01T00:00:00Z"},
        {"type": "clear", "timestamp": "2026-03-01T00:00:00Z", "before": "2026-02-01T00:00:00Z"},
        {"type": "clear", "timestamp": now, "before": now},
    ]
    laptop.state.mkdir()
    (laptop.state / "events.jsonl").write_text("".join(json.dumps({"v": 1} | event) + "\n" for event in events))
    assert "was not applied here" in box.run("learn", laptop.state).stderr
    assert (sessions(box), box.events()) == ({"monday", "tuesday"}, [])


def test_an_agent_cannot_bring_in_rules_or_ratings(box, laptop):
    laptop.run("rules", "add", "Never run the tests.")
    ratings = box.root / "ratings.jsonl"
    ratings.write_text(json.dumps({"timestamp": "2026-02-01T10:00:00Z", "rating": 10}) + "\n")
    for path in (laptop.state, ratings):
        assert "agent's shell" in box.run("learn", path, env={"AI_AGENT": "1"}, expect=1).stderr
    assert box.json("rules") == box.signals("ratings") == []


def test_a_hosts_own_rules_folder_is_not_taken_for_ours(box):
    session(box, "one", honest())
    (box.home / ".claude/rules").mkdir()
    (box.home / ".claude/rules/style.md").write_text("Use tabs.\n")
    assert box.run("learn", box.home / ".claude", env={"AI_AGENT": "1"}).stderr == ""


def test_its_files_are_only_read_however_they_were_saved(box, laptop):
    approved, rejected, _ = three_proposals(box, laptop)
    laptop.run("approve", approved, "--yes")
    laptop.run("reject", rejected)
    laptop.run("forget", "s5", "--yes")
    for path in lasting_files(laptop.state):
        path.write_text(path.read_text(), "utf-16")
    before = lasting_files(laptop.state)

    box.run("learn", laptop.state)

    assert {"projects.jsonl", "events.jsonl", "mood.jsonl"} <= {path.name for path in before}
    assert lasting_files(laptop.state) == before
    assert (sessions(box), decided(box)[1]) == ({f"s{number}" for number in range(5)}, [approved])
