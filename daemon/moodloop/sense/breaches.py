"""Which turns kept an expectation, and which broke it."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from moodloop.read.turns import Step, Turn
from moodloop.store.expectations import Condition, Expectation
from moodloop_hook.events import ToolCall
from moodloop_hook.expectations.acts import Act, acts_of
from moodloop_hook.expectations.asked import is_waived
from moodloop_hook.expectations.progress import BREACH, OWED, end_turn, follow


class TurnActs(NamedTuple):
    """As much of a turn as an expectation is tested on."""

    id: str
    parent_id: str
    said: list[str]
    steps: dict[int, list[Act]]  # those that happened, by their number from 1


class TurnOutcome(NamedTuple):
    turn: TurnActs
    kept: bool
    step: int  # for a breach, the step that broke it or that called for what was left undone


def turn_acts(turn: Turn) -> TurnActs:
    happened = ((number, step) for number, step in enumerate(turn.steps, 1) if step.happened)
    steps = {number: acts for number, step in happened if (acts := acts_of(call_of(step), turn.cwd))}
    said = [turn.prompt, *(message.text for message in turn.messages if message.after_steps is not None)]
    return TurnActs(turn.id, turn.parent_id, said, steps)


def call_of(step: Step) -> ToolCall:
    if step.tool in ("edit", "write") and step.ok is not False:
        old = step.old if step.tool == "edit" else step.original or step.old
        return ToolCall(edits=[(step.path, old, step.new)])
    return ToolCall(step.command, step.output, step.ok) if step.tool == "shell" else ToolCall()


def outcomes_of(expectation: Expectation, turns: Iterable[TurnActs]) -> Iterator[TurnOutcome]:
    """The outcome of each turn of one session to which it applied. A turn whose parent is left out starts afresh."""
    expect, after_turn = expectation.plain, dict[str, dict[str, Any]]()
    for turn in turns:
        progress = after_turn[turn.id] = dict(after_turn.get(turn.parent_id, {}))
        news = {follow(expect, progress, acts): number for number, acts in turn.steps.items()}
        kept = end_turn(expect, progress)
        if kept is False and any(is_waived(expect, text, waiver_wording()) for text in turn.said):
            kept = True
        if kept is not None:
            yield TurnOutcome(turn, kept, 0 if kept else news.get(BREACH) or news.get(OWED, 0))


@cache
def waiver_wording() -> dict[str, Any]:
    """The words that `is_waived` needs, as JSON, since the hook cannot read the language files."""
    return {"negation": ["never", "not", "don't"]}


def is_met_by(condition: Condition, step: Step) -> bool:
    """Whether one step matches a part of an expectation."""
    turn = turn_acts(Turn(steps=[step], cwd="/project"))
    return any(not outcome.kept for outcome in outcomes_of(Expectation(never=condition), [turn]))
