"""One module per host, which alone knows the shapes of its payloads and answers."""

import sys

from moodloop_hook.trace import HookError

MODULES = {"claude-code": "claude_code", "codex": "codex", "pi": "pi", "gemini-cli": "gemini_cli"}

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from moodloop_hook.events import Answer, Call, Event
    from moodloop_hook.quick_json import Object

    class Host(Protocol):
        KINDS: dict[str, str]  # the host's name for an event -> ours
        SIGN: str  # what a command begins with
        TAG: str  # the spelling of the mood tag that suits this host
        CONTEXT_FROM: str  # "start" or "prompt": the first event whose context is sure to reach the model
        KEEPS_CONTEXT: bool  # whether context stays in the conversation, so that it is sent only once
        LOST_CONTEXT_MARKS: tuple[bytes, ...]  # signs of compaction in the transcript, where no event reports it
        READING_WAIT_SECONDS: float  # how long the stop event waits for the turn's reading

        def is_ours(self, sign: str, command: str, cwd: str) -> bool:
            """Whether a prompt that begins with, say, "/" and "mood" is for moodloop to answer."""

        def sender(self, event: Event) -> str:
            """Who sent the prompt, or at the start who runs the session: one of the names in `senders`."""

        def read_call(self, payload: Object) -> Call: ...

        def write_answer(self, event: Event, answer: Answer) -> Object | str: ...


def load_host(name: str) -> "Host":
    if name not in MODULES:
        raise HookError(f"unknown host; choose from {', '.join(MODULES)}")
    module = f"{__name__}.{MODULES[name]}"
    __import__(module)  # importlib would bring `warnings` with it
    return sys.modules[module]


def common_answer(event_name: str, context: str, notice: str) -> "Object":
    """Context for the model and a notice for the person, in the shape that Claude Code, Codex and Gemini CLI share."""
    output: Object = {"systemMessage": notice} if notice else {}
    if context:
        output["hookSpecificOutput"] = {"hookEventName": event_name, "additionalContext": context}
    return output
