"""Pi: a header, then entries that form a tree. Version 1 was a plain list, with no ids."""

import re
from datetime import timedelta
from functools import cached_property
from typing import Any

import msgspec

from moodloop.hosts.pi import HOST
from moodloop.hosts.pi.settings import session_folders, templates
from moodloop.read.jsonl import JsonlReader
from moodloop.read.parser import Parser
from moodloop.read.steps import tool_steps
from moodloop.read.templates import as_command
from moodloop.read.turns import Step, Tool
from moodloop.read.values import digest, json_object, mapping, mappings, moment, string, unwrapped
from moodloop_hook.delivery import DENIAL

_TOOLS: dict[str, Tool] = {"bash": "shell", "powershell": "shell", "read": "read", "write": "write", "edit": "edit"}
# Text typed mid-turn is written straight after a tool's result. After a longer gap, Pi was closed in between.
_STEERING_GAP = timedelta(seconds=10)
# Pi does not mark a call that an extension blocked: the result is just the extension's reason.
_COMMAND_ENDED = re.compile(r"^Command (?:exited with code|timed out|aborted|terminated)", re.MULTILINE)
_BLOCKED = re.compile(r"[^\n]{0,200}\b(?:blocked|is protected|not allowed)\b", re.IGNORECASE)
_PRINTED = re.compile(r"^==> text \d+/\d+ <==\n", re.MULTILINE)


class Part(msgspec.Struct, gc=False):
    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str | None = None
    arguments: Any = None


class PiMessage(msgspec.Struct, gc=False, rename="camel"):
    role: str = ""
    content: str | list[Part] | None = None
    timestamp: Any = None
    model: str | None = None
    stop_reason: str | None = None
    tool_call_id: str | None = None
    is_error: bool | None = None
    duration_ms: Any = None  # in newer versions, for every call that ran
    nested_calls: Any = None


class PiRecord(msgspec.Struct, gc=False, rename="camel"):
    type: str = ""
    id: str | None = None
    parent_id: str | None = ""  # null at a root of the tree; absent in version 1
    timestamp: Any = None
    cwd: str | None = None
    message: PiMessage | None = None


class PiParser(Parser):
    host = HOST.name
    record_types = frozenset({"session", "message"})
    decoder = msgspec.json.Decoder(PiRecord)

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool:
        if record.get("type") == "session":
            return "cwd" in record and "id" in record
        return record.get("type") == "message" and "timestamp" in record and "role" in mapping(record.get("message"))

    @cached_property
    def templates(self) -> dict[str, str]:
        return templates(self.context.cwd)

    def reset(self) -> None:
        super().reset()
        self.between_calls = False

    def feed(self, record: PiRecord) -> None:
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

    def message(self, entry_id: str, body: PiMessage) -> None:
        parts = [Part("text", body.content)] if isinstance(body.content, str) else body.content or []
        text = "\n".join(part.text for part in parts if part.text)
        if body.role == "user":
            pictured = any(part.type == "image" for part in parts)
            typed = _typed(as_command(text, self.templates))
            if self.is_steering():
                self.aside(typed, pictured, _typed(text))
            else:  # eight hex digits are unique only within a file
                self.begin(digest(entry_id, body.timestamp or self.now, text), text, typed, pictured)
        elif body.role == "assistant":
            self.working("" if self.turn else digest(entry_id, self.now), body.model)
            self.say(text, entry_id)
            calls = [part for part in parts if part.type == "toolCall"]
            for call in calls:
                self.call(call.id or "", call.name or "", _steps(call.name or "", mapping(call.arguments)))
            self.between_calls = False
            if not calls or body.stop_reason in ("aborted", "error"):
                self.finish(interrupted=body.stop_reason == "aborted")
        elif body.role == "toolResult":
            # What an extension adds, such as a reminder, comes as a later part that begins with a blank line.
            own = parts[:1] + [part for part in parts[1:] if not string(part.text).startswith("\n\n")]
            text = "\n".join(part.text for part in own if part.text)
            steps = self.result(body.tool_call_id or "", text, not body.is_error)
            if body.is_error and steps and body.duration_ms is None and _is_denial(steps[0], text):
                self.refuse(steps)
            self.calls.pop(body.tool_call_id or "", None)  # some providers number their calls afresh each time
            self.nested(mappings(mapping(body.nested_calls).get("calls")), text)
            self.between_calls = True

    def nested(self, calls: list[dict[str, Any]], printed: str) -> None:
        """Takes the calls that a script made. Pi keeps their status and the start of an error, but no result."""
        made = [(call, _steps(string(call.get("name")), mapping(call.get("arguments")))) for call in calls]
        outputs = iter(_command_outputs(printed, [steps[0].tool for _, steps in made]) if made else ())
        for call, steps in made:
            output = next(outputs, "") if steps[0].tool == "shell" else ""
            error, status = string(call.get("error")), call.get("status")
            self.call("nested", string(call.get("name")), steps)
            ok = status == "ok" if status in ("ok", "error") else None
            self.result("nested", f"{error}\n{output}".strip(), ok)
            if error.startswith(DENIAL):
                self.refuse(steps)
            self.calls.pop("nested", None)

    def is_steering(self) -> bool:
        on_this_branch = self.turn is not None and self.turn.id == self.context.parent_id
        return on_this_branch and self.between_calls and moment(self.now) - moment(self.last_time) < _STEERING_GAP


def _is_denial(step: Step, error: str) -> bool:
    if step.tool == "shell":
        return not _COMMAND_ENDED.search(error)
    return error.startswith(DENIAL) or bool(_BLOCKED.match(error))


def _typed(text: str) -> str:
    """The person's words, without the skill or the files that Pi expands in front of them."""
    for tag in ("skill", "file"):
        if text.startswith(f'<{tag} name="'):
            text = text.rpartition(f"</{tag}>")[2]
    return unwrapped(text)


def _command_outputs(printed: str, tools: list[Tool]) -> list[str]:
    """What a script printed of each of its commands. Nothing, unless the pieces and the commands pair off."""
    pieces = [piece for piece in _PRINTED.split(printed.partition("\nOutput:\n")[2]) if piece.strip()]
    results = [string(result.get("output")) for result in map(json_object, pieces) if "exit_code" in result]
    if len(results) == tools.count("shell"):
        return results
    return pieces if len(pieces) == tools.count("shell") and {"read", "other"}.isdisjoint(tools) else []


def _steps(name: str, arguments: dict[str, Any]) -> list[Step]:
    return tool_steps(_TOOLS.get(name, "other"), string(arguments.get("path")), arguments, "oldText", "newText")


READER = JsonlReader(PiParser, session_folders)
