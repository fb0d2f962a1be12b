"""Whether a reminder's trigger matches. The hook and the backtest both ask here, so they cannot disagree."""

import fnmatch
import os
import re

from moodloop_hook.events import ToolCall
from moodloop_hook.patterns import search
from moodloop_hook.quick_json import Object

# The rest of a longer command is a file's content. The limit also bounds what a pattern can cost.
COMMAND_LIMIT = 2000


def fires(trigger: Object, call: ToolCall, cwd: str) -> bool | None:
    """Whether its command or its path matches the call, or None if its pattern is invalid or slow."""
    files = (os.path.normpath(os.path.join(cwd, file)) for file in call.files)
    if trigger.get("path") and any(matches_path(trigger["path"], file) for file in files):
        return True
    return bool(trigger.get("command") and call.command) and search(trigger["command"], call.command[:COMMAND_LIMIT])


def matches_command(pattern: str, command: str) -> bool:
    return re.search(pattern, command[:COMMAND_LIMIT]) is not None


def matches_path(glob: str, path: str) -> bool:
    """Whether the glob matches the end of the path, name by name, or its start if it begins with "/".

    As in .gitignore, "**" stands for any folders, and a glob that matches a folder matches everything in it.
    """
    wanted = [name for name in glob.split("/") if name not in ("", ".")]
    names = [name for name in path.split("/") if name not in ("", ".")]
    reached = {0} if glob.startswith("/") else set(range(len(names)))  # how many names have been accounted for
    for part in wanted:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1)) if reached else set()
        else:
            reached = {at + 1 for at in reached if at < len(names) and fnmatch.fnmatchcase(names[at], part)}
    return bool(wanted and reached)


def matches_in_time(pattern: str, command: str, cpu_seconds: float) -> bool | None:
    """Whether the pattern matches, or None if that takes too long. It uses a signal, so only in the main thread."""
    import signal

    def give_up(*_: object) -> None:
        raise TimeoutError

    before = signal.signal(signal.SIGVTALRM, give_up)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, cpu_seconds)
        return matches_command(pattern, command)
    except TimeoutError:
        return None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
