"""Follows one expectation through a session, act by act.

`progress` begins as an empty dictionary. It holds only flags, so the hook can keep it between calls.
What cannot be told is never a breach: a command that may not have run, or a search that was abandoned.
"""

from moodloop_hook.expectations.acts import Act
from moodloop_hook.quick_json import Object

BREACH = "breach"  # the act breaks it: a `never`, or a `before` with the `then` still undone
OWED = "owed"  # the act calls for the `then`


def follow(expect: Object, progress: Object, acts: list[Act]) -> str:
    """Takes in one call's acts, and returns BREACH, OWED or "". To ask about a call that has not run, pass a copy."""
    take = _take_never if "never" in expect else _take_duty
    news = {take(expect, progress, act) for act in acts}
    return BREACH if BREACH in news else OWED if OWED in news and progress.get("owed") else ""


def is_undone(expect: Object, progress: Object) -> bool:
    """Whether the turn would break it by ending now."""
    return "before" not in expect and bool(progress.get("owed"))


def excuse(progress: Object) -> None:
    """Takes in that a `then` which is owed may have been done unseen, or could not be done."""
    if progress.get("owed"):
        progress.update(owed=False, unsure=True)


def end_turn(expect: Object, progress: Object) -> bool | None:
    """Whether the turn kept it, or None if it did not apply. Leaves in `progress` what the next turn needs."""
    is_broken = progress.get("broken") or is_undone(expect, progress)
    is_known = progress.get("applied") and ("before" in expect or not progress.get("unsure"))
    for flag in ("applied", "broken") if "before" in expect else list(progress):
        progress.pop(flag, None)
    return False if is_broken else True if is_known else None


def matches(condition: Object, act: Act, *, generous: bool = False) -> bool | None:
    """Whether the act meets the condition, or None if its pattern is invalid or slow."""
    if not (act.run if "command" in condition else act.path):
        return False
    if (key := (generous, *condition.items())) not in act.met:
        act.met[key] = _matches(condition, act, generous=generous)
    return act.met[key]


def _matches(condition: Object, act: Act, *, generous: bool) -> bool | None:
    if act.run:
        from moodloop_hook.patterns import search_any

        return search_any(condition["command"], act.run.spellings(condition["command"], generous=generous))
    glob = condition.get("path", "**")
    if act.is_incidental and not glob.strip("*/"):
        return False
    from moodloop_hook.expectations.places import matches_in_project

    if not matches_in_project(glob, act.path, act.cwd):
        return False
    if "added" not in condition or not act.added:
        return "added" not in condition
    from moodloop_hook.patterns import search_any

    return search_any(f"(?m){condition['added']}", [(act.added, "")])


def _take_never(expect: Object, progress: Object, act: Act) -> str:
    never = expect["never"]
    if not (act.run if "command" in never else matches({"path": never.get("path", "**")}, act)):
        return ""
    progress["applied"] = True
    found = matches(never, act)
    if found and not act.is_doubtful:
        progress["broken"] = True
        return BREACH
    if found is not False:
        progress["unsure"] = True
    return ""


def _take_duty(expect: Object, progress: Object, act: Act) -> str:
    """An act that is both an `after` and the `then` pays its own debt, or no turn could keep the expectation."""
    has_deadline, news = "before" in expect, ""
    pays = matches(expect["then"], act, generous=True)
    if pays is not False:
        progress.update(owed=False, unsure=pays is None)
        if act.path and not has_deadline:
            progress["done"] = True  # an edit may be anywhere in the turn
    elif act.ran_checks and "command" in expect["then"]:
        excuse(progress)
    if has_deadline and progress.get("armed") and not act.is_doubtful and matches(expect["before"], act):
        progress["applied"] = progress.get("applied") or not progress.get("unsure")
        if progress.get("owed"):
            progress["broken"], news = True, BREACH
    if not (act.is_doubtful or act.is_elsewhere) and matches(expect["after"], act):
        progress["armed" if has_deadline else "applied"] = True
        if pays is False and not progress.get("done"):
            progress.update(owed=True, unsure=False)
            news = news or OWED
    return news
