"""Gemini CLI: a change log, in which a message is written again each time one of its calls progresses.

Compressing a chat writes a summary in the person's role, then the messages that it keeps under new ids, and only then
a patch that removes the old ones. A prompt is therefore held back until the next record shows whether it is a copy.
"""

import hashlib
import json
import re
from contextlib import suppress
from datetime import timedelta
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from moodloop.hosts.gemini_cli import HOST
from moodloop.read.jsonl import JsonlReader, Lines
from moodloop.read.parser import Parser
from moodloop.read.steps import tool_steps
from moodloop.read.turns import Tool
from moodloop.read.values import has_image, inside, json_object, mapping, mappings, moment, string, text_of, unwrapped
from moodloop.text.decoding import decode
from moodloop_hook.delivery import SEND_BACK

_TOOLS: dict[str, Tool] = {"run_shell_command": "shell", "read_file": "read", "write_file": "write", "replace": "edit"}
_WORKSPACE = re.compile(r"\*\*Workspace Directories:\*\*\s+- (.+)")
_EXIT_CODE = re.compile(r"^Exit Code: (-?\d+)$", re.MULTILINE)
_PROCESS_GROUP = re.compile(r"\nProcess Group PGID: \S+$")
_IN_BACKGROUND = ("Command is running in background", "Command moved to background")
_DENIALS = (
    *("Tool execution blocked", "Tool execution denied", "Tool execution for ", "Agent execution stopped by hook"),
    *("Path not in workspace", "Command injection detected", "Command rejected"),
)
_FILE_NAME = re.compile(r"session-.*-(\w{8})\.jsonl")  # it ends in the start of the session's id
_RETRY_GAP = timedelta(seconds=3)
_REFERENCED_FILES = "--- Content from referenced files ---"
_STEERING = ("User steering update:", "User hints:")  # text typed mid-turn, with instructions around it
_WRITTEN_BY_THE_CLIENT = (
    "System: ",
    "This is the Gemini CLI. We are setting up",
    "I ran the following shell command:",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "Background execution update:",
    *_STEERING,
)
_INIT_PROMPT = "You are an AI agent that brings the power of Gemini"
_END_OF_MESSAGE = "\n    }"  # as the client indents them in a chat that is one object


class Display(msgspec.Struct, gc=False, rename="camel"):
    original_content: Any = None


class GeminiCall(msgspec.Struct, gc=False, rename="camel"):
    id: str = ""
    name: str = ""
    args: Any = None
    status: str | None = None
    result: Any = None
    result_display: Display | str | list[msgspec.Raw] | None = None


class GeminiRecord(msgspec.Struct, gc=False, rename="camel"):
    type: str = ""
    id: str = ""
    timestamp: Any = None
    content: Any = None
    display_content: Any = None
    model: str | None = None
    tool_calls: list[GeminiCall] | None = None
    session_id: str | None = None
    project_hash: Any = None
    kind: str | None = None
    patch: msgspec.Raw = msgspec.field(default=msgspec.Raw(), name="$patch")
    rewind_to: str | None = msgspec.field(default=None, name="$rewindTo")


class WaitingPrompt(NamedTuple):
    record: GeminiRecord
    offset: int
    text: str


class GeminiCliParser(Parser):
    host = HOST.name
    record_types = frozenset({"user", "gemini"})
    decoder = msgspec.json.Decoder(GeminiRecord)

    waiting: WaitingPrompt | None = None
    copying = False

    @cached_property
    def copies(self) -> list[str]:
        """The ids of the prompts that are being copied, in order."""
        return []

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool:
        is_message = record.get("type") in ("user", "gemini") and {"id", "timestamp", "content"} <= record.keys()
        return is_message or {"sessionId", "projectHash"} <= record.keys()

    def reset(self) -> None:
        super().reset()
        self.spoken: set[str] = set()

    def feed(self, record: GeminiRecord) -> None:
        if _is_from_history(record):
            self.copying |= self.waiting is not None
            self.settle(is_copy=True)
            self.remember(record.id)
            return
        if record.type in ("user", "gemini", "info") or record.patch or record.rewind_to:
            if self.waiting and record.id and record.id == self.waiting.record.id:
                return
            self.settle(is_copy=self.copying and (record.type == "user" or bool(record.patch)))
            self.copying &= record.type == "user"
            if not self.copying:
                self.place_copies()
        self.now = record.timestamp
        if record.type == "user" and not self.context.session_id:
            self.context.session_id = _session_beside(self.path)
            self.context.cwd = _project_root(self.path, "")
        if record.session_id:
            self.context.session_id, self.context.subagent = record.session_id, record.kind == "subagent"
            self.context.cwd = self.context.cwd or _project_root(self.path, string(record.project_hash))
        elif record.rewind_to:
            self.follow(record.rewind_to)
        elif record.type == "user" and not (record.id and self.turn and record.id == self.turn.id):
            self.user(record)
        elif record.type == "gemini":
            self.agent(record)
        elif record.type == "info" and text_of(record.content).startswith("Request cancelled"):
            self.finish(interrupted=True)

    def end_of_file(self, cut: bool) -> None:
        self.settle(is_copy=False)
        self.close()

    def settle(self, is_copy: bool) -> None:
        """Starts the turn of the prompt that was held back, or drops it."""
        if not (held := self.waiting):
            return
        self.waiting = None
        turn_id = held.record.id or f"{self.context.session_id}:{held.offset}"
        if is_copy:
            self.machine_written.add(turn_id)
            self.copies.append(turn_id)
            return
        self.now = held.record.timestamp
        typed = "" if held.text.startswith(_INIT_PROMPT) else held.text
        self.begin(turn_id, held.text, typed, has_image(held.record.content)).bookmark.offset = held.offset

    def place_copies(self) -> None:
        """Ties each copy to the turn that it repeats, if that is in sight, since a rewind names the copy."""
        turn_id: str | None = self.context.parent_id
        while self.copies:
            copy, turn_id = self.copies.pop(), self.turn_of.get(turn_id or "")
            if turn_id is None:
                self.turn_of.pop(copy, None)
            else:
                self.turn_of[copy] = turn_id

    def user(self, record: GeminiRecord) -> None:
        self.remember(record.id)  # before its turn begins, since a rewind drops the message that it names
        text = text_of(record.content)
        if text.startswith("<session_context>") and (workspace := _WORKSPACE.search(text)):
            self.context.cwd = self.context.cwd or workspace[1].strip()
        if text.startswith(_STEERING):
            self.aside(inside(text, "user_input"))
        typed = unwrapped((text_of(record.display_content) or text).partition(_REFERENCED_FILES)[0])
        if typed.startswith(SEND_BACK) and self.turn:
            self.turn.complete = False
            self.machine_written.add(record.id)
        elif typed and not _is_automatic(record, typed) and not self.is_retry(record):
            self.waiting = WaitingPrompt(record, self.offset, typed)
        elif typed:
            self.machine_written.add(record.id)

    def is_retry(self, record: GeminiRecord) -> bool:
        """Whether a hook sent this prompt: it comes at once, with context, and lacks the copy kept of typed text."""
        has_context = text_of(mappings(record.content)[1:][-1:]).startswith("<hook_context>")
        at_once = self.turn is not None and moment(self.now) - moment(self.last_time) < _RETRY_GAP
        return at_once and has_context and not record.display_content

    def agent(self, record: GeminiRecord) -> None:
        turn = self.working(record.id, record.model)
        self.context.parent_id = turn.id  # after a loop, the client rewinds past the prompt and tries it again
        self.remember(record.id)
        text = text_of(record.content)
        if text and record.id not in self.spoken:
            self.spoken.add(record.id)
            self.say(text, record.id)
        for call in record.tool_calls or []:
            arguments = mapping(call.args)
            path = string(arguments.get("file_path") or arguments.get("absolute_path"))
            self.call(call.id, call.name, tool_steps(_TOOLS.get(call.name, "other"), path, arguments))
            if call.status in ("success", "error", "cancelled"):
                self.tool_result(call)
        turn.complete = bool(turn.reply) and not record.tool_calls

    def tool_result(self, call: GeminiCall) -> None:
        responses = [mapping(mapping(part.get("functionResponse")).get("response")) for part in mappings(call.result)]
        output = "\n".join(string(response.get("output") or response.get("error")) for response in responses)
        output = output.partition("\n\n<hook_context>")[0]
        if output.startswith("<untrusted_context>"):
            output = inside(output, "untrusted_context")
        is_denied = output.startswith(_DENIALS)
        ok: bool | None = call.status == "success"
        if ok and call.name == "run_shell_command":  # the status tells only that the command was run
            output = _PROCESS_GROUP.sub("", output.removeprefix("Output: "))
            codes = _EXIT_CODE.findall(output[-500:])
            ok = None if output.startswith(_IN_BACKGROUND) else codes[-1:] in ([], ["0"])
        original = call.result_display.original_content if isinstance(call.result_display, Display) else None
        steps = self.result(call.id, output, ok, original)
        if call.status == "cancelled" and "User denied" in output:
            self.refuse(steps, by_person=True)
        elif is_denied:
            self.refuse(steps)


class ChatReader(JsonlReader):
    """Older versions save a chat as one JSON object. Newer ones resume it in a `.jsonl` of that name."""

    suffixes = (*JsonlReader.suffixes, ".json")

    def claims(self, name: str) -> bool:
        return super().claims(name) or fnmatch(name.lower(), "session-*.json")

    def lines(self, path: Path, offset: int = 0) -> Lines:
        if path.suffix.lower() == ".json" and (records := _chat_lines(decode(path.read_bytes(), "replace"))):
            yield from enumerate(records[offset:], offset)
        else:
            yield from super().lines(path, offset)


def _chat_lines(text: str) -> list[bytes]:
    """The header and the messages as lines, or as many as are whole. Nothing if the text is no chat."""
    if records := _records(text):
        return records
    records = _records(text.rpartition(_END_OF_MESSAGE)[0] + "}]}")
    return [*records, b""] if records else []


def _records(text: str) -> list[bytes]:
    with suppress(ValueError, RecursionError):
        chat = json.loads(text, strict=False)
        if isinstance(chat, dict) and isinstance(messages := chat.pop("messages", None), list):
            return [json.dumps(record).encode() + b"\n" for record in (chat, *messages)]
    return []


def _is_automatic(record: GeminiRecord, typed: str) -> bool:
    is_result = any("functionResponse" in part for part in mappings(record.content))
    is_nudge = text_of(record.content).startswith("System: ")  # it is displayed as the prompt that it follows
    return is_result or is_nudge or typed == "Please continue." or typed.startswith(_WRITTEN_BY_THE_CLIENT)


def _is_from_history(record: GeminiRecord) -> bool:
    """Whether it is a copy of an earlier reply. A new one names its model, and its text is a string."""
    is_bare = record.type == "gemini" and not record.model and not record.tool_calls
    return is_bare and any(part.get("text") or "functionCall" in part for part in mappings(record.content))


def _session_beside(transcript: Path) -> str:
    """The session of a file with no header, which a prompt goes into if it is sent while a resume is loading."""
    if named := _FILE_NAME.fullmatch(transcript.name):
        for other in transcript.parent.glob(f"session-*-{named[1]}.jsonl"):
            with suppress(OSError), other.open("rb") as file:
                if session_id := string(json_object(file.readline(10_000)).get("sessionId")):
                    return session_id
    return ""


def _project_root(transcript: Path, hashed: str) -> str:
    """The project's folder, from beside `chats` or from the client's list. The header holds only its hash."""
    project = transcript.parent.parent
    with suppress(OSError):
        return decode((project / ".project_root").read_bytes(), "replace").strip()
    with suppress(OSError):
        for folder in mapping(json_object((project.parent.parent / "projects.json").read_bytes()).get("projects")):
            if hashlib.sha256(folder.encode()).hexdigest() == hashed:
                return folder
    return ""


READER = ChatReader(GeminiCliParser, lambda: [HOST.folder() / "tmp"])
