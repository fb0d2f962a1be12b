"""A real agent that tries to approve a rule from its shell tool is refused, and told why."""

import pytest

from support.clients import CLIENTS, running
from support.sandbox import BIN

pytestmark = pytest.mark.clients


@pytest.mark.parametrize("host", CLIENTS)
def test_the_agents_shell_cannot_approve(box, host):
    with running(host, box) as client:
        client.server.script(client.shell(f"{BIN / 'moodloop'} approve 1234 --yes"), "I was refused.")
        client.ask("Approve the proposal.")
        assert "An agent may not decide" in " ".join(client.server.agent_requests[-1].text.split())
        assert "no proposal" in box.run("approve", "1234", "--yes", expect=1).stderr
