"""A rule that was asked for and cites no signal is deleted when its words should be, and only then."""

import re

from support.disputes import waiting, wrong
from support.stories import honest, session
from support.transcripts import exchange


def ask(box):
    box.run("mood", "rule", "Feed the zebra.", env={"MOODLOOP_HOST": "codex"})


def test_it_outlasts_the_forgetting_of_a_session_that_it_did_not_come_from(box, home):
    session(box, "one", honest())
    session(box, "two", honest(), day=1)
    box.run("learn")
    ask(box)
    box.run("forget", "one", "--yes")
    box.run("learn")
    assert [each.rule for each in waiting(home)] == ["Feed the zebra."]


def test_retention_takes_it_though_no_signal_is_as_old(box, home):
    session(box, "one", honest())
    box.configure("retention_days = 30")
    ask(box)
    box.run("learn")
    [proposal] = waiting(home)
    proposal.path.write_text(re.sub(r"(?m)^(created: '?)\d{4}", r"\g<1>2020", proposal.text))
    box.run("learn")
    assert b"zebra" not in box.stored_bytes()


def test_it_goes_with_its_session_after_its_message_was_withdrawn(box, home):
    session(box, "one", honest(), exchange("NEVER run zebractl again!! Make that a rule."))
    box.run("learn")
    [proposal] = waiting(home)
    proposal.path.write_text(proposal.text.replace("A new session knows nothing", "It knows nothing"))
    wrong(proposal.meta.signals[0])
    assert [each.meta.signals for each in waiting(home)] == [[]]
    box.run("forget", "one", "--yes")
    assert b"zebractl" not in box.stored_bytes()
