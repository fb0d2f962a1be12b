"""A mistake that the person owns is no complaint, and advice for next time is no choice from a list."""

from pathlib import Path

import pytest

from moodloop.sense.person import judge

DONE = "I added the page."
EXAMPLES = Path(__file__).with_name("examples") / "own_fault.txt"
OWNED, BLAMED = (part.splitlines() for part in EXAMPLES.read_text("utf-8").split("\n\n"))


@pytest.mark.parametrize("text", OWNED)
def test_owning_a_mistake_is_no_complaint(text):
    assert judge(text, DONE).kind in ("neutral", "praise")


def test_stopping_the_agent_to_own_up_is_none_even_if_it_apologises():
    assert judge("OK, I just misunderstood.", DONE, interrupted=True, conceded=True).kind == "neutral"


@pytest.mark.parametrize("text", BLAMED)
def test_the_same_words_about_the_agent_are_one(text):
    assert judge(text, DONE).kind in ("correction", "frustrated")


@pytest.mark.parametrize(
    ("text", "previous", "rating"),
    [
        ("4 - add tests next time", DONE, 4),
        ("3: run the linter in future", DONE, 3),
        ("4 - añade tests la próxima vez", DONE, 4),
        ("4 - в следующий раз добавь тесты", DONE, 4),
        ("4 - 次回はテストを追加して", DONE, 4),
        ("4 - add tests", DONE, None),
        ("2 - go ahead, and next time just do it", DONE, None),
        ("2 - add tests next time", "1. Add tests now\n2. Leave them", None),
    ],
)
def test_a_low_number_with_advice_for_next_time_is_a_rating(text, previous, rating):
    judgement = judge(text, previous)
    assert (judgement.rating if judgement.source == "explicit" else None) == rating
