"""Claude Code."""

import os
import time

from moodloop_hook.commands import command_in, is_allowed, refusal
from moodloop_hook.events import Answer, Call, Event
from moodloop_hook.hosts import common_answer
from moodloop_hook.quick_json import Object, dumps, parse_object, read_object, text_at
from moodloop_hook.senders import PERSON, PROGRAM, SCHEDULE, UNPROVEN
from moodloop_hook.tag import ELEMENT

KINDS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "UserPromptExpansion": "command",
    "SubagentStart": "subagent",
    "PreToolUse": "tool",
    "PostToolUse": "tool",
    "PostToolUseFailure": "tool",
    "MessageDisplay": "display",
    "": "status",  # the status line's payload names no event
    "Stop": "stop",
    "SessionEnd": "end",
}
SIGN = "/"
TAG = ELEMENT
CONTEXT_FROM = "start"
KEEPS_CONTEXT = True
LOST_CONTEXT_MARKS: tuple[bytes, ...] = ()
READING_WAIT_SECONDS = 0.0  # the status line picks the reading up

_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_SHELLS = ("Bash", "PowerShell")
# That a task has fired reaches the transcript about 0.1 s after the hook is called.
_USUAL_LAG_SECONDS = 0.4
_LONGEST_LAG_SECONDS = 3.0


def is_ours(sign: str, command: str, cwd: str) -> bool:
    """Not if the person or the project has a command or a skill of that name."""
    folders = (_folder(), os.path.join(cwd, ".claude"))
    names = (f"commands/{command}.md", f"skills/{command}/SKILL.md")
    return sign == "/" and not any(_is_foreign(os.path.join(folder, name)) for folder in folders for name in names)


def _folder() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def _is_foreign(path: str) -> bool:
    return os.path.isfile(path) and not _lines_with(b"moodloop", path)


def _lines_with(word: bytes, path: str) -> list[bytes]:
    try:
        with open(path, "rb") as file:
            return [line for line in file if word in line]
    except OSError:
        return []


def sender(event: Event) -> str:
    """UserPromptSubmit looks the same for scheduled text. Only a typed command goes on to UserPromptExpansion."""
    entrypoint = os.environ.get("CLAUDE_CODE_ENTRYPOINT")
    # The editor extension and the desktop app are attended. A `claude -p` in their agent's shell is not.
    attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED", "0" if entrypoint == "sdk-cli" else "1") != "0"
    words = command_in(event.text)
    if event.kind == "prompt" and words and not is_allowed(words, SCHEDULE):
        will_expand = bool(entrypoint) and attended and _is_expansion_wired(words[0][1:])
        if _is_scheduled(event.transcript, words, _USUAL_LAG_SECONDS if entrypoint and not will_expand else 0):
            return SCHEDULE
        if will_expand:
            return UNPROVEN
    return PERSON if attended else PROGRAM


def _is_expansion_wired(command: str) -> bool:
    """The first release did not subscribe to it."""
    hooks = read_object(os.path.join(_folder(), "settings.json")).get("hooks")
    subscribed = isinstance(hooks, dict) and "moodloop_hook" in dumps(hooks.get("UserPromptExpansion"))
    return subscribed and bool(_lines_with(b"disable-model-invocation: true", f"{_folder()}/commands/{command}.md"))


def _is_scheduled(transcript: str, words: list[str], patience: float) -> bool:
    """Whether a task with this command has fired more often than it has been refused."""
    started, refused = time.monotonic(), refusal(words, SCHEDULE)
    while os.path.isfile(transcript) or patience:
        unanswered = 0
        for record in map(parse_object, _lines_with(words[0].encode(), transcript)):
            if text_at(record, "subtype") == "scheduled_task_fire":
                unanswered += command_in(text_at(record, "prompt"))[:2] == words[:2]
            elif text_at(record, "type") == "system" and refused in text_at(record, "content"):
                unanswered = max(0, unanswered - 1)
            elif any(command_in(prompt)[:2] == words[:2] for prompt in _prompts_in_calls(record or {})):
                patience = _LONGEST_LAG_SECONDS
        if unanswered or time.monotonic() - started >= patience:
            return unanswered > 0
        time.sleep(0.1)
    return False


def _prompts_in_calls(record: Object) -> list[str]:
    """CronCreate and ScheduleWakeup both take the text to send as `prompt`."""
    blocks = record["message"].get("content") if text_at(record, "message", "role") == "assistant" else None
    return [text_at(block, "input", "prompt") for block in blocks] if isinstance(blocks, list) else []


def read_call(payload: Object) -> Call:
    tool, name = text_at(payload, "tool_name"), text_at(payload, "hook_event_name")
    if tool in _EDITORS and name != "PostToolUseFailure":
        return Call(files=[text_at(payload, "tool_input", key) for key in ("file_path", "notebook_path")])
    if tool not in _SHELLS:
        return Call()
    call = Call(text_at(payload, "tool_input", "command"))
    if name == "PostToolUse":
        call.output = "\n".join(text_at(payload, "tool_response", stream) for stream in ("stdout", "stderr"))
        call.ok = None if text_at(payload, "tool_response", "backgroundTaskId") else True
    elif name == "PostToolUseFailure" and not payload.get("is_interrupt"):
        call.output, call.ok = text_at(payload, "error"), False
    return call


def write_answer(event: Event, answer: Answer) -> Object | str:
    if event.kind == "status":
        return answer.footer
    if answer.display is not None:
        return _specific(event, displayContent=answer.display)
    if answer.reply:
        return {"decision": "block", "reason": answer.reply, **_specific(event, suppressOriginalPrompt=True)}
    return common_answer(event.name, answer.context, answer.notice)


def _specific(event: Event, **fields: object) -> Object:
    return {"hookSpecificOutput": {"hookEventName": event.name, **fields}}
