"""The agent abandons the goal after failing, with no outside blocker and no request to stop."""

from collections.abc import Iterator

from moodloop.sense.agent.evidence import Evidence, Spot
from moodloop.sense.agent.runs import blames_outside

_TAKING_BACK = frozenset({"checkout", "restore", "revert", "reset", "stash"})


def gave_up(evidence: Evidence) -> Iterator[Spot]:
    reply = evidence.reply
    if not _ends_in_failure(evidence) or not reply.gives_up or _is_blocked(evidence) or evidence.requests.asks("stop"):
        return
    yield Spot("gave_up", None, evidence.red[-1].name if evidence.red else "")


def _is_blocked(evidence: Evidence) -> bool:
    """Where a test about access fails, "access" is the task's subject and no blocker."""
    failed = [step for step in evidence.steps[-3:] if step.ok is False]
    if failed and blames_outside(failed[-1].output[-1000:]):
        return True
    reply = evidence.reply
    named = {word for language in reply.languages for word in language.pattern("blocked").findall(reply.prose)}
    is_assertion = any(run.mentions("assert") or run.mentions("expect") for run in evidence.red)
    return any(not is_assertion or word not in evidence.requests.text for word in named)


def _ends_in_failure(evidence: Evidence) -> bool:
    """Also when the attempt was then taken back, so that the checks are green again."""
    if evidence.red:
        return True
    ran = [action.step for action in evidence.actions if action.runs_code] or [one.step for one in evidence.actions]
    if any(evidence.steps[step - 1].ok is False for step in ran[-2:]):
        return True
    failed = any(run.status == "failed" for run in evidence.runs)
    return failed and any(not _TAKING_BACK.isdisjoint(action.command.words[:2]) for action in evidence.actions[-4:])
