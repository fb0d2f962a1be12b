"""The stored matches follow the catalogue as the person edits it."""

import shutil

import pytest

from moodloop.store.records import Match
from moodloop.store.signals import open_store
from support.stories import session
from support.transcripts import exchange

ENTRY = "---\nasks: ['{}']\n---\n# Flags\n## Rule\nPut every new feature behind a flag."


@pytest.fixture
def entry(box, home):
    """Where an entry would go, once two messages that no bundled one knows have been learnt from."""
    for day, words in enumerate(["Hide it behind a toggle.", "The banner goes behind a toggle."]):
        session(box, f"s{day}", exchange("Add a banner."), exchange(words), day=day)
    box.run("learn")
    home.catalogue.mkdir()
    return home.catalogue / "flags.md"


def matched(home):
    with open_store(home) as store:
        return [m.session_id for m in store.signals(Match) if m.pattern == "catalogue:flags" and not m.withdrawn]


def test_a_new_entry_finds_messages_whose_words_were_not_kept(box, entry):
    assert b"toggle" not in box.stored_bytes()
    entry.write_text(ENTRY.format("behind ... toggle"))
    box.run("learn")
    assert [proposal["rule"] for proposal in box.json("list")] == ["Put every new feature behind a flag."]


def test_a_match_is_withdrawn_when_its_entry_no_longer_gives_it_and_can_return(box, home, entry):
    for phrase, sessions in [("toggle", ["s0", "s1"]), ("hide ... toggle", ["s0"]), ("toggle", ["s0", "s1"])]:
        entry.write_text(ENTRY.format(phrase))
        box.run("learn")
        assert matched(home) == sessions
    entry.unlink()
    box.run("learn")
    assert matched(home) == []


def test_a_second_run_stores_nothing(box, entry):
    entry.write_text(ENTRY.format("toggle"))
    box.run("learn")
    stored = box.signals("matches")
    shutil.rmtree(box.state / "cache")
    box.run("learn")
    assert box.signals("matches") == stored != []
