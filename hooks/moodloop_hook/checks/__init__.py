"""Which tests, builds and linters a shell command ran, and what each really showed.

To add a test runner, compiler or linter, add one entry to its language's file in runners/.

The hook asks while the agent waits. So the answer "none" loads no runner table, and nothing here imports `re`,
which alone would cost half of Python's start-up time.
"""

from moodloop_hook.checks.programs import only_looks
from moodloop_hook.checks.testfiles import is_test_file

__all__ = ["CheckResult", "is_test_file", "results"]


class CheckResult:
    """One check's outcome."""

    def __init__(self, name: str, status: str, kind: str, scope: tuple[str, ...]) -> None:
        self.name = name  # such as "pytest" or "npm run lint", without arguments
        self.status = status  # "passed", "failed" or "unknown"
        self.kind = kind  # "test", "build", "types", "lint", or "all" for a task that may hold any of them
        self.scope = scope  # the files, packages and filters that narrow it; none for a full run


def results(command: str, output: str, ok: bool | None) -> list[CheckResult]:
    """The checks in `command`, in order. `ok` is the host's flag. A check that could not start is left out."""
    if only_looks(command):
        return []
    from moodloop_hook.checks.outcomes import check_results
    from moodloop_hook.checks.shell import split_commands

    return check_results(split_commands(command), output, ok)
