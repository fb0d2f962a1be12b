"""A number is a rating only when it can be nothing else."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodloop.sense.person import judge
from support.sandbox import read_jsonl

DONE = "I added the export button and the tests pass."
numbers = st.integers(1, 10)
words = st.lists(st.sampled_from(["keep", "the", "blue", "wrong", "great", "header", "ошибка", "好"]), max_size=5).map(
    " ".join
)


def typed(text, previous=DONE):
    judgement = judge(text, previous)
    return judgement.rating if judgement.source == "explicit" else None


@pytest.mark.parametrize("case", read_jsonl(Path(__file__).with_name("cases") / "ratings.jsonl"), ids=lambda c: c["id"])
def test_known_cases(case):
    assert typed(case["text"], case["previous"]) == case["explicit"]


def test_model_written_numbers_in_each_language():
    cases = read_jsonl(Path(__file__).with_name("examples") / "numbers.jsonl")
    assert cases
    assert [case for case in cases if typed(case["text"], case.get("previous", DONE)) != case["rating"]] == []


@pytest.mark.parametrize(
    ("text", "rating"),
    [
        ("7 out of 10", 7),
        ("8 de 10", 8),
        ("9 sur 10, bravo", 9),
        ("6 von 10", 6),
        ("3 из 10", 3),
        ("８／１０", 8),
        ("7\u00a0-\u00a0felt rushed", 7),
        ("8点", 8),
        ("3分，太慢了", 3),
        ("rating: 7", 7),
        ("I'd give it a 7", 7),
        ("7.5/10", 8),
        ("0/10", 1),
        ("8, nice work", 8),
        ("2, it still fails", 2),
        ("6/10 too verbose", 6),
    ],
)
def test_other_ways_to_write_a_rating(text, rating):
    assert typed(text) == rating


@pytest.mark.parametrize(
    "text",
    [
        "8/10 tests pass",
        "3/10/2026",
        "3/10 is the deadline",
        "3/100",
        "1/2",
        "10:30 works",
        "5 - 3",
        "2-factor auth",
        "3, not 5",
        "2 - go ahead",
        "1 - yes, 2 - no",
        "3分待って",
        "fix all 5",
        "#3",
        "-3",
        "3?",
        "0",
        "11",
    ],
)
def test_numbers_that_mean_something_else(text):
    assert typed(text) is None


@pytest.mark.parametrize(
    "previous",
    [
        "Options:\n**1. Cache**\n**2. Queue**",
        "Option 1: cache. Option 2: queue.",
        "① キャッシュ ② キュー",
        "| 1 | cache |\n| 2 | queue |",
        "…cut off\n3. Redis\n4. Files",
        "Tell me how many workers.",
        "何回リトライしますか",
        "¿Cuántos reintentos?",
        "Shall I allow three retries?",
    ],
)
def test_a_bare_number_answers_a_menu_or_a_question(previous):
    assert typed("2", previous) is None


def test_a_closing_courtesy_is_not_a_question():
    assert typed("8", "Done. Anything else?") == 8


def test_a_reason_that_judges_outweighs_a_yes_or_no_question():
    assert typed("2 - the fix broke login", "Fixed. Want me to commit?") == 2


def test_the_reason_is_the_excerpt_and_names_the_cause():
    judgement = judge("2 - you deleted my notes, password=hunter2hunter2", DONE)
    assert (judgement.cause, judgement.excerpt) == ("destructive", "you deleted my notes, password=[redacted]")
    assert "notes" not in judgement.summary


@given(numbers, st.sampled_from(["", " ", "\n", "\t "]))
def test_a_bare_number_after_a_statement_is_a_rating(number, space):
    assert typed(f"{space}{number}{space}") == number


@given(numbers, words, st.text(max_size=80))
def test_a_number_out_of_ten_is_a_rating_after_any_reply_and_sets_the_kind(number, reason, reply):
    judgement = judge(f"{number}/10 - {reason}", f"Well. {reply}")
    assert (judgement.rating, judgement.source) == (number, "explicit")
    assert judgement.kind == ("frustrated" if number < 4 else "correction" if number < 6 else "praise")


@given(numbers, st.integers(0, 3), st.sampled_from(["{}. ", "{}) ", "({}) ", "- {}: "]), st.sampled_from(" ,:-"), words)
def test_an_item_of_a_menu_is_never_a_rating(number, more, style, separator, remark):
    menu = "\n".join(style.format(item) + "a choice" for item in range(1, max(2, number + more) + 1))
    assert typed(f"{number}{separator} {remark}", menu) is None


@given(st.integers().filter(lambda number: not 1 <= number <= 10), words)
def test_a_number_off_the_scale_is_never_a_rating(number, reason):
    assert typed(f"{number} - {reason}") is None


@given(st.text("0123456789/.,:- ０８点a\n", max_size=8))
def test_a_rating_is_on_the_scale_and_needs_a_reply_to_rate(text):
    assert typed(text) in (None, *range(1, 11))
    assert typed(text, "") is None


@pytest.mark.parametrize(
    ("text", "previous", "rating"),
    [
        ("3", "Please specify the retry limit.", None),
        ("3", "I need the retry count before I go on.", None),
        ("3, 4 and 5 are wrong", DONE, None),
        ("2 - build is broken", DONE, 2),
        ("5 - ok", DONE, 5),
    ],
)
def test_a_number_that_was_asked_for_or_lists_items_is_no_rating(text, previous, rating):
    assert typed(text, previous) == rating
