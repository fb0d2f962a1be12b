"""Themes that only one word holds together.

People seldom say a thing twice in the same way. They order it once, tack it on to another request the next time,
and then only point out that it was missed. What stays is the name of the thing.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from moodloop.analyse.house.grouping import Mentions
from moodloop.analyse.house.themes import MOST_THEMES, Theme
from moodloop.analyse.words.directives import TRAILING, Directive, Force, request_about
from moodloop.analyse.words.gist import Gist, gist_of, is_distinctive, rivals_of, subject_terms, tool_terms
from moodloop.analyse.words.remarks import Sentence
from moodloop.store.signals import History

_FOCUSED = 4  # topical terms: with more, a sentence that merely has a word need not be about it
_POINTED = 6  # the same for an order or a reproach
_WORD_IN_NAME = re.compile("[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_MOST_MENTIONS = 200  # the latest are enough to tell


def recurring(directives: list[Directive], mentions: Mentions, product: frozenset[str]) -> Iterator[Theme]:
    """Around a known subject or tool, an unusual word, or whatever an order said to use or to avoid. Widest first.

    `product` holds the terms that name what is being built.
    """
    orders: dict[str, list[Directive]] = {term: [] for term in sorted(subject_terms() | tool_terms())}
    unusual = {term for term in mentions.terms() if term not in product and _is_unusual(term, mentions)}
    orders |= {term: [] for term in sorted(unusual)}
    for directive in directives:
        if directive.force >= Force.ASIDE:
            for term in _anchors(directive, unusual):
                orders.setdefault(term, []).append(directive)
    heard = [term for term in orders if len(mentions.having(term)) > 1]
    likely = sorted(heard, key=lambda term: (not _is_known(term), -len(orders[term])))[:MOST_THEMES]
    found = (_around(term, orders[term][-_MOST_MENTIONS:], mentions, term in unusual) for term in likely)
    themes = filter(None, found)
    yield from sorted(themes, key=lambda theme: theme.handicap - len(theme.members) - len(theme.lapses))


def product_terms(history: History) -> frozenset[str]:
    """The words in the names of the source files that the agent has edited."""
    names = {edit.file.rpartition("/")[2].partition(".")[0] for edit in history.quality}
    words = {word.lower() for name in names for word in _WORD_IN_NAME.findall(name)}
    return frozenset(term for word in words for term in gist_of(word).terms)


def _is_known(term: str) -> bool:
    return term in subject_terms() or term in tool_terms() or bool(rivals_of(term))


def _is_unusual(term: str, mentions: Mentions) -> bool:
    having = mentions.having(term)[-_MOST_MENTIONS:]
    return len(having) > 1 and all(is_distinctive(term, each.language) for each in having)


def _anchors(order: Directive, unusual: set[str]) -> list[str]:
    """What an order may be about. One with a number in it is about the number."""
    gist, sentence = order.gist, order.sentence
    if len(gist.topical) > _POINTED or any(map(str.isdecimal, gist.terms)):
        return []
    # What stands in a condition says only when. What is objected to has no stance.
    stated = gist.topical if sentence.has("objections") else gist.wanted | gist.unwanted
    if known := sorted(filter(_is_known, stated)):
        return known
    chooses = order.force >= Force.DIRECTION and sentence.has("choices", "craft")
    if chooses and (gist.names or not sentence.has("product")):
        return sorted(gist.topical & stated)
    return sorted(stated & unusual)


def _around(term: str, orders: list[Directive], mentions: Mentions, unusual: bool) -> Theme | None:
    against = [order for order in orders if term in order.gist.unwanted]
    against += [order for order in orders if against and _has_it_taken_out(order, term)]
    rest = [order for order in orders if order not in against]
    forbidden = len(against) > sum(order.force >= Force.DIRECTION for order in rest)
    ordered = {order.sentence for order in orders}
    others = [each for each in _about(term, mentions) if each not in ordered and _agrees(each, term, forbidden)]
    requests = [request for each in others if not forbidden and (request := request_about(each, term))]
    only = frozenset([term])
    theme = Theme(
        core=Gist(only, frozenset() if forbidden else only, only if forbidden else frozenset(), only),
        members=sorted((against if forbidden else rest) + requests, key=lambda member: -member.force),
        lapses=list(filter(_is_lapse, others)),
        loose=True,
    )
    if _is_known(term):
        return _on_known(term, theme, others, mentions)
    return (unusual and _on_unusual_word(term, theme, others, mentions)) or _on_any_word(term, theme, mentions)


def _has_it_taken_out(order: Directive, term: str) -> bool:
    return order.sentence.has("objections") and term not in order.gist.wanted | order.gist.unwanted


def _about(term: str, mentions: Mentions) -> list[Sentence]:
    return [each for each in mentions.having(term)[-_MOST_MENTIONS:] if len(each.gist.topical) <= _POINTED]


def _on_known(term: str, theme: Theme, others: list[Sentence], mentions: Mentions) -> Theme | None:
    if theme.members and theme.core.wanted:  # "why npm?" speaks for pnpm
        rivals = (each for rival in sorted(rivals_of(term)) for each in _about(rival, mentions))
        theme.lapses += [each for each in rivals if _is_lapse(each) and not each.has("omissions")]
    if not (theme.was_ordered or theme.lapses or term in subject_terms()):
        return None  # a tool that is only ever asked for is routine
    if theme.core.wanted:
        theme.members += [
            Directive(each, each.text.rstrip(TRAILING), Force.COMPLAINT, each.gist) for each in theme.lapses
        ]
    firm = theme.was_ordered or (bool(theme.lapses) and term in subject_terms())
    theme.echoes = [
        each for each in others if each.has_rider or each.has("wishes", "objections") or (firm and _is_focused(each))
    ]
    return theme


def _is_focused(sentence: Sentence) -> bool:
    return len(sentence.gist.topical) <= _FOCUSED


def _on_unusual_word(term: str, theme: Theme, others: list[Sentence], mentions: Mentions) -> Theme | None:
    """The name of a tool or a habit comes up in what the agent is told to do. The product's is also described.

    A sentence that names a command or a file is about that.
    """
    addressed = {each for each in _pointed(theme) if not each.has("product") and not each.gist.names}
    firm = theme.lapses or theme.was_ordered
    if not firm or len(addressed) < 2 or 2 * len(addressed) < len(mentions.having(term)):
        return None
    return replace(theme, echoes=list(filter(_is_focused, others)))


def _on_any_word(term: str, theme: Theme, mentions: Mentions) -> Theme | None:
    theme.members = [each for each in theme.members if each.force >= Force.DIRECTION or each.sentence.has_rider]
    pointed = _pointed(theme)
    if 3 * len(pointed) < 2 * len(mentions.having(term)):  # a word that mostly comes up in passing is the product's
        return None
    theme.handicap = 0 if _share_more(term, pointed) else 1
    return theme


def _pointed(theme: Theme) -> set[Sentence]:
    return {*theme.lapses, *(member.sentence for member in theme.members)}


def _agrees(sentence: Sentence, term: str, forbidden: bool) -> bool:
    """What is forbidden is also named in order to have it taken out."""
    if forbidden:
        return term not in sentence.gist.wanted or sentence.has("objections", "blame", "lapses")
    return sentence.has("lapses") or (term not in sentence.gist.unwanted and not sentence.has("objections"))


def _is_lapse(sentence: Sentence) -> bool:
    blames = sentence.has("blame") and any(remark.complaint for remark in sentence.remarks)
    return (blames or sentence.has("lapses", "omissions", "reproaches")) and not sentence.has("idioms")


def _share_more(term: str, sentences: set[Sentence]) -> bool:
    """Two remarks on the craft that have two more words in common are hardly chance."""
    about_craft = {sentence for sentence in sentences if sentence.has("craft")}
    counts = Counter(other for sentence in about_craft for other in sentence.gist.topical if other != term)
    return sum(number > 1 for number in counts.values()) > 1
