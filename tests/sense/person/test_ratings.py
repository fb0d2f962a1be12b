"""Ratings from transcripts, where the turns around a message are known."""

import pytest

from moodloop.hosts.transcripts import read_turns
from moodloop.read.turns import Turn
from moodloop.sense.person import ratings_of
from moodloop.sense.person.context import context_of
from support.transcripts import HOSTS, exchange, shell, write_transcript

# On its own this is not quite a complaint.
MILD = "the totals in the export come out in cents"


@pytest.fixture
def rate(tmp_path):
    def rate(*exchanges, host="claude-code"):
        session = write_transcript(tmp_path / "session.jsonl", exchanges, host=host)
        turns = list(read_turns(session.path, host, part=session.part))
        return turns, *ratings_of(turns[-1], turns[:-1], "/work/shop")

    return rate


@pytest.mark.parametrize("host", HOSTS)
def test_a_rating_points_at_the_turn_before_the_message(rate, host):
    turns, (rating,), _ = rate(exchange("Add an export", reply="Done."), exchange("that is wrong"), host=host)
    assert (rating.turn_id, rating.timestamp) == (turns[0].id, turns[0].timestamp)
    assert (rating.message_id, rating.excerpt) == (turns[1].messages[0].id, "that is wrong")
    assert rating.context == ("claimed_success",)


def test_text_typed_mid_turn_rates_that_turn(rate):
    turns, (rating,), _ = rate(exchange("Add an export", shell("npm i"), "no, use pnpm", shell("pnpm i")))
    assert rating.turn_id == turns[0].id


def test_the_first_prompt_has_nothing_to_rate(rate):
    assert rate(exchange("you broke the build again, you idiot"))[1:] == ([], 0)


def test_a_neutral_message_writes_no_rating(rate):
    assert rate(exchange("Add an export"), exchange(MILD))[1:] == ([], 0)


def test_an_unsupported_language_is_counted(rate):
    assert rate(exchange("Add an export"), exchange("αυτό δεν δουλεύει"))[1:] == ([], 1)


def test_a_mood_tag_does_not_hide_a_question(rate):
    reply = 'Shall I allow three retries?\n<mood>{"j":0.5,"f":0.1,"d":0.1}</mood>'
    assert rate(exchange("Add retries", reply=reply), exchange("5"))[1] == []


@pytest.mark.parametrize(
    "conversation",
    [
        (exchange("Add an export"), exchange(MILD, reply="You're right, I missed that.")),
        (exchange("Add an export"), exchange(MILD, shell("ls", text="Sorry, my mistake."))),
        (exchange("Add an export", shell("ls"), interrupted=True), exchange(MILD)),
        (exchange("Add an export", shell("rm a", rejected=True), interrupted=True), exchange(MILD)),
        (exchange(MILD), exchange(MILD)),
    ],
    ids=["conceded", "conceded before a step", "interrupted", "rejected", "repeated"],
)
def test_context_tips_a_mild_remark_into_a_complaint(rate, conversation):
    assert [rating.kind for rating in rate(*conversation)[1]] == ["correction"]


def test_a_menu_still_stands_after_a_turn_in_which_the_agent_said_nothing(rate):
    menu = exchange("Pick a store", reply="1. SQLite\n2. Postgres\n3. Redis")
    assert rate(menu, exchange("2", interrupted=True), exchange("3"))[1] == []


def test_going_on_after_an_interruption_is_no_complaint(rate):
    assert rate(exchange("continue", shell("ls"), interrupted=True), exchange("continue"))[1] == []


@pytest.mark.parametrize(
    ("reply", "names"),
    [
        ("Please test it in the browser.", ("handed_over_checks",)),
        ("Bitte teste den Login im Browser.", ("handed_over_checks",)),
        ("Shall I go on?", ("asked_question",)),
        ("See https://example.com/a?b=1 and `a ? b : c`.", ()),
        ("修正しました。", ("claimed_success",)),
        ("Notes. " * 500, ("long_reply",)),
    ],
)
def test_context_names_what_the_agent_had_done(reply, names):
    assert context_of(Turn(reply=reply)) == names
