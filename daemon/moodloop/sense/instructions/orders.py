"""Standing orders: "always ...", "never ...", "use X, not Y". Those in nearly the same words are one pattern."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from Stemmer import Stemmer

from moodloop.sense.instructions.sentences import Sentence, names_in
from moodloop.store.patterns import PatternKind
from moodloop.store.records import signal_id
from moodloop.text.language import Language
from moodloop.text.phrases import UNSPACED, fold
from moodloop.text.redact import MARK

NOT = "¬"  # among an order's terms, for any negation

_LONGEST = 220
_TRAILING = " .,;:!。！、，-–—\\"
_TERM = re.compile(rf"`\w+`|{NOT}|[{UNSPACED}]|[^\W{UNSPACED}]+")
_NOT_OWN_WORDS = re.compile(rf"…|{re.escape(MARK)}|://|[?？]")
_CODE_OR_MARKUP = re.compile(r"`[^`]+`|(\S*(?:<\S|\]\(|\w\*|\*\w|~~)\S*)|`")
_CODE_OR_SHOUT = re.compile(r"`[^`]*`|\b[A-ZА-Я]{3,}\b|\bDO(?= NOT)")
_REPORTED = re.compile(r"^(?:(?P<adverb>never|always)|not) to(?= )", re.I)  # what is left of "I told you not to …"


class OrderPatterns(NamedTuple):
    pattern: str
    opposite: str  # the pattern of the same words the other way round


def is_order(sentence: Sentence) -> bool:
    """Whether it lays down a rule that can stand alone."""
    point = point_of(sentence)
    if not (point.has("orders") or sentence.has("orders")) or point.has("idioms") or sentence.has("passing"):
        return False
    return stands_alone(sentence)


def stands_alone(sentence: Sentence) -> bool:
    """Whether it is short, whole and no question, and says something without the words around it."""
    point = point_of(sentence)
    if len(point.text) > _LONGEST or _NOT_OWN_WORDS.search(sentence.text):
        return False
    return bool(set(terms_of(point)) - {NOT}) and not _dangles(point)


def order_patterns(sentence: Sentence) -> OrderPatterns:
    """The pattern that it has as an order, and its opposite. A rule is an order without saying so."""
    return patterns_of_terms(terms_of(point_of(sentence)))


def patterns_of_terms(terms: Sequence[str]) -> OrderPatterns:
    opposite: Sequence[str]
    if NOT in terms[-1:]:  # "npm is not used", and languages whose negation comes last
        opposite = terms[:-1]
    elif NOT in terms[1:]:
        negation = terms.index(NOT, 1)
        opposite = [*terms[negation + 1 :], NOT, *terms[:negation]]
    else:
        opposite = terms[1:] if NOT in terms else [NOT, *terms]
    return OrderPatterns(*(PatternKind.STANDING_ORDER.pattern(signal_id(*each)) for each in (terms, opposite)))


def as_rule(sentence: Sentence) -> str:
    """The order without its lead-in, its reasons and its shouting, and with commands and files in backticks."""
    text, language = point_of(sentence).text, sentence.language
    text = _REPORTED.sub(lambda told: told["adverb"] or "do not", text)
    for name in reversed(names_in(text)):
        if not text.startswith("=", name.end):
            text = f"{text[: name.start].removesuffix('@')}`{name.text}`{text[name.end :]}"
    text = _CODE_OR_MARKUP.sub(_as_code, text)
    text = _CODE_OR_SHOUT.sub(lambda word: word[0].lower() if fold(word[0]) in language.common else word[0], text)
    if language.spaced:  # elsewhere a Latin word is a name
        text = text[:1].upper() + text[1:]
    return text + ("。" if re.search(f"[{UNSPACED}]", text) else ".")


def point_of(sentence: Sentence) -> Sentence:
    """The sentence without its lead-in and its reasons."""
    language, start = sentence.language, sentence.opening
    ending = language.pattern("endings", "afterthoughts").search(sentence.folded, start + 1)
    return Sentence(sentence.text[start : ending.start() if ending else None].rstrip(_TRAILING), language)


def _dangles(point: Sentence) -> bool:
    """Whether it has a "this" or an "it" with no name before it to stand for. "This repo" needs none."""
    pointer = point.language.pattern("pointers").search(point.folded)
    if not pointer or point.language.pattern("local").match(point.folded, pointer.start()):
        return False
    return not names_in(point.text[: pointer.end()])


def terms_of(point: Sentence) -> list[str]:
    """Its telling words, stemmed and in order. Negations and conditions tell a great deal."""
    language = point.language
    folded = language.pattern("reminders").sub(" ", point.folded)
    folded = re.sub(r"(?:\W*¬)+", f" {NOT} ", language.pattern("contrasts", "negations").sub(NOT, folded))
    if not language.spaced:
        return _TERM.findall(_common_words(language).sub(" ", folded))
    words = (word for word in _TERM.findall(folded) if word not in language.common or language.has("conditions", word))
    return [str(_stemmer(language.stemmer).stemWord(word.strip("`"))) for word in words]


def _as_code(match: re.Match[str]) -> str:
    if match[1]:
        return "`" + match[1].replace("`", "") + "`"
    return "" if match[0] == "`" else match[0]


@cache
def _stemmer(algorithm: str) -> Stemmer:
    return Stemmer(algorithm, 0)


@cache
def _common_words(language: Language) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(language.common, key=len, reverse=True))))
