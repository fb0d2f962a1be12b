"""What a proposal would have met with, had it been a rule all along."""

from functools import cached_property

from moodloop.propose.drafts import Draft
from moodloop.propose.inputs import AnalysisInputs
from moodloop.propose.replay import Replayer, Unplayable
from moodloop.propose.sources.catalogue import trusted_matches
from moodloop.sense.matches import pattern_of
from moodloop.store.patterns import PatternKind
from moodloop.store.proposal_file import CHANGES_A_RULE
from moodloop.store.records import Reading, message_of
from moodloop.store.rules import Rule, Trigger
from moodloop.store.signals import Store
from moodloop.text.formatting import count, per_hundred, tokens
from moodloop_hook.project import USER_SCOPE
from moodloop_hook.reminders import HEADING


class Backtester:
    def __init__(self, store: Store, inputs: AnalysisInputs) -> None:
        self._store, self._config, self._rules = store, inputs.config, inputs.rules
        self._matches, self._history = inputs.matches, inputs.matches.history
        self._entries = inputs.catalogue.entries

    def markdown(self, draft: Draft) -> str:
        target = self._rules.in_force(draft.target)
        about_a_rule = draft.action in CHANGES_A_RULE or PatternKind.of(draft.pattern) == PatternKind.IGNORED
        pattern = pattern_of(target, self._rules) if target and about_a_rule else draft.pattern
        lines = [*self._frequency(draft, pattern), _cost(draft, target if draft.action in CHANGES_A_RULE else None)]
        if draft.trigger and draft.action != "retire":
            readings = [reading for reading in self._history.readings if draft.scope in (USER_SCOPE, reading.project)]
            lines.append(self._reminder(draft, draft.trigger, readings))
        return "\n".join(f"- {line}" for line in lines)

    def _frequency(self, draft: Draft, pattern: str) -> list[str]:
        if entry := self._entries.get(pattern):
            signals = [*self._matches.evidence(trusted_matches(entry, self._matches, draft.scope)), *draft.evidence]
        else:
            signals = [*self._matches.occurrences(pattern, draft.scope), *draft.evidence]
        readings = self._matches.turns_looked_at(pattern, draft.scope)
        on_record = {reading.session_id for reading in readings}
        turns = {(signal.session_id, signal.turn_id) for signal in signals}
        if not turns:
            return [f"It was not seen in the {count(len(readings), 'turn')} on record."]
        sessions = {session for session, _ in turns}
        # Imported ratings come without readings.
        all_turns = len(readings) + sum(session not in on_record for session, _ in turns)
        all_sessions = on_record | sessions
        # A complaint is filed under the turn that it rates, and an instruction under the turn that holds it.
        messages = set(map(message_of, signals)) - {""}
        complained = {
            (rating.session_id, rating.turn_id)
            for rating in self._history.ratings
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

    def _reminder(self, draft: Draft, trigger: Trigger, readings: list[Reading]) -> str:
        try:
            replay = self._replayer.replay(trigger, readings)
        except Unplayable as error:
            return f"The reminder could not be replayed: {error}."
        source = "the newest transcripts still on disk" if replay.from_transcripts else "every turn on record"
        replayed = f"Replayed: {count(replay.turns, 'turn')} in {count(replay.sessions, 'session')}, {source}."
        if not replay.fired:
            return f"The reminder would never have fired. {replayed}"
        return (
            f"The reminder would have fired on {count(replay.fired, 'turn')} "
            f"({per_hundred(replay.fired, replay.turns)} per 100), at about {tokens(HEADING + draft.rule)} tokens each "
            f"time; {replay.needless:,} of those went well, with no finding and no complaint. {replayed}"
        )

    @cached_property
    def _replayer(self) -> Replayer:
        return Replayer(self._store, self._config, self._history)


def _cost(draft: Draft, target: Rule | None) -> str:
    present = tokens(target.rule) if target and not target.meta.reminder_only else 0
    if draft.action == "retire":
        return f"Retiring it saves about {present} tokens per session." if present else "It is sent only as a reminder."
    if draft.action in ("note", "remind"):
        return "It costs 0 tokens per session, since no second copy is sent at the start."
    return f"It costs about {tokens(draft.rule)} tokens per session" + (f", in place of {present}." if target else ".")
