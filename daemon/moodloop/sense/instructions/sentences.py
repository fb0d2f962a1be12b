"""Cuts what a person wrote into sentences, and finds the names and the negations in them."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Literal, NamedTuple

from moodloop.text.formatting import one_line
from moodloop.text.language import Language, languages, languages_of
from moodloop.text.phrases import LETTER, START, UNSPACED, fold

_CODE_SPAN = r"`[^`\n]{1,120}`"
_CODE = re.compile(r"`[^`]*`")
_BREAK = re.compile(
    rf"{_CODE_SPAN}|\b(?:e\.g|i\.e|etc|vs|z\.B)\.|(?P<end>\n|(?:(?<=[^\s.])\.++|[!?]++)(?= )|[。！？]+|\.\.(?=[^\W\d]))"
)

# Programs whose next word is a task of one project. Those that are also English words need a verb before them.
_RUNNERS = "npm|npx|pnpm|yarn|bunx?|deno|uvx?|poetry|pdm|tox|nox|cargo|mise|rake|composer|dotnet|mvn|gradlew?|bazel|nx"
_WORDLIKE_RUNNERS = "make|just|task|go|mix|bundle"
# These are the same in every project.
_PROGRAMS = "git|gh|docker|kubectl|terraform"
_NOT_A_TASK = (
    "cli|not|and|or|for|to|in|on|instead|rather|over|with|is|as|at|only|here|please|when|from|the|sure|it|a|an|again|"
    "always|never|before|after|because|no|en|y|e|et|pas|au|para|pour|nicht|statt|und|em|ao|plutot|but|so|if|this"
)
_TASK = rf" (?:run |exec )?(?!(?:{_NOT_A_TASK})\b)[a-z][a-z0-9:_-]*+(?!{LETTER})(?: --?[A-Za-z][a-z=-]*+)*+"
_PART = r"[A-Za-z0-9_.*-]"
_EXTENSIONS = (
    "mdc?|txt|rst|json[cl]?|ya?ml|toml|lock|ini|cfg|sh|sql|proto|[cm]?[jt]sx?|py|go|rs|rb|php|java|kts?|cs|s?css|"
    "swift|dart|exs?|vue|svelte|tf|xml|html|[ch]pp"
)
_FOLDERS = r"docs?|src|tests?|scripts|lib|apps?|packages|config|\.[a-z]+"
_NAME = re.compile(
    rf"""
      `(?P<code>[^`\n]{{1,120}})`
    | (?<![^\W{UNSPACED}])(?<![./-])(?:
        (?P<url>https?://\S+)
      | (?P<command>(?:{_RUNNERS}){_TASK} | (?<=[Rr]un\ )(?:{_WORDLIKE_RUNNERS}){_TASK})
      | @?(?P<file>
            /?(?:{_PART}++/)*+{_PART}+\.(?:{_EXTENSIONS})(?![A-Za-z0-9])
          | (?:{_PART}++/){{2,}}+(?:{_PART}*[A-Za-z0-9*])? | {_PART}++/(?![\w/]) | (?<=@){_PART}++/{_PART}*[a-z]
          | (?:{_FOLDERS})/{_PART}*[A-Za-z]
          | \.env(?:\.[a-z]+)?\b
        )
      | (?P<tool>
            git\ (?:add|commit|push|pull|rebase|merge|stash|reset|checkout|clean)\b(?:\ --?[A-Za-z][a-z-]*+)*+
          | (?<=@)[A-Za-z][\w-]++ | (?<=@")[A-Za-z][\w-]++ | /[a-z][a-z:_-]{{2,}}+(?!/) | --[a-z][a-z-]++
          | [A-Za-z][a-z]++(?:[A-Z][a-z]++)++ | [A-Za-z]++(?:_[A-Za-z0-9]++)++
        )
    )""".replace(_TASK, _TASK.replace(" ", r"\ ")),
    re.X,
)
_MAY_HAVE_NAME = re.compile(rf"[`/@_]|[.-][a-z-]|[a-z][A-Z]|[Rr]un |git |(?:{_RUNNERS}) ")  # far cheaper than _NAME
_COMMAND = re.compile(rf"(?!(?:{_PROGRAMS}) )[\w./-]+ [\w./:-]")
_FILE = re.compile(rf"\S*(?:\w/\S*|\.(?:{_EXTENSIONS}|env))")
_LIST_ITEM = re.compile(r" ([^ ,]+)(?: [^ ,]+)?(?:,| n?or )| n?or ")
_SHIFTS = {
    "wanted": ("reminders", "omissions", "buts"),
    "unwanted": ("contrasts", "reproaches", "negations"),
    "condition": ("conditions",),
    "resumed": ("resumptions",),
}


class Name(NamedTuple):
    """Something that is spelt one way: a command, a file, a tool or an address."""

    kind: Literal["command", "file", "tool", "url"]
    text: str
    start: int
    end: int


class Sentence:
    def __init__(self, text: str, language: Language | None = None) -> None:
        self.text = text
        self.folded = fold(text).replace("，", ",").replace("：", ":")
        self.language = language or languages_of(_CODE.sub(" ", text), "orders")[0]

    def has(self, *lists: str) -> bool:
        """Whether it holds a phrase of any of the named lists in [orders]."""
        return self.language.pattern(*lists).search(self.folded) is not None

    def clause_starts(self) -> Iterator[int]:
        """Where each of its clauses gets to the point."""
        position, size = 0, len(self.folded)
        while position < size:
            filler = _filler(self.language).match(self.folded, position)
            start = filler.end() if filler else position
            joint = _joint(self.language).search(self.folded, start)
            end, position = joint.span() if joint else (size, size)
            if start < end:
                yield start

    @property
    def opening(self) -> int:
        """Where it gets to the point."""
        return next(self.clause_starts(), len(self.folded))

    @cached_property
    def in_english(self) -> "Sentence | None":
        """The sentence word for word, as far as the glossary goes, or None if it is in English already."""
        english, words = languages("orders")[0], list(self.language.glossary)
        if self.language is english:
            return None
        text = _glossary(self.language).sub(lambda word: f" {words[(word.lastindex or 1) - 1]} ", self.folded)
        return Sentence(one_line(text), english)

    @cached_property
    def refused(self) -> list[tuple[int, int]]:
        """The stretches that name what is not wanted."""
        stretches: list[tuple[int, int, str]] = []
        position, stance = 0, "wanted"
        for shift in _shifts(self.language).finditer(self.folded):
            kind = shift.lastgroup or ""
            if kind == "resumed" and stance != "condition":
                continue
            if shift[0] == "," and stance == "unwanted" and self._goes_on_listing(shift.end()):
                continue
            stretches.append((position, shift.start(), stance))
            position = shift.start() if kind == "wanted" else shift.end()  # "warum ... nicht" has its subject inside
            stance = kind if kind in ("unwanted", "condition") else "wanted"
            if stance != "wanted" and (self.language.negation_follows or (kind == "unwanted" and self._ends(position))):
                stretches[-1], stance = (*stretches[-1][:2], stance), "wanted"
        stretches.append((position, len(self.folded), stance))
        return [(start, end) for start, end, stance in stretches if stance == "unwanted"]

    def _goes_on_listing(self, position: int) -> bool:
        """Whether a negation goes on after a comma, as in "no mocks, stubs or fakes"."""
        item = _LIST_ITEM.match(self.folded, position)
        return item is not None and item[1] not in self.language.common

    def _ends(self, position: int) -> bool:
        """Whether a negation ends its clause, and so is about what came before: "mocks are banned"."""
        rest = re.split(r"[,;:.!?]", self.folded[position : position + 60], maxsplit=1)[0]
        return "`" not in rest and all(word in self.language.common for word in re.findall(r"\w{2,}", rest))


def _any_of(language: Language, *lists: str) -> str:
    return language.expression(language.phrases(*lists))


@cache
def _filler(language: Language) -> re.Pattern[str]:
    marks = r"[\s,;:!¡¿、>|]|[*•-]+ |\d\d?[.)] "
    return re.compile(rf"(?:{marks}|{_any_of(language, 'filler')}(?![-']))++", language.flags)


@cache
def _joint(language: Language) -> re.Pattern[str]:
    return re.compile(rf"[,;、]|: | \(| [-–—]+ |{_any_of(language, 'joints', 'buts')}", language.flags)


@cache
def _shifts(language: Language) -> re.Pattern[str]:
    """Matches where a sentence shifts to what is wanted, to what is not, or to a condition."""
    groups = "|".join(f"(?P<{name}>{_any_of(language, *lists)})" for name, lists in _SHIFTS.items())
    return re.compile(rf"{START}(?:{groups}|(?P<pause>[,;:、(]|[.!?](?= |$)))", language.flags)


@cache
def _glossary(language: Language) -> re.Pattern[str]:
    """Has one group for each entry of the glossary."""
    groups = "|".join(f"({language.expression([ways])})" for ways in language.glossary.values())
    return re.compile(f"{START}(?:{groups or '(?!)'})", language.flags)


def split_sentences(text: str) -> list[str]:
    """The sentences of a text. None ends inside a code span."""
    ends = [match.end() for match in _BREAK.finditer(text) if match["end"]]
    pieces = (text[start:end].strip() for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    sentences: list[str] = []
    for piece in pieces:
        if sentences and piece.startswith("@") and " " not in piece:  # the file that the sentence was about
            sentences[-1] += f" {piece}"
        elif any(map(str.isalpha, piece)):
            sentences.append(piece)
    return sentences


def names_in(sentence: str) -> list[Name]:
    found = []
    for match in _NAME.finditer(sentence) if _MAY_HAVE_NAME.search(sentence) else ():
        group = match.lastgroup or ""
        text = match[group].strip()
        if group == "code":
            group = "file" if _FILE.fullmatch(text) else "command" if _COMMAND.match(text) else "tool"
        found.append(Name(group, text, *match.span()))  # type: ignore[arg-type]
    return found


def names_a_command_or_file(rule: str) -> bool:
    """Whether it names a command or a file, and so holds only in its own project."""
    return any(name.kind in ("command", "file") for name in names_in(rule))
