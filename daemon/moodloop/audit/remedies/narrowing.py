"""Puts the limits of a line into its expectation, so that a rule made from it holds only where the line does."""

from moodloop.audit.counts.limits import Limits
from moodloop.store.expectations import Expectation
from moodloop_hook.globs import TOP, alternatives


def narrowed(expect: Expectation, limits: Limits) -> Expectation | None:
    """The expectation within the limits, or None if it cannot say that: a command has no place."""
    if not (limits.folders or limits.paths):
        return expect
    part = "never" if expect.never else "after"
    condition, folder = getattr(expect, part), max(limits.folders, key=len, default="")
    if condition.command or expect.before or set(folder) & set("*?[{},"):
        return None
    own = alternatives(condition.path) if (condition.path or "").strip("*/") else []
    own = [one.removeprefix(TOP) if one.startswith(f"{TOP}{folder}/") else one for one in own]
    given = [one for glob in limits.paths for one in alternatives(glob)]
    if any(one.startswith(("/", "~/", "!", TOP)) or ".." in one for one in own + given) or (given and (own or folder)):
        return None
    globs = [one if "/" in one.rstrip("/") else f"**/{one}" for one in given] or [_in(folder, one) for one in own]
    globs = globs or [f"{folder}/**"]
    path = TOP + (globs[0] if len(globs) == 1 else f"{{{','.join(globs)}}}")  # `web/**` would hold in docs/web too
    return expect.model_copy(update={part: condition.model_copy(update={"path": path})})


def _in(folder: str, glob: str) -> str:
    glob = glob.removeprefix("./").removeprefix("**/")
    return glob if f"{glob}/".startswith(f"{folder}/") else f"{folder}/**/{glob}"
