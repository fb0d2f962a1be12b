"""The registry of hosts, and what an adapter is.

To add a host, write hosts/NAME.py with a subclass of `Adapter`, end it with `ADAPTER = ThatClass()`, and add it to
`MODULES`. Every event loads the adapter, so import what only a rare method needs inside that method.
"""

import os
import sys

from moodloop_hook.events import PERSON, PROGRAM, UNPROVEN, FileEdit, HookAnswer, HookEvent, ToolCall
from moodloop_hook.files import read_text
from moodloop_hook.quick_json import Object, text_at
from moodloop_hook.trace import HookError

# A host's name -> the name of its adapter here, and of its folder in the library's hosts/.
MODULES = {
    "claude-code": "claude_code",
    "codex": "codex",
    "pi": "pi",
    "gemini-cli": "gemini_cli",
    "copilot-cli": "copilot_cli",
    "opencode": "opencode",
}

# What agents, whether or not they are hosts, set for the commands of their shell tool. Every prompt needs them all.
# CLAUDECODE and CURSOR_TRACE_ID are missing because editors set them in the person's own terminal too.
SHELL_VARIABLES = (
    *("CLAUDE_CODE_CHILD_SESSION", "CODEX_THREAD_ID", "PI_CODING_AGENT", "GEMINI_CLI", "COPILOT_CLI"),
    *("COPILOT_AGENT_SESSION_ID", "CURSOR_AGENT", "OPENCODE", "QWEN_CODE", "CLINE_ACTIVE", "GOOSE_TERMINAL"),
    "PI_SESSION_ID",  # unlike PI_CODING_AGENT, not set for Pi's extensions, so it shows a Pi that another has started
)
AGENT_VARIABLES = (*SHELL_VARIABLES, "AI_AGENT")  # the last does not say which agent


class Adapter:
    """All that the hook knows of one host. `EVENTS` and `sender` are required, and the rest has defaults."""

    # For each event: the host's name for it, its kind (see `HookEvent`), and the matcher that install subscribes with.
    # A matcher of "" takes every such event. With None, the event is answered but not subscribed to.
    EVENTS: tuple[tuple[str, str, str | None], ...]
    # The event and the matcher that install adds while a rule needs to deny calls that `EVENTS` does not show in time.
    BLOCKING_EVENT: tuple[str, str] | None = None
    REMINDS_BEFORE_CALL = False  # whether context in the answer to a "call" event reaches the model
    OMITS_LONG_RESULTS = False  # whether a command that keeps running may get no "tool" event
    SIGN = "/"  # what a command begins with
    TYPED_EVENT = ""  # the event that comes for a command only if it was typed, in a session that `shows_typing`
    HIDES_TAG = False  # whether the mood tag is kept off the screen; if not, it is spelt so that Markdown hides it
    KEEPS_LABELS = False  # whether a turn's label has a place of its own; if not, it stands in for the footer
    CONTEXT_FROM = "start"  # or "prompt": the first event whose context is sure to reach the model
    KEEPS_CONTEXT = True  # whether context stays in the conversation, so that it is sent only once
    LOST_CONTEXT_MARKS: tuple[bytes, ...] = ()  # signs of compaction in the transcript, where no event reports it
    READING_WAIT_SECONDS = 1.0  # how long the stop event waits for the turn's reading
    OWN_VARIABLE = ""  # its entry in SHELL_VARIABLES, if it sets that for its hooks as well as for its shell
    WORKTREE_DEPTH = 1  # how far below ~/.NAME/worktrees the host puts the project's name
    # Where to look for exported rules. Any host can be set up to read these; add the host's own to them.
    EXPORT_FILES: tuple[str, ...] = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".claude/rules/moodloop.md")
    RECORDS_MARKERS = True  # whether the comments above exported rules are still there in `recorded_instructions`

    def sender(self, event: HookEvent) -> str:
        """Who sent the prompt, or at the start who runs the session: PERSON, SCRIPT and so on, from `events`."""
        raise NotImplementedError

    def shows_typing(self, event: HookEvent) -> bool:
        """Whether this session can prove that a person typed a command. Only then can one decide on a rule in it."""
        return False

    def needs_install_to_decide(self) -> bool:
        """Whether this session cannot prove who typed only because the host was connected by an earlier release."""
        return False

    def is_typed(self, event: HookEvent) -> bool:
        """Whether a person or their script wrote the prompt just now. Only such words can lift a rule."""
        return True

    def kind_of(self, payload: Object) -> str | None:
        """The kind of the event, or None for one that needs no answer. It may fill in what `HookEvent` reads."""
        return {name: kind for name, kind, _ in self.EVENTS}.get(text_at(payload, "hook_event_name"))

    def reading_wait(self, event: HookEvent) -> float | None:
        """How long a stop event waits for the turn's reading. None if another follows, which will show it."""
        return self.READING_WAIT_SECONDS

    def is_ours(self, sign: str, command: str, cwd: str) -> bool:
        """Whether a prompt that begins with, say, "/" and "mood" is for moodloop to answer."""
        return sign == self.SIGN

    def read_call(self, event: HookEvent) -> ToolCall:
        """The command or the edit that a "call" or "tool" event reports. An edit that failed is none."""
        return ToolCall()

    def write_answer(self, event: HookEvent, answer: HookAnswer) -> Object | str:
        """What to print, as JSON or as plain text."""
        if answer.reply:
            return {"decision": "block", "reason": answer.reply}
        return common_answer(event, answer, answer.notice_with_labels())

    def handler(self, kind: str, command: str, seconds: int) -> Object:
        """The entry in the host's settings that runs `command` for an event of this kind."""
        return {"type": "command", "command": command, "timeout": seconds}

    def read_fork(self, transcript: str, session_id: str) -> tuple[str, str]:
        """The session that this one was forked from, and when, in ISO form. Either is "" where it is not on disk."""
        return "", ""

    def possible_parents(self, event: HookEvent) -> list[str]:
        """The ids that the origin of a fork may have, at its start, when its transcript may not be written yet."""
        from moodloop_hook.processes import client_process

        parent, _ = fork_of(event.host, event.transcript, event.session_id)
        return [parent] if parent else [word.rpartition("=")[2] for word in client_process()[0]]  # as in `--resume ID`

    def recorded_instructions(self, event: HookEvent) -> str | None:
        """The text of the instruction files that the host says it has loaded, or None if it has not said yet."""
        return None

    def expected_instructions(self, cwd: str) -> list[str]:
        """The text of each instruction file that the host is sure to load. In doubt, none."""
        return []

    def may_load_other_files(self, folders: list[str]) -> bool:
        """Whether its settings for a project in these folders name instruction files other than `EXPORT_FILES`."""
        return False


def load_adapter(host: str) -> Adapter:
    if host not in MODULES:
        raise HookError(f"unknown host; choose from {', '.join(MODULES)}")
    module = f"{__name__}.{MODULES[host]}"
    __import__(module)  # importlib would bring `warnings` with it
    adapter: Adapter = sys.modules[module].ADAPTER
    return adapter


def sender_of(event: HookEvent) -> str:
    adapter = load_adapter(event.host)
    sender = adapter.sender(event)
    # Another agent's shell, from which the client was started, may well be a terminal.
    is_under_agent = any(os.environ.get(name) for name in SHELL_VARIABLES if name != adapter.OWN_VARIABLE)
    return PROGRAM if sender in (PERSON, UNPROVEN) and is_under_agent else sender


def fork_of(host: str, transcript: str, session_id: str) -> tuple[str, str]:
    """What `read_fork` finds, or two empty strings for a transcript that cannot be read."""
    try:
        return load_adapter(host).read_fork(transcript, session_id) if os.path.isfile(transcript) else ("", "")
    except (OSError, ValueError):
        return "", ""


def whole_write(event: HookEvent, path: str, new: str, old: object = None) -> FileEdit:
    """The edit that gives a file this text. `old` is what the host says it held; before the call, the disk says.

    If a file was there but its text cannot be known, no line counts as added: a false breach costs more than a miss.
    """
    if event.kind == "call":
        file = os.path.join(event.cwd, os.path.expanduser(path))
        old = read_text(file) or (None if os.path.isfile(file) and os.path.getsize(file) else "")
    return path, old if isinstance(old, str) else new, new


def replacements(event: HookEvent, path: str, old: str = "old_string", new: str = "new_string") -> list[FileEdit]:
    """The edits of a call that replaces text in one place, or in each of its `edits`."""
    arguments = event.payload.get("tool_input")
    places = arguments.get("edits") if isinstance(arguments, dict) else None
    places = places if places and isinstance(places, list) else [arguments]
    return [(path, text_at(place, old), text_at(place, new)) for place in places]


def patch_edits(event: HookEvent, patch: str) -> list[FileEdit]:
    """The edits of a "*** Begin Patch"."""
    from moodloop_hook.patches import patch_changes

    return [
        whole_write(event, path, new, old) if action == "Add" else (path, old, new)  # it may add a file that is there
        for action, path, old, new in patch_changes(patch)
    ]


def common_answer(event: HookEvent, answer: HookAnswer, notice: str) -> Object:
    """The answer in the shape that most hosts share. Never "allow", which would skip the host's own question."""
    output: Object = {"systemMessage": notice} if notice else {}
    if answer.denial:
        return output | event_output(event, permissionDecision="deny", permissionDecisionReason=answer.denial)
    if answer.send_back:
        return output | {"decision": "block", "reason": answer.send_back}
    return output | event_output(event, additionalContext=answer.context) if answer.context else output


def event_output(event: HookEvent, **fields: object) -> Object:
    return {"hookSpecificOutput": {"hookEventName": event.name, **fields}}
