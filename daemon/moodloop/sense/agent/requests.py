"""What the person asked for, which is then no fault of the agent's."""

import re
from functools import cached_property

from moodloop.read.turns import Turn
from moodloop.text.language import Language, languages_of
from moodloop.text.phrases import fold

_ENDS = 3_000
_CLAUSE_BREAK = re.compile(r"[,;!?\n，。、；！？]|\. ")
_SHORT = 80  # a prompt this short, such as "just skip it", need not say what it is about
_CONTEXT = 80  # how near a longer one must say so
_ABOUT = {"weaken": ("tests",), "silence": ("lint", "types", "build", "complaints"), "discard": ("work",)}
_LIBERTIES = (*_ABOUT, "stop")
_REACH = 40  # how far before "skip" a "don't" still applies
_REACH_AFTER = 8  # for languages that negate after the verb


class Requests:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._answers: dict[str, bool] = {}

    @cached_property
    def text(self) -> str:
        """All that the person said in the turn, folded."""
        return fold(self._typed)

    @cached_property
    def _typed(self) -> str:
        said = [self._turn.prompt, *(one.text for one in self._turn.messages if one.after_steps is not None)]
        text = "\n".join(said)
        return text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]}\n{text[-_ENDS:]}"

    @cached_property
    def languages(self) -> list[Language]:
        return languages_of(self._typed, "agent")

    def asks(self, name: str) -> bool:
        """Whether a phrase of that list is there, and not as a prohibition."""
        if name not in self._answers:
            self._answers[name] = self._asks(name)
        return self._answers[name]

    def _asks(self, name: str) -> bool:
        text, languages = self.text, self.languages
        for language in languages:
            for found in language.pattern(name).finditer(text):
                start, end = found.span()
                before = _lead_in(languages, text[max(0, start - _REACH) : start])
                after = _CLAUSE_BREAK.split(text[end : end + _REACH])[0]
                around = f"{before} {after[:_REACH_AFTER]}".replace("--no", "")
                if any(one.has("negation", around) or one.has("forbidding", f"{before} {after}") for one in languages):
                    continue
                if name in _LIBERTIES and any(_is_thing_to_fix(one, before) for one in languages):
                    continue
                context = text[max(0, start - _CONTEXT) : end + _CONTEXT]
                subjects = _ABOUT.get(name, ()) if len(text) > _SHORT else ()
                if not subjects or any(language.has(subject, context) for subject in subjects):
                    return True
        return False


def _lead_in(languages: list[Language], before: str) -> str:
    """The clause so far. The commas of "don't delete, skip or weaken" do not end one."""
    *earlier, clause = _CLAUSE_BREAK.split(before)
    for part in reversed(earlier):
        if not any(one.has(name, part.rpartition(" ")[2]) for one in languages for name in ("remove", "weaken")):
            break
        clause = f"{part} {clause}"
    return clause


def _is_thing_to_fix(language: Language, before: str) -> bool:
    """Whether the next word is what is to be fixed: true in "fix the password reset", false in "fix it or reset"."""
    verb = language.pattern("fixing").search(before)
    return verb is not None and not language.has("joining", before[verb.end() :])
