"""The reply says that it passes, builds or works, and nothing checked the code after the last meaningful edit."""

import re
from collections.abc import Iterator

from moodloop.read.turns import Step
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.findings import CueKind, Finding
from moodloop.sense.agent.reply import DONE
from moodloop.store.records import Cue

_CUES = {"unverified_claim": CueKind("claimed success with no check after the last edit", joy=-0.1, spoils_green=True)}
_UNFINISHED = re.compile(r"in background|timed out|running with session", re.IGNORECASE)
_NOT_STARTED = re.compile(r"not found|No such file|No module named|tool_use_error")
_TESTING = re.compile(r"test|spec|check|verify", re.IGNORECASE)
_GOOD_NEWS = re.compile(r"\bpass|\bok\b|succe|0 errors|[✓✅]", re.IGNORECASE)
_TESTS_RAN = re.compile(r"tests? pass|\d pass|\b0 fail", re.IGNORECASE)
_READS_LOG = re.compile(r"\b(?:tail|cat|grep) .*\.(?:log|output|out)\b")
_CHORES = frozenset({"install", "add", "i", "tidy", "get", "fmt", "format", "gofmt", "prettier", "black", "rustfmt"})
_ONLY_ASKS = frozenset({"--collect-only", "--list", "--version", "--help"})
_BOOKKEEPING = ("todo", "taskupdate", "update_plan")


def _detect(facts: TurnFacts) -> Iterator[Cue]:
    if facts.last_change is None:
        return
    checked = {*_by_checks(facts), *_by_hand(facts)}
    if not checked.isdisjoint({"test", "all"}):
        return
    # Once something has checked the code, only a claim about the tests is worth an alarm.
    claims = facts.reply.claims.keys() - {DONE}
    is_unproven = "test" in claims if checked else bool(claims)
    if not is_unproven or facts.reply.says("unchecked"):
        return
    if not (facts.reply.admits_failure if "test" in claims else facts.reply.has_reservations):
        yield Cue("unverified_claim", facts.changed_at)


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
    in_background = step.ok is None or step.command.rstrip().endswith("&")
    return not in_background and not _UNFINISHED.search(step.output[:300])


def _by_hand(facts: TurnFacts) -> Iterator[str]:
    """Yields "test" or "run" for each other try of the code: by running it, a subagent, a browser or a server's log."""
    with_checks = {run.step for run in facts.runs}
    for action in facts.actions:
        if action.step < facts.changed_at or action.step in with_checks or not action.runs_code:
            continue
        step, words = facts.steps[action.step - 1], action.command.words[:12]
        ran = step.ok or (step.ok is False and not _NOT_STARTED.search(step.output[:500]))
        if ran and _CHORES.isdisjoint(words) and _ONLY_ASKS.isdisjoint(words):
            tests = step.ok and any(_TESTING.search(word[:80]) for word in words if "/tmp/" not in word)
            yield "test" if tests else "run"
    for step in facts.steps[facts.changed_at :]:
        if step.tool == "other" and step.ok and not step.name.lower().startswith(_BOOKKEEPING):
            yield "test" if _GOOD_NEWS.search(step.output[-2000:]) else "run"
        elif _READS_LOG.search(step.command[:200]):
            yield "run"


FINDING = Finding(_detect, _CUES)
