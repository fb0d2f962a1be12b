"""Finds the lines that allow a banned command in some folder or on some occasion, and takes that out of the ban."""

import re
from collections.abc import Iterator, Mapping, Sequence

from moodloop.audit.results import LineTest
from moodloop.sense.instruction_lines import InstructionLine
from moodloop.sense.instructions.command_patterns import PROGRAMS, runs
from moodloop.sense.instructions.conditions import is_topic, makes_exception
from moodloop.sense.instructions.plain_forms import LONGEST, unmarked
from moodloop.store.expectations import Condition, Expectation

_NAMED = rf"`[^`]+`|\b(?:{PROGRAMS})(?: (?:stash|install|ci|publish|test|run))?\b"
_ALLOWED = re.compile(
    rf"(?<!if you )(?<!when you )\b(?:uses?|run|with|via|needs?|requires?|still on|may|can) ({_NAMED})"
    rf"|({_NAMED}) (?:is|are) (?:still |only )?(?:fine|ok|okay|allowed|needed|required|used)\b|: (`[^`]+`)",
    re.I,
)
_WARNING = re.compile(
    r"(?:\b(?:never|not|no(?!-)|avoid|instead of|rather than|forbidden|bad|wrong)\b|n't\b|❌).*", re.I
)
_SUBCOMMAND = re.compile(r"[\w-]+ (?:run )?\w[\w:-]*(?: -g| --global)?(?= |$)")
_FOLDER = re.compile(r"\w/(?!\w)|\b(?:in|under|inside) (?:the )?`|\b(?:folder|directory|there|cd)\b", re.I)


def with_exceptions(
    tests: Mapping[InstructionLine, LineTest], lines: Sequence[InstructionLine]
) -> dict[InstructionLine, LineTest]:
    """The tests, but for bans of which too little is sure."""
    allowed = [(line, command) for line in lines for command in set(map(str.strip, _allowed_by(line))) if command]
    return {line: spared for line, test in tests.items() if (spared := _spared(line, test, allowed))}


def _spared(line: InstructionLine, test: LineTest, allowed: list[tuple[InstructionLine, str]]) -> LineTest | None:
    """The ban without each subcommand that has an occasion, or None if more than that is allowed somewhere."""
    if not (pattern := test.expect.never and test.expect.never.command):
        return test
    spared = set()
    for other, command in allowed:
        if (
            command.split()[0] not in pattern
            or not _may_overlap(line, test, other)
            or not runs(pattern, _whole(command))
        ):
            continue
        around = [other.text, *(each for each in other.context if each not in line.context)]
        is_in_part = other.source.folder not in ("", line.source.folder) or other.source.paths != line.source.paths
        if is_in_part or _FOLDER.search(" ".join([*around, other.code])):
            return None
        if all(is_topic(re.sub(_NAMED, "it", each)) for each in around) and not makes_exception(other.text):
            continue  # it allows the command everywhere, which is a conflict
        subcommand = _SUBCOMMAND.match(command)
        if not (subcommand and pattern.startswith("^")) or subcommand[0] in pattern:
            return None
        spared.add(subcommand[0])
    narrower = f"^(?!({'|'.join(sorted(spared))})( |$)){pattern[1:]}"
    return test._replace(expect=Expectation(never=Condition(command=narrower))) if spared else test


def _whole(command: str) -> str:
    return f"git {command}" if command.startswith("-") else command


def _may_overlap(line: InstructionLine, test: LineTest, other: InstructionLine) -> bool:
    """Whether the other line can speak of work that the ban is about. A folder's ban outranks the project's lines."""
    folder = test.folder or line.source.folder
    is_inside = f"{other.source.folder}/".startswith(f"{folder}/") or folder in " ".join([other.text, *other.context])
    hosts = (test.hosts or line.hosts) - (line.source.idle & other.source.idle)
    return other != line and bool(hosts & other.hosts) and is_inside


def _allowed_by(line: InstructionLine) -> Iterator[str]:
    """The commands that it says to run, or says may be run."""
    if _WARNING.search("".join(line.context[-1:])):
        return
    for sentence in re.split(r"[.;!] |, but ", unmarked(line.text[: 4 * LONGEST])):
        for found in _ALLOWED.finditer(_WARNING.sub("", sentence)):
            yield from found[found.lastindex or 0].strip("`").split("&&")
    if not (_WARNING.search(line.text) or _WARNING.search(line.code)):
        yield from re.split(r"\n|&&|^\$ ", line.code, flags=re.M)
