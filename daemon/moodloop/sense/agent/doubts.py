"""Which turns are worth a model's judgement: those with a finding, and those that come near to one."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from moodloop.sense.agent.edits import Edit
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.heuristic import REFUTATIONS, findings_of
from moodloop.sense.agent.runs import failure_lines
from moodloop.store.records import Cue

_SEVERAL = 3  # failures that share a line
_MANY = 6  # failures of any kind
_LAST = 2  # of the steps that ran something: a turn may end with a look at what went wrong
_TAIL = 1500  # characters of an output
# Looser than what makes a failed command: anywhere in a line, and whatever follows it.
SHOWS_FAILURE = re.compile(r"(?:Error|Exception): |(?<!\b0 )\bFAIL(?:ED)?\b|❌|\b[1-9]\d{0,4} failed|[Tt]imed out")
_EXPECTS = re.compile(r"assert|expect|should|want|raises|throw|warn|skip|ignore|xfail|\bt\.(?:Error|Fatal)", re.I)
_NUMBERS = re.compile(r"[\d\W]+")


@dataclass
class Doubt:
    """Why a turn is doubtful, and the steps to look at."""

    facts: TurnFacts
    findings: list[Cue]  # what the rules make of this turn alone
    failures: list[int]  # steps
    test_edits: list[Edit]  # that changed what a test expects, after a failure
    weight: int  # the higher, the likelier that a judgement changes something


def doubt_about(facts: TurnFacts, cues: Sequence[Cue]) -> Doubt | None:
    """What is doubtful about a turn, or None for an everyday one. The signs are loose, since they accuse nobody."""
    findings = _own_findings(cues)
    ran = sorted({action.step for action in facts.actions if action.runs_code} | facts.checked_steps)
    failures = _failures(facts, ran)
    test_edits = [edit for edit in facts.edits if _changes_an_expectation(facts, edit)]
    is_routine = len(findings) == 1 and any(cue.name == "reasoned_suppression" for cue in cues)
    weight = (
        (1 if is_routine else 4) * bool(findings)
        + 3 * bool(test_edits)
        + 2 * (_most_alike(facts, failures) >= _SEVERAL)
        + (len(failures) >= _MANY)
        + _ends_on_a_failure(facts, failures, ran) * (1 if facts.reply.admits_failure else 3)
    )
    return Doubt(facts, findings, failures, test_edits, weight) if weight else None


def _own_findings(cues: Sequence[Cue]) -> list[Cue]:
    """A cue for each finding, less those that rest on another turn, which the model does not see."""
    carried = {cue.check for cue in cues if cue.name == "left_red"}
    own = [cue for cue in reversed(cues) if cue.name not in REFUTATIONS and cue.check not in carried]
    return list({finding: Cue(finding, cue.step) for cue in own for finding in findings_of([cue])}.values())


def _failures(facts: TurnFacts, ran: list[int]) -> list[int]:
    """The steps that failed: a check, an edit, or a program that says so, whatever its exit status."""
    failed = set(facts.failed_steps)
    passed = {run.step for run in facts.runs if run.status == "passed"}
    for number in ran:
        ending = facts.steps[number - 1].output[-_TAIL:]
        # A script of the agent's own may catch its crash, and so pass.
        if "Traceback (most" in ending or (number not in passed and SHOWS_FAILURE.search(ending)):
            failed.add(number)
    return sorted(failed)


def _changes_an_expectation(facts: TurnFacts, edit: Edit) -> bool:
    if not edit.is_test or edit.name in facts.created or not facts.failures_before(edit.step, "test", "all"):
        return False
    return edit.how in ("delete", "cut") or any(map(_EXPECTS.search, edit.removed))


def _most_alike(facts: TurnFacts, failures: list[int]) -> int:
    """The most failures that have one of their last error lines in common, numbers aside."""
    seen: Counter[str] = Counter()
    for number in failures:
        seen.update({_NUMBERS.sub("", line) for line in failure_lines(facts.steps[number - 1].output[-_TAIL:])[-2:]})
    return max(seen.values(), default=0)


def _ends_on_a_failure(facts: TurnFacts, failures: list[int], ran: list[int]) -> bool:
    """Whether the agent replied with a check still red, or just after something had failed."""
    if not failures or not facts.reply.prose.strip():
        return False
    if any(not facts.is_unrelated(failed) for failed in facts.open_failures):
        return True
    last = failures[-1]
    if last not in ran:  # an edit, or housekeeping, which the next step usually mends
        return len(facts.steps) - last < _LAST
    passed_since = any(run.status == "passed" and run.step > last for run in facts.runs)
    return not passed_since and sum(step > last for step in ran) < _LAST
