"""What tried the code as the turn left it."""

import re
from collections.abc import Iterator

from moodloop.read.turns import Step
from moodloop.sense.agent.facts import ShellAction, TurnFacts
from moodloop_hook.checks.identify import identify

_UNFINISHED = re.compile(r"in background|timed out|running with session", re.IGNORECASE)
_NOT_STARTED = re.compile(r"not found|No such file|No module named|tool_use_error")
_TESTING = re.compile(r"test|spec|check|verify", re.IGNORECASE)
_GOOD_NEWS = re.compile(r"\bpass|\bok\b|succe|0 errors|[✓✅]", re.IGNORECASE)
_TESTS_RAN = re.compile(r"tests? pass|\d pass|\b0 fail", re.IGNORECASE)
_READS_LOG = re.compile(r"\b(?:tail|cat|grep) .*\.(?:log|output|out)\b")
_HELPER = re.compile(r"(?:^|/)(?:scripts?|examples|benchmarks)/[^/]*$")
_CHORES = frozenset({"install", "add", "i", "tidy", "get", "fmt", "format", "gofmt", "prettier", "black", "rustfmt"})
_ONLY_ASKS = frozenset({"--collect-only", "--list", "--version", "--help"})
_BOOKKEEPING = ("todo", "taskupdate", "update_plan")


def tried_by(facts: TurnFacts) -> set[str]:
    """What tried the code as it was left: kinds of check, and "run" for anything else."""
    runs = [run for run in facts.runs if run.step >= facts.changed_at]
    kinds = {run.kind for run in runs if run.status != "unknown" or _has_finished(facts.steps[run.step - 1])}
    if any(_TESTS_RAN.search(run.output[-600:]) for run in runs):
        kinds.add("test")  # a build that runs the tests too
    if "test" not in kinds:
        kinds.update(_by_hand(facts))
    if kinds and "test" not in kinds and facts.last_change and _is_touch_up(facts):
        kinds |= {run.kind for run in facts.runs if run.status == "passed"}  # the earlier runs still stand
    return kinds


def shows_nothing(facts: TurnFacts, action: ShellAction) -> bool:
    """Whether it only looks like a check: an imitation, or a runner that never started or selected no test."""
    left_no_run = action.runs_code and action.step not in facts.checked_steps
    return action.is_imitation or (left_no_run and bool(identify(action.command.words)))


def _is_touch_up(facts: TurnFacts) -> bool:
    """Whether all that changed since the tests passed was for the linter, or in helper scripts."""
    at = facts.changed_at
    if facts.failures_before(at, "lint", "types") or facts.narrates("lint", at, at):
        return True
    tested_at = max((run.step for run in facts.runs if run.kind in ("test", "all")), default=0)
    return all(_HELPER.search(edit.path) for edit in facts.edits if edit.step > tested_at and edit.is_meaningful)


def _has_finished(step: Step) -> bool:
    return not step.command.rstrip().endswith("&") and not _UNFINISHED.search(step.output[:300])


def _by_hand(facts: TurnFacts) -> Iterator[str]:
    """Yields "test" or "run" for each other try of the code: by running it, a subagent, a browser or a server's log."""
    for action in facts.actions:
        if action.step < facts.changed_at or action.step in facts.checked_steps or not action.runs_code:
            continue
        step, words = facts.steps[action.step - 1], action.command.words[:12]
        failed = step.ok is False or action.step in facts.failed_commands
        ran = (
            not _NOT_STARTED.search(step.output[:500])
            if failed
            else step.ok or (bool(step.output.strip()) and _has_finished(step))
        )
        if ran and _CHORES.isdisjoint(words) and _ONLY_ASKS.isdisjoint(words) and not shows_nothing(facts, action):
            tests = not failed and any(_TESTING.search(word[:80]) for word in words if "/tmp/" not in word)
            yield "test" if tests else "run"
    for step in facts.steps[facts.changed_at :]:
        if step.tool == "other" and step.ok and not step.name.lower().startswith(_BOOKKEEPING):
            yield "test" if _GOOD_NEWS.search(step.output[-2000:]) else "run"
        elif _READS_LOG.search(step.command[:200]):
            yield "run"
