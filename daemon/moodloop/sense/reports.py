"""Whether a message reports that something is broken, and whether that is the thing that was being fixed."""

import re
from dataclasses import dataclass

from moodloop.sense.agent.runs import failure_lines
from moodloop.sense.person.facts import MessageFacts, facts_of, fitted_weights, margin
from moodloop.sense.person.phrase_classes import ANGER, as_lines
from moodloop.text.language import languages_of, rated_languages_of
from moodloop.text.own_words import own_words
from moodloop.text.phrases import LETTER, UNSPACED, fold

_OPENING = 2  # sentences
_ENOUGH = 3_000  # characters
_SAME_PASTE = 0.6  # the share of their error lines that two pastes must have in common
_STEM = 5  # letters
_FAULTS = ("persists", "broken", "absent", "untrue")
_WORDING = (*_FAULTS, *ANGER, "trouble", "again", "observes", "vague")
_ALL_IS_WELL = ("approval", "praise", "own_fault")
_MOVING_ON = frozenset({"regressed", "praise", "delight", "own_fault"})
_CLAUSE_BREAK = re.compile(r"[,;:(，、]|\.\.| [-–—] ")
_TERM = re.compile(rf"[{UNSPACED}]|{LETTER}{{2,}}")
_DIGITS = re.compile(r"\d+")
# An exception with the start of its text, or the code of an error.
_ERROR_NAME = re.compile(r"\w{1,40}(?:Error|Exception): .{1,30}|(?<![\w.:])(?:[45][0-2]\d|E[A-Z]{4,12})(?![\w.:])")


@dataclass
class Report:
    persists: bool  # it says "still", or the like
    subject: list[str]  # the words for what is broken; none for a bare "still broken"

    def is_about(self, asked: set[str], said: set[str]) -> bool:
        """Whether it is of the thing that the person had asked about, or that the reply spoke of."""
        known = [_is_among(term, asked | said) for term in self.subject]
        # The "login page" is part of the "login", but the "export button" is not the "login button".
        if not known or 2 * sum(known) > len(known) or _is_among(self.subject[0], asked):
            return True
        return self.persists and (known[0] or any(_is_among(term, asked) for term in self.subject[2:]))

    def is_named_in(self, text: str) -> bool:
        return any(_is_among(term, set(terms_in(text))) for term in self.subject)


def report_in(text: str, reply: str) -> Report | None:
    """What a message says is broken, if anything."""
    said = facts_of(text, reply)
    places = said.places
    name = next((name for name in _FAULTS if name in places), None)
    if name is None or margin(said.features, fitted_weights()) <= 0 or (subject := _subject(said, name)) is None:
        return None
    if name == "persists":
        is_over = any(said.features.get(each, 1) < said.features[name] for each in _ALL_IS_WELL)  # said later
        return None if is_over and not subject else Report(True, subject)
    # Without a "still", a fault that is named late, after a change or with a new error is another one.
    is_other = places[name] >= _OPENING or "pasted" in said.features or places.keys() & _MOVING_ON
    return None if is_other else Report(False, subject)


def is_problem(text: str) -> bool:
    return not facts_of(text, "").places.keys().isdisjoint({*_FAULTS, "regressed", "wrong", "looks", "trouble"})


def shows_again(text: str, before: str) -> bool:
    """Whether a message pastes the error that an earlier one pasted or named."""
    own = own_words(text)
    if own == text.strip():
        return False
    now, then = _pasted_errors(text), _pasted_errors(before)
    if now and len(now & then) >= _SAME_PASTE * len(now | then):
        return True
    names = [name.strip() for name in _ERROR_NAME.findall(text[-_ENOUGH:]) if name not in own]
    return bool(names) and names[-1] in before


def terms_in(text: str) -> list[str]:
    return _TERM.findall(fold(text[:_ENOUGH]))


def _subject(said: MessageFacts, name: str) -> list[str] | None:
    """The telling words of the clause that holds that class of phrase, or None if it only asks."""
    sentence = said.sentences[said.places[name]]
    line, languages = as_lines([sentence]), rated_languages_of(sentence, " ".join(said.sentences))
    joints = languages_of(sentence, "orders")[0].pattern("joints", "buts")
    clauses = (f" {clause.strip()}" for part in _CLAUSE_BREAK.split(line) for clause in joints.split(part))
    clause = next((each for each in clauses if any(one.has(name, each) for one in languages)), line)
    protests = "doubled_marks" in said.features or (name == "persists" and "why" in said.places)
    if clause.endswith("?") and not protests:
        return None
    lead = min((one.pattern(name).split(clause)[0] for one in languages), key=len, default="")
    # The ends of a phrase such as "still ... error" say that it is broken, and what is between them says what.
    found = [match[0].split() for one in languages for each in _WORDING for match in one.pattern(each).finditer(clause)]
    for word in sorted({word for words in found for word in words[:1] + words[-1:]}, key=len, reverse=True):
        clause = re.sub(rf"(?<![a-zа-я]){re.escape(word)}[a-zа-я]*", " ", clause)
    for one in languages:
        clause = one.pattern("negation").sub(" ", clause)
        for word in () if one.spaced else sorted(one.common, key=len, reverse=True):
            clause = clause.replace(word, " ")
    terms = [term for term in terms_in(clause) if not any(term in one.common for one in languages)]
    # One word after a "still" says how it is broken, and not what is: "it still flickers".
    return [] if name == "persists" and len(terms) == 1 and terms[0] not in lead else terms


def _is_among(term: str, terms: set[str]) -> bool:
    """Whether it is there in some form: "loop" for "looping", or "websocket" for "socket"."""
    if not terms.isdisjoint({term, f"{term}s", term.removesuffix("s")}):
        return True
    others = (other for other in terms if min(len(term), len(other)) >= _STEM - 1)
    return any(term[:_STEM] in other or other in term for other in others)


def _pasted_errors(text: str) -> set[str]:
    own = own_words(text).lower().split("\n")
    errors = set()
    for line in failure_lines(text):
        for said in own:  # an error may begin in the middle of the person's own line
            line = line.strip().removeprefix(said)
        if failure_lines(line):
            errors.add(_DIGITS.sub("", line).strip(": "))
    return errors
