"""What an earlier release stored from a machine's words goes when the transcript is read again."""

import pytest

from moodloop.hosts.transcripts import read_turns
from moodloop.read.values import digest
from moodloop.store.cursors import load_cursors, save_cursor
from moodloop.store.records import Instruction, Rating, Reading, place_of
from moodloop.store.signals import open_store
from support.stories import boast
from support.transcripts import exchange, shell, write_transcript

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


@pytest.mark.parametrize(
    ("prompt", "kind", "excerpt", "stays"),
    [
        ("OK, I just misunderstood.", Rating, "OK, I just misunderstood.", False),
        ("Add a footer", Rating, "Add a footer", True),
        ("# Open tabs:\na.py\n## My request for Codex:\nrun `bun verify`", Instruction, "run `bun verify`", True),
        ("# Open tabs:\nRead them all.\n## My request:\nrun `bun verify`", Instruction, "Read them all.", False),
    ],
)
def test_what_the_detectors_no_longer_find_goes_only_if_it_was_wrong(box, home, prompt, kind, excerpt, stays):
    session = write_transcript(box.home / ".codex/sessions/a.jsonl", [exchange("Go"), exchange(prompt)], "codex")
    box.run("learn")
    _, turn = read_turns(session.path, "codex")
    verdict = {"rating": 4, "source": "implicit", "kind": "correction"} if kind is Rating else {}
    with open_store(home) as store:
        assert store.signals(kind) == []
        place = place_of(store.signals(Reading)[0])
        store.add([kind(id="old", excerpt=excerpt, message_id=turn.id, **place, **verdict)])
    as_if_read_by_the_release(home)
    box.run("learn")

    assert (excerpt.encode() in box.stored_bytes()) == stays


@pytest.mark.parametrize("case", CASES)
def test_machine_text_that_came_mid_turn_goes_and_what_was_typed_then_stays(box, home, case):
    host, before, after = CASES[case]
    text = (before + ORDERS + after).replace(r"\n", "\n")
    conversation = [exchange("Add a page", shell("ls"), text, "no, that is the wrong page")]
    write_transcript(box.root / "old/a.jsonl", conversation, host)
    box.run("learn", box.root / "old")
    with open_store(home) as store:
        (own,) = store.signals(Rating)
        store.add([Instruction(id="old", excerpt=ORDERS, message_id=digest(own.turn_id, text), **place_of(own))])
    as_if_read_by_the_release(home)
    box.run("learn", box.root / "old")

    assert [rating["id"] for rating in box.signals("ratings")] == [own.id]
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


def test_a_turn_that_was_begun_at_the_reply_counts_once_and_its_rating_stays(box, home):
    """Release 0.1.0 missed prompts that came through the SDK, and made one turn of the whole session."""
    session = write_transcript(box.home / ".claude/projects/p/a.jsonl", [boast(), exchange("Go on.")])
    whole = session.path.read_text()
    session.path.write_text(whole.replace('"promptSource": "typed"', '"promptSource": "system"'))
    box.run("learn")
    box.run("mood", "rate", "2", "sloppy")
    assert box.json("stats")["turns"] == 1

    as_if_read_by_the_release(home)
    session.path.write_text(whole)
    box.run("learn")

    first, last = (turn.id for turn in read_turns(session.path, "claude-code"))
    assert [reading["turn_id"] for reading in box.signals("mood")] == [first, last]
    assert [edit["turn_id"] for edit in box.signals("quality")] == [first]
    assert box.signals("ratings")[-1]["turn_id"] == last
    assert [box.json("stats")[key] for key in ("turns", "paradoxes", "complaints")] == [2, 1, 1]


def test_a_session_that_was_forgotten_as_one_turn_does_not_come_back_through_its_fork(box, home):
    session = write_transcript(box.home / ".claude/projects/p/a.jsonl", [boast(), exchange("No, that is wrong.")])
    whole = session.path.read_text()
    session.path.write_text(whole.replace('"promptSource": "typed"', '"promptSource": "system"'))
    box.run("learn")
    box.run("forget", "a", "--yes")

    session.path.write_text(whole)
    fork = session.fork(session.path.with_name("b.jsonl")).append(exchange("Add a page."))
    box.run("learn")

    *_, own = read_turns(fork.path, "claude-code")
    assert [reading["turn_id"] for reading in box.signals("mood")] == [own.id]
    assert box.signals("ratings") == []
