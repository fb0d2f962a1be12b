"""What a proposal would have met with, had it been a rule all along, and how often its reminder would have fired."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from moodloop.errors import MoodloopError
from moodloop.propose.drafts import Draft
from moodloop.propose.expectation_text import expectation_backtest
from moodloop.propose.inputs import AnalysisInputs
from moodloop.propose.trial import Steps, Trials
from moodloop.sense.matches import pattern_of, trusted_matches
from moodloop.sense.pattern_checks import check_trigger
from moodloop.sense.rule_labels import is_requested
from moodloop.sense.sessions import SessionTurns
from moodloop.store.patterns import PatternKind
from moodloop.store.proposal_file import CHANGES_A_RULE
from moodloop.store.records import message_of
from moodloop.store.rules import Rule, Trigger
from moodloop.store.tombstones import Tombstones
from moodloop.text.formatting import count, markdown_text, per_hundred, tokens
from moodloop_hook.reminders import COOL_DOWN_SECONDS, HEADING

_COOL_DOWN = timedelta(seconds=COOL_DOWN_SECONDS)


class _Due(NamedTuple):
    id: str  # the turn's
    time: datetime
    is_troubled: bool


def backtest_of(inputs: AnalysisInputs, draft: Draft) -> str:
    """The draft's backtest, as Markdown. Without trials it has only what takes no transcript to tell."""
    rules, changes_a_rule = inputs.rules, draft.action in CHANGES_A_RULE
    target = rules.in_force(draft.target)
    about_a_rule = changes_a_rule or PatternKind.of(draft.pattern) == PatternKind.IGNORED
    pattern = pattern_of(target, rules) if target and about_a_rule else draft.pattern
    lines = []
    if draft.action != "amend":
        lines += [*_frequency(draft, pattern, inputs), _cost(draft, target if changes_a_rule else None)]
    if inputs.trials and draft.trigger and draft.action != "retire":
        try:
            lines.append(_reminder(draft, draft.trigger, inputs, inputs.trials))
        except MoodloopError as error:
            lines.append(f"The reminder could not be replayed: {markdown_text(str(error))}.")
    expectation = (
        expectation_backtest(inputs.trials, draft.expect, draft.scope) if inputs.trials and draft.expect else ""
    )
    return "\n\n".join(filter(None, ["\n".join(f"- {line}" for line in lines), expectation]))


def _reminder(draft: Draft, trigger: Trigger, inputs: AnalysisInputs, trials: Trials) -> str:
    check_trigger(trigger)
    history = inputs.matches.history
    if trigger.command or trigger.path:  # readings name the events of a turn, but not these
        matched = [(session.turns, found) for session, found in trials.firings(trigger, draft.scope)]
        source, lacking = "the newest transcripts still on disk", "no transcript that is small enough was found on disk"
    else:
        matched = [(session, {}) for session in history.sessions_in(draft.scope)]
        source, lacking = "every turn on record", "no turn is on record"
    if not (sessions := [found for each in matched if (found := _due_in(*each, trigger, trials.tombstones))[0]]):
        raise MoodloopError(lacking)
    turns = sum(number for number, _ in sessions)
    replayed = f"Replayed: {count(turns, 'turn')} in {count(len(sessions), 'session')}, {source}."
    if not (fired := [turn for _, due in sessions if due for turn in _fired(due)]):
        return f"The reminder would never have fired. {replayed}"
    complained = {turn_id for complaints in history.complaints.values() for turn_id, _ in complaints}
    went_badly = sum(turn.is_troubled or turn.id in complained for turn in fired)
    return (
        f"The reminder would have fired on {count(len(fired), 'turn')} "
        f"({per_hundred(len(fired), turns)} per 100), at about {tokens(HEADING + draft.rule)} tokens each "
        f"time; {len(fired) - went_badly:,} of those went well, with no finding and no complaint. {replayed}"
    )


def _due_in(session: SessionTurns, found: Steps, trigger: Trigger, tombstones: Tombstones) -> tuple[int, list[_Due]]:
    """How many of the session's turns count, and those that have the trigger's event or were `found` to match it."""
    ids, times = session.turn_ids, session.times
    hidden = tombstones.covered_among(session.id, ids, times)
    places = sorted({*session.events.get(trigger.event or "", ()), *map(ids.index, found)}.difference(hidden))
    return len(ids) - len(hidden), [_Due(ids[place], times[place], place in session.troubled) for place in places]


def _fired(due: list[_Due]) -> Iterator[_Due]:
    """The turns of one session in which it fires. Steps carry no time, so a turn fires at most once."""
    last = None
    for turn in due:
        if not last or turn.time - last.time >= _COOL_DOWN:
            yield (last := turn)


def _frequency(draft: Draft, pattern: str, inputs: AnalysisInputs) -> list[str]:
    matches = inputs.matches
    if entry := inputs.catalogue.entries.get(pattern):
        signals = matches.evidence(trusted_matches(entry, matches, draft.scope))
    else:
        signals = matches.occurrences(pattern, draft.scope)
    signals = [*signals, *draft.evidence]
    on_record = {session.id: len(session.times) for session in matches.turns_looked_at(pattern, draft.scope)}
    looked_at = sum(on_record.values())
    turns = {(signal.session_id, signal.turn_id) for signal in signals}
    if not turns:
        was_sought = looked_at and not is_requested(pattern)
        return [f"It was not seen in the {count(looked_at, 'turn')} on record."] if was_sought else []
    sessions = {session for session, _ in turns}
    # Imported ratings come without readings.
    all_turns = looked_at + sum(session not in on_record for session, _ in turns)
    all_sessions = on_record.keys() | sessions
    # A complaint is filed under the turn that it rates, and an instruction under the turn that holds it.
    messages = set(map(message_of, signals)) - {""}
    complained = {
        (session, turn_id)
        for session in sessions
        for turn_id, message_id in matches.history.complaints.get(session, ())
        if (session, turn_id) in turns or message_id in messages
    }
    return [
        f"It came up in {len(turns):,} of {count(all_turns, 'turn')} "
        f"({per_hundred(len(turns), all_turns)} per 100 turns), "
        f"in {len(sessions):,} of {count(len(all_sessions), 'session')}.",
        f"It drew a complaint in {len({session for session, _ in complained}):,} of those sessions "
        f"({count(len(complained), 'turn')})."
        if complained
        else "None of those drew a complaint.",
    ]


def _cost(draft: Draft, target: Rule | None) -> str:
    present = tokens(target.rule) if target and not target.meta.reminder_only else 0
    if draft.action == "retire":
        return f"Retiring it saves about {present} tokens per session." if present else "It is sent only as a reminder."
    if draft.action in ("note", "remind"):
        return "It costs 0 tokens per session, since no second copy is sent at the start."
    return f"It costs about {tokens(draft.rule)} tokens per session" + (f", in place of {present}." if target else ".")
