"""Pi: a header, then entries that form a tree. Version 1 was a plain list, with no ids."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Any

import msgspec

from moodloop.base.home import chosen_folder
from moodloop.read.reader import Reader
from moodloop.read.turns import Step
from moodloop.read.values import digest, mapping, mappings, moment, string, unwrapped

# Text typed mid-turn is written straight after a tool's result. After a longer gap, Pi was closed in between.
_STEERING_GAP = timedelta(seconds=10)


class Part(msgspec.Struct, gc=False):
    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str | None = None
    arguments: Any = None


class Body(msgspec.Struct, gc=False, rename="camel"):
    role: str = ""
    content: str | list[Part] | None = None
    timestamp: Any = None
    model: str | None = None
    stop_reason: str | None = None
    tool_call_id: str | None = None
    is_error: bool | None = None


class Record(msgspec.Struct, gc=False, rename="camel"):
    type: str = ""
    id: str | None = None
    parent_id: str | None = ""  # null at a root of the tree; absent in version 1
    timestamp: Any = None
    cwd: str | None = None
    message: Body | None = None


class Pi(Reader[Record]):
    host = "pi"
    record_types = frozenset({"session", "message"})
    decoder = msgspec.json.Decoder(Record)

    @staticmethod
    def folders() -> list[Path]:
        folders = [chosen_folder("PI_CODING_AGENT_DIR", "~/.pi/agent") / "sessions"]
        if chosen := os.environ.get("PI_CODING_AGENT_SESSION_DIR"):
            folders.append(Path(chosen).expanduser())
        return folders

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool:
        if record.get("type") == "session":
            return "cwd" in record and "id" in record
        return record.get("type") == "message" and "timestamp" in record and "role" in mapping(record.get("message"))

    def reset(self) -> None:
        super().reset()
        self.between_calls = False

    def feed(self, record: Record) -> None:
        if record.type == "session":
            self.context.session_id, self.context.cwd = record.id or "", record.cwd or ""
            return
        if record.parent_id:
            self.follow(record.parent_id)
        elif record.parent_id is None:
            self.context.parent_id = ""
        if record.type == "message" and record.message:
            self.now = record.timestamp or record.message.timestamp
            self.message(record.id or "", record.message)
        if record.id:
            self.remember(record.id)

    def message(self, entry_id: str, body: Body) -> None:
        parts = [Part("text", body.content)] if isinstance(body.content, str) else body.content or []
        text = "\n".join(part.text for part in parts if part.text)
        if body.role == "user":
            pictured = any(part.type == "image" for part in parts)
            if self.is_steering():
                self.aside(_typed(text), pictured)
            else:  # eight hex digits are unique only within a file
                self.begin(digest(entry_id, body.timestamp or self.now, text), text, _typed(text), pictured)
        elif body.role == "assistant":
            self.working("" if self.turn else digest(entry_id, self.now), body.model)
            self.say(text, entry_id)
            calls = [part for part in parts if part.type == "toolCall"]
            for call in calls:
                self.call(call.id or "", call.name or "", _steps(call.name, mapping(call.arguments)))
            self.between_calls = False
            if not calls or body.stop_reason in ("aborted", "error"):
                self.finish(interrupted=body.stop_reason == "aborted")
        elif body.role == "toolResult":
            self.result(body.tool_call_id or "", text, not body.is_error)
            self.calls.pop(body.tool_call_id or "", None)  # some providers number their calls afresh each time
            self.between_calls = True

    def is_steering(self) -> bool:
        on_this_branch = self.turn is not None and self.turn.id == self.context.parent_id
        return on_this_branch and self.between_calls and moment(self.now) - moment(self.last_time) < _STEERING_GAP


def _typed(text: str) -> str:
    """Without the skill or the files that Pi expands in front of the person's words."""
    for tag in ("skill", "file"):
        if text.startswith(f'<{tag} name="'):
            text = text.rpartition(f"</{tag}>")[2]
    return unwrapped(text)


def _steps(name: str | None, arguments: dict[str, Any]) -> list[Step]:
    path = string(arguments.get("path"))
    match name:
        case "bash" | "powershell":
            return [Step("shell", command=string(arguments.get("command")))]
        case "read":
            return [Step("read", path=path)]
        case "write":
            return [Step("write", path=path, new=string(arguments.get("content")))]
        case "edit":
            return [
                Step("edit", path=path, old=string(edit.get("oldText")), new=string(edit.get("newText")))
                for edit in mappings(arguments.get("edits")) or [arguments]
            ]
    return [Step("other", path=path)]
