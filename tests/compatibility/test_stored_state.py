"""A state folder of each released format opens whole. The folders beside this file are never changed."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

from moodloop.store.index import SIGNAL_FILES
from moodloop.store.signals import open_store
from support.sandbox import read_jsonl
from support.stories import lasting_files

FORMAT_1 = Path(__file__).parent / "format-1"


@pytest.fixture(autouse=True)
def state(box):
    shutil.copytree(FORMAT_1, box.state)


def test_every_field_of_every_signal_and_event_is_read(home):
    def as_json(record):
        return json.loads(msgspec.json.encode(record))

    with open_store(home) as store:
        assert store.unreadable_lines() == {}
        for path in FORMAT_1.glob("signals/*.jsonl"):
            (kind,) = (kind for kind, name in SIGNAL_FILES.items() if name == path.stem)
            written = read_jsonl(path)
            assert written
            assert all(record.items() <= as_json(store.get(kind, record["id"])).items() for record in written)
        events = store.events("delivery", "rate", "undo", "off", "on", "forget", "clear")
    written = read_jsonl(FORMAT_1 / "events.jsonl")
    assert [event.type for event in events] == [record["type"] for record in written]


def test_proposals_rules_and_settings_open_and_nothing_is_rewritten(box):
    before = lasting_files(box.state)
    listed = box.run("list", "--status", "all", "--json")
    assert listed.stderr == ""
    proposals = {proposal["id"]: proposal for proposal in json.loads(listed.stdout)}
    files = {path.name[:8]: path for path in FORMAT_1.glob("proposals/*/*.md")}
    assert {id_: proposal["status"] for id_, proposal in proposals.items()} == {
        id_: path.parent.name for id_, path in files.items()
    }
    assert {proposal["status"] for proposal in proposals.values()} == {"pending", "applied", "rejected", "deferred"}
    assert all(f"## Rule\n\n{proposals[id_]['rule']}\n\n## " in path.read_text() for id_, path in files.items())

    rules = {rule["rule"]: rule for rule in box.json("rules")}
    assert rules.keys() == {proposals["6a9537b3"]["rule"], "Never edit a merged migration."}
    assert rules["Never edit a merged migration."]["trigger"] == {"path": "migrations/*"}
    assert "You said the tests pass" in box.run("why", "6a95").stdout
    assert "outgrown" in box.run("why", next(FORMAT_1.glob("rules/retired/*")).name[:8]).stdout
    assert box.json("config")["proposals"]["max_pending"] == 8
    assert lasting_files(box.state) == before


def test_the_rules_reach_the_agent_and_a_pending_proposal_can_be_approved(box):
    box.run("approve", box.json("list")[0]["id"], "--yes", "--scope", "user")
    payload = {"hook_event_name": "SubagentStart", "session_id": "new", "cwd": "/home/dev/shop"}
    said = json.loads(box.run("claude-code", program="moodloop-hook", stdin=json.dumps(payload)).stdout)
    assert all(rule["rule"] in said["hookSpecificOutput"]["additionalContext"] for rule in box.json("rules"))
