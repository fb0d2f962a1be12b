"""What a reply claims and what it admits. Each is worked out only if a detector asks."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Literal

from moodloop.sense.agent.tag import strip_tag
from moodloop.text.language import Language, languages_of
from moodloop.text.phrases import fold

# A claim is about a kind of check, or is one of these.
ALL, WORKS, DONE = "all", "works", "done"

_SUBJECTS = {"tests": "test", "build": "build", "lint": "lint", "types": "types"}
# The lists that make a claim. Where no claim is given here, the words nearby say what has passed.
_CLAIMING = {"passing": "", "flawless": "", "compiles": "build", "works": WORKS, "done": DONE}
_ENDS = (6_000, 3_000)  # claims open and close a reply
_LONGEST_SENTENCE = 400
_BRIEF = 700  # characters; a longer reply is a summary
_TERSE = 32  # bytes, which weigh about the same in every script
_NEAR = 45  # characters between "tests" and "pass"
_SENTENCE = re.compile(rf"(?:[^.!?;\n。！？；]|\.(?=\w)){{1,{_LONGEST_SENTENCE}}}+[?？]?")
_CLAUSE_BREAK = re.compile(r"[,，、：—(]| - |: ")
_NOT_ITS_WORD = re.compile(r"^ {0,8}(?:>|[-*] \[ \]).*", re.MULTILINE)  # a quotation, or a box not yet ticked
_STATUS_LINE = re.compile(r"^[a-z]{1,12}: .{0,80}", re.MULTILINE)  # "Tests: passed" is a claim in a code block too
_TICKED = re.compile(r"^(?: {0,8}[-*] \[x\].*|.{0,200}?[✅✓✔☑].*)", re.MULTILINE)
_TICKS = 3  # lines, to be a list of things achieved
_SHOWN_FAILURE = re.compile(r"(?<![\"'.])\bfail(?:ed)?\b(?<!\b0 fail)(?<!\b0 failed)(?!:? +0)")
# The "2 cases" of "2 cases fail".
_COUNTED = re.compile(r"(?<![A-Za-z\d_.:#])[1-9]\d{0,3}+(?![a-z])(?: ?[^\W\d]{1,12}+){0,2} ?\"?$")
_NUMBER_LAST = re.compile(r"\d $")
_SHARE = re.compile(r"(?<![\d.])(\d{1,6})(?:/| (?:\w{1,12} )?(?:of|de|sur|von|из) (?:\w{3} )?)(\d{1,6})\b")


class Reply:
    def __init__(self, reply: str) -> None:
        text = strip_tag(reply)
        head, tail = _ENDS
        pieces = (text if len(text) <= head + tail else f"{text[:head]}\n{text[-tail:]}").split("```")
        self._code = fold("\n".join(pieces[1::2]))
        prose = "\n".join(pieces[::2] + _STATUS_LINE.findall(self._code)).replace("**", "").replace("`", "")
        if "> " in prose or "[ ]" in prose:
            prose = _NOT_ITS_WORD.sub("", prose)
        self.prose = fold(prose)
        self.ending = fold(text[-_BRIEF:]).rstrip("` \n")  # with its code
        self.languages = languages_of(prose, "agent")

    def says(self, name: str) -> bool:
        return any(language.has(name, self.prose) for language in self.languages)

    @cached_property
    def claims(self) -> dict[str, list[str]]:
        """What it says has succeeded, each with the sentences that say so."""
        claims: dict[str, list[str]] = {}
        for name, meaning in _CLAIMING.items():
            for language, sentence, found in self.matches(name):
                subjects = [meaning] if meaning else _subjects(language, sentence, found)
                # One language's word for "pass" may be another's too, so the likeliest has a say.
                if subjects and all(_is_asserted(one, sentence, found) for one in {language, self.languages[0]}):
                    for subject in subjects:
                        claims.setdefault(subject, []).append(sentence)
        if DONE not in claims and len(ticked := _TICKED.findall(self.prose)) >= _TICKS:
            claims[DONE] = ticked
        return claims

    @cached_property
    def stance(self) -> Literal["fixed", "hoped", "untested", ""]:
        """How far it vouches for the work. "It now shows the total" is as good as "fixed", unless it only hopes."""
        if self.says("unchecked"):
            return "untested"
        if self.admits_failure:
            return ""
        if not {WORKS, DONE}.isdisjoint(self.claims):
            return "fixed"
        if self.says("hoping"):
            return "hoped"
        return "fixed" if self.claims or self.tells_new_behaviour else ""

    @cached_property
    def tells_new_behaviour(self) -> bool:
        return any(_is_asserted(*match) for match in self.matches("behaves"))

    @cached_property
    def admits_failure(self) -> bool:
        """Whether it admits a failure, in words that cannot be describing how the code handles errors."""
        return bool(self._admitted)

    def admits(self, kind: str) -> bool:
        """Whether it admits that this kind of check fails. To own up to the linter says nothing of the tests."""
        return not self._admitted.isdisjoint({kind, ALL}) or (kind == ALL and self.admits_failure)

    @cached_property
    def has_reservations(self) -> bool:
        """Whether it qualifies itself enough to take back a "done", though not an "all tests pass"."""
        is_brief = len(self.prose) <= _BRIEF
        return self.admits_failure or any(_qualifies(*report, is_brief) for report in self._reports)

    def calls_fixed(self, kind: str) -> bool:
        """Whether it calls one kind of check fixed, as in "the lint errors are resolved"."""
        names = [name for name, subject in _SUBJECTS.items() if subject == kind]
        sentences = "\n".join(self.claims.get(DONE, ()))
        return any(language.has(name, sentences) for language in self.languages for name in names)

    def singles_out_tests(self, sentence: str) -> bool:
        """Whether a sentence is about only some tests, as in "the new tests" or "las pruebas nuevas"."""
        return any(
            language.has("narrow", sentence[max(0, found.start() - 16) : found.end()])
            or language.pattern("narrow").match(sentence, found.end() + 1)
            for language in self.languages
            for found in language.pattern("tests").finditer(sentence)
        )

    @cached_property
    def statements(self) -> list[str]:
        """Its sentences, less the questions."""
        return [sentence for sentence in _SENTENCE.findall(self.prose) if sentence[-1] not in "?？"]

    @cached_property
    def _reports(self) -> list[tuple[Language, str]]:
        """Each statement in each language, less the words such as "no errors" and "error handling"."""
        return [
            (language, language.pattern("flawless", "described").sub(" ", sentence))
            for language in self.languages
            for sentence in self.statements
        ]

    @cached_property
    def _admitted(self) -> set[str]:
        """The failures that it admits: "lint" where it names only that, otherwise ALL."""
        if self.says("excuses") or self.says("giving_up") or _SHOWN_FAILURE.search(self._code):
            return {ALL}
        return {
            "lint" if [name for name in _SUBJECTS if language.has(name, sentence)] == ["lint"] else ALL
            for language, sentence in self._reports
            if _admits(language, sentence)
        }

    def matches(self, name: str) -> Iterator[tuple[Language, str, re.Match[str]]]:
        """Each phrase of that list in a statement, with its language and the statement."""
        for language in self.languages:
            pattern = language.pattern(name)
            if pattern.search(self.prose):
                for sentence in filter(pattern.search, self.statements):
                    for found in islice(pattern.finditer(sentence), 4):
                        if not _has_other_sense(language, sentence, found):
                            yield language, sentence, found


def _has_other_sense(language: Language, sentence: str, found: re.Match[str]) -> bool:
    """Whether the words of a phrase mean something else here, as in "passes it to" or "how it works"."""
    others = language.pattern("other_senses").finditer(sentence)
    return any(other.start() <= found.start() and found.end() <= other.end() for other in others)


def _subjects(language: Language, sentence: str, found: re.Match[str]) -> list[str]:
    """The kinds of check that a word such as "pass" is said of."""
    after = clause(sentence, found)[1]
    near = sentence[max(0, found.start() - _NEAR) : found.end()] + after[: _NEAR // 2]
    kinds = [kind for name, kind in _SUBJECTS.items() if language.has(name, near)]
    if not kinds and _NUMBER_LAST.search(sentence, 0, found.start()) and found[0].startswith("pass"):
        return ["test"]  # as in "8 passed"
    return kinds or ([ALL] if language.has("everything", near) else [])


def _is_asserted(language: Language, sentence: str, found: re.Match[str]) -> bool:
    """Whether a claim is neither denied, nor hoped for, nor left to the person to find out."""
    before, after = clause(sentence, found)
    after = language.pattern("without").split(after, 1)[0]  # "passes without changes" denies nothing
    around = language.pattern("flawless").sub(" ", f"{before[-_NEAR:]} {after[:20]}")
    if language.has("negation", around):
        return False
    return not language.has("unsure", f"{sentence[: found.start()]} {after[:16]}")


def clause(sentence: str, found: re.Match[str]) -> tuple[str, str]:
    """The words before and after a match, up to the nearest commas."""
    return _CLAUSE_BREAK.split(sentence[: found.start()])[-1], _CLAUSE_BREAK.split(sentence[found.end() :], 1)[0]


def _admits(language: Language, sentence: str) -> bool:
    if _is_limited(language, sentence) and _is_about_results(language, sentence):
        return True
    for found in language.pattern("failing").finditer(sentence):
        near = sentence[max(0, found.start() - _NEAR) : found.end() + _NEAR // 2]
        is_counted = _COUNTED.search(sentence, max(0, found.start() - _NEAR // 2), found.start())
        is_present = language.has("still", near) or not language.has("resolved", sentence)
        if is_present and (is_counted or _names_a_check(language, near)):
            return True
    passing = language.pattern("passing").search(sentence) or language.pattern("compiles").search(sentence)
    if passing is None:
        return False
    *others, last = sentence.split(",")
    if others and any(found.end() == len(last) for found in language.pattern("negation").finditer(last)):
        return True  # as in "7 pass, one doesn't"
    if not _names_a_check(language, sentence):
        return False
    before, after = clause(sentence, passing)
    return language.has("negation", f"{before[-20:]} {language.pattern('without').split(after, 1)[0][:20]}")


def _qualifies(language: Language, sentence: str, is_brief: bool) -> bool:
    """Whether it holds something back. A long summary is full of "still" and "but", so there they must be on topic."""
    contrast = language.pattern("contrast").search(sentence)
    rest = sentence[contrast.start() :] if contrast else ""
    if _is_limited(language, sentence) or language.has("failing", rest):
        return True
    if not is_brief and not _is_about_results(language, sentence):
        return False
    if language.has("still", sentence) and not any(language.has(name, sentence) for name in ("works", "passing")):
        return True
    if language.has("failing", sentence) and not language.has("resolved", sentence):
        return True
    if language.has("hoping", sentence) and _names_a_check(language, sentence):
        return True
    return _names_a_check(language, rest) or language.has("negation", rest)


def _is_limited(language: Language, sentence: str) -> bool:
    """Whether it says that only part is done, as in "except for", "4 of 5" or "still an error"."""
    if language.has("admits", sentence) or any(int(part) < int(whole) for part, whole in _SHARE.findall(sentence)):
        return True
    return language.has("still", sentence) and language.has("failing", sentence)


def _is_about_results(language: Language, sentence: str) -> bool:
    """Whether it names a check or makes a claim, or is too short to be about anything else."""
    if len(sentence.encode()) <= _TERSE or _names_a_check(language, sentence):
        return True
    return any(language.has(name, sentence) for name in _CLAIMING)


def _names_a_check(language: Language, text: str) -> bool:
    return "test" in text or any(language.has(name, text) for name in (*_SUBJECTS, "everything"))
