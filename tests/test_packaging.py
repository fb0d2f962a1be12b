"""The built package works away from the checkout. These tests download its dependencies, so they run on request."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.sandbox import ROOT, wait_until
from support.stories import boast, session

WANTED = os.environ.get("MOODLOOP_TEST_PACKAGING") == "1"
pytestmark = [pytest.mark.packaging, pytest.mark.skipif(not WANTED, reason="set MOODLOOP_TEST_PACKAGING=1")]

# pip needs the machine's own settings to reach its index. moodloop itself never gets them.
PIP_ENVIRONMENT = dict(os.environ)


def build(*command):
    done = subprocess.run([*map(str, command)], env=PIP_ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_wheel_built_from_the_sdist_finds_all_its_data(box, tmp_path):
    build(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", ROOT)
    build(sys.executable, "-m", "venv", tmp_path / "venv")
    build(tmp_path / "venv/bin/pip", "install", *tmp_path.glob("dist/*.whl"))
    box.env["PATH"] = f"{tmp_path / 'venv/bin'}{os.pathsep}{os.defpath}"

    def moodloop(*args, **options):
        return box.run(*args, program=tmp_path / "venv/bin/moodloop", **options).stdout

    assert "helping" in moodloop("demo")
    assert "joy" in box.run("feelings", "envy", program=tmp_path / "venv/bin/moodloop", expect=2).stderr
    assert json.loads(moodloop("quality", ROOT / "examples/write_history.py", "--json"))[0]["score"] > 0

    moodloop("install", "claude-code", "pi", "codex", "gemini-cli", "copilot-cli", "opencode", "--yes")
    load = box.run("opencode", stdin='{"hook_event_name": "load"}', program=tmp_path / "venv/bin/moodloop-hook")
    plugin = Path(json.loads(load.stdout)["extension"])
    assert plugin.is_relative_to(tmp_path / "venv")
    assert all((plugin.parent / name).exists() for name in (plugin.name, "terminal.mjs", "../shared/hook.mjs"))
    assert (box.home / ".copilot/skills/mood/SKILL.md").exists()
    hooks = json.loads((box.home / ".claude/settings.json").read_text())["hooks"]

    def fire(event, transcript):
        payload = {"hook_event_name": event, "session_id": transcript.session_id, "transcript_path": str(transcript)}
        command = hooks[event][0]["hooks"][0]["command"]
        assert str(ROOT) not in command
        stdin = json.dumps(payload | {"cwd": transcript.cwd})
        return box.sh(command, stdin).stdout

    for name in ("one", "two"):
        fire("SessionEnd", session(box, name, boast(), boast()))
    [proposal] = wait_until(lambda: json.loads(moodloop("list", "--json")))
    moodloop("approve", proposal["id"], "--yes")
    assert proposal["rule"][:40] in fire("SessionStart", session(box, "three"))
    assert "prompt 1 of" in moodloop("learn", "--dry-run")

    if shutil.which("systemctl"):
        moodloop("service", "install")
        assert str(tmp_path / "venv/bin") in (box.home / ".config/systemd/user/moodloop.service").read_text()
