"""Gemini CLI."""

from moodloop_hook.events import Answer, Call, Event
from moodloop_hook.hosts import common_answer
from moodloop_hook.quick_json import Object, text_at
from moodloop_hook.tag import LINK_DEFINITION

KINDS = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "AfterTool": "tool",
    "AfterAgent": "stop",
    "SessionEnd": "end",
}
TAG = LINK_DEFINITION  # it would turn the angle brackets of the other spelling into &lt; and &gt;
# Context from SessionStart is lost after /clear, and a headless resume drops the person's prompt along with it.
CONTEXT_FROM = "prompt"
KEEPS_CONTEXT = True
# PreCompress fires before every request, whether or not anything is then compressed.
LOST_CONTEXT_MARKS: tuple[bytes, ...] = (b"<state_snapshot>", b'"$rewindTo"')
READING_WAIT_SECONDS = 1.0


def is_ours(sign: str, command: str, cwd: str) -> bool:
    return sign == "/"  # a command of the person's own has by now been replaced with its text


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
    return common_answer(event.name, answer.context, answer.notice_with_labels())
