"""The places in the state folder that both the hook and the library use."""

import os

EVENTS = "events.jsonl"
CACHE = "cache"
LOGS = "logs"
DAEMON_LOCK = "cache/daemon.lock"

# Set for every process that moodloop starts as a model, so that its hooks record nothing.
CHILD_VARIABLE = "MOODLOOP_CHILD"


def home() -> str:
    if chosen := os.environ.get("MOODLOOP_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    # A relative path is void by the XDG rules, and would put a state folder into every project.
    shared = os.path.expanduser(os.environ.get("XDG_DATA_HOME", ""))
    return os.path.join(shared if os.path.isabs(shared) else os.path.expanduser("~/.local/share"), "moodloop")


def make_folder(path: str) -> None:
    """Like `os.makedirs`, which would leave every folder but the last readable by others."""
    if path and not os.path.isdir(path):
        make_folder(os.path.dirname(path))
        os.makedirs(path, 0o700, exist_ok=True)
