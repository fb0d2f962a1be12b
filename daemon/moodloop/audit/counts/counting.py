"""Counts each line's test over the whole recorded history of a project."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path
from sys import intern

from moodloop.audit.counts.limits import Limits, acts_within, hosts_of, limits_of
from moodloop.audit.counts.outcomes import Outcomes, bits
from moodloop.audit.counts.replaying import Questions, bare_row, replayed_history
from moodloop.audit.results import Count, LineTest
from moodloop.capture.replay import Replay, breach_in_words, shown_culprit
from moodloop.sense.breaches import TurnActs, turn_acts
from moodloop.sense.instruction_lines import InstructionLine
from moodloop.store.config import Config
from moodloop.store.cursors import Cursor
from moodloop.store.records import IN_ORDER, Reading, Signal, place_of, signal_id, tally_id
from moodloop.store.signals import Store

EXAMPLES = 3

_NOTHING = Outcomes(0, {}, came_near=False)


@dataclass
class Counts:
    of: dict[InstructionLine, Count]
    began: dict[str, datetime] = field(default_factory=dict)  # of each session that was read
    started: dict[str, list[str]] = field(default_factory=dict)  # where, as `started_in` gives it
    cursors: dict[str, list[Cursor]] = field(default_factory=dict)  # of their transcripts
    turns: int = 0
    worked_in: dict[Limits, set[str]] = field(default_factory=dict)  # the ids of the turns, for each that limits a line
    problems: list[str] = field(default_factory=list)  # why transcripts could not be read


def count_lines(
    store: Store,
    config: Config,
    project: str,
    tests: Mapping[InstructionLine, LineTest],
    written: Mapping[InstructionLine, datetime | None],
    may_fork: bool = False,
) -> Counts:
    """A count for each line of either mapping, within the limits of both its test and its file.

    A line with no date gets that of an agent's edit which added it: people often have the agent write a rule just
    after it broke it. `may_fork` is that of `in_batches`.
    """
    counts = Counts({line: Count(written=written.get(line)) for line in (*written, *tests)})
    replay, withdrawals = Replay(store, config), store.withdrawals()
    limits = {line: limits_of(line, tests.get(line)) for line in counts.of}
    tested = [(counts.of[line], line, test, test.expect.key, limits[line].key) for line, test in tests.items()]
    rows, undated = _undated(counts)
    probes = {key + place: (test.expect, limits[line]) for _, line, test, key, place in tested}
    questions = Questions(probes, {each.key: each for each in limits.values()}, rows)
    counts.worked_in = {each: set() for each in limits.values() if any(each)}
    seen: dict[str, list[str]] = defaultdict(list)  # the turns of a session, which may lie in several transcripts
    for cursor, replayed in replayed_history(store, replay, project, questions, may_fork):
        if replayed.problem:
            counts.problems.append(replayed.problem)
            continue
        for key, when in replayed.added.items():
            for count in undated.pop(key, ()):  # all that is counted so far came earlier
                vars(count).update(vars(Count(written=max(when, count.written or when))))
        session, is_new = cursor.session_id, cursor.session_id not in counts.began
        began = counts.began.setdefault(session, replayed.began)
        started = counts.started.setdefault(session, replayed.started)
        counts.cursors.setdefault(session, []).append(cursor)
        stored = {signal_id(turn): reading for turn, reading in replay.readings(cursor).items()}
        unseen = stored.keys() - seen[session]
        readings = {at: _bare(stored[turn]) for at, turn in enumerate(replayed.turns) if turn in unseen}
        seen[session] += replayed.turns
        counts.turns += len(readings)
        for each, turns in counts.worked_in.items():
            turns.update(reading.turn_id for at, reading in readings.items() if replayed.within[each.key] >> at & 1)
        counted = bits(readings)
        for count, line, test, key, place in tested:
            if cursor.host in hosts_of(line, test, started) and not (count.written and began <= count.written):
                outcomes = replayed.outcomes.get(key + place, _NOTHING)
                broken = (at for at in outcomes.broken if withdrawals.all and at in readings)
                wrong = bits(at for at in broken if withdrawals.cover(tally_id(readings[at].id), key))
                held = (replayed.within[place] | outcomes.applied) & counted
                count.sessions += is_new and bool(held)
                count.turns += held.bit_count()
                _add(count, outcomes, readings, counted & ~wrong)
    for count, *_ in tested:
        order = sorted(zip(map(IN_ORDER, count.breaches), count.breaches, count.steps, strict=True), reverse=True)
        count.breaches, count.steps = [reading for _, reading, _ in order], [step for _, _, step in order]
    return counts


def examples_of(
    store: Store, config: Config, counts: Counts, tests: Mapping[InstructionLine, LineTest]
) -> dict[InstructionLine, list[tuple[Signal, str]]]:
    """A few breaches of each line, newest first, as phrases such as "ran `npm i`". None if no words are kept."""
    wanted: dict[str, list[tuple[InstructionLine, Signal]]] = defaultdict(list)
    for line in tests if config.keep_excerpts else ():
        breaches = counts.of[line].breaches
        lasts = {reading.session_id: reading for reading in reversed(breaches)}  # other sessions tell more
        for reading in sorted(breaches, key=lambda reading: lasts[reading.session_id] is not reading)[:EXAMPLES]:
            wanted[reading.session_id].append((line, reading))
    replay, examples = Replay(store, config), defaultdict(list)
    for session, chosen in wanted.items():
        turns, ids, project = dict[str, TurnActs](), {reading.turn_id for _, reading in chosen}, chosen[0][1].project
        for cursor in counts.cursors[session]:
            with suppress(OSError):  # hosts delete old transcripts at any time
                turns |= {turn.id: turn_acts(turn) for turn in replay.whole_turns(cursor) if turn.id in ids}
        for line, reading in (each for each in chosen if each[1].turn_id in turns):
            turn, count, expect = turns[reading.turn_id], counts.of[line], tests[line].expect
            step = count.steps[count.breaches.index(reading)]
            inside = acts_within(limits_of(line, tests[line]), turn, project)
            acts = sorted(turn.steps.get(step, ()), key=lambda act: act not in inside)
            if what := shown_culprit(expect, [turn._replace(steps={step: acts})], step, project):
                examples[line].append((reading, breach_in_words(expect, what)))
    return {line: sorted(found, key=lambda each: each[0].timestamp, reverse=True) for line, found in examples.items()}


def _bare(reading: Reading) -> Signal:
    """Only its id and place, with the texts that a session's turns share held once: every breach is kept."""
    place = place_of(reading)
    place.update((name, intern(place[name])) for name in ("host", "session_id", "project"))
    return Signal(id=reading.id, **place)


def _add(count: Count, outcomes: Outcomes, readings: dict[int, Signal], counted: int) -> None:
    count.applied += (outcomes.applied & counted).bit_count()
    count.came_near |= outcomes.came_near or bool(outcomes.applied)
    for at, step in outcomes.broken.items():
        if counted >> at & 1:
            count.breaches.append(readings[at])
            count.steps.append(step)


def _undated(counts: Counts) -> tuple[dict[str, dict[str, Path]], dict[str, list[Count]]]:
    """The rows of the lines that have no date, as `Questions` has them, and by each row's key its lines' counts."""
    split = cache(lambda file: file.text.split("\n"))

    def rows_of(line: InstructionLine) -> Iterator[str]:
        return filter(None, map(bare_row, split(line.source)[line.number - 1 : line.last]))

    rows: dict[str, dict[str, Path]] = {}
    waiting = defaultdict(list)
    for line, count in counts.of.items():
        for row in () if count.written else rows_of(line):
            rows.setdefault(row, {})[key := signal_id(row, str(line.source.path))] = line.source.path
            waiting[key].append(count)
    return rows, waiting
