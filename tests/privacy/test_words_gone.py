"""After a deletion, what was said is in no file and in no file's name, but for the rules that were approved."""

import json
import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from moodloop.privacy.forget import apply_retention
from moodloop.store.config import Config
from support.sandbox import ROOT, read_jsonl
from support.stories import honest, session
from support.transcripts import exchange

ORDER = "Never touch the zanzibar folder."
COPIES = [
    "{stem} (laptop's conflicted copy 2026-01-01){suffix}",
    "{stem}.sync-conflict-20260101-120000-ABCDEFG{suffix}",
    "{stem} 2{suffix}",
    "{stem}-LAPTOP{suffix}",
    "{stem}{suffix}.orig",
    "{stem}{suffix}~",
    ".syncthing.{stem}{suffix}.tmp",
    "#{stem}{suffix}#",
]


def say(box, *names, words=ORDER, **options):
    for name in names:
        session(box, name, honest(), exchange(words), **options)
    box.run("learn")


@pytest.fixture
def proposal(box):
    say(box, "one", "two")
    (proposal,) = box.json("list")
    assert "zanzibar" in proposal["path"]
    return proposal


def holding(box, word="zanzibar"):
    paths = (path for path in box.state.rglob("*") if path.is_file())
    found = (path for path in paths if word in path.name.lower() or word.encode() in path.read_bytes().lower())
    return sorted(str(path.relative_to(box.state)) for path in found)


def clear(box):
    return box.run("mood", "clear", "--yes").stderr


def soon():
    return datetime.now(UTC) + timedelta(seconds=1)


@pytest.mark.parametrize("way", ["clear", "forget", "retention"])
def test_a_rejection_loses_its_words_and_still_holds(box, home, proposal, way):
    box.run("reject", proposal["id"])
    if way == "clear":
        assert clear(box) == ""
    elif way == "forget":
        box.run("forget", "one", "--yes")
        assert box.json("show", proposal["id"])["rule"] == ORDER  # the other session says it too
        box.run("forget", "two", "--yes")
    else:
        apply_retention(home, Config(retention_days=1))
    assert holding(box) == []
    say(box, "three", "four", start=soon())
    assert [(each["id"], each["status"]) for each in box.json("list", "--status", "all")] == [
        (proposal["id"], "rejected")
    ]


def test_what_is_left_of_a_rejection_cannot_become_a_rule(box, proposal):
    box.run("reject", proposal["id"])
    clear(box)
    box.run("approve", proposal["id"], "--yes", expect=None)
    assert box.json("rules") == []


def test_an_approved_rule_alone_keeps_its_words(box, proposal):
    box.run("approve", proposal["id"], "--yes")
    clear(box)
    assert [path for path in holding(box) if not path.startswith(("rules/", "cache/prepared"))] == []
    assert [rule["rule"] for rule in box.json("rules")] == [ORDER]
    assert ORDER in box.run("why", proposal["id"]).stdout


def test_a_retired_rule_can_be_approved_again_after_its_proposal_lost_the_words(box, proposal):
    box.run("approve", proposal["id"], "--yes")
    box.run("retire", proposal["id"], "--yes")
    clear(box)
    assert "as a rule" in box.run("approve", proposal["id"], "--yes").stdout
    assert [rule["rule"] for rule in box.json("rules")] == [ORDER]
    assert not any(path.startswith("proposals") for path in holding(box))


def test_a_deferred_proposal_goes_with_the_last_of_its_evidence(box, proposal):
    box.run("defer", proposal["id"])
    clear(box)
    assert holding(box) == []


def test_a_command_that_filled_a_bundled_rule_goes(box):
    say(box, "one", "two", words="You didn't run the tests. Always run `make zanzibar` before you say it is done.")
    for each in box.json("list"):
        box.run("reject", each["id"])
    assert any("catalogue:" in (box.state / path).read_text() for path in holding(box) if path.startswith("proposals"))
    clear(box)
    assert holding(box) == []


@pytest.mark.parametrize("decision", [(), ("defer",), ("reject", "--reason", f"I said: {ORDER} CI sees to it.")])
def test_what_was_written_by_hand_stays_without_the_words_and_is_named(box, proposal, decision):
    path = Path(proposal["path"])
    text = path.read_text().replace(f"## Rule\n\n{ORDER}", "## Rule\n\nNever touch the\nzanzibar folder or the attic.")
    path.write_text(text.replace("v: 1\n", f"v: 1\n# ask the team\nmine: {ORDER}\n") + "\n## Notes\n\nMy own idea.\n")
    if decision:
        box.run(*decision, proposal["id"])
    said = clear(box)
    assert holding(box) == []
    (after,) = box.json("list", "--status", "all")
    assert after["path"] in said
    assert after["rule"] == "(forgotten)\n(forgotten) or the attic."
    kept = ["# ask the team", "My own idea.", *(["CI sees to it."] if "reject" in decision else [])]
    assert all(words in Path(after["path"]).read_text() for words in kept)


@pytest.mark.parametrize("damage", [b"status: [pending", b"status: pending # caf\xe9"])
def test_a_proposal_that_cannot_be_read_loses_its_words_too(box, proposal, damage):
    path = Path(proposal["path"])
    path.write_bytes(path.read_bytes().replace(b"status: pending", damage))
    assert "-forgotten.md" in clear(box)
    assert holding(box) == []
    assert damage in box.stored_bytes()


def test_a_released_proposal_loses_the_words_in_its_pattern_and_its_rejection_holds(box):
    shutil.copytree(ROOT / "tests/compatibility/format-1", box.state)
    box.run("reject", "47e0aafb")
    clear(box)
    assert holding(box, "pnpm") == []
    say(box, "one", "two", words="no, use pnpm not npm", cwd="/home/dev/shop", start=soon())
    assert box.json("list") == []


def test_copies_lose_the_words_and_keep_the_other_sessions_records(box, proposal):
    box.run("reject", proposal["id"])
    box.run("report")
    ratings = box.state / "signals/instructions.jsonl"
    elsewhere = read_jsonl(ratings)[0] | {"id": "1" * 16, "session_id": "s", "turn_id": "t", "message_id": "m"}
    for path in [*box.state.glob("signals/*"), *box.state.glob("proposals/*/*"), box.state / "report.html"]:
        extra = json.dumps(elsewhere | {"excerpt": "Only on the laptop."}) + "\n" if path == ratings else ""
        for name in COPIES:
            path.with_name(name.format(stem=path.stem, suffix=path.suffix)).write_text(path.read_text() + extra)
        path.with_name(f".{path.name}.swp").write_bytes(b"b0VIM\0" + path.read_bytes().replace(b"\n", b"\0"))
    for folder in ("signals", "proposals"):
        shutil.copytree(box.state / folder, box.state / ".stversions" / folder)
    shutil.copy(box.state / "cache/index-3.sqlite", box.state / "cache/index-3 2.sqlite")
    (box.state / "logs").mkdir(exist_ok=True)
    (box.state / "logs/daemon.log").write_text(f"error: {proposal['path']}: Permission denied\n")

    box.run("forget", "one", "--yes")
    box.run("forget", "two", "--yes")
    assert holding(box) == []
    assert len(holding(box, "only on the laptop")) == 2 * len(COPIES)
    box.run("forget", "s", "--yes")
    assert holding(box, "only on the laptop") == []


def test_a_copy_of_a_proposal_that_arrives_after_the_deletion_loses_them_too(box, proposal):
    box.run("reject", proposal["id"])
    (path,) = box.state.glob("proposals/rejected/*")
    text = path.read_text()
    clear(box)
    path.with_name(f"{path.stem} 2.md").write_text(text)
    box.run("learn")
    assert holding(box) == []


def test_what_cannot_be_removed_is_named(box, proposal):
    subprocess.run(["git", "init", "-q"], cwd=box.state, env=box.env, check=True)
    (box.state / "notes.txt").write_text(f"To do: {ORDER}")
    shutil.make_archive(box.state / "backup", "gztar", box.state / "signals")
    said = clear(box)
    assert all(str(box.state / name) in said for name in (".git", "notes.txt", "backup.tar.gz"))
    assert holding(box) == ["notes.txt"]


def test_files_of_the_persons_own_are_not_taken_for_ours_by_their_names(box, proposal):
    names = ["bug-report.html", "logs-of-work/diary.txt", "tools/cache/a.txt", "signals-notes/.env", "proposals/a.png"]
    (box.state / "logs").mkdir(exist_ok=True)
    (box.state / "logs/app.log").symlink_to(box.state.parent / "app.log")
    paths = [box.state / name for name in (*names, "logs/app.log")]
    for path in paths:
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_text(f"Mine.\0 {ORDER}")
    said = clear(box)
    box.run("learn")
    assert [path for path in paths if path.read_text() != f"Mine.\0 {ORDER}" or str(path) not in said] == []


def test_notes_with_signals_pasted_into_them_lose_only_the_signals(box, proposal):
    notes = box.state / "signals/notes.md"
    notes.write_text(f"Why these?\n{(box.state / 'signals/instructions.jsonl').read_text()}I said: {ORDER}\n")
    assert str(notes) in clear(box)
    assert notes.read_text() == f"Why these?\nI said: {ORDER}\n"


def test_a_rule_with_words_cut_out_is_not_approved_until_it_is_worded_again(box, proposal):
    path = Path(proposal["path"])
    path.write_text(path.read_text().replace(f"## Rule\n\n{ORDER}", f"## Rule\n\n{ORDER[:-1]} or delete the attic."))
    clear(box)
    assert "moodloop edit" in box.run("approve", proposal["id"], "--yes", expect=1).stderr
    assert box.json("rules") == []
    (path,) = box.state.glob("proposals/pending/*")
    path.write_text(path.read_text().replace("(forgotten) or", "Never"))
    box.run("approve", proposal["id"], "--yes")
    assert [rule["rule"] for rule in box.json("rules")] == ["Never delete the attic."]


def test_a_tombstone_in_a_conflict_copy_of_the_events_counts(box, proposal):
    tombstone = {"v": 1, "type": "forget", "timestamp": datetime.now(UTC).isoformat(), "session_id": "two"}
    copy = box.state / "events (conflicted copy).jsonl"
    copy.write_text(json.dumps(tombstone) + "\n")
    box.run("learn")
    assert {row["session_id"] for row in box.signals("mood")} == {"one"}
    copy.unlink()
    shutil.rmtree(box.state / "cache")
    box.run("learn")
    assert {row["session_id"] for row in box.signals("mood")} == {"one"}
