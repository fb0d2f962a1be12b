"""Pi's sessions are found wherever its settings put them."""

import json

import pytest

from support.files import put
from support.transcripts import exchange, write_transcript

NAME = "2026-03-01T09-00-00-000Z_a.jsonl"
GLOBAL, PROJECT = ".pi/agent/settings.json", "shop/.pi/settings.json"


def sessions_learnt(box, **options):
    box.run("learn", expect=None, **options)
    return {reading["session_id"] for reading in box.signals("mood")}


def keep_session(box, settings, value, folder):
    put(box.home, {settings: json.dumps({"sessionDir": value})})
    write_transcript(box.home / folder / NAME, [exchange("Go")], "pi", session_id="moved")


@pytest.mark.parametrize(
    ("settings", "value", "folder"),
    [(GLOBAL, "~/chats", "chats"), (GLOBAL, ".pi/chats", "shop/.pi/chats"), (PROJECT, "../chats", "chats")],
)
def test_the_setting_is_followed(box, settings, value, folder):
    keep_session(box, settings, value, folder)
    assert sessions_learnt(box) == {"moved"}


def test_the_variable_is_followed_beside_the_setting(box):
    keep_session(box, GLOBAL, "~/chats", "chats")
    write_transcript(box.home / "other/b.jsonl", [exchange("Go")], "pi")
    assert sessions_learnt(box, env={"PI_CODING_AGENT_SESSION_DIR": "~/other"}) == {"moved", "b"}


@pytest.mark.parametrize("known_by", ["trust", "an earlier session"])
def test_a_projects_setting_is_found_from_elsewhere(box, known_by):
    keep_session(box, PROJECT, "chats", "shop/chats")
    if known_by == "trust":
        put(box.home, {".pi/agent/trust.json": json.dumps({str(box.project): True})})
    else:
        write_transcript(box.home / ".pi/agent/sessions/--shop--" / NAME, host="pi", cwd=box.project)
    assert sessions_learnt(box, cwd=box.root) == {"moved"}


@pytest.mark.parametrize("value", ["~", 7, "a\0b", "~\0"])
def test_a_setting_that_names_no_folder_of_sessions_is_passed_over(box, value):
    keep_session(box, PROJECT, value, "deep/down")
    write_transcript(box.home / ".pi/agent/sessions/--shop--/b.jsonl", [exchange("Go")], "pi")
    assert sessions_learnt(box) == {"b"}
