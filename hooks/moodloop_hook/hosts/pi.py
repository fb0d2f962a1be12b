"""Pi, as our extension in hooks/hosts/pi/ speaks for it. The payloads and answers are our own."""

import os

from moodloop_hook.events import PERSON, PROGRAM, SCHEDULE, SCRIPT, HookAnswer, HookEvent, ToolCall
from moodloop_hook.files import first_record, read_text
from moodloop_hook.hosts import Adapter, replacements, whole_write
from moodloop_hook.project import with_parents
from moodloop_hook.quick_json import Object, text_at


class PiAdapter(Adapter):
    EVENTS = (  # the extension subscribes for itself
        ("load", "load", None),
        ("session_start", "start", None),
        ("before_agent_start", "prompt", None),
        ("command", "prompt", None),
        ("input", "prompt", None),
        ("tool_call", "call", None),
        ("tool_result", "tool", None),
        ("before_end", "stop", None),
        ("agent_end", "stop", None),
        ("session_shutdown", "end", None),
    )
    TYPED_EVENT = "command"
    HIDES_TAG = True
    KEEPS_LABELS = True
    CONTEXT_FROM = "prompt"
    KEEPS_CONTEXT = False  # it goes into the system prompt, which is built anew for each prompt
    READING_WAIT_SECONDS = 20.0  # in the background: Pi itself does not wait for this answer
    OWN_VARIABLE = "PI_CODING_AGENT"

    def sender(self, event: HookEvent) -> str:
        mode = event.field("mode")
        if mode in ("tui", ""):
            return SCHEDULE if event.payload.get("typed") is False else PERSON  # another extension can send a command
        return PROGRAM if mode == "rpc" else SCRIPT

    def shows_typing(self, event: HookEvent) -> bool:
        # A Pi that has run since before an upgrade keeps an extension which does not tell, even after /reload.
        is_told = event.name != self.TYPED_EVENT or "typed" in event.payload
        return is_told and event.field("mode") == "tui"

    def reading_wait(self, event: HookEvent) -> float | None:
        return None if event.name == "before_end" else self.READING_WAIT_SECONDS  # Pi does wait for that one

    def read_call(self, event: HookEvent) -> ToolCall:
        tool, failed = event.field("tool_name"), bool(event.payload.get("is_error"))
        path, command = event.field("tool_input", "path").removeprefix("@"), event.field("tool_input", "command")
        if tool == "edit" and not failed:
            return ToolCall(edits=replacements(event, path, "oldText", "newText"))
        if tool == "write" and not failed:
            old = event.payload.get("original", "")
            return ToolCall(edits=[whole_write(event, path, event.field("tool_input", "content"), old)])
        if tool not in ("bash", "powershell"):
            return ToolCall()
        return ToolCall(command) if event.kind == "call" else ToolCall(command, event.field("output"), ok=not failed)

    def write_answer(self, event: HookEvent, answer: HookAnswer) -> Object | str:
        if event.kind == "load":
            return {"extension": _extension_file()}
        return {part: value for part, value in vars(answer).items() if value}

    def read_fork(self, transcript: str, session_id: str) -> tuple[str, str]:
        header = first_record(transcript)
        return _session_id(text_at(header, "parentSession")), text_at(header, "timestamp")

    def possible_parents(self, event: HookEvent) -> list[str]:
        return [_session_id(path)] if (path := event.field("parent_session")) else super().possible_parents(event)

    def recorded_instructions(self, event: HookEvent) -> str | None:
        return event.field("system_prompt") or None

    def expected_instructions(self, cwd: str) -> list[str]:
        # For a script that speaks as Pi. Pi itself sends its system prompt.
        names = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")
        choices = ([f"{folder}/{name}" for name in names] for folder in with_parents(cwd))
        return [read_text(next(filter(os.path.exists, files), "")) for files in choices]


def _extension_file() -> str:
    """Where the extension is: in the library's data in a wheel, or beside this package in a checkout."""
    root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    in_wheel = os.path.join(root, "moodloop/_data/hooks/hosts/pi/extension.mjs")
    return in_wheel if os.path.isfile(in_wheel) else os.path.join(root, "hosts/pi/extension.mjs")


def _session_id(path: str) -> str:
    """The id in the file's header, or in its name if it is gone or was never written."""
    named = os.path.basename(path).removesuffix(".jsonl").partition("_")[2]
    return text_at(first_record(path), "id") if os.path.isfile(path) else named


ADAPTER = PiAdapter()
