"""Codex. It parses answers strictly, and ignores the whole of one that has a field it does not expect."""

import os

from moodloop_hook.events import Answer, Call, Event
from moodloop_hook.hosts import common_answer
from moodloop_hook.quick_json import Object, parse_object, text_at
from moodloop_hook.senders import PERSON, SCHEDULE, SCRIPT
from moodloop_hook.tag import LINK_DEFINITION

KINDS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "SubagentStart": "subagent",
    "PreToolUse": "tool",
    "PostToolUse": "tool",
    "Stop": "stop",
    "SessionEnd": "end",
}
SIGN = "$"
TAG = LINK_DEFINITION  # no hook can hide text, but Markdown does not show this
CONTEXT_FROM = "start"
KEEPS_CONTEXT = True
LOST_CONTEXT_MARKS: tuple[bytes, ...] = ()
READING_WAIT_SECONDS = 1.0

_PATCH_HEADINGS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
_TAIL_BYTES = 256 * 1024
_HEADLESS_COMMANDS = ("exec", "e", "review", "mcp-server")


def is_ours(sign: str, command: str, cwd: str) -> bool:
    return sign in "$/"  # the terminal keeps "/" for its own commands, but `codex exec` passes it on


def sender(event: Event) -> str:
    """The record that opens a turn names its trigger. The header tells only how the session was first started."""
    tail = _tail(event.transcript)
    at = tail.rfind(b'"task_started"')
    opening = parse_object(tail[tail.rfind(b"\n", 0, at) + 1 : tail.find(b"\n", at)]) if at >= 0 else None
    if trigger := text_at(opening, "payload", "turn_attribution", "turn_trigger"):
        return SCRIPT if trigger == "exec" else SCHEDULE if trigger.startswith(("queue", "automation")) else PERSON
    # An older version, or `--ephemeral`, which leaves no transcript.
    from moodloop_hook.client import client_process
    from moodloop_hook.forks import first_record

    words, _ = client_process()
    if words and os.path.basename(words[0]).startswith("codex") and _is_headless(words[1:]):
        return SCRIPT
    header = first_record(event.transcript) if tail else {}
    if text_at(header, "payload", "thread_source") == "automation":
        return SCHEDULE
    headless = text_at(header, "payload", "source") in ("exec", "mcp")
    return SCRIPT if headless or text_at(header, "payload", "originator") == "codex_exec" else PERSON


def _is_headless(arguments: list[str]) -> bool:
    """Only options and their values can come before the subcommand."""
    for at, word in enumerate(arguments):
        if word in _HEADLESS_COMMANDS:
            return True
        if not (word.startswith("-") or (at and arguments[at - 1].startswith("-"))):
            break
    return False


def _tail(transcript: str) -> bytes:
    if not (os.path.isfile(transcript) and os.access(transcript, os.R_OK)):
        return b""
    with open(transcript, "rb") as file:
        file.seek(max(0, os.path.getsize(transcript) - _TAIL_BYTES))
        return file.read(_TAIL_BYTES)


def read_call(payload: Object) -> Call:
    tool, command = text_at(payload, "tool_name"), text_at(payload, "tool_input", "command")
    if tool == "apply_patch":
        headings = (line for line in command.splitlines() if line.startswith(_PATCH_HEADINGS))
        return Call(files=[line.partition(": ")[2].strip() for line in headings])
    if tool != "Bash":
        return Call()
    call = Call(command)
    if text_at(payload, "hook_event_name") == "PostToolUse":
        call.output = text_at(payload, "tool_response")
        call.ok = _succeeded(text_at(payload, "transcript_path"), text_at(payload, "tool_use_id"))
    return call


def _succeeded(transcript: str, call_id: str) -> bool | None:
    """The payload has no exit status. The call's record, near the end of the transcript, does."""
    lines = _tail(transcript).split(b"\n") if call_id else []
    wanted = call_id.encode(errors="replace")
    for line in reversed(lines):
        record = (parse_object(line) if wanted in line and b'"exit_code"' in line else None) or {}
        if text_at(record, "payload", "item", "id") == call_id:
            status = record["payload"]["item"].get("exit_code")
            return None if status is None else bool(status == 0)
    return None


def write_answer(event: Event, answer: Answer) -> Object | str:
    if answer.reply:
        return {"decision": "block", "reason": answer.reply}
    return common_answer(event.name, answer.context, answer.notice_with_labels())
