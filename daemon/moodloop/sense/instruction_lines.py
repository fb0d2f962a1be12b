"""The instructions that an agent already gets from files such as CLAUDE.md and AGENTS.md."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from moodloop.read.git import GitError, git
from moodloop.sense.instruction_files import instruction_files
from moodloop.sense.instructions.orders import is_order
from moodloop.sense.instructions.sentences import Sentence
from moodloop.store.files import modified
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


def read_instruction_lines(scope: str) -> list[InstructionLine]:
    return [
        InstructionLine(file, number, text, PatternKind.LINE.pattern(signal_id(text)))
        for file, content in instruction_files(scope).items()
        for number, text in _blocks(redact(content))
    ]


def written_at(line: InstructionLine, scope: str) -> datetime | None:
    """When the line was there at the latest, if git shows that it was added after the first commit."""
    path = Path(scope, os.path.expanduser(line.file)).resolve()
    span = f"-L{line.number},{line.number}"
    try:
        blame = git(path.parent, "blame", "--porcelain", "--no-textconv", "-w", "-M", span, "--", path.name)
    except GitError:
        return None
    if not blame.partition(" ")[0].strip("0"):  # not committed yet
        return modified(path)
    seconds = re.search(r"^author-time (\d+)$", blame, re.M)
    return datetime.fromtimestamp(int(seconds[1]), UTC) if seconds and "\nboundary\n" not in blame else None


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    """Each paragraph, list item and order in a heading, unwrapped, with its line number. Code is skipped."""
    start, block, fenced, forbidding, lead_in = 0, "", False, False, ""
    for number, line in enumerate([*text.split("\n"), ""], 1):
        fence = line.lstrip().startswith(("```", "~~~"))
        fenced ^= fence
        opening = _BLOCK_START.match(line)
        if block and (opening or fence or not line.strip()):
            block = block.replace("**", "")
            is_negated = Sentence(block[:8]).has("negations")
            yield start, ("" if is_negated else lead_in or "Do not " * forbidding) + block
            block, lead_in = "", f"{block[:-1]} " if _LEAD_IN.fullmatch(block) else lead_in
        if line.startswith("#") and not fenced:
            forbidding, lead_in = bool(_FORBIDDING.fullmatch(line)), ""
            if not forbidding and is_order(Sentence(heading := line.strip("# ").replace("**", ""))):
                yield number, heading
        elif line[:1].strip() and not (opening or block):  # a paragraph ends the list
            lead_in = ""
        if line.strip() and not (fence or fenced or line.startswith(("#", "<!--"))):
            start = start if block else number
            block = f"{block} {line[opening.end() if opening else 0 :].strip()}".lstrip()
