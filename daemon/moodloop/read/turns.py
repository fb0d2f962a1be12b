"""The host-neutral shape of a conversation. Nothing after this stage knows a transcript format."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

Tool = Literal["shell", "edit", "write", "read", "other"]

UNKNOWN_TIME = datetime.fromtimestamp(0, UTC)


@dataclass(slots=True)
class Step:
    """One tool call with its result. An edit of several places is one step per place, and a deletion is an edit."""

    tool: Tool
    command: str = ""
    path: str = ""
    old: str = ""
    new: str = ""
    output: str = ""
    text: str = ""  # what the agent said just before the call
    ok: bool | None = None  # the host's own flag, uncorrected; None when there is no result
    name: str = ""  # the host's name for the tool
    rejected: bool = False  # the person refused the call
    blocked: bool = False  # a hook or the host's own settings did
    original: str | None = None  # the whole file before an edit or write, where the transcript holds it
    cwd: str = ""  # the call's own folder, where the host gives one: absolute, or relative to the turn's

    @property
    def happened(self) -> bool:
        return not (self.rejected or self.blocked)

    @property
    def is_subagent(self) -> bool:
        return self.tool == "other" and self.name.lower().endswith(("task", "agent"))


@dataclass(slots=True)
class Message:
    """Something that a person typed."""

    id: str  # the same in every fork and resume of the session
    text: str
    timestamp: datetime = UNKNOWN_TIME
    after_steps: int | None = None  # for text typed mid-turn, how many steps had run; None for the prompt
    pictured: bool = False  # it came with a screenshot or another image


@dataclass(slots=True)
class Turn:
    """One prompt, the agent's steps and its reply."""

    prompt: str = ""  # what set the agent to work, whoever wrote it
    steps: list[Step] = field(default_factory=list)
    reply: str = ""  # the agent's last text, mood tag included
    messages: list[Message] = field(default_factory=list)  # the person's own words; none in a headless run
    id: str = ""  # unique within a host, and the same in every fork and resume
    parent_id: str = ""  # the turn that this one follows, which on a branch is not the one before it in the file
    reply_id: str = ""  # the host's own id for the reply
    host: str = ""
    session_id: str = ""
    timestamp: datetime = UNKNOWN_TIME
    ended: datetime = UNKNOWN_TIME  # the time of its last record
    cwd: str = ""
    model: str = ""
    headless: bool = False
    interrupted: bool = False
    imported: bool = False  # a copy of another host's turn, which is only context for the turns after it
    complete: bool = True  # False for a last turn whose final reply is not on disk yet
    bookmark: Any = None  # for its reader alone, to start again here; it survives JSON and holds nothing that was said

    @property
    def typed(self) -> Message | None:
        """The prompt, if a person typed it."""
        return next((message for message in self.messages if message.after_steps is None), None)
