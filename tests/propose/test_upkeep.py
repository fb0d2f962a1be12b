from datetime import timedelta

import pytest

from moodloop.pipeline import analyse
from moodloop.propose.sources.upkeep import drafts
from moodloop.sense.pattern_checks import check_trigger
from moodloop.store.config import Config
from moodloop.store.proposals import load_proposals
from moodloop.store.rules import Trigger
from support.measuring import Past

A1 = ("a1",)


def failing(box, *text, **fields):
    past = Past(box).sessions(30, 3)
    past.approve("a1", *text, **fields)
    return past.sessions(30, 3, rules=A1)


def upkeep_drafts(inputs):
    return list(drafts(inputs))


def filed(home):
    analyse(home, Config())
    return [proposal for proposal in load_proposals(home, "pending").all if proposal.meta.category == "upkeep"]


@pytest.mark.parametrize(("sessions", "faults"), [(30, 0), (5, 3)])
def test_a_rule_that_helps_or_is_young_is_left_alone(box, sessions, faults):
    past = Past(box).sessions(30, 3)
    past.approve()
    assert upkeep_drafts(past.sessions(sessions, faults, rules=A1).inputs()) == []


@pytest.mark.parametrize(
    ("text", "trigger"),
    [
        ("Show the output before `git commit -m x` or `gh pr create`.", Trigger(command=r"\b(?:git commit|gh pr)\b")),
        ("Show the output after a change in `db/*.sql`.", Trigger(path="db/*.sql")),
    ],
)
def test_a_rule_that_is_not_helping_is_offered_a_trigger_from_its_own_words(box, text, trigger):
    (draft,) = upkeep_drafts(failing(box, text).inputs())
    assert (draft.action, draft.target, draft.rule, draft.trigger) == ("replace", "a1", text, trigger)
    check_trigger(draft.trigger)


def test_a_rule_from_the_catalogue_is_offered_that_entrys_trigger(box, home):
    (home.root / "catalogue").mkdir(parents=True)
    entry = "---\nsigns: [false_success]\ntrigger: {command: deploy}\n---\n# Proof\n## Rule\nShow it."
    (home.root / "catalogue/show-the-proof.md").write_text(entry)
    (draft,) = upkeep_drafts(failing(box, "Show what `make check` printed.").inputs())
    assert draft.trigger == Trigger(command="deploy")


def test_without_a_trigger_it_is_retired(box, home):
    failing(box)
    (retirement,) = filed(home)
    assert (retirement.meta.action, retirement.meta.target) == ("retire", "a1")
    assert "30 → 30 per 100 turns" in retirement.body
    assert "saves about" in retirement.body
    box.run("approve", retirement.id, "--yes")
    assert box.json("rules") == []


def test_a_rejected_step_is_not_proposed_again(box, home):
    past = failing(box)
    box.run("reject", filed(home)[0].id)
    past.sessions(10, 3, rules=A1)
    assert filed(home) == []


def test_a_rule_that_is_worse_is_proposed_for_retirement(box):
    past = Past(box).sessions(30, 1)
    past.approve()
    (draft,) = upkeep_drafts(past.sessions(20, 5, rules=A1).inputs())
    assert (draft.action, draft.pattern) == ("retire", "upkeep:a1:retire")


def test_a_rule_is_idle_after_90_days_of_use_however_long_they_take(box):
    past = Past(box, step=timedelta(days=3)).sessions(3, 1)
    past.approve(scope=box.project)
    past.sessions(89, turns=1, rules=A1).sessions(5, turns=1, project="/work/other")
    assert upkeep_drafts(past.inputs()) == []
    (draft,) = upkeep_drafts(past.sessions(1, turns=1, rules=A1).inputs())
    assert (draft.action, draft.pattern) == ("retire", "upkeep:a1:idle")


@pytest.mark.parametrize("sign", [{"faults": 1}, {"via": "reminder"}])
def test_an_occurrence_or_a_reminder_starts_the_90_days_again(box, sign):
    past = Past(box, step=timedelta(days=1))
    past.approve()
    past.sessions(50, turns=1, rules=A1).sessions(1, turns=1, rules=A1, **sign).sessions(50, turns=1, rules=A1)
    assert upkeep_drafts(past.inputs()) == []


def test_a_proposal_is_withdrawn_when_the_rule_starts_to_help_unless_it_was_edited(box, home):
    past = failing(box)
    (proposal,) = filed(home)
    proposal.path.write_text(proposal.text.replace("shows nothing for them", "annoys me"))
    past.sessions(90, 0, rules=A1)
    assert len(filed(home)) == 1
    proposal.path.write_text(proposal.text)
    assert filed(home) == []


def test_a_proposal_follows_its_rule_when_that_is_edited_or_retired(box, home):
    failing(box)
    filed(home)
    (path,) = home.rules.glob("*.md")
    path.write_text(path.read_text().replace("claim success.", "claim any success."))
    assert [proposal.rule for proposal in filed(home)] == ["Show the output before you claim any success."]
    box.run("retire", "a1")
    assert filed(home) == []


def test_the_daemons_last_good_settings_are_enough(box, home):
    failing(box)
    box.configure("analytics = maybe\n")
    assert len(filed(home)) == 1


@pytest.mark.parametrize("pattern", ["own:a1", "house:+devlog", "analyst:devlog", "model:0123"])
def test_a_rule_is_idle_only_on_days_that_were_read_for_it(box, pattern):
    past = Past(box, step=timedelta(days=1))
    past.approve(pattern=pattern)
    assert upkeep_drafts(past.sessions(100, turns=1, rules=A1).inputs()) == []
    assert upkeep_drafts(past.read(89, pattern).inputs()) == []
    assert [draft.pattern for draft in upkeep_drafts(past.read(90, pattern).inputs())] == ["upkeep:a1:idle"]
