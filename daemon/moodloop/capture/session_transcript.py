"""Finds the turn or the message behind a signal in its transcript, and makes sure that it is still the same one."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from moodloop.capture.quoting import safe
from moodloop.capture.replay import breach_in_words, is_hidden, shown_culprit
from moodloop.errors import MoodloopError
from moodloop.hosts.transcripts import default_folders, find_transcripts, inspect, read_turns
from moodloop.read.reader import Transcript
from moodloop.read.turns import Message, Turn
from moodloop.read.values import unwrapped
from moodloop.sense.agent.carried import CARRIED_TURNS
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.heuristic import REFUTATIONS, TONE_CUES
from moodloop.sense.breaches import turn_acts
from moodloop.sense.first_reading import facts_after, read_facts
from moodloop.store.config import Config
from moodloop.store.cursors import Cursor, load_cursors
from moodloop.store.expectations import Expectation
from moodloop.store.records import Reading, Signal, Tally
from moodloop.store.signals import Store
from moodloop.store.tombstones import load_tombstones

_GONE = "Its transcript is no longer at hand. If it has only moved, `moodloop learn FOLDER` finds it again."
CHANGED = "Its transcript has changed since it was read, so nothing is quoted from it."
_HIDDEN = "It was forgotten, or ran while recording was off, so nothing is quoted from it."


class NoEvidenceError(MoodloopError):
    """Says, in a whole sentence, why nothing can be quoted."""


class Transcripts:
    """Where the sessions' transcripts are. It is looked up once, however many of them a command shows."""

    def __init__(self, store: Store, config: Config) -> None:
        self.tombstones = load_tombstones(store, config)
        # A session may have several files, such as a copy. The fullest has the last word.
        self.cursors = sorted(load_cursors(store).values(), key=lambda cursor: (cursor.turns, cursor.size))

    @cached_property
    def in_hosts_folders(self) -> list[Transcript]:
        return [each for folder in default_folders() for each in find_transcripts(folder)]

    def of(self, session_id: str) -> "SessionTranscript":
        return SessionTranscript(self, session_id)


class SessionTranscript:
    """A session's turns as they are on disk now."""

    def __init__(self, transcripts: Transcripts, session_id: str) -> None:
        self._all, self._session_id, self._tombstones = transcripts, session_id, transcripts.tombstones
        self.cursors = [cursor for cursor in transcripts.cursors if cursor.session_id == session_id]

    @cached_property
    def _turns(self) -> dict[str, Turn]:
        # A host may have archived it since, and the cursors go with `cache/`.
        start = self._session_id[:8]
        return self._read(self.cursors) or self._read(each for each in self._all.in_hosts_folders if start in each.key)

    def _read(self, places: Iterable[Cursor | Transcript]) -> dict[str, Turn]:
        turns: dict[str, Turn] = {}
        for place in places:
            with suppress(OSError):  # hosts delete old transcripts at any time
                header = inspect(Path(place.path), place.part)
                if header and self._session_id == (place if isinstance(place, Cursor) else header).session_id:
                    turns |= {turn.id: turn for turn in read_turns(Path(place.path), header.host, part=place.part)}
        return turns

    def turn_of(self, signal: Signal) -> Turn:
        """The turn with the signal's id and time. Some ids come from a place in the file, and so are not enough."""
        turn = self._turns.get(signal.turn_id)
        if not turn or turn.timestamp != signal.timestamp:
            raise NoEvidenceError(CHANGED if self._turns else _GONE)
        if is_hidden(turn, self._tombstones):
            raise NoEvidenceError(_HIDDEN)
        return turn

    def message(self, message_id: str) -> tuple[Message, Turn]:
        """The message, and the turn in which it was typed."""
        for message, turn in self.messages():
            if message.id == message_id:
                return message, turn
        is_there = any(message.id == message_id for turn in self._turns.values() for message in turn.messages)
        raise NoEvidenceError(_HIDDEN if is_there else CHANGED)

    def messages(self) -> Iterator[tuple[Message, Turn]]:
        shown = (turn for turn in self._turns.values() if not is_hidden(turn, self._tombstones))
        return ((message, turn) for turn in shown for message in turn.messages)

    def words_of(self, message: Message, turn: Turn) -> str:
        """The message, redacted. If the agent had just asked for a password, the answer is taken for one."""
        if message.after_steps is not None:
            question = next((step.text for step in reversed(turn.steps[: message.after_steps + 1]) if step.text), "")
        else:
            question = previous.reply if (previous := self._turns.get(turn.parent_id)) else ""
        return safe(message.text, question)

    def prompt_of(self, signal: Signal) -> str:
        """What set the turn off, redacted: the person's own words where there are any."""
        turn = self.turn_of(signal)
        return self.words_of(turn.typed or Message("", unwrapped(turn.prompt)), turn)

    def facts_of(self, reading: Reading) -> list[TurnFacts]:
        """The facts of the turn, after those of the few before it that are not hidden.

        The reading is made again from them, since its step numbers would point at anything in a rewritten turn.
        """
        chain = [self.turn_of(reading)]
        while len(chain) <= CARRIED_TURNS and (parent := self._turns.get(chain[0].parent_id)):
            chain.insert(0, parent)
        facts = [facts_after(turn, self._turns.get(turn.parent_id)) for turn in chain]
        again = read_facts(facts[-1], reading.project, facts[:-1])
        if not _seen_in(reading) <= _seen_in(again):
            raise NoEvidenceError(CHANGED)
        return [each for each in facts if not is_hidden(each.turn, self._tombstones)]

    def breach(self, tally: Tally, expect: Expectation) -> str:
        """What the agent did in the step of a breach, such as "ran `git stash`"."""
        turn = turn_acts(self.turn_of(tally))
        if what := shown_culprit(expect, [turn], tally.broken[expect.key], tally.project):
            return breach_in_words(expect, what)
        raise NoEvidenceError(CHANGED)


def _seen_in(reading: Reading) -> set[tuple[str, int | None]]:
    return {(cue.name, cue.step) for cue in reading.cues if cue.name not in {*REFUTATIONS, *TONE_CUES}}
