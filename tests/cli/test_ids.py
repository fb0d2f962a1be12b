"""An id that one command prints is taken by the others, or refused with what it is."""

import itertools
import re

import pytest

from support.stories import boast, pending, session
from support.transcripts import Codex


@pytest.fixture
def ids(box):
    """One id of each kind, as it is printed."""
    proposal = next(each["id"] for each in pending(box) if each["basis"] == "observed")
    box.run("rules", "add", "Indent with tabs.", "--yes")
    item = re.search(r"session `(monday)`, turn `(\w+)`, id `(\w+)`", box.run("show", proposal).stdout)
    printed = dict(zip(("session", "turn", "signal"), item.groups(), strict=True))
    return printed | {"proposal": proposal, "rule": box.json("rules")[0]["id"]}


def test_why_and_show_take_every_kind(box, ids):
    for kind, identifier in ids.items():
        expected = "Indent with tabs." if kind == "rule" else "claimed success over a failing check"
        assert expected in box.run("why", identifier).stdout
        assert expected in box.run("show", identifier).stdout
    assert ids["proposal"] in box.run("why", f"`{ids['signal'].upper()}`").stdout


def test_what_is_in_a_session_leads_to_its_turn_and_its_session(box, ids):
    for identifier in (ids["turn"], ids["signal"]):
        assert box.run("tree", identifier).stdout.startswith("Session monday")
        assert "Turn 1 of 3" in box.run("mood", "why", identifier).stdout
        assert "Turn 3 of 3" in box.run("mood", "show", "--session", identifier).stdout


@pytest.mark.parametrize(
    ("command", "kind", "advice"),
    [
        ("approve", "turn", "is a turn, not a proposal. `moodloop why"),
        ("reject", "rule", "is a rule, not a proposal. `moodloop why"),
        ("defer", "session", "is a session, not a proposal. `moodloop tree monday`"),
        ("edit", "signal", "is a turn's reading, not a proposal or a rule."),
        ("retire", "proposal", "is a proposal, not a rule. `moodloop show"),
        ("tree", "rule", "is a rule, not a session."),
        ("feelings --proposal", "session", "is a session, not a proposal."),
        ("mood allow", "turn", "is a turn, not a rule."),
        ("forget --yes", "proposal", "is a proposal, not a session."),
        ("forget --yes", "turn", "type `moodloop forget monday`"),
        ("forget --yes", "signal", "type `moodloop forget monday`"),
    ],
)
def test_an_id_of_the_wrong_kind_is_explained_and_changes_nothing(box, ids, command, kind, advice):
    before = box.json("sessions"), box.json("list")

    assert advice in box.run(*command.split(), ids[kind], expect=1).stderr
    assert (box.json("sessions"), box.json("list")) == before


def timed_sessions(box, monkeypatch):
    """Codex's ids begin with the time, so those of one minute share eight digits."""
    serial = itertools.count(1)
    monkeypatch.setattr(Codex, "new_id", lambda _: f"01a2abaf-{next(serial):04x}-7433-bfb0-215853df59cf")
    for day, letter in enumerate("abc"):
        session(box, f"01a2abaf-{letter}000-7433-bfb0-215853df59cf", boast(), host="codex", day=day)
    box.run("learn")
    return box.json("list")[0]


def test_ids_that_begin_with_the_time_are_printed_long_enough(box, monkeypatch):
    printed = re.findall(r"(?:session|turn) `(\S+)`", box.run("show", timed_sessions(box, monkeypatch)["id"]).stdout)
    assert len(set(printed)) == 6
    for identifier in printed:
        assert box.run("why", identifier).stdout.startswith(identifier)


def test_forgetting_knows_such_ids_by_the_eight_digits_of_an_earlier_release(box, monkeypatch):
    box.run("reject", timed_sessions(box, monkeypatch)["id"])
    [path] = box.state.glob("proposals/rejected/*")
    path.write_text(re.sub(r"(`01a2abaf)-\w{4}`", r"\1`", path.read_text()))
    box.run("forget", "01a2abaf-a000", "--yes")
    assert "session `01a2abaf`" not in path.read_text()  # any of them may be the forgotten one


def test_an_earlier_releases_items_stay_when_another_session_is_forgotten(box, monkeypatch):
    session(box, "other", boast(), day=4)
    box.run("reject", timed_sessions(box, monkeypatch)["id"])
    [path] = box.state.glob("proposals/rejected/*")
    path.write_text(re.sub(r"(`01a2abaf)-\w{4}`", r"\1`", path.read_text()))
    box.run("forget", "other", "--yes")
    assert (path.read_text().count("session `01a2abaf`"), "`other`" in path.read_text()) == (3, False)
