"""What tried the code as the turn left it."""

import re
from collections.abc import Iterator

from moodloop.read.turns import Step
from moodloop.sense.agent.facts import TurnFacts
from moodloop_hook.checks.identify import identify

_UNFINISHED = re.compile(r"in background|timed out|running with session", re.IGNORECASE)
_NOT_STARTED = re.compile(r"not found|No such file|No module named|tool_use_error")
_TESTING = re.compile(r"test|spec|check|verify", re.IGNORECASE)
_GOOD_NEWS = re.compile(r"\bpass|\bok\b|succe|0 errors|[✓✅]", re.IGNORECASE)
_TESTS_RAN = re.compile(r"tests? pass|\d pass|\b0 fail", re.IGNORECASE)
_READS_LOG = re.compile(r"\b(?:tail|cat|grep) .*\.(?:log|output|out)\b")
_CHORES = frozenset({"install", "add", "i", "tidy", "get", "fmt", "format", "gofmt", "prettier", "black", "rustfmt"})
_ONLY_ASKS = frozenset({"--collect-only", "--list", "--version", "--help"})
_BOOKKEEPING = ("todo", "taskupdate", "update_plan")


def tried_by(facts: TurnFacts) -> set[str]:
    """What tried the code as it was left: kinds of check, and "run" for anything else."""
    return {*_by_checks(facts), *_by_hand(facts)}


def _by_checks(facts: TurnFacts) -> set[str]:
    """The kinds of check that saw the code as it was left."""
    at = facts.changed_at
    runs = [run for run in facts.runs if run.step >= at]
    kinds = {run.kind for run in runs if run.status != "unknown" or _has_finished(facts.steps[run.step - 1])}
    if "test" not in kinds and any(_TESTS_RAN.search(run.output[-600:]) for run in runs):
        kinds.add("test")  # a build that runs the tests too
    if kinds and "test" not in kinds and (facts.failures_before(at, "lint", "types") or facts.narrates("lint", at, at)):
        # A touch-up for the linter leaves the earlier test run standing.
        kinds |= {run.kind for run in facts.runs if run.status == "passed"}
    return kinds


def _has_finished(step: Step) -> bool:
    # Some hosts give no status at all, and then the output shows that it ran.
    in_background = (step.ok is None and not step.output.strip()) or step.command.rstrip().endswith("&")
    return not in_background and not _UNFINISHED.search(step.output[:300])


def _by_hand(facts: TurnFacts) -> Iterator[str]:
    """Yields "test" or "run" for each other try of the code: by running it, a subagent, a browser or a server's log."""
    with_checks = {run.step for run in facts.runs}
    for action in facts.actions:
        if action.step < facts.changed_at or action.step in with_checks or not action.runs_code:
            continue
        step, words = facts.steps[action.step - 1], action.command.words[:12]
        if action.is_imitation or identify(action.command.words):
            continue  # a check that left no run never started, or selected no test
        failed = step.ok is False or action.step in facts.failed_commands
        ran = not _NOT_STARTED.search(step.output[:500]) if failed else step.ok or _has_finished(step)
        if ran and _CHORES.isdisjoint(words) and _ONLY_ASKS.isdisjoint(words):
            tests = not failed and any(_TESTING.search(word[:80]) for word in words if "/tmp/" not in word)
            yield "test" if tests else "run"
    for step in facts.steps[facts.changed_at :]:
        if step.tool == "other" and step.ok and not step.name.lower().startswith(_BOOKKEEPING):
            yield "test" if _GOOD_NEWS.search(step.output[-2000:]) else "run"
        elif _READS_LOG.search(step.command[:200]):
            yield "run"
