"""What the adapters make of each host's edit tools."""

import json
import os

import pytest

from moodloop_hook.events import HookEvent
from moodloop_hook.hosts import load_adapter

PATCH = "*** Begin Patch\n*** Update File: a\n@@\n x\n-old\n+new\n*** Delete File: b\n*** End Patch"
SWAP, PI_SWAP = {"old_string": "old", "new_string": "new"}, {"oldText": "old", "newText": "new"}
NOTEBOOK = json.dumps({"cells": [{"id": "c0", "source": "x"}, {"id": "c1", "source": ["o", "ld"]}]})
CELL = {"notebook_path": "a", "cell_id": "c1", "new_source": "new"}
WRITES = {
    "claude-code": ("Write", {"file_path": "a", "content": "new\n"}),
    "codex": ("apply_patch", {"command": "*** Begin Patch\n*** Add File: a\n+new\n*** End Patch"}),
    "gemini-cli": ("write_file", {"file_path": "a", "content": "new\n"}),
    "pi": ("write", {"path": "a", "content": "new\n"}),
}


def call(host, tool, arguments, kind="tool", **fields):
    return load_adapter(host).read_call(HookEvent(host, kind, {"tool_name": tool, "tool_input": arguments, **fields}))


@pytest.mark.parametrize(
    ("host", "tool", "arguments", "places"),
    [
        ("claude-code", "Edit", {"file_path": "a", **SWAP}, 1),
        ("claude-code", "MultiEdit", {"file_path": "a", "edits": [SWAP, SWAP]}, 2),
        ("claude-code", "NotebookEdit", CELL, 1),
        ("claude-code", "NotebookEdit", CELL | {"cell_id": "cell-1"}, 1),
        ("gemini-cli", "replace", {"file_path": "a", **SWAP}, 1),
        ("pi", "edit", {"path": "@a", "edits": [PI_SWAP, PI_SWAP]}, 2),
        ("pi", "edit", {"path": "a", **PI_SWAP}, 1),
    ],
)
def test_an_edit_has_its_old_and_new_text(tmp_path, host, tool, arguments, places):
    (tmp_path / "a").write_text(NOTEBOOK)
    assert call(host, tool, arguments, "call", cwd=str(tmp_path)).edits == [("a", "old", "new")] * places


def test_a_patch_is_an_edit_for_each_place():
    assert call("codex", "apply_patch", {"command": PATCH}).edits == [("a", "x\nold", "x\nnew"), ("b", "", "")]


@pytest.mark.parametrize("host", WRITES)
def test_before_a_whole_file_is_written_its_old_text_comes_from_the_disk(tmp_path, host):
    def old_text():
        ((_, old, _),) = call(host, *WRITES[host], "call", cwd=str(tmp_path)).edits
        return old

    file = tmp_path / "a"
    assert old_text() == ""
    file.write_text("old\n")
    assert old_text() == "old\n"
    os.truncate(file, 2**30)
    assert old_text() == "new\n"  # too large to read, so no line is known to be added
    file.unlink()
    os.mkfifo(file)
    assert old_text() == ""


@pytest.mark.parametrize(
    ("host", "fields", "old"),
    [
        ("claude-code", {"tool_response": {"type": "update", "originalFile": "old\n"}}, "old\n"),
        ("claude-code", {"tool_response": {"type": "update", "originalFile": None}}, "new\n"),
        ("claude-code", {"tool_response": {"type": "create", "originalFile": None}}, ""),
        ("gemini-cli", {"tool_response": {"returnDisplay": {"originalContent": "old\n"}}}, "old\n"),
        ("pi", {"original": "old\n"}, "old\n"),
        ("pi", {"original": None}, "new\n"),
    ],
)
def test_afterwards_it_comes_from_the_host(host, fields, old):
    assert call(host, *WRITES[host], **fields).edits == [("a", old, "new\n")]


@pytest.mark.parametrize(
    ("host", "failure"),
    [
        ("claude-code", {"hook_event_name": "PostToolUseFailure"}),
        ("codex", {"tool_response": "Exit code: 1\nOutput:\nFailed to write file"}),
        ("gemini-cli", {"tool_response": {"error": {"message": "Permission denied"}}}),
        ("pi", {"is_error": True}),
    ],
)
def test_a_failed_edit_is_none(host, failure):
    assert call(host, *WRITES[host], **failure).edits == []


def test_a_command_has_its_own_folder():
    assert call("gemini-cli", "run_shell_command", {"command": "ls", "dir_path": "web"}, "call").cwd == "web"
