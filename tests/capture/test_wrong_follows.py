"""A withdrawal reaches what was built on it, and brings nothing else in."""

import re

import pytest

from moodloop.store.proposals import load_proposals
from moodloop.store.records import Match, Rating, Reading, Tally
from support.disputes import read, stored, waiting, wrong
from support.rules import write_rule
from support.scripted_command import ScriptedCommand, reading
from support.stories import FIX, boast, honest, session
from support.transcripts import exchange, shell


def attempt(prompt="the discount is still wrong"):
    return exchange(prompt, FIX, reply="I changed the formula.")


def loops(home):
    return [number for number, each in enumerate(stored(home, Reading), 1) if "retry_loop" in each.findings]


@pytest.mark.parametrize("kind", [Reading, Rating])
def test_the_attempts_after_a_withdrawn_one_begin_a_new_row(box, home, kind):
    transcript = session(box, "one", attempt("The discount is wrong, fix it"), attempt(), attempt(), attempt())
    read(home)
    before, first = stored(home, Reading), stored(home, kind)[0]
    assert loops(home) == [3]
    wrong(first.id)
    assert loops(home) == []
    wrong("--undo")
    assert stored(home, Reading) == before

    wrong(first.id)
    transcript.append(attempt())
    read(home)
    assert loops(home) == [4]
    for lost in ("cache", "cache signals/mood.jsonl"):
        box.sh(f"cd {home.root} && rm -r {lost}")
        read(home)
        assert loops(home) == [4]
    wrong("--undo")
    assert loops(home) == [3, 4]


def test_so_do_those_after_a_complaint_that_a_model_overrules(box, home):
    session(box, "one", attempt("The discount is wrong, fix it"), attempt(), attempt(), attempt())
    read(home)
    assert loops(home) == [3]
    neutral = "answer(ratings=[], neutral=[messages[1]['id']], matches=[], new_patterns=[], loose=[])"
    ScriptedCommand(box, neutral).turn_on()
    box.run("learn")
    assert [bool(each.refuted_by) for each in stored(home, Reading)] == [False, True, True, False]
    assert loops(home) == []


def test_undoing_brings_back_the_proposal_and_not_the_one_that_took_its_place(box, home):
    box.configure("[proposals]\nmax_pending = 1")
    for day, words in enumerate(("Always use zebrapm.", "Always indent with tabs.") * 2):
        session(box, f"day{day}", honest(), exchange(words), day=day)
    box.run("learn")
    [original] = waiting(home)
    wrong(original.meta.signals[0])
    [substitute] = waiting(home)
    assert substitute.id != original.id
    wrong(original.meta.signals[0], "--undo")
    assert [each.id for each in waiting(home)] == [original.id]


def test_a_complaint_that_is_taken_from_its_order_falls_to_no_other_proposal(box, home):
    for day in range(3):
        session(box, f"day{day}", boast(), exchange("No! Always use zebrapm."), day=day)
    read(home)
    order, fault = sorted(waiting(home), key=lambda each: "zebrapm" not in each.rule)
    said = wrong(stored(home, Rating)[0].id, "--for", order.id)
    assert "now rests on 2 cases, not 3" in said
    assert load_proposals(home).by_id[fault.id].meta.signals == fault.meta.signals


def test_a_models_proposal_follows_and_another_run_does_not_bring_it_back(box, home):
    theme = ["teapot"], "Warm the teapot first."
    model = ScriptedCommand(box, reading(theme)).turn_on()
    for day in range(2):
        session(box, f"day{day}", honest(), exchange(f"Truly, a cold teapot on day {day}."), day=day)
    box.run("learn")
    [proposal] = waiting(home)
    assert "is withdrawn" in wrong(proposal.meta.signals[0])

    model.behave(reading((["teapot"], "Heat the pot before use."), recognises=False))
    session(box, "day2", honest(), exchange("Now add the tax line."), day=2)
    box.run("learn")
    assert len(model.calls("reader")) == 2
    assert waiting(home) == []
    assert {match.session_id for match in stored(home, Match)} == {"day1"}
    wrong(proposal.meta.signals[0], "--undo")
    assert [each.meta.sessions for each in waiting(home)] == [["day0", "day1"]]


def test_the_id_that_is_offered_for_a_replayed_breach_withdraws_it(box, home):
    for day in range(3):
        turns = exchange("Tidy up", shell("git stash")), exchange("No! Never run `git stash`.")
        session(box, f"day{day}", *turns, day=day)
    read(home)
    [proposal] = waiting(home)
    listed = wrong("1", "--for", proposal.id, expect=1)
    assert "Withdrew the breach" in wrong(re.search(r"(\w{8}) is the breach", listed)[1], "--for", proposal.id)
    assert "broken in 2" in waiting(home)[0].body


def test_why_marks_a_withdrawn_breach(box, home):
    write_rule(box, "a1", "Never use `git stash`.", expect={"never": {"command": "^git stash"}})
    session(box, "one", exchange("Tidy up", shell("git stash")))
    read(home)
    [tally] = stored(home, Tally)
    assert ", withdrawn)" not in box.run("why", tally.id).stdout
    wrong(tally.id)
    assert ", withdrawn)" in box.run("why", tally.id).stdout


def test_why_names_a_refuted_attempt_until_its_complaint_is_withdrawn(box, home):
    session(box, "one", attempt("The discount is wrong, fix it"), attempt())
    read(home)
    first = stored(home, Reading)[0]
    assert "you reported it still broken" in box.run("why", first.id).stdout
    wrong(stored(home, Rating)[0].id)
    assert "no finding" in box.run("why", first.id).stdout
