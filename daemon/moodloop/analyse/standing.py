"""The instructions that an agent already gets from files such as CLAUDE.md and AGENTS.md."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from moodloop.analyse.catalogue import Catalogue
from moodloop.analyse.ideas import Idea, idea_of
from moodloop.analyse.instruction_files import instruction_files
from moodloop.analyse.words.directives import Force, directives_in
from moodloop.analyse.words.remarks import Sentence
from moodloop.sense.instructions.sentences import split_sentences

_TERSE = 7  # words
_FORBIDDING = re.compile(r"#+ \W*(?:never|don'?ts?|do not)(?: do)?\W*", re.I)  # a heading that negates its list
_BLOCK_START = re.compile(r"\s*(?:[-*+] (?:\[.\] )?|\d+[.)] |#+ |\|)")


class Line(NamedTuple):
    """A paragraph or list item of such a file."""

    file: str
    number: int
    text: str
    idea: Idea


def standing_lines(catalogue: Catalogue, scope: str) -> list[Line]:
    lines = (
        Line(file, number, text, idea_of(catalogue, "", text))
        for file, content in instruction_files(scope).items()
        for number, text in _blocks(content)
    )
    return [line for line in lines if line.idea.asks or line.idea.opposes or _gives_an_order(line.text)]


def _gives_an_order(text: str) -> bool:
    """A terse line such as "Commit messages are in English" does. A command that is merely listed does not."""
    if len(text.split()) <= _TERSE and not text.startswith("`"):
        return True
    directives = (each for sentence in split_sentences(text) for each in directives_in(Sentence(sentence)))
    return any(directive.force >= Force.DIRECTION for directive in directives)


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    """Wrapped lines are joined. Headings and code blocks give no orders."""
    start, block, fenced, forbidding = 0, "", False, False
    for number, line in enumerate([*text.split("\n"), ""], 1):
        fence = line.lstrip().startswith(("```", "~~~"))
        fenced ^= fence
        opening = _BLOCK_START.match(line)
        if block and (opening or fence or not line.strip()):
            needs_negating = forbidding and not Sentence(block[:8]).has("negations")
            yield start, ("Do not " if needs_negating else "") + block.replace("**", "")
            block = ""
        if line.startswith("#") and not fenced:
            forbidding = bool(_FORBIDDING.fullmatch(line))
        if line.strip() and not (fence or fenced or line.startswith(("#", "<!--"))):
            start = start if block else number
            block = f"{block} {line[opening.end() if opening else 0 :].strip()}".lstrip()
