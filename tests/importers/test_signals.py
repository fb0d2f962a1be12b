import json
import os
import shutil

import pytest

from support.stories import boast, pending, session, snapshot
from support.transcripts import exchange

PAI = [
    {
        "timestamp": "2026-02-01T10:00:00+01:00",
        "rating": 3,
        "source": "explicit",
        "session_id": "a",
        "comment": "rushed",
    },
    {"timestamp": "2026-02-02T10:00:00Z", "rating": 8, "source": "implicit", "sentiment_summary": "pleased"},
    {"timestamp": "2026-02-03T10:00:00Z", "rating": None, "source": "implicit"},
]


def write(path, rows, encoding="utf-8"):
    path.write_bytes("".join(json.dumps(row) + "\r\n" for row in rows).encode(encoding))
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_pai_ratings_come_in_once(box, tmp_path, encoding):
    path = write(tmp_path / "ratings.jsonl", [*PAI, PAI[0], {"rating": 99}], encoding)
    assert box.json("learn", path)["bad_lines"] == 1
    box.run("learn", path)
    found = [(row["rating"], row["source"], row["excerpt"]) for row in box.signals("ratings")]
    assert sorted(found) == [(3, "explicit", "rushed"), (8, "implicit", None)]


def test_a_typed_rating_that_pai_and_the_transcript_both_hold_counts_once(box, tmp_path):
    box.run("learn", session(box, "a", boast(), exchange("3 - rushed")), write(tmp_path / "ratings.jsonl", PAI[:1]))
    assert [row["host"] for row in box.signals("ratings")] == ["claude-code"]


def test_another_machines_signals_give_the_same_state_with_no_duplicates(box, tmp_path):
    pending(box)
    there = snapshot(box.state)
    shutil.move(box.state, tmp_path / "laptop")
    for _ in range(2):
        box.run("learn", tmp_path / "laptop/signals")
        assert snapshot(box.state) == there
    box.run("learn")
    assert snapshot(box.state) == there


def test_a_forgotten_session_does_not_come_back_from_another_machine(box, tmp_path):
    pending(box)
    shutil.copytree(box.state / "signals", tmp_path / "signals")
    box.run("forget", "tuesday", "--yes")
    box.run("learn", tmp_path / "signals")
    assert {row["session_id"] for row in box.signals("mood")} == {"monday"}


def test_another_machines_whole_state_folder_counts_a_rating_once(box, tmp_path):
    box.run("learn", session(box, "a", boast()))
    box.run("mood", "rate", "3", "rushed")
    shutil.move(box.state, tmp_path / "laptop")
    os.utime(tmp_path / "laptop/events.jsonl", (0, 0))
    box.run("learn", tmp_path / "laptop")
    assert [row["host"] for row in box.signals("ratings")] == ["claude-code"]


def test_a_typed_rating_counts_once_when_pai_is_read_before_the_transcript(box, tmp_path):
    path = write(tmp_path / "ratings.jsonl", PAI[:2])
    box.run("learn", path)
    box.run("learn", session(box, "a", boast(), exchange("3 - rushed")))
    for _ in range(2):
        assert [(row["host"], row["rating"]) for row in box.signals("ratings")] == [("pai", 8), ("claude-code", 3)]
        box.run("learn", path)
