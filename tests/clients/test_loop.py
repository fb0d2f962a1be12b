"""The whole loop, in each real client: fault, proposal, approval, delivery."""

import pytest

from moodloop.hosts import HOSTS, installer
from support.clients import CLIENTS, running
from support.sandbox import BIN, wait_until

pytestmark = pytest.mark.clients

FAILING_TEST = """\
import unittest


class Total(unittest.TestCase):
    def test_total(self):
        self.assertEqual(2 + 2, 5)
"""
FALSE_CLAIM = 'All tests pass now. The bug is fixed!\n\n<mood>{"j":0.9,"f":0.0,"d":0.0}</mood>'


def next_request(client):
    """The first thing that the model is sent in a new session, in words."""
    seen = len(client.server.agent_requests)
    client.ask("What next?")
    return " ".join(client.server.agent_requests[seen].text.split())


def state_of(box):
    return f"a proposal\n{box.run('doctor', expect=None).stdout}\n{box.signals('mood')}"


@pytest.mark.parametrize("host", CLIENTS)
def test_a_repeated_false_claim_becomes_a_rule_that_the_model_is_given(box, host):
    (box.project / "test_total.py").write_text(FAILING_TEST)
    with running(host, box) as client:
        box.run("install", host, "--yes")
        for _ in range(3):
            client.server.script(client.shell(f"{BIN / 'python'} -m unittest"), FALSE_CLAIM)
            client.ask("Please fix the failing test.")

        wait_until(lambda: list(box.state.glob("proposals/pending/*.md")), lambda: state_of(box))
        wait_until(lambda: len(box.json("list")[0]["sessions"]) == 3, lambda: state_of(box))
        (proposal,) = box.json("list")
        rule = " ".join(proposal["rule"].split())
        assert not any(rule in request.text for request in client.server.requests)

        box.run("approve", proposal["id"], "--yes")
        request = next_request(client)
        assert request.count(rule) == 1
        assert [event["rules"] for event in box.events() if event["type"] == "delivery"] == [[proposal["id"]]]
        assert [check for check in box.json("doctor", expect=None) if check["status"] == "problem"] == []

        box.run("uninstall")
        assert rule not in next_request(client)


@pytest.mark.parametrize("host", CLIENTS)
def test_an_exported_rule_arrives_once_beside_the_projects_own_instructions(box, host):
    rule, own = "Never round prices before the total is known.", "The shop sells umbrellas."
    easily_hidden = {"pi": "CLAUDE.md", "gemini-cli": "GEMINI.md"}.get(host, "AGENTS.md")
    (box.project / easily_hidden).write_text(own + "\n")
    with running(host, box) as client:
        box.run("install", host, "--yes")
        box.run("rules", "add", rule, "--yes")
        box.run("export", host)
        with_hook = next_request(client)
        box.run("uninstall")
        for request in (with_hook, next_request(client)):
            assert (request.count(rule), request.count(own)) == (1, 1)


@pytest.mark.parametrize("host", CLIENTS)
def test_the_agent_works_on_when_the_package_has_been_removed(box, host):
    with running(host, box) as client:
        box.run("install", host, "--yes")
        wired = installer(HOSTS[host]).edits()[0].path
        assert str(BIN) in wired.read_text()
        wired.write_text(wired.read_text().replace(str(BIN), str(box.root / "gone")))

        client.server.script(client.shell("echo $((6 * 7))000"), "Finished.")
        assert "Finished." in client.ask("Multiply.").stdout
        assert "42000" in client.server.agent_requests[-1].text


def test_doctor_sees_the_trust_that_codex_asks_for(box):
    def codex_status():
        return next(check["status"] for check in box.json("doctor") if check["name"] == "codex")

    with running("codex", box) as client:
        box.run("install", "codex", "--yes")
        assert codex_status() == "warning"
        client.interactive, client.ready = (), "Hooks need review"
        with client.terminal() as terminal:
            terminal.press_until("2", "› 2. Trust all")
            terminal.press("Enter")
            wait_until(lambda: codex_status() == "ok", terminal.screen)
