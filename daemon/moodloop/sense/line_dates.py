"""When each line of an instruction file was written, as far as git can tell.

Of two dates that might be right it takes the later, which blames no session for a line that it never saw.
"""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.read.git import GitError, git
from moodloop.sense.instruction_files import InstructionFile
from moodloop.sense.instruction_lines import InstructionLine
from moodloop.sense.instruction_routes import read_instructions
from moodloop.store.files import modified
from moodloop.text.decoding import decode

# Of HEAD, since git would put the working copy through any filter that the repository's settings name.
# By the first parent, a line dates from the merge that brought it.
_BLAME = ("blame", "--line-porcelain", "--no-textconv", "--no-ignore-revs-file", "--first-parent", "-w", "-M", "HEAD")
_BLAMED_ROW = re.compile(r"^author-time (-?\d+)$.*?^committer-time (-?\d+)$.*?^\t([^\n]*)", re.M | re.S)


def written_at(lines: Iterable[InstructionLine]) -> dict[InstructionLine, datetime | None]:
    """When each was there at the latest, or None if git does not track its file. It asks once for each file."""
    dates = cache(_row_dates)

    @cache
    def imported_at(file: InstructionFile) -> list[datetime]:
        with suppress(MoodloopError):
            if file.importer and (text := read_instructions(file.importer)):
                rows = zip(text.split("\n"), dates(file.importer, text), strict=False)
                return sorted(when for row, when in rows if when and file.path.name in row.partition("@")[2])[:1]
        return []

    def date_of(line: InstructionLine) -> datetime | None:
        own = [when for when in dates(line.source.path, line.source.text)[line.number - 1 : line.last] if when]
        return max(own + imported_at(line.source)) if own else None

    return {line: date_of(line) for line in lines}


def _row_dates(path: Path, text: str) -> list[datetime | None]:
    """A date for each row that is not blank. One that is not committed has the file's own."""
    try:
        committed, dates = _committed(path)
    except GitError:
        committed, dates = [], []
        try:  # it may be newly added, or a partial clone may lack its history
            git(path.parent, "--literal-pathspecs", "ls-files", "--error-unmatch", "--", path.name)
        except GitError:
            return []
    rows, saved = _bare_rows(text), modified(path)
    matches = SequenceMatcher(None, committed, rows).get_matching_blocks()
    kept = {new + step: dates[old + step] for old, new, size in matches for step in range(size)}
    return [kept.get(at, saved) if row else None for at, row in enumerate(rows)]


def _committed(path: Path) -> tuple[list[str], list[datetime]]:
    """The rows of the file as it was last committed, and their dates."""
    blamed = _BLAMED_ROW.findall(git(path.parent, *_BLAME, "--", path.name))
    seconds = (min(max(int(authored), int(committed), 0), time.time()) for authored, committed, _ in blamed)
    dates = [datetime.fromtimestamp(each, UTC) for each in seconds]
    data = os.fsencode("\n".join(row for _, _, row in blamed))
    rows = _bare_rows(decode(data, "replace").rstrip("\r\n\ufffd"))
    if len(rows) != data.rstrip(b"\r\n\0").count(b"\n") + 1:  # git's rows are not ours, as with CR alone
        dates = [max(dates)] * len(rows)
    return rows if dates else [], dates


def _bare_rows(text: str) -> list[str]:
    return ["".join(row.split()) for row in text.split("\n")]
