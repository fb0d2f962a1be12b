"""Whatever is done to a rule's file, the model gets the whole rule or none of it, and the person is told."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.hooks import Hooked, context_of, idle_daemon
from support.rules import write_rule
from support.sandbox import BIN
from support.stories import pending

COPIES = ["{} (conflicted copy 2026-01-01)", "{}.sync-conflict-20260101-120000-ABCDEFG", "{} 2", "{}-LAPTOP"]


@pytest.fixture(autouse=True)
def no_worker(box):
    with idle_daemon(box):
        yield


def start(box):
    answer = Hooked(box).send("start", source="startup")
    return context_of(answer), answer.get("systemMessage", "")


def rule_checks(box):
    return [check for check in box.json("doctor", expect=None) if check["name"] == "rules"]


@pytest.mark.parametrize("heading", ["## Exceptions", "## Why", "## Evidence", "## Rule", "## What keeps happening"])
def test_a_heading_inside_a_rule_is_part_of_it(box, heading):
    proposal = pending(box)[0]
    rule = f"Never push to main.\n\n{heading}\n\nHotfixes may go to main."
    path = Path(proposal["path"])
    path.write_text(path.read_text().replace(f"## Rule\n\n{proposal['rule']}", f"## Rule\n\n{rule}"))
    box.run("approve", proposal["id"], "--yes")
    assert [each["rule"] for each in box.json("rules")] == [rule]
    assert rule in start(box)[0]


@pytest.mark.parametrize(
    "text", ["<<<<<<< HEAD\nUse tabs.\n=======\nUse spaces.\n>>>>>>> origin/main", "Use tabs.\n>>>>>>> theirs"]
)
def test_a_merge_conflict_is_held_back_and_named(box, text):
    write_rule(box, "mine", text)
    context, notice = start(box)
    assert "Use tabs." not in context
    assert "moodloop doctor" in notice
    assert "merge conflict" in rule_checks(box)[0]["detail"]
    assert "merge conflict" in box.run("rules", "add", "--", text, expect=1).stderr


def test_a_rule_may_talk_about_conflict_markers(box):
    box.run("rules", "add", "Never commit a line that begins with `<<<<<<< `.")
    assert "Never commit" in start(box)[0]


def test_a_proposal_with_a_merge_conflict_cannot_be_approved(box):
    proposal = pending(box)[0]
    path = Path(proposal["path"])
    path.write_text(path.read_text().replace("## Rule\n", "## Rule\n<<<<<<< HEAD\nA.\n=======\nB.\n>>>>>>> main\n"))
    assert "merge conflict" in box.run("approve", proposal["id"], "--yes", expect=1).stderr


@pytest.mark.parametrize("name", [*COPIES, "{}"])
@pytest.mark.parametrize("arrives", ["before", "after"])
def test_a_conflict_copy_does_not_keep_a_retired_rule_in_force(box, name, arrives):
    box.run("rules", "add", "Deploy on Fridays.")
    (file,) = box.state.glob("rules/*.md")
    text, copy = file.read_text(), file.with_stem(name.format(file.stem))
    if arrives == "before":
        copy.write_text(text)
    box.run("retire", file.name[:8])
    if arrives == "after":
        copy.write_text(text)
    assert "Fridays" not in start(box)[0]
    assert box.json("rules") == []

    box.run("retire", file.name[:8])
    assert [check["status"] for check in rule_checks(box)] == ["ok"]
    box.run("rules", "add", "Deploy on Fridays.")
    assert "Fridays" in start(box)[0]


@pytest.mark.parametrize("name", COPIES)
def test_a_conflict_copy_does_not_bring_a_rejected_proposal_back(box, name):
    proposal, other = pending(box)
    path = Path(proposal["path"])
    copy = Path(shutil.copy(path, path.with_stem(name.format(path.stem))))
    box.run("reject", proposal["id"])
    box.run("learn")
    assert [each["id"] for each in box.json("list")] == [other["id"]]
    assert copy.name in box.run("list").stderr


def test_a_retired_rule_that_is_copied_back_by_hand_is_in_force(box):
    box.run("rules", "add", "Deploy on Fridays.")
    box.run("retire", box.json("rules")[0]["id"])
    shutil.copy(next(box.state.glob("rules/retired/*.md")), box.state / "rules")
    assert "Fridays" in start(box)[0]


def test_a_rule_that_a_host_would_cut_is_held_back_and_the_others_arrive(box):
    write_rule(box, "long", "More words. " * 2500)
    write_rule(box, "short", "Use tabs.")
    context, notice = start(box)
    assert "More words" not in context
    assert "Use tabs." in context
    assert "moodloop doctor" in notice
    assert (rule_checks(box)[0]["status"], "long-rule.md" in rule_checks(box)[0]["detail"]) == ("problem", True)


def test_doctor_tells_of_rules_that_have_been_edited_past_the_budget_or_to_hide_text(box):
    for name in "ab":
        write_rule(box, name, name * 3500)
    assert [(check["status"], "7,006 bytes" in check["detail"]) for check in rule_checks(box)] == [("warning", True)]
    write_rule(box, "a", "Use tabs.\u202e")
    assert "U+202E" in rule_checks(box)[0]["detail"]


def test_sixteen_hooks_at_once_with_no_cache_share_one_rebuild(box, tmp_path):
    box.run("rules", "add", "Use tabs.")
    (box.state / "cache/prepared.json").unlink()
    # Python is started through a script that counts the rebuilds.
    python, log = tmp_path / "python", tmp_path / "log"
    python.write_text(f'#!/bin/sh\necho "$@" >> {log}\nexec {BIN}/python "$@"\n')
    python.chmod(0o700)
    program = f"import sys; sys.executable = {str(python)!r}; import moodloop_hook; moodloop_hook.main()"
    hooks = []
    for number in range(16):
        payload = {"hook_event_name": "UserPromptSubmit", "session_id": f"s{number}", "cwd": str(box.project)}
        (file := tmp_path / f"{number}.json").write_text(json.dumps(payload))
        with file.open() as stdin:
            command = [BIN / "python", "-c", program, "claude-code"]
            hooks.append(subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, env=os.environ, text=True))
    assert all("Use tabs." in hook.communicate()[0] for hook in hooks)
    assert log.read_text().count("moodloop.deliver.prepared") == 1


def test_a_rule_that_a_host_would_cut_is_not_exported(box):
    write_rule(box, "big", "word " * 6000, box.project)
    assert "shorten it" in box.run("export", "codex", expect=1).stderr
    assert not (box.project / "AGENTS.md").exists()
