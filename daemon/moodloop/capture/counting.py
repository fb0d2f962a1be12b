"""Tests the rules' expectations on the recorded turns, and stores a tally of each turn.

A transcript's cursor lists what it has been counted for. The catch-up makes a new cursor when the transcript changes,
so only then, or for a new expectation, is it read again.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

from moodloop.sense.pattern_checks import why_unusable
from moodloop.store.config import Config
from moodloop.store.cursors import Cursor, cursor_of, save_cursor
from moodloop.store.expectations import Expectation
from moodloop.store.home import Home
from moodloop.store.lock import state_lock
from moodloop.store.outcomes import error_message
from moodloop.store.records import Reading, Tally, place_of, tally_id
from moodloop.store.rules import Rule, load_rules
from moodloop.store.signals import Store, open_store
from moodloop_hook.project import USER_SCOPE

if TYPE_CHECKING:
    from moodloop.capture.replay import Replay

BASELINE_SESSIONS = 100  # older ones say little about what would have happened next

_Results = dict[str, dict[str, int | None]]  # by turn and expectation: the step that broke it, or None if it was kept


def count_turns(home: Home, config: Config, only: Mapping[str, Cursor] | None = None) -> list[str]:
    """Brings the tallies up to date, of all transcripts or `only` some, and returns the problems. Takes the lock."""
    if not (rules := [(rule, rule.meta.expect) for rule in load_rules(home).active if rule.meta.expect]):
        return []
    from moodloop.capture.replay import Replay  # the readers are slow to import

    problems = []
    with open_store(home) as store:
        replay = Replay(store, config)
        cursors = dict(replay.newest_first if only is None else only)
        for key, expectations in _uncounted(replay, cursors, rules).items():
            try:
                results = _results(replay, cursors[key], expectations)
            except FileNotFoundError:
                continue  # hosts delete old transcripts at any time
            except Exception as error:  # a fault of ours on one odd transcript must not cost all the others
                problems.append(f"{key}: not counted: {error_message(error)}")
                continue
            # Locked only while storing. Whatever was forgotten meanwhile has no reading by now, and gets no tally.
            with state_lock(home):
                if (now := cursor_of(store, key)) and _place(now) == _place(cursors[key]):
                    store.add(_tallies(store, replay.readings(now), results, set(expectations)))
                    now.counted = tuple(sorted({*now.counted, *expectations}))
                    save_cursor(store, key, now)
    return problems


def _uncounted(
    replay: "Replay", cursors: dict[str, Cursor], rules: list[tuple[Rule, Expectation]]
) -> dict[str, dict[str, Expectation]]:
    """The expectations that each transcript lacks. A rule needs a baseline of the latest sessions, and all since."""
    from moodloop.capture.replay import is_on_disk

    lacking: dict[str, dict[str, Expectation]] = defaultdict(dict)
    times = {key: replay.last_turn_at(cursor) for key, cursor in cursors.items()}
    newest_first = sorted(cursors, key=times.__getitem__, reverse=True)
    exists = cache(lambda key: is_on_disk(cursors[key]))
    for rule, expect in rules:
        in_scope = [key for key in newest_first if rule.scope in (USER_SCOPE, cursors[key].project)]
        since, name = bisect_left(in_scope, True, key=lambda key: times[key] < rule.meta.approved), expect.key
        needed = (*in_scope[:since], *islice(filter(exists, in_scope[since:]), BASELINE_SESSIONS))
        wanted = [key for key in needed if name not in cursors[key].counted and exists(key)]
        for key in wanted if wanted and not why_unusable(expect) else ():
            lacking[key][name] = expect
    return lacking


def _results(replay: "Replay", cursor: Cursor, expectations: dict[str, Expectation]) -> _Results:
    """The outcomes of every turn that is still in the transcript, even if there are none."""
    from moodloop.sense.breaches import outcomes_of

    turns = replay.turns(cursor)
    results: _Results = {turn.id: {} for turn in turns}
    for key, expect in expectations.items():
        for outcome in outcomes_of(expect, turns):
            results[outcome.turn.id][key] = None if outcome.kept else outcome.step
    return results


def _tallies(store: Store, readings: dict[str, Reading], results: _Results, keys: set[str]) -> Iterator[Tally]:
    """The recorded turns' tallies. What they said of `keys` is replaced, since a turn may have grown."""
    for turn_id, outcomes in results.items():
        if reading := readings.get(turn_id):
            tally = Tally(
                **place_of(reading),
                id=tally_id(reading.id),
                kept=tuple(sorted(key for key, step in outcomes.items() if step is None)),
                broken={key: step for key, step in outcomes.items() if step is not None},
            )
            if stored := store.get(Tally, tally.id):
                yield tally.with_others_of(stored, keys)
            elif outcomes:
                yield tally


def _place(cursor: Cursor) -> tuple[int, int, bool]:
    return cursor.size, cursor.modified_ns, cursor.open
