"""An id that one command prints is taken by the others, or refused with what it is."""

import re

import pytest

from support.stories import pending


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
