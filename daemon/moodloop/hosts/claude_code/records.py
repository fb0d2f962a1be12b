"""The parts of Claude Code's records that are read."""

from typing import Any

import msgspec


class Block(msgspec.Struct, gc=False):
    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    content: Any = None
    is_error: bool | None = None


class ClaudeMessage(msgspec.Struct, gc=False):
    content: str | list[Block] | None = None
    id: str | None = None
    model: str | None = None
    stop_reason: str | None = None


class Sender(msgspec.Struct, gc=False):
    kind: str = "human"


class Attachment(msgspec.Struct, gc=False, rename="camel"):
    type: str = ""
    prompt: Any = None
    command_mode: Any = "prompt"
    origin: Sender | None = None
    is_meta: Any = None


class Details(msgspec.Struct, gc=False, rename="camel"):
    """The few parts of `toolUseResult` that the result's text lacks. Any tool may put anything in them."""

    original_file: Any = None
    old_source: Any = msgspec.field(default=None, name="old_source")  # of a notebook's cell
    questions: Any = None
    answers: Any = None


class ClaudeRecord(msgspec.Struct, gc=False, rename="camel"):
    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str | None = None
    cwd: str | None = None
    timestamp: Any = None
    message: ClaudeMessage | None = None
    attachment: Attachment | None = None
    tool_use_result: Details | str | list[Any] | float | bool | None = None
    origin: Sender | None = None
    prompt_source: str | None = None
    row_source: str | None = None
    turn_origin: Any = None
    scheduled_task_id: Any = None
    prompt: Any = None
    entrypoint: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    tool_denial_kind: str | None = None
    tool_denial_by_person: bool | None = None
    tool_call_ended: object = None
    permission_decision: Any = None
    operation: str | None = None
    content: Any = None
