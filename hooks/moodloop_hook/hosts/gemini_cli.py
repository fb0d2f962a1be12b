"""Gemini CLI."""

import os

from moodloop_hook.events import Answer, Call, Event
from moodloop_hook.hosts import common_answer
from moodloop_hook.quick_json import Object, text_at
from moodloop_hook.senders import PERSON, SCRIPT
from moodloop_hook.tag import LINK_DEFINITION

KINDS = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "subagent",
    "AfterTool": "tool",
    "AfterAgent": "stop",
    "SessionEnd": "end",
}
SIGN = "/"
TAG = LINK_DEFINITION  # it would turn the angle brackets of the other spelling into &lt; and &gt;
# Context from SessionStart is lost after /clear, and a headless resume drops the person's prompt along with it.
CONTEXT_FROM = "prompt"
KEEPS_CONTEXT = True
# PreCompress fires before every request, whether or not anything is then compressed.
LOST_CONTEXT_MARKS: tuple[bytes, ...] = (b"<state_snapshot>", b'"$rewindTo"')
READING_WAIT_SECONDS = 1.0

# Gemini CLI escapes both signs in all context from a hook, and a model would copy the escapes into code.
_ESCAPES = "In the text above, read &lt; as the less-than sign and &gt; as the greater-than sign, and write them so."


def is_ours(sign: str, command: str, cwd: str) -> bool:
    return sign == "/"  # a command of the person's own has by now been replaced with its text


def sender(event: Event) -> str:
    """Neither the payload nor the transcript shows a headless run, so this decides as Gemini CLI does."""
    if event.kind == "start" or "GEMINI_SESSION_ID" not in os.environ:  # nothing is sent yet, or by no client
        return PERSON
    from moodloop_hook.client import client_process

    words, on_terminal = client_process()
    for option in (word.partition("=")[0] for word in words if word.startswith("-")):
        letters = "" if option.startswith("--") else option
        if option in ("--acp", "--experimental-acp", "--prompt-interactive", "-i"):  # the first two are an editor's
            return PERSON
        if option == "--prompt" or "p" in letters:
            return SCRIPT
    return PERSON if on_terminal else SCRIPT


def read_call(payload: Object) -> Call:
    tool = text_at(payload, "tool_name")
    if tool in ("replace", "write_file"):
        return Call(files=[text_at(payload, "tool_input", "file_path")])
    if tool != "run_shell_command":
        return Call()
    call = Call(text_at(payload, "tool_input", "command"))
    output = text_at(payload, "tool_response", "llmContent")
    call.output = output.removeprefix("<untrusted_context>\n").removeprefix("Output: ")
    _, reported, status = output.rpartition("\nExit Code: ")  # the only sign of failure
    call.ok = not reported or status.startswith("0")
    return call


def write_answer(event: Event, answer: Answer) -> Object | str:
    if answer.reply:  # "continue": false reads better on the screen, but sends the text with the next prompt
        return {"decision": "deny", "reason": f"moodloop answered.\n{answer.reply}"}
    if event.kind == "subagent":  # no event carries context to one, but its task can be added to
        task = text_at(event.payload, "tool_input", "prompt")
        if not (answer.context and task and text_at(event.payload, "tool_name") == "invoke_agent"):
            return {}
        arguments = event.payload["tool_input"] | {"prompt": f"{task}\n\n{answer.context}"}  # they replace the model's
        return {"hookSpecificOutput": {"hookEventName": event.name, "tool_input": arguments}}
    escaped = "<" in answer.context or ">" in answer.context
    context = f"{answer.context}\n\n{_ESCAPES}" if escaped else answer.context
    return common_answer(event.name, context, answer.notice_with_labels())
