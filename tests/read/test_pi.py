import json
from datetime import timedelta

import pytest

from moodloop.hosts.transcripts import read_turns
from support.transcripts import exchange, shell, write_transcript


def turns(session, start=None):
    return list(read_turns(session.path, "pi", start))


def test_a_branch_follows_its_parent_through_other_entries(tmp_path):
    session = write_transcript(tmp_path / "s.jsonl", [exchange("One")], "pi")
    session.record("label", label="mine")
    fork_point = session.last_id
    session.append(exchange("Two"), exchange("Three"))
    session.last_id = fork_point
    session.record("branch_summary", summary="That was wrong")
    session.append(exchange("Other"))
    session.last_id = None
    session.append(exchange("Afresh"))

    one, two, three, other, afresh = turns(session)

    assert [turn.parent_id for turn in (two, three, other, afresh)] == [one.id, two.id, one.id, ""]
    assert turns(session, two.bookmark) == [two, three, other, afresh]


def test_the_reply_id_is_the_entry_that_a_label_can_point_at(tmp_path):
    session = write_transcript(tmp_path / "s.jsonl", [exchange("One")], "pi")
    assert turns(session)[0].reply_id == session.last_id


def test_one_short_id_in_two_sessions_is_two_turns(tmp_path):
    first, second = (write_transcript(tmp_path / name, [exchange(name)], "pi", session_id="same") for name in "ab")
    assert first.last_id == second.last_id
    assert turns(first)[0].id != turns(second)[0].id


def test_version_1_has_no_ids(tmp_path):
    session = write_transcript(tmp_path / "s.jsonl", [exchange("Go"), exchange("Go")], "pi")
    header, *entries = map(json.loads, session.path.read_text().splitlines())
    for entry in entries:
        del entry["id"], entry["parentId"]
    session.path.write_text("\n".join(map(json.dumps, [header, *entries])))

    one, two = turns(session)

    assert two.parent_id == one.id != two.id


def test_text_straight_after_a_result_steers_and_a_later_one_starts_a_turn(tmp_path):
    session = write_transcript(tmp_path / "s.jsonl", [exchange("Go", shell("a"), "stop", shell("b"), reply=None)], "pi")
    session.clock += timedelta(hours=1)
    session.append(exchange("Back again"))
    assert [[message.text for message in turn.messages] for turn in turns(session)] == [["Go", "stop"], ["Back again"]]


def test_an_expanded_skill_and_an_extensions_message_are_not_the_persons(tmp_path):
    prompt = '<skill name="ship" location="/s">\nNever skip tests.\n</skill>\n\nthe small one'
    session = write_transcript(tmp_path / "s.jsonl", [exchange(prompt)], "pi")
    session.message("custom", {"type": "text", "text": "Wrong"})
    assert [message.text for turn in turns(session) for message in turn.messages] == ["the small one"]


def test_calls_numbered_afresh_are_different_calls(tmp_path):
    session = write_transcript(tmp_path / "s.jsonl", [exchange("Go", reply=None)], "pi")
    for edits in ({"oldText": "a", "newText": "b"}, {"edits": [{"newText": "c"}, {"newText": "d"}]}):
        session.message("assistant", {"type": "toolCall", "id": "call_0", "name": "edit", "arguments": edits})
        session.message("toolResult", toolCallId="call_0")
    assert [(step.new, step.ok) for step in turns(session)[0].steps] == [("b", True), ("c", True), ("d", True)]


def run_script(tmp_path, printed, *calls):
    session = write_transcript(tmp_path / "s.jsonl", [exchange("Go", reply=None)], "pi")
    session.message("assistant", {"type": "toolCall", "id": "c", "name": "codemode"}, stopReason="toolUse")
    text = {"type": "text", "text": f"Script completed\nWall time 1 seconds\nOutput:\n{printed}"}
    session.message("toolResult", text, toolCallId="c", nestedCalls={"calls": calls})
    return [(step.tool, step.command or step.path, step.ok, step.output) for step in turns(session)[-1].steps[1:]]


def bash(command, status="ok", **fields):
    return {"name": "bash", "arguments": {"command": command}, "status": status, **fields}


def test_the_calls_of_a_script_are_steps(tmp_path):
    written = {"name": "write", "arguments": {"path": "a.py", "content": "x"}, "status": "ok"}
    assert run_script(tmp_path, "", written, bash("pytest", "error", error="1 failed"), bash("make", "unfinished")) == [
        ("write", "a.py", True, ""),
        ("shell", "pytest", False, "1 failed"),
        ("shell", "make", None, ""),
    ]


@pytest.mark.parametrize(
    ("printed", "outputs"),
    [
        ("==> text 1/2 <==\n1 failed\n==> text 2/2 <==\n2 passed", ["1 failed", "2 passed"]),
        ('==> text 1/2 <==\n{"output":"a","exit_code":0}\n==> text 2/2 <==\n{"output":"b","exit_code":0}', ["a", "b"]),
        ("1 failed", ["", ""]),
    ],
)
def test_what_a_script_prints_is_a_commands_output_only_where_they_pair_off(tmp_path, printed, outputs):
    assert [output for *_, output in run_script(tmp_path, printed, *[bash("pytest | tail")] * 2)] == outputs
