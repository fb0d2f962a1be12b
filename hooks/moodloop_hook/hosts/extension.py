"""What the adapters of hosts with an extension of ours, in hooks/hosts/, share: payloads and answers of our own."""

import os

from moodloop_hook.events import PERSON, PROGRAM, SCHEDULE, SCRIPT, HookAnswer, HookEvent
from moodloop_hook.hosts import Adapter
from moodloop_hook.quick_json import Object


class ExtensionAdapter(Adapter):
    EVENTS: tuple[tuple[str, str, str | None], ...] = (  # the extension subscribes for itself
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
    READING_WAIT_SECONDS = 20.0  # in the background: the host itself does not wait for this answer

    def sender(self, event: HookEvent) -> str:
        mode = event.field("mode")
        if mode in ("tui", ""):
            return SCHEDULE if event.payload.get("typed") is False else PERSON  # another extension can send a command
        return PROGRAM if mode == "rpc" else SCRIPT

    def shows_typing(self, event: HookEvent) -> bool:
        # A client that has run since before an upgrade keeps an extension which does not tell, even after /reload.
        is_told = event.name != self.TYPED_EVENT or "typed" in event.payload
        return is_told and event.field("mode") == "tui"

    def reading_wait(self, event: HookEvent) -> float | None:
        return None if event.name == "before_end" else self.READING_WAIT_SECONDS  # the host waits for that one

    def write_answer(self, event: HookEvent, answer: HookAnswer) -> Object | str:
        if event.kind == "load":
            return {"extension": _extension_file(event.host)}
        return {part: value for part, value in vars(answer).items() if value}

    def recorded_instructions(self, event: HookEvent) -> str | None:
        return event.field("system_prompt") or None


def _extension_file(host: str) -> str:
    """Where the extension is: in the library's data in a wheel, or beside this package in a checkout."""
    root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    in_wheel = os.path.join(root, f"moodloop/_data/hooks/hosts/{host}/extension.mjs")
    return in_wheel if os.path.isfile(in_wheel) else os.path.join(root, f"hosts/{host}/extension.mjs")
