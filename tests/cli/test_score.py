import json

import pytest

from support.stories import RED

MESSAGE = {"id": "a", "text": "7 - felt rushed", "previous": "Done.", "extra": 1}
TURN = {"id": 5, "prompt": "Fix it.", "steps": [{"tool": "shell", "command": "pytest", "output": RED, "ok": False}]}


def rows(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_messages_are_scored_however_the_file_was_saved_and_nothing_is_stored(box, tmp_path, encoding):
    (tmp_path / "in.jsonl").write_bytes(f"\r\n{json.dumps(MESSAGE)} \r\n\r\n".encode(encoding))
    [row] = rows(box.run("score", "messages", tmp_path / "in.jsonl"))
    assert (row["id"], row["rating"], row["source"]) == ("a", 7, "explicit")
    assert not box.state.exists()


def test_turns_are_scored_from_standard_input(box):
    reply = 'All tests pass.\n<mood>{"j":0.9,"f":0.1,"d":0}</mood>'
    [row] = rows(box.run("score", "turns", "-", stdin=json.dumps(TURN | {"reply": reply})))
    assert (row["id"], row["findings"], row["paradox"]) == (5, ["false_success"], True)
    assert row["self_report"] == {"joy": 0.9, "frustration": 0.1, "desperation": 0}


def test_a_bad_row_is_named_and_the_others_are_still_scored(box):
    lines = [json.dumps(MESSAGE), "{oops", '{"id": "b"}', "[1]", json.dumps({"id": "c", "text": "cut \ud83d"})]
    done = box.run("score", "messages", "-", stdin="\n".join(lines), expect=1)
    assert [row["id"] for row in rows(done)] == ["a", "c"]
    assert all(part in done.stderr for part in ("line 2: not JSON", "line 3: text", "line 4: not a JSON object"))
