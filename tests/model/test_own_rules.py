"""What a model makes of a rule that the person wrote arrives as proposals, and changes no rule."""

import json
import shutil

from moodloop.pipeline import analyse
from moodloop.rules.approval import approve, reject
from moodloop.rules.rulebook import add_rule, retire
from moodloop.store.config import load_config
from moodloop.store.proposals import load_proposals
from moodloop.store.rules import load_rules
from support.scripted_command import ScriptedCommand, drafting, reading
from support.transcripts import edit, exchange, shell

OLD, NEW = "Indent with tabs, not spaces.", "Indent with spaces, not tabs."


def pending(home):
    return load_proposals(home, "pending").all


def files(home):
    return {path: path.read_bytes() for path in home.rules.rglob("*.md")}


def two_rules(box, home):
    return [add_rule(home, text, str(box.project)) for text in (OLD, NEW)]


def test_a_drafted_expectation_is_proposed(box, home, session, run):
    expect = {"after": {"path": "src/**"}, "then": {"command": "^make walrus"}}
    session("one", exchange("Change the cart", edit("src/cart.py", "a = 1", "a = 2"), shell("make walrus")))
    rule = add_rule(home, "Have the walrus look at what you change.", str(box.project))
    model, before = ScriptedCommand(box, reading(), drafts=drafting(expect)).turn_on(), files(home)
    assert run() == run() == ""
    (proposal,) = pending(home)
    assert (proposal.meta.action, proposal.meta.target, proposal.meta.expect.plain) == ("amend", rule.id, expect)
    assert [call["job"] for call in model.calls()] == ["reader", "drafter"]
    assert files(home) == before


def test_a_conflict_is_proposed_and_paid_for_once(box, home, run):
    old, new = two_rules(box, home)
    add_rule(home, "Be brief.", str(box.project))
    model, before = ScriptedCommand(box, reading()).turn_on(), files(home)
    assert run() == ""
    shutil.rmtree(home.cache)
    assert run() == ""
    (proposal,) = pending(home)
    assert (proposal.meta.action, proposal.meta.target) == ("retire", old.id)
    assert new.id in proposal.body and NEW in proposal.body and "0 turns" not in proposal.body
    assert len(model.calls()) == 1 and files(home) == before
    approve(home, proposal)
    assert sorted(rule.rule for rule in load_rules(home).active) == ["Be brief.", NEW]


def test_it_goes_when_the_newer_rule_does(box, home, run):
    _, new = two_rules(box, home)
    ScriptedCommand(box, reading()).turn_on()
    run()
    assert pending(home)
    retire(home, new.id)
    analyse(home, load_config(home))
    assert pending(home) == []


def test_a_rejection_holds(box, home, run):
    two_rules(box, home)
    ScriptedCommand(box, reading()).turn_on()
    run()
    reject(home, *pending(home))
    analyse(home, load_config(home))
    assert pending(home) == []


def test_the_rules_of_an_excluded_project_are_not_sent(box, home, run):
    add_rule(home, "Mind the diary.", str(box.project))
    add_rule(home, OLD, "user")
    add_rule(home, NEW, "user")
    model = ScriptedCommand(box, reading()).turn_on(exclude_projects=[str(box.project)])
    assert run() == ""
    assert OLD in model.sent and "diary" not in model.sent


def test_a_dry_run_shows_the_prompt(box, home):
    two_rules(box, home)
    (prompt,) = box.json("learn", "--dry-run")["drafting_prompts"]
    assert json.loads(prompt.rpartition("\n\n")[2])["new"] == [{"id": "n1", "rule": OLD}, {"id": "n2", "rule": NEW}]


def test_a_failed_call_is_reported_and_made_again(box, home, run):
    two_rules(box, home)
    model = ScriptedCommand(box, reading()).turn_on(command=["echo", "{}"])
    assert "comparing rules with the command backend failed" in run()
    model.turn_on()
    assert run() == "" and len(pending(home)) == 1
