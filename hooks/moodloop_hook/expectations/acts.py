"""Takes a tool call apart into the commands that it runs and the files that it edits."""

import os

from moodloop_hook.checks.shell import split_commands
from moodloop_hook.events import ToolCall


class Act:
    """One command, or one edit of one file."""

    def __init__(self, command: str = "", path: str = "", added: str = "") -> None:
        self.command = command  # without leading assignments and wrappers
        self.path = path
        self.added = added  # the lines that the edit adds


def acts_of(call: ToolCall, cwd: str) -> list[Act]:
    """What the call does, in order."""
    acts = [Act(" ".join(command.words)) for command in split_commands(call.command)]
    for path, old, new in call.edits or [(file, "", "") for file in call.files]:
        before = set(old.splitlines())
        added = "\n".join(line for line in new.splitlines() if line not in before)
        acts.append(Act(path=os.path.normpath(os.path.join(cwd, path)), added=added))
    return acts
