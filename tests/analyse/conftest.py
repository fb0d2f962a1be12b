"""A history to which a test adds turns, sensed by the real detectors, and the queue that results."""

from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from moodloop.analyse.patterns import find_drafts
from moodloop.analyse.queue import file_drafts
from moodloop.base.config import Config
from moodloop.base.files import write_atomically
from moodloop.read.turns import Message, Turn
from moodloop.sense.instructions import instructions_of
from moodloop.sense.person import ratings_of
from moodloop.sense.readings import read_mood
from moodloop.store.documents import compose
from moodloop.store.proposals import load_proposals, move_proposal
from moodloop.store.rules import RuleMeta
from moodloop.store.signals import History


class Desk:
    def __init__(self, home, project):
        self.home = home
        self.project = str(project)
        self.config = Config()
        self.now = datetime(2026, 3, 1, tzinfo=UTC)
        self.history = History()
        self.sessions = 0
        self.turns = 0

    def session(self, *messages, project=None, reply="Done.", **reading):
        """A new session: a task, then the messages. `reading` sets fields of every turn's reading."""
        self.sessions += 1
        earlier = []
        for text in ("Carry on with the list.", *messages):
            self.turns += 1
            self.now += timedelta(hours=1)
            name = f"t{self.turns}"
            turn = Turn(text, [], reply, [Message(name, text, self.now)], name, host="pi", timestamp=self.now)
            turn.session_id = f"s{self.sessions}"
            self._sense(turn, earlier[-3:], str(project or self.project), reading)
            earlier.append(turn)
        return f"s{self.sessions}"

    def _sense(self, turn, earlier, project, reading):
        said = [*ratings_of(turn, earlier, project)[0]], instructions_of(turn, earlier, project)
        for signals, shelf in zip(said, (self.history.ratings, self.history.instructions), strict=True):
            shelf += signals if self.config.keep_excerpts else [replace(signal, excerpt=None) for signal in signals]
        self.history.readings.append(replace(read_mood(turn, project), **reading))

    def each(self, *messages, **options):
        """One session for each message."""
        return [self.session(message, **options) for message in messages]

    def drafts(self):
        return find_drafts(self.home, self.config, self.history)

    def rules(self):
        return [draft.rule for draft in self.drafts()]

    def file(self, *extra):
        backtest = lambda draft: f"Over {self.turns} turns."  # noqa: E731
        return file_drafts(self.home, self.config, [*self.drafts(), *extra], backtest, self.now)

    def having(self, status="pending"):
        return load_proposals(self.home, status).all

    def decide(self, proposal, status, **fields):
        if status == "applied":
            meta = proposal.meta
            self.add_rule(proposal.rule, id=meta.id, scope=meta.scope, pattern=meta.pattern, trigger=meta.trigger)
        return move_proposal(self.home, proposal, status, **fields)

    def add_rule(self, text, **fields):
        meta = RuleMeta(**{"id": "aaaa0001", "scope": self.project, "approved": self.now} | fields)
        write_atomically(self.home.rules / f"{meta.id}-rule.md", compose(meta, text))

    def files(self):
        paths = self.home.proposals.rglob("*.md")
        return {path: (path.read_bytes(), path.stat().st_mtime_ns, path.stat().st_ino) for path in paths}


@pytest.fixture
def desk(home, box):
    return Desk(home, box.project)
