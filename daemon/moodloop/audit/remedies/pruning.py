"""What else must go with some lines for the rest to be sound Markdown. Rows are a file's lines, counted from 0."""

import re
from collections.abc import Iterator

from moodloop.sense.instruction_lines import InstructionLine, lines_of
from moodloop_hook.exported.entries import parse

_HEADING = re.compile(r"(#{1,6}) ")
_ITEM = re.compile(r" *(?:[-*+]|\d+[.)]) ")
_TABLE_RULE = re.compile(r"(?=.*\|)[ |:]*-[ |:-]*")
_LABEL = re.compile(r"(?:[\w/&'-]+ ){0,3}[\w/&'-]+:")  # "Key files:", which says nothing without its list
_BOLD = re.compile(r"[ *+-]*\*\*[^*:]+\*\* *")
_ORDER = re.compile(r"(?:always|run|use|keep|write|ask|check|test|commit|prefer)\b \w", re.I)


def exported_rows(text: str) -> set[int]:
    """The rows of exported rules, which only `export` takes out."""
    return {at for entry in parse(text.split("\n"))[0] for at in range(entry.start, entry.end)}


def rows_to_remove(going: set[InstructionLine], lines: list[InstructionLine]) -> set[int]:
    """The rows of those lines of a file, and of the labels, headings and blank lines that they leave with no use."""
    text = lines[0].source.text
    rows = text.removesuffix("\n").split("\n")
    gone = {at for line in going for at in range(line.number - 1, line.last)}
    said = {line.number - 1: line.text for line in lines}
    prose = set(parse(rows)[1])
    for at in sorted(prose - gone, reverse=True):  # the innermost first
        if heading := _HEADING.match(rows[at]):
            if at not in said and _all_go(_section(rows, prose, at, len(heading[1])), gone):
                gone.add(at)
        elif _TABLE_RULE.fullmatch(rows[at]):
            if _all_go(_table_body(rows, at), gone):
                gone |= {at - 1, at}
        elif (
            at in said
            and _is_label(said[at] + ":" * bool(_BOLD.fullmatch(rows[at])))
            and _all_go(_list_under(rows, at), gone)
        ):
            gone.add(at)
    return gone | _spare_blanks(rows, gone)


def disturbed_rows(gone: set[int], lines: list[InstructionLine]) -> set[int]:
    """The rows that would be read differently afterwards, or would introduce a list that is no longer there."""
    source = lines[0].source
    rows = source.text.removesuffix("\n").split("\n")
    left = [at for at in range(len(rows)) if at not in gone]
    rest = source._replace(text="".join(f"{rows[at]}\n" for at in left))
    after = {left[line.number - 1]: (line.text, line.context) for line in lines_of(rest)}
    staying = {line.number - 1: line for line in lines if line.number - 1 not in gone}
    changed = {at for at, line in staying.items() if after.get(at) != (line.text, line.context)}
    lead_ins = (line.last - 1 for line in staying.values() if line.text.endswith(":") and not line.code)
    return changed | {at + 1 for at in lead_ins if _all_go(_list_under(rows, at), gone)}


def _is_label(text: str) -> bool:
    return bool(_LABEL.fullmatch(text)) and not _ORDER.match(text)


def _all_go(members: Iterator[int], gone: set[int]) -> bool:
    return next(members, None) in gone and all(at in gone for at in members)


def _filled(rows: list[str], after: int) -> Iterator[int]:
    return (at for at in range(after + 1, len(rows)) if rows[at].strip())


def _section(rows: list[str], prose: set[int], start: int, level: int) -> Iterator[int]:
    for at in _filled(rows, start):
        if at in prose and (heading := _HEADING.match(rows[at])) and len(heading[1]) <= level:
            return
        yield at


def _table_body(rows: list[str], rule: int) -> Iterator[int]:
    for at in range(rule + 1, len(rows)):
        if "|" not in rows[at]:
            return
        yield at


def _list_under(rows: list[str], lead_in: int) -> Iterator[int]:
    """The rows of the list, table or paragraph that a lead-in introduces."""
    depth, is_item = _indent(rows[lead_in]), bool(_ITEM.match(rows[lead_in]))
    for count, at in enumerate(_filled(rows, lead_in)):
        goes_on = count == 0 or _ITEM.match(rows[at]) or rows[at].startswith("|")
        if _indent(rows[at]) <= depth and (is_item or not goes_on or _HEADING.match(rows[at])):
            return
        yield at


def _indent(row: str) -> int:
    return len(row) - len(row.lstrip())


def _spare_blanks(rows: list[str], gone: set[int]) -> set[int]:
    """The blank rows that would come to follow another, or to stand at either end."""
    spare: set[int] = set()
    blanks: list[int] = []  # since the last filled row that stays
    is_start, is_cut = True, False
    for at, row in enumerate(rows):
        if at in gone:
            is_cut = True
        elif row.strip():
            blanks, is_start, is_cut = [], False, False
        elif is_cut and (blanks or is_start):
            spare.add(at)
        else:
            blanks.append(at)
    return spare | set(blanks if is_cut else ())
