"""Keeps what belongs to one machine out of a state folder's git history."""

import os

from moodloop_hook.paths import CACHE, LOGS

_FOLDERS = (CACHE, LOGS, "installed", "calls")


def keep_out_of_git(home: str) -> None:
    """Each folder ignores itself, so a .gitignore of the person's own in the state folder is never touched."""
    for folder in _FOLDERS:
        path = f"{home}/{folder}/.gitignore"
        try:
            if not os.path.exists(path):
                with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                    file.write(b"*\n")
        except OSError:
            continue  # no such folder yet, or nothing can be written into it anyway
