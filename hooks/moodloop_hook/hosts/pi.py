"""Pi, as our extension speaks for it. The payloads and answers are our own."""

import os

from moodloop_hook.events import Answer, Call, Event
from moodloop_hook.quick_json import Object, text_at
from moodloop_hook.senders import PERSON, PROGRAM, SCRIPT
from moodloop_hook.tag import ELEMENT

KINDS = {
    "load": "load",
    "session_start": "start",
    "before_agent_start": "prompt",
    "command": "prompt",
    "tool_result": "tool",
    "agent_end": "stop",
    "session_shutdown": "end",
}
SIGN = "/"
TAG = ELEMENT
CONTEXT_FROM = "prompt"
KEEPS_CONTEXT = False  # it goes into the system prompt, which is built anew for each prompt
LOST_CONTEXT_MARKS: tuple[bytes, ...] = ()
READING_WAIT_SECONDS = 20.0  # in the background: Pi itself does not wait for this answer


def bundled_folder() -> str:
    """Where the extension is: in the library's data in a wheel, or beside this package in a checkout."""
    root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    in_wheel = os.path.join(root, "moodloop/_data/hooks/hosts/pi")
    return in_wheel if os.path.isdir(in_wheel) else os.path.join(root, "hosts/pi")


def is_ours(sign: str, command: str, cwd: str) -> bool:
    return sign == "/"


def sender(event: Event) -> str:
    mode = text_at(event.payload, "mode")
    return PERSON if mode in ("tui", "") else PROGRAM if mode == "rpc" else SCRIPT


def read_call(payload: Object) -> Call:
    tool, failed = text_at(payload, "tool_name"), bool(payload.get("is_error"))
    if tool in ("edit", "write") and not failed:
        return Call(files=[text_at(payload, "tool_input", "path")])
    if tool not in ("bash", "powershell"):
        return Call()
    call = Call(text_at(payload, "tool_input", "command"))
    call.output, call.ok = text_at(payload, "output"), not failed
    return call


def write_answer(event: Event, answer: Answer) -> Object | str:
    if event.kind == "load":
        return {"extension": os.path.join(bundled_folder(), "extension.mjs")}
    return {part: value for part, value in vars(answer).items() if value}
