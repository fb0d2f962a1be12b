"""A damaged or oddly saved transcript costs only its bad lines."""

import json
import os
import tracemalloc
from dataclasses import asdict, replace
from datetime import UTC, datetime

import pytest

from moodloop.hosts.transcripts import default_folders, find_transcripts, inspect, read_turns
from moodloop.read import jsonl, parser
from moodloop.read.reader import Omissions
from moodloop.read.turns import UNKNOWN_TIME
from moodloop.read.values import moment, truncate
from support.transcripts import JSONL_HOSTS, edit, exchange, shell, write_transcript

every_host = pytest.mark.parametrize("host", JSONL_HOSTS)


def sample(tmp_path, host="claude-code"):
    first = exchange("Почини тесты 😀", shell("pytest", "1 failed", ok=False), edit("a.py", "x", "y", text="Next."))
    return write_transcript(tmp_path / "s.jsonl", [first, exchange("MARK", reply="Sorry.")], host).path


def content(path, host, omissions=None):
    return [replace(turn, bookmark=None) for turn in read_turns(path, host, omissions=omissions)]


SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "zeros first": lambda text: b"\0" * 512 + text.encode(),
    "utf-16 with no mark": lambda text: text.encode("utf-16-le"),
    "no last newline": lambda text: text.rstrip().encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
}


@every_host
@pytest.mark.parametrize("form", SAVED_AS)
def test_how_a_file_was_saved_makes_no_difference(tmp_path, host, form):
    path, omissions = sample(tmp_path, host), Omissions()
    expected, origin = content(path, host), inspect(path)
    text = "".join(json.dumps(json.loads(line), ensure_ascii=False) + "\n" for line in path.read_text().splitlines())
    path.write_bytes(SAVED_AS[form](text))

    assert (content(path, host, omissions), inspect(path), omissions.bad_lines) == (expected, origin, [])
    *_, last = read_turns(path, host)
    assert list(read_turns(path, host, last.bookmark)) == [last]


@every_host
@pytest.mark.parametrize(
    "junk", [b'{"type": "us', b"\xff\xfe\x00", b"[1]", b"null", b'{"a":' * 100_000], ids=lambda junk: repr(junk[:8])
)
def test_a_bad_line_is_counted_and_costs_nothing_else(tmp_path, host, junk):
    path, omissions = sample(tmp_path, host), Omissions()
    expected = content(path, host)
    head, _, rest = path.read_bytes().partition(b"\n")
    path.write_bytes(b"\n".join([head, junk, rest]))

    assert content(path, host, omissions) == expected
    assert omissions.bad_lines == [len(head) + 1]


@every_host
@pytest.mark.parametrize(
    ("stored", "text"),
    [(rb"cut \ud83d", "cut \ufffd"), (b"caf\xe9", "caf\ufffd"), (rb"\\ud83d \ude00\ud83d\ude00", "\\ud83d \ufffd😀")],
)
def test_a_broken_character_costs_only_itself(tmp_path, host, stored, text):
    path = sample(tmp_path, host)
    path.write_bytes(path.read_bytes().replace(b"MARK", stored))
    assert content(path, host)[1].messages[0].text == text


def mutations(value):
    """Copies of a JSON value, each with one part replaced by something of another type."""
    yield from (None, 7, True, "x", [], {}, [[1]], [{"text": 1}])
    if isinstance(value, dict):
        yield from (value | {key: other} for key in value for other in mutations(value[key]))
    elif isinstance(value, list):
        yield from ([*value[:at], other, *value[at + 1 :]] for at, one in enumerate(value) for other in mutations(one))


@every_host
def test_no_wrong_type_in_any_field_crashes_or_reaches_a_turn(tmp_path, host):
    conversation = [exchange("Go", shell("make"), edit("a.py", "x", "y")), exchange("Last")]
    path = write_transcript(tmp_path / "s.jsonl", conversation, host).path
    original = path.read_text().splitlines()
    last = list(read_turns(path, host))[-1].bookmark
    damageable = path.read_bytes()[: last.offset].count(b"\n")

    for at in range(damageable):
        for record in mutations(json.loads(original[at])):
            path.write_text("\n".join([*original[:at], json.dumps(record), *original[at + 1 :]]))
            turns = list(read_turns(path, host))
            assert inspect(path).host == host
            for turn in turns:
                texts = [turn.id, turn.session_id, turn.cwd, turn.model, turn.prompt, turn.reply]
                texts += [text for step in turn.steps for text in (step.command, step.path, step.new, step.output)]
                assert all(isinstance(text, str) for text in texts), asdict(turn)
            assert not turns or turns[-1].reply == "Done."


def test_an_unknown_record_is_not_bad_whatever_it_holds(tmp_path):
    session, omissions = write_transcript(tmp_path / "s.jsonl", [exchange("Go")]), Omissions()
    session.raw({"type": "next-year", "message": 3, "cwd": []})
    size = session.path.stat().st_size
    session.raw({"type": "user", "message": 3})

    assert len(content(session.path, "claude-code", omissions)) == 1
    assert omissions.bad_lines == [size]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_line_past_the_limit_is_one_bad_line(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(jsonl, "MAX_LINE", 2000)
    conversation = [exchange("Go", shell("cat big", "x" * 9000)), exchange("Next")]
    path, omissions = write_transcript(tmp_path / "s.jsonl", conversation).path, Omissions()
    path.write_text(path.read_text(), encoding)

    first, second = read_turns(path, "claude-code", omissions=omissions)

    assert (first.steps[0].ok, first.reply, len(omissions.bad_lines)) == (None, "Done.", 1)
    assert list(read_turns(path, "claude-code", second.bookmark)) == [second]


def test_a_long_output_keeps_its_head_and_tail(tmp_path):
    output = "collected 9 items\n" + "noise\n" * 50_000 + "1 failed"
    path = write_transcript(tmp_path / "s.jsonl", [exchange("Go", shell("pytest", output))]).path
    kept = content(path, "claude-code")[0].steps[0].output
    assert kept.startswith("collected 9 items\n")
    assert kept.endswith("\n1 failed")
    assert len(kept) <= parser.MAX_OUTPUT + 10


def test_a_cut_never_leaves_part_of_a_word():
    assert truncate("key sk-aaaaaaaaaaaa and sk-bbbbbbbbbbbb end", 20) == "key\n[…]\nend"


def test_an_endless_turn_keeps_little_of_its_later_steps(tmp_path, monkeypatch):
    monkeypatch.setattr(parser, "MAX_TURN", 5000)
    path = write_transcript(tmp_path / "s.jsonl", [exchange("Go", *[shell("ls", "a " * 3000)] * 2)]).path
    first, second = content(path, "claude-code")[0].steps
    assert len(first.output) == 6000
    assert len(second.output) < 1100


def test_memory_does_not_grow_with_the_file(tmp_path):
    path = write_transcript(tmp_path / "s.jsonl", [exchange("Go", shell("ls", "line\n" * 8000))] * 300).path
    tracemalloc.start()
    turns = sum(1 for _ in read_turns(path, "claude-code"))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert turns == 300
    assert peak < path.stat().st_size / 10


@pytest.mark.parametrize("value", ["2026-03-01T09:00:00", "2026-03-01T10:00:00+01:00", 1772355600, 1772355600000])
def test_a_time_always_has_an_offset(value):
    assert moment(value) == datetime(2026, 3, 1, 9, tzinfo=UTC)


@pytest.mark.parametrize("value", [None, "yesterday", 10**400, "0001-01-01T00:00:00+14:00", "9999-12-31T23:00:00Z"])
def test_a_senseless_time_is_unknown(value):
    assert moment(value) == UNKNOWN_TIME


@pytest.mark.parametrize(
    "data", [b"", b"\n", b"\x89PNG\0", b'{"type": "user", "name": "x"}\n', b'{"sessionId": "a"}\n']
)
def test_other_files_are_no_transcripts(tmp_path, data):
    (tmp_path / "a.jsonl").write_bytes(data)
    assert inspect(tmp_path / "a.jsonl") is None


@every_host
def test_a_transcript_that_lost_its_first_line_is_still_read(tmp_path, host):
    path = sample(tmp_path, host)
    path.write_bytes(path.read_bytes()[20:])
    assert inspect(path).host == host
    assert [turn.reply for turn in read_turns(path, host)] == ["Done.", "Sorry."]


def test_the_walk_passes_over_loops_pipes_and_dead_links(tmp_path):
    path = sample(tmp_path / "deep" / "er")
    (tmp_path / "deep" / "loop").symlink_to(tmp_path)
    (tmp_path / "dead.jsonl").symlink_to("nowhere")
    (tmp_path / "notes.txt").touch()
    os.mkfifo(tmp_path / "pipe.jsonl")

    assert [(found.path, found.size) for found in find_transcripts(tmp_path)] == [(str(path), path.stat().st_size)]
    assert len(list(find_transcripts(tmp_path / "notes.txt"))) == 1
    assert list(find_transcripts(tmp_path / "missing")) == []


def test_each_hosts_variable_moves_its_folder(monkeypatch):
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR", "GEMINI_CLI_HOME", "COPILOT_HOME"):
        monkeypatch.setenv(variable, "/x")
    expected = {"/x/projects", "/x/sessions", "/x/archived_sessions", "/x/.gemini/tmp", "/x/session-state"}
    monkeypatch.setenv("XDG_DATA_HOME", "/x")
    assert set(map(str, default_folders())) == {*expected, "/x/opencode/opencode.db"}


def test_bad_lines_before_and_after_the_bookmark_are_each_counted_once(box):
    session = write_transcript(box.home / ".claude/projects/shop/s.jsonl")
    for number in range(1, 4):
        session.raw({"type": "user", "message": 3})
        session.append(*[exchange("Go")] * 3)
        assert box.json("learn")["bad_lines"] == number
