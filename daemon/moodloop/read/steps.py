"""Makes steps of tool calls and patches: one for each place that is edited."""

from typing import Any

from moodloop.read.turns import Step, Tool
from moodloop.read.values import mappings, string
from moodloop_hook.patches import hunks, patch_changes


def tool_steps(
    tool: Tool, path: str, arguments: dict[str, Any], old: str = "old_string", new: str = "new_string"
) -> list[Step]:
    """The steps of one call. `old` and `new` are the host's names for the two sides of an edit."""
    match tool:
        case "shell":
            return [Step(tool, command=string(arguments.get("command")), cwd=string(arguments.get("dir_path")))]
        case "write":
            return [Step(tool, path=path, new=string(arguments.get("content")))]
        case "edit":
            edits = mappings(arguments.get("edits")) or [arguments]
            return [Step(tool, path=path, old=string(edit.get(old)), new=string(edit.get(new))) for edit in edits]
    return [Step(tool, path=path)]


def diff_steps(path: str, diff: str) -> list[Step]:
    return [Step("edit", path=path, old=old, new=new) for old, new in hunks(diff)]


def patch_steps(patch: str) -> list[Step]:
    """The steps of a patch in the "*** Begin Patch" format."""
    return [
        Step("write" if action == "Add" else "edit", path=path, old=old, new=new)
        for action, path, old, new in patch_changes(patch)
    ]
