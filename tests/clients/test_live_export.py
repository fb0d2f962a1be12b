"""An exported rule stands once in the real clients' requests, whether or not the client reads the file."""

import json

import pytest

from support.clients import running
from support.files import put
from support.model_server import Reply
from support.rules import write_rule
from support.sandbox import wait_until

pytestmark = pytest.mark.clients

FIRST, LAST = "Never round prices before the total is known.", "make check-totals"
RULE = f"{FIRST}\n\n## How to check\n\n```sh\n{LAST}\n```"


def export(box, client, *hosts):
    write_rule(box, "a1", RULE, box.project)
    box.run("install", client.host, "--yes")
    box.run("export", *hosts)
    (box.project / "api").mkdir()


def times_said(client, *options, cwd=None):
    client.ask("Go on.", *options, cwd=cwd)
    text = client.server.agent_requests[-1].text
    assert text.count(FIRST) == text.count(LAST)
    return text.count(FIRST)


def test_claude_code(box):
    with running("claude-code", box) as client:
        export(box, client, "claude-code", "codex")
        assert times_said(client, cwd=box.project / "api") == 1
        assert times_said(client, "--setting-sources", "user") == 1
        put(box.project, {"api/CLAUDE.md": "@../AGENTS.md\n"})  # which it does not follow out of its folder
        assert times_said(client, cwd=box.project / "api") == 1
        put(box.project, {".claude/settings.local.json": json.dumps({"claudeMdExcludes": ["**/AGENTS.md"]})})
        assert times_said(client) == 1
        (box.project / ".claude/settings.local.json").unlink()
        put(box.home, {"CLAUDE.md": "Be brief.\n"})
        assert times_said(client) == 1


@pytest.mark.parametrize("agent", ["general-purpose", "Explore"])
def test_claude_codes_subagents(box, agent):
    with running("claude-code", box) as client:
        export(box, client, "claude-code")
        task = {"description": "Count", "prompt": "Count the files.", "subagent_type": agent}
        client.server.script(Reply(tool="Agent", arguments=task))
        client.ask("Delegate this.")
        requests = wait_until(lambda: [r for r in client.server.agent_requests if "Delegate this." not in r.text])
    assert requests[0].text.count(FIRST) == 1


def test_codex(box):
    with running("codex", box) as client:
        export(box, client, "claude-code", "codex")
        assert times_said(client, "-c", "project_doc_max_bytes=65536", cwd=box.project / "api") == 1
        assert times_said(client, "-c", "project_doc_max_bytes=40") == 1
        assert times_said(client, "--ephemeral", "-c", "project_doc_max_bytes=40") == 1


def test_gemini_cli(box):
    with running("gemini-cli", box) as client:
        export(box, client, "gemini-cli")
        put(box.project, {".gemini/settings.json": json.dumps({"context": {"fileName": "NOTES.md"}})})
        assert times_said(client) == 1
        (box.project / "GEMINI.md").rename(box.project / "NOTES.md")
        assert times_said(client, cwd=box.project / "api") == 1


def test_pi(box):
    with running("pi", box) as client:
        export(box, client, "pi")
        assert times_said(client, cwd=box.project / "api") == 1
        assert times_said(client, "--no-context-files") == 1
