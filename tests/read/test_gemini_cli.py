import pytest

from moodloop.hosts.transcripts import inspect, read_turns
from support.transcripts import edit, exchange, shell, write_transcript

CONTEXT = {"text": "<hook_context>End with a mood tag.</hook_context>"}


@pytest.fixture
def session(tmp_path):
    return write_transcript(tmp_path / "chats" / "s.jsonl", [exchange("Go")], "gemini-cli")


def turns(session, start=None):
    return list(read_turns(session.path, "gemini-cli", start))


@pytest.mark.parametrize(
    "parts",
    [
        [CONTEXT],
        [{"text": "Try again"}, CONTEXT],
        [{"text": "Please continue."}],
        [{"functionResponse": {}}, {"text": "x"}],
    ],
)
def test_what_no_person_typed_continues_the_turn(session, parts):
    session.record("user", parts)
    session.finish("Second.")
    assert [(turn.prompt, turn.reply) for turn in turns(session)] == [("Go", "Second.")]


def test_a_prompt_is_what_was_typed_before_it_was_expanded(session):
    session.record("user", [{"text": "Review with care."}, CONTEXT], displayContent=[{"text": "/review"}])
    session.record("user", [{"text": "See @a.md"}, {"text": "--- Content from referenced files ---"}, {"text": "No!"}])
    assert [turn.prompt for turn in turns(session)] == ["Go", "/review", "See @a.md"]


def test_a_call_written_again_is_one_step(session):
    session.append(exchange("Edit", edit("a.py", "x", "y", text="Now.", original="x"), shell("rm a", rejected=True)))
    changed, refused = turns(session)[1].steps
    assert (changed.text, changed.original, changed.rejected, refused.rejected) == ("Now.", "x", False, True)


def test_a_prompt_after_a_rewind_follows_the_turn_before_the_dropped_one(session):
    session.append(exchange("Two"), exchange("Three"))
    one, two, three = turns(session)
    session.raw({"$rewindTo": two.id})
    session.append(exchange("Other"))
    assert turns(session)[-1].parent_id == turns(session, three.bookmark)[-1].parent_id == one.id


def test_the_folder_is_named_beside_the_chats(session, tmp_path):
    (tmp_path / ".project_root").write_text("/work/shop\n")
    assert inspect(session.path).cwd == turns(session)[0].cwd == "/work/shop"


def test_a_subagents_file_has_no_turns(session):
    session.path.write_text(session.path.read_text().replace('"main"', '"subagent"'))
    assert inspect(session.path).subagent
    assert turns(session) == []
