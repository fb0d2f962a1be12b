import re

import pytest

from moodloop.resources import bundled
from moodloop.sense.instructions import sentences_to_keep
from moodloop.sense.instructions.catalogue import load_catalogue
from moodloop.sense.instructions.sentences import Sentence
from moodloop.sense.instructions.slots import fill
from moodloop.store.home import Home
from moodloop.text.phrases import expression, fold, keys_of, needed_keys

CATALOGUE = load_catalogue(Home(bundled("proposals/no-home")))
ENTRIES = list(CATALOGUE.entries.values())
each_entry = pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.name)


def test_every_bundled_file_loads():
    assert CATALOGUE.problems == []
    assert len(ENTRIES) == len(list(bundled("proposals/catalogue").glob("*.md"))) >= 25


@each_entry
def test_an_entrys_examples_are_kept_and_ask_for_it(entry):
    assert entry.meta.examples
    for example in entry.meta.examples:
        assert sentences_to_keep(example, CATALOGUE), example
        assert CATALOGUE.stances(Sentence(example)).get(entry) == "asks", example


@each_entry
def test_an_entrys_near_misses_do_not_ask_for_it(entry):
    assert entry.meta.not_examples
    for example in entry.meta.not_examples:
        assert CATALOGUE.stances(Sentence(example)).get(entry) != "asks", example


@each_entry
def test_an_entry_reads_well_with_nothing_to_fill_in(entry):
    for text in (entry.title, entry.rule, entry.what, entry.why):
        assert fill(text, {})
        assert not re.search(r"[{}!]|  |\b(?:MUST|NEVER|ALWAYS|IMPORTANT)\b", fill(text, {}))
    assert len(fill(entry.rule, {})) <= 300


def test_the_shortcut_by_keys_never_hides_a_match():
    examples = [fold(text) for entry in ENTRIES for text in entry.meta.examples + entry.meta.not_examples]
    phrases = [phrase for entry in ENTRIES for phrase in entry.meta.asks + entry.meta.against + entry.meta.hints]
    matched = [(phrase, text) for phrase in phrases for text in examples if re.search(expression([fold(phrase)]), text)]
    assert len(matched) > 60
    for phrase, text in matched:
        assert all(keys & keys_of(text) for keys in needed_keys(phrase)), (phrase, text)
