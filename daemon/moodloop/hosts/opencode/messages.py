"""Makes turns of a session's messages. Each request to the model is one message of the assistant's."""

import re
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from moodloop.hosts.opencode import HOST
from moodloop.hosts.opencode.settings import own_words, templates
from moodloop.read.parser import Parser
from moodloop.read.steps import patch_steps, tool_steps
from moodloop.read.turns import UNKNOWN_TIME, Step, Tool
from moodloop.read.values import digest, mapping, moment, string, unwrapped
from moodloop_hook.delivery import DENIAL, SEND_BACK
from moodloop_hook.reminders import HEADING

_TOOLS: dict[str, Tool] = {"bash": "shell", "read": "read", "write": "write", "edit": "edit"}
_BETWEEN_REQUESTS = timedelta(seconds=5)  # after a longer gap, OpenCode was closed in between
_QUOTED = re.compile(r'"((?:\\"|[^"])*+)"')  # as `opencode run` passes on an argument with a space in it
_OWN_COMMAND = "The following tool was executed by the user"
_REJECTED = "The user rejected permission"
_FEEDBACK = " with the following feedback: "
_ABORTED = "Tool execution aborted"


class Record(NamedTuple):
    id: str  # a fork gives its copy another
    time: Any
    info: dict[str, Any]
    parts: list[dict[str, Any]]


class OpenCodeParser(Parser):
    host = HOST.name
    is_scripted = False

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool:
        return False  # it writes no JSONL

    @cached_property
    def templates(self) -> dict[str, str]:
        return templates(self.context.cwd)

    def reset(self) -> None:
        super().reset()
        self.busy_until: datetime | None = UNKNOWN_TIME  # None while a request is running
        self.waiting: list[tuple[int, Record]] = []  # prompts, until it is clear whether that request was cut off
        self.errand = ""  # the message whose answer is not the agent's work
        self.will_repeat = False  # whether OpenCode sends the prompt again, after making room for it

    def feed(self, record: Record) -> None:
        role = record.info.get("role")
        if role == "user" and self.busy_until is None:
            self.waiting.append((self.offset, record))
        elif role == "user":
            self.user(record)
        elif role == "assistant":
            offset, self.busy_until = self.offset, self.busy_until or UNKNOWN_TIME
            for at, prompt in self.waiting:
                self.offset = at  # for its bookmark
                self.user(prompt)
            self.offset, self.waiting = offset, []
            if not record.info.get("summary") and record.info.get("parentID") != self.errand:
                self.assistant(record)

    def user(self, record: Record) -> None:
        """Takes a prompt. One with no text asks for a compaction, or its parts have yet to be written."""
        self.now = record.time
        whole = "\n".join(string(part.get("prompt")) or _text([part]) for part in record.parts).strip()
        written = _text([part for part in record.parts if not part.get("synthetic")])
        pictured = any(string(part.get("mime")).startswith("image/") for part in record.parts)
        is_repeat = self.will_repeat and self.turn is not None and whole.startswith(self.turn.prompt[:100])
        self.will_repeat = any(part.get("overflow") for part in record.parts)
        goes_on = any(mapping(part.get("metadata")).get("compaction_continue") for part in record.parts)
        if not written and whole == _OWN_COMMAND:
            self.errand = record.id
        elif (whole or pictured) and not (is_repeat or goes_on or (not written and whole.startswith(SEND_BACK))):
            quoted = _QUOTED.fullmatch(written) if " " in written else None
            typed = unwrapped(own_words(written, self.templates))
            if self.turn and moment(self.now) < (self.busy_until or UNKNOWN_TIME):
                self.aside(typed, pictured, written or whole)
                return
            self.context.headless = self.is_scripted or bool(quoted)
            prompt = quoted[1].replace('\\"', '"') if quoted else written or whole
            self.begin(digest(record.time, prompt), prompt, typed, pictured)

    def assistant(self, record: Record) -> None:
        info, self.now = record.info, record.time
        self.context.headless |= self.is_scripted
        turn = self.working(digest(record.time), string(info.get("modelID")))
        calls = [part for part in record.parts if part.get("type") == "tool"]
        is_stopped = False
        for part in record.parts:
            self.say(_text([part]), record.id, continued=turn.reply_id == record.id)
            if part.get("type") == "tool":
                is_stopped |= self.tool(string(part.get("tool")), mapping(part.get("state")))
        ended, error = mapping(info.get("time")).get("completed"), mapping(info.get("error"))
        self.now = self.last_time = ended or record.time
        is_last = error or is_stopped or not (calls or info.get("finish") in (None, "tool-calls", "unknown"))
        if error or (ended and is_last):
            self.finish(interrupted=error.get("name") == "MessageAbortedError")
        self.busy_until = UNKNOWN_TIME if turn.complete else moment(ended) + _BETWEEN_REQUESTS if ended else None

    def tool(self, name: str, state: dict[str, Any]) -> bool:
        """Takes a call with any result. Returns whether the person refused it in a way that ends the turn."""
        arguments, facts = mapping(state.get("input")), mapping(state.get("metadata"))
        error = string(state.get("error"))
        self.calls.clear()  # a part holds both the call and its result
        self.call("call", name, _steps(name, arguments))
        if state.get("status") == "completed":
            output = string(state.get("output")).partition(f"\n\n{HEADING}")[0]
            self.result("call", output, facts.get("exit") == 0 if name == "bash" else True)
            answers = facts.get("answers") if name == "question" else None
            for chosen in answers if isinstance(answers, list) else ():
                self.answered(chosen if isinstance(chosen, list) else (), arguments.get("questions"))
        elif error and error != _ABORTED:
            steps = self.result("call", error, False)
            # A command that ran counts as completed, whatever its exit status.
            if name == "bash" or error.startswith((_REJECTED, DENIAL, "The user has specified a rule")):
                self.refuse(steps, by_person=error.startswith(_REJECTED))
        if error.startswith(_REJECTED) and _FEEDBACK in error:
            self.aside(error.partition(_FEEDBACK)[2].strip())
            return False
        return error.startswith((_REJECTED, "The user dismissed"))


def _text(parts: list[dict[str, Any]]) -> str:
    shown = (part for part in parts if part.get("type") == "text" and not part.get("ignored"))
    return "\n".join(string(part.get("text")) for part in shown).strip()


def _steps(name: str, arguments: dict[str, Any]) -> list[Step]:
    if name == "apply_patch":
        return patch_steps(string(arguments.get("patchText")))
    arguments = arguments | {"dir_path": arguments.get("workdir")}
    return tool_steps(_TOOLS.get(name, "other"), string(arguments.get("filePath")), arguments, "oldString", "newString")
