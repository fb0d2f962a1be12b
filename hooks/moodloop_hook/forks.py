"""Which session a fork was made from. The hook and the catch-up both ask here, so that a pause carries over."""

import os

from moodloop_hook.client import client_process
from moodloop_hook.events import Event
from moodloop_hook.quick_json import Object, parse_object, text_at

_NO_FORK = ("", "")
_IMPORTED = "Imported session from "
_COPYING_SECONDS = 2


def fork_of(host: str, transcript: str, session_id: str) -> tuple[str, str]:
    """The other session's id and the time of the fork, in ISO form. Either is empty where it is not on disk."""
    try:
        return _FINDERS[host](transcript, session_id) if os.path.isfile(transcript) else _NO_FORK
    except (OSError, ValueError):
        return _NO_FORK


def parents_of(event: Event) -> list[str]:
    """What may be the id of the origin of a fork that is starting now, whose transcript may not be written yet."""
    if path := text_at(event.payload, "parent_session"):
        return [_pi_session_id(path)]
    parent, _ = fork_of(event.host, event.transcript, event.session_id)
    return [parent] if parent else [word.rpartition("=")[2] for word in client_process()[0]]  # as in `--resume ID`


def first_record(path: str) -> Object:
    with open(path, "rb") as file:
        return parse_object(file.readline()) or {}


def _claude_code(transcript: str, session_id: str) -> tuple[str, str]:
    """`/branch` marks every record that it copies. After `--fork-session`, only the replies name their session."""
    parent = ""
    with open(transcript, "rb") as file:
        for line in file:
            if b'"forkedFrom"' in line or b'"requestSessionId"' in line:
                record = parse_object(line)
                owner = text_at(record, "forkedFrom", "sessionId") or text_at(record, "requestSessionId")
                if owner == session_id:
                    return parent, text_at(record, "timestamp")
                parent = owner or parent
    return parent, ""


def _codex(transcript: str, _: str) -> tuple[str, str]:
    header = first_record(transcript)
    return text_at(header, "payload", "forked_from_id"), text_at(header, "timestamp")


def _pi(transcript: str, _: str) -> tuple[str, str]:
    header = first_record(transcript)
    return _pi_session_id(text_at(header, "parentSession")), text_at(header, "timestamp")


def _pi_session_id(path: str) -> str:
    """From the file's header, or from its name if it is gone or was never written."""
    named = os.path.basename(path).removesuffix(".jsonl").partition("_")[2]
    return text_at(first_record(path), "id") if os.path.isfile(path) else named


def _gemini_cli(transcript: str, _: str) -> tuple[str, str]:
    """`/chat resume TAG` and `--session-file` copy a conversation, and neither keeps the id of its session."""
    with open(transcript, "rb") as file:
        lines = file.readlines()
    # Loading a checkpoint replaces the history. Only the log of what was typed tells it from a compression.
    stamps = (parse_object(lines[at - 1]) for at, line in enumerate(lines) if b'"removeIds"' in line)
    replaced = [when for stamp in stamps if (when := text_at(stamp, "$set", "lastUpdated"))]
    chats = os.path.dirname(transcript)
    for tag, when in reversed(_checkpoints_loaded(chats, replaced)):
        if parent := _saver_of(chats, tag, when):
            return parent, when
    opening = parse_object(b"".join(lines[1:2]))
    source = text_at(opening, "content").partition(_IMPORTED)[2] if text_at(opening, "type") == "info" else ""
    if os.path.isfile(source):
        return text_at(first_record(source), "sessionId"), text_at(opening, "timestamp")
    return _NO_FORK


def _checkpoints_loaded(chats: str, times: list[str]) -> list[tuple[str, str]]:
    """The tag and the time of each load that was typed just before one of these times."""
    log = os.path.join(chats, "../logs.json")
    if not (times and os.path.isfile(log)):
        return []
    from datetime import datetime

    with open(log, "rb") as file:
        entries = (parse_object(b'{"entries":' + file.read() + b"}") or {}).get("entries") or []
    loaded = []
    for entry in entries:
        match text_at(entry, "message").split(maxsplit=2):
            case ["/chat" | "/resume", "resume" | "load", tag]:
                typed = datetime.fromisoformat(text_at(entry, "timestamp"))
                gaps = ((datetime.fromisoformat(when) - typed).total_seconds() for when in times)
                if any(0 <= gap < _COPYING_SECONDS for gap in gaps):
                    loaded.append((tag.strip(), entry["timestamp"]))
    return loaded


def _saver_of(chats: str, tag: str, before: str) -> str:
    """The session that last saved a checkpoint under this tag."""
    saves = [("", "")]
    for path in (entry.path for entry in os.scandir(chats) if entry.is_file()):
        with open(path, "rb") as file:
            notes = [parse_object(line) for line in file if b"checkpoint saved with tag" in line]
        times = (text_at(note, "timestamp") for note in notes if text_at(note, "content").endswith(f"tag: {tag}."))
        saves += [(when, text_at(first_record(path), "sessionId")) for when in times if when <= before]
    return max(saves)[1]


_FINDERS = {"claude-code": _claude_code, "codex": _codex, "pi": _pi, "gemini-cli": _gemini_cli}
