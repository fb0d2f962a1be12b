"""What a proposal would have met with, had it been a rule all along, and how often its reminder would have fired."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from moodloop.hosts.transcripts import read_turns, transcripts_in
from moodloop.propose.drafts import Draft
from moodloop.propose.inputs import AnalysisInputs
from moodloop.propose.proposal_text import code_span, pointer
from moodloop.propose.sources.catalogue import trusted_matches
from moodloop.propose.trial import Trials
from moodloop.sense.matches import pattern_of
from moodloop.store.config import load_config
from moodloop.store.cursors import Cursor, load_cursors
from moodloop.store.documents import section, with_fields, with_section
from moodloop.store.expectations import Expectation
from moodloop.store.home import Home
from moodloop.store.lock import state_lock
from moodloop.store.patterns import PatternKind
from moodloop.store.proposal_file import CHANGES_A_RULE, SECTIONS, Proposal
from moodloop.store.proposals import ProposalQueue, load_proposals
from moodloop.store.records import Reading, message_of, signal_id
from moodloop.store.rules import Rule, Trigger
from moodloop.store.signals import Store, open_store
from moodloop.store.tombstones import load_tombstones
from moodloop.text.formatting import count, markdown_text, per_hundred, tokens
from moodloop_hook.events import edited_by
from moodloop_hook.project import USER_SCOPE
from moodloop_hook.reminders import COOL_DOWN_SECONDS, HEADING, PATTERN_SECONDS
from moodloop_hook.triggers import COMMAND_LIMIT, matches_in_time, matches_path

MOST_TRANSCRIPTS = 30
MOST_BYTES = 32 * 2**20

_NOTES = "replay"
_MARK = "**Expectation:**"  # begins the part of a backtest that is about the expectation
_COOL_DOWN = timedelta(seconds=COOL_DOWN_SECONDS)


class _Unplayable(Exception):
    """A trigger cannot be tried on past turns. The message says why."""


class _Calls(NamedTuple):
    commands: set[str]
    files: set[str]


class Backtester:
    def __init__(self, store: Store, inputs: AnalysisInputs) -> None:
        self._store, self._inputs = store, inputs
        self._tombstones = load_tombstones(store, inputs.config)
        self._complained = {rating.turn_id for rating in inputs.matches.history.ratings if rating.is_complaint}
        self._calls_in = cache(_calls_in)  # several drafts share one reading of a transcript

    def markdown(self, draft: Draft) -> str:
        rules, changes_a_rule = self._inputs.rules, draft.action in CHANGES_A_RULE
        target = rules.in_force(draft.target)
        about_a_rule = changes_a_rule or PatternKind.of(draft.pattern) == PatternKind.IGNORED
        pattern = pattern_of(target, rules) if target and about_a_rule else draft.pattern
        lines = [*_frequency(draft, pattern, self._inputs), _cost(draft, target if changes_a_rule else None)]
        if draft.trigger and draft.action != "retire":
            try:
                lines.append(self._reminder(draft, draft.trigger))
            except _Unplayable as error:
                lines.append(f"The reminder could not be replayed: {error}.")
        return "\n".join(f"- {line}" for line in lines)

    def _reminder(self, draft: Draft, trigger: Trigger) -> str:
        sessions: dict[str, list[Reading]] = defaultdict(list)
        for reading in self._inputs.matches.history.readings:
            if draft.scope in (USER_SCOPE, reading.project) and not self._tombstones.covers_signal(reading):
                sessions[reading.session_id].append(reading)
        if not sessions:
            raise _Unplayable("no turn is on record")
        if trigger.command or trigger.path:  # readings name the events of a turn, but not these
            source, counts = "the newest transcripts still on disk", list(self._from_transcripts(trigger, sessions))
        else:
            source, counts = "every turn on record", [self._count(trigger, each, set()) for each in sessions.values()]
        if not counts:
            raise _Unplayable("no transcript that is small enough was found on disk")
        turns, fired, needless = map(sum, zip(*counts, strict=True))
        replayed = f"Replayed: {count(turns, 'turn')} in {count(len(counts), 'session')}, {source}."
        if not fired:
            return f"The reminder would never have fired. {replayed}"
        return (
            f"The reminder would have fired on {count(fired, 'turn')} "
            f"({per_hundred(fired, turns)} per 100), at about {tokens(HEADING + draft.rule)} tokens each "
            f"time; {needless:,} of those went well, with no finding and no complaint. {replayed}"
        )

    def _from_transcripts(self, trigger: Trigger, sessions: dict[str, list[Reading]]) -> Iterator[tuple[int, int, int]]:
        room, replayed = MOST_BYTES, set[str]()
        for key, cursor in self._newest_first:
            wanted = cursor.session_id in sessions and cursor.session_id not in replayed
            if not wanted or cursor.size > room or not transcripts_in(cursor.path, cursor.part):
                continue
            try:
                yield self._remembered(trigger, key, cursor, sessions[cursor.session_id])
            except OSError:  # hosts delete old transcripts at any time
                continue
            room -= cursor.size
            replayed.add(cursor.session_id)
            if len(replayed) == MOST_TRANSCRIPTS:
                return

    def _remembered(self, trigger: Trigger, key: str, cursor: Cursor, turns: list[Reading]) -> tuple[int, int, int]:
        note = signal_id(trigger.model_dump_json(), key)
        stamp = signal_id(f"{cursor.size} {cursor.modified_ns}", *(f"{t.id} {self._went_well(t)}" for t in turns))
        noted = self._store.note(_NOTES, note, tuple[str, tuple[int, int, int]])
        if noted and noted[0] == stamp:
            return noted[1]
        calls = self._calls_in(cursor.path, cursor.host, cursor.part)
        matched = {turn.turn_id for turn in turns if turn.turn_id in calls and _matches(trigger, calls[turn.turn_id])}
        counts = self._count(trigger, turns, matched)
        self._store.set_note(_NOTES, note, (stamp, counts))
        return counts

    def _count(self, trigger: Trigger, turns: list[Reading], matched: set[str]) -> tuple[int, int, int]:
        """One session's turns, firings and needless firings. Steps carry no time, so a turn fires at most once."""
        fired: list[Reading] = []
        for turn in turns:
            due = turn.turn_id in matched or any(cue.name == trigger.event for cue in turn.cues)
            if due and (not fired or turn.timestamp - fired[-1].timestamp >= _COOL_DOWN):
                fired.append(turn)
        return len(turns), len(fired), sum(map(self._went_well, fired))

    def _went_well(self, turn: Reading) -> bool:
        return not (turn.findings or turn.direction == "flattering" or turn.turn_id in self._complained)

    @cached_property
    def _newest_first(self) -> list[tuple[str, Cursor]]:
        with_turns = (item for item in load_cursors(self._store).items() if item[1].has_turns)
        return sorted(with_turns, key=lambda item: (-item[1].modified_ns, item[0]))


def expectation_backtest(trials: Trials, expectation: Expectation, scope: str) -> str:
    """The expectation as a sentence, how it did on the history, and examples of its breaches, as Markdown."""
    trial = trials.run(expectation, scope)
    replayed = f"Replayed: {count(trial.turns, 'turn')} in {count(trial.sessions, 'session')}."
    if trial.applied:
        broken = f"was broken in {trial.broken:,}" if trial.broken else "was never broken"
        result = f"It applied in {count(trial.applied, 'turn')} and {broken}. {replayed}"
    elif trial.turns:
        result = f"It never applied. {replayed}"
    else:
        result = f"It could not be tried: {markdown_text(trial.problem)}."
    examples = [
        f"- {reading.timestamp.date()}, {pointer(reading)}: {_breach(expectation, text)}"
        for reading, text in trials.examples(trial)
    ]
    return "\n\n".join(filter(None, [_heading(expectation), result, "\n".join(examples)]))


def refresh_expectation(queue: ProposalQueue, proposal: Proposal, expect: Expectation | None, trials: Trials) -> None:
    """Gives the proposal this expectation, and makes its backtest that of it. Hold the state lock."""
    text, ours = proposal.text, proposal.fingerprints.keys() - proposal.edited_parts
    if expect != proposal.meta.expect:
        text, ours = with_fields(text, {"expect": expect and expect.plain}), ours | {"expect"}
    rest, mark, old = (section(proposal.body, SECTIONS["backtest"]) or "").partition(_MARK)
    if "backtest" in ours and (mark + old).partition("\n")[0] != (_heading(expect) if expect else ""):
        new = expectation_backtest(trials, expect, proposal.scope) if expect else ""
        text = with_section(text, SECTIONS["backtest"], f"{rest.strip()}\n\n{new}")
    if text != proposal.text:
        queue.save(proposal, text, ours)


def follow_edit(home: Home, proposal: Proposal) -> Proposal:
    """The proposal with the backtest of the expectation that the person has written into it, if it is undecided."""
    if proposal.status not in ("pending", "deferred"):
        return proposal
    with state_lock(home), open_store(home) as store:
        queue = load_proposals(home, projects=store.projects)
        current = queue.find(proposal.id)
        refresh_expectation(queue, current, current.meta.expect, Trials(store, load_config(home)))
        return queue.find(proposal.id)


def _heading(expectation: Expectation) -> str:
    return f"{_MARK} {expectation.sentence(code_span)}"


def _breach(expectation: Expectation, culprit: str) -> str:
    condition = expectation.never or expectation.before or expectation.after
    did = f"{'ran' if condition and condition.command else 'edited'} {code_span(culprit)}"
    return did + ("" if expectation.never else " too soon" if expectation.before else ", and left it at that")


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
        return [f"It was not seen in the {count(len(readings), 'turn')} on record."]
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


def _calls_in(path: str, host: str, part: str) -> dict[str, _Calls]:
    calls = {}
    for turn in read_turns(Path(path), host, part=part):
        ran = [step for step in turn.steps if not step.rejected]
        commands = [step.command for step in ran if step.tool == "shell"]
        files = [step.path for step in ran if step.tool in ("edit", "write")]
        files += [file for command in commands for file in edited_by(command)]
        calls[turn.id] = _Calls(
            {command[:COMMAND_LIMIT] for command in commands},
            {os.path.normpath(os.path.join(turn.cwd, file)) for file in files},
        )
    return calls


def _matches(trigger: Trigger, calls: _Calls) -> bool:
    if trigger.path and any(matches_path(trigger.path, file) for file in calls.files):
        return True
    return any(_command_matches(trigger.command, command) for command in calls.commands) if trigger.command else False


def _command_matches(pattern: str, command: str) -> bool:
    try:
        found = matches_in_time(pattern, command, PATTERN_SECONDS)
    except re.error as error:
        raise _Unplayable("its command is not a valid regular expression") from error
    if found is None:
        raise _Unplayable("its command pattern is too slow")
    return found
