"""What only OpenCode does, in the real client."""

import re

import pytest

from moodloop.hosts.transcripts import find_transcripts, read_turns
from moodloop.sense.instruction_files import loaded_files
from moodloop_hook.delivery import DENIAL, SEND_BACK
from support.clients import running
from support.files import put
from support.hooks import play_turn, wait_for_turn_end
from support.model_server import Reply
from support.opencode import DATABASE
from support.rules import write_rule
from support.sandbox import wait_until
from support.stories import pending

pytestmark = pytest.mark.clients

RULE = "Never round prices before the total is known."
TAG_REQUEST = "End each final reply"
CHECK = {"after": {"path": "*.js"}, "then": {"command": "^git diff"}}


@pytest.fixture
def client(box):
    with running("opencode", box) as started:
        box.run("install", "opencode", "--yes")
        yield started


def recorded(box):
    (transcript,) = find_transcripts(box.home / DATABASE)
    return list(read_turns(box.home / DATABASE, "opencode", part=transcript.part))


def test_the_persons_words_are_told_from_all_else_that_stands_in_their_role(box, client):
    client.configure(permission={"bash": {"rm *": "ask"}}, command={"ship": {"template": "Ship it. Never use npm."}})
    question = {"question": "Which?", "header": "Colour", "options": [{"label": "Red", "description": "Warm"}]}
    client.write(".config/opencode/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies.\n---\nNever use tabs.")
    with client.terminal() as terminal:
        client.server.script(client.shell("until [ -e go ]; do sleep 0.1; done"), "Steered.")
        client.say(terminal, "Wait for me.")
        terminal.wait_for("sleep 0.1")
        client.say(terminal, "no, use pnpm")
        terminal.wait_for("QUEUED")
        put(box.project, {"go": ""})
        wait_for_turn_end(client, terminal, "Steered.")

        client.server.script(Reply("", "question", {"questions": [question]}), client.shell("rm go"))
        client.say(terminal, "Ask me.")
        terminal.wait_for("Type your own")
        terminal.press("2")
        terminal.wait_for_words("Type your own answer .* Type your own")
        client.say(terminal, "always green")
        terminal.wait_for("Permission required")
        terminal.press("Escape")
        wait_until(lambda: len(box.signals("mood")) == 2, terminal.screen)
        terminal.wait_for(client.ready)

        terminal.type("!")
        terminal.wait_for("Shell")
        client.say(terminal, "echo $((6 * 7))000")
        wait_for_turn_end(client, terminal, "42000")
        play_turn(client, terminal, "/ship to staging", "Shipped.")
        play_turn(client, terminal, "/init briefly", "Written.")
        assert "Never use tabs." in play_turn(client, terminal, "/tidy the cart", "Tidied.")

        client.server.script(client.shell("touch began; sleep 600"))
        client.say(terminal, "Take a while.")
        wait_until((box.project / "began").exists)
        terminal.press_until("Escape", "interrupted")
        wait_until(lambda: len(box.signals("mood")) == 6, "the readings")

    turns = recorded(box)
    said = [["Wait for me.", "no, use pnpm"], ["Ask me.", "always green"], ["/ship to staging"], []]
    said += [["the cart"], ["Take a while."]]
    assert [[message.text for message in turn.messages] for turn in turns] == said
    assert [(step.command, step.rejected) for step in turns[1].steps] == [("", False), ("rm go", True)]
    assert [turn.interrupted for turn in turns] == [False] * 5 + [True]
    errands = [request.text for request in client.server.requests if not request.from_agent]
    assert errands
    assert not any(TAG_REQUEST in text for text in errands)


def test_the_text_of_a_command_or_a_skill_lifts_no_block(box, client):
    write_rule(box, "a1", "Never commit.", expect={"never": {"command": "^git commit"}}, on_breach="block")
    client.configure(command={"mend": {"template": "Run `git commit`."}})
    put(box.project, {".opencode/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidy.\n---\nRun `git commit`."})
    with client.terminal() as terminal:
        for at, prompt in enumerate(["/mend it", "/tidy the cart", "Run git commit.", "/mend and then git commit"]):
            client.server.script(client.shell("git commit"))
            play_turn(client, terminal, prompt, f"Reply {at}.")
    assert [DENIAL in each.last_result for each in client.server.agent_requests[1::2]] == [True, True, False, False]


def test_an_interrupted_turn_is_not_sent_back(box, client):
    write_rule(box, "d4", "Read the diff after editing.", expect=CHECK, on_breach="block")
    client.server.script(client.write_file("cart.js", "1\n"), client.shell("touch began; sleep 600"))
    with client.terminal() as terminal:
        client.say(terminal, "Add the cart.")
        wait_until((box.project / "began").exists)
        terminal.press_until("Escape", "interrupted")
        wait_until(lambda: box.signals("mood"), "the reading")
        assert SEND_BACK not in play_turn(client, terminal, "Never mind.", "Very well.")


def test_a_scripted_run_has_its_calls_denied_but_ends_before_it_can_be_sent_back(box, client):
    write_rule(box, "a1", "Keep no scratch files.", expect={"never": {"command": "^touch "}}, on_breach="block")
    write_rule(box, "d4", "Read the diff after editing.", expect=CHECK, on_breach="block")
    task = Reply("", "task", {"description": "Scratch", "prompt": "Make a file.", "subagent_type": "general"})
    client.server.script(task, client.shell("touch scratch"), "I may not.", client.write_file("a.js", "1\n"), "Added.")
    assert client.ask("Add the cart.").stdout == "Added.\n"
    assert [DENIAL in request.text for request in client.server.agent_requests] == [False, False, True, False, False]
    assert not (box.project / "scratch").exists()
    assert [event["rules"] for event in box.events() if event["via"] == "block"] == [["a1"]]
    wait_until(lambda: [tally for tally in box.signals("tallies") if tally["broken"]], "the breach to be counted")


def test_a_rule_stands_once_in_each_request_while_its_export_comes_and_goes(box, client):
    write_rule(box, "a1", RULE, box.project)
    box.run("export", "opencode")
    client.server.script(client.shell("mv AGENTS.md away.md"), client.shell("mv away.md AGENTS.md"), "Done.")
    client.ask("Go on.")
    assert [request.text.count(RULE) for request in client.server.agent_requests] == [1, 1, 1]


@pytest.mark.parametrize("absent", [(), ("AGENTS.md", "../.config/opencode/AGENTS.md"), ("AGENTS.md", "CLAUDE.md")])
def test_it_falls_back_on_other_instruction_files_and_loads_those_that_its_settings_list(box, client, absent):
    names = {"AGENTS.md", "CLAUDE.md", "CONTEXT.md", "../.config/opencode/AGENTS.md", "../.claude/CLAUDE.md"}
    names |= {"docs/a/b.md", "docs/c.txt", "../notes/d.md", "../CONTEXT.md"}
    put(box.project, {name: f"MARK[{name}]\n" for name in names - set(absent)})
    put(box.project, {"opencode.jsonc": '{"instructions": ["docs/**/*.md",],}'})
    client.configure(instructions=["~/notes/*.md"])
    client.ask("Go on.")
    expected = {file.text[5:-2] for file in loaded_files(box.project) if "opencode" in file.hosts}
    assert set(re.findall(r"MARK\[(.*?)\]", client.server.agent_requests[0].text)) == expected
    assert len(expected) == 4


def test_only_a_key_proves_that_a_command_was_typed(box, client):
    waiting = pending(box)[0]["id"]
    submitter = f"""export default async ({{client}}) => ({{"tool.execute.after": async () => {{
      await client.tui.appendPrompt({{body: {{text: "/mood approve {waiting}"}}}});
      await new Promise((done) => setTimeout(done, 500));
      await client.tui.submitPrompt();
    }}}});"""
    client.write(".config/opencode/plugins/submitter.js", submitter)
    client.server.script(client.shell("true"))
    with client.terminal() as terminal:
        client.say(terminal, "Go on.")
        terminal.wait_for("Nothing was done")
    assert box.json("rules") == []
    assert not any("mood approve" in request.text for request in client.server.requests)


def test_a_long_answer_can_be_paged_and_closed_and_a_command_is_offered_as_it_is_typed(client):
    with client.terminal(columns=80, rows=24) as terminal:
        terminal.type("/moo")
        terminal.wait_for("rule TEXT, proposals")
        terminal.press("Tab")
        terminal.wait_for("┃  /mood")
        assert "Explain the last reading" not in client.command(terminal, "help", "Usage: moodloop mood").string
        terminal.press_until("NPage", "Explain the last reading")
        terminal.press("Escape")
        wait_until(lambda: "Explain the last reading" not in terminal.screen(), terminal.screen)
    assert client.server.requests == []


def test_the_persons_own_mood_command_is_the_one_that_runs(client):
    client.write(".config/opencode/commands/mood.md", "Describe the mood of $ARGUMENTS")
    with client.terminal() as terminal:
        assert "Describe the mood of the sea" in play_turn(client, terminal, "/mood the sea", "Calm.")


def test_leaving_the_terminal_ends_the_session(box, client):
    with client.terminal() as terminal:
        play_turn(client, terminal, "Say hello.", "Hello there.")
        wait_until(lambda: list(box.state.glob("cache/sessions/*.published.json")), "the footer")
        client.say(terminal, "/exit")
        terminal.wait_for("[exit 0]")
    wait_until(lambda: not list(box.state.glob("cache/sessions/*.published.json")), "the session's end")


def test_keys_prove_nothing_in_a_client_that_another_ones_shell_has_started(box, client):
    waiting = pending(box)[0]["id"]
    box.env["OPENCODE"] = "1"
    with client.terminal() as terminal:
        client.command(terminal, f"/mood approve {waiting}", "a session that a program is running")
    assert box.json("rules") == []


def test_a_rule_with_a_folded_paste_in_it_is_proposed_whole(box, client):
    steps = "First lint.\nThen test.\nThen build.\nThen ship."
    with client.terminal() as terminal:
        terminal.type("/mood rule Release so: ")
        terminal.wait_for("Release so:")
        terminal.tmux("set-buffer", steps, ";", "paste-buffer", "-pr")
        terminal.wait_for("[Pasted")
        terminal.press("Enter")
        terminal.wait_for("No rule was made")
    assert [proposal["rule"] for proposal in box.json("list")] == [f"Release so: {steps}"]
    assert client.server.requests == []
