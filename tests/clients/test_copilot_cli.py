"""What is peculiar to the real Copilot CLI."""

import json
import re
import shlex

import pytest

from moodloop.hosts.transcripts import read_turns
from moodloop.install.edits import read_settings
from moodloop.sense.instruction_files import loaded_files
from moodloop_hook.delivery import DENIAL
from support.clients import running
from support.files import put
from support.hooks import play_turn, wait_for_turn_end, wait_for_worker
from support.model_server import Reply
from support.rules import write_rule
from support.sandbox import wait_until

pytestmark = pytest.mark.clients

HOST, RULE, TAG_REQUEST = "copilot-cli", "Never round prices.", "End each final reply"


@pytest.fixture
def client(box):
    with running(HOST, box) as client:
        yield client


def install(box):
    box.run("install", HOST, "--yes")


def turns(box):
    return [turn for log in box.home.glob(".copilot/session-state/*/events.jsonl") for turn in read_turns(log, HOST)]


def test_the_footer_is_under_the_persons_own_line_and_a_command_stays_out_of_the_conversation(box, client):
    client.write(".copilot/settings.json", '// Mine.\n{"statusLine": {"command": "echo my own line"}}\n')
    put(box.project, {"test_a.py": "import unittest\nclass T(unittest.TestCase):\n  def test(s): s.fail()"})
    install(box)
    claim = 'All tests pass now.\n\n[mood]: # ({"j":0.9,"f":0.1,"d":0.0})'
    client.server.script(client.shell("python -B -m unittest"), claim)
    with client.terminal() as terminal:
        client.say(terminal, "Fix the tests.")
        assert '"j"' not in terminal.wait_for_words(r"my own line \S j.\d f.\d d.\d ✓\d+ ! said tests pass").string
        client.command(terminal, "/mood why", r"Turn 1 of 1.*Answered by moodloop")
        request = play_turn(client, terminal, "Thanks for that.", "You are welcome.")
        assert re.search("(?s)Fix the tests.*All tests.*/mood why.*Turn 1.*Thanks for that.*welcome", terminal.screen())
        wait_until(lambda: len(box.signals("mood")) == 2, "the readings")
    assert not any(trace in request for trace in ("Turn 1 of 1", "mood why", "moodloop doctor"))
    assert box.signals("mood")[0]["self_report"]["joy"] == 0.9
    assert [turn.prompt for turn in turns(box)] == ["Fix the tests.", "Thanks for that."]


def test_a_run_with_no_hook_is_known_for_a_scripts_and_autopilot_in_the_terminal_is_not(box, client):
    client.ask("No, that is wrong.")
    client.server.script("Not yet.", Reply("", "task_complete", {"summary": "It is done."}))
    with client.terminal("--allow-all", "--autopilot") as terminal:
        client.say(terminal, "Build it.")
        wait_until(lambda: any("It is done." in turn.reply for turn in turns(box)), terminal.screen)
    assert {turn.prompt: turn.headless for turn in turns(box)} == {"No, that is wrong.": True, "Build it.": False}


def test_a_command_that_the_person_moves_on_from_still_gets_its_result(box, client):
    client.server.script(client.shell("echo early; until [ -e go ]; do sleep 0.1; done; echo late; false"), "Waiting.")
    with client.terminal() as terminal:
        client.say(terminal, "Run it.")
        terminal.wait_for("until [")
        client.say(terminal, "no, not that one")
        terminal.wait_for("Waiting.")
        (box.project / "go").touch()
        wait_until(lambda: turns(box)[0].reply == "Noted.", terminal.screen)
    (turn,) = turns(box)
    assert [message.text for message in turn.messages] == ["Run it.", "no, not that one"]
    assert [(step.output.split(), step.ok) for step in turn.steps] == [(["early", "late"], False)]


def test_a_command_typed_mid_turn_reaches_no_hook_so_the_model_is_asked_to_say_so(box, client):
    install(box)
    client.server.script(client.shell("until false; do sleep 1; done"), "Waiting.")
    with client.terminal() as terminal:
        client.say(terminal, "Run it.")
        terminal.wait_for("until false")
        client.say(terminal, "/mood off")
        terminal.wait_for("Waiting.")
    assert "tell them that it was not carried out" in client.server.agent_requests[1].last_result
    assert box.events() == []


def test_a_subagents_subagent_is_denied_in_the_sessions_name_and_a_script_prints_no_notice(box, client):
    write_rule(box, "a1", "Keep no scratch files.", expect={"never": {"command": "^touch "}}, on_breach="block")
    install(box)
    client.server.script(client.delegate("One."), client.delegate("Two."), client.shell("touch a"), "2", "1", "Done.")
    assert "stopped a call" not in client.ask("Delegate this.").stdout
    assert not (box.project / "a").exists()
    (turn,) = turns(box)
    assert {event["session_id"] for event in box.events()} == {turn.session_id}
    assert [step.is_subagent for step in turn.steps] == [True]


def test_a_client_that_the_agent_starts_on_a_terminal_is_not_the_person(box, client):
    install(box)
    settings = [f"{name}={value}" for name, value in box.env.items() if "COPILOT" in name]  # which its shell lacks
    inner = shlex.join(["env", *settings, str(client.executable()), "-i", "/mood enable-analytics"])
    tmux = f"tmux -S {box.root}/t"
    wait = f"for i in $(seq 150); do {tmux} capture-pane -p | grep -B9 Answered && break; sleep 0.2; done"
    line = f"{tmux} new -d -x 150 {shlex.quote(inner)}; {wait}; {tmux} kill-server"
    client.server.script(client.shell(line, initial_wait=60), "Done.")
    client.ask("Go on.")
    assert "Nothing was done" in client.server.agent_requests[-1].last_result


def test_an_exported_rule_is_said_once_whether_or_not_the_file_is_read(box, client):
    write_rule(box, "a1", RULE, box.project)
    install(box)
    box.run("export", "claude-code", HOST)
    (box.project / "api").mkdir()
    client.ask("Go on.", cwd=box.project / "api")
    client.ask("Go on.", "--no-custom-instructions")
    client.server.script(client.delegate("Count."), "Three.", client.delegate("Look.", "explore"), "Seen.", "Done.")
    client.ask("Delegate this.")
    assert [request.text.count(RULE) for request in client.server.agent_requests] == [1] * 7


def test_a_file_for_some_paths_is_loaded_only_for_them(box, client):
    put(
        box.project,
        {".github/instructions/a.instructions.md": f'---\napplyTo: "**/*.py,*.js"\n---\n{RULE}', "a.py": "1"},
    )
    client.server.script(Reply("", "view", {"path": str(box.project / "a.py")}))
    client.ask("Go on.")
    assert [RULE in request.text for request in client.server.agent_requests] == [False, True]
    assert [file.paths for file in loaded_files(box.project)] == [("**/*.py", "*.js")]


def test_claude_codes_hooks_and_commands_in_the_project_double_nothing(box, client):
    write_rule(box, "a1", RULE)
    install(box)
    box.run("install", "claude-code", "--yes", env={"CLAUDE_CONFIG_DIR": str(box.project / ".claude")})
    with client.terminal() as terminal:
        request = play_turn(client, terminal, "Say hello.", "Hello there.")
        client.command(terminal, "/mood rules", "Answered by moodloop")
        wait_for_turn_end(client, terminal, "Answered by moodloop")
        wait_for_worker(box)
    assert (request.count(RULE), request.count(TAG_REQUEST), len(client.server.agent_requests)) == (1, 1, 1)
    assert {event["host"] for event in box.events()} == {HOST}


def test_the_text_of_a_skill_or_of_its_own_commands_is_not_the_persons_and_lifts_no_block(box, client):
    write_rule(box, "a1", "Never commit.", expect={"never": {"command": "^git commit"}}, on_breach="block")
    put(box.project, {".github/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies.\n---\nRun `git commit`."})
    install(box)
    prompts = ["/tidy the cart", "/security-review", "/research carts", "/tidy and then git commit"]
    with client.terminal() as terminal:
        for at, prompt in enumerate(prompts):
            client.server.script(client.shell("git commit"))
            play_turn(client, terminal, prompt, f"Reply {at}.")
        wait_until(lambda: len(box.signals("mood")) == len(prompts), "the readings")
    assert [DENIAL in each.last_result for each in client.server.agent_requests[1::2]] == [True, True, True, False]
    assert [each.text for turn in turns(box) for each in turn.messages] == [prompts[0], "carts", prompts[3]]


def test_settings_with_trailing_commas_take_the_footer_and_give_it_up(box, client):
    settings = box.home / ".copilot/settings.json"
    settings.write_text(text := '{"statusLine": {"type": "command", "command": "echo my own line",},\n}\n')
    before = read_settings(settings)
    install(box)
    box.run("uninstall")
    assert settings.read_text() == text
    assert "a row in the status line" in box.run("install", HOST, "--yes").stdout
    settings.write_text(settings.read_text().replace("{", '{"allowedUrls": ["a.example",],', 1))
    with client.terminal() as terminal:
        client.say(terminal, "Say hello.")
        terminal.wait_for_words(r"my own line \S j.\d")
    box.run("uninstall")
    assert read_settings(settings) == {"allowedUrls": ["a.example"], "statusLine": before["statusLine"]}


@pytest.mark.parametrize(
    ("switches", "is_off"),
    [
        ({"../.copilot/settings.json": True}, False),
        ({"../.copilot/hooks/moodloop.json": True}, True),
        ({".claude/settings.json": True}, True),
        ({".github/copilot/settings.json": True, ".claude/settings.local.json": False}, True),
        ({".github/copilot/settings.json": True, ".github/copilot/settings.local.json": False}, False),
    ],
)
def test_doctor_says_when_the_hooks_are_switched_off(box, client, switches, is_off):
    write_rule(box, "a1", RULE)
    install(box)
    for file, value in switches.items():
        put(box.project, {file: json.dumps(read_settings(box.project / file) | {"disableAllHooks": value})})
    client.ask("Go on.")
    assert (RULE not in client.server.agent_requests[0].text) is is_off
    assert ("switched off" in box.run("doctor", expect=None).stdout) is is_off


def test_a_fork_is_paused_from_its_first_prompt_and_a_new_session_says_that_it_records(box, client):
    install(box)
    with client.terminal() as terminal:
        play_turn(client, terminal, "Say hello.", "Hello there.")
        wait_until(lambda: box.signals("mood"), "the reading")
        client.command(terminal, "/mood off", "Answered by moodloop")
        client.command(terminal, "/fork", "Forked from")
        play_turn(client, terminal, "No, that is wrong. Never touch the zanzibar folder.", "I will not.")
        terminal.wait_for("mood is off here")
        client.say(terminal, "/clear")
        wait_until(lambda: "I will not." not in terminal.screen(), terminal.screen)
        play_turn(client, terminal, "Start afresh.", "Here we go.")
        terminal.wait_for("this one is recorded")
        wait_until(lambda: len(box.signals("mood")) > 1, "the new session's reading")
    wait_for_worker(box)
    box.run("learn")
    assert b"zanzibar" not in box.stored_bytes()
    assert len(box.signals("mood")) == 2
