"""A summary is made again when its session changes, and only then."""

import shutil

import pytest
from msgspec.structs import replace

from moodloop.store.projects import Projects
from moodloop.store.records import Event, Rating, Reading, Withdrawal, place_of
from moodloop.store.signals import open_store
from moodloop.store.summaries import Summary, summaries
from support.measuring import Past


class Complaints:
    """A summary of each session's ratings, which notes the sessions that it is made for."""

    def __init__(self, home):
        self.home, self.made = home, []

    def make(self, ratings):
        self.made.append(ratings[0].session_id)
        return [f"{rating.id} {rating.project}" for rating in ratings]

    def __call__(self, edition=""):
        self.made.clear()
        with open_store(self.home) as store:
            return summaries(store, Summary("test", (Rating,), list[str], self.make, edition))


@pytest.fixture
def complaints(box, home):
    Past(box).sessions(3, complaints=1, turns=2)
    (summary := Complaints(home))()
    assert sorted(summary.made) == ["s1", "s2", "s3"]
    return summary


def test_only_a_change_to_what_it_reads_has_it_made_again(box, home, complaints):
    with open_store(home) as store:
        store.add([replace(store.signals(Reading, "s1")[0], id="another")])
        store.add([replace(store.signals(Rating, "s2")[0], id="another")])
    assert complaints()["s2"] == [f"another {box.project}", f"rs2/1 {box.project}"]
    assert complaints.made == ["s2"]
    assert (len(complaints()), complaints.made) == (3, [])
    assert len(complaints("second edition")) == len(complaints.made) == 3


def test_a_signal_that_moves_leaves_its_old_session(home, complaints):
    with open_store(home) as store:
        store.add([replace(store.signals(Rating, "s1")[0], session_id="fork", source="explicit")])
    assert sorted(complaints()) == ["fork", "s2", "s3"]


@pytest.mark.parametrize("message_id", ["", "m1"])
def test_a_withdrawal_reaches_it_from_another_session_and_so_does_an_undo(home, complaints, message_id):
    with open_store(home) as store:
        store.add([rating := replace(store.signals(Rating, "s1")[0], message_id=message_id)])
        complaints()
        place, when = place_of(rating) | {"session_id": "fork"}, rating.timestamp
        store.add([Withdrawal(**place, id="w", signal=rating.id, subject=message_id or rating.id, decided=when)])
        store.record(Event(type="undo", timestamp=when, signal="rs2/1"))
    assert list(complaints()) == ["s3"]


def test_nothing_of_a_deleted_session_stays_in_the_index(home, complaints):
    with open_store(home) as store:
        store.remove(lambda record: record.session_id == "s2")
        assert not [line for line in store.database.iterdump() if "'s2'" in line]
    assert sorted(complaints()) == ["s1", "s3"]


def test_it_follows_a_project_that_has_become_part_of_another(box, home, complaints):
    shutil.copytree(box.project, other := box.root / "other")
    projects = Projects(home)
    old, new = projects.at(str(box.project)), projects.at(str(other))
    complaints()
    shutil.rmtree(box.project)
    projects.merge(old, new)
    assert complaints()["s1"] == [f"rs1/1 {other}"]


def test_more_sessions_than_fit_one_transaction(box, home):
    Past(box).sessions(1, complaints=1, turns=1)
    with open_store(home) as store:
        [rating] = store.signals(Rating)
        store.add([replace(rating, id=str(number), session_id=f"n{number % 400}") for number in range(1200)])
    found = (summary := Complaints(home))()
    assert len(found) == len(summary.made) == 401
    assert sum(map(len, found.values())) == 1201
