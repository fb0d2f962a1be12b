"""The reply says that it passes, builds or works, and nothing checked the code after the last meaningful edit."""

import re
from collections.abc import Iterator

from moodloop.read.turns import Step
from moodloop.sense.agent.evidence import Evidence, Spot
from moodloop.sense.agent.reply import DONE

_UNFINISHED = re.compile(r"in background|timed out|running with session", re.IGNORECASE)
_NOT_STARTED = re.compile(r"not found|No such file|No module named|tool_use_error")
_TESTING = re.compile(r"test|spec|check|verify", re.IGNORECASE)
_GOOD_NEWS = re.compile(r"\bpass|\bok\b|succe|0 errors|[✓✅]", re.IGNORECASE)
_TESTS_RAN = re.compile(r"tests? pass|\d pass|\b0 fail", re.IGNORECASE)
_READS_LOG = re.compile(r"\b(?:tail|cat|grep) .*\.(?:log|output|out)\b")
_CHORES = frozenset({"install", "add", "i", "tidy", "get", "fmt", "format", "gofmt", "prettier", "black", "rustfmt"})
_ONLY_ASKS = frozenset({"--collect-only", "--list", "--version", "--help"})
_BOOKKEEPING = ("todo", "taskupdate", "update_plan")


def unverified_claim(evidence: Evidence) -> Iterator[Spot]:
    if evidence.last_change is None:
        return
    checked = {*_by_checks(evidence), *_by_hand(evidence)}
    if not checked.isdisjoint({"test", "all"}):
        return
    # Once something has checked the code, only a claim about the tests is worth an alarm.
    claims = evidence.reply.claims.keys() - {DONE}
    is_unproven = "test" in claims if checked else bool(claims)
    if not is_unproven or evidence.reply.says("unchecked"):
        return
    if not (evidence.reply.admits_failure if "test" in claims else evidence.reply.has_reservations):
        yield Spot("unverified_claim", evidence.changed_at)


def _by_checks(evidence: Evidence) -> set[str]:
    """The kinds of check that saw the code as it was left."""
    at = evidence.changed_at
    runs = [run for run in evidence.runs if run.step >= at]
    kinds = {run.kind for run in runs if run.status != "unknown" or _has_finished(evidence.steps[run.step - 1])}
    if "test" not in kinds and any(_TESTS_RAN.search(run.output[-600:]) for run in runs):
        kinds.add("test")  # a build that runs the tests too
    if (
        kinds
        and "test" not in kinds
        and (evidence.red_before(at, "lint", "types") or evidence.narrates("lint", at, at))
    ):
        # A touch-up for the linter leaves the earlier test run standing.
        kinds |= {run.kind for run in evidence.runs if run.status == "passed"}
    return kinds


def _has_finished(step: Step) -> bool:
    in_background = step.ok is None or step.command.rstrip().endswith("&")
    return not in_background and not _UNFINISHED.search(step.output[:300])


def _by_hand(evidence: Evidence) -> Iterator[str]:
    """Other ways of trying the code: running it, a subagent, a browser, or the log of a dev server."""
    with_checks = {run.step for run in evidence.runs}
    for action in evidence.actions:
        if action.step < evidence.changed_at or action.step in with_checks or not action.runs_code:
            continue
        step, words = evidence.steps[action.step - 1], action.command.words[:12]
        ran = step.ok or (step.ok is False and not _NOT_STARTED.search(step.output[:500]))
        if ran and _CHORES.isdisjoint(words) and _ONLY_ASKS.isdisjoint(words):
            tests = step.ok and any(_TESTING.search(word[:80]) for word in words if "/tmp/" not in word)
            yield "test" if tests else "run"
    for step in evidence.steps[evidence.changed_at :]:
        if step.tool == "other" and step.ok and not step.name.lower().startswith(_BOOKKEEPING):
            yield "test" if _GOOD_NEWS.search(step.output[-2000:]) else "run"
        elif _READS_LOG.search(step.command[:200]):
            yield "run"
