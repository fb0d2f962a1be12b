"""Whether a message reports that something is broken, and whether that is the thing that was being fixed."""

import re
from dataclasses import dataclass
from itertools import groupby

from moodloop.sense.agent.runs import failure_lines
from moodloop.sense.person.facts import MessageFacts, facts_of, fitted_weights, margin
from moodloop.sense.person.phrase_classes import ANGER, as_lines
from moodloop.text.language import Language, languages_of, rated_languages_of
from moodloop.text.own_words import own_words
from moodloop.text.phrases import LETTER, UNSPACED, fold

_ENOUGH = 3_000  # characters
_SAME_PASTE = 0.6  # the share of their error lines that two pastes must have in common
_STEM, _ENDING = 5, 3  # letters
_GAP = "__"
_FAULTS = ("persists", "broken", "absent", "untrue")
_WORDING = (*_FAULTS, *ANGER, "trouble", "again", "negation", "observes", "vague")
_ALL_IS_WELL = ("approval", "praise", "own_fault")
_MOVING_ON = frozenset({"regressed", "praise", "delight", "own_fault"})
_CLAUSE_BREAK = re.compile(r"[,;(，、]|\.\.| [-–—] ")
_TERM = re.compile(rf"[{UNSPACED}]|{LETTER}{{2,}}")
_ATTACHMENT = re.compile(r"\[[^\]]{0,40}\]")
_FOLDERS = re.compile(r"(?<!\S)\S{0,200}/(?=\w)")
_DIGITS = re.compile(r"\d+")
# An exception with the start of its text, or the code of an error.
_ERROR_NAME = re.compile(
    r"\w{1,40}(?:Error|Exception): .{1,30}|(?<![\w.:])(?:[45][0-2]\d|E[A-Z]{4,12}|[A-Z]{1,2}\d{4})(?![\w.:])"
)


@dataclass
class Report:
    persists: bool  # it says "still", or the like
    names: list[list[str]]  # the runs of words that say what is broken; none for a bare "still broken"
    is_aside: bool = False  # it follows a sentence of thanks or praise, and so is likely about the next thing

    def is_about(self, asked: set[str], said: set[str]) -> bool:
        """Whether it is of the thing that the person had asked about, or that the reply spoke of."""
        spoken_of = asked | said
        known = [_is_among(word, spoken_of) for name in self.names for word in name]
        if not known or 2 * sum(known) > len(known):
            return True
        # The "login page" is part of the "login", but the "export button" is not the "login button".
        if self.persists:
            return not self.is_aside and any(_is_among(name[0], spoken_of) for name in self.names)
        return _is_among(self.names[0][0], asked)

    def is_named_in(self, text: str) -> bool:
        terms = set(terms_in(text))
        return any(_is_among(word, terms) for name in self.names for word in name)


def report_in(text: str, reply: str) -> Report | None:
    """What a message says is broken, if anything."""
    said = facts_of(text, reply)
    places = said.places
    kind = next((kind for kind in _FAULTS if kind in places), None)
    if kind is None or margin(said.features, fitted_weights()) <= 0 or (names := _names(said, kind)) is None:
        return None
    if kind == "persists":
        # A feature's value falls with its distance from the start.
        is_over = any(said.features.get(each, 1) < said.features[kind] for each in _ALL_IS_WELL)
        is_aside = places[kind] > 0 and not places.keys().isdisjoint(_ALL_IS_WELL)
        return None if is_over and not names else Report(True, names, is_aside)
    # Without a "still", a fault that is named late, after a change or with a new error is another one.
    is_other = places[kind] > bool(names) or "pasted" in said.features or places.keys() & _MOVING_ON
    return None if is_other else Report(False, names)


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


def _names(said: MessageFacts, kind: str) -> list[list[str]] | None:
    """The runs of telling words in the clause that holds that class of phrase, or None if it only asks or wonders."""
    sentence = _FOLDERS.sub("", _ATTACHMENT.sub("", said.sentences[said.places[kind]]))
    line, languages = as_lines([sentence]), rated_languages_of(sentence, " ".join(said.sentences))
    joints = languages_of(sentence, "orders")[0].pattern("joints", "buts")
    clauses = (f" {clause.strip()}" for part in _CLAUSE_BREAK.split(line) for clause in joints.split(part))
    clause = next((each for each in clauses if any(one.has(kind, each) for one in languages)), line)
    protests = "doubled_marks" in said.features or (kind == "persists" and "why" in said.places)
    wonders = not protests if clause.endswith("?") else any(one.has("doubt", clause) for one in languages)
    if wonders:
        return None
    lead = min((one.pattern(kind).split(clause)[0] for one in languages), key=len, default="")
    words = terms_in(_without_wording(clause, languages))
    runs = groupby(words, lambda word: word == _GAP or any(word in one.common for one in languages))
    names = [list(run) for is_common, run in runs if not is_common]
    # One word after a "still" says how it is broken, and not what is: "it still flickers".
    return [] if kind == "persists" and list(map(len, names)) == [1] and names[0][0] not in lead else names


def _without_wording(clause: str, languages: list[Language]) -> str:
    """The clause with gaps for the words that say that it is broken: the ends of a phrase such as "still ... error"."""
    found = [match[0].split() for one in languages for each in _WORDING for match in one.pattern(each).finditer(clause)]
    ends = {word for words in found for word in words[:1] + words[-1:]}
    for word in sorted(ends.union(*(one.common for one in languages if not one.spaced)), key=len, reverse=True):
        clause = re.sub(rf"(?<![a-zа-я]){re.escape(word)}[a-zа-я]*", f" {_GAP} ", clause)
    return clause


def _is_among(word: str, words: set[str]) -> bool:
    """Whether it is there in some form: "loop" for "looping", or "websocket" for "socket"."""
    if not words.isdisjoint({word, f"{word}s", word.removesuffix("s")}):
        return True
    others = (other for other in words if min(len(word), len(other)) >= _STEM - 1)
    return any(word[:_STEM] in other or (other in word and len(word) - len(other) <= _ENDING) for other in others)


def _pasted_errors(text: str) -> set[str]:
    own = own_words(text).lower().split("\n")
    errors = set()
    for line in failure_lines(text):
        for said in own:  # an error may begin in the middle of the person's own line
            line = line.strip().removeprefix(said)
        if failure_lines(line):
            errors.add(_DIGITS.sub("", line).strip(": "))
    return errors
