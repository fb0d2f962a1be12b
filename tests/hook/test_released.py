"""What a release installed keeps working, since nobody installs again after an upgrade. Never change these texts."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from moodloop_hook.wiring import hook_command, hook_groups
from support.hooks import Hooked, context_of
from support.rules import write_rule
from support.sandbox import ROOT

pytestmark = pytest.mark.usefixtures("no_worker")

FIRST_CONTEXT = {
    "claude-code": "SessionStart",
    "codex": "SessionStart",
    "pi": "before_agent_start",
    "gemini-cli": "BeforeAgent",
}


def ways_to_start(host):
    python, launcher = shlex.quote(sys.executable), shlex.quote(str(ROOT / "hooks/moodloop_hook/launch.py"))
    return f"{python} -I -S {launcher} {host}", f"{python} -E -P -m moodloop_hook {host}"


def released_command(host):
    return "{} 2>/dev/null || {} 2>/dev/null || true".format(*ways_to_start(host))


@pytest.mark.parametrize("host", FIRST_CONTEXT)
def test_the_command_is_the_released_one_and_each_half_of_it_delivers(box, host):
    assert hook_command(host) == released_command(host)
    write_rule(box, "a", "Ask first.")
    for session_id, command in zip("ab", ways_to_start(host), strict=True):
        payload = Hooked(box, host, session_id).common | {"hook_event_name": FIRST_CONTEXT[host]}
        assert "Ask first." in context_of(json.loads(box.sh(command, json.dumps(payload)).stdout))


def test_codexs_handlers_are_the_ones_that_people_have_trusted():
    def group(seconds, **matcher):
        return matcher | {"hooks": [{"type": "command", "command": released_command("codex"), "timeout": seconds}]}

    assert hook_groups("codex") == {
        "SessionStart": group(10),
        "UserPromptSubmit": group(600),
        "SubagentStart": group(10),
        "PreToolUse": group(10, matcher="Bash"),
        "PostToolUse": group(10, matcher="Bash|apply_patch"),
        "Stop": group(10),
        "SessionEnd": group(3),
    }


def test_the_status_line_command_prints_the_footer(box):
    (box.state / "cache/sessions").mkdir(parents=True, exist_ok=True)
    (box.state / "cache/sessions/s1.published.json").write_text('{"footer": "calm"}')
    assert box.sh(released_command("claude-code"), '{"session_id": "s1"}').stdout == "calm\n"


def test_pis_loader_is_told_of_a_module_that_it_can_connect(box):
    answer = json.loads(box.sh(released_command("pi"), '{"hook_event_name":"load"}').stdout)
    assert "export function connect(pi, command)" in Path(answer["extension"]).read_text("utf-8")
