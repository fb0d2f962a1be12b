"""The host-neutral shapes of what a host reports and of what the hook has to say."""

import os

from moodloop_hook.quick_json import Object, text_at


class Event:
    """`kind` is "start", "prompt", "command", "subagent", "tool", "display", "status", "stop", "end" or "load"."""

    def __init__(self, host: str, kind: str, payload: Object) -> None:
        self.host = host
        self.kind = kind
        self.name = text_at(payload, "hook_event_name")
        self.session_id = text_at(payload, "session_id")
        self.agent_id = text_at(payload, "agent_id")  # set in a subagent
        self.agent_type = text_at(payload, "agent_type")
        self.turn_id = text_at(payload, "prompt_id") or text_at(payload, "turn_id")
        transcript = text_at(payload, "transcript_path")
        self.transcript = transcript and _absolute(transcript)
        self.cwd = _absolute(text_at(payload, "cwd"))
        self.model = text_at(payload, "model")
        self.source = text_at(payload, "source")
        self.text = text_at(payload, "prompt") or text_at(payload, "delta")
        self.system_prompt = text_at(payload, "system_prompt")  # Pi's, which holds the files that it has read
        self.payload = payload  # for what only one host sends


def _absolute(path: str) -> str:
    """The worker runs in another folder, and a relative path names no project."""
    try:
        return path if path.startswith("/") else os.path.abspath(os.path.expanduser(path))
    except FileNotFoundError:  # the current folder has been deleted
        return "/"


class Call:
    """A tool call that runs a command or changes files."""

    def __init__(self, command: str = "", files: list[str] | None = None) -> None:
        self.command = command
        self.files = [file for file in files or () if file] or edited_by(command)
        self.output: str | None = None  # None until the command has run
        self.ok: bool | None = None


def edited_by(command: str) -> list[str]:
    """The files that the usual ways of editing from a shell write to."""
    if not any(sign in command for sign in ("sed -i", "perl -pi", "tee ", "cat >", "EOF")):
        return []
    from moodloop_hook.checks.shell import split_commands

    files = []
    for one in split_commands(command):
        in_place = one.program in ("sed", "perl") and any(word.startswith(("-i", "-pi")) for word in one.words)
        files.append(one.words[-1] if in_place or one.program == "tee" else one.target if one.program == "cat" else "")
    return [file for file in files if file]


class Answer:
    """Each host shows the parts that it can."""

    def __init__(
        self, *, context: str = "", notice: str = "", reply: str = "", footer: str = "", display: str | None = None
    ) -> None:
        self.context = context  # for the model
        self.notice = notice  # for the person
        self.reply = reply  # for the person, in place of sending their prompt
        self.footer = footer
        self.display = display  # what to show in place of a piece of the model's reply
        self.labels: dict[str, str] = {}  # by the host's id for a reply

    def notice_with_labels(self) -> str:
        """For a host with no place for a label but the conversation."""
        return "\n".join(line for line in (self.notice, *self.labels.values()) if line)
