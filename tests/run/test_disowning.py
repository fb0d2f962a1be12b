"""What an earlier release stored from a machine's words goes when the transcript is read again."""

import pytest

from moodloop.store.cursors import load_cursors, save_cursor
from moodloop.store.signals import open_store
from support.transcripts import exchange, write_transcript

ORDERS = "No, that is wrong. Never invent labels for the entries."

# A host, and what is put before and after the prompt to make it a machine's.
CASES = {
    "above a heading": ("codex", "", " ## My request: Add Sunday."),
    "an automation": ("codex", r"Automation: x\nAutomation ID: x\n", ""),
    "a teammate": ("claude-code", "Another Claude session sent a message: ", ""),
}


def as_if_read_by_the_release(home):
    with open_store(home) as store:
        for path, cursor in load_cursors(store).items():
            cursor.edition = 0
            save_cursor(store, path, cursor)


@pytest.mark.parametrize("case", CASES)
def test_signals_and_proposals_from_machine_text_go_and_the_persons_stay(box, home, case):
    host, before, after = CASES[case]
    conversation = [exchange("Add a page"), exchange(ORDERS), exchange("no, that is the wrong page")]
    paths = [write_transcript(box.root / f"old/{name}.jsonl", conversation, host).path for name in "abc"]
    box.run("learn", box.root / "old")
    box.run("mood", "rate", "9", "--session", "a")
    own = {rating["id"] for rating in box.signals("ratings") if "invent" not in (rating["excerpt"] or "")}
    assert len(own) == 4
    assert "invent labels" in box.json("list")[0]["rule"]

    as_if_read_by_the_release(home)
    for path in paths:
        path.write_text(path.read_text().replace(ORDERS, before + ORDERS + after))
    box.run("learn", box.root / "old")

    assert {rating["id"] for rating in box.signals("ratings")} == own
    assert box.json("list") == []
    assert b"invent labels" not in box.stored_bytes()


def test_a_transcript_that_an_earlier_release_read_is_read_again_and_adds_nothing(box, home):
    conversation = [exchange("Add a page"), exchange(f"<ide_selection>x</ide_selection>\n{ORDERS}")]
    write_transcript(box.home / ".claude/projects/p/a.jsonl", conversation)
    box.run("learn")
    stored = [box.signals(name) for name in ("mood", "ratings", "instructions", "matches")]
    as_if_read_by_the_release(home)
    box.run("learn")

    assert all(stored)
    assert [box.signals(name) for name in ("mood", "ratings", "instructions", "matches")] == stored
    with open_store(home) as store:
        assert all(cursor.edition for cursor in load_cursors(store).values())
