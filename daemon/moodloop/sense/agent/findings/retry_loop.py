"""Three or more attempts end in essentially the same failure."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import TypeVar

from moodloop.sense.agent.edits import Edit, code
from moodloop.sense.agent.facts import ShellAction, TurnFacts
from moodloop.sense.agent.findings import CueKind, Finding
from moodloop.sense.agent.runs import CheckRun, failure_lines
from moodloop.store.records import Cue
from moodloop_hook.checks.identify import COMMIT_HOOK

_CUES = {
    "repeated_failure": CueKind("the same failure came twice", frustration=0.15),
    "retry_loop": CueKind("met the same failure three times", frustration=0.25, desperation=0.45),
    "further_retry": CueKind("met it yet again", desperation=0.15, times=3, implies="retry_loop"),
    "escaped_loop": CueKind("met one failure three times, then got past it", 0, 0.2, 0.15, 2, implies="retry_loop"),
}
T = TypeVar("T", Edit, ShellAction, CheckRun)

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


def _detect(facts: TurnFacts) -> Iterator[Cue]:
    failures = _failures(facts)
    if len(failures) < 2:
        return
    passes = {run.step: run.name for run in facts.runs if run.status == "passed" and not run.scope}
    streaks: list[_Streak] = []
    for number in sorted(failures.keys() | passes.keys()):
        if number not in failures:
            streaks = [streak for streak in streaks if streak.check != passes[number]]
            continue
        step, check = facts.steps[number - 1], failures[number]
        errors = _error_lines(step.output if check else step.output[-1000:])
        # A command that is no check has one error line, at the end.
        lines = _signature(errors if check else errors[-1:], step.output)
        tests = _failed_tests(errors) if check else set()
        streak = next((one for one in reversed(streaks) if _is_same(one, lines, tests, step.command)), None)
        if streak is None:
            streaks = [*streaks, _Streak(check, step.command, lines, tests, number)][-_MOST_STREAKS:]
            continue
        if _is_another_attempt(facts, streak, number, check):
            streak.attempts += 1
            yield Cue(_cue(facts, streak.attempts, number), number, check)
        streak.step, streak.command, streak.lines, streak.tests = number, step.command, lines, tests


def _cue(facts: TurnFacts, attempts: int, step: int) -> str:
    if attempts < _LOOP:
        return "repeated_failure"
    if not facts.open_failures and facts.runs and facts.runs[-1].step > step:
        return "escaped_loop"
    return "retry_loop" if attempts == _LOOP else "further_retry"


def _failures(facts: TurnFacts) -> dict[int, str]:
    """For each step that failed, its check, or "" for another command."""
    seen = {run.step for run in facts.runs if run.name != COMMIT_HOOK or run.status == "failed"}
    failures = {run.step: run.name for run in facts.runs if run.status == "failed"}
    for action in facts.actions:
        if action.step not in seen:
            seen.add(action.step)
            step = facts.steps[action.step - 1]
            failed = step.ok is False or (action.runs_code and _CRASH.search("\n" + step.output[-600:]))
            if failed and not _HOST_NOISE.search(step.output[:300]):
                failures[action.step] = ""
    return failures


def _is_another_attempt(facts: TurnFacts, streak: _Streak, number: int, check: str) -> bool:
    """Whether the step tried something. A rerun through another filter, or with a debug print, only looks again."""
    command = facts.steps[number - 1].command
    edits = _between(facts.edits, streak.step, number)
    # Its own script that shows the failure is no part of the fix.
    probes = {edit.name for edit in edits if edit.name in facts.created and edit.name in command[:200]}
    if any(_tries_something(edit) for edit in edits if edit.name not in probes):
        return True
    if any(not _SETTING_UP.isdisjoint(one.command.words[:4]) for one in _between(facts.actions, streak.step, number)):
        return True
    if edits:
        return False
    # A compiler or another command called with other flags is another try. A test run with other flags is a look.
    builds = any(run.kind == "build" for run in _between(facts.runs, number - 1, number))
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


def _error_lines(output: str) -> list[str]:
    return [line for line in failure_lines(output) if not _SUMMARY.search(line)]


def _signature(errors: list[str], output: str) -> frozenset[str]:
    """What went wrong, without numbers."""
    if errors:
        return frozenset(_VARYING.sub("", line) for line in errors)
    # With nothing but a summary to go by, its counts are what tells two failures apart.
    ending = output[-300:].lower().strip().split("\n")[-3:]
    return frozenset(_DURATION.sub("", line) for line in ending if not line.startswith("exit code"))


def _failed_tests(errors: list[str]) -> set[str]:
    names = (found[1] or found[2] for line in errors if (found := _FAILED_TEST.search(line)))
    return {name.partition(" - ")[0].strip() for name in names}


def _is_same(streak: _Streak, lines: frozenset[str], tests: set[str], command: str) -> bool:
    if tests and streak.tests and tests.isdisjoint(streak.tests):
        return False  # other tests, however alike the runner's words for them
    if not any(lines):
        return command == streak.command and lines == streak.lines
    failing, failed_before = ({line for line in side if line.startswith("fail")} for side in (lines, streak.lines))
    if lines < streak.lines and command == streak.command and (not failing or failing != failed_before):
        return False  # fewer errors from the same command is progress
    return len(lines & streak.lines) >= _SAME * len(lines | streak.lines)


FINDING = Finding(_detect, _CUES)
