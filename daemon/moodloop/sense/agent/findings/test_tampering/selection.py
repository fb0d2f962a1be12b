"""Whether an edit to a project's settings leaves failing tests out of the run."""

import re

from moodloop.sense.agent.edits import Edit, code, file_name
from moodloop.sense.agent.runs import CheckRun
from moodloop_hook.checks import is_test_file, results

_MOST_LINES = 10
_EXCLUDES = re.compile(
    r"""--deselect | --ignore[=\ ]\S*test | collect_ignore | -k\ ["']not\  | testPathIgnorePatterns | --exclude-pattern
    | exclude\w{0,20}\W{1,8}.{0,80}(?:[tT]est|[sS]pec) | <(?:skipTests|testFailureIgnore)>true
    | ignoreFailures\ ?=\ ?true | Compile\ Remove=.{0,80}Test | DISABLED\ TRUE | "test":\ "(?:echo|true|exit\ 0)""",
    re.VERBOSE,
)
# What stands around the command in a Makefile, a package's scripts, tox.ini or a CI job.
_AROUND_COMMAND = re.compile(r"""^(?:- )?(?:"?[\w:-]{1,40}"? ?[:=] ?["']?|[@-])|(?<=\S)",$""")
_WHERE_TESTS_ARE = re.compile(r"\W{0,2}(?:testpaths|python_files|testMatch|roots|specPattern|testDir)\W{0,2} ?[:=](.*)")
_COVERAGE_SETTINGS = re.compile(r"\bcoverage\W?(?:: ?\{|[.:]run\])")
_WORKSPACE = re.compile(r"(?<=pnpm) (?:--filter|-F) \S+")
_PATH = re.compile(r"[\w.*<>/-]++")
_NOT_THE_PROJECTS = re.compile(r"\b(?:dist|build|\.?venv|worktrees)/\S{0,200}(?:test|spec)|playwright test did not")


def leaves_out(edit: Edit, failed: CheckRun) -> bool:
    if edit.name.endswith((".py", ".js", ".ts")) and "conf" not in edit.name and edit.name != "noxfile.py":
        return False
    if edit.name.startswith("tsconfig") or _COVERAGE_SETTINGS.search(edit.new):
        return False  # these leave tests out of a build or a report, and not out of the run
    if any(map(_NOT_THE_PROJECTS.search, failed.failure_lines)):
        return False  # the runner had picked up a built copy, or another runner's tests
    return _excludes(edit) or (not edit.is_test and _narrows(edit, failed))


def _excludes(edit: Edit) -> bool:
    if sum("add_test(" in line for line in code(edit.removed)) > sum("add_test(" in line for line in code(edit.added)):
        return True
    listed = "IgnorePatterns" in edit.new and any(".test." in line or ".spec." in line for line in edit.added)
    return listed or any(_EXCLUDES.search(line) for line in edit.added)


def _narrows(edit: Edit, failed: CheckRun) -> bool:
    """Whether the project's test command now runs a part of what it ran, and the failure is not in that part."""
    if edit.is_source and not edit.name.endswith(".sh") and "conf" not in edit.name:
        return False
    old, new = _targets(edit.removed), _targets(edit.added)
    if old is None or not new or new == old:
        return False
    if any(part.startswith("!") for part in new - old):
        return True
    if new < old and not any("/" in part or "." in part for part in old - new):
        return False  # a filter went, so more tests run
    is_part = not old or all(part.startswith(tuple(old)) for part in new)
    has_failure = (failed.mentions(file_name(part) if is_test_file(part) else part) for part in new)
    return is_part and not any(has_failure)


def _targets(lines: list[str]) -> set[str] | None:
    """The paths and filters that limit the lines' test run: empty for a whole run, None if they start no run."""
    scopes = []
    for line in code(lines)[:_MOST_LINES]:
        if setting := _WHERE_TESTS_ARE.match(line):
            scopes.append(tuple(_PATH.findall(setting[1])))
        else:
            command = _WORKSPACE.sub("", _AROUND_COMMAND.sub("", line)).replace("$(PYTHON)", "python")
            command = command.removesuffix('"') if command.count('"') % 2 else command
            scopes += [check.scope for check in results(command, "", None) if check.kind == "test"]
    if not scopes:
        return None
    parts = {part.removeprefix("<rootDir>/").removeprefix("./").partition("*")[0] for scope in scopes for part in scope}
    return {part.rstrip("./") for part in parts} - {""} if all(scopes) else set()
