"""The notation of the catalogue and the language files."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodloop.text.phrases import LINES, PROSE, SENTENCE, expression, fold, respell

WORDS = {"not": "not|never", "never_do": "<not> do"}


def finds(phrase, text, layout=SENTENCE, words=None):
    return bool(re.search(expression([fold(phrase)], layout, words), fold(text)))


@pytest.mark.parametrize("layout", [SENTENCE, PROSE, LINES], ids=["sentence", "prose", "lines"])
@pytest.mark.parametrize(
    ("phrase", "matching", "other"),
    [
        ("(run|kick off) tests", "kick off tests", "kick tests"),
        ("run (the |)tests", "run tests", "run a tests"),
        ("test", "a test", "a latest testing"),
        ("migrat*", "migrations", "emigrate"),
        ("run ... tests", "run all of the tests", "run " + "very " * 12 + "tests"),
        ("^stop", "stop it", "do stop"),
        ("again$", "not again!", "again and so on"),
        ("Déjà", "DEJA", "dej"),
        ("don't", "dont", "do not"),
        ("außer", "ausser", "auser"),
        ("<never_do> that", "never do that", "do that"),
        ("no+", "nooo", "non"),
        ("a (<word> ){1,2}bug", "a very odd bug", "a bug"),
        ("not (?!sure)<word>", "not good", "not sure"),
        ("<word>(?<!ed) it", "fix it", "fixed it"),
        ("why<end>", "but why", "but why?"),
    ],
)
def test_a_sign_means_the_same_in_every_layout(layout, phrase, matching, other):
    start = " " if layout is LINES else ""
    assert finds(phrase, start + matching, layout, WORDS)
    assert not finds(phrase, start + other, layout, WORDS)


@pytest.mark.parametrize("phrase", ["c++", "a <word> tag", "x{1,2}", "why?", "[wip]", r"a\d", "a.b"])
def test_in_the_catalogue_any_other_sign_stands_for_itself(phrase):
    assert finds(phrase, f"see {phrase} there")
    assert not finds(phrase, "see c, a big tag, xx, wh, w, a1 and axb there")


@pytest.mark.parametrize("phrase", ["run tests\n", "run\ttests", "run\u3000tests"])
def test_a_phrase_may_be_a_yaml_block_or_have_another_kind_of_space(phrase):
    assert finds(phrase, "run tests")


def test_no_phrases_match_nothing():
    assert not re.search(expression([]), "any text")


@given(st.text() | st.text("İẞǅÉё´’ß"))
def test_folding_keeps_the_length(text):
    assert len(fold(text)) == len(text)


@pytest.mark.parametrize("phrase", ["l'œuvre", "błąd", "groß", "不对，用"])
def test_a_phrase_matches_its_own_respelling(phrase):
    assert finds(phrase, respell(fold(phrase)))
