"""Install, uninstall and export, each killed at every write in turn."""

import os
import signal
import sys
from itertools import count

import pytest

from support.files import put
from support.rules import write_rule

# The real command, which gets SIGKILL as it is about to put its Nth finished draft in place.
KILLED = """
import os, runpy, sys
left = int(sys.argv.pop(1))
def watch(event, arguments):
    global left
    if event == "os.rename" and str(arguments[0]).endswith(".tmp") and (left := left - 1) < 0:
        os.kill(os.getpid(), 9)
sys.addaudithook(watch)
runpy.run_module("moodloop", run_name="__main__")
"""
INSTALL, UNINSTALL = ("install", "claude-code", "--yes"), ("uninstall",)


def is_killed(box, write, command):
    done = box.run("-c", KILLED, write, *command, program=sys.executable, expect=None)
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    assert bool(drafts(box)) == bool(done.returncode)
    return bool(done.returncode)


def drafts(box):
    return list(box.home.rglob("*.tmp"))


@pytest.mark.parametrize("next_run", [INSTALL, UNINSTALL])
def test_the_next_run_clears_up_after_a_killed_install(box, next_run):
    settings = box.home / "dotfiles/[claude].json"
    put(box.home, {"dotfiles/[claude].json": '{ "theme": "dark" }'})
    (box.home / ".claude").mkdir()
    (box.home / ".claude/settings.json").symlink_to(settings)
    for write in count():
        (box.state / "config.toml").unlink(missing_ok=True)
        if not is_killed(box, write, INSTALL):
            break
        box.run(*next_run)
        assert drafts(box) == []
        if next_run == INSTALL:
            box.run(*UNINSTALL)
        assert os.listdir(box.home / ".claude") == ["settings.json"]
        assert settings.read_text() == '{ "theme": "dark" }'
    assert write > 6


def test_the_next_run_clears_up_after_a_killed_uninstall(box):
    put(box.home, {".claude/settings.json": "{ }"})
    box.run(*INSTALL)
    assert is_killed(box, 0, UNINSTALL)
    box.run(*UNINSTALL)
    assert drafts(box) == []
    assert (box.home / ".claude/settings.json").read_text() == "{ }"


def test_the_next_run_clears_up_after_a_killed_export(box):
    rule = write_rule(box, "a1", "Use pnpm.", box.project)
    assert is_killed(box, 0, ("export", "gemini-cli"))
    rule.unlink()  # so that the next run has no reason to write that file
    box.run("export", "codex")
    assert os.listdir(box.project) == [".git"]


def test_the_draft_of_a_running_process_and_the_persons_own_files_stay(box):
    names = put(
        box.project, {f".AGENTS.md.{os.getpid()}.tmp": "", ".AGENTS.md.old.tmp": "", ".notes.md.4194999.tmp": ""}
    )
    box.run("export")
    assert sorted(draft.name for draft in drafts(box)) == sorted(names)
