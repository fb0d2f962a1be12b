"""What release 0.2.0 stored opens whole and means the same. Its folder is never changed.

The real commands wrote it, from synthetic sessions in /home/dev/shop and with a scripted model. `history/` has the
transcripts that the host still keeps: among them a cleared one, a forgotten one and a paused one.
"""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

from moodloop.install.receipts import load_receipt
from moodloop.store.index import SIGNAL_FILES
from moodloop.store.signals import open_store
from moodloop.store.unscored import unscored_sessions
from support.hooks import context_of, denial_of, idle_daemon, notice_of
from support.sandbox import read_jsonl
from support.scripted_command import ScriptedCommand, reading, suggestion
from support.stories import lasting_files

RELEASE = Path(__file__).parent / "release-0.2.0"
STATE, SHOP = RELEASE / "state", "/home/dev/shop"
PROPOSALS = {
    "21bf3b4a": "applied",
    "da177f41": "applied",
    "4f7f2637": "rejected",
    "57004aae": "deferred",
    **dict.fromkeys(("4d4f79ef", "6a9537b3", "9dd53898", "be2afd17", "e42671d1"), "pending"),
}


@pytest.fixture(autouse=True)
def state(box):
    shutil.copytree(STATE, box.state)
    shutil.copytree(RELEASE / "history", box.home / ".claude/projects/shop")


def stored(box):
    """The files as the release wrote them, by name. A lock or a .gitignore may have joined them."""
    files = lasting_files(box.state).items()
    return {path.relative_to(box.state): data for path, data in files if not path.name.startswith(".")}


def statuses(box):
    return {proposal["id"]: proposal["status"] for proposal in box.json("list", "--status", "all")}


def hook(box, event, session="new", **fields):
    payload = {"hook_event_name": event, "session_id": session, "cwd": SHOP} | fields
    return json.loads(box.run("claude-code", program="moodloop-hook", stdin=json.dumps(payload)).stdout or "{}")


def holds(read, written):
    """Whether all that was written is there. Objects may gain fields."""
    if isinstance(written, dict):
        return all(key in read and holds(read[key], value) for key, value in written.items())
    if isinstance(written, list):
        return len(read) == len(written) and all(map(holds, read, written))
    return read == written


def test_every_field_of_every_record_is_read(home):
    def as_json(record):
        return json.loads(msgspec.json.encode(record))

    kinds = {name: kind for kind, name in SIGNAL_FILES.items()}
    with open_store(home) as store:
        assert store.unreadable_lines() == {}
        paths = list(STATE.glob("signals/*.jsonl"))
        assert len(paths) == 10
        for path in paths:
            last = {record["id"]: record for record in read_jsonl(path)}
            read = {
                each.id: each
                for session in ("", *store.session_ids())
                for each in store.as_stored(kinds[path.stem], session)
            }
            assert last.keys() == read.keys()
            for key, record in last.items():
                assert holds(as_json(read[key]), record), record
        events = store.events("delivery", "rate", "undo", "off", "on", "forget", "clear")
        assert holds(as_json(events), read_jsonl(STATE / "events.jsonl"))
        assert unscored_sessions(store) == {"s01"}
    assert load_receipt(home, Path("/home/dev/.claude/settings.json")).repairs


def test_looking_at_it_gives_no_warning_and_rewrites_nothing(box):
    before = stored(box)
    commands = ["list --status all", "rules", "stats", "sessions", "complaints", "projects", "config", "report -o -"]
    for command in [*commands, *(f"show {key}" for key in PROPOSALS)]:
        assert box.run(*command.split()).stderr == ""
    assert stored(box) == before
    assert statuses(box) == PROPOSALS
    assert "outgrown" in box.run("why", "2d2c700e").stdout
    assert box.json("config")["footer"] == "warnings"


@pytest.mark.parametrize("learns", [False, True])
def test_the_counts_verdicts_and_decisions_stand(box, learns):
    if learns:
        box.run("learn", "--no-model")
    stats = box.json("stats")
    figures = [stats[key] for key in ("sessions", "turns", "complaints", "paradoxes", "praised", "unscored")]
    assert figures == [19, 42, 1, 2, 1, 1]
    assert [project["name"] for project in stats["projects"]] == [SHOP]  # the other was merged into it
    rules = {rule["id"]: rule for rule in box.json("rules")}
    keys = ("verdict", "measured_by", "on_breach", "applied", "broken", "stopped")
    assert {key: [rules[key][name] for name in keys] for key in ("0e8cad5b", "21bf3b4a", "da177f41")} == {
        "0e8cad5b": ["helping", "steps", "block", 16, 0, 1],
        "21bf3b4a": ["too_early", "steps", "count", 16, 0, 0],
        "da177f41": ["too_early", "steps", "remind", 1, 1, 0],
    }
    assert (len(rules), rules["d3add4e0"]["measured_by"]) == (7, "words")
    shown = " ".join(box.run("rules").stdout.split())
    assert "kept in 4 of 10 turns, broken in 6" in shown
    assert "kept in 4 of 9 turns, broken in 5" in shown  # the same turns, less the breach that was called wrong
    assert statuses(box) == PROPOSALS


def test_its_rules_arrive_remind_and_block_and_its_pause_holds(box):
    with idle_daemon(box):
        told = context_of(hook(box, "SubagentStart"))
        assert "Add a devlog entry" in told and "Put prices before taxes" in told
        assert "git rebase" not in told and "commits small" not in told
        stash, rebase = (
            {"tool_name": "Bash", "tool_input": {"command": f"git {verb}"}} for verb in ("stash", "rebase")
        )
        assert "Never run `git stash`" in denial_of(hook(box, "PreToolUse", **stash))
        assert hook(box, "PreToolUse", **rebase) == hook(box, "PostToolUse", **rebase) == {}
        edit = {"tool_name": "Write", "tool_input": {"file_path": f"{SHOP}/migrations/a.py", "content": "a = 1"}}
        reminder = context_of(hook(box, "PostToolUse", **edit))
        assert "devlog" in reminder and "merged migration" in reminder
        assert "mood is off" in notice_of(hook(box, "SessionStart", "s20", source="resume"))


def test_no_model_is_paid_again_and_nothing_hidden_comes_back(box):
    model = ScriptedCommand(box, reading()).turn_on()
    box.run("learn")
    undated = shutil.copy(RELEASE / "instructions.md", box.home)  # here, git would date it after the sessions
    lines = box.json("audit", undated, "--project", SHOP)
    assert model.calls() == []
    assert [line["status"] for line in lines] == ["broken", "broken", "conflict", "conflict"]
    assert {"s00", "s19"}.isdisjoint(each["session_id"] for each in box.signals("mood"))
    assert b"yarn" not in b"".join(stored(box).values())


def test_its_own_lens_is_asked(box):
    (box.project / "README.md").write_text("A shop.\n")
    model = ScriptedCommand(box, f"answer(suggestions=[{suggestion()!r}])").turn_on()
    box.run("feelings", "thrift")
    assert "what costs money to run" in model.sent
