"""The hook as a program: what it loads, what it survives, and how it is wired."""

import json
import os
import shutil
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodloop.deliver.prepared import prepare
from moodloop.install import status_line
from moodloop_hook import wiring
from moodloop_hook.paths import CHILD_VARIABLE
from moodloop_hook.quick_json import dumps, parse_object
from moodloop_hook.trace import last_error_file, last_event_file
from support.hooks import HOSTS, Hooked, nudges
from support.rules import VERIFY_BEFORE_PUSH, write_rule
from support.sandbox import ROOT

pytestmark = pytest.mark.usefixtures("no_worker")

LAUNCHER = ROOT / "hooks/moodloop_hook/launch.py"
TAG = '<mood>{"j":0.9,"f":0.1,"d":0.0}</mood>'


def last_error(box):
    with open(last_error_file(str(box.state))) as file:
        return file.read()


def imported(box, *arguments, payload=""):
    done = box.run("-I", "-S", "-X", "importtime", *arguments, stdin=payload, program="python")
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def in_shell(box, command, payload):
    done = box.sh(command, payload)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"hook_event_name": "SessionStart"},
        {"hook_event_name": "UserPromptSubmit", "prompt": "Go on."},
        {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "git log; pytest"}},
        {"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": {"file_path": "cart.py"}},
        {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "pnpm test | tee log"}},
        {"hook_event_name": "MessageDisplay", "delta": TAG},
        {"hook_event_name": "Stop"},
        {"hook_event_name": "SessionEnd"},
    ],
    ids=lambda fields: fields.get("hook_event_name", "status"),
)
def test_everyday_calls_import_next_to_nothing(box, home, fields):
    write_rule(
        box, "a", "A.", trigger={"command": r"git\s+(push|rebase)", "path": "*.sql", "event": "repeated_failure"}
    )
    write_rule(box, "b", "B.", expect={"never": {"command": "^(npm|npx) "}}, on_breach="block")
    write_rule(box, "c", "C.", expect=VERIFY_BEFORE_PUSH, on_breach="block")
    prepare(home)
    modules = imported(box, LAUNCHER, "claude-code", payload=json.dumps(Hooked(box).common | fields))
    assert "moodloop_hook.respond" in modules
    foreign = {name for name in modules if name.partition(".")[0] != "moodloop_hook"}
    assert foreign - imported(box, "-c", "import os") <= {"_json", "fcntl", "gc", "time"}
    assert not os.path.exists(last_error_file(str(box.state)))


def test_streamed_text_with_no_tag_is_not_even_parsed(box):
    payload = json.dumps({"hook_event_name": "MessageDisplay", "delta": "Hello.\n"})
    modules = imported(box, LAUNCHER, "claude-code", payload=payload)
    assert modules - imported(box, "-c", "import gc, os") == {"moodloop_hook", "moodloop_hook.paths"}


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (TAG, ""),
        (f"Done. {TAG}\nBye.\n", "Done.\nBye.\n"),
        ('Done.\n<mood>\n{"j": 1}\n</mood>', "Done.\n"),
        (f"Write `{TAG}` last.\n", None),
        (f"```\n{TAG}\n```\n", None),
        ("<mood>calm</mood>", None),
    ],
)
def test_the_tag_is_hidden_unless_it_is_being_talked_about(box, text, shown):
    answer = Hooked(box).send("MessageDisplay", delta=text)
    assert answer.get("hookSpecificOutput", {}).get("displayContent") == shown


@pytest.mark.parametrize("garbage", ["", "my key is hunter2", "[1]", '{"prompt": "hunter2', '{"a":' * 9999, "\0\ufffd"])
def test_garbage_is_answered_with_silence_and_leaves_a_trace_that_does_not_quote_it(box, garbage):
    done = box.run("codex", stdin=garbage, program="moodloop-hook")
    assert (done.stdout, done.stderr) == ("", "")
    assert "not a JSON object" in last_error(box)
    assert b"hunter2" not in box.stored_bytes()


def test_a_mistyped_host_is_told_the_right_names(box):
    assert "claude-code|codex" in box.run("claude", stdin="{}", program="moodloop-hook").stderr


def test_relative_paths_mean_the_same_to_the_worker(box):
    Hooked(box, transcript="logs/one.jsonl", cwd=".").send("stop")
    [nudge] = nudges(box)
    assert (nudge["transcript"], nudge["cwd"]) == (str(box.project / "logs/one.jsonl"), str(box.project))


def test_rules_arrive_from_a_deleted_folder_and_past_a_damaged_cache(box):
    write_rule(box, "a", "Ask first.")
    (box.state / "cache/prepared.json").write_text('{"v": 1}')
    payload = json.dumps({"hook_event_name": "SessionStart", "session_id": "s1"})
    assert "Ask first." in in_shell(box, "mkdir ~/x; cd ~/x; rmdir ~/x; moodloop-hook codex", payload)[1]


@pytest.mark.parametrize("host", HOSTS)
def test_fields_of_the_wrong_type_and_huge_payloads_are_survived(box, host):
    write_rule(box, "a", "Ask first.", trigger={"command": "deploy", "event": "repeated_failure"})
    session = Hooked(box, host, "../../s\0/\ud800")
    assert "Ask first." in session.begin()
    assert session.send("prompt", prompt=["x"], cwd=7, transcript_path={}, agent_id=None).keys() <= {"context"}
    assert "Ask first." in session.shell("deploy hunter2 && pytest", "hunter2 é\n" * 3_000_000, ok=False)
    assert b"hunter2" not in box.stored_bytes()
    assert [path.name for path in box.home.rglob("*.memory")] == ["%2e%2e%2f%2e%2e%2fs%0%2f%d800.memory"]
    assert os.path.exists(last_event_file(str(box.state), host))


def test_a_broken_config_is_reported_and_costs_no_rule(box):
    write_rule(box, "a", "Ask first.")
    box.configure("analytics = nope")
    answer = Hooked(box).send("start")
    assert "config.toml has an error" in answer["systemMessage"]
    assert "Ask first." in answer["hookSpecificOutput"]["additionalContext"]


def test_a_state_folder_that_cannot_be_written_costs_no_rule(box):
    write_rule(box, "a", "Ask first.")
    shutil.rmtree(box.state / "cache")
    (box.state / "cache").touch()  # permissions would not stop root
    (box.state / "events.jsonl").mkdir()
    assert "Ask first." in Hooked(box).begin()
    assert str(box.state) in last_error(box)


def test_a_model_that_moodloop_started_leaves_no_mark(box):
    box.env[CHILD_VARIABLE] = "1"
    session = Hooked(box)
    assert session.send("start") == session.send("end") == {}
    assert nudges(box) == []


def test_the_installed_command_survives_an_upgrade_that_moves_the_package_and_its_removal(box):
    payload = json.dumps({"hook_event_name": "MessageDisplay", "delta": TAG})
    command = wiring.hook_command("claude-code")
    working = in_shell(box, command, payload)
    assert "displayContent" in working[1]
    assert in_shell(box, command.replace("launch.py", "gone.py"), payload) == working
    assert in_shell(box, command.replace(sys.executable, "/gone/python"), payload) == (0, "", "")


def test_the_persons_own_status_line_gets_the_payload_and_outlives_moodloop(box):
    own = """printf 'it'"'"'s %s' "$(wc -c)" # no newline"""
    edit = status_line.edit(box.home / "settings.json", "claude-code")
    installed = edit.add(json.dumps({"statusLine": {"type": "command", "command": own}}))
    command = json.loads(installed)["statusLine"]["command"]
    assert json.loads(edit.remove(installed))["statusLine"]["command"] == own
    assert in_shell(box, command.replace(sys.executable, "/gone/python"), "{}") == (0, "it's 3\n", "")


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=8,
    )
)
def test_the_quick_json_agrees_with_the_usual_one(value):
    assert json.loads(dumps(value)) == value
    assert parse_object(json.dumps({"value": value}, ensure_ascii=False).encode()) == {"value": value}
