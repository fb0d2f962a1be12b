"""Makes steps of tool calls and patches: one for each place that is edited."""

import re
from typing import Any

from moodloop.read.turns import Step, Tool
from moodloop.read.values import mappings, string

_FILE_HEADER = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)


def tool_steps(
    tool: Tool, path: str, arguments: dict[str, Any], old: str = "old_string", new: str = "new_string"
) -> list[Step]:
    """The steps of one call. `old` and `new` are the host's names for the two sides of an edit."""
    match tool:
        case "shell":
            return [Step(tool, command=string(arguments.get("command")))]
        case "write":
            return [Step(tool, path=path, new=string(arguments.get("content")))]
        case "edit":
            edits = mappings(arguments.get("edits")) or [arguments]
            return [Step(tool, path=path, old=string(edit.get(old)), new=string(edit.get(new))) for edit in edits]
    return [Step(tool, path=path)]


def diff_steps(path: str, diff: str) -> list[Step]:
    """The hunks of one file. Both sides keep their context lines, as an edit's `old` and `new` do."""
    steps = []
    hunks = re.split(r"(?m)^@@.*\n?", diff)
    has_file_header = diff.startswith(("--- ", "diff --git "))
    for hunk in hunks[1:] if has_file_header else hunks:
        lines = hunk.removesuffix("\n").split("\n")
        old, new = ("\n".join(line[1:] for line in lines if line[:1] in ("", " ", sign)) for sign in "-+")
        if old != new:
            steps.append(Step("edit", path=path, old=old, new=new))
    return steps


def patch_steps(patch: str) -> list[Step]:
    """The steps of a patch in the "*** Begin Patch" format."""
    _, *parts = _FILE_HEADER.split(patch.replace("\r\n", "\n").partition("\n*** End Patch")[0])
    steps = []
    for action, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path = name.strip()
        if action == "Add":
            content = "".join(f"{line[1:]}\n" for line in body.split("\n") if line.startswith("+"))
            steps.append(Step("write", path=path, new=content))
        elif action == "Delete":
            steps.append(Step("edit", path=path))
        else:
            steps += diff_steps(path, body)
    return steps
