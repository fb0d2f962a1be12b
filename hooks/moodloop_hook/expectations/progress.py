"""Follows one expectation through a session, act by act.

`progress` begins as an empty dictionary. It holds only flags, so the hook can keep it between calls.
"""

from moodloop_hook.expectations.acts import Act
from moodloop_hook.quick_json import Object
from moodloop_hook.triggers import matches_command, matches_path

BREACH = "breach"  # the act breaks it: a `never`, or a `before` with the `then` still undone
OWED = "owed"  # the act calls for the `then`


def follow(expect: Object, progress: Object, acts: list[Act]) -> str:
    """Takes in one call's acts, and returns BREACH, OWED or "". To ask about a call that has not run, pass a copy."""
    news = {_take(expect, progress, act) for act in acts}
    return BREACH if BREACH in news else OWED if OWED in news and progress.get("owed") else ""


def is_undone(expect: Object, progress: Object) -> bool:
    """Whether the turn would break it by ending now."""
    return "before" not in expect and bool(progress.get("owed"))


def end_turn(expect: Object, progress: Object) -> bool | None:
    """Whether the turn kept it, or None if it did not apply. Leaves in `progress` what the next turn needs."""
    kept = not (progress.get("broken") or is_undone(expect, progress)) if progress.get("applied") else None
    for flag in ("applied", "broken") if "before" in expect else list(progress):
        progress.pop(flag, None)
    return kept


def _take(expect: Object, progress: Object, act: Act) -> str:
    if never := expect.get("never"):
        if act.command if "command" in never else _matches({"path": never.get("path", "**")}, act):
            progress["applied"] = True
        if not _matches(never, act):
            return ""
        progress["broken"] = True
        return BREACH
    news = ""
    if "before" in expect and progress.get("armed") and _matches(expect["before"], act):
        progress["applied"] = True
        if progress.get("owed"):
            progress["broken"], news = True, BREACH
    if _matches(expect["then"], act):
        progress["owed"] = False
        progress["done"] = bool(act.path) and "before" not in expect
    elif _matches(expect["after"], act):
        progress["armed" if "before" in expect else "applied"] = True
        progress["owed"] = not progress.get("done")
        news = news or OWED
    return news


def _matches(condition: Object, act: Act) -> bool:
    if "command" in condition:
        return bool(act.command) and matches_command(condition["command"], act.command)
    if not (act.path and matches_path(condition.get("path", "**"), act.path)):
        return False
    return "added" not in condition or matches_command(condition["added"], act.added)
