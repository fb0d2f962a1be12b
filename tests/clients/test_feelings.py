"""`/feelings` in the real clients, with no model configured: each host lends its own."""

import json
import re
import threading

import pytest

from support.clients import running
from support.scripted_command import suggestion

pytestmark = pytest.mark.clients


@pytest.mark.parametrize("host", ["claude-code", "codex", "pi"])
def test_the_lenses_sit_together_and_leave_no_trace_in_the_conversation(box, host):
    both_asked = threading.Barrier(2, timeout=60)

    def lens(request):
        if not (name := re.search(r"You are (Joy|Fear),", request.text)):
            return "Noted."
        both_asked.wait()  # neither gets an answer unless their calls overlap
        return json.dumps({"suggestions": [suggestion(f"Teapot advice from {name[1]}")]})

    with running(host, box) as client:
        box.run("install", host, "--yes")
        client.server.fallback = lens
        client.server.script("Hello there.")
        with client.terminal() as terminal:
            client.say(terminal, "Say hello.")
            terminal.wait_for("Hello there.")
            client.say(terminal, ("$" if host == "codex" else "/") + "feelings joy fear")
            assert "Teapot advice from Joy" in terminal.wait_for("Teapot advice from Fear")
            client.server.script("Carrying on.")
            client.say(terminal, "What next?")
            terminal.wait_for("Carrying on.")

    lenses = [request for request in client.server.requests if "one of several reviewers" in request.text]
    first, following = [request for request in client.server.agent_requests if request not in lenses]
    assert "What next?" in following.text
    assert not any(trace in following.text for trace in ("Teapot advice", "You are Joy", "feelings joy"))
    assert [request.body["model"] for request in lenses] == [first.body["model"]] * 2
    assert not any("Say hello." in request.text for request in lenses)
    assert len({reading["session_id"] for reading in box.signals("mood")}) <= 1  # the children recorded nothing
