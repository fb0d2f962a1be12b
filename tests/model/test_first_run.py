"""How a model gets turned on, and how it does not."""

import pytest

from support.scripted_command import ScriptedCommand, reading
from support.transcripts import exchange


@pytest.fixture
def model(box, session):
    session("one", exchange("Add the cart"), exchange("add a devlog entry"))
    session("two", exchange("Add a post"), cwd="/srv/blog")
    return ScriptedCommand(box, reading()).turn_on(backend="none")


def test_with_no_model_one_line_says_what_one_would_add(box, model):
    said = box.run("learn", box.root / "history").stdout
    assert [line for line in said.splitlines() if "model" in line] == [said.splitlines()[-1]]
    assert model.calls() == []


def test_a_named_model_reads_for_that_run_only(box, model, session):
    settings = (box.state / "config.toml").read_text()
    assert "would also" not in box.run("learn", "--model", "command", box.root / "history").stdout
    session("three", exchange("Add the till"))
    box.run("learn", box.root / "history")
    assert sorted(model.heard) == ["Add a post", "Add the cart", "add a devlog entry"]
    assert (box.state / "config.toml").read_text() == settings


def test_no_model_calls_none_even_if_one_is_set_up(box, model):
    model.turn_on()
    box.run("learn", "--no-model", box.root / "history")
    assert model.calls() == []
    assert "either" in box.run("learn", "--no-model", "--model", "pi", expect=2).stderr


def test_naming_another_backend_sends_nothing_to_the_configured_one(box, model):
    model.turn_on()
    assert "the openai backend" in box.run("learn", "--model", "openai", box.root / "history").stderr
    box.run("learn", "--model", "pi", box.root / "history")
    assert model.calls() == []


@pytest.mark.parametrize("project", [".", "shop"])
def test_one_project_can_be_learnt_alone(box, model, project):
    model.turn_on()
    assert box.json("learn", "--project", project, box.root / "history")["sessions"] == 1
    assert model.heard == ["Add the cart", "add a devlog entry"]
    assert "no session of the project shoe" in box.run("learn", "--project", "shoe", expect=1).stderr
