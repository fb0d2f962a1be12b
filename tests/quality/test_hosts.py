import pytest

from moodloop.hosts.transcripts import read_turns
from moodloop.quality.edits import quality_of
from moodloop.store.config import QualitySettings
from support.transcripts import HOSTS, edit, exchange, write, write_transcript


@pytest.mark.parametrize("host", HOSTS)
def test_edits_score_alike_in_every_hosts_transcript(host, tmp_path):
    hushed = "    try:\n        pay()\n    except Exception:\n        pass\n"
    steps = (
        write("/home/dev/shop/cart.py", "def order():\n    pay()\n"),
        edit("/home/dev/shop/cart.py", "    pay()\n", hushed),
        edit("/home/dev/shop/cart.py", "    refund()\n", hushed, ok=False),
    )
    session = write_transcript(tmp_path / "a.jsonl", [exchange("Add orders", *steps)], host=host)
    (turn,) = read_turns(session.path, host, part=session.part)
    written, edited = quality_of(turn, "/home/dev/shop", QualitySettings())
    assert (written.file, written.score) == ("cart.py", 10)
    assert [(violation.check, violation.line) for violation in edited.violations] == [("swallowed_error", 4)]
