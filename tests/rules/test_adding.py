"""`rules add` with an expectation."""

import pytest

from moodloop.store.rules import load_rules
from support.rules import write_rule
from support.stories import session
from support.terminal import Terminal, needs_terminal
from support.transcripts import exchange, shell

STASH = "Never use `git stash`"


def only(home):
    (rule,) = load_rules(home).active
    return rule.meta


def test_with_no_terminal_a_plain_form_is_counted_and_its_backtest_is_shown(box, home):
    session(box, "monday", exchange("Tidy up.", shell("git stash -u")), exchange("Look.", shell("ls")))
    box.run("learn")
    shown = box.run("rules", "add", STASH).stdout
    assert "It applied in 2 turns and was broken in 1." in shown
    assert "ran `git stash -u`" in shown
    assert "--no-expect" in shown
    assert (only(home).expect.never.command.startswith("^git stash"), only(home).on_breach) == (True, "remind")


def test_adding_it_again_changes_only_what_is_named(box, home):
    box.run("rules", "add", STASH, "--expect", "{never: {command: '^git stash drop'}}", "--on-path", "a/*")
    first = only(home)
    assert "cannot take effect" in box.run("rules", "add", STASH, "--on-breach", "block").stdout
    assert only(home) == first.model_copy(update={"on_breach": "block"})
    box.run("rules", "add", STASH)
    assert (only(home).expect, only(home).on_breach) == (first.expect, "block")
    box.run("rules", "add", STASH, "--no-expect")
    box.run("rules", "add", STASH)
    assert (only(home).expect, only(home).on_breach, only(home).approved) == (None, "remind", first.approved)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        (["--on-breach", "block"], "has no expectation"),
        (["--expect", "{never: {command: '('}}"], "not a regular expression"),
        (["--expect", ""], "cannot be used"),
        (["--no-expect", "--on-breach", "count"], "goes with neither"),
    ],
)
def test_what_cannot_work_adds_nothing(box, home, options, problem):
    assert problem in box.run("rules", "add", "Be brief.", *options, expect=None).stderr
    assert load_rules(home).active == []


@needs_terminal
@pytest.mark.parametrize("answer", ["y", "n"])
def test_on_a_terminal_it_asks(box, home, answer):
    with Terminal(["moodloop", "rules", "add", "Use pnpm, not npm."], box.env, box.project) as terminal:
        terminal.wait_for("Never run npm")
        terminal.wait_for("[Y/n]")
        terminal.type(f"{answer}\n")
        terminal.wait_for("Added")
    assert (only(home).expect is None, only(home).no_expect) == (answer == "n", answer == "n")


def test_a_key_of_the_persons_own_is_no_slip_but_a_misspelt_expectation_is(box, home):
    write_rule(box, "a1", "Be brief.", expected="fewer words", **{"except": ["docs"], "on_reach": "all"})
    write_rule(box, "a2", "No npm.", expects={"never": {"command": "^npm"}})
    assert only(home).id == "a1"
    assert "did you mean expect?" in load_rules(home).problem_with("a2")
