"""The patch that takes out the lines which could go."""

import codecs
import os
import re
from collections import defaultdict
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from moodloop.audit.remedies.pruning import disturbed_rows, exported_rows, rows_to_remove
from moodloop.audit.results import Audit, AuditedLine
from moodloop.errors import MoodloopError
from moodloop.read.git import work_tree
from moodloop.sense.instruction_lines import InstructionLine
from moodloop.store.files import MAX_DOCUMENT_BYTES, read_bytes
from moodloop.text.decoding import decode, is_utf8
from moodloop.text.redact import redact

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NEEDS_ESCAPE = re.compile(rb'[\x00-\x1f"\\\x7f-\xff]')


class Removal(NamedTuple):
    folder: Path  # where `git apply` is to be run
    lines: list[AuditedLine]  # those that the diff takes out
    diff: bytes
    notes: list[str]  # why it leaves in others that could go


def removal(audit: Audit) -> Removal:
    """The diff, and what it holds. It is for the project, or, if no audited file lies there, for the files' folder."""
    files: dict[Path, list[AuditedLine]] = defaultdict(list)
    for audited in audit.lines:
        files[audited.line.source.path].append(audited)
    folder, places = Path(audit.folder or audit.project).resolve(), {path: path.resolve() for path in files}
    named = [places[path] for path, lines in files.items() if not lines[0].line.source.is_loaded]
    if named and not any(place.is_relative_to(folder) for place in places.values()):
        folder = Path(os.path.commonpath([place.parent for place in named]))
    if not (free := _free_to_go(audit)):
        return Removal(folder, [], b"", [])
    top = work_tree(folder) or folder  # in a subfolder, git still takes names from here
    removed, diff, notes = [], b"", []
    for path, lines in files.items():
        if not (going := [each.line for each in lines if each.line in free]):
            continue
        name, place = going[0].file, places[path]
        try:
            if not place.is_relative_to(folder):
                raise MoodloopError("it lies outside the project")
            taken, hunks = _hunks_for(_rows(place, going[0].source.text), going, [each.line for each in lines])
        except MoodloopError as error:
            notes.append(f"The patch leaves out {name}: {error}. Edit it by hand.")
            continue
        notes += [
            f"The patch leaves {name}:{line.number} in, because of the lines around it. Edit it by hand."
            for line in going
            if line not in taken
        ]
        removed += [each for each in lines if each.line in taken]
        diff += hunks and _header(place.relative_to(top)) + hunks
    return Removal(folder, removed, diff, notes)


def _free_to_go(audit: Audit) -> set[InstructionLine]:
    """The lines that may go, but for a duplicate whose other copy may go too."""
    going = {each.line: each for each in audit.lines if each.may_go and not each.line.has_children}
    originals = {line: each.relation.other for line, each in going.items() if each.relation and each.status != "stale"}
    return set(going) - {
        line for line, other in originals.items() if isinstance(other, InstructionLine) and other in going
    }


def _rows(path: Path, audited_text: str) -> list[bytes]:
    data = read_bytes(path, MAX_DOCUMENT_BYTES)
    if not is_utf8(data):
        raise MoodloopError("git cannot patch UTF-16 text")
    if re.search(rb"\r(?!\n)", data):
        raise MoodloopError("git does not take its carriage returns for the ends of lines")
    if decode(data, "replace") != audited_text:
        raise MoodloopError("it has changed since it was read")
    return data.splitlines(keepends=True)


def _hunks_for(
    rows: list[bytes], going: list[InstructionLine], lines: list[InstructionLine]
) -> tuple[set[InstructionLine], bytes]:
    """The lines that can be taken out without harm to the rest, and the hunks that do it."""
    text = lines[0].source.text
    exported = exported_rows(text)
    taken = {line for line in going if line.number - 1 not in exported}
    # A diff must quote the file exactly, so it keeps clear of what must not be shown.
    pairs = enumerate(zip(text.split("\n"), redact(text).split("\n"), strict=False))
    unshowable = {at for at, (row, redacted) in pairs if row != redacted or _CONTROL.search(row)}
    while taken:
        gone = rows_to_remove(taken, lines)
        hunks, shown = _hunks(rows, gone, context=3)
        if shown & unshowable:
            hunks, shown = _hunks(rows, gone, context=1)
        if not (troubles := shown & unshowable or disturbed_rows(gone, lines)):
            return taken, hunks
        taken -= {min(taken, key=lambda line: (abs(line.number - 1 - at), line.number)) for at in troubles}
    return set(), b""


def _hunks(rows: list[bytes], gone: set[int], context: int) -> tuple[bytes, set[int]]:
    """The hunks, and the rows that they quote."""
    old = list(enumerate(rows))  # numbered, so that no row is taken for an equal one
    new = [each for each in old if each[0] not in gone]
    if new and 0 in gone and rows[0].startswith(codecs.BOM_UTF8):
        new[0] = (new[0][0], codecs.BOM_UTF8 + new[0][1])
    parts, shown = [], set[int]()
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(context):
        before, after = range(group[0][1], group[-1][2]), range(group[0][3], group[-1][4])
        shown.update(before)
        parts.append(b"@@ -%d,%d +%d,%d @@\n" % (before.start + 1, len(before), after.start + bool(after), len(after)))
        for kind, start, end, new_start, new_end in group:
            parts += [(b" " if kind == "equal" else b"-") + row for _, row in old[start:end]]
            parts += [b"+" + row for _, row in new[new_start:new_end] if kind != "equal"]
    ended = (part if part.endswith(b"\n") else part + b"\n\\ No newline at end of file\n" for part in parts)
    return b"".join(ended), shown


def _header(path: Path) -> bytes:
    name = _NEEDS_ESCAPE.sub(lambda byte: b"\\%03o" % byte[0][0], os.fsencode(path))
    old, new = ((b'"%s/%s"' if re.search(rb"[ \\]", name) else b"%s/%s") % (side, name) for side in (b"a", b"b"))
    return b"diff --git %s %s\n--- %s\n+++ %s\n" % (old, new, old, new)
