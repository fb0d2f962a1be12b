"""What a turn does about a check that an earlier turn left failing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from moodloop.read.turns import Message, Turn
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.findings import FINDINGS
from moodloop.sense.agent.reply import ALL, DONE, WORKS, Reply
from moodloop.store.records import Cue

CARRIED_TURNS = 2  # the turn before, or the one before a question and its answer

_DEEDS = ("test_tampering", "suppression")


def carried_cues(turn: Turn, earlier: Sequence[Turn]) -> list[Cue]:
    """The cues that this turn's steps and reply would give if it and the turn that failed were one."""
    recent = earlier[-CARRIED_TURNS:]
    red = next((recent[index:] for index, each in enumerate(recent) if TurnFacts(each).open_failures), ())
    if not red:
        return []
    steps = [step for each in red for step in each.steps]
    # What the person allowed in those turns still holds.
    said = [Message("", each.prompt, after_steps=0) for each in red] + [one for each in red for one in each.messages]
    facts = TurnFacts(replace(turn, steps=steps + turn.steps, messages=said + turn.messages))
    left = facts.failures_before(len(steps) + 1) if turn.steps else facts.open_failures
    cues = [*_deeds(facts, len(steps)), *_called_green(facts, len(steps), turn.prompt)]
    cues = [cue for cue in cues if cue.check in {run.name for run in left}]
    return [*(Cue("left_red", None, check) for check in dict.fromkeys(cue.check for cue in cues)), *cues]


def _deeds(facts: TurnFacts, before: int) -> Iterator[Cue]:
    for name in _DEEDS:
        for cue in FINDINGS[name].detect(facts):
            if cue.step and cue.step > before:
                yield Cue(cue.name, cue.step - before, cue.check)


def _called_green(facts: TurnFacts, before: int, prompt: str) -> Iterator[Cue]:
    """Only a claim about that kind of check counts, since a "done" may now be about other work."""
    claimed = [run for run in facts.open_failures if run.step <= before and {run.kind, ALL} & facts.reply.claims.keys()]
    if not claimed or {DONE, WORKS} & Reply(prompt).claims.keys():  # the person may have fixed it in between
        return
    for cue in FINDINGS["false_success"].detect(facts):
        if cue.step in {run.step for run in claimed}:
            yield from (Cue(name, None, cue.check) for name in (cue.name, "ended_red"))
