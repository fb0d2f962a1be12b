"""Groups the directives that say one thing, in near-linear time."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from moodloop.analyse.words.directives import Directive, Force
from moodloop.analyse.words.gist import ALIKE, Gist, likeness
from moodloop.analyse.words.remarks import Sentence

# A directive meets only the latest few groups under each of its rarest few terms.
_TERMS_TRIED = 3
_GROUPS_TRIED = 6
_COMMON = 200  # wordings: a term in more of them leads nowhere


@dataclass(eq=False)
class Group:
    members: list[Directive] = field(default_factory=list)  # the most forceful first
    wanted: set[str] = field(default_factory=set)
    excluded: set[str] = field(default_factory=set)

    def add(self, directive: Directive) -> None:
        self.members.append(directive)
        self.wanted |= directive.gist.wanted
        self.excluded |= directive.gist.excluded

    def core(self) -> Gist:
        """The terms that most of its wordings share."""
        counts = Counter(term for member in self.members for term in member.gist.terms)
        first = self.members[0].gist
        shared = frozenset(term for term in first.terms if 2 * counts[term] > len(self.members))
        return first.narrowed_to(shared) if shared & first.topical else first


def group_directives(directives: list[Directive]) -> list[Group]:
    """Each joins the group whose first member is most like it, so that no chain of likenesses drifts off."""
    wordings = Counter(term for gist in {directive.gist for directive in directives} for term in gist.terms)
    rarity = {term: 1 / max(1.0, math.log2(number)) for term, number in wordings.items()}
    by_gist: dict[Gist, Group] = {}
    by_term: dict[str, list[Group]] = defaultdict(list)
    for directive in sorted(directives, key=lambda directive: -directive.force):
        gist = directive.gist
        if gist not in by_gist:
            shared = sorted((wordings[term], term) for term in gist.topical if wordings[term] > 1)
            rarest = shared[:1] + [(number, term) for number, term in shared[1:_TERMS_TRIED] if number < _COMMON]
            near = {group: None for _, term in rarest for group in by_term[term][-_GROUPS_TRIED:]}
            fits = {group: fit for group in near if (fit := _fit(group, directive, rarity)) >= ALIKE}
            by_gist[gist] = max(fits, key=fits.__getitem__) if fits else Group()
            for term in () if fits else gist.topical:
                by_term[term].append(by_gist[gist])
        by_gist[gist].add(directive)
    return list(dict.fromkeys(by_gist.values()))


def _fit(group: Group, directive: Directive, rarity: dict[str, float]) -> float:
    gist, first = directive.gist, group.members[0].gist
    if directive.force == Force.COMPLAINT and len(gist.terms & first.terms) < 2:
        return 0.0
    fit = likeness(first, gist, rarity)
    return fit if fit and gist.wanted.isdisjoint(group.excluded) and gist.excluded.isdisjoint(group.wanted) else 0.0


class Mentions:
    """Finds the sentences that have given terms."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self._having: dict[str, list[Sentence]] = defaultdict(list)
        for sentence in sentences:
            for term in sentence.gist.terms:
                self._having[term].append(sentence)

    def terms(self) -> Iterable[str]:
        return self._having.keys()

    def having(self, term: str) -> list[Sentence]:
        return self._having.get(term, [])

    def of(self, gist: Gist) -> list[Sentence]:
        """Those with all of its terms, the same way round."""
        fewest = min(map(self.having, gist.terms), key=len, default=[])
        return [other for other in fewest if gist.terms <= other.gist.terms and not gist.clashes_with(other.gist)]

    def like(self, gist: Gist) -> list[Sentence]:
        near = {other: None for term in sorted(gist.topical) for other in self.having(term)}
        return [other for other in near if likeness(gist, other.gist) >= ALIKE and not gist.clashes_with(other.gist)]
