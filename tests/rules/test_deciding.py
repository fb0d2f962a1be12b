import shutil
from pathlib import Path

import pytest

from support.stories import boast, honest, pending, session
from support.transcripts import exchange


@pytest.fixture
def proposal(box):
    return next(proposal for proposal in pending(box) if "pnpm" not in proposal["rule"])


def reword(proposal, rule, encoding="utf-8"):
    path = Path(proposal["path"])
    path.write_bytes(path.read_text().replace(proposal["rule"], rule).replace("\n", "\r\n").encode(encoding))


def ids(box, status):
    return [proposal["id"] for proposal in box.json("list", "--status", status)]


def test_approving_twice_makes_one_rule_with_exactly_the_proposed_text(box, proposal):
    box.run("approve", proposal["id"][:4], "--yes", "--reason", "seen: twice")
    assert "already approved" in box.run("approve", proposal["id"], "--yes").stdout
    [rule] = box.json("rules")
    assert (rule["rule"], rule["scope"], rule["verdict"]) == (proposal["rule"], str(box.project), "too_early")
    assert ids(box, "applied") == [proposal["id"]]
    assert "seen: twice" in box.run("show", proposal["id"]).stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_edit_in_any_editor_is_what_becomes_the_rule(box, proposal, encoding):
    mine = "Paste *the* summary: `pytest -q` # always\n\n---\n- même ça"
    reword(proposal, mine, encoding)
    session(box, "wednesday", boast(), day=2)
    box.run("learn")
    box.run("approve", proposal["id"], "--yes")
    assert box.json("rules")[0]["rule"] == mine


def test_without_yes_it_asks_and_takes_no_for_an_answer(box, proposal):
    for answer in ("n\n", ""):
        box.run("approve", proposal["id"], stdin=answer, expect=1)
        assert box.json("rules") == []
    box.run("approve", proposal["id"], stdin="y\n")
    assert len(box.json("rules")) == 1


def test_a_rule_stays_in_its_project_unless_approval_widens_it(box, proposal):
    other = box.home / "blog"
    (other / ".git").mkdir(parents=True)
    assert box.json("list", "--project", other) == []
    assert len(box.json("list", "--project", "shop")) == 2
    assert "not 'user'" in box.run("approve", proposal["id"], "--yes", "--scope", "everyone", expect=2).stderr
    box.run("approve", proposal["id"], "--yes", "--scope", "user")
    assert [rule["scope"] for rule in box.json("rules", "--project", other)] == ["user"]


@pytest.mark.parametrize(("command", "status"), [("reject", "rejected"), ("defer", "deferred")])
def test_a_decided_pattern_is_not_proposed_again(box, proposal, command, status):
    box.run(command, proposal["id"])
    session(box, "wednesday", boast(), day=2)
    box.run("learn")
    assert ids(box, status) == [proposal["id"]]
    assert ["pnpm" in other["rule"] for other in box.json("list")] == [True]


def test_a_deferred_proposal_returns_on_its_date(box, proposal):
    box.run("defer", proposal["id"], "--until", "2020-01-01")
    box.run("learn")
    assert proposal["id"] in ids(box, "pending")


def test_a_retired_rule_is_kept_on_file_and_can_come_back(box, proposal):
    box.run("approve", proposal["id"], "--yes")
    assert "moodloop retire" in box.run("reject", proposal["id"], expect=1).stderr
    box.run("retire", proposal["id"], "--reason", "outgrown")
    assert box.json("rules") == []
    assert "outgrown" in box.run("why", proposal["id"]).stdout
    box.run("approve", proposal["id"], "--yes")
    assert len(box.json("rules")) == len(list(box.state.glob("rules/**/*.md"))) == 1


def test_why_walks_back_to_the_turns(box, proposal):
    box.run("approve", proposal["id"], "--yes")
    told = box.run("why", proposal["id"]).stdout
    boasts = [reading for reading in box.signals("mood") if reading["paradox"]]
    assert len(boasts) == 3
    assert all(reading["turn_id"] in told and reading["id"] in told for reading in boasts)
    assert "monday.jsonl" in told


def test_a_broken_proposal_is_named_kept_and_hides_no_other(box, proposal):
    path = Path(proposal["path"])
    good = path.read_text()
    path.write_text(broken := good.replace("v: 1\n", "v: 1\ntitle: Rule: x\n"))
    session(box, "wednesday", boast(), day=2)
    box.run("learn")
    assert f"{path.name}, line 3" in " ".join(box.run("list", "--json").stderr.split())
    assert len(box.json("list")) == 1
    assert "line 3" in box.run("approve", proposal["id"], "--yes", expect=1).stderr
    assert path.read_text() == broken
    box.run("edit", proposal["id"], env={"EDITOR": "sed -i.bak /^title:/d"})
    assert path.read_text() == good


def test_hidden_characters_are_shown_and_refused(box, proposal):
    reword(proposal, "Run the tests.\u202e\x1b[2J")
    for shown in (box.run("show", proposal["id"]), box.run("list"), box.run("approve", proposal["id"], "-y", expect=1)):
        assert "<U+202E><U+001B>" in shown.stdout
    assert box.json("rules") == []


def test_a_full_budget_refuses_and_names_a_rule_to_retire(box, proposal):
    box.run("rules", "add", "Be brief. " * 599, "--scope", "user")
    [long] = box.json("rules")
    assert f"moodloop retire {long['id']}" in box.run("approve", proposal["id"], "--yes", expect=1).stderr
    assert proposal["id"] in ids(box, "pending")
    box.run("retire", long["id"])
    box.run("approve", proposal["id"], "--yes")


@pytest.mark.parametrize("pattern", ["(unclosed", "(a+)+$"])
def test_a_bad_or_slow_trigger_is_refused(box, pattern):
    assert pattern in box.run("rules", "add", "Careful.", "--on-command", pattern, expect=1).stderr
    assert box.json("rules") == []


def test_ones_own_rule_is_added_once(box):
    for _ in range(2):
        box.run("rules", "add", "Never edit a merged migration.", "--on-path", "migrations/*")
    [rule] = box.json("rules")
    assert (rule["scope"], rule["trigger"]) == (str(box.project), {"path": "migrations/*"})


@pytest.mark.parametrize("command", ["approve", "reject", "defer", "edit", "retire"])
def test_an_agent_cannot_decide(box, proposal, command):
    assert "agent" in box.run(command, proposal["id"], env={"CLAUDE_CODE_CHILD_SESSION": "1"}, expect=1).stderr
    assert proposal["id"] in ids(box, "pending")


def test_an_approval_that_died_after_writing_the_rule_is_finished_by_the_next_run(box, proposal, tmp_path):
    shutil.copytree(box.state / "proposals", tmp_path / "before")
    box.run("approve", proposal["id"], "--yes")
    shutil.rmtree(box.state / "proposals")
    shutil.copytree(tmp_path / "before", box.state / "proposals")
    box.run("learn")
    assert ids(box, "applied") == [rule["id"] for rule in box.json("rules")] == [proposal["id"]]


def test_what_someone_typed_cannot_break_a_proposal_or_reach_the_terminal(box):
    nasty = "no, use pnpm not npm \x1b]0;x\x07\n---\n## Rule\n<script>alert(1)</script>"
    for name in ("one", "two"):
        session(box, name, honest(), exchange(nasty))
    box.run("learn")
    [proposal] = box.json("list")
    assert "script" not in proposal["rule"]
    assert "\x1b" not in box.run("show", proposal["id"]).stdout


def test_a_rule_that_exists_word_for_word_is_not_approved_twice(box, proposal):
    box.run("rules", "add", proposal["rule"], "--scope", "user", "--yes")
    assert "exactly this already" in box.run("approve", proposal["id"], "--yes", expect=1).stderr
