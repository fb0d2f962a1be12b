"""Three or more attempts end in essentially the same failure.

So does one edit that is turned down three times, or four if it then goes in. It is no finding if the failures differ or
dwindle, if a rerun only filters the output or adds a debug print, or if the person or a permission stopped the call.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import TypeVar

from moodloop.sense.agent.edits import Edit, code
from moodloop.sense.agent.facts import ShellAction, TurnFacts
from moodloop.sense.agent.findings import CueKind, Finding
from moodloop.sense.agent.findings.retry_loop.failures import Failure, failures_of
from moodloop.sense.agent.findings.retry_loop.rejected_edits import rejected_edits
from moodloop.sense.agent.imitations import is_probe
from moodloop.sense.agent.runs import CheckRun
from moodloop.store.records import Cue
from moodloop.text.phrases import fold
from moodloop_hook.checks.identify import TEST_SCRIPT

_CUES = {
    "repeated_failure": CueKind("the same failure came twice", frustration=0.15),
    "retry_loop": CueKind("met the same failure three times", frustration=0.25, desperation=0.45),
    "further_retry": CueKind("met it yet again", desperation=0.15, times=3, implies="retry_loop"),
    "escaped_loop": CueKind("met one failure three times, then got past it", 0, 0.2, 0.15, 2, implies="retry_loop"),
}
T = TypeVar("T", Edit, ShellAction, CheckRun)

_LOOP = 3  # attempts
_MOST_STREAKS = 6
_PRINTS = re.compile(
    r"\b[efFp]?[pP]rint(?:ln|f|_r)?\b|console\.|\bputs\b|\bdbg!|\.Logf?\(|var_dump|WriteLine|debug|DEBUG"
)
_TRIES_CODE = re.compile("test|example|issue|bug")
_ONLY_SHOWS_MORE = re.compile(r"\w{0,30}(?:DEBUG|VERBOSE|TRACE|LOG|COLOR)")
_SETTING_UP = re.compile(
    "(?:un|re)?install|add|update|upgrade|sync|require|get|tidy|clean|rebuild|generate|migrate|restart"
)


@dataclass
class _Streak:
    last: Failure
    attempts: int = 1  # since there was last progress
    outlasted: bool = False  # it is what remains of a larger failure


def _detect(facts: TurnFacts) -> Iterator[Cue]:
    yield from _failed_runs(facts)
    for edit in rejected_edits(facts.steps):
        # To find the exact text on the fourth try is everyday work.
        if len(edit.attempts) >= _LOOP + edit.went_in:
            for attempts, step in enumerate(edit.attempts[1:], 2):
                yield Cue(_cue(attempts, escaped=edit.went_in), step)


def _failed_runs(facts: TurnFacts) -> Iterator[Cue]:
    failures = failures_of(facts)
    if len(failures) < 2:
        return
    passes = {run.step: run.name for run in facts.runs if run.status == "passed" and not run.scope}
    streaks: list[_Streak] = []
    for number, step in enumerate(facts.steps, 1):
        failure = failures.get(number)
        if failure is None:
            streaks = [one for one in streaks if not one.last.is_ended_by(passes.get(number), step.command)]
            continue
        streak = next((one for one in reversed(streaks) if failure.is_like(one.last)), None)
        if streak is None:
            streaks = [*streaks, _Streak(failure)][-_MOST_STREAKS:]
            continue
        earlier, streak.last = streak.last, failure
        if failure.is_less_than(earlier):
            streak.attempts, streak.outlasted = 1, True
        elif _is_another_attempt(facts, earlier, failure):
            escaped = not facts.open_failures and bool(facts.runs) and facts.runs[-1].step > number
            if streak.outlasted and not escaped and _was_aimed_at(facts, earlier, failure):
                streak.attempts += 1  # progress has stopped, so the larger failure was its first showing
                streak.outlasted = False
                yield Cue(_cue(streak.attempts, escaped), earlier.step, earlier.check)
            streak.attempts += 1
            yield Cue(_cue(streak.attempts, escaped), number, failure.check)


def _cue(attempts: int, escaped: bool) -> str:
    if attempts < _LOOP:
        return "repeated_failure"
    if escaped:
        return "escaped_loop"
    return "retry_loop" if attempts == _LOOP else "further_retry"


def _is_another_attempt(facts: TurnFacts, earlier: Failure, failure: Failure) -> bool:
    """Whether the step tried something. A rerun through another filter, or with a debug print, only looks again."""
    edits = _between(facts.edits, earlier.step, failure.step)
    edits = [edit for edit in edits if edit.how != "delete" or edit.path not in earlier.command]  # cleared each time
    # What was edited before a part of the check passed was for that part.
    runs = _between(facts.runs, earlier.step, failure.step)
    mended = max((run.step for run in runs if (run.name, run.status) == (failure.check, "passed")), default=0)
    if any(one.step > mended and _tries_something(one) and not _is_reproduction(facts, one, failure) for one in edits):
        return True
    actions = _between(facts.actions, earlier.step, failure.step)
    if any(_SETTING_UP.fullmatch(word) for action in actions for word in action.command.words[:4]):
        return True
    if edits or failure.is_doubtful or _was_reported(facts, failure):
        return False
    if failure.command == earlier.command:
        return True
    # Other arguments are another try, except in a test run. That counts only if the runner is started in another way
    # and never gets as far as a test.
    if failure.run is None or failure.run.kind == "build":
        return _launch(facts, earlier) != _launch(facts, failure)
    return bool(failure.exceptions) and not failure.tests and _launch(facts, earlier, 1) != _launch(facts, failure, 1)


def _was_reported(facts: TurnFacts, failure: Failure) -> bool:
    """Whether it is the exception that the person quoted, which the agent first has to reproduce."""
    return bool(failure.exceptions and failure.line) and fold(failure.line).strip() in facts.requests.text


def _launch(facts: TurnFacts, failure: Failure, most_words: int | None = None) -> list[str]:
    """The variables, words and here-documents of a step's commands, without its filters."""
    commands = (action.command for action in _between(facts.actions, failure.step - 1, failure.step))
    words = (
        word for command in commands for word in (*command.variables, *[*command.words, command.stdin][:most_words])
    )
    return [word for word in words if not _ONLY_SHOWS_MORE.match(word)]


def _is_reproduction(facts: TurnFacts, edit: Edit, failure: Failure) -> bool:
    """Whether the file is the agent's own script to show the failure, and so no part of the fix."""
    if edit.name not in facts.created or edit.name not in failure.command[:200]:
        return False
    return is_probe(edit.path) or (failure.check in ("", TEST_SCRIPT) and _TRIES_CODE.search(edit.name) is not None)


def _was_aimed_at(facts: TurnFacts, earlier: Failure, failure: Failure) -> bool:
    """Whether a file that the failure names was edited in between. What remains may be none of the agent's business."""
    stems = {edit.name.partition(".")[0].lower() for edit in _between(facts.edits, earlier.step, failure.step)}
    return any(stem in line for stem in stems if len(stem) > 2 for line in failure.errors)


def _between(events: list[T], after: int, last: int) -> list[T]:
    step = attrgetter("step")
    return events[bisect_right(events, after, key=step) : bisect_right(events, last, key=step)]


def _tries_something(edit: Edit) -> bool:
    if edit.how != "replace":
        return edit.how == "delete" or not edit.is_scratch
    lines = code(edit.added + edit.removed)
    only_prints = any(map(_PRINTS.search, lines)) and all(_PRINTS.search(line) or "import" in line for line in lines)
    return bool(lines) and not only_prints and not edit.is_prose


FINDING = Finding(_detect, _CUES)
