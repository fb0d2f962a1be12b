"""What a host itself says that it has loaded. That takes in every setting and flag, also those of later versions."""

import mmap

from moodloop_hook.events import Event
from moodloop_hook.quick_json import Object, parse_object, text_at


def instructions(event: Event) -> str | None:
    """The text of the instruction files that the model has, or None if the host has made no record yet."""
    if event.host == "pi":
        return event.system_prompt or None
    reader = {"claude-code": _claude_code, "codex": _codex, "gemini-cli": _gemini_cli}[event.host]
    try:
        with open(event.transcript, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as transcript:
            return reader(transcript, event)
    except (OSError, ValueError):  # missing or empty
        return None
    except (AttributeError, TypeError):  # a record of some other shape shows nothing
        return ""


def _claude_code(transcript: mmap.mmap, event: Event) -> str | None:
    """It reads the files after its start hooks, and records them with the request that follows."""
    if event.kind == "start":
        return None
    if event.kind == "subagent" and event.agent_type != "general-purpose":
        return ""  # Explore, Plan and people's own agents may go without the files
    since = max(0, transcript.rfind(b'"subtype":"compact_boundary"'))
    texts, end = [], len(transcript)
    while (end := transcript.rfind(b'"attachment":{"type":"instructions"', since, end)) >= 0:
        files = _record_at(transcript, end).get("attachment", {}).get("files") or ()
        texts += [text_at(file, "content") for file in files]
    return "\n".join(texts) if texts or transcript.find(b'"type":"assistant"', since) >= 0 else None


def _codex(transcript: mmap.mmap, event: Event) -> str | None:
    """The text as it was cut to size, recorded at the start and whenever it changes."""
    if transcript.find(b'"type":"world_state"') < 0:
        return None
    return text_at(_record_at(transcript, transcript.rfind(b'"agents_md":')), "payload", "state", "agents_md", "text")


def _gemini_cli(transcript: mmap.mmap, event: Event) -> str | None:
    """The files come in an opening message, which a resume replaces."""
    at = transcript.rfind(b'{"text":"<session_context>')
    if at < 0:
        return None
    record = _record_at(transcript, at)
    messages = record.get("$set", {}).get("messages") or [record]
    texts = [text_at(part, "text") for message in messages for part in message.get("content") or ()]
    return "\n".join(text for text in texts if text.startswith("<session_context>"))


def _record_at(transcript: mmap.mmap, at: int) -> Object:
    if at < 0:
        return {}
    transcript.seek(transcript.rfind(b"\n", 0, at) + 1)
    return parse_object(transcript.readline()) or {}
