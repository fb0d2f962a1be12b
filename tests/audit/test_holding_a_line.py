"""From a broken line to the agent being reminded or stopped, through the real programs."""

import pytest

from support.audits import commit, worked
from support.hooks import Hooked, denial_of, idle_daemon

BAN = "Never run `git stash`."


@pytest.fixture
def proposal(box):
    commit(box, {"README.md": "A shop.\n"}, day=-9)
    commit(box, {"GEMINI.md": f"- {BAN}\n", "AGENTS.md": f"- {BAN}\n"})
    for day in (-2, 1, 2, 3):
        worked(box, f"s{day}", ["git stash"], ["ls"], day=day, host="codex")
    box.run("learn", box.root / "history")
    box.run("audit", "--no-model")
    [found] = box.json("list")
    with idle_daemon(box):
        yield found["id"]


def words(done):
    return " ".join(done.stdout.split())


def test_the_agent_is_reminded_only_after_approval_and_only_at_the_breach(box, proposal):
    assert BAN not in Hooked(box, "codex", "before").shell("git stash")
    answer = Hooked(box, "pi", "deciding").send("command", prompt=f"/mood approve {proposal}", mode="tui", typed=True)
    assert "adds no copy of it" in answer["reply"]
    agent = Hooked(box, "codex")
    assert BAN not in agent.begin() + agent.shell("ls")
    assert not denial_of(agent.before_shell("git stash"))
    assert BAN in agent.shell("git stash")
    box.run("export", expect=None)
    assert (box.project / "AGENTS.md").read_text().count(BAN) == 1


def test_a_binding_line_stops_only_the_hosts_that_have_it(box, proposal):
    (box.project / "AGENTS.md").write_text("")
    for day in (4, 5, 6):
        worked(box, f"s{day}", ["git stash"], day=day, host="gemini-cli")
    box.run("learn", box.root / "history")
    box.run("audit", "--no-model")
    assert "only in Copilot CLI and Gemini CLI" in words(box.run("approve", proposal, "--yes", "--on-breach", "block"))
    assert BAN in denial_of(Hooked(box, "gemini-cli").before_shell("git stash"))
    other = Hooked(box, "codex", "other")
    assert not denial_of(other.before_shell("git stash"))
    assert BAN not in other.shell("git stash")


def test_its_rule_is_counted_from_when_the_line_was_written(box, proposal):
    assert words(box.run("why", proposal)).count("ran `git stash`") == 3
    box.run("approve", proposal, "--yes")
    worked(box, "later", ["git stash"], ["ls"], ["ls"], day=32, host="codex")
    box.run("learn", box.root / "history")
    [rule] = box.json("rules")
    assert (rule["applied"], rule["broken"], rule["for_line"]["number"]) == (3, 1, 1)
    assert "Before kept in 3 of 6 turns" in words(box.run("rules"))
    assert box.json("list") == []
