"""The instructions that an agent already gets from files such as CLAUDE.md and AGENTS.md."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from moodloop.sense.instruction_files import InstructionFile, files_in
from moodloop.sense.instructions.orders import is_order
from moodloop.sense.instructions.sentences import Sentence
from moodloop.store.patterns import PatternKind
from moodloop.store.records import signal_id
from moodloop.text.redact import redact

_FORBIDDING = re.compile(r"#+ \W*(?:never|don'?ts?|do not)(?: do)?\W*", re.I)  # a heading that negates its list
# A line that its list completes: "Never commit:", "Use pnpm, not:".
_LEAD_IN = re.compile(r"(?:(?:never|don'?t|do not|avoid)(?: \w+)?|.*\b(?:not|never|instead of)(?: use)?):", re.I)
_BLOCK_START = re.compile(r"\s*(?:[-*+] (?:\[.\] )?|\d+[.)] |#+ |\|)")


class InstructionLine(NamedTuple):
    """A paragraph or list item of such a file."""

    file: str
    number: int
    text: str
    pattern: str  # stands for it in a pattern's links, until its words change
    last: int  # its last line's number
    context: tuple[str, ...]  # the headings above it, then any lead-in and parent list items
    tokens: int
    source: InstructionFile
    has_children: bool  # a lead-in, heading or parent item, or one that a code block belongs to


def read_instruction_lines(scope: str) -> list[InstructionLine]:
    return [line for file in files_in(scope) for line in lines_of(file)]


def lines_of(file: InstructionFile) -> list[InstructionLine]:
    return [
        InstructionLine(
            file.name,
            number,
            text,
            PatternKind.LINE.pattern(signal_id(text)),
            last,
            (),
            len(text) // 4 + 1,
            file,
            text.endswith(":"),
        )
        for number, last, text in _blocks(redact(file.text))
    ]


def _blocks(text: str) -> Iterator[tuple[int, int, str]]:
    """Each paragraph, list item and order in a heading, unwrapped, with its line number. Code is skipped."""
    start, block, fenced, forbidding, lead_in = 0, "", False, False, ""
    for number, line in enumerate([*text.split("\n"), ""], 1):
        fence = line.lstrip().startswith(("```", "~~~"))
        fenced ^= fence
        opening = _BLOCK_START.match(line)
        if block and (opening or fence or not line.strip()):
            block = block.replace("**", "")
            is_negated = Sentence(block[:8]).has("negations")
            yield start, number - 1, ("" if is_negated else lead_in or "Do not " * forbidding) + block
            block, lead_in = "", f"{block[:-1]} " if _LEAD_IN.fullmatch(block) else lead_in
        if line.startswith("#") and not fenced:
            forbidding, lead_in = bool(_FORBIDDING.fullmatch(line)), ""
            if not forbidding and is_order(Sentence(heading := line.strip("# ").replace("**", ""))):
                yield number, number, heading
        elif line[:1].strip() and not (opening or block):  # a paragraph ends the list
            lead_in = ""
        if line.strip() and not (fence or fenced or line.startswith(("#", "<!--"))):
            start = start if block else number
            block = f"{block} {line[opening.end() if opening else 0 :].strip()}".lstrip()
