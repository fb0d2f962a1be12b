"""Whether a rule, a proposal or an instruction line asks for a pattern. People edit these, so it is not stored."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from moodloop.sense.instructions.catalogue import Catalogue
from moodloop.sense.instructions.compound_orders import order_patterns_in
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
        if not is_by_phrases(other):
            return False
        old, new = self.labels(pattern, text), self.labels(other, other_text)
        # Running one command does not cover running another.
        covers = other in old.asks and not (old.commands and new.commands - old.commands)
        return covers or (pattern in self._catalogue.entries and pattern in new.asks and not new.commands)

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
