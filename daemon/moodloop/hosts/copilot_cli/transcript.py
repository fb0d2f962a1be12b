"""Copilot CLI: a log of events, among which are its subagents'. A rewind cuts the file short."""

import re
from pathlib import Path
from typing import Any

import msgspec

from moodloop.hosts.copilot_cli import HOST
from moodloop.read.jsonl import JsonlReader
from moodloop.read.parser import Parser
from moodloop.read.steps import patch_steps, tool_steps
from moodloop.read.turns import Step, Tool
from moodloop.read.values import digest, mapping, mappings, string, unwrapped
from moodloop_hook.delivery import SEND_BACK
from moodloop_hook.hosts.copilot_cli import ANSWER_STAND_IN, COMMAND_STAND_IN, shell_result

_TOOLS: dict[str, Tool] = {"bash": "shell", "view": "read", "create": "write", "edit": "edit", "str_replace": "edit"}
_HEADLESS = "You are running in non-interactive mode"  # near the start of the system prompt, and nowhere else
_REJECTED = "The user rejected this tool call."
_HOOKS_CONTEXT = re.compile(r'\n\nTool "[^"\n]*" succeeded\. Additional guidance from postToolUse hooks:\n')
# What it shows in place of one of its own commands, before any arguments.
_LABEL = re.compile(r"\A(?:GitHub .*\n\n)?(?:(?:Security )?Review|Researching|Fleet deployed):?(?: analyzing .*)?")
_LONG_PASTE = re.compile(r"<pasted_content [^<>]*/>")
_STILL_RUNNING = re.compile(r"^<command [^\n]{0,80}?shellId: ([^\s>]+)", re.MULTILINE)


class Event(msgspec.Struct, gc=False, rename="camel"):
    type: str = ""
    id: str = ""
    timestamp: Any = None
    agent_id: str | None = None
    data: dict[str, Any] = {}


class CopilotParser(Parser):
    host = HOST.name
    record_types = frozenset({"session.start", "user.message", "assistant.message", "tool.execution_complete"})
    decoder = msgspec.json.Decoder(Event)

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool:
        return string(record.get("type")) in CopilotParser.record_types and "data" in record and "id" in record

    def reset(self) -> None:
        super().reset()
        self.opening: tuple[int, Event] | None = None  # the prompt and where it is, until the agent answers
        self.sent_back = ""  # why a hook would not let the turn end
        self.followed: dict[str, str] = {}  # a call that reads a running command -> the id of that one's shell

    def feed(self, record: Event) -> None:
        data = record.data
        if record.agent_id or data.get("parentToolCallId"):
            return
        self.now = record.timestamp
        if not self.context.session_id and self.name == "events":  # should the first line be lost
            self.context.session_id = self.path.parent.name
        match record.type:
            case "session.start":
                self.context.session_id = string(data.get("sessionId"))
                self.context.subagent = bool(data.get("detachedFromSpawningParentSessionId"))
                self.move(mapping(data.get("context")))
            case "session.resume" | "session.context_changed":
                self.move(mapping(data.get("context", data)))
            case "system.message":
                self.set_headless(_HEADLESS in string(data.get("content"))[:300])
            case "user.message" if data.get("transformedContent") != COMMAND_STAND_IN:
                self.prompt(record)
            case "assistant.message" if data.get("content") != ANSWER_STAND_IN:
                self.reply(record.id, data)
            case "tool.execution_complete":
                self.outcome(string(data.get("toolCallId")), data)
            case _:
                self.news(record, data)

    def news(self, record: Event, data: dict[str, Any]) -> None:
        """Takes the rarer records that bear on the turn."""
        match record.type:
            case "system.notification" if isinstance(status := mapping(data.get("kind")).get("exitCode"), int):
                self.background_result(string(data["kind"].get("shellId")), "", status == 0)
            case "permission.completed" if mapping(data.get("result")).get("kind") == "cancelled":
                self.refuse(self.calls.get(string(data.get("toolCallId")), []), by_person=True)
            case "human_response.recorded" if data.get("actor") == "human_response":
                self.answer(mapping(data.get("response")))
            case "hook.end" if data.get("hookType") == "agentStop":
                self.sent_back = string(mapping(data.get("output")).get("reason")).strip()
            case "session.task_complete":  # how a turn ends in autopilot
                self.say(string(data.get("summary")), record.id, continued=True)
                self.finish()
            case "abort" | "session.error" if self.turn and not self.turn.complete:
                self.finish(interrupted=record.type == "abort")

    def move(self, place: dict[str, Any]) -> None:
        if cwd := string(place.get("cwd")):
            parts = string(place.get("repositoryHost")), string(place.get("repository"))
            is_known = all(parts) and place.get("hostType") == "github"  # any other's name is not its path
            self.context.cwd, self.context.remote = cwd, f"https://{'/'.join(parts)}" if is_known else ""

    def set_headless(self, headless: bool) -> None:
        """The system prompt is written after the first prompt of a run, whose turn must then begin again."""
        has_changed, self.context.headless = headless != self.context.headless, headless
        if has_changed and self.turn and self.opening:
            self.machine_written.discard(self.turn.id)
            self.context.parent_id, self.turn = self.turn.parent_id, None
            self.offset, record = self.opening
            self.now = record.timestamp
            self.prompt(record)

    def prompt(self, record: Event) -> None:
        text, source = string(record.data.get("content")), string(record.data.get("source"))
        words = text if text in string(record.data.get("transformedContent", text)) else _LABEL.sub("", text)
        typed = unwrapped(_LONG_PASTE.sub("", words)) if source in ("", "user") else ""
        pictured = any(map(_is_picture, mappings(record.data.get("attachments"))))
        is_sent_back = text.startswith(SEND_BACK) or (self.sent_back and text.strip() == self.sent_back)
        if is_sent_back or record.data.get("isAutopilotContinuation") or source.startswith(("skill", "system")):
            self.working(record.id)
        elif self.turn and record.data.get("delivery") == "steering":
            self.aside(typed, pictured, text)
        else:
            self.begin(record.id or digest(self.context.session_id, self.offset), text, typed, pictured)
            self.opening = self.offset, record
        self.sent_back = ""

    def reply(self, record_id: str, data: dict[str, Any]) -> None:
        self.working(record_id, string(data.get("model")))
        self.opening = None
        self.say(string(data.get("content")), record_id)
        requests = mappings(data.get("toolRequests"))
        for request in requests:
            call_id, name, arguments = string(request.get("toolCallId")), request.get("name"), request.get("arguments")
            if name == "read_bash":
                self.followed[call_id] = string(mapping(arguments).get("shellId"))
            elif name != "task_complete":
                self.call(call_id, string(name), _steps(string(name), arguments))
        chunk = data.get("chunkIndex")
        if not (requests or (isinstance(chunk, int) and chunk + 1 != data.get("chunkCount"))):
            self.finish()

    def outcome(self, call_id: str, data: dict[str, Any]) -> None:
        error = mapping(data.get("error"))
        text = string(error.get("message") or mapping(data.get("result")).get("content"))
        text, steps = _HOOKS_CONTEXT.split(text, 1)[0], self.calls.get(call_id, [])
        ok: bool | None = bool(data.get("success"))
        if ok and (call_id in self.followed or (steps and steps[0].tool == "shell")):
            text, ok = shell_result(text)
            if isinstance(status := mapping(data.get("shellExecution")).get("exitCode"), int):
                ok = status == 0
            if step := self.background.get(shell := self.followed.get(call_id, "")):
                earlier = step.output.strip()  # which a read may repeat, or leave out
                self.background_result(shell, f"{earlier}\n{text.strip().removeprefix(earlier).strip()}".strip(), ok)
            elif ok is None and steps and (running := _STILL_RUNNING.search(text)):
                self.background[running[1]], text = steps[0], text[: running.start()]
        self.result(call_id, text, ok)
        if error.get("code") in ("denied", "rejected"):
            self.refuse(steps, by_person=text.startswith(_REJECTED))
            if text.startswith(_REJECTED):
                self.aside(text.partition("User feedback:")[2].strip())
        self.calls.pop(call_id, None)  # some providers number their calls afresh each time

    def answer(self, response: dict[str, Any]) -> None:
        """Takes what the person typed into the agent's form, but not the choices that it offered."""
        form = msgspec.json.encode(response.get("requestedSchema"))
        answers = mapping(response.get("content")).values()
        self.answered((each for each in answers if msgspec.json.encode(each) not in form), None)


def _is_picture(attachment: dict[str, Any]) -> bool:
    name = string(attachment.get("path")).lower()
    return string(attachment.get("mimeType")).startswith("image/") or name.endswith((".png", ".jpg", ".jpeg"))


def _steps(name: str, given: object) -> list[Step]:
    arguments = mapping(given)
    if name == "apply_patch":
        return patch_steps(string(given) or string(arguments.get("input")))
    if name == "str_replace_editor":  # one tool for `view`, `create` and `str_replace`
        name = string(arguments.get("command"))
    tool, path = _TOOLS.get(name, "other"), string(arguments.get("path"))
    return tool_steps(tool, path, arguments | {"content": arguments.get("file_text")}, "old_str", "new_str")


def _folders() -> list[Path]:
    return [HOST.folder() / "session-state"]


READER = JsonlReader(CopilotParser, _folders)
