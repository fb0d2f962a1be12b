"""Every command is either for a person alone or known to be harmless."""

import os
import sys
import time

import pytest
from click.testing import CliRunner

from moodloop.cli import moodloop
from support.commands import every_command
from support.stories import lasting_files, pending
from support.terminal import Terminal, needs_terminal

AGENT = {"CLAUDECODE": "1", "CLAUDE_CODE_CHILD_SESSION": "1", "AI_AGENT": "claude-code"}
REFUSAL = "this is an agent's shell"

# Each with arguments that would do its work.
GUARDED = {
    "review": "",
    "projects merge": "shop",
    "approve": "{id} --yes",
    "edit": "{id}",
    "reject": "{id}",
    "defer": "{id}",
    "wrong": "",
    "rules add": "Tabs. --yes",
    "rules set": "{id} --on-breach count",
    "retire": "{id} --yes",
    "install": "pi --yes",
    "uninstall": "",
    "forget": "monday --yes",
    "mood clear": "--yes",
    "mood rate": "10",
    "mood undo": "",
    "mood on": "",
    "mood allow": "",
    "mood approve": "{id} --yes",
    "mood wrong": "",
    "mood reject": "{id}",
    "mood retire": "{id}",
    "mood enable-analytics": "",
    "daemon": "",
    "service install": "",
    "service uninstall": "",
}
ONLY_LOOK = "demo list show rules why status stats report doctor tree feelings quality score config service completion"
HARMLESS = {
    *ONLY_LOOK.split(),
    *("sessions", "complaints"),
    *("mood", "mood show", "mood why", "mood proposals", "projects", "score messages", "score turns", "service status"),
    *("mood off", "mood disable-analytics"),  # less is recorded, and nothing is deleted
    *("mood rules", "mood rule"),  # which, from an agent, only proposes
    "export",  # writes only what a person approved
    *("learn", "audit"),  # guarded in the forms that are tested below
}


def invoke(line, env):
    return CliRunner().invoke(moodloop, line.split(), env=env)


def test_a_new_command_has_to_be_guarded_or_listed_as_harmless():
    assert sorted(every_command()) == sorted([*GUARDED, *HARMLESS])


def test_an_agents_shell_is_refused_and_changes_nothing(box):
    proposal = pending(box)[0]["id"]
    before = lasting_files(box.home)
    for command, arguments in [*GUARDED.items(), ("learn", "--model command"), ("audit", "--model command")]:
        done = invoke(f"{command} {arguments.format(id=proposal)}", AGENT)
        assert (done.exit_code, REFUSAL in done.stderr) == (1, True), command
    assert lasting_files(box.home) == before


def test_an_agent_may_learn_unless_the_person_has_turned_analytics_off(box):
    box.run("learn", env=AGENT)
    box.run("mood", "disable-analytics")
    assert REFUSAL in box.run("learn", env=AGENT, expect=1).stderr
    box.run("learn", "--dry-run", "--model", "claude-code", env=AGENT)


@pytest.mark.parametrize(
    "variable",
    ["COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "CURSOR_AGENT", "OPENCODE", "QWEN_CODE", "CLINE_ACTIVE", "AI_AGENT"],
)
def test_the_shells_of_agents_that_are_no_host_are_refused_too(variable):
    assert REFUSAL in invoke("rules add Tabs. --yes", {variable: "1"}).stderr


def test_a_person_in_an_editors_terminal_may_decide(box):
    editor = {"CLAUDECODE": "1", "CLAUDE_CODE_SSE_PORT": "1234", "CURSOR_TRACE_ID": "1", "COPILOT_MODEL": "mine"}
    box.run("rules", "add", "Use tabs.", env=editor)
    assert [rule["rule"] for rule in box.json("rules")] == ["Use tabs."]


def typed_in(session):
    return AGENT | {"MOODLOOP_HOST": "claude-code", "MOODLOOP_SESSION": session}


def test_the_hook_is_trusted_with_the_mood_commands_alone(box):
    pending(box)
    assert "Rated" in invoke("mood rate 3", typed_in("monday")).stdout
    for command in ("forget monday --yes", "rules add Tabs. --yes", "install pi --yes"):
        assert REFUSAL in invoke(command, typed_in("monday")).stderr


@pytest.mark.parametrize("command", ["forget monday", "mood clear"])
def test_without_a_terminal_deleting_needs_yes(box, command):
    pending(box)
    before = lasting_files(box.state)
    assert "pass --yes" in box.run(*command.split(), stdin="y\n", expect=1).stderr
    assert lasting_files(box.state) == before


@needs_terminal
def test_on_a_terminal_clear_says_what_will_go_and_asks(box):
    pending(box)
    with Terminal(["moodloop", "mood", "clear"], box.env, box.project, columns=120) as terminal:
        assert "2 sessions" in terminal.wait_for("[y/N]")
        terminal.type("y\n")
        terminal.wait_for("[exit 0]")
    assert box.signals("mood") == []


def test_in_a_host_clear_takes_a_second_command_soon_after_in_the_same_session(box):
    def deletes(line, session="monday"):
        said = " ".join(invoke(line, typed_in(session)).stdout.split())
        assert said.startswith("Deleted") or "`/mood clear --yes`" in said
        return said.startswith("Deleted")

    pending(box)
    assert not any([deletes("mood clear --yes"), deletes("mood clear"), deletes("mood clear -y", "tuesday")])
    for question in box.state.glob("cache/sessions/*"):
        os.utime(question, (time.time() - 600,) * 2)
    assert not deletes("mood clear --yes")
    assert box.signals("mood")
    assert deletes("mood clear --yes")
    assert box.signals("mood") == []
    assert not deletes("mood clear --yes")


def test_on_native_windows_one_line_points_to_wsl(box):
    windows = "import runpy, sys; sys.platform = 'win32'; sys.modules['fcntl'] = None; "
    program = f"runpy.run_path({os.path.dirname(sys.executable) + '/moodloop'!r}, run_name='__main__')"
    done = box.run("-c", windows + program, "learn", program=sys.executable, expect=1)
    (line,) = (done.stdout + done.stderr).splitlines()
    assert "not supported" in line
    assert "WSL" in line
