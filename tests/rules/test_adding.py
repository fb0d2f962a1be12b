"""`rules add` and `rules set` with an expectation, and one that was spoilt by hand."""

import pytest

from moodloop.rules.rulebook import retire
from moodloop.store.rules import load_rules
from support.rules import NO_STASH, write_rule
from support.stories import hook, session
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


@pytest.mark.parametrize("command", [("rules", "set"), ("approve",)])
def test_any_rule_is_made_binding_and_that_is_taken_back(box, home, command):
    write_rule(box, "a1b2", STASH, mine="kept")
    approved = only(home).approved
    assert "block: the call is denied" in box.run(*command, "A1", "--on-breach", "block").stdout
    assert (only(home).on_breach, only(home).approved) == ("block", approved)
    box.run(*command, "a1", "--on-breach", "remind")
    assert (only(home).on_breach, bool(only(home).expect)) == ("remind", True)
    assert 'mine: "kept"' in load_rules(home).active[0].text


def test_a_rule_is_given_an_expectation_and_loses_it(box, home):
    write_rule(box, "a1", "Be careful.")
    write_rule(box, "a2", STASH, folder="rules/retired")
    assert "has no expectation" in box.run("rules", "set", "a1", "--on-breach", "block", expect=1).stderr
    assert "no longer in force" in box.run("rules", "set", "a2", "--no-expect", expect=1).stderr
    assert "give --on-breach" in box.run("rules", "set", "a1", expect=2).stderr
    box.run("rules", "set", "a1", "--expect", str(NO_STASH), "--on-breach", "block")
    assert (only(home).expect.plain, only(home).on_breach) == (NO_STASH, "block")
    box.run("rules", "set", "a1", "--no-expect")
    (row,) = box.json("rules")
    assert [row[key] for key in ("expect", "on_breach", "applied", "broken")] == [None, "remind", 0, 0]


def test_adding_it_again_keeps_what_the_person_wrote_into_its_file(box, home):
    box.run("rules", "add", "Keep it short.")
    (file,) = home.rules.glob("*.md")
    file.write_text(file.read_text().replace("---\n", "---\nowner: docs team  # ask first\n", 1))
    box.run("rules", "add", "Keep it short.", "--on-path", "docs/*")
    assert "owner: docs team  # ask first" in file.read_text()
    assert box.json("rules")[0]["trigger"] == {"path": "docs/*"}


def test_a_key_of_the_persons_own_is_no_slip(box, home):
    write_rule(box, "a1", "Be brief.", expected="fewer words", **{"except": ["docs"], "on_reach": "all"})
    assert (only(home).id, load_rules(home).problems) == ("a1", [])


@pytest.mark.parametrize(
    ("lines", "problem"),
    [
        ("expect: fewer surprises", "line 2: expect: "),
        ("expect: {nevr: {command: '^git stash'}}", "nevr is an unknown key"),
        ("expects: {never: {command: '^git stash'}}", "did you mean expect?"),
        ("expect: {never: {command: '^git stash'}", "it is not YAML"),
        ('expect:\n  never:\n    command: "^git\\sstash"', "it is not YAML"),
        ("on_breach: call Ana", "on_breach: "),
        ("no_expect: [miracles]", "no_expect: "),
    ],
)
def test_a_rule_stays_in_force_without_a_key_that_does_not_fit(box, home, lines, problem):
    path = write_rule(box, "a1", STASH)
    path.write_text(path.read_text().replace("---\n", f"---\n{lines}\n", 1))
    assert (only(home).expect, only(home).on_breach) == (None, "remind")
    assert problem in load_rules(home).problems[0]
    retire(home, "a1")
    assert lines in load_rules(home).retired[0].text
    assert load_rules(home).problems == []


def test_a_spoilt_expectation_is_named_everywhere_until_it_is_set_again(box, home):
    path = write_rule(box, "a1", STASH, expect=NO_STASH, on_breach="block")
    path.write_text(path.read_text().replace("}}", "}"))
    monday = session(box, "monday", exchange("Tidy up.", shell("git stash")))
    box.run("learn")
    assert box.json("list") == []
    listed = box.run("rules")
    assert ("unmeasured" in listed.stdout, "expect:" in listed.stderr) == (True, True)
    assert "expect:" in box.run("doctor", expect=None).stdout
    started = hook(box, "SessionStart", monday, source="startup")
    assert (STASH in started, "1 rule file has an error" in started) == (True, True)
    assert "expect:" in box.run("rules", "set", "a1", "--on-breach", "count", expect=1).stderr
    box.run("rules", "set", "a1", "--expect", str(NO_STASH))
    assert (only(home).expect.plain, only(home).on_breach, load_rules(home).problems) == (NO_STASH, "block", [])


def test_the_list_of_rules_says_where_a_block_is_not_in_effect(box):
    box.run("install", "claude-code", "--yes")
    box.run("rules", "add", STASH, "--on-breach", "block")
    assert "cannot block in Claude Code yet: run `moodloop install" in " ".join(box.run("rules").stderr.split())
    box.run("install", "claude-code", "--yes")
    assert box.run("rules").stderr == ""
