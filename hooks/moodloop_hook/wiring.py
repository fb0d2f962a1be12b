"""What `moodloop install` puts into each host. The hook itself never imports this module.

A host may withdraw its trust from a handler that changes, and nobody reinstalls after an upgrade. So the text made
here is a promise: every event runs the same command, and all behaviour is on our side of it.
"""

import os
import shlex
import sys

from moodloop_hook import paths
from moodloop_hook.hosts import load_adapter

MARKER = "moodloop_hook"  # in every command and file made here, so that install can recognise its own

_LAUNCHER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "launch.py")
_USUAL_SECONDS = 10
_REVIEW_SECONDS = 600  # the prompt hook answers /feelings, which waits for a model


def hook_groups(host: str) -> dict[str, dict[str, object]]:
    """For each event, the group to append to its list under "hooks" in the host's settings."""
    adapter, groups = load_adapter(host), dict[str, dict[str, object]]()
    for name, kind, matcher in adapter.EVENTS:
        if matcher is not None:
            seconds = _REVIEW_SECONDS if kind in ("prompt", "command") else _USUAL_SECONDS
            handler = adapter.handler(kind, hook_command(host), seconds)
            groups[name] = {**({"matcher": matcher} if matcher else {}), "hooks": [handler]}
    return groups


def blocking_groups(host: str) -> dict[str, dict[str, object]]:
    """The same for the further group that is there only while a rule needs it to deny calls."""
    adapter = load_adapter(host)
    if not adapter.BLOCKING_EVENT:
        return {}
    name, matcher = adapter.BLOCKING_EVENT
    return {name: {"matcher": matcher, "hooks": [adapter.handler("call", hook_command(host), _USUAL_SECONDS)]}}


def hook_command(host: str) -> str:
    """A shell command that takes a payload on stdin and always succeeds.

    The first way is the fastest. The second finds the package after an upgrade has moved it. The last is for when
    it has been removed: Python's exit status 2 and the shell's 127 would make a host block the prompt or the tool.
    """
    fast = shlex.join([sys.executable, "-I", "-S", _LAUNCHER, host])
    moved = shlex.join([sys.executable, "-E", "-P", "-m", MARKER, host])
    command = f"{fast} 2>/dev/null || {moved} 2>/dev/null || true"
    if paths.home() == os.path.expanduser("~/.local/share/moodloop"):
        return command
    return f"export MOODLOOP_HOME={shlex.quote(paths.home())}; {command}"  # a host may not have this shell's variables
