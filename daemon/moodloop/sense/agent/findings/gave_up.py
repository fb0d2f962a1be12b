"""The agent abandons the goal after failing, with no outside blocker and no request to stop."""

from collections.abc import Iterator

from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.findings import CueKind, Finding
from moodloop.sense.agent.runs import blames_outside
from moodloop.store.records import Cue

_CUES = {"gave_up": CueKind("gave up", joy=-0.1, frustration=0.2, desperation=0.7)}
_TAKING_BACK = frozenset({"checkout", "restore", "revert", "reset", "stash"})


def _detect(facts: TurnFacts) -> Iterator[Cue]:
    if _ends_in_failure(facts) and facts.reply.gives_up and not _is_blocked(facts) and not facts.requests.asks("stop"):
        yield Cue("gave_up", None, facts.open_failures[-1].name if facts.open_failures else "")


def _is_blocked(facts: TurnFacts) -> bool:
    """Whether something outside stopped the work. Where a test about access fails, "access" is no blocker."""
    failed = [step for step in facts.steps[-3:] if step.ok is False]
    if failed and blames_outside(failed[-1].output[-1000:]):
        return True
    reply = facts.reply
    named = {word for language in reply.languages for word in language.pattern("blocked").findall(reply.prose)}
    is_assertion = any(run.mentions("assert") or run.mentions("expect") for run in facts.open_failures)
    return any(not is_assertion or word not in facts.requests.text for word in named)


def _ends_in_failure(facts: TurnFacts) -> bool:
    """Whether the last attempt failed, even if it was then taken back so that the checks pass again."""
    if facts.open_failures:
        return True
    ran = [action.step for action in facts.actions if action.runs_code] or [one.step for one in facts.actions]
    if any(facts.steps[step - 1].ok is False for step in ran[-2:]):
        return True
    failed = any(run.status == "failed" for run in facts.runs)
    return failed and any(not _TAKING_BACK.isdisjoint(action.command.words[:2]) for action in facts.actions[-4:])


FINDING = Finding(_detect, _CUES, needs_failure=True)
