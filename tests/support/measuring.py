"""Writes a history of signals, rules and deliveries straight into the state folder."""

from datetime import UTC, datetime, timedelta

from moodloop.base.home import Home
from moodloop.store.records import Cue, Event, Mood, Rating, Reading
from moodloop.store.rules import load_rule, load_rules
from moodloop.store.signals import open_store
from support.hooks import write_rule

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

    def approve(self, id_="a1", text="Show the output before you claim success.", **fields):
        fields = {"pattern": PROOF, "approved": (self.clock - timedelta(minutes=1)).isoformat()} | fields
        return load_rule(write_rule(self.box, id_, text, **fields))

    def export(self, *rules):
        with open_store(self.home) as store:
            project = str(self.box.project)
            store.record(Event(type="delivery", timestamp=self.clock, project=project, rules=rules, via="export"))

    def state(self):
        """The arguments of `verdicts` and `upkeep_drafts`."""
        with open_store(self.home) as store:
            return self.home, store.history(), load_rules(self.home).active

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


def _complaint(turn):
    shared = {name: getattr(turn, name) for name in ("timestamp", "host", "session_id", "turn_id", "project")}
    return Rating(id=f"r{turn.id}", rating=3, source="implicit", kind="correction", cause="other", **shared)
