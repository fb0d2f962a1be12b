"""Claude Code's tool calls: the steps that each stands for, and whether it was let run."""

import re
from typing import Any

from moodloop.hosts.claude_code.records import ClaudeRecord
from moodloop.read.steps import tool_steps
from moodloop.read.turns import Step, Tool
from moodloop.read.values import mapping, string

_TOOLS: dict[str, Tool] = {
    "Bash": "shell",
    "PowerShell": "shell",
    "Read": "read",
    "Write": "write",
    "Edit": "edit",
    "MultiEdit": "edit",
}
JOB_TOOLS = ("TaskOutput", "BashOutput")  # they ask after a command in the background
_REFUSALS = ("The user doesn't want to", "Permission for this tool use was denied. The tool use was rejected")
# Older versions mark a call that a hook or the settings denied by nothing but its result.
_DENIAL = re.compile(
    r"""(?:<tool_use_error>)? (?: (?:Hook\ )?PreToolUse: | \w+\ operation\ blocked\ by\ hook | Blocked\ by\ hook
        | Permission\ (?:to\ (?:use|read|edit|write)|for\ this)\ | Claude\ requested\ permissions
        | This\ (?:Bash\ )?command\ [^\n]{0,80}requires?\ approval | [^\n]{0,80}denied\ by\ your\ permission )""",
    re.VERBOSE,
)


def is_refusal(record: ClaudeRecord, output: str) -> bool:
    # The kind alone also marks a call that was stopped, or that nobody could be asked about.
    if record.tool_denial_kind:
        return bool(record.tool_denial_by_person)
    return output.startswith(_REFUSALS)


def is_denial(record: ClaudeRecord, step: Step, output: str) -> bool:
    """Whether a call that ended in an error was never run."""
    if mapping(record.permission_decision).get("decision") == "reject" or record.tool_denial_kind:
        return record.tool_call_ended != "stopped_during_run"
    return bool(_DENIAL.match(output)) or (step.tool == "shell" and output.startswith("<tool_use_error>"))


def steps_of(name: str, arguments: dict[str, Any]) -> list[Step]:
    path = string(arguments.get("file_path") or arguments.get("notebook_path"))
    if name in _TOOLS:
        return tool_steps(_TOOLS[name], path, arguments)
    if name == "NotebookEdit":
        return [Step("edit", path=path, new=string(arguments.get("new_source")))]
    if name in JOB_TOOLS:
        return [Step("other", path=string(arguments.get("task_id") or arguments.get("bash_id")))]
    return [Step("other", path=path or string(arguments.get("path")))]
