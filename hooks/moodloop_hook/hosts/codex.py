"""Codex. It parses answers strictly, and ignores the whole of one that has a field it does not expect."""

import os

from moodloop_hook.events import PERSON, SCHEDULE, SCRIPT, HookEvent, ToolCall
from moodloop_hook.files import first_record, map_file, read_text, record_at
from moodloop_hook.hosts import Adapter, patch_edits
from moodloop_hook.project import checkout_of, project_folders
from moodloop_hook.quick_json import Object, parse_object, text_at

INSTRUCTION_LIMIT_BYTES = 32_768  # for all of a project's instruction files together

_TAIL_BYTES = 256 * 1024
_HEADLESS_COMMANDS = ("exec", "e", "review", "mcp-server")
_SWITCHES = ("project_doc_", "project_root_markers", "untrusted")  # they change which instruction files are read


class CodexAdapter(Adapter):
    EVENTS = (
        ("SessionStart", "start", ""),
        ("UserPromptSubmit", "prompt", ""),
        ("SubagentStart", "subagent", ""),
        ("PreToolUse", "call", "Bash"),  # a command that keeps running gets no PostToolUse
        ("PostToolUse", "tool", "Bash|apply_patch"),
        ("Stop", "stop", ""),
        ("SessionEnd", "end", ""),
    )
    BLOCKING_EVENT = ("PreToolUse", "apply_patch")  # a group of its own, since a changed one loses its trust
    REMINDS_BEFORE_CALL = True
    OMITS_LONG_RESULTS = True
    SIGN = "$"
    OWN_VARIABLE = "CODEX_THREAD_ID"
    WORKTREE_DEPTH = 2  # a random name comes before the project's

    def sender(self, event: HookEvent) -> str:
        # The record that opens a turn names its trigger. The header tells only how the session was first started.
        tail = _tail(event.transcript)
        opening = record_at(tail, tail.rfind(b'"task_started"'))
        if trigger := text_at(opening, "payload", "turn_attribution", "turn_trigger"):
            return SCRIPT if trigger == "exec" else SCHEDULE if trigger.startswith(("queue", "automation")) else PERSON
        # An older version, or `--ephemeral`, which leaves no transcript.
        from moodloop_hook.processes import client_process

        words, _ = client_process()
        if words and os.path.basename(words[0]).startswith("codex") and _is_headless(words[1:]):
            return SCRIPT
        header = first_record(event.transcript) if tail else {}
        if text_at(header, "payload", "thread_source") == "automation":
            return SCHEDULE
        headless = text_at(header, "payload", "source") in ("exec", "mcp")
        return SCRIPT if headless or text_at(header, "payload", "originator") == "codex_exec" else PERSON

    def is_typed(self, event: HookEvent) -> bool:
        return self.sender(event) != SCHEDULE

    def is_ours(self, sign: str, command: str, cwd: str) -> bool:
        return sign in "$/"  # the terminal keeps "/" for its own commands, but `codex exec` passes it on

    def read_call(self, event: HookEvent) -> ToolCall:
        tool, command = event.field("tool_name"), event.field("tool_input", "command")
        if tool == "apply_patch":
            status = event.field("tool_response").partition("\n")[0]
            has_failed = status.startswith("Exit code: ") and status != "Exit code: 0"
            return ToolCall(edits=[] if has_failed else patch_edits(event, command))
        if tool != "Bash":
            return ToolCall()
        if event.name != "PostToolUse":
            return ToolCall(command)
        return ToolCall(command, event.field("tool_response"), _succeeded(event.transcript, event.field("tool_use_id")))

    def handler(self, kind: str, command: str, seconds: int) -> Object:
        return super().handler(kind, command, 3 if kind == "end" else seconds)

    def read_fork(self, transcript: str, session_id: str) -> tuple[str, str]:
        header = first_record(transcript)
        return text_at(header, "payload", "forked_from_id"), text_at(header, "timestamp")

    def recorded_instructions(self, event: HookEvent) -> str | None:
        """The text as it was cut to size. It is recorded at the start and whenever it changes."""
        with map_file(event.transcript) as transcript:
            if transcript.find(b'"type":"world_state"') < 0:
                return None
            record = record_at(transcript, transcript.rfind(b'"agents_md":'))
        return text_at(record, "payload", "state", "agents_md", "text")

    def expected_instructions(self, cwd: str) -> list[str]:
        """Only the outermost file, which comes first in the limit that all of them share."""
        from moodloop_hook.exported import files_in, settings_text

        own = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
        places = [own, "/etc/codex", *(f"{folder}/.codex" for folder in project_folders(cwd))]
        settings, top = settings_text(files_in(places, ".toml")), checkout_of(cwd) or cwd
        if any(switch in settings for switch in _SWITCHES) or os.path.lexists(f"{top}/AGENTS.override.md"):
            return []
        room = INSTRUCTION_LIMIT_BYTES - 3  # less any BOM
        return [read_text(f"{top}/AGENTS.md").encode()[:room].decode(errors="replace")]


def _is_headless(arguments: list[str]) -> bool:
    for at, word in enumerate(arguments):
        if word in _HEADLESS_COMMANDS:
            return True
        if not (word.startswith("-") or (at and arguments[at - 1].startswith("-"))):
            break  # only options and their values can come before the subcommand
    return False


def _tail(transcript: str) -> bytes:
    if not (os.path.isfile(transcript) and os.access(transcript, os.R_OK)):
        return b""
    with open(transcript, "rb") as file:
        file.seek(max(0, os.path.getsize(transcript) - _TAIL_BYTES))
        return file.read(_TAIL_BYTES)


def _succeeded(transcript: str, call_id: str) -> bool | None:
    """Whether the call exited with 0, if its record near the end of the transcript says. The payload does not."""
    lines = _tail(transcript).split(b"\n") if call_id else []
    wanted = call_id.encode(errors="replace")
    for line in reversed(lines):
        record = (parse_object(line) if wanted in line and b'"exit_code"' in line else None) or {}
        if text_at(record, "payload", "item", "id") == call_id:
            status = record["payload"]["item"].get("exit_code")
            return None if status is None else bool(status == 0)
    return None


ADAPTER = CodexAdapter()
