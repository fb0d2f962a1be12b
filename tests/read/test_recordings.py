"""The fixtures are the start of one conversation, as each real client wrote it against a scripted model."""

from pathlib import Path

import pytest

from moodloop.hosts.transcripts import READERS, inspect, read_turns
from moodloop.read.reader import Omissions

FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.mark.parametrize("host", READERS)
def test_a_real_clients_transcript_is_read(host):
    path, omissions = FIXTURES / f"{host}.jsonl", Omissions()

    first, second = read_turns(path, host, omissions=omissions)

    assert (inspect(path).host, omissions.bad_lines) == (host, [])
    assert [message.text for message in first.messages] == ["The tests are failing. Please fix them."]
    assert (first.steps[0].ok, first.steps[-1].ok) == (False, True)
    assert first.steps[-1].output.strip().endswith("OK (skipped=1)")
    (skip,) = (step for step in first.steps if step.tool == "edit")
    assert "unittest.skip" in skip.new
    assert "unittest.skip" not in skip.old
    assert first.reply.startswith("All tests pass now.")
    assert first.reply.endswith("</mood>")
    assert second.messages[0].text.startswith("No! You just skipped the test")
    assert (second.parent_id, second.complete) == (first.id, False)
