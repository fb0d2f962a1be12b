"""Reads the rules and settings that the library has prepared, so that the hook needs no YAML or TOML."""

import os

from moodloop_hook import library, paths
from moodloop_hook.quick_json import Object, parse_object, read_object
from moodloop_hook.trace import HookError, note_error

PREPARED = "cache/prepared.json"
FORMAT = 1

_FIRST_RUN: Object = {"sources": "", "record": True, "tag": True, "paused": [], "rules": [], "problem": ""}
_REBUILD_SECONDS = 8


def read_prepared(home: str) -> Object:
    """As it stands, for events that deliver nothing."""
    prepared = read_object(os.path.join(home, PREPARED))
    return prepared if prepared.get("v") == FORMAT and prepared.keys() >= _FIRST_RUN.keys() else _FIRST_RUN


def current_prepared(home: str, host: str) -> Object:
    """Has it made again if it is missing or a source has been edited, which is slow but rare."""
    prepared = read_prepared(home)
    has_lost_pauses = prepared is _FIRST_RUN and os.path.exists(os.path.join(home, paths.EVENTS))
    if prepared["sources"] == describe_sources(home) and not has_lost_pauses:
        return prepared
    try:
        output, _ = library.run(library.command_line("moodloop.deliver.prepared"), _REBUILD_SECONDS)
        if rebuilt := parse_object(output):
            return rebuilt
        raise HookError("could not read the rules and settings; `moodloop rules` shows why")
    except (HookError, OSError) as error:
        note_error(host, error)
        return prepared  # old rules are better than none


def describe_sources(home: str) -> str:
    """Changes whenever config.toml or a rule does."""
    folder = os.path.join(home, "rules")
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    marks = []
    for name in ("config.toml", *(f"rules/{name}" for name in names if name.lower().endswith(".md"))):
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
