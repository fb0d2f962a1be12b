import json
from datetime import timedelta

from moodloop.read.transcripts import read_turns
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
