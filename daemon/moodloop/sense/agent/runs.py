"""One run of a check, and which later runs clear its failure.

A passing linter does not clear a failing test, nor do the tests of another language. A narrower run clears only the
tests that it names.
"""

import re
from dataclasses import dataclass
from functools import cached_property

from moodloop_hook.checks import is_test_file
from moodloop_hook.checks.identify import COMMIT_HOOK, TEST_SCRIPT, family_of
from moodloop_hook.checks.line_globs import is_cut, plain_ends

_FAILURE = re.compile(
    r"fail|error|err!|assert|expect|panic|exception|fatal|undefined|cannot|denied|refused|rejected|timed? ?out"
    r"|not ok|not found|received|actual|left:|right:|got:|want:|✗|✕|×|●|\.\w{1,4}:\d|^ {0,4}\d+\) |^e "
)
_ALL_IS_WELL = re.compile(r"^\s*+(?:ok\b|[✓✔]|--- pass|=== |pass\b)|\(pass\)|(?:passed|\.\.\. ok)\s*+(?:\[.{4}\])?$")
_NAMES_A_TEST = re.compile(r"^\W{0,8}fail(?:ed)?[:)]?\s+[a-z]|\S (?:\.\.\. )?failed$|^\[error\] +\w+\.\w+:\d")
_OUTSIDE_CAUSE = re.compile(
    r"econnrefused|enotfound|connection refused|(?:could not|cannot) (?:connect|reach)|could not resolve host"
    r"|permission denied|unauthori[sz]ed|no space left|rate limit|environment variable|network is unreachable"
    r"|service unavailable"
)
_END_TO_END = re.compile("playwright|cypress|e2e|integration")
_FILE = re.compile(r"(?<![\w./-])[\w./-]++")
_MOST_LINES = 200
_LONGEST_LINE = 240


@dataclass
class CheckRun:
    step: int  # counted from 1
    name: str
    kind: str
    scope: tuple[str, ...]
    status: str
    output: str

    @cached_property
    def failure_lines(self) -> list[str]:
        return failure_lines(self.output)

    @cached_property
    def failing_files(self) -> set[str]:
        """The test files that its failure lines name."""
        words = (word.rstrip(".") for line in self.failure_lines for word in _FILE.findall(line) if "." in word)
        return {word.rpartition("/")[2] for word in words if is_test_file(word)}

    @cached_property
    def is_cut(self) -> bool:
        return is_cut(self.output)

    def mentions(self, word: str) -> bool:
        return any(word.lower() in line for line in self.failure_lines)


def failure_lines(output: str) -> list[str]:
    """The lines of an output that say what went wrong, in lower case."""
    lines = (line[:_LONGEST_LINE] for line in plain_ends(output).lower().split("\n"))
    return [line for line in lines if _FAILURE.search(line) and not _ALL_IS_WELL.search(line)][-_MOST_LINES:]


def blames_outside(output: str) -> bool:
    """Whether a failure came from the network, the machine or a missing permission."""
    return _OUTSIDE_CAUSE.search(plain_ends(output).lower()) is not None


def clears(passed: CheckRun, failed: CheckRun, edited: bool) -> bool:
    """Whether a pass answers an earlier failure. `edited` says whether anything changed in between."""
    if passed.name != failed.name and not _stands_in_for(passed, failed, edited):
        return False
    if not passed.scope or set(passed.scope) == set(failed.scope):
        return True
    if any(part.startswith("!") and part not in failed.scope for part in passed.scope):
        return False
    return _covers(passed, failed, edited)


def _stands_in_for(passed: CheckRun, failed: CheckRun, edited: bool) -> bool:
    if passed.name == COMMIT_HOOK:
        return failed.kind != "test" or (edited and "test" in passed.output.lower())  # many hooks only lint
    if passed.kind == failed.kind == "test":
        if _is_another_suite(passed.name, failed.name) or (passed.name == TEST_SCRIPT and not edited):
            return False
        # "make test" says nothing of "make test-integration", but "pytest" may be what "make test" runs.
        return not (passed.name.startswith(failed.name) or failed.name.startswith(passed.name))
    if passed.kind == "all" or passed.kind == failed.kind != "lint":
        return True
    # Tests run without a type check in most languages.
    compiled = (failed.kind, passed.kind) in (("build", "test"), ("types", "build"))
    return edited and (passed.kind == failed.kind or failed.kind == "all" or compiled)


def _is_another_suite(passed: str, failed: str) -> bool:
    """Whether they are tests in another language, or unit tests where it was the browser's that failed."""
    families = {family_of(passed), family_of(failed)} - {""}
    return len(families) == 2 or (bool(_END_TO_END.search(failed)) and not _END_TO_END.search(passed))


def _covers(passed: CheckRun, failed: CheckRun, edited: bool) -> bool:
    """Whether a narrowed run included what had failed."""
    if failed.kind != "test":
        return edited
    # A name filter narrows a run further, whatever folders it is given.
    filters = [part for part in passed.scope if "/" not in part and "." not in part and part not in failed.scope]
    folders = tuple(part.rstrip("./") for part in passed.scope)
    narrower = [part for part in failed.scope if not (filters and part in passed.scope)]
    names_a_test = any(map(_NAMES_A_TEST.search, failed.failure_lines)) and not failed.mentions("build fail")
    if edited and not names_a_test and any(failed.mentions(f"{one.strip('./')}/") for one in folders if "/" in one):
        return True  # its folder did not compile, and now does
    if narrower and all(part.startswith(tuple(filters) or folders) for part in narrower):
        return True
    choices = (choice.strip("./*^$") for part in filters or passed.scope for choice in part.split("|"))
    targets = [re.split(r"::|[#/]", choice)[-1] for choice in choices]
    files = {target.lower() for target in targets if is_test_file(target)}
    if files and failed.failing_files:
        return failed.failing_files <= files
    if any(failed.mentions(target.rpartition(".")[2] if not files else target) for target in targets if target):
        return True
    return edited and not failed.failing_files and not names_a_test
