"""A state folder in git takes in nothing that belongs to one machine."""

import shutil

from support.hooks import Hooked, idle_daemon
from support.sandbox import ROOT
from support.scripted_command import ScriptedCommand, reading
from support.stories import pending


def folders_git_would_take(box):
    done = box.sh(f"cd {box.state} && git init -q && git ls-files --others --exclude-standard")
    assert done.returncode == 0, done.stderr
    return {path.partition("/")[0] for path in done.stdout.splitlines() if "/" in path}


def test_after_every_folder_has_been_made_and_after_the_cache_is_deleted(box):
    ScriptedCommand(box, reading()).turn_on()
    pending(box)
    box.run("install", "claude-code", "--yes")
    assert (box.state / "calls").is_dir()
    assert folders_git_would_take(box) == {"signals", "proposals"}
    shutil.rmtree(box.state / "cache")
    box.run("stats")
    assert folders_git_would_take(box) == {"signals", "proposals"}


def test_when_the_hook_made_the_folder(box):
    with idle_daemon(box):
        Hooked(box).begin()
    assert folders_git_would_take(box) == set()


def test_a_folder_of_the_release_with_a_gitignore_of_the_persons_own(box):
    shutil.copytree(ROOT / "tests/compatibility/format-1", box.state)
    (box.state / ".gitignore").write_text("*.bak")
    for folder in ("cache", "logs", "installed", "calls"):
        (box.state / folder).mkdir()
        (box.state / folder / "file").touch()
    box.run("list")
    assert folders_git_would_take(box) == {"signals", "proposals", "rules"}
    assert (box.state / ".gitignore").read_text() == "*.bak"
