"""Tells whether two rules say the same thing, however they are worded, or the opposite."""

from dataclasses import dataclass

from moodloop.analyse.catalogue import Catalogue
from moodloop.analyse.words.gist import Gist, Relation, gist_of, relation
from moodloop.analyse.words.remarks import Sentence
from moodloop.sense.instructions.sentences import split_sentences

IGNORED = "ignored:"  # followed by a rule's id: the pattern of a proposal that says the rule is being ignored

_LONGEST = 2000


@dataclass(frozen=True)
class Idea:
    pattern: str
    gist: Gist
    sentences: tuple[Gist, ...]
    asks: frozenset[str]  # the patterns of the catalogue entries that it asks for
    opposes: frozenset[str]


def idea_of(catalogue: Catalogue, pattern: str, rule: str) -> Idea:
    sentences = [Sentence(text) for text in split_sentences(rule[:_LONGEST])]
    if pattern in catalogue.entries:  # its later sentences are details and exceptions
        return Idea(
            pattern, gist_of(rule), tuple(first.gist for first in sentences[:1]), frozenset([pattern]), frozenset()
        )
    stands = [(entry.pattern, stand) for sentence in sentences for entry, stand in catalogue.stands(sentence).items()]
    asks = frozenset(name for name, stand in stands if stand == "asks")
    opposes = frozenset(name for name, stand in stands if stand == "opposes")
    gists = tuple(sentence.gist for sentence in sentences)
    return Idea(pattern, gists[0] if len(gists) == 1 else gist_of(rule[:_LONGEST]), gists, asks, opposes - asks)


def compare(new: Idea, known: Idea) -> Relation | None:
    """ "same" if the known idea already covers the new one."""
    if new.pattern and new.pattern == known.pattern:
        return "same"
    if new.asks & known.opposes or new.opposes & known.asks:
        return "opposite"
    relations = {relation(new.gist, known.gist)}
    relations.update(relation(first, other) for first in new.sentences[:1] for other in known.sentences)
    if any(other.includes(new.gist) for other in known.sentences):
        return "same"
    if "same" not in relations and "opposite" in relations:
        return "opposite"
    if "same" in relations or (new.asks & known.asks and new.gist.names <= known.gist.terms):
        return "same"
    return None
