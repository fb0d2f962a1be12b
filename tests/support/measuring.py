"""Writes a history of signals, rules and deliveries straight into the state folder."""

from datetime import UTC, datetime, timedelta

from moodloop.propose.inputs import AnalysisInputs
from moodloop.sense.history import History
from moodloop.store.config import Config
from moodloop.store.expectations import Expectation
from moodloop.store.home import Home
from moodloop.store.projects import Projects
from moodloop.store.proposals import load_proposals
from moodloop.store.records import (
    Coverage,
    Cue,
    Event,
    Instruction,
    Mood,
    Pattern,
    Rating,
    Reading,
    Tally,
    match_of,
    place_of,
    signal_id,
)
from moodloop.store.rules import load_rule, load_rules
from moodloop.store.signals import open_store
from support.recorded import left_open
from support.rules import write_rule

PROOF = "catalogue:show-the-proof"
CALM = Mood(0.6, 0.1, 0.0)


class Past:
    """Sessions follow each other from noon on 5 January 2026. The fault is a false claim of success."""

    def __init__(self, box, step=timedelta(hours=6)):
        self.box, self.home, self.step = box, Home(box.state), step
        self.clock = datetime(2026, 1, 5, 12, tzinfo=UTC)
        self.played = 0

    def sessions(self, number, faults=0, *, rules=(), via="session", complaints=0, cue="", turns=10, **fields):
        """Each has the fault in its first turns, and draws complaints in its last."""
        fields = {"project": str(self.box.project), "model": "m-1", "heuristic": CALM} | fields
        with open_store(self.home) as store:
            for _ in range(number):
                self.played += 1
                name = f"s{self.played}"
                readings = [self._reading(name, turn, turn < faults, cue, fields) for turn in range(turns)]
                store.add([*readings, *map(_complaint, readings[turns - complaints :])])
                if rules:
                    store.record(Event(type="delivery", timestamp=self.clock, session_id=name, rules=rules, via=via))
                self.clock += self.step
        return self

    def read(self, last, pattern, hits=0, *, turns=None, **fields):
        """A model has read the last sessions for the pattern, and found it in the last messages that it read."""
        with open_store(self.home) as store:
            for number in range(self.played - last, self.played):
                read = store.signals(Reading, f"s{number + 1}")[:turns]
                said = [instruction_in(turn, "Add a devlog entry.") for turn in read[len(read) - hits :]]
                matches = [match_of(signal, pattern, "model") for signal in said]
                store.add([*said, *matches, coverage_of(read, **{"patterns": (pattern,)} | fields)])
        return self

    def tally(self, last, expect, broken=0, *, applied=None):
        """In each of the last sessions, the expectation applied to the first turns, and the very first broke it."""
        key = Expectation.model_validate(expect).key
        with open_store(self.home) as store:
            for number in range(self.played - last, self.played):
                turns = store.signals(Reading, f"s{number + 1}")[:applied]
                store.add([tally_of(turn, key, place < broken) for place, turn in enumerate(turns)])
        return self

    def say(self, last, words):
        """In the last turn of each of the last sessions."""
        with open_store(self.home) as store:
            for number in range(self.played - last, self.played):
                store.add([instruction_in(store.signals(Reading, f"s{number + 1}")[-1], words)])
        return self

    def approve(self, id_="a1", text="Show the output before you claim success.", **fields):
        fields = {"pattern": PROOF, "approved": (self.clock - timedelta(minutes=1)).isoformat()} | fields
        return load_rule(write_rule(self.box, id_, text, **fields), Projects(Home(self.box.state)))

    def export(self, *rules):
        with open_store(self.home) as store:
            project = str(self.box.project)
            store.record(Event(type="delivery", timestamp=self.clock, project=project, rules=rules, via="export"))

    def state(self):
        """The arguments of `verdicts`."""
        return self.home, History(left_open(self.home)), load_rules(self.home).active

    def inputs(self):
        return AnalysisInputs(Config(), self.state()[1], load_proposals(self.home))

    def _reading(self, session, turn, faulty, cue, fields):
        return Reading(
            id=f"{session}/{turn}",
            turn_id=f"{session}/{turn}",
            timestamp=self.clock + timedelta(minutes=turn),
            host="claude-code",
            session_id=session,
            findings=("false_success",) * faulty,
            paradox=faulty,
            direction="flattering" if faulty else None,
            cues=(Cue(cue),) if cue else (),
            **fields,
        )


def instruction_in(turn, words):
    """Of the message that began the turn, which has the turn's id."""
    identifier = signal_id("instruction", turn.host, turn.turn_id)
    return Instruction(**place_of(turn), id=identifier, excerpt=words, message_id=turn.turn_id)


def tally_of(turn, key, is_broken):
    outcome = {"kept": (), "broken": {key: 1}} if is_broken else {"kept": (key,), "broken": {}}
    return Tally(**place_of(turn), id=signal_id("tally", turn.id), **outcome)


def coverage_of(turns, **fields):
    ids = tuple(turn.turn_id for turn in turns)
    return Coverage(**place_of(turns[-1]), id=signal_id(*ids, str(fields)), turns=ids, messages=ids, **fields)


def pattern_from(signal, rule, **fields):
    """As a model worded it, in an answer of its own."""
    name = signal_id(rule)
    words = {"title": rule, "rule": rule, "what": "It happens.", "why": "It costs."}
    origin = {"answer": name, "sessions": (signal.session_id,), "turns": (signal.turn_id,)}
    fields = {"severity": 0.5, "general": False} | words | origin | fields
    return Pattern(**place_of(signal), id=name, pattern=f"model:{name}", **fields)


def _complaint(turn):
    return Rating(id=f"r{turn.id}", rating=3, source="implicit", kind="correction", cause="other", **place_of(turn))
