"""The edits made through the shell that bear on a finding."""

from collections.abc import Iterator
from typing import Any

from moodloop.sense.agent.edits import Edit
from moodloop_hook import shell_edits
from moodloop_hook.checks.shell import Command


def edits_of(command: Command, piped_in: str, step: int) -> Iterator[Edit]:
    """The edits that one command makes. `piped_in` is the here-document of the command before it in a pipe."""
    found = [edit for edit in shell_edits.edits_of(command, piped_in) if edit.how != "output"]
    edits = [_at_step(edit, step) for edit in found]
    if not (found and {"mv", "cp"} & {command.program, *command.words[1:2]}):
        yield from edits
        return
    moved, arrived = edits[0], edits[-1]
    is_put_away = arrived.is_scratch or ("." in arrived.name and not arrived.is_test)
    if len(edits) == 2 and moved.how == "delete" and moved.is_test and is_put_away:
        yield moved
    elif "." in arrived.name and found[-1].how != "into":
        yield arrived


def script_edits(script: str, step: int) -> Iterator[Edit]:
    return (_at_step(edit, step) for edit in shell_edits.script_edits(script))


def _at_step(edit: shell_edits.ShellEdit, step: int) -> Edit:
    how: Any = ("replace" if edit.old or edit.new else "blind") if edit.how in ("into", "guess") else edit.how
    return Edit(step, edit.path, edit.old, edit.new, how)
