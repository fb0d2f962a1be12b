"""Whether a reminder's trigger matches. The hook and the backtest both ask here, so they cannot disagree."""

import os

from moodloop_hook.events import ToolCall
from moodloop_hook.globs import TOP, matches_path
from moodloop_hook.quick_json import Object

COMMAND_LIMIT = 2000  # the rest of a longer line is a file's content


def fires(trigger: Object, call: ToolCall, cwd: str) -> bool | None:
    """Whether its command or its path matches the call, or None if its pattern is invalid or slow.

    A reminder costs little, so it looks further than an expectation: at the whole line too, and the whole path.
    """
    files = (os.path.normpath(os.path.join(cwd, file)) for file in call.files)
    if trigger.get("path") and any(_matches_file(trigger["path"], file, cwd) for file in files):
        return True
    if not (call.command and (pattern := trigger.get("command"))):
        return False
    from moodloop_hook.expectations.acts import acts_of
    from moodloop_hook.patterns import search_any

    spellings = (spelling for act in acts_of(call, cwd) if act.run for spelling in act.run.spellings(pattern))
    return search_any(pattern, [(call.command[:COMMAND_LIMIT], ""), *spellings])


def _matches_file(glob: str, file: str, cwd: str) -> bool:
    if TOP not in glob:
        return matches_path(glob, file)
    from moodloop_hook.expectations.places import matches_in_project

    return matches_in_project(glob, file, cwd)
