"""The parts of Codex's records that are read."""

from typing import Any

import msgspec


class Payload(msgspec.Struct, gc=False):
    """The fields of every kind of payload in one, since a name's type differs from kind to kind."""

    type: str = ""
    id: Any = None
    turn_id: Any = None
    turn_attribution: Any = None
    cwd: Any = None
    model: Any = None
    git: Any = None
    originator: Any = None
    source: Any = None
    thread_source: Any = None
    item: "Payload | None" = None
    role: Any = None
    phase: Any = None
    message: Any = None
    content: Any = None
    text: Any = None
    images: Any = None
    local_images: Any = None
    last_agent_message: Any = None
    reason: Any = None
    call_id: Any = None
    name: Any = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    command: Any = None
    aggregated_output: Any = None
    process_id: Any = None
    exit_code: Any = None
    status: Any = None
    success: Any = None
    changes: Any = None
    stdout: Any = None
    stderr: Any = None


class CodexRecord(Payload, gc=False):
    """One line of a rollout. In the oldest files it is its own payload."""

    timestamp: Any = None
    payload: Payload | None = None
