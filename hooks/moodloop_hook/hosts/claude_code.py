"""Claude Code."""

import os

from moodloop_hook.events import Answer, Call, Event
from moodloop_hook.hosts import common_answer
from moodloop_hook.quick_json import Object, text_at
from moodloop_hook.senders import PERSON, PROGRAM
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


def is_ours(sign: str, command: str, cwd: str) -> bool:
    """Not if the person or the project has a command or a skill of that name."""
    folders = (config_folder(), os.path.join(cwd, ".claude"))
    names = (f"commands/{command}.md", f"skills/{command}/SKILL.md")
    return sign == "/" and not any(_is_foreign(os.path.join(folder, name)) for folder in folders for name in names)


def config_folder() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def _is_foreign(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return b"moodloop" not in file.read()
    except OSError:
        return False


def sender(event: Event) -> str:
    from moodloop_hook.commands import command_in

    entrypoint = os.environ.get("CLAUDE_CODE_ENTRYPOINT")
    # The editor extension and the desktop app are attended. A `claude -p` in their agent's shell is not.
    attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED", "0" if entrypoint == "sdk-cli" else "1") != "0"
    if event.kind == "prompt" and (words := command_in(event.text)):
        from moodloop_hook.hosts.claude_schedule import doubt_about

        if doubt := doubt_about(event, words, config_folder(), attended):
            return doubt
    return PERSON if attended else PROGRAM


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
