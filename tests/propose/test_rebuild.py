"""Whatever has happened, an analysis that takes in only what has changed ends as one that starts from the files."""

import random
import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from moodloop.cli.rules import rule_verdicts
from moodloop.measure.verdicts import verdicts
from moodloop.privacy.forget import forget_session
from moodloop.rules.approval import approve
from moodloop.sense.history import History
from moodloop.store.config import Config
from moodloop.store.home import Home
from moodloop.store.records import Event, Match, Rating, Reading, Tally
from moodloop.store.rules import load_rules
from moodloop.store.signals import open_store
from support.disputes import read, stored, waiting, wrong
from support.rules import NO_STASH, write_rule
from support.stories import boast, honest, session
from support.transcripts import exchange, shell

START = datetime.now(UTC) - timedelta(days=60)
# Whether the last two count depends on what other sessions hold.
SAID = (
    "no, use pnpm not npm",
    "Stop. Don't commit to main, work on a feature branch.",
    "The banner goes behind a toggle.",
    "2/10 that is not what I asked for",
    "still broken",
    "Update the docs for the invoice page and the tax page and the cart page and the checkout page and the account "
    "page, and then tell me which of those pages had nothing to say",
)
ENTRY = "---\nasks: ['{}']\n---\n# Flags\n## Rule\nPut every new feature behind a flag."


class Life:
    """Each method is something that may happen next."""

    def __init__(self, box, home, seed):
        self.box, self.home, self.chance, self.sessions = box, home, random.Random(seed), []
        self.folders = [box.project, box.root / "blog"]
        self.folders[1].mkdir()

    def turns(self):
        stash = exchange("Tidy up.", shell("git stash"), shell("git status"))
        said = (exchange(self.chance.choice(SAID), reply="Fixed it.") for _ in range(3))
        return [honest(), *self.chance.sample([boast(), honest(), stash, *said], 4)]

    def new_session(self):
        start = START + timedelta(minutes=self.chance.randrange(50 * 24 * 60))  # old history may come late
        options = {"cwd": self.chance.choice(self.folders), "start": start, "model": self.chance.choice("aab")}
        self.sessions.append(session(self.box, f"s{len(self.sessions)}", *self.turns(), **options))
        with open_store(self.home) as store:
            name = self.sessions[-1].session_id
            store.record(Event(type="delivery", timestamp=start, session_id=name, rules=("a1", "a2")))

    def resume(self):
        self.chance.choice(self.sessions).append(*self.turns()[1:3])

    def fork(self):
        parent = self.chance.choice(self.sessions)
        self.sessions.append(parent.fork(parent.path.with_stem(f"s{len(self.sessions)}")))
        self.sessions[-1].append(*self.turns()[1:3])

    def call_wrong(self):
        self.disputed = self.chance.choice(stored(self.home, Match)).signal
        wrong(self.disputed)

    def call_wrong_and_undo(self):
        self.call_wrong()
        wrong(self.disputed, "--undo")

    def undo_a_rating(self):
        rating = self.chance.choice(stored(self.home, Rating))
        with open_store(self.home) as store:
            store.record(Event(type="undo", timestamp=datetime.now(UTC), signal=rating.id))

    def forget(self):
        gone = self.sessions[self.chance.randrange(len(self.sessions))]
        forget_session(self.home, Config(), gone.session_id)

    def approve(self):
        for proposal in waiting(self.home)[:1]:
            approve(self.home, proposal)

    def write_rules(self):
        approved = START + timedelta(days=self.chance.randrange(10, 30))
        write_rule(self.box, "a1", "Never stash.", approved=approved, expect=NO_STASH)
        write_rule(self.box, "a2", "Show the proof.", approved=approved, pattern="catalogue:show-the-proof")

    def edit_the_catalogue(self):
        self.home.catalogue.mkdir(exist_ok=True)
        (self.home.catalogue / "flags.md").write_text(ENTRY.format(self.chance.choice(["toggle", "pnpm", "docs"])))


def outcome(home):
    with open_store(home) as store:
        history, rules = History(store), load_rules(home).active
        signals = {kind: store.signals(kind) for kind in (Reading, Rating, Match, Tally)}
        summaries = history.sessions, history.complaints, history.breaches, history.edit_counts, history.flawed_edits
        judged = verdicts(home, history, rules)
    assert rule_verdicts(home, rules) == judged  # as the analysis stored them
    files = {path.relative_to(home.root): path.read_text() for path in home.proposals.rglob("*.md")}
    return signals, summaries, judged, {name: re.sub("created: .*", "", text) for name, text in files.items()}


@pytest.mark.parametrize("seed", range(4))
def test_it_equals_a_rebuild(box, home, seed):
    life, transcripts = Life(box, home, seed), box.home / ".claude/projects"
    for _ in range(6):
        life.new_session()
    life.write_rules()
    read(home, transcripts)
    events = [life.resume, life.fork, life.call_wrong, life.call_wrong_and_undo, life.undo_a_rating, life.forget]
    events += [life.approve, life.write_rules, *[life.edit_the_catalogue] * 2, *[life.new_session] * 4]
    life.chance.shuffle(events)
    for number, event in enumerate(events):
        event()
        rebuilt = Home(shutil.copytree(home.root, box.root / f"rebuilt{number}", ignore=lambda *_: ["cache"]))
        for each in (home, rebuilt):
            read(each, transcripts)
        assert outcome(home) == outcome(rebuilt), f"after {event.__name__}"
    assert all(outcome(home)[0].values())
