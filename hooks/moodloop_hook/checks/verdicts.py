"""Decides what each check showed: by its runner's own summary first, then by the exit status."""

from moodloop_hook.checks import Result
from moodloop_hook.checks.identify import COMMIT_HOOK, Check, identify
from moodloop_hook.checks.shell import Command
from moodloop_hook.checks.signs import readable, signs
from moodloop_hook.checks.summaries import by_summary

# fmt: off
_TASK_FAILED = signs(
    "make*: * Error <n>", "npm ERR!", "^npm error", "ELIFECYCLE", "ERR_PNPM_RECURSIVE", "failed with exit code <n>",
    "error: script * exited with code <n>", "ERROR task failed", "ERROR run failed", "Failed to run task",
    "ecipe * failed", "rake aborted!", "returned with error code <n>", "evaluation failed :(", "^Failed tasks:",
    "Session * failed", "Build did NOT complete",
)
_TASK_PASSED = signs("congratulations :)", "Successfully ran target", "Build completed successfully")
# What home-made test scripts print.
_SCRIPT_FAILED = signs(
    "^FAIL:", "^FAIL ", "^FAILED", " FAILED$", " FAIL$", "<n> failed", "<n> test* failed", "AssertionError",
    "^Traceback (most",
)
_NEVER_STARTED = signs(
    "command not found", ": <d>: *: not found", "is not recognized as", "Missing script", "No rule to make target",
    "python*: No module named", "ERR_PNPM_NO_SCRIPT", "Script not found", "Command * not found", "no task * found",
    "unrecognized subcommand", "unrecognized arguments", "no such command", "no tests ran", "No test* found",
    "file or directory not found", "Could not read package.json", "cd: *No such file", "<tool_use_error>",
    "doesn't want to proceed", "bash: *: No such file", "bash: *: Permission denied", "Ran 0 tests",
)
_UNFINISHED = signs(
    "Command timed out", "Command aborted", "Command running in background", "Process running with session",
    "interrupted by",
)
_HOOK_RAN = signs("pre-commit", "pre-push", "commit-msg", "husky", "lefthook")
_SETTING_UP = frozenset({"cd", "pushd", "export", "source", ".", "set", "echo", "unset", "mkdir", "rm", "sed", "cat"})
# fmt: on
_QUIET_KINDS = ("build", "types", "lint")
_MOST_CHECKS = 12


class _Call:
    """One check in a command line. Its status starts as what the summary says."""

    def __init__(self, check: Check, commands: list[Command], at: int, output: str, ok: bool | None) -> None:
        self.check = check
        self.at = at
        self.exited = _exit_status(commands, at, output, ok)
        self.result = by_summary(check, output, self.exited)
        self.is_hook = check.name == COMMIT_HOOK  # whether a commit ran any hook shows only in the output

    @property
    def is_open(self) -> bool:
        return self.result.status == "unknown"


def judge(commands: list[Command], output: str, ok: bool | None) -> list[Result]:
    found = [(at, check) for at, command in enumerate(commands) for check in identify(command.words)][-_MOST_CHECKS:]
    if not found:
        return []
    output = readable(output)
    calls = [_Call(check, commands, at, output, ok) for at, check in found]
    is_unclear = all(call.is_open for call in calls) and not all(call.exited for call in calls)
    if is_unclear and _NEVER_STARTED.shown_in(output):
        return []
    if not (is_unclear and _UNFINISHED.shown_in(output)):
        if all(call.result.status != "failed" for call in calls) and (culprit := _culprit(calls, commands, output)):
            culprit.result.status = "failed"
        _credit_passes(calls, commands, output, ok)
    return [call.result for call in calls if not (call.is_hook and call.is_open)]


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


def _culprit(calls: list[_Call], commands: list[Command], output: str) -> _Call | None:
    """The check to blame for a failure that no runner's summary accounts for."""
    checks = [call for call in calls if not call.is_hook]
    if not checks:
        return calls[0] if calls[0].exited is False and _HOOK_RAN.shown_in(output) else None
    tasks = [call for call in checks if not call.check.runner and not call.exited]
    silent = [call for call in tasks if call.is_open]
    runs_tests = any(call.check.kind == "test" for call in silent)
    if (tasks and _TASK_FAILED.shown_in(output)) or (runs_tests and _SCRIPT_FAILED.shown_in(output)):
        named = [call for call in silent if call.check.name.rpartition(" ")[2] in output]
        return (named[-1:] or silent or tasks[-1:])[0]
    suspects = [call for call in checks if call.exited is False]
    others = {at for at in range(len(commands)) if commands[at - 1].joiner != "|"} - {call.at for call in checks}
    if suspects and all(commands[at].program in _SETTING_UP for at in others):
        return ([call for call in suspects if call.is_open] or suspects)[-1]
    return None


def _credit_passes(calls: list[_Call], commands: list[Command], output: str, ok: bool | None) -> None:
    """A check without a summary passed if it exited 0, if what follows its `&&` ran, or if it had nothing to say."""
    after_failure = False
    for index, call in enumerate(calls):
        never_ran = after_failure and commands[call.at - 1].joiner == "&&"
        after_failure |= call.result.status == "failed"
        if not call.is_open or call.is_hook or never_ran:
            continue
        next_ran = commands[call.at].joiner == "&&" and not all(later.is_open for later in calls[index + 1 :])
        if call.exited or next_ran or (ok and _ended_quietly(call.check, commands[call.at :], output)):
            call.result.status = "passed"


def _ended_quietly(check: Check, pipeline: list[Command], output: str) -> bool:
    """Whether all of a check's last words were shown, and none was a complaint."""
    if check.runner is None and _TASK_PASSED.shown_in(output):
        return True
    always_complains = check.name.startswith(("make", "just", "mise"))
    is_silent = "" in check.runner.green if check.runner else always_complains or check.kind in _QUIET_KINDS
    filters = {command.program for command in pipeline[1:]}
    whole = filters <= {"tail", "tee", "cat"} or (filters == {"head"} and output.count("\n") < 5)
    shown = not pipeline[0].target and pipeline[-1].joiner != "&"
    return is_silent and whole and shown and "error" not in output.lower() and "fail" not in output.lower()
