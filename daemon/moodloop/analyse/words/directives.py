"""Finds the part of a sentence that says how to work."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

from moodloop.analyse.words.gist import Gist, gist_of
from moodloop.analyse.words.remarks import Sentence
from moodloop.sense.instructions.language import Language

TRAILING = " .,;:!?。！？、，-–—\\"

_MOST_TERMS = 16
_NEAR = 40  # characters
_BUG_REPORT_CAUSES = (None, "other", "repeated_failure")


class Force(IntEnum):
    COMPLAINT = 1  # says that something was wrong, but not what to do
    ASIDE = 2  # a means or a follow-up, attached to a request for something else
    DIRECTION = 3  # says how to do something
    STANDING = 4  # and that it holds from now on, or was said before


@dataclass(eq=False)
class Directive:
    sentence: Sentence
    text: str
    force: Force
    gist: Gist


Span = tuple[int, int, Force]


def directives_in(sentence: Sentence) -> Iterator[Directive]:
    standing = sentence.has("standing", "reminders")
    spans = [*_orders(sentence, Force.STANDING if standing else Force.DIRECTION)]
    if standing:
        spans += _embedded(sentence, spans)
    spans = spans or [*_asides(sentence)] or [*_complaint(sentence)]
    if not spans or _is_specification(sentence) or (not standing and (sentence.has("passing") or _is_design(sentence))):
        return
    for start, end, force in spans:
        text = sentence.text[start:end].rstrip(TRAILING)
        gist = sentence.gist if text == sentence.text.rstrip(TRAILING) else gist_of(text, sentence.language)
        if force == Force.COMPLAINT:  # "you put it in the controller" names what is not wanted
            gist = replace(gist, wanted=frozenset(), unwanted=frozenset())
        elif sentence.has("objections") and not gist.unwanted:  # "remove the trailer" does not ask for a trailer
            gist = replace(gist, wanted=gist.wanted - gist.topical)
        if len(gist.terms) <= _MOST_TERMS and _says_enough(gist, force):
            yield Directive(sentence, text, force, gist)


def request_about(sentence: Sentence, term: str) -> Directive | None:
    """The clause that asks for a thing, plainly or as a rider. Only coming back again and again makes that a rule."""
    language, folded = sentence.language, sentence.folded
    for start, clause in language.clauses(folded):
        if term in gist_of(sentence.text[start : start + len(clause)], language).terms:
            rides = start > 0 and language.has(clause, "riders")
            if rides or language.has(clause, "requests"):
                contrasted = language.pattern("negations").match(folded[start + len(clause) :].lstrip(" ,"))
                end = _ending(sentence, start) if contrasted else start + len(clause)
                text = sentence.text[start:end].rstrip(TRAILING + ")" * ("(" not in sentence.text[start:end]))
                return Directive(sentence, text, Force.ASIDE, gist_of(text, language))
    return None


def _is_specification(sentence: Sentence) -> bool:
    return sentence.has("specifications") and sentence.has("product") and not sentence.has("craft", "practice")


def _is_design(sentence: Sentence) -> bool:
    return sentence.has("product") and not sentence.has("choices", "practice", "omissions", "reproaches")


def _says_enough(gist: Gist, force: Force) -> bool:
    """The words of everyday requests make a rule only together with an "always" or a "never"."""
    if force == Force.COMPLAINT:
        return len(gist.terms) > 1
    return bool(gist.topical) or (force == Force.STANDING and len(gist.terms) > 1)


def _orders(sentence: Sentence, force: Force) -> Iterator[Span]:
    language, folded = sentence.language, sentence.folded
    clauses = language.clauses(folded)
    is_question = _is_question(sentence)
    done = 0
    for number, (start, clause) in enumerate(clauses):
        if start < done:
            continue
        orders = (not is_question and _directs(sentence, start, clause)) or language.has(
            clause, "omissions", "reproaches"
        )
        if orders and not language.has(clause, "idioms"):
            end = _ending(sentence, start)
            if number and clauses[number - 1][0] >= done and _leads_in(clauses[number - 1][1], clause, language):
                start = clauses[number - 1][0]
            done = end
            yield start, end, force


def _is_question(sentence: Sentence) -> bool:
    return sentence.folded.endswith(("?", "？")) and sentence.has("questions")


def _directs(sentence: Sentence, start: int, clause: str) -> bool:
    language = sentence.language
    if language.has(clause, "standing", "reminders", "directions"):
        return True
    if language.pattern("directions").match(sentence.folded[start:]):  # "after X, run Y" spans two clauses
        return True
    contrast = language.pattern("contrasts").search(sentence.folded, start)
    if (contrast and contrast.start() <= start + len(clause)) or language.has(clause, "wishes"):
        return not sentence.has("product") and (bool(contrast) or sentence.has("practice", "craft"))
    return False


def _ending(sentence: Sentence, start: int) -> int:
    ending = sentence.language.pattern("endings").search(sentence.folded, start + 1)
    return ending.start() if ending else len(sentence.folded)


def _leads_in(previous: str, clause: str, language: Language) -> bool:
    """A clause needs the one before it in "before you push, ..." and in "run X and make sure it passes"."""
    conditions = language.pattern("conditions")
    conditional = conditions.match(previous) or (not language.spaced and conditions.search(previous))
    return bool(conditional) or (language.has(clause, "pointers") and not language.has(previous, "idioms"))


def _embedded(sentence: Sentence, spans: list[Span]) -> Iterator[Span]:
    """The rule at the end of "and note in the skill that we only ship on Mondays"."""
    for policy in sentence.language.pattern("policies").finditer(sentence.folded):
        if any(start + _NEAR < policy.start() < end for start, end, _ in spans):
            near = sentence.language.pattern("conditions").search(
                sentence.folded, policy.start() - _NEAR, policy.start()
            )
            yield (near or policy).start(), _ending(sentence, policy.start()), Force.STANDING


def _asides(sentence: Sentence) -> Iterator[Span]:
    language, folded = sentence.language, sentence.folded
    asides = list(language.pattern("asides").finditer(folded))
    if not asides or sentence.has("product") or _is_question(sentence):
        return
    for aside in asides:
        for start, clause in language.clauses(folded[aside.end() :])[:1]:
            yield aside.start(), min(aside.end() + start + len(clause), _ending(sentence, aside.end())), Force.ASIDE


def _complaint(sentence: Sentence) -> Iterator[Span]:
    """One about the agent's conduct, as opposed to a bug report or a wish for the product."""
    causes = {remark.complaint.cause for remark in sentence.remarks if remark.complaint}
    if causes and (causes.difference(_BUG_REPORT_CAUSES) or sentence.has("blame")) and not sentence.has("product"):
        for start, clause in sentence.language.clauses(sentence.folded)[:1]:
            if not sentence.language.has(clause, "idioms"):
                yield start, len(sentence.folded), Force.COMPLAINT
