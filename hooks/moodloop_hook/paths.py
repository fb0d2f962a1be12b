"""The places in the state folder that both the hook and the library use, and how they are kept private."""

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
    """Makes it and those above it, for this user only. `os.makedirs` would do that for the last one alone."""
    if path and not os.path.isdir(path):
        make_folder(os.path.dirname(path))
        os.makedirs(path, 0o700, exist_ok=True)


def open_private(path: str, flags: int) -> int:
    """A descriptor for the file. It and its folder are made if they are missing, for this user only."""
    make_folder(os.path.dirname(path))
    return os.open(path, flags | os.O_CREAT, 0o600)


def write_private(path: str, data: bytes) -> None:
    with open(open_private(path, os.O_WRONLY), "wb") as file:
        file.write(data)
        file.truncate()  # afterwards: emptying a file first makes ext4 flush it to the disk


def keep_out_of_git(home: str) -> None:
    """Makes each folder that belongs to one machine ignore itself, so the person's own .gitignore is left alone."""
    for folder in (f"{home}/{name}" for name in (CACHE, LOGS, "installed", "calls")):
        try:
            if os.path.isdir(folder) and not os.path.exists(f"{folder}/.gitignore"):
                write_private(f"{folder}/.gitignore", b"*\n")
        except OSError:
            continue  # nothing else can be written into it either
