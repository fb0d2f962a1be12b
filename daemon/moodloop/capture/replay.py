"""Reads stored turns again from their transcripts, to try an expectation or a trigger on them."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from moodloop.hosts.transcripts import read_turns, transcripts_in
from moodloop.read.turns import UNKNOWN_TIME, Turn
from moodloop.sense.breaches import TurnActs, turn_acts
from moodloop.store.config import Config
from moodloop.store.cursors import Cursor, load_cursors
from moodloop.store.expectations import Code, Condition, Expectation
from moodloop.store.records import Reading
from moodloop.store.signals import Store
from moodloop.store.summaries import Summary, summaries
from moodloop.store.tombstones import Tombstones, load_tombstones
from moodloop.text.redact import redacted_excerpt
from moodloop_hook.expectations.acts import Act
from moodloop_hook.expectations.progress import matches
from moodloop_hook.expectations.spellings import Run
from moodloop_hook.patterns import search_any
from moodloop_hook.project import USER_SCOPE

_FOR_EVER = datetime.max.replace(tzinfo=UTC)
_LAST_TURN = Summary("last turn", (Reading,), datetime, lambda readings: readings[-1].timestamp)
SHOWN = 120  # characters of a step


class Replay:
    def __init__(self, store: Store, config: Config) -> None:
        self._store, self.tombstones = store, load_tombstones(store, config)
        self._times: dict[str, datetime] = {}  # by session

    def transcripts(self, scope: str) -> Iterator[tuple[str, Cursor]]:
        """The key and cursor of each transcript in scope that is still on disk, newest first."""
        for key, cursor in self.newest_first:
            if scope in (USER_SCOPE, cursor.project) and is_on_disk(cursor):
                yield key, cursor

    def readings(self, cursor: Cursor) -> dict[str, Reading]:
        """The readings of the turns that count, by turn. A fork's copies, and hidden or unfinished turns, have none."""
        stored = self._store.signals(Reading, cursor.session_id)
        return {reading.turn_id: reading for reading in stored if not self.tombstones.covers_signal(reading)}

    def turns(self, cursor: Cursor) -> list[TurnActs]:
        return list(map(turn_acts, self.whole_turns(cursor)))

    def whole_turns(self, cursor: Cursor) -> Iterator[Turn]:
        """Its turns that are not hidden. Raises OSError, since hosts delete old transcripts at any time."""
        turns = read_turns(Path(cursor.path), cursor.host, part=cursor.part)
        return (turn for turn in turns if not is_hidden(turn, self.tombstones))

    def last_turn_at(self, cursor: Cursor) -> datetime:
        """When its session's last recorded turn began. The file's own time is only that of the last copy."""
        if cursor.session_id not in self._times:
            last = self._store.readings_of_session(cursor.session_id, _FOR_EVER, 1)
            self._times[cursor.session_id] = last[0].timestamp if last else UNKNOWN_TIME
        return self._times[cursor.session_id]

    @cached_property
    def newest_first(self) -> list[tuple[str, Cursor]]:
        """The key and cursor of each transcript with turns, even if it has gone."""
        self._times |= summaries(self._store, _LAST_TURN)
        with_turns = (item for item in load_cursors(self._store).items() if item[1].has_turns)
        return sorted(with_turns, key=lambda item: (self.last_turn_at(item[1]), item[0]), reverse=True)


def is_on_disk(cursor: Cursor) -> bool:
    return bool(transcripts_in(cursor.path, cursor.part))


def is_hidden(turn: Turn, tombstones: Tombstones) -> bool:
    """Whether it is forgotten or paused. Recording can be turned off in mid-turn, and on again before the end."""
    moments = {turn.ended, *(message.timestamp for message in turn.messages)} - {UNKNOWN_TIME}
    return any(tombstones.covers(turn.session_id, turn.id, when) for when in (turn.timestamp, *moments))


def culprit(expect: Expectation, turn: TurnActs, step: int) -> Act | None:
    """The command or edit in a step that broke the expectation, or that called for what was left undone."""
    condition = next(expect.plain[name] for name in ("never", "before", "after") if name in expect.plain)
    return next((act for act in turn.steps.get(step, ()) if matches(condition, act)), None)


def breach_in_words(expect: Expectation, what: str, code: Code = "`{}`".format) -> str:
    """Such as "edited `a.py` without then running `make`", given the culprit's command or file."""
    condition = expect.never or expect.before or expect.after
    did = f"{'ran' if condition and condition.command else 'edited'} {code(what)}"
    if not expect.then:
        return did
    return f"{did} without {'first' if expect.before else 'then'} {expect.then.phrase(code, ing=True)}"


def shown_culprit(expect: Expectation, turns: Iterable[TurnActs], step: int, project: str) -> str:
    """The command or file of the first culprit in these turns, redacted and on one short line, or ""."""
    act = next(filter(None, (culprit(expect, turn, step) for turn in turns)), None)
    if act and act.run:
        return redacted_excerpt(_telling_form(act.run, (expect.never or expect.before or expect.after)), SHOWN)
    return redacted_excerpt(act.path.removeprefix(f"{project}/"), SHOWN) if act else ""


def _telling_form(run: Run, condition: Condition | None) -> str:
    """The bare command, or else with the wrappers, redirections and pipes that made it meet the condition."""
    pattern = condition and condition.command
    if not pattern or search_any(pattern, [(run.text, "")]):
        return run.text
    words = [*run.bare.written, *run.command.redirections]
    while run.next and run.command.joiner in ("|", "&&") and run.command.joiner in pattern:
        words += [run.command.joiner, *run.next.bare.written, *run.next.command.redirections]
        run = run.next
    return " ".join(words)
