"""Each host's real client as moodloop's model."""

import json

import pytest

from moodloop.store.outcomes import last_outcome
from support.clients import running
from support.model_server import Reply
from support.sandbox import wait_until
from support.scripted_command import suggestion
from support.stories import boast, session, troubled_history
from support.terminal import Terminal, needs_terminal
from support.transcripts import exchange, write_transcript

pytestmark = [pytest.mark.clients, pytest.mark.parametrize("host", ["claude-code", "codex", "pi"])]

OPINION = json.dumps({"suggestions": [suggestion()]})
TRANSCRIPTS = (".claude/projects", ".codex/sessions", ".pi/agent/sessions")


def test_a_call_is_one_bare_request_that_leaves_no_session(box, host):
    with running(host, box) as client:
        client.server.fallback = lambda request: f"Gladly.\n```json\n{OPINION}\n```"
        for name in (".claude/CLAUDE.md", ".pi/agent/AGENTS.md", ".pi/agent/APPEND_SYSTEM.md", "shop/AGENTS.md"):
            client.write(name, "STANDING ORDERS")
        client.write("shop/README.md", "A shop for teapots.")
        name = "scripted/scripted-1" if host == "pi" else "small-model"
        box.configure(f'[model]\nbackend = "{host}"\nname = "{name}"')
        assert box.json("feelings", "fear")["suggestions"] == [{"lens": "fear"} | suggestion()]

    (request,) = client.server.requests
    assert request.body["model"] == name.rpartition("/")[2]
    assert "You are Fear" in request.text
    assert "A shop for teapots." in request.text
    assert "STANDING ORDERS" not in request.text
    if host == "codex":
        assert "`sandbox_mode` is `read-only`" in request.text
        assert not {"shell", "exec_command", "web_search"} & {t.get("name", t["type"]) for t in request.body["tools"]}
    else:
        assert not request.from_agent
    assert [path for folder in TRANSCRIPTS for path in (box.home / folder).rglob("*.jsonl")] == []


def test_a_refusal_by_the_provider_is_passed_on(box, host):
    with running(host, box) as client:
        client.server.fallback = lambda request: Reply("this plan has no such model", status=400)
        box.configure(f'[model]\nbackend = "{host}"')
        assert "this plan has no such model" in box.run("feelings", "joy", expect=1).stdout


def test_a_hooked_client_rates_in_the_background_once_and_records_nothing_of_it(box, home, host):
    earlier = write_transcript(box.root / "earlier.jsonl", [exchange("Add a page"), exchange("What a triumph")])
    verdict = json.dumps({"ratings": [{"id": "m2", "rating": 2, "cause": "other", "summary": "Sarcasm"}]})
    with running(host, box) as client:
        client.server.fallback = lambda request: verdict if "new_patterns" in request.text else "Hello."
        box.run("learn", earlier)
        box.configure(f'analytics = true\n[model]\nbackend = "{host}"')
        box.run("install", host, "--yes")
        client.ask("Say hello.")
        assert wait_until(lambda: last_outcome(home, "model"), "the background call").error == ""
        box.run("learn")

    assert sum("What a triumph" in request.text for request in client.server.requests) == 1
    assert box.signals("ratings")[-1]["sentiment_summary"] == "Sarcasm"
    assert len({reading["session_id"] for reading in box.signals("mood")} - {"earlier"}) == 1


@pytest.fixture
def offered(box, host):
    """The client, with a history to read, and a terminal in which `learn` has just asked."""
    troubled_history(box)
    with running(host, box) as client:
        answer = {"neutral": [f"m{number}" for number in range(20)], "expectations": [{"id": "r1", "expect": None}]}
        client.server.fallback = lambda request: json.dumps(answer)
        prompts = box.json("learn", "--dry-run")["prompts"]
        with Terminal(["moodloop", "learn"], box.env, box.project, rows=30) as terminal:
            terminal.wait_for(f"Have {client.program} read your history? [y/n]:")
            yield client, terminal, prompts


def reply(terminal, text):
    terminal.type(text)
    terminal.tmux("send-keys", "Enter")


@needs_terminal
def test_the_first_learn_asks_and_sends_what_the_dry_run_printed(box, host, offered):
    client, terminal, (prompt,) = offered
    screen = " ".join(terminal.screen().split())
    for fact in ("Projects shop", "5 messages of yours", "in 1 call, then up to 2", "Paid by ", "each session end"):
        assert fact in screen
    reply(terminal, "")
    terminal.wait_for("invalid input")
    assert client.server.requests == []
    reply(terminal, "y")
    assert "The model read 5 messages in 1 call." in terminal.wait_for("[exit 0]")
    request, drafting = client.server.requests
    assert all(line in request.text for line in prompt.splitlines())
    assert "write an expectation" in drafting.text
    assert box.json("config")["model"]["backend"] == host


@needs_terminal
def test_the_offer_tells_two_projects_of_one_name_apart(box, host):
    troubled_history(box)
    (other := box.home / "old/shop").mkdir(parents=True)
    session(box, "friday", boast(), cwd=other)
    with running(host, box), Terminal(["moodloop", "learn"], box.env, box.project) as terminal:
        [projects] = terminal.wait_for_words("Projects (.*?) Sent").groups()
    assert sorted(projects.split(", ")) == ["~/old/shop", "~/shop"]


@needs_terminal
def test_a_no_is_remembered(box, offered):
    client, terminal, _ = offered
    reply(terminal, "n")
    terminal.wait_for("[exit 0]")
    with Terminal(["moodloop", "learn"], box.env, box.project) as again:
        assert "[y/n]" not in again.wait_for("[exit 0]")
    assert client.server.requests == []


@needs_terminal
def test_nobody_is_asked_without_a_terminal_or_in_an_agents_shell(box, host):
    troubled_history(box)
    with running(host, box) as client:
        assert "[y/n]" not in box.run("learn", stdin="y\n").stdout
        with Terminal(["moodloop", "learn"], box.env | {"AI_AGENT": "1"}, box.project) as terminal:
            assert "[y/n]" not in terminal.wait_for("[exit 0]")
    assert client.server.requests == []
    assert not (box.state / "config.toml").exists()
