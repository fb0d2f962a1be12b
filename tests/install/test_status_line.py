"""The person's own status line runs no more often with moodloop than without."""

import json
import shlex

import pytest

from moodloop.install.receipts import make_receipt, save_receipt
from moodloop_hook.wiring import hook_command
from support.files import put

OWN = {"type": "command", "command": "echo 'my line'"}


def settings(box):
    return box.home / ".claude/settings.json"


def write(box, line):
    put(box.home, {".claude/settings.json": json.dumps({"statusLine": line}, indent=2)})
    return settings(box).read_text()


def line_of(box):
    return json.loads(settings(box).read_text())["statusLine"]


def install(box):
    return " ".join(box.run("install", "claude-code", "--yes").stdout.split())


def install_as_the_first_release_did(box, home, line):
    """Returns the file's text from before."""
    original = write(box, line)
    install(box)
    installed = json.loads(settings(box).read_text())
    command = (
        f"own_status={shlex.quote(OWN['command'])} ; payload=$(cat); "
        """rows=$(printf '%s\\n' "$payload" | eval "$own_status"); [ -z "$rows" ] || printf '%s\\n' "$rows"; """
        f"""printf %s "$payload" | {{ {hook_command("claude-code")}; }}"""
    )
    installed["statusLine"] = line | {"command": command, "refreshInterval": line.get("refreshInterval", 2)}
    without_ours = write(box, OWN if installed["statusLine"]["refreshInterval"] == 2 else line)
    save_receipt(home, settings(box), make_receipt(settings(box), original, without_ours))
    settings(box).write_text(json.dumps(installed, indent=2))
    return original


def warnings(box):
    return [check["detail"] for check in box.json("doctor") if check["name"] == "claude-code" and check["fix"]]


@pytest.mark.parametrize("timer", [{}, {"refreshInterval": 2}, {"refreshInterval": 30}])
def test_the_persons_line_keeps_its_own_timer_or_none(box, timer):
    original = write(box, OWN | timer)
    assert "seconds" not in install(box)
    assert line_of(box).get("refreshInterval") == timer.get("refreshInterval")
    assert "Nothing was changed" in install(box)
    box.run("uninstall")
    assert settings(box).read_text() == original


def test_the_timer_of_a_line_that_is_all_ours_is_in_the_list_of_changes(box):
    assert "redrawn every 2 seconds" in install(box)
    assert line_of(box)["refreshInterval"] == 2


def test_an_earlier_installs_timer_is_reported_and_taken_off(box, home):
    original = install_as_the_first_release_did(box, home, OWN)
    assert "runs your own status line every 2 seconds" in warnings(box)[0]
    assert "taken off the 2-second timer" in install(box)
    assert "refreshInterval" not in line_of(box) and warnings(box) == []
    assert box.sh(line_of(box)["command"], "{}").stdout == "my line\n"
    box.run("uninstall")
    assert settings(box).read_text() == original


@pytest.mark.parametrize("timer", [{}, {"refreshInterval": 2}, {"refreshInterval": 30}])
def test_an_earlier_install_is_undone_and_a_timer_of_the_persons_is_not_blamed_on_it(box, home, timer):
    original = install_as_the_first_release_did(box, home, OWN | timer)
    assert bool(warnings(box)) == (not timer)
    box.run("uninstall")
    assert settings(box).read_text() == original
