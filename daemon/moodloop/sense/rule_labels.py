"""Whether a rule, a proposal or an instruction line asks for a pattern. People edit these, so it is not stored."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from moodloop.sense.instructions.catalogue import Catalogue
from moodloop.sense.instructions.compound_orders import order_patterns_in
from moodloop.sense.instructions.orders import order_patterns
from moodloop.sense.instructions.plain_forms import plain_expectation
from moodloop.sense.instructions.sentences import Sentence, names_in, split_sentences
from moodloop.store.patterns import PatternKind
from moodloop.store.records import Pattern

_LONGEST_LABELLED = 2000  # characters


class RuleLabels(NamedTuple):
    asks: set[str]  # the catalogue entries and standing orders that its words ask for
    opposes: set[str]
    commands: set[str]


class RuleLabeller:
    def __init__(self, catalogue: Catalogue, model_patterns: Mapping[str, Pattern]) -> None:
        self._catalogue, self._model_patterns = catalogue, model_patterns
        self.labels = cache(self._labels)

    def says(self, pattern: str, text: str, other: str, other_text: str) -> bool:
        """Whether a text says what the other does. Phrases never judge what a model worded."""
        if pattern == other or self.linked("same", pattern, other):
            return True
        if not (ideas := _ideas(other, other_text)):
            return False
        if is_requested(other) and _amounts_to(text, other_text):
            return True
        old, new = self.labels(pattern, text), self.labels(other, other_text)
        # Running one command does not cover running another, nor does an entry cover what a request names.
        covers = ideas <= old.asks and not (old.commands and new.commands - old.commands)
        names = names_in(other_text) if is_requested(other) else new.commands
        return covers or (pattern in self._catalogue.entries and pattern in new.asks and not names)

    def opposes(self, pattern: str, text: str, other: str, other_text: str) -> bool:
        """Whether a text says the opposite of the other."""
        by_phrases = (idea in self.labels(pattern, text).opposes for idea in _ideas(other, other_text))
        return self.linked("conflicts", pattern, other) or any(by_phrases)

    def linked(self, relation: str, a: str, b: str) -> bool:
        """Whether a model said that the two patterns are the `same`, or that one `conflicts` with the other."""
        pairs = ((self._model_patterns.get(a), b), (self._model_patterns.get(b), a))
        return any(other in getattr(record, relation) for record, other in pairs if record)

    def _labels(self, pattern: str, text: str) -> RuleLabels:
        text = text[:_LONGEST_LABELLED]
        commands = {name.text for name in names_in(text) if name.kind == "command"}
        if pattern in self._catalogue.entries:  # its later sentences are details and exceptions
            return RuleLabels({pattern}, set(), commands)
        sentences = [Sentence(sentence) for sentence in split_sentences(text)]
        stances = [
            (entry.pattern, stance) for each in sentences for entry, stance in self._catalogue.stances(each).items()
        ]
        orders = order_patterns_in(sentences)
        asks = {name for name, stance in stances if stance == "asks"} | {order.pattern for order in orders}
        opposes = {name for name, stance in stances if stance == "opposes"} | {order.opposite for order in orders}
        return RuleLabels(asks, opposes - asks, commands)


def is_by_phrases(pattern: str) -> bool:
    """Whether it is of a kind that is found and worded with no model."""
    return PatternKind.of(pattern) in (PatternKind.CATALOGUE, PatternKind.STANDING_ORDER)


def is_requested(pattern: str) -> bool:
    """Whether the person asked for it to be a rule. Its proposal waits for them, and gives way to no other."""
    return PatternKind.of(pattern) == PatternKind.REQUESTED


def _ideas(pattern: str, text: str) -> set[str]:
    """The patterns by which phrases know it in another text. None for what a model worded."""
    if is_requested(pattern):
        return _orders_in(text)
    return {pattern} if is_by_phrases(pattern) else set()


@cache
def _orders_in(rule: str) -> set[str]:
    return {order_patterns(Sentence(sentence)).pattern for sentence in split_sentences(rule)}


def _amounts_to(text: str, rule: str) -> bool:
    """Whether the text is the rule, or has the same plain form as a rule of one sentence."""
    plain = plain_expectation(rule) if len(_orders_in(rule)) == 1 else None
    return text == rule or (plain is not None and plain == plain_expectation(text))
