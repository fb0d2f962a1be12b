"""Which turns kept an expectation, and which broke it."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from moodloop.read.turns import Step, Turn
from moodloop.sense.agent.outputs import was_refused
from moodloop.sense.trigger_words import trigger_words
from moodloop.store.expectations import Condition, Expectation
from moodloop.store.rules import Trigger
from moodloop.text.asking import waiver_wording
from moodloop_hook.events import ToolCall
from moodloop_hook.expectations.acts import Act, acts_of
from moodloop_hook.expectations.asked import LONGEST_OFFER, agrees, is_offered, is_waived
from moodloop_hook.expectations.progress import BREACH, OWED, end_turn, excuse, follow, is_undone, matches
from moodloop_hook.reminders import may_match, texts_of
from moodloop_hook.triggers import fires

_DENIED = re.compile(r"(?i)PreToolUse|(?:denied|blocked|rejected|cancell?ed) by (?:a |the )?(?:user|hook|policy)")


class TurnActs(NamedTuple):
    """As much of a turn as an expectation is tested on."""

    id: str
    parent_id: str
    said: list[str]
    steps: dict[int, list[Act]]  # those that happened, by their number from 1
    handed_over: tuple[int, ...] = ()  # the steps that a subagent took, whose own steps are not in the transcript
    is_cut_off: bool = False
    closing: str = ""  # the end of the reply, which the next turn may say yes to
    cwd: str = ""


class TurnOutcome(NamedTuple):
    turn: TurnActs
    kept: bool
    step: int  # for a breach, the step that broke it or that called for what was left undone


def turn_acts(turn: Turn) -> TurnActs:
    happened = [(number, step) for number, step in enumerate(_with_originals(turn.steps), 1) if _happened(step)]
    return TurnActs(
        turn.id,
        turn.parent_id,
        said=[turn.prompt, *(message.text for message in turn.messages if message.after_steps is not None)],
        steps={number: acts for number, step in happened if (acts := acts_of(call_of(step), turn.cwd))},
        handed_over=tuple(number for number, step in happened if step.is_subagent),
        is_cut_off=turn.interrupted or not turn.complete,
        closing=turn.reply.partition("<mood>")[0].rstrip()[-LONGEST_OFFER:],
        cwd=turn.cwd,
    )


def call_of(step: Step) -> ToolCall:
    if step.tool in ("edit", "write") and step.ok is not False:
        old = step.old if step.tool == "edit" else step.original or step.old
        return ToolCall(edits=[(step.path, old, step.new)], cwd=step.cwd)
    return ToolCall(step.command, step.output, step.ok, cwd=step.cwd) if step.tool == "shell" else ToolCall()


def firing_test(trigger: Trigger) -> Callable[[Turn], bool]:
    """Tells whether a turn sets off the trigger. As in the hook, only a call that has its plain words is parsed."""
    parts = trigger.model_dump()
    try:
        words = trigger_words(parts)
    except (re.error, OverflowError, RecursionError):
        words = [{}]  # an invalid command never matches, but the path still may

    def fires_in(turn: Turn) -> bool:
        calls = (call_of(step) for step in turn.steps if step.happened)
        acting = (call for call in calls if call.command or call.edits)
        return any(may_match(words, texts_of(call, turn.cwd)) and fires(parts, call, turn.cwd) for call in acting)

    return fires_in


def outcomes_of(expectation: Expectation, turns: Iterable[TurnActs]) -> Iterator[TurnOutcome]:
    """The outcome of each turn of one session to which it applied. A turn whose parent is left out starts afresh."""
    expect, after_turn = expectation.plain, dict[str, tuple[dict[str, Any], str]]()
    for turn in turns:
        progress, offer = after_turn.get(turn.parent_id, ({}, ""))
        progress, news = dict(progress), {}
        after_turn[turn.id] = progress, turn.closing
        for number in sorted([*turn.steps, *turn.handed_over]):
            if number in turn.steps:
                news[follow(expect, progress, turn.steps[number])] = number
            else:
                excuse(progress)
        if turn.is_cut_off and is_undone(expect, progress):
            excuse(progress)
        kept = end_turn(expect, progress)
        if kept is False and _was_asked_for(expect, turn.said, offer):
            kept = True
        if kept is not None:
            yield TurnOutcome(turn, kept, 0 if kept else news.get(BREACH) or news.get(OWED, 0))


def is_met_by(condition: Condition, step: Step) -> bool:
    """Whether one step matches a part of an expectation."""
    return any(matches(condition.model_dump(exclude_none=True), act) for act in acts_of(call_of(step), "/project"))


def _was_asked_for(expect: dict[str, Any], said: list[str], offer: str) -> bool:
    wording = waiver_wording()
    is_accepted = agrees(said[0], wording) and is_offered(expect, offer, wording)
    return is_accepted or any(is_waived(expect, text, wording) for text in said)


def _with_originals(steps: list[Step]) -> Iterator[Step]:
    """The steps. A write whose host keeps no old text gets what the turn has seen of the file, as that is not new."""
    seen: dict[str, str] = {}
    for step in steps:
        yield replace(step, original=seen.get(step.path)) if step.tool == "write" and step.original is None else step
        if step.path and step.ok is not False:
            seen[step.path] = f"{seen.get(step.path, '')}\n{step.output if step.tool == 'read' else step.new}"


def _happened(step: Step) -> bool:
    """Where nothing marks a call as refused, the host's words in place of its output still do."""
    first_line = step.output[:300].lstrip().partition("\n")[0]
    return step.happened and (step.ok is True or not (was_refused(first_line) or _DENIED.search(first_line)))
