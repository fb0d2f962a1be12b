"""Each host's real client as moodloop's model."""

import json

import pytest

from moodloop.store.health import last_outcome
from support.clients import running
from support.model_server import Reply
from support.sandbox import wait_until
from support.scripted_command import suggestion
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
    verdict = json.dumps({"ratings": [{"id": "m1", "rating": 2, "cause": "other", "summary": "Sarcasm"}]})
    with running(host, box) as client:
        client.server.fallback = lambda request: verdict if "What a triumph" in request.text else "Hello."
        box.run("learn", earlier)
        box.configure(f'analytics = true\n[model]\nbackend = "{host}"')
        box.run("install", host, "--yes")
        client.ask("Say hello.")
        assert wait_until(lambda: last_outcome(home, "model"), "the background call").error == ""
        box.run("learn")

    assert sum("What a triumph" in request.text for request in client.server.requests) == 1
    assert box.signals("ratings")[-1]["sentiment_summary"] == "Sarcasm"
    assert len({reading["session_id"] for reading in box.signals("mood")} - {"earlier"}) == 1
