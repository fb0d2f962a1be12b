"""The registry of hosts, and what an adapter is.

To add a host, write hosts/NAME.py with a subclass of `Adapter`, end it with `ADAPTER = ThatClass()`, and add it to
`MODULES`. Every event loads the adapter, so import what only a rare method needs inside that method.
"""

import os
import sys

from moodloop_hook.events import HookAnswer, HookEvent, ToolCall
from moodloop_hook.quick_json import Object
from moodloop_hook.trace import HookError

# A host's name -> the name of its adapter here, and of its folder in the library's hosts/.
MODULES = {
    "claude-code": "claude_code",
    "codex": "codex",
    "pi": "pi",
    "gemini-cli": "gemini_cli",
}

# What agents, whether or not they are hosts, set for the commands of their shell tool. Every prompt needs them all.
# CLAUDECODE and CURSOR_TRACE_ID are missing because editors set them in the person's own terminal too.
SHELL_VARIABLES = (
    *("CLAUDE_CODE_CHILD_SESSION", "CODEX_THREAD_ID", "PI_CODING_AGENT", "GEMINI_CLI", "COPILOT_CLI"),
    *("COPILOT_AGENT_SESSION_ID", "CURSOR_AGENT", "OPENCODE", "QWEN_CODE", "CLINE_ACTIVE", "GOOSE_TERMINAL"),
)


class Adapter:
    """All that the hook knows of one host. `EVENTS` and `sender` are required, and the rest has defaults."""

    # For each event: the host's name for it, its kind (see `HookEvent`), and the matcher that install subscribes with.
    # A matcher of "" takes every such event. With None, the event is answered but not subscribed to.
    EVENTS: tuple[tuple[str, str, str | None], ...]
    SIGN = "/"  # what a command begins with
    HIDES_TAG = False  # whether the mood tag is kept off the screen; if not, it is spelt so that Markdown hides it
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

    def is_ours(self, sign: str, command: str, cwd: str) -> bool:
        """Whether a prompt that begins with, say, "/" and "mood" is for moodloop to answer."""
        return sign == self.SIGN

    def read_call(self, event: HookEvent) -> ToolCall:
        """The command or the edit that a "tool" event reports. Reminders depend on it."""
        return ToolCall()

    def write_answer(self, event: HookEvent, answer: HookAnswer) -> Object | str:
        """What to print, as JSON or as plain text."""
        if answer.reply:
            return {"decision": "block", "reason": answer.reply}
        return common_answer(event, answer.context, answer.notice_with_labels())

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


def fork_of(host: str, transcript: str, session_id: str) -> tuple[str, str]:
    """What `read_fork` finds, or two empty strings for a transcript that cannot be read."""
    try:
        return load_adapter(host).read_fork(transcript, session_id) if os.path.isfile(transcript) else ("", "")
    except (OSError, ValueError):
        return "", ""


def common_answer(event: HookEvent, context: str, notice: str) -> Object:
    """Context for the model and a notice for the person, in the shape that most hosts share."""
    output: Object = {"systemMessage": notice} if notice else {}
    return output | event_output(event, additionalContext=context) if context else output


def event_output(event: HookEvent, **fields: object) -> Object:
    return {"hookSpecificOutput": {"hookEventName": event.name, **fields}}
