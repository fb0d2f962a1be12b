"""Pi, as our extension in hooks/hosts/pi/ speaks for it."""

import os

from moodloop_hook.events import HookEvent, ToolCall
from moodloop_hook.files import first_record, read_text
from moodloop_hook.hosts import replacements, whole_write
from moodloop_hook.hosts.extension import ExtensionAdapter
from moodloop_hook.project import with_parents
from moodloop_hook.quick_json import text_at


class PiAdapter(ExtensionAdapter):
    OWN_VARIABLE = "PI_CODING_AGENT"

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

    def read_fork(self, transcript: str, session_id: str) -> tuple[str, str]:
        header = first_record(transcript)
        return _session_id(text_at(header, "parentSession")), text_at(header, "timestamp")

    def possible_parents(self, event: HookEvent) -> list[str]:
        return [_session_id(path)] if (path := event.field("parent_session")) else super().possible_parents(event)

    def expected_instructions(self, cwd: str) -> list[str]:
        # For a script that speaks as Pi. Pi itself sends its system prompt.
        names = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")
        choices = ([f"{folder}/{name}" for name in names] for folder in with_parents(cwd))
        return [read_text(next(filter(os.path.exists, files), "")) for files in choices]


def _session_id(path: str) -> str:
    """The id in the file's header, or in its name if it is gone or was never written."""
    named = os.path.basename(path).removesuffix(".jsonl").partition("_")[2]
    return text_at(first_record(path), "id") if os.path.isfile(path) else named


ADAPTER = PiAdapter()
