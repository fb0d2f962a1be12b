"""A history to which a test adds turns, sensed by the real detectors, and the queue that results."""

from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from moodloop.propose.drafts import Draft
from moodloop.propose.filing import file_drafts, find_drafts
from moodloop.propose.inputs import AnalysisInputs
from moodloop.propose.proposal_text import add_proposal
from moodloop.read.turns import Message, Turn
from moodloop.sense.first_reading import read_mood
from moodloop.sense.history import History
from moodloop.sense.instructions import instructions_of
from moodloop.sense.instructions.catalogue import load_catalogue
from moodloop.sense.person import ratings_of
from moodloop.store.config import Config
from moodloop.store.proposals import load_proposals
from moodloop.store.records import Instruction, Match, match_of, signal_id
from support.measuring import coverage_of, instruction_in, pattern_from
from support.recorded import Recorded
from support.rules import write_rule


class Desk:
    def __init__(self, home, box):
        self.home, self.box = home, box
        self.project = str(box.project)
        self.config = Config()
        self.now = datetime(2026, 3, 1, tzinfo=UTC)
        self.history = Recorded()
        self.sessions = 0
        self.turns = 0
        self.last_messages = {}

    def session(self, *messages, project=None, reply="Done.", **reading):
        """A new session: a task, then the messages. `reading` sets fields of every turn's reading."""
        self.sessions += 1
        self.catalogue = load_catalogue(self.home)
        earlier = []
        for text in ("Carry on with the list.", *messages):
            self.turns += 1
            self.now += timedelta(hours=1)
            name = f"t{self.turns}"
            turn = Turn(text, [], reply, [Message(name, text, self.now)], name, host="pi", timestamp=self.now)
            turn.session_id = f"s{self.sessions}"
            self._sense(turn, earlier[-3:], str(project or self.project), reading)
            earlier.append(turn)
        self.last_messages[turn.session_id] = instruction_in(self.history.readings[-1], text)
        return turn.session_id

    def _sense(self, turn, earlier, project, reading):
        history, ratings = self.history, ratings_of(turn, earlier, project)[0]
        if self.config.keep_excerpts:
            said = instructions_of(turn, earlier, project, self.catalogue)
            history.ratings += ratings
            history.instructions += [signal for signal in said if isinstance(signal, Instruction)]
            history.matches += [signal for signal in said if isinstance(signal, Match)]
        else:
            history.ratings += [replace(rating, excerpt=None) for rating in ratings]
        self.history.readings.append(replace(read_mood(turn, project), **reading))

    def each(self, *messages, **options):
        """One session for each message."""
        return [self.session(message, **options) for message in messages]

    def model_reads(self, sessions, *patterns):
        """A model has read these sessions, looking for the patterns."""
        for session in sessions:
            turns = [reading for reading in self.history.readings if reading.session_id == session]
            self.history.coverage.append(coverage_of(turns, patterns=patterns))

    def model_matches(self, sessions, pattern):
        """It takes the last message of each for an instance of the pattern."""
        said = [self.last_messages[session] for session in sessions]
        self.history.instructions += said
        self.history.matches += [match_of(signal, pattern, "model") for signal in said]
        self.model_reads(sessions, pattern)

    def model_words(self, sessions, rule, **fields):
        pattern = pattern_from(self.last_messages[sessions[0]], rule, **fields)
        self.history.patterns.append(pattern)
        self.model_matches(sessions, pattern.pattern)
        return pattern.pattern

    def released(self, pattern, rule, sessions):
        """A pending proposal from before there were matches: it only cites the last message of each session."""
        said = [self.last_messages[session] for session in sessions]
        stored = {signal.id for signal in self.history.instructions}
        self.history.instructions += [signal for signal in said if signal.id not in stored]
        draft = Draft(pattern, self.project, rule, rule, "It happens.", "It costs.", "house rule", "said", said)
        return add_proposal(self.queue(), signal_id(pattern, draft.scope)[:8], draft, 3, "", self.now)

    def queue(self):
        return load_proposals(self.home)

    def inputs(self, queue=None):
        return AnalysisInputs(self.config, History(self.history.store_in(self.home)), queue or self.queue())

    def drafts(self):
        return find_drafts(self.inputs())

    def rules(self):
        return [draft.rule for draft in self.drafts()]

    def file(self, *extra):
        backtest = lambda draft: f"Over {self.turns} turns."  # noqa: E731
        queue = self.queue()
        return file_drafts(queue, self.inputs(queue), [*self.drafts(), *extra], backtest, self.now)

    def having(self, status="pending"):
        return load_proposals(self.home, status).all

    def decide(self, proposal, status, **fields):
        if status == "applied":
            meta = proposal.meta
            self.add_rule(proposal.rule, id=meta.id, scope=meta.scope, pattern=meta.pattern, trigger=meta.trigger)
        return self.queue().move(proposal, status, **fields)

    def add_rule(self, text, id="aaaa0001", **fields):
        write_rule(self.box, id, text, **{"scope": self.project, "approved": self.now} | fields)

    def files(self):
        paths = self.home.proposals.rglob("*.md")
        return {path: (path.read_bytes(), path.stat().st_mtime_ns, path.stat().st_ino) for path in paths}


@pytest.fixture
def desk(home, box):
    return Desk(home, box)
