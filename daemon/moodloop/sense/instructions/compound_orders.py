"""Takes apart an instruction that says several things at once, such as "Use pnpm, not Yarn/npm/Bun"."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations

from moodloop.sense.instructions.orders import NOT, OrderPatterns, order_patterns, patterns_of_terms, point_of, terms_of
from moodloop.sense.instructions.sentences import Sentence

Terms = tuple[str, ...]

_EMPHASIS = re.compile(r"(`[^`]*`)|(?<!\w)[*_]+|[*_]+(?!\w)")
_CODE_OR_PATH = r"`[^`]*`|(?<!\S)(?:[.~/]|(?:docs?|src|tests?|lib)/)\S*/?\w|(?<!\S)[\w/-]+(?:\.\w+|/(?!\S))"
_BREAK = re.compile(rf"{_CODE_OR_PATH}|(?P<list>[,/、&|])|(?P<stop>[;:()–—→]| -+ )")
_LONGEST_ITEM = 3  # terms; anything longer is a clause of its own
_MOST_PARTS = 6
_MOST_NAMED_AT_ONCE = 3


def order_patterns_in(sentences: Sequence[Sentence]) -> set[OrderPatterns]:
    """Every standing order that is part of these sentences, however many of a list's items it names."""
    plain = [Sentence(_EMPHASIS.sub(r"\1", sentence.text), sentence.language) for sentence in sentences]
    found = {order_patterns(sentence) for sentence in (*sentences, *plain)}
    points = [point for point in map(point_of, plain) if not point.has("conditions")]  # a part would lose its condition
    parts = list(dict.fromkeys(part for point in points for part in _parts(point)))
    wanted = [terms for is_wanted, terms in parts if is_wanted][:_MOST_PARTS]
    unwanted = [terms for is_wanted, terms in parts if not is_wanted]
    lists: list[tuple[Terms, ...]] = [(terms,) for terms in unwanted]
    lists += [some for size in range(2, _MOST_NAMED_AT_ONCE + 1) for some in permutations(unwanted[:_MOST_PARTS], size)]
    refusals = [(NOT, *(term for item in items for term in item)) for items in lists]
    pairs = [order for one in wanted for refusal in refusals for order in (one + refusal, refusal + one)]
    return found | {patterns_of_terms(terms) for terms in (*wanted, *refusals, *pairs)}


def _parts(point: Sentence) -> Iterator[tuple[bool, Terms]]:
    """Each thing that it names, and whether that is wanted."""
    first: Terms | None = None  # of the list of unwanted things that is under way
    for separator, piece in _pieces(point):
        terms = tuple(terms_of(piece))
        opening = "".join(piece.folded.split()[:1])
        goes_on = separator == "or" or (separator == "list" and opening not in point.language.common)
        if NOT in terms:
            before, after = terms[: terms.index(NOT)], terms[terms.index(NOT) + 1 :]
            if before:
                yield bool(after), before  # "npm is banned" has nothing after it
            if after:
                yield False, after
            first = after if after or not before else None
        elif not terms:
            continue
        elif first == () or (first and goes_on and len(terms) <= _LONGEST_ITEM):
            first = first or terms
            yield False, terms
            yield False, first[: -len(terms)] + terms  # "never commit keys or tokens"
        else:
            first = None
            yield True, terms


def _pieces(point: Sentence) -> Iterator[tuple[str, Sentence]]:
    """What stands between its commas, slashes and the like, each with the kind of separator before it.

    Only a list of unwanted things is cut at "or" and at slashes: "tabs or spaces" asks for neither.
    """
    negation = point.language.pattern("contrasts", "negations").search(point.folded)
    listing = negation.start() if negation else len(point.text)
    cuts = [(*found.span(), "or") for found in point.language.pattern("alternatives").finditer(point.folded, listing)]
    for found in _BREAK.finditer(point.folded):
        if found.lastgroup and (found[0] != "/" or found.start() > listing):
            cuts.append((*found.span(), found.lastgroup))
    position, separator = 0, "stop"
    for start, end, kind in [*sorted(cuts), (len(point.text), 0, "")]:
        yield separator, Sentence(point.text[position:start], point.language)
        position, separator = end, kind
