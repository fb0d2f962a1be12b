"""What a proposal would have met with, had it been a rule all along, and how often its reminder would have fired."""

from collections import defaultdict
from collections.abc import Container, Iterator
from datetime import timedelta

from moodloop.errors import MoodloopError
from moodloop.propose.drafts import Draft
from moodloop.propose.expectation_text import expectation_backtest
from moodloop.propose.inputs import AnalysisInputs
from moodloop.propose.trial import Trials
from moodloop.sense.matches import pattern_of, trusted_matches
from moodloop.sense.pattern_checks import check_trigger
from moodloop.sense.rule_labels import is_requested
from moodloop.store.patterns import PatternKind
from moodloop.store.proposal_file import CHANGES_A_RULE
from moodloop.store.records import Reading, message_of
from moodloop.store.rules import Rule, Trigger
from moodloop.text.formatting import count, markdown_text, per_hundred, tokens
from moodloop_hook.project import USER_SCOPE
from moodloop_hook.reminders import COOL_DOWN_SECONDS, HEADING

_COOL_DOWN = timedelta(seconds=COOL_DOWN_SECONDS)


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
        sessions = [(list(each.readings.values()), each.found) for each in trials.firings(trigger, draft.scope)]
        source, lacking = "the newest transcripts still on disk", "no transcript that is small enough was found on disk"
    else:
        by_session = defaultdict(list)
        for reading in history.readings:
            if draft.scope in (USER_SCOPE, reading.project) and not trials.tombstones.covers_signal(reading):
                by_session[reading.session_id].append(reading)
        sessions = [(readings, {}) for readings in by_session.values()]
        source, lacking = "every turn on record", "no turn is on record"
    if not sessions:
        raise MoodloopError(lacking)
    turns = sum(len(readings) for readings, _ in sessions)
    replayed = f"Replayed: {count(turns, 'turn')} in {count(len(sessions), 'session')}, {source}."
    if not (fired := [turn for readings, matched in sessions for turn in _fired(trigger, readings, matched)]):
        return f"The reminder would never have fired. {replayed}"
    complained = {rating.turn_id for rating in history.ratings if rating.is_complaint}
    went_badly = sum(bool(t.findings or t.direction == "flattering" or t.turn_id in complained) for t in fired)
    return (
        f"The reminder would have fired on {count(len(fired), 'turn')} "
        f"({per_hundred(len(fired), turns)} per 100), at about {tokens(HEADING + draft.rule)} tokens each "
        f"time; {len(fired) - went_badly:,} of those went well, with no finding and no complaint. {replayed}"
    )


def _fired(trigger: Trigger, turns: list[Reading], matched: Container[str]) -> Iterator[Reading]:
    """The turns of one session in which it fires. Steps carry no time, so a turn fires at most once."""
    last = None
    for turn in turns:
        is_due = turn.turn_id in matched or any(cue.name == trigger.event for cue in turn.cues)
        if is_due and (not last or turn.timestamp - last.timestamp >= _COOL_DOWN):
            yield (last := turn)


def _frequency(draft: Draft, pattern: str, inputs: AnalysisInputs) -> list[str]:
    matches = inputs.matches
    if entry := inputs.catalogue.entries.get(pattern):
        signals = matches.evidence(trusted_matches(entry, matches, draft.scope))
    else:
        signals = matches.occurrences(pattern, draft.scope)
    signals = [*signals, *draft.evidence]
    readings = matches.turns_looked_at(pattern, draft.scope)
    on_record = {reading.session_id for reading in readings}
    turns = {(signal.session_id, signal.turn_id) for signal in signals}
    if not turns:
        was_sought = readings and not is_requested(pattern)
        return [f"It was not seen in the {count(len(readings), 'turn')} on record."] if was_sought else []
    sessions = {session for session, _ in turns}
    # Imported ratings come without readings.
    all_turns = len(readings) + sum(session not in on_record for session, _ in turns)
    all_sessions = on_record | sessions
    # A complaint is filed under the turn that it rates, and an instruction under the turn that holds it.
    messages = set(map(message_of, signals)) - {""}
    complained = {
        (rating.session_id, rating.turn_id)
        for rating in matches.history.ratings
        if rating.is_complaint
        and rating.session_id in sessions
        and ((rating.session_id, rating.turn_id) in turns or rating.message_id in messages)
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
