import pytest

from moodloop.privacy.kept import KeptSignals
from moodloop.privacy.scrub import ForgottenSignals, scrub_file
from moodloop.store.tombstones import Tombstones

SECRET = "Never commit to main, the walrus is watching."
PLAIN = "Never commit to main."


def forget(desk, session):
    tombstones = Tombstones({session})
    kept = KeptSignals(desk.history.store_in(desk.home), tombstones)
    for path in desk.files():
        scrub_file(desk.queue(), path, ForgottenSignals(tombstones, kept))
    for shelf in vars(desk.history).values():
        shelf[:] = [signal for signal in shelf if signal.session_id != session]
    return [signal.id for signal in kept.removed]


def stored(desk):
    return "".join(content.decode() for content, *_ in desk.files().values())


@pytest.fixture
def proposal(desk):
    desk.each(PLAIN, SECRET, PLAIN)
    (proposal,) = desk.file().new
    assert "walrus" in proposal.text
    return proposal


def test_a_pending_proposal_goes_and_is_made_again_from_what_is_left(desk, proposal):
    forget(desk, "s2")
    assert desk.having() == []
    (again,) = desk.file().new
    assert (again.id, again.meta.sessions) == (proposal.id, ["s1", "s3"])
    forget(desk, "s1")
    assert (desk.file().new, desk.having()) == ([], [])


@pytest.mark.parametrize("status", ["applied", "rejected", "deferred"])
def test_a_decision_stays_and_loses_the_quotes_and_ids(desk, proposal, status):
    desk.decide(proposal, status)
    ids = forget(desk, "s2")
    (after,) = desk.having(status)
    assert not any(trace in after.text for trace in ("walrus", "`s2`", *ids))
    assert (after.rule, after.meta.sessions) == (proposal.rule, ["s1", "s3"])
    assert after.body.count(f"> {PLAIN}") == 2


def test_an_edited_proposal_keeps_its_edits_and_loses_a_quote_that_was_moved(desk, proposal):
    proposal.path.write_text(proposal.text.replace("## Why\n", f"## Why\n\nAs I put it:\n\n> {SECRET}\n"))
    forget(desk, "s2")
    assert "walrus" not in stored(desk)
    assert "As I put it" in stored(desk)


def test_a_broken_file_loses_them_too(desk, proposal):
    proposal.path.write_text(proposal.text.replace("status: pending", "status: [pending"))
    ids = forget(desk, "s2")
    assert not any(trace in stored(desk) for trace in ("walrus", *ids))
    assert "status: [pending" in stored(desk)


def test_other_proposals_are_not_touched(desk, proposal):
    before = desk.files()
    forget(desk, desk.session("Use pnpm, not npm."))
    assert desk.files() == before
