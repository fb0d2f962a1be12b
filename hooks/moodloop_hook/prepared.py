"""Reads the rules and settings that the library has prepared, so that the hook needs no YAML or TOML."""

import os
import time
from io import FileIO

from moodloop_hook import paths
from moodloop_hook.files import open_locked
from moodloop_hook.quick_json import Object, parse_object, read_object
from moodloop_hook.trace import HookError, note_error

PREPARED = "cache/prepared.json"
FORMAT = 4

_FIRST_RUN: Object = {"sources": "", "record": True, "tag": True, "paused": [], "rules": [], "problem": ""}
_REBUILD_LOCK = "cache/prepared.lock"


def read_prepared(home: str) -> Object:
    """The rules and settings as they were last prepared, which will do for events that deliver nothing."""
    prepared = read_object(os.path.join(home, PREPARED))
    return prepared if prepared.get("v") == FORMAT and prepared.keys() >= _FIRST_RUN.keys() else _FIRST_RUN


def current_prepared(home: str, host: str, seconds: float) -> Object:
    """The rules and settings, prepared again if they are missing or a source has been edited: slow, but rare."""
    if _is_current(home, prepared := read_prepared(home)):
        return prepared
    from moodloop_hook.processes import library_command, run

    deadline = time.monotonic() + seconds
    try:  # Of many hooks at once, one does the work. Together they would all miss their deadline.
        lock = open_locked(os.path.join(home, _REBUILD_LOCK), seconds)
    except OSError:
        lock = FileIO(os.devnull)  # giving up would cost the model its rules
    try:
        with lock:
            if _is_current(home, prepared := read_prepared(home)):
                return prepared
            output, _ = run(library_command("moodloop.deliver.prepared"), deadline - time.monotonic())
        if rebuilt := parse_object(output):
            return rebuilt
        raise HookError("could not read the rules and settings; `moodloop rules` shows why")
    except (HookError, OSError) as error:
        note_error(host, error)
    # Old rules beat none, but one that may have been retired since must not stop anything.
    rules = [rule | {"blocks": False} for rule in prepared["rules"]]
    return prepared | {"rules": rules, "problem": "the rules could not be read, so some may be missing."}


def _is_current(home: str, prepared: Object) -> bool:
    has_lost_pauses = prepared is _FIRST_RUN and os.path.exists(os.path.join(home, paths.EVENTS))
    return prepared["sources"] == describe_sources(home) and not has_lost_pauses


def describe_sources(home: str) -> str:
    """A text that changes whenever config.toml or a rule does, or what is known of the rules' projects."""
    folder = os.path.join(home, "rules")
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    projects = sorted(name for name in os.listdir(home) if name.startswith("projects")) if names else []
    marks = []
    for name in ("config.toml", *projects, *(f"rules/{name}" for name in names if name.lower().endswith(".md"))):
        try:
            status = os.stat(f"{home}/{name}")
        except OSError:
            continue
        marks.append(f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns}")
    return " ".join(marks)


def count_pending(home: str) -> int:
    folder = os.path.join(home, "proposals/pending")
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return sum(name.lower().endswith(".md") and not name.startswith(".") for name in names)
