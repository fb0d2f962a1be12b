"""Lifts blocks for one session, in the file from which the hook follows that session's expectations."""

from contextlib import suppress

from moodloop.deliver.mood import find_session
from moodloop.errors import MoodloopError
from moodloop.store.home import Home
from moodloop.store.rules import Rule, load_rules
from moodloop_hook.quick_json import read_object
from moodloop_hook.sessions import SESSIONS, Memory, progress_file

_WAITING_SECONDS = 3600  # for this long a session that was blocked comes before one that has been busy since


def blocking_rules(home: Home, prefix: str | None) -> list[Rule]:
    """The rules that block, or the one whose id begins with `prefix`. Raises MoodloopError if that one does not."""
    rules = load_rules(home)
    blocking = [rule for rule in rules.active if rule.blocks]
    if prefix is None:
        return blocking
    if (rule := rules.find(prefix)) not in blocking:
        raise MoodloopError(f"rule {rule.id} does not block, so there is nothing to lift")
    return [rule]


def session_to_allow(home: Home, prefix: str | None) -> str:
    """The id that begins with `prefix`, or the latest. The hook knows a session before any of its turns is read."""
    latest = {}
    for path in (home.root / SESSIONS).glob(".*.progress"):
        with suppress(OSError, KeyError, TypeError):
            notes = read_object(str(path))
            latest[notes["session"]] = max(path.stat().st_mtime, notes.get("stopped", 0) + _WAITING_SECONDS)
    if prefix is None and latest:
        return str(max(latest, key=latest.__getitem__))
    return find_session(home, prefix, also=latest)


def allow(home: Home, session_id: str, rule_ids: list[str]) -> None:
    memory = Memory(path := progress_file(str(home.root), session_id), "mood allow")
    with memory as notes:
        notes["session"], notes["allowed"] = session_id, sorted({*notes.get("allowed", ()), *rule_ids})
    if not memory.is_saved:
        raise MoodloopError(f"cannot write {path}; until that is mended, nothing is blocked in this session")
