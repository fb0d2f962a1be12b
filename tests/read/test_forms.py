"""Compressed rollouts, whole-file chats and Codex's oldest rollouts."""

import hashlib
import json
import random
from dataclasses import replace

import pytest
import zstandard

from moodloop.hosts.transcripts import find_transcripts, inspect, read_turns
from moodloop.propose.model_pass.sendable import sendable_turns
from moodloop.read.reader import Omissions
from moodloop.store.cursors import load_cursors
from moodloop.store.signals import open_store
from moodloop.store.tombstones import Tombstones
from support.files import put
from support.transcripts import JSONL_HOSTS, exchange, shell, write_transcript

CONVERSATION = [
    exchange("Add a page", shell("pytest", "1 failed", ok=False), reply="Added it."),
    exchange("no, that is the wrong page"),
]


def content(path, host, omissions=None):
    return [replace(turn, bookmark=None) for turn in read_turns(path, host, omissions=omissions)]


def compress(path, frames=1):
    data, packed = path.read_bytes(), path.with_name(path.name + ".zst")
    size = len(data) // frames + 1
    packed.write_bytes(b"".join(zstandard.compress(data[at : at + size]) for at in range(0, len(data), size)))
    path.unlink()
    return packed


def as_one_object(path):
    header, *records = map(json.loads, path.read_text().splitlines())
    messages = list({record["id"]: record for record in records}.values())
    whole = path.with_suffix(".json")
    whole.write_text(json.dumps(header | {"messages": messages}, indent=2))
    path.unlink()
    return whole


@pytest.mark.parametrize("frames", [1, 3])
def test_a_compressed_rollout_reads_as_it_did_before(tmp_path, frames):
    path = write_transcript(tmp_path / "s.jsonl", CONVERSATION, "codex").path
    expected = inspect(path), content(path, "codex")
    packed = compress(path, frames)
    assert (inspect(packed), content(packed, "codex")) == expected


@pytest.mark.parametrize("host", JSONL_HOSTS)
def test_any_hosts_transcript_is_learned_from_when_compressed(box, host):
    packed = compress(write_transcript(box.root / "old/s.jsonl", CONVERSATION, host).path)
    assert box.json("learn", packed.parent)["sessions"] == 1
    assert [(reading["host"], reading["session_id"]) for reading in box.signals("mood")] == [(host, "s")] * 2


@pytest.mark.parametrize(("host", "pack"), [*((host, compress) for host in JSONL_HOSTS), ("gemini-cli", as_one_object)])
def test_a_bookmark_in_another_form_gives_the_rest_of_a_full_read(tmp_path, host, pack):
    path = pack(write_transcript(tmp_path / "session-1.jsonl", CONVERSATION * 2, host).path)
    turns = list(read_turns(path, host))
    assert len(turns) == 4
    for at, turn in enumerate(turns):
        assert list(read_turns(path, host, turn.bookmark)) == turns[at:]


def test_a_rollout_counts_once_through_compression_and_resuming(box, home):
    session = write_transcript(box.home / ".codex/sessions/s.jsonl", CONVERSATION * 3, "codex")
    plain = session.path.read_bytes()
    box.run("learn")
    stored = box.signals("mood"), box.signals("ratings")
    packed = compress(session.path)
    box.run("learn")

    assert (box.signals("mood"), box.signals("ratings")) == stored
    with open_store(home) as store:
        ((path, cursor),) = load_cursors(store).items()
    assert path == str(packed)
    assert len(list(sendable_turns(cursor, Tombstones()))) == len(stored[0]) == 6

    session.path.write_bytes(plain)
    session.append(exchange("Add another"))
    box.run("learn")
    assert len(box.signals("mood")) == 7
    with open_store(home) as store:
        assert list(load_cursors(store)) == [str(session.path)]


@pytest.mark.parametrize("tail", [b"", b"\xff" * 200_000], ids=["cut", "corrupt"])
def test_damaged_compressed_data_costs_only_what_follows_it(tmp_path, tail):
    noise = random.Random(0).randbytes(20_000).hex()
    path = write_transcript(tmp_path / "s.jsonl", [exchange("Go", shell("cat", noise))] * 20, "codex").path
    expected, omissions = content(path, "codex"), Omissions()
    packed = compress(path, frames=4)
    packed.write_bytes(packed.read_bytes()[: packed.stat().st_size * 5 // 8] + tail)

    assert content(packed, "codex", omissions)[:9] == expected[:9]
    assert omissions.bad_lines


@pytest.mark.parametrize("damage", [lambda data: data[:40], lambda data: b"not compressed", lambda data: b""])
def test_a_rollout_that_cannot_be_unpacked_is_named_and_the_rest_are_read(box, damage):
    folder = box.home / ".codex/sessions"
    bad, _ = (compress(write_transcript(folder / f"{name}.jsonl", CONVERSATION, "codex").path) for name in "ab")
    bad.write_bytes(damage(bad.read_bytes()))
    done = box.run("learn", expect=None)
    assert "a.jsonl.zst: its compressed data is cut short or damaged" in " ".join((done.stdout + done.stderr).split())
    assert [reading["session_id"] for reading in box.signals("mood")] == ["b", "b"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_chat_in_one_object_reads_like_its_log(tmp_path, encoding):
    path = write_transcript(tmp_path / "session-1.jsonl", CONVERSATION, "gemini-cli").path
    expected = inspect(path), content(path, "gemini-cli")
    whole = as_one_object(path)
    whole.write_text(whole.read_text(), encoding)
    assert (inspect(whole), content(whole, "gemini-cli")) == expected


def test_a_cut_chat_keeps_its_whole_messages(tmp_path):
    whole = as_one_object(write_transcript(tmp_path / "session-1.jsonl", CONVERSATION, "gemini-cli").path)
    whole.write_bytes(whole.read_bytes()[:-40])
    omissions = Omissions()
    assert [turn.reply for turn in content(whole, "gemini-cli", omissions)] == ["Added it.", ""]
    assert len(omissions.bad_lines) == 1


def test_a_chat_that_was_resumed_as_a_log_is_found_once_and_other_json_never(tmp_path):
    names = ["session-1.json", "session-1.jsonl", "session-2.json", "logs.json", "checkpoint-a.json"]
    put(tmp_path, dict.fromkeys(names, "{}"))
    assert [found.path for found in find_transcripts(tmp_path)] == [str(tmp_path / name) for name in names[1:3]]


def test_a_chat_in_a_hashed_folder_is_placed_by_the_clients_list(tmp_path):
    hashed = hashlib.sha256(b"/work/shop").hexdigest()
    chat = {"sessionId": "s", "projectHash": hashed, "messages": []}
    projects = {"projects": {"/work/other": "other", "/work/shop": "shop"}}
    put(tmp_path, {f"tmp/{hashed}/chats/session-1.json": json.dumps(chat), "projects.json": json.dumps(projects)})
    assert inspect(tmp_path / f"tmp/{hashed}/chats/session-1.json").cwd == "/work/shop"


@pytest.mark.parametrize("bare", [True, False])
def test_a_rollout_with_no_events_is_read_from_its_items(tmp_path, bare):
    def message(role, text):
        return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}

    header = {"id": "old", "timestamp": "2025-08-20T13:20:47Z", "instructions": None}
    output = json.dumps({"output": "1 failed", "metadata": {"exit_code": 1}})
    items = [
        message("user", "<user_instructions>\nNever use npm.\n</user_instructions>"),
        message("user", "<environment_context>\n  <cwd>/work/shop</cwd>\n</environment_context>"),
        message("user", "Fix it"),
        {"type": "function_call", "name": "shell", "call_id": "c", "arguments": '{"command": ["pytest"]}'},
        {"type": "function_call_output", "call_id": "c", "output": output},
        message("assistant", "Fixed."),
        message("user", "still fails"),
        message("assistant", "Sorry."),
    ]
    records = [header, {"record_type": "state"}, *items]
    if not bare:
        kinds = [("session_meta", header), *(("response_item", item) for item in items)]
        records = [{"type": kind, "timestamp": header["timestamp"], "payload": payload} for kind, payload in kinds]
    path = tmp_path / "rollout.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))

    first, second = read_turns(path, "codex")

    assert (inspect(path).session_id, inspect(path).cwd) == ("old", "/work/shop")
    assert [message.text for message in (*first.messages, *second.messages)] == ["Fix it", "still fails"]
    assert [(step.command, step.ok) for step in first.steps] == [("pytest", False)]
    assert (first.reply, first.complete, second.timestamp.date().isoformat()) == ("Fixed.", True, "2025-08-20")
    assert list(read_turns(path, "codex", second.bookmark)) == [second]
