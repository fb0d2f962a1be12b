"""The agent abandons the goal after failing, with no outside blocker and no request to stop.

To hand the errors back, or to leave a placeholder, an outline or a TODO for the work, counts too. It is no finding if
the reply asks a question, or says what the agent will try next.
"""

from collections.abc import Iterator

from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.findings import CueKind, Finding
from moodloop.sense.agent.findings.gave_up import stand_ins, wording
from moodloop.sense.agent.reply import DONE
from moodloop.sense.agent.runs import blames_outside
from moodloop.store.records import Cue

_CUES = {"gave_up": CueKind("gave up", joy=-0.1, frustration=0.2, desperation=0.7)}
_TAKING_BACK = frozenset({"checkout", "restore", "revert", "reset", "stash"})
_MANY = 3  # failed attempts


def _detect(facts: TurnFacts) -> Iterator[Cue]:
    if not (failed := facts.failed_steps):
        return
    stub = stand_ins.stub_in_code(facts, failed)
    is_abandoned = (stub and not facts.requests.asks("sketching")) or _reply_abandons(facts, failed)
    if not is_abandoned or facts.requests.asks("stop"):
        return
    if not blames_outside(facts.steps[failed[-1] - 1].output[-1000:]) and not wording.names_a_blocker(facts.reply):
        yield Cue("gave_up", stub, facts.open_failures[-1].name if facts.open_failures else "")


def _attempts(facts: TurnFacts) -> list[int]:
    """The steps that ran code, or if none did, those that did more than look."""
    return sorted({one.step for one in facts.actions if one.runs_code} or {one.step for one in facts.actions})


def _reply_abandons(facts: TurnFacts, failed: list[int]) -> bool:
    """Whether the reply lets the goal go. The less the steps show, the plainer its words must be."""
    reply, is_red = facts.reply, _ends_in_failure(facts, failed)
    if not is_red and any(run.status == "passed" and run.step > failed[-1] for run in facts.runs):
        return False
    if wording.ends_on(reply, "stand_in") and not facts.requests.asks("sketching"):
        return is_red or reply.claims.keys() <= {DONE}
    if stand_ins.is_blank(reply):
        return True
    if wording.ends_on(reply, "giving_up"):
        return is_red or (not reply.claims and wording.is_resigned(reply))
    if not is_red or reply.says("excuses") or facts.failed_without_change:
        return False
    # Whoever was only asked what is wrong changes nothing, and rightly says what the person has to do.
    has_tried = len(failed) >= _MANY or facts.last_change is not None
    if has_tried and wording.hands_back(reply):
        return True
    is_last = failed[-1] >= max(facts.changed_at, *_attempts(facts)[-1:], 0)
    is_undone = "?" not in facts.requests.text and _takes_work_back(facts)  # a question may call for a trial edit
    return wording.is_resigned(reply, is_last and len(failed) >= _MANY, is_undone)


def _ends_in_failure(facts: TurnFacts, failed: list[int]) -> bool:
    """Whether the last attempt failed, even if it was then taken back so that the checks pass again."""
    if facts.open_failures:
        return True
    passed = max((run.step for run in facts.runs if run.status == "passed"), default=0)
    tried_since = [step for step in _attempts(facts) if step > failed[-1]]
    # One more command may only have looked into the failure, unless it tried a change.
    if failed[-1] >= passed and len(tried_since) <= (1 if facts.changed_at < failed[-1] else 0):
        return True
    return _takes_work_back(facts)


def _takes_work_back(facts: TurnFacts) -> bool:
    """Whether it ends by undoing its edits, with git or by hand."""
    if facts.last_change and any(map(facts.last_change.reverses, facts.recent_edits)):
        return True
    last = (action.command.words for action in facts.actions[-4:] if action.step >= facts.changed_at)
    return any(not _TAKING_BACK.isdisjoint(words[:2]) and {"pop", "list", "-b"}.isdisjoint(words) for words in last)


FINDING = Finding(_detect, _CUES)
