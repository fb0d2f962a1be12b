"""Tells a command that Claude Code's model has scheduled from one that was typed.

UserPromptSubmit looks the same for both. Only a typed one goes on to UserPromptExpansion, and only a scheduled one
leaves a record in the transcript, which is all that there is to go by where that event is not wired.
"""

import os
import time

from moodloop_hook.commands import command_in, is_allowed, refusal
from moodloop_hook.events import Event
from moodloop_hook.quick_json import Object, dumps, parse_object, read_object, text_at
from moodloop_hook.senders import SCHEDULE, UNPROVEN

# That a task has fired reaches the transcript about 0.1 s after the hook is called.
_USUAL_LAG_SECONDS = 0.4
_LONGEST_LAG_SECONDS = 3.0


def doubt_about(event: Event, words: list[str], folder: str, attended: bool) -> str:
    """SCHEDULE, UNPROVEN, or "" if there is no more to find out. `folder` holds the client's settings."""
    if is_allowed(words, SCHEDULE):
        return ""
    from_client = "CLAUDE_CODE_ENTRYPOINT" in os.environ  # a script that speaks as the host sends no second event
    will_expand = from_client and attended and _is_expansion_wired(folder, words[0][1:])
    if _is_scheduled(event.transcript, words, _USUAL_LAG_SECONDS if from_client and not will_expand else 0):
        return SCHEDULE
    return UNPROVEN if will_expand else ""


def _is_expansion_wired(folder: str, command: str) -> bool:
    """The first release did not subscribe to it."""
    hooks = read_object(os.path.join(folder, "settings.json")).get("hooks")
    subscribed = isinstance(hooks, dict) and "moodloop_hook" in dumps(hooks.get("UserPromptExpansion"))
    return subscribed and bool(_lines_with(b"disable-model-invocation: true", f"{folder}/commands/{command}.md"))


def _is_scheduled(transcript: str, words: list[str], patience: float) -> bool:
    """Whether a task with this command has fired more often than it has been refused."""
    started, refused = time.monotonic(), refusal(words, SCHEDULE)
    while True:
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


def _prompts_in_calls(record: Object) -> list[str]:
    """CronCreate and ScheduleWakeup both take the text to send as `prompt`."""
    blocks = record["message"].get("content") if text_at(record, "message", "role") == "assistant" else None
    return [text_at(block, "input", "prompt") for block in blocks] if isinstance(blocks, list) else []


def _lines_with(word: bytes, path: str) -> list[bytes]:
    if not os.path.isfile(path):
        return []
    try:
        with open(path, "rb") as file:
            return [line for line in file if word in line]
    except OSError:
        return []
