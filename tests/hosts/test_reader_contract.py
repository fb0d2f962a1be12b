"""What every host's reader must do. To take part, a host needs a writer in tests/support/transcripts.py."""

from datetime import UTC, datetime

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from moodloop.hosts import HOSTS
from moodloop.hosts.transcripts import inspect, read_turns
from moodloop.read.reader import SessionHeader, StaleBookmark
from support.transcripts import edit, exchange, read, shell, write, write_transcript

pytestmark = pytest.mark.parametrize("host", HOSTS)

words = st.text('abc xyz\n"é😀', max_size=12).map(lambda text: f"a{text}z")
steps = st.builds(shell, words, words, st.booleans(), words) | st.builds(write, words, words) | st.builds(read, words)
exchanges = st.builds(
    lambda prompt, steps, reply, interrupted: exchange(prompt, *steps, reply=reply, interrupted=interrupted),
    words,
    st.lists(steps, max_size=3),
    words,
    st.booleans(),
)
overwrites_its_file = settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])


def turns_of(session, host, bookmark=None):
    return list(read_turns(session.path, host, bookmark, part=session.part))


def test_a_conversation_is_read_as_turns(tmp_path, host):
    start = datetime(2026, 3, 1, 9, tzinfo=UTC)
    first = exchange(
        "Fix the tests",
        shell("pytest", "1 failed", ok=False, text="Running them."),
        edit("/home/dev/shop/a.py", "x = 1", "x = 2"),
        write("/home/dev/shop/b.py", "y = 1\n"),
        reply="Fixed.",
    )
    session = write_transcript(tmp_path / "s.jsonl", [first, exchange("No")], host, start=start)

    one, two = turns_of(session, host)

    assert inspect(session.path, session.part) == SessionHeader(host, "s", "/home/dev/shop")
    assert (one.prompt, one.reply, one.model, one.cwd) == ("Fix the tests", "Fixed.", "m-1", "/home/dev/shop")
    run, changed, written = one.steps
    assert (run.tool, run.command, run.ok, run.text) == ("shell", "pytest", False, "Running them.")
    assert "1 failed" in run.output
    assert (changed.tool, changed.old, changed.new, changed.ok) == ("edit", "x = 1", "x = 2", True)
    assert (written.tool, written.path, written.new) == ("write", "/home/dev/shop/b.py", "y = 1\n")
    assert start < one.timestamp < one.ended < two.timestamp
    assert (one.parent_id, two.parent_id) == ("", one.id)
    assert [(message.text, message.after_steps) for message in two.messages] == [("No", None)]
    assert one.reply_id


def test_a_running_turn_is_complete_only_once_its_reply_is_written(tmp_path, host):
    session = write_transcript(tmp_path / "s.jsonl", [exchange("Go", shell("make", text="Now."), reply=None)], host)
    (running,) = turns_of(session, host)
    session.finish("Built.")
    (done,) = turns_of(session, host, running.bookmark)

    assert (running.complete, running.reply) == (False, "")
    assert (done.id, done.complete, done.reply) == (running.id, True, "Built.")


def test_an_interrupt_ends_the_turn(tmp_path, host):
    session = write_transcript(tmp_path / "s.jsonl", [exchange("Go", shell("make"), interrupted=True)], host)
    (turn,) = turns_of(session, host)
    assert turn.interrupted
    assert turn.complete


def test_a_fork_repeats_ids_and_another_session_does_not(tmp_path, host):
    def ids(session):
        return [(turn.id, turn.messages[0].id) for turn in turns_of(session, host)]

    start = datetime(2026, 3, 1, tzinfo=UTC)
    original = write_transcript(tmp_path / "a.jsonl", [exchange("Go"), exchange("Go")], host, start=start)
    other = write_transcript(tmp_path / "b.jsonl", [exchange("Go"), exchange("Go")], host, start=start)
    fork = original.fork(tmp_path / "c.jsonl").append(exchange("More"))

    assert ids(fork)[:2] == ids(original)
    assert len({*ids(fork), *ids(other)}) == 5
    assert inspect(fork.path, fork.part).session_id == "c"


def test_words_survive_the_wrappers_around_them(tmp_path, host):
    prompt = "<ide_selection>x = 1</ide_selection>\n\nWhy is <b>this</b> bold?\n<editor-state>tabs</editor-state>"
    (turn,) = turns_of(write_transcript(tmp_path / "s.jsonl", [exchange(prompt)], host), host)
    assert [message.text for message in turn.messages] == ["Why is <b>this</b> bold?"]


@overwrites_its_file
@given(conversation=st.lists(exchanges, min_size=1, max_size=4))
def test_any_bookmark_gives_the_rest_of_a_full_read(tmp_path, host, conversation):
    session = write_transcript(tmp_path / "s.jsonl", conversation, host)
    turns = turns_of(session, host)

    assert [turn.messages[0].text for turn in turns] == [said.prompt for said in conversation]
    assert [len(turn.steps) for turn in turns] == [len(said.steps) for said in conversation]
    for at, turn in enumerate(turns):
        stored = msgspec.json.decode(msgspec.json.encode(turn.bookmark))
        assert turns_of(session, host, stored) == turns[at:]
        assert turn.prompt not in turn.bookmark.state.values()


def test_a_transcript_cut_anywhere_never_gives_a_wrong_final_turn(tmp_path, host):
    conversation = [exchange("One", shell("make", "ok"), reply="Built."), exchange("Two", shell("ls"), reply="Listed.")]
    session = write_transcript(tmp_path / "s.jsonl", conversation, host)
    whole, seen = turns_of(session, host), set()

    for _ in session.earlier_states():
        for turn, full in zip(turns_of(session, host), whole, strict=False):
            seen.add(turn.complete)
            assert turn == full or (not turn.complete and turn.id == full.id)
    assert seen == {True, False}


def test_a_bookmark_is_refused_once_the_transcript_has_been_rewritten(tmp_path, host):
    *_, last = turns_of(write_transcript(tmp_path / "s.jsonl", [exchange("One"), exchange("Two")], host), host)
    session = write_transcript(tmp_path / "s.jsonl", [exchange("Another"), exchange("Conversation")], host)
    with pytest.raises(StaleBookmark):
        turns_of(session, host, last.bookmark)
