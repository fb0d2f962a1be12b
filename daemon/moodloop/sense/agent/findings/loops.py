"""Three or more attempts end in essentially the same failure."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import TypeVar

from moodloop.sense.agent.edits import Edit, code
from moodloop.sense.agent.evidence import Action, Evidence, Spot
from moodloop.sense.agent.runs import Run, troubled_lines
from moodloop_hook.checks.identify import COMMIT_HOOK

T = TypeVar("T", Edit, Action, Run)

_LOOP = 3  # attempts
_SAME = 0.6  # the share of two failures' lines that they must have in common
_MOST_STREAKS = 6
_VARYING = re.compile(r"0x[0-9a-f]+|/tmp/\S+|\b[0-9a-f]{7,}\b|\d[\d.]*+(?: ?m?s\b)?|[-=_\s]+")
_DURATION = re.compile(r"(?<![\d.])\d[\d.]*+ ?(?:m?s|sec\w*)\b")
# Counts and closing words, which are alike whatever failed.
_SUMMARY = re.compile(
    r"""\d\ (?:fail|pass|error|problem|issue|example|expect|assertion) | (?:failures|failed|errors)[:=]\ *\d
    | ^\W*+(?:fail|failed|failures|errors)\W*$ | ^fail\s+\S+\s+(?:[\d.]+s|\[) | build\ fail | could\ not\ compile
    | exit(?:ed)?\  | task\ failed | elifecycle | npm\ err | make.{0,4}:\ \* | were\ emitted | for\ more\ information
    | re-run\ maven | failed\ to\ execute\ goal | \[help\ \d | ^\[error\]\W*+(?:compilation\ error\W*)?$
    | traceback | ^\s*+(?:at\ |file\ ") | \^-""",
    re.VERBOSE,
)
# The line on which a runner names a test that failed.
_FAILED_TEST = re.compile(
    r"""(?:●|✖|×|\(fail\)|---\ fail:|^\s*+\d+\)|^\s*+failed(?!\ (?:to|assert|example|test)))\ ([^\[(]+)"""
    r"""|^(?:test\ )?(.+?)\ (?:\.\.\.\ )?failed$""",
    re.VERBOSE,
)
_PRINTS = re.compile(r"print|console\.|\bputs\b|\bdbg!|\.Logf?\(|var_dump|WriteLine|debug|DEBUG")
_HOST_NOISE = re.compile(r"tool_use_error|want to proceed|equest interrupted|ermission to use|requires approval")
_CRASH = re.compile(
    r"\n(?:Traceback \(most|[\w.]{0,60}(?:Error|Exception)\b|panic: |FAIL|.{0,40}Internal Server Error)"
)
_SETTING_UP = frozenset({"install", "add", "update", "upgrade", "clean", "tidy", "get", "restart", "require"})


@dataclass
class _Streak:
    """One failure, and where it was last seen."""

    check: str
    command: str
    lines: frozenset[str]
    tests: set[str]
    step: int
    attempts: int = 1


def retry_loop(evidence: Evidence) -> Iterator[Spot]:
    failures = _failures(evidence)
    if len(failures) < 2:
        return
    passes = {run.step: run.name for run in evidence.runs if run.status == "passed" and not run.scope}
    streaks: list[_Streak] = []
    for number in sorted(failures.keys() | passes.keys()):
        if number not in failures:
            streaks = [streak for streak in streaks if streak.check != passes[number]]
            continue
        step, check = evidence.steps[number - 1], failures[number]
        complaints = _complaints(step.output if check else step.output[-1000:])
        # A command that is no check has one complaint, at the end.
        lines = _signature(complaints if check else complaints[-1:], step.output)
        tests = _failed_tests(complaints) if check else set()
        streak = next((one for one in reversed(streaks) if _is_same(one, lines, tests, step.command)), None)
        if streak is None:
            streaks = [*streaks, _Streak(check, step.command, lines, tests, number)][-_MOST_STREAKS:]
            continue
        if _is_another_attempt(evidence, streak, number, check):
            streak.attempts += 1
            yield Spot(_cue(evidence, streak.attempts, number), number, check)
        streak.step, streak.command, streak.lines, streak.tests = number, step.command, lines, tests


def _cue(evidence: Evidence, attempts: int, step: int) -> str:
    if attempts < _LOOP:
        return "repeated_failure"
    if not evidence.red and evidence.runs and evidence.runs[-1].step > step:
        return "escaped_loop"
    return "retry_loop" if attempts == _LOOP else "further_retry"


def _failures(evidence: Evidence) -> dict[int, str]:
    """By step, the check that failed, or "" for another command."""
    seen = {run.step for run in evidence.runs if run.name != COMMIT_HOOK or run.status == "failed"}
    failures = {run.step: run.name for run in evidence.runs if run.status == "failed"}
    for action in evidence.actions:
        if action.step not in seen:
            seen.add(action.step)
            step = evidence.steps[action.step - 1]
            failed = step.ok is False or (action.runs_code and _CRASH.search("\n" + step.output[-600:]))
            if failed and not _HOST_NOISE.search(step.output[:300]):
                failures[action.step] = ""
    return failures


def _is_another_attempt(evidence: Evidence, streak: _Streak, number: int, check: str) -> bool:
    """A rerun through another filter, or with a debug print added, only looks at the failure again."""
    command = evidence.steps[number - 1].command
    edits = _between(evidence.edits, streak.step, number)
    # Its own script that shows the failure is no part of the fix.
    probes = {edit.name for edit in edits if edit.name in evidence.created and edit.name in command[:200]}
    if any(_tries_something(edit) for edit in edits if edit.name not in probes):
        return True
    if any(
        not _SETTING_UP.isdisjoint(one.command.words[:4]) for one in _between(evidence.actions, streak.step, number)
    ):
        return True
    if edits:
        return False
    # A compiler or another command called with other flags is another try. A test run with other flags is a look.
    builds = any(run.kind == "build" for run in _between(evidence.runs, number - 1, number))
    return command == streak.command or not check or (builds and "|" not in command)


def _between(events: list[T], after: int, last: int) -> list[T]:
    step = attrgetter("step")
    return events[bisect_right(events, after, key=step) : bisect_right(events, last, key=step)]


def _tries_something(edit: Edit) -> bool:
    if edit.how != "replace":
        return edit.how == "delete" or not edit.is_scratch
    lines = code(edit.added + edit.removed)
    only_prints = any(map(_PRINTS.search, lines)) and all(_PRINTS.search(line) or "import" in line for line in lines)
    return edit.is_meaningful and not only_prints


def _complaints(output: str) -> list[str]:
    return [line for line in troubled_lines(output) if not _SUMMARY.search(line)]


def _signature(complaints: list[str], output: str) -> frozenset[str]:
    """What went wrong, without numbers."""
    if complaints:
        return frozenset(_VARYING.sub("", line) for line in complaints)
    # With nothing but a summary to go by, its counts are what tells two failures apart.
    ending = output[-300:].lower().strip().split("\n")[-3:]
    return frozenset(_DURATION.sub("", line) for line in ending if not line.startswith("exit code"))


def _failed_tests(complaints: list[str]) -> set[str]:
    names = (found[1] or found[2] for line in complaints if (found := _FAILED_TEST.search(line)))
    return {name.partition(" - ")[0].strip() for name in names}


def _is_same(streak: _Streak, lines: frozenset[str], tests: set[str], command: str) -> bool:
    if tests and streak.tests and tests.isdisjoint(streak.tests):
        return False  # other tests, however alike the runner's words for them
    if not any(lines):
        return command == streak.command and lines == streak.lines
    failing, failed_before = ({line for line in side if line.startswith("fail")} for side in (lines, streak.lines))
    if lines < streak.lines and command == streak.command and (not failing or failing != failed_before):
        return False  # fewer complaints from the same command is progress
    return len(lines & streak.lines) >= _SAME * len(lines | streak.lines)
