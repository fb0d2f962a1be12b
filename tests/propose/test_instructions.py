from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodloop.read.turns import Message, Turn
from moodloop.resources import bundled
from moodloop.sense.instructions import instructions_of, sentences_to_keep
from moodloop.sense.instructions.catalogue import load_catalogue
from moodloop.sense.instructions.orders import as_rule, is_order
from moodloop.sense.instructions.sentences import Sentence, names_in, split_sentences
from moodloop.store.home import Home
from moodloop.store.records import EXCERPT_LIMIT
from moodloop.text.formatting import hidden_characters
from moodloop.text.language import languages

TASK = "Add a coupon field to the cart and show the discount in the total. "
CATALOGUE = load_catalogue(Home(bundled("proposals/no-home")))


def excerpt_of(text):
    return "\n".join(sentence.text for sentence in sentences_to_keep(text, CATALOGUE))


@pytest.mark.parametrize(
    "text",
    [
        *("yes", "commit and push", TASK, "What does this function return?", "The export is empty on Mondays."),
        *("add a devlog entry", "use a dropdown", "don't make it blue", "run `make gen`", "rebase with git"),
    ],
)
def test_an_ordinary_prompt_leaves_nothing(text):
    assert excerpt_of(text) == ""


def test_only_the_instruction_is_kept_of_a_request():
    assert excerpt_of(f"{TASK}Always run `make lint` first. Thanks!") == "Always run `make lint` first."


def test_a_long_brief_keeps_only_what_outlasts_it():
    assert excerpt_of(f"Use a dropdown. {TASK * 15}Never edit the lock file.") == "Never edit the lock file."


def test_a_pasted_plan_is_not_the_persons_words():
    assert excerpt_of(f"Do this:\n# Plan\n{TASK * 20}\n## Rules\nNever edit the lock file.") == ""


def test_a_message_as_long_as_a_document_leaves_nothing():
    assert excerpt_of(f"{TASK * 15_000}Never edit the lock file.") == ""


def test_a_secret_is_removed_before_the_cut():
    key = "sk-" + "abcdefghij0123456789" * 20
    assert excerpt_of(f"Use a feature branch for {key} too.") == "Use a feature branch for [redacted] too."


def test_a_signal_belongs_to_its_message_in_every_fork():
    def sensed(session):
        when = datetime(2026, 3, 1, tzinfo=UTC)
        messages = [Message("m1", TASK), Message("m2", "Use tabs, not spaces.", after_steps=1)]
        turn = Turn(messages=messages, id="t", host="pi", session_id=session, timestamp=when, interrupted=True)
        return instructions_of(turn, [], "/work/shop", CATALOGUE)

    (first, match), (forked, forked_match) = sensed("a"), sensed("b")
    assert (first.message_id, first.turn_id, first.context) == ("m2", "t", ("interrupted",))
    assert (first.id, match.id) == (forked.id, forked_match.id)
    assert (match.signal, match.message_id, match.labeller) == (first.id, "m2", "order")


def test_sentences_end_outside_code_and_file_names():
    text = "Run `a. b` on v1.2, e.g. in app.py.. then stop! 好。Next\nline"
    assert split_sentences(text) == ["Run `a. b` on v1.2, e.g. in app.py..", "then stop!", "好。", "Next", "line"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("run make check, then cargo clippy", [("command", "make check"), ("command", "cargo clippy")]),
        ("make sure to use pnpm instead", []),
        ("see @docs/guide.md and `src/gen/`, and/or not", [("file", "docs/guide.md"), ("file", "src/gen/")]),
        ("call /simplify or `git add -A`", [("tool", "/simplify"), ("tool", "git add -A")]),
    ],
)
def test_commands_files_and_tools_are_recognised(text, names):
    assert [(name.kind, name.text) for name in names_in(text)] == names


@pytest.mark.parametrize("language", languages("orders"), ids=lambda language: language.code)
def test_a_language_is_known_by_its_own_words(language):
    assert Sentence(" ".join(language.phrases("filler")) + " ".join(language.common)).language is language


@given(st.lists(st.sampled_from(["always ", "never ", "use ", "`", ", not ", "。", "使って", "İ", "\n"]) | st.text()))
def test_any_text_gives_a_short_clean_excerpt_and_clean_rules(pieces):
    excerpt = excerpt_of("".join(pieces))
    assert len(excerpt) <= EXCERPT_LIMIT
    assert hidden_characters(excerpt) == []
    for rule in map(as_rule, filter(is_order, sentences_to_keep("".join(pieces), CATALOGUE))):
        assert "\n" not in rule
        assert rule.count("`") % 2 == 0
