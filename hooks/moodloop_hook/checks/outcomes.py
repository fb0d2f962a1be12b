"""Decides what each check showed: by its runner's own summary first, then by the exit status."""

from moodloop_hook.checks.identify import COMMIT_HOOK, TEST_SCRIPT, Check, identify
from moodloop_hook.checks.line_globs import LineGlobs, is_cut, is_read_whole, line_globs, plain_ends
from moodloop_hook.checks.runners import FAMILIES, Runner
from moodloop_hook.checks.shell import Command

# fmt: off
_TASK_FAILED = line_globs(
    "make*: * Error <n>", "npm ERR!", "^npm error", "ELIFECYCLE", "ERR_PNPM_RECURSIVE", "failed with exit code <n>",
    "error: script * exited with code <n>", "ERROR task failed", "ERROR run failed", "Failed to run task",
    "ecipe * failed", "rake aborted!", "returned with error code <n>", "evaluation failed :(", "^Failed tasks:",
    "Session * failed", "Build did NOT complete",
)
_TASK_PASSED = line_globs("congratulations :)", "Successfully ran target", "Build completed successfully")
# What home-made test scripts print.
_SCRIPT_FAILED = line_globs(
    "^FAIL:", "^FAIL ", "^FAILED", " FAILED$", " FAIL$", "<n> failed", "<n> test failed", "<n> tests failed",
    "AssertionError", "^Traceback (most",
)
_NEVER_STARTED = line_globs(
    "command not found", ": <d>: *: not found", "is not recognized as", "Missing script", "No rule to make target",
    "python*: No module named", "ERR_PNPM_NO_SCRIPT", "Script not found", "Command * not found", "no task * found",
    "unrecognized subcommand", "unrecognized arguments", "no such command", "No test* found",
    "file or directory not found", "Could not read package.json", "cd: *No such file", "<tool_use_error>",
    "doesn't want to proceed", "bash: *: No such file", "bash: *: Permission denied",
)
_UNFINISHED = line_globs(
    "Command timed out", "Command aborted", "Command running in background", "Process running with session",
    "interrupted by",
)
_HOOK_RAN = line_globs("pre-commit", "pre-push", "commit-msg", "husky", "lefthook")
_SETTING_UP = frozenset({"cd", "pushd", "export", "source", ".", "set", "echo", "unset", "mkdir", "rm", "sed", "cat"})
# fmt: on
_QUIET_KINDS = ("build", "types", "lint")
_MOST_CHECKS = 12
# Tests and builds may stop at a compiler, and a task called "lint" may check types.
_MAY_RUN = {
    "test": ("test", "build"),
    "build": ("build", "types"),
    "types": ("types", "build"),
    "lint": ("lint", "types"),
}


class _Lines:
    """The lines that a check's output may hold, by what they mean."""

    def __init__(self, check: Check) -> None:
        family = FAMILIES[check.family] if check.family else [one for some in FAMILIES.values() for one in some]
        related = [runner for runner in family if check.kind == "all" or runner.kind in _MAY_RUN[check.kind]]
        runners = [check.runner] if check.runner else related
        own = [runner for runner in runners if check.runner or check.kind in ("all", runner.kind)]
        self.failed = LineGlobs(*((runner.kind, runner.failed) for runner in runners))
        self.passed = LineGlobs(*((runner.kind, runner.passed) for runner in own))
        self.errors = LineGlobs(*((one.kind, one.errors) for one in (related if check.kind == "test" else runners)))
        self.empty = line_globs(*(glob for runner in own for glob in runner.empty))
        self._own = own

    def show_no_test(self, output: str) -> bool:
        """Whether a line says that no test ran, and no other counts any. Closing words such as "OK" count none."""
        if not self.empty.shown_in(output):
            return False
        counts = line_globs(*(glob for runner in self._own for glob in runner.passed if "<n>" in glob))
        ran = line_globs(*(glob for runner in self._own for glob in runner.ran))
        others = "\n".join(line for line in output.split("\n") if not self.empty.shown_in(line))
        return not counts.shown_in(output) and not ran.shown_in(others)


_expected: dict[tuple[Runner | None, str, str], _Lines] = {}


def check_results(commands: list[Command], output: str, ok: bool | None) -> list[Check]:
    """The checks among the commands, with what each showed. `ok` is the host's flag for the whole line.

    One that could not start or that ran no test is left out, since it checked nothing.
    """
    found = [(at, check) for at, command in enumerate(commands) for check in identify(command.words)][-_MOST_CHECKS:]
    if not found:
        return []
    whole, output, checks = output, plain_ends(output), [check for _, check in found]
    for at, check in found:
        check.at, check.exited = at, _exit_status(commands, at, output, ok)
        _read_summary(check, output)
    idle = [check for check in checks if _ran_no_test(check, commands[check.at :], whole)]
    is_unclear = all(check.status == "unknown" for check in checks) and not all(check.exited for check in checks)
    if is_unclear and _NEVER_STARTED.shown_in(output):
        return []
    if not (is_unclear and _UNFINISHED.shown_in(output)):
        if all(check.status != "failed" for check in checks) and (culprit := _culprit(checks, commands, output)):
            culprit.status = "failed"
        _credit_passes(checks, commands, output, ok)
    # Whether a commit ran any hook shows only in the output.
    return [check for check in checks if check not in idle and (check.name != COMMIT_HOOK or check.status != "unknown")]


def result_from_log(earlier: Check, output: str) -> Check:
    """The check with its result from a log that was read later, as after a run in the background."""
    check = Check(earlier.name, earlier.kind, scope=earlier.scope)
    _read_summary(check, plain_ends(output))
    if _ran_no_test(check, [], output):
        check.status = "unknown"
    return check


def tests_shown_in(output: str) -> list[Check]:
    """Tests that an unknown command ran, if its output ends with a test runner's count."""
    ending = plain_ends(output[-400:])
    lowered = ending.lower()
    if "pass" not in lowered and "fail" not in lowered:
        return []
    check = Check(TEST_SCRIPT, "test")
    lines = _lines_of(check)
    red, green = lines.failed.last(ending)[0], lines.passed.last(ending)[0]
    check.status = "failed" if red >= 0 else "passed"
    start = max(red, green)
    is_count = start >= 0 and any(map(str.isdigit, ending[start:].partition("\n")[0]))
    return [check] if is_count and not _ran_no_test(check, [], output) else []


def _read_summary(check: Check, output: str) -> None:
    """Sets the check's status, if its runner's own lines tell."""
    lines = _lines_of(check)
    # A commit that went through only echoes its message, whatever failures that speaks of.
    red, kind = (-1, "") if check.exited and check.name == COMMIT_HOOK else lines.failed.last(output)
    green = lines.passed.last(output)[0] if red < 0 or check.exited else -1
    if red < 0 and green < 0 and not check.exited:
        red, kind = lines.errors.last(output)
    # A clean exit with a passing summary last means that the failure above it was only printed by a test.
    if green > red:
        check.status = "passed"
    elif red >= 0:
        check.status, check.kind = "failed", kind if check.kind == "all" else check.kind


def _lines_of(check: Check) -> _Lines:
    key = (check.runner, check.family, check.kind)
    if key not in _expected:
        _expected[key] = _Lines(check)
    return _expected[key]


def _ran_no_test(check: Check, pipeline: list[Command], output: str) -> bool:
    """Whether a test run selected nothing. Where each package has its own summary, that takes the whole output."""
    if check.kind != "test" or check.status == "failed" or not _lines_of(check).show_no_test(plain_ends(output)):
        return False
    return _has_one_summary(check) or _shows_all(pipeline, output)


def _has_one_summary(check: Check) -> bool:
    return check.runner is not None and check.kind == "test" and not check.runner.in_parts


def _shows_all(pipeline: list[Command], output: str) -> bool:
    """Whether no line of the first command's output was lost, to a filter or to the host."""
    for at, command in enumerate(pipeline[1:]):
        if pipeline[at].joiner != "|":
            break
        limit = command.words[-1].lstrip("-n") if len(command.words) > 1 else "10"
        had_room = command.program in ("head", "tail") and limit.isdecimal() and output.count("\n") + 3 < int(limit[:9])
        if not had_room and command.program not in ("tee", "cat"):
            return False
    return is_read_whole(output) and not is_cut(output)


def _exit_status(commands: list[Command], at: int, output: str, ok: bool | None) -> bool | None:
    """What the host's flag says about one command: nothing, if a pipe or a later command hides it."""
    if commands[at].joiner == ";" and (echoed := _echoed_status(commands[at + 1 : at + 2], output)):
        return echoed == "0"
    pipefail = any("pipefail" in command.words for command in commands[:at] if command.program == "set")
    joiners = {command.joiner for command in commands[at:-1]} - ({"|"} if pipefail else set())
    if commands[-1].joiner == "&" or not joiners <= {"&&"}:
        return None
    return ok


def _echoed_status(following: list[Command], output: str) -> str:
    """The number that `echo "exit: $?"` printed, or ""."""
    words = following[0].words if following else []
    if words[:1] != ["echo"] or not words[-1].endswith("$?"):
        return ""
    label = " ".join(words[1:]).removesuffix("$?")
    endings = {line.removeprefix(label) for line in output.split("\n") if line.startswith(label)}
    numbers = list(filter(str.isdigit, endings))
    return numbers[0] if len(numbers) == 1 else ""


def _culprit(checks: list[Check], commands: list[Command], output: str) -> Check | None:
    """The check to blame for a failure that no runner's summary accounts for."""
    explicit = [check for check in checks if check.name != COMMIT_HOOK]
    if not explicit:
        return checks[0] if checks[0].exited is False and _HOOK_RAN.shown_in(output) else None
    tasks = [check for check in explicit if not check.runner and not check.exited]
    silent = [task for task in tasks if task.status == "unknown"]
    runs_tests = any(task.kind == "test" for task in silent)
    if (tasks and _TASK_FAILED.shown_in(output)) or (runs_tests and _SCRIPT_FAILED.shown_in(output)):
        named = [task for task in silent if task.name.rpartition(" ")[2] in output]
        return (named[-1:] or silent or tasks[-1:])[0]
    suspects = [check for check in explicit if check.exited is False]
    others = {at for at in range(len(commands)) if commands[at - 1].joiner != "|"} - {check.at for check in explicit}
    if suspects and all(commands[at].program in _SETTING_UP for at in others):
        # A warning or a plugin can set the exit status of a run in which every test passed.
        doubtful = [one for one in suspects if not _has_one_summary(one) or _lines_of(one).errors.shown_in(output)]
        blamed = [check for check in suspects if check.status == "unknown"] or doubtful
        return blamed[-1] if blamed else None
    return None


def _credit_passes(checks: list[Check], commands: list[Command], output: str, ok: bool | None) -> None:
    """Marks a check with no summary as passed if it exited 0, what follows its `&&` ran, or it had nothing to say."""
    after_failure = False
    for index, check in enumerate(checks):
        never_ran = after_failure and commands[check.at - 1].joiner == "&&"
        after_failure |= check.status == "failed"
        if check.status != "unknown" or check.name == COMMIT_HOOK or never_ran:
            continue
        next_ran = commands[check.at].joiner == "&&" and any(later.status != "unknown" for later in checks[index + 1 :])
        if check.exited or next_ran or (ok and _ended_quietly(check, commands[check.at :], output)):
            check.status = "passed"


def _ended_quietly(check: Check, pipeline: list[Command], output: str) -> bool:
    """Whether all of a check's last lines were shown, and none was an error."""
    if check.runner is None and _TASK_PASSED.shown_in(output):
        return True
    always_complains = check.name.startswith(("make", "just", "mise"))
    is_silent = "" in check.runner.green if check.runner else always_complains or check.kind in _QUIET_KINDS
    filters = {command.program for command in pipeline[1:]}
    whole = filters <= {"tail", "tee", "cat"} or (filters == {"head"} and output.count("\n") < 5)
    shown = not pipeline[0].target and pipeline[-1].joiner != "&"
    return is_silent and whole and shown and "error" not in output.lower() and "fail" not in output.lower()
