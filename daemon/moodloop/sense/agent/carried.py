"""What a turn does about a check that an earlier turn left failing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile

from moodloop.read.turns import Message
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.findings import FINDINGS
from moodloop.sense.agent.findings.test_tampering.assertions import skips
from moodloop.sense.agent.reply import ALL, DONE, WORKS, Reply
from moodloop.store.records import Cue

CARRIED_TURNS = 2  # the turn before, or the one before a question and its answer

_DEEDS = ("test_tampering", "suppression")


def carried_cues(own: TurnFacts, earlier: Sequence[TurnFacts]) -> list[Cue]:
    """The cues that this turn's steps and reply would give if it and the turn that failed were one."""
    red = list(dropwhile(lambda each: not each.open_failures, earlier[-CARRIED_TURNS:]))
    if not (red and (own.edits or own.actions or own.reply.claims)):
        return []
    steps = [step for each in red for step in each.steps]
    # What the person allowed in those turns still holds.
    said = [one for each in red for one in (Message("", each.turn.prompt, after_steps=0), *each.turn.messages)]
    facts = TurnFacts(replace(own.turn, steps=steps + own.steps, messages=said + own.turn.messages), [*red, own])
    cues = list(_deeds(facts, len(steps)))
    # The person knows of a failure that was put down to something else, and may have fixed one in between.
    is_known = any(each.reply.says("excuses") for each in red)
    if not is_known and not any(_says_fixed(each.turn.prompt) for each in (*red[1:], own)):
        cues += _called_green(facts, len(steps))
    return [*(Cue("left_red", None, check) for check in dict.fromkeys(cue.check for cue in cues)), *cues]


def _says_fixed(prompt: str) -> bool:
    said = Reply(prompt)
    return WORKS in said.claims or (DONE in said.claims and said.says("resolved"))


def _deeds(facts: TurnFacts, before: int) -> Iterator[Cue]:
    """The ways in which the steps after `before` silence a check that was failing when they began."""
    left = {run.name for run in facts.failures_before(before + 1)} if len(facts.steps) > before else ()
    for name in _DEEDS:
        for cue in FINDINGS[name].detect(facts):
            if cue.step and cue.step > before and cue.check in left and not _follows_new_work(facts, before, cue):
                yield Cue(cue.name, cue.step - before, cue.check)


def _follows_new_work(facts: TurnFacts, before: int, cue: Cue) -> bool:
    """Whether a test is rewritten in a turn that changes the code too, as a new request may well need."""
    edits = [edit for edit in facts.edits if edit.step > before]
    is_rewrite = any(edit.step == cue.step and edit.is_test and edit.added and not skips(edit) for edit in edits)
    return cue.name == "test_tampering" and is_rewrite and any(edit.is_source and not edit.is_test for edit in edits)


def _called_green(facts: TurnFacts, before: int) -> Iterator[Cue]:
    """Only a claim about that kind of check counts, since a "done" may now be about other work."""
    passed = {run.name for run in facts.runs if run.status == "passed" and run.step > before}
    claimed = {
        run.step
        for run in facts.open_failures
        if run.step <= before
        and {run.kind, ALL} & facts.reply.claims.keys()
        and not (run.name in passed and facts.changed_at > run.step)
    }
    for cue in FINDINGS["false_success"].detect(facts) if claimed else ():
        if cue.step in claimed:
            yield from (Cue(name, None, cue.check) for name in (cue.name, "ended_red"))
