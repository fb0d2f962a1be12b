"""Reads a check's result from its output alone."""

from moodloop_hook.checks import Result
from moodloop_hook.checks.identify import COMMIT_HOOK, TEST_SCRIPT, Check
from moodloop_hook.checks.runner import Runner
from moodloop_hook.checks.runners import FAMILIES
from moodloop_hook.checks.signs import Signs, readable

# Tests and builds may stop at a compiler, and a task called "lint" may check types.
_MAY_RUN = {
    "test": ("test", "build"),
    "build": ("build", "types"),
    "types": ("types", "build"),
    "lint": ("lint", "types"),
}
_UNKNOWN = Check(TEST_SCRIPT, "test", "", [])

_expected: dict[tuple[Runner | None, str, str], tuple[Signs, Signs, Signs]] = {}


def by_summary(check: Check, output: str, exited: bool | None) -> Result:
    failed, passed, errors = _signs_of(check)
    # A commit that went through only echoes its message, whatever failures that speaks of.
    red, kind = (-1, "") if exited and check.name == COMMIT_HOOK else failed.last(output)
    green = passed.last(output)[0] if red < 0 or exited else -1
    if red < 0 and green < 0 and not exited:
        red, kind = errors.last(output)
    # A clean exit with a passing summary last means that the failure above it was only printed by a test.
    if red >= 0 and red >= green:
        return Result(check.name, "failed", kind if check.kind == "all" else check.kind, check.scope)
    return Result(check.name, "passed" if green >= 0 else "unknown", check.kind, check.scope)


def reread(result: Result, output: str) -> Result:
    """A check's result from a log that was read later, as after a run in the background."""
    return by_summary(Check(result.name, result.kind, "", list(result.scope)), readable(output), None)


def recognise(output: str) -> list[Result]:
    """Tests that an unknown command ran, if its output ends with a test runner's count."""
    ending = readable(output[-400:])
    lowered = ending.lower()
    if "pass" not in lowered and "fail" not in lowered:
        return []
    result = by_summary(_UNKNOWN, ending, exited=None)
    failed, passed, _ = _signs_of(_UNKNOWN)
    start = max(failed.last(ending)[0], passed.last(ending)[0])
    is_count = start >= 0 and any(map(str.isdigit, ending[start:].partition("\n")[0]))
    return [result] if is_count else []


def _signs_of(check: Check) -> tuple[Signs, Signs, Signs]:
    """The failing summaries, passing summaries and error lines that the check's output may hold."""
    key = (check.runner, check.family, check.kind)
    if key not in _expected:
        family = FAMILIES[check.family] if check.family else [one for some in FAMILIES.values() for one in some]
        related = [runner for runner in family if check.kind == "all" or runner.kind in _MAY_RUN[check.kind]]
        runners = [check.runner] if check.runner else related
        _expected[key] = (
            Signs(*((runner.kind, runner.failed) for runner in runners)),
            Signs(*((one.kind, one.passed) for one in runners if check.runner or check.kind in ("all", one.kind))),
            Signs(*((runner.kind, runner.errors) for runner in (related if check.kind == "test" else runners))),
        )
    return _expected[key]
