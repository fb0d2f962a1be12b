"""Labels a rule or a line of an instruction file as a message is labelled. People edit these, so it is not stored."""

from typing import NamedTuple

from moodloop.sense.instructions.catalogue import Catalogue
from moodloop.sense.instructions.lists import wordings_in
from moodloop.sense.instructions.sentences import Sentence, names_in, split_sentences

_LONGEST = 2000


class Idea(NamedTuple):
    pattern: str
    asks: frozenset[str]  # the catalogue entries and standing orders that its words ask for
    opposes: frozenset[str]
    commands: frozenset[str]

    def covers(self, other: "Idea") -> bool:
        """Running one command does not cover running another."""
        return other.pattern in self.asks and not (self.commands and other.commands - self.commands)


def idea_of(catalogue: Catalogue, pattern: str, text: str) -> Idea:
    text = text[:_LONGEST]
    commands = frozenset(name.text for name in names_in(text) if name.kind == "command")
    if pattern in catalogue.entries:  # its later sentences are details and exceptions
        return Idea(pattern, frozenset([pattern]), frozenset(), commands)
    sentences = [Sentence(sentence) for sentence in split_sentences(text)]
    stands = [(entry.pattern, stand) for sentence in sentences for entry, stand in catalogue.stands(sentence).items()]
    orders = wordings_in(sentences)
    asks = {name for name, stand in stands if stand == "asks"} | {order.pattern for order in orders}
    opposes = {name for name, stand in stands if stand == "opposes"} | {order.opposite for order in orders}
    return Idea(pattern, frozenset(asks), frozenset(opposes - asks), commands)
