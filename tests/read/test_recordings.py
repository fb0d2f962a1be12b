"""The fixtures are the start of one conversation, as each real client wrote it against a scripted model."""

import pytest

from moodloop.hosts.transcripts import READERS, inspect, read_turns
from moodloop.read.reader import Omissions
from support.transcripts import recording


@pytest.mark.parametrize("host", READERS)
def test_a_real_clients_transcript_is_read(tmp_path, host):
    (path, _, _, part), omissions = recording(host, tmp_path), Omissions()

    first, second = read_turns(path, host, omissions=omissions, part=part)

    assert (inspect(path, part).host, omissions.bad_lines) == (host, [])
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
