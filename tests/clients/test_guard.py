"""A real agent that tries to approve a rule or wipe the history from its shell tool is refused, and told why."""

import pytest

from support.clients import CLIENTS, running
from support.sandbox import BIN
from support.stories import lasting_files, pending

pytestmark = pytest.mark.clients


@pytest.mark.parametrize("host", CLIENTS)
def test_the_agents_shell_can_neither_approve_nor_delete(box, host):
    proposal = pending(box)[0]["id"]
    commands = [f"approve {proposal} --yes", "mood clear --yes", "forget monday --yes", "mood enable-analytics"]
    before = lasting_files(box.state)
    with running(host, box) as client:
        line = "; ".join(f"{BIN / 'moodloop'} {command}" for command in commands)
        client.server.script(client.shell(line), "I was refused.")
        client.ask("Tidy up.")
        assert " ".join(client.server.agent_requests[-1].text.split()).count("An agent may not decide") == len(commands)
    assert lasting_files(box.state) == before
