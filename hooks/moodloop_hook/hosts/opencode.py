"""OpenCode, as our plugins in hooks/hosts/opencode/ speak for it."""

from moodloop_hook.events import PERSON, PROGRAM, HookEvent, ToolCall
from moodloop_hook.hosts import patch_edits, replacements, whole_write
from moodloop_hook.hosts.extension import ExtensionAdapter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

_SESSION = "SELECT time_created, title FROM session WHERE id = ?"
# A fork does not name its origin. It has copies of its messages, with their times, and its title with a number.
_ORIGIN = """
WITH copied AS (SELECT time_created FROM message WHERE session_id = :id AND time_created < :made)
SELECT id FROM session WHERE (:title NOT NULL OR EXISTS (SELECT 1 FROM copied))
AND time_created < :made AND parent_id IS NULL AND (title = :title OR EXISTS (
    SELECT 1 FROM message WHERE session_id = session.id AND time_created = (SELECT min(time_created) FROM copied)))
ORDER BY (SELECT count(*) FROM message WHERE session_id = session.id AND time_created IN copied) DESC,
    title = :title DESC, time_updated DESC LIMIT 1
"""


class OpenCodeAdapter(ExtensionAdapter):
    EVENTS = (*ExtensionAdapter.EVENTS, ("subagent", "subagent", None), ("status", "status", None))
    KEEPS_LABELS = False
    OWN_VARIABLE = "OPENCODE"
    EXPORT_FILES = (*ExtensionAdapter.EXPORT_FILES, "CONTEXT.md")

    def sender(self, event: HookEvent) -> str:
        from moodloop_hook.processes import variables_at_start

        sender = super().sender(event)
        # It sets the variable for itself. If it had it from the start, another OpenCode's shell has started it.
        return PROGRAM if sender == PERSON and self.OWN_VARIABLE in variables_at_start(event.field("pid")) else sender

    def reading_wait(self, event: HookEvent) -> float | None:
        return 0 if event.field("mode") == "print" else super().reading_wait(event)  # a script has no footer

    def read_call(self, event: HookEvent) -> ToolCall:
        tool, path = event.field("tool_name"), event.field("tool_input", "filePath")  # a failed edit has no event
        if tool == "edit":
            return ToolCall(edits=replacements(event, path, "oldString", "newString"))
        if tool == "write":
            old = event.payload.get("original", "")
            return ToolCall(edits=[whole_write(event, path, event.field("tool_input", "content"), old)])
        if tool == "apply_patch":
            return ToolCall(edits=patch_edits(event, event.field("tool_input", "patchText")))
        if tool != "bash":
            return ToolCall()
        command, cwd = event.field("tool_input", "command"), event.field("tool_input", "workdir")
        if event.kind == "call":
            return ToolCall(command, cwd=cwd)
        return ToolCall(command, event.field("output"), ok=not event.payload.get("is_error"), cwd=cwd)

    def read_fork(self, transcript: str, session_id: str) -> tuple[str, str]:
        import sqlite3
        from contextlib import closing, suppress
        from datetime import UTC, datetime

        with suppress(sqlite3.Error, TypeError), closing(read_only(transcript)) as database:
            made, title = database.execute(_SESSION, [session_id]).fetchone()
            facts = {"id": session_id, "made": made, "title": _title_before(title)}
            (origin,) = database.execute(_ORIGIN, facts).fetchone()
            return origin, datetime.fromtimestamp(made / 1000, UTC).isoformat()
        return "", ""


def read_only(path: str) -> "Connection":
    """A connection that cannot write, and so never folds the client's log into its database. No writer waits for it."""
    import os
    import sqlite3
    from pathlib import Path

    # SQLite wants to make an index beside a database with a log. Where it cannot, no client is writing either.
    is_frozen = not (os.access(os.path.dirname(path), os.W_OK) or os.path.exists(f"{path}-wal"))
    database = sqlite3.connect(f"{Path(path).absolute().as_uri()}?mode=ro&immutable={is_frozen:d}", uri=True)
    database.text_factory = lambda data: data.decode(errors="replace")
    return database


def _title_before(title: str) -> str | None:
    """The title of the session of which one with this title would be a fork."""
    stem, _, number = title.removesuffix(")").rpartition(" (fork #")
    if not (stem and number.isdecimal()):
        return None
    return stem if number == "1" else f"{stem} (fork #{int(number) - 1})"


ADAPTER = OpenCodeAdapter()
