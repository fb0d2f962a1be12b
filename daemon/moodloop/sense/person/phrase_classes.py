"""The classes of phrase under [person] in every language, what each says about a complaint, and finding them."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from moodloop.text.language import Language, plain_words, rated_languages_of
from moodloop.text.phrases import fold, respell

_SENTENCE_END = re.compile(r"[.!?。！？](?:(?<=[.!?])(?=\s)|(?<!\.)(?![!?！？\x00-\x7f]))")
_LIST_MARK = re.compile(r"^(?:[-*•#]+|\d{1,2}[.)])")
_ADDRESS_SIGN = re.compile(r"[/\\@_.](?:(?<!\.)|(?<=[a-z]\.)[a-z]{1,4}\b)")
_ASCII_RUN = re.compile(r"[#-+\--9:=@-~]+(?<![.:])")
_BEFORE_A_WORD = re.compile(r"[(,.;:!?§—](?=[a-zа-я])")
_SEEN = re.compile(r"\S")


class Reason(NamedTuple):
    cause: str
    summary: str


# The most telling class comes first: a complaint takes its cause and summary from the first one that it holds.
REASONS = {
    "untrue": Reason("false_claim", "Disputes what the agent claimed"),
    "unasked": Reason("scope_creep", "Objects to work that was not asked for"),
    "damaged": Reason("destructive", "Says the agent removed or broke something"),
    "told": Reason("ignored_instruction", "Points to an instruction that was already given"),
    "persists": Reason("repeated_failure", "Says the problem is still there"),
    "meant": Reason("misunderstood", "Says the request was misunderstood"),
    "omitted": Reason("incomplete", "Says part of the job was left out"),
    "looks": Reason("wrong_format", "Objects to the form or look of the result"),
    "regressed": Reason("other", "Reports a fault that came with the change"),
    "broken": Reason("other", "Reports that the result does not work"),
    "absent": Reason("incomplete", "Cannot find something that should be there"),
    "instead": Reason("preference", "Wants it done another way"),
    "wrong": Reason("misunderstood", "Says the result is wrong"),
    "why_you": Reason("preference", "Challenges what the agent did"),
    "undo": Reason("preference", "Wants the change taken back"),
    "forbid": Reason("preference", "Tells the agent not to do something"),
    "dislike": Reason("preference", "Dislikes the result"),
    "already": Reason("misunderstood", "Says the agent misread the situation"),
    "rejection": Reason("preference", "Rejects what the agent did"),
    "halt": Reason("preference", "Stops the agent"),
    "doubt": Reason("preference", "Doubts the agent's approach"),
    "accuses": Reason("other", "Objects to what the agent did"),
}
ANGER = ("swearing", "exasperated", "sarcasm")
# Too common to name a cause, but they tip the balance.
HINTS = ("observes", "should", "again", "why", "contrast", "caveat", "negation", "trouble")
GOODWILL = ("praise", "delight", "approval", "task", "own_fault")

CLASSES = (*REASONS, *ANGER, *HINTS, *GOODWILL)

# In a sentence that orders something new ("write a test that fails") or owns a mistake, these are not about the work.
_DESCRIPTIVE = frozenset(
    {"broken", "absent", "regressed", "looks", "wrong", "forbid", "dislike", "already", "undo", *HINTS}
)
# These count even inside a harmless phrase ("no, go ahead").
_UNMISTAKABLE = frozenset({"approval", "task", "own_fault"})


def reason_for(classes: Collection[str]) -> Reason:
    return next((REASONS[name] for name in REASONS if name in classes), Reason("other", "Is unhappy with the result"))


def sentences(words: str) -> list[str]:
    """The sentences to rate. Unlike `split_sentences`, it keeps one without letters, such as "???" or an emoji."""
    return [sentence for part in _SENTENCE_END.sub("\\g<0>\n", words).split("\n") if (sentence := part.strip())]


def as_lines(said: Iterable[str]) -> str:
    """Sentences in the layout that the phrases are written for: one a line, folded, with `§` for a path."""
    text = respell(fold(unicodedata.normalize("NFKC", "\n".join(said).replace("…", "§"))))
    text = text.replace("、", ",").replace("。", ".")
    return "\n".join(map(_plain_line, text.split("\n")))


def _plain_line(line: str) -> str:
    line = _LIST_MARK.sub("", line).replace("*", "")
    if _ADDRESS_SIGN.search(line):
        line = _ASCII_RUN.sub(lambda run: "§" if _ADDRESS_SIGN.search(run[0]) else run[0], line)
    words = _BEFORE_A_WORD.sub(r"\g<0> ", line).split()
    return " " + " ".join(map(_typos().get, words, words))


@cache
def _typos() -> dict[str, str]:
    """The words that matter most, by each way to mistype them with two letters changing places."""
    return {
        word[:at] + word[at + 1] + word[at] + word[at + 2 :]: word
        for word in sorted(plain_words("detect", "mistyped"))
        for at in range(1, len(word) - 1)
    }


def classes_in(text: str, languages: Collection[Language], *, offered: bool) -> dict[str, int]:
    """For each class of phrase in a text from `as_lines`, where it first occurs.

    `offered` says that the agent had offered to do something, so that a "no" only declines.
    """
    found: dict[str, int] = {}
    blaming = text
    for language in languages:  # "I misunderstood" blames nobody else, in whichever related language it is read
        blaming = language.pattern("own_fault").sub(_hide, blaming)
    for language in languages:
        meant = language.pattern("harmless").sub(_hide, blaming)  # "no problem" holds no objection
        if offered:
            meant = language.pattern("declines").sub(_hide, meant)
        reported = meant
        for aside in ("specifies", "own_fault"):
            reported = _without_sentences(reported, language.pattern(aside).finditer(text))
        for name in CLASSES:
            part = text if name in _UNMISTAKABLE else reported if name in _DESCRIPTIVE else meant
            if match := language.pattern(name).search(part):
                found[name] = min(match.start(), found.get(name, len(text)))
    return found


def says(name: str, words: str) -> bool:
    """Whether a short text holds a phrase of one class."""
    text, languages = _lines_and_languages(words)
    return any(language.has(name, text) for language in languages)


def is_phrase(name: str, words: str) -> bool:
    """Whether a few words are, as a whole, a phrase of one class."""
    text, languages = _lines_and_languages(words.rstrip(".!。"))
    return any(language.pattern(name).fullmatch(text, 0 if language.spaced else 1) for language in languages)


@lru_cache(maxsize=16)  # several things are asked about the same reply
def _lines_and_languages(words: str) -> tuple[str, list[Language]]:
    return as_lines(sentences(words)), rated_languages_of(words)


def _hide(match: re.Match[str]) -> str:
    return _SEEN.sub("§", match[0])


def _without_sentences(text: str, matches: Iterable[re.Match[str]]) -> str:
    numbers = {match.string.count("\n", 0, match.start()) for match in matches}
    if not numbers:
        return text
    return "\n".join("§" * len(line) if number in numbers else line for number, line in enumerate(text.split("\n")))
