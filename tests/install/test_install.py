"""What install does to the person's settings, and what it says. tests/hosts has what holds for every host."""

import json
import os
import shutil
import sys
import tomllib
import venv
from pathlib import Path

import pytest

from moodloop.hosts import HOSTS, installer
from moodloop.install import json_text
from moodloop_hook.trace import last_event_file
from support.files import snapshot
from support.sandbox import ROOT

THEIR_GROUP = {"hooks": [{"type": "command", "command": "~/bin/my_moodloop_hook.sh"}]}
THEIR_SETTINGS = {"zebra": "é", "hooks": {"SessionEnd": [THEIR_GROUP]}, "env": {"TOKEN": "hunter2-hunter2"}}

hosts_with_settings = pytest.mark.parametrize("host", ["claude-code", "codex", "gemini-cli"])


def main_file(host):
    return installer(HOSTS[host]).edits()[0].path


def place(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def installed_command(host):
    text = main_file(host).read_text()
    if host in ("pi", "opencode"):
        return json.JSONDecoder().raw_decode(text.partition("const command = ")[2])[0]
    return json_text.parse(text)["hooks"]["SessionEnd"][-1]["hooks"][0]["command"]


@pytest.fixture
def own_copy(box):
    """The hook's package in a Python environment that the test may move or remove, under an awkward name."""
    folder = box.root / "my tools' (копия)"
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    shutil.copytree(ROOT / "hooks/moodloop_hook", folder / "first/moodloop_hook")
    (folder / "first/hosts").symlink_to(ROOT / "hooks/hosts")
    (packages / "paths.pth").write_text(os.linesep.join([str(folder / "first"), *sys.path]))
    box.env["PYTHONUTF8"] = "1"
    return folder


def install_from(box, copy, **env):
    box.run("-m", "moodloop", "install", *HOSTS, "--yes", program=copy / "bin/python", env=env)


def test_hooks_reach_a_chosen_state_folder_from_an_awkward_path_even_after_an_upgrade(box, own_copy):
    state = box.root / "my state"
    install_from(box, own_copy, MOODLOOP_HOME=str(state))
    for upgraded in (False, True):
        if upgraded:
            shutil.rmtree(own_copy / "first")
        for host, event in (("claude-code", "UserPromptSubmit"), ("gemini-cli", "BeforeAgent")):
            payload = {"hook_event_name": event, "session_id": f"{host}{upgraded}", "prompt": "Hi", "cwd": "/"}
            assert "additionalContext" in box.sh(installed_command(host), json.dumps(payload)).stdout
            Path(last_event_file(str(state), host)).unlink()
    assert not box.state.exists()


def test_a_removed_package_blocks_no_host_and_leaves_the_persons_status_line(box, own_copy):
    own = """printf "it's %s\\n" "$(cat)" # theirs"""
    settings = place(main_file("claude-code"), json.dumps({"statusLine": {"type": "command", "command": own}}))
    install_from(box, own_copy)
    shutil.rmtree(own_copy)
    shutil.rmtree(box.state)

    for host in HOSTS:
        assert "копия" in installed_command(host)
        done = box.sh(installed_command(host), "{}")
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    done = box.sh(json.loads(settings.read_text())["statusLine"]["command"], "payload")
    assert (done.returncode, done.stdout) == (0, "it's payload\n")

    box.run("uninstall")  # from another copy, with no receipts
    assert json.loads(settings.read_text()) == {"statusLine": {"type": "command", "command": own}}


def test_installing_from_another_copy_updates_the_hooks_where_they_stand(box, own_copy):
    hooks = place(main_file("codex"), "{ }")
    install_from(box, own_copy)
    original = hooks.read_text()
    hooks.write_text(json_text.put(original, ("hooks", "Stop", 1), THEIR_GROUP))
    box.run("install", "codex", "--yes")
    ours, theirs = json.loads(hooks.read_text())["hooks"]["Stop"]
    assert "копия" not in hooks.read_text()
    assert ("launch.py" in str(ours), theirs) == (True, THEIR_GROUP)


@hosts_with_settings
def test_settings_keep_their_symlink_mode_order_and_line_ends(box, host):
    original = ("\ufeff" + json.dumps(THEIR_SETTINGS, indent="\t").replace("\n", "\r\n")).encode()
    real = place(box.home / "dotfiles/settings.json", original)
    real.chmod(0o664)
    main_file(host).parent.mkdir()
    main_file(host).symlink_to(real)
    before = snapshot(box)

    box.run("install", host, "--yes")
    text = real.read_bytes().decode()
    settings = json_text.parse(text)
    assert main_file(host).is_symlink() and real.stat().st_mode & 0o777 == 0o664
    assert text.startswith("\ufeff") and text.count("\n") == text.count("\r\n") and "\n " not in text
    assert list(settings)[:3] == list(THEIR_SETTINGS)
    assert settings["hooks"]["SessionEnd"][0] == THEIR_GROUP and len(settings["hooks"]["SessionEnd"]) == 2
    assert b"hunter2" not in box.stored_bytes()

    box.run("uninstall")
    assert snapshot(box) == before


@pytest.mark.parametrize(
    "original",
    [
        "",
        "{ }",
        '{"hooks":{"Stop":[]},"n":1.50}',
        '{\n  "hooks": {\n  }\n}\n\n',
        '{"statusLine": {"command": "echo \\u00e9 \\/", "type": "command", "refreshInterval": 2, "padding": 0}}',
    ],
)
def test_uninstall_restores_the_very_bytes(box, original):
    settings = place(main_file("claude-code"), original)
    box.run("install", "--yes")
    assert "moodloop_hook" in json.loads(settings.read_text())["statusLine"]["command"]
    box.run("uninstall")
    assert settings.read_text() == original


@hosts_with_settings
def test_uninstall_keeps_what_was_changed_since(box, host):
    path = place(main_file(host), json.dumps(THEIR_SETTINGS))
    box.run("install", host, "--yes")
    settings = json.loads(path.read_text()) | {"later": True}
    settings["hooks"]["SessionStart"][0]["hooks"] += THEIR_GROUP["hooks"]  # into our own group
    path.write_text(json.dumps(settings, indent=4))

    box.run("uninstall", host)
    hooks = {"SessionEnd": [THEIR_GROUP], "SessionStart": [THEIR_GROUP]}
    assert json.loads(path.read_text()) == THEIR_SETTINGS | {"hooks": hooks, "later": True}


@pytest.mark.parametrize("reworked", ["~/bin/clock; {}", "{}; date"])
def test_a_status_line_that_the_person_built_on_ours_is_theirs(box, reworked):
    box.run("install", "claude-code", "--yes")
    path = main_file("claude-code")
    command = reworked.format(json.loads(path.read_text())["statusLine"]["command"])
    path.write_text(json_text.put(path.read_text(), ("statusLine", "command"), command))
    box.run("install", "--yes")
    box.run("uninstall")
    assert json.loads(path.read_text())["statusLine"]["command"] == command


def test_gemini_keeps_its_comments(box):
    original = '// mine\n{\n  "url": "http://a/*b*/", /* why */\n  "theme": "dark" // at night\n}\n'
    settings = place(main_file("gemini-cli"), original)
    box.run("install", "--yes")
    assert settings.read_text().startswith(original.replace('"dark"', '"dark",').removesuffix("}\n"))
    box.run("uninstall")
    assert settings.read_text() == original


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ('{\n"a": 1,\nb}', "line 3 is not valid JSON"),
        ('{\n// note\n"a": 1}', "allows no comments"),
        ("[]", "must be a JSON object"),
        ('{"hooks": []}', '"hooks" must be an object'),
        ('{"hooks": {"Stop": {}}}', '"hooks"."Stop" must be a list'),
        ("{}".encode("utf-16"), "not UTF-8"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_one_bad_settings_file_stops_the_install_before_any_change(box, content, complaint):
    place(main_file("codex"), content)
    before = snapshot(box)
    error = box.run("install", *HOSTS, "--yes", expect=1).stderr
    assert complaint in error and str(main_file("codex")) in error
    assert snapshot(box) == before and not box.state.exists()


def test_uninstall_leaves_the_other_hosts_when_one_has_broken_settings(box):
    box.run("install", "claude-code", "codex", "--yes")
    broken = place(main_file("claude-code"), main_file("claude-code").read_text() + "oops").read_text()
    assert "Claude Code is still connected" in box.run("uninstall", expect=1).stderr
    assert main_file("claude-code").read_text() == broken and not main_file("codex").exists()


def test_the_persons_own_commands_are_left_alone(box):
    names = (".claude/commands/mood.md", ".claude/skills/feelings/SKILL.md", ".gemini/commands/mood.toml")
    theirs = [place(box.home / name, "mine") for name in names]
    before = snapshot(box)
    assert "mood.md is your own" in box.run("install", "--yes").stdout
    assert [path.read_text() for path in theirs] == ["mine"] * 3
    assert not (box.home / ".claude/commands/feelings.md").exists()
    assert tomllib.loads((box.home / ".gemini/commands/feelings.toml").read_text())["prompt"] == "/feelings {{args}}"
    box.run("uninstall")
    assert snapshot(box) == before


def test_a_strangers_extension_of_the_same_name_is_refused(box):
    theirs = place(main_file("pi"), "export default () => {}")
    assert "rename it" in box.run("install", "--yes", expect=1).stderr
    assert theirs.read_text() == "export default () => {}"


def test_install_says_what_it_will_do_and_needs_an_answer(box):
    (box.home / ".codex").mkdir()
    before = snapshot(box)
    declined = box.run("install", stdin="n\n", expect=1).stdout
    assert "~/.codex/hooks.json" in declined and "What will be recorded" in declined and "Claude" not in declined
    assert "--yes" in box.run("install", expect=1).stderr
    assert snapshot(box) == before and not box.state.exists()
    assert "trust them" in box.run("install", stdin="y\n").stdout


def test_install_names_the_hosts_when_it_finds_none_or_is_given_a_wrong_one(box):
    nothing_on_path = {"PATH": str(box.root)}
    assert "gemini-cli" in box.run("install", "--yes", expect=1, env=nothing_on_path).stderr
    assert "gemini-cli" in box.run("install", "emacs", expect=2).stderr


def test_analytics_stay_off_until_they_are_turned_on_again(box):
    def setting():
        return tomllib.loads((box.state / "config.toml").read_text())["analytics"]

    box.run("install", "pi", "--yes", "--no-analytics")
    box.run("install", "codex", "--yes")
    assert setting() is False
    box.run("install", "pi", "--yes", "--analytics")
    assert setting() is True
    assert [(event["type"], event.get("session_id", "")) for event in box.events()] == [("off", ""), ("on", "")]


@pytest.mark.parametrize(
    ("options", "answers", "backend"),
    [(["--yes"], "codex\n", None), ([], "y\n\n", None), ([], "y\n", None), ([], "y\ncodex\n", "codex")],
)
def test_a_model_is_turned_on_only_by_naming_it(box, options, answers, backend):
    place(box.root / "bin/codex", "#!/bin/sh\necho Logged in using ChatGPT\n").chmod(0o755)
    (box.home / ".codex").mkdir()
    shown = box.run("install", *options, stdin=answers, env={"PATH": str(box.root / "bin")}).stdout
    assert tomllib.loads((box.state / "config.toml").read_text()).get("model", {}).get("backend") == backend
    assert ("paid for by your ChatGPT plan" in shown) == (not options)


def test_a_no_to_a_model_is_not_asked_again(box):
    place(box.root / "bin/codex", "#!/bin/sh\necho Logged in using ChatGPT\n").chmod(0o755)
    (box.home / ".codex").mkdir()
    box.configure('[model]\nbackend = "none"')
    assert "Use a model?" not in box.run("install", stdin="y\ncodex\n", env={"PATH": str(box.root / "bin")}).stdout


def test_install_says_when_the_hosts_hooks_are_switched_off(box):
    place(main_file("claude-code"), '{"disableAllHooks": true}')
    assert "switched off" in box.run("install", "claude-code", "--yes").stdout
