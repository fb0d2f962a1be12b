"""When each line of an instruction file was written, as far as git can tell."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache

from moodloop.read.git import GitError, git
from moodloop.sense.instruction_files import InstructionFile
from moodloop.sense.instruction_lines import InstructionLine
from moodloop.store.files import modified


def written_at(lines: Iterable[InstructionLine]) -> dict[InstructionLine, datetime | None]:
    """When each was there at the latest, or None if git does not track its file."""
    dates = cache(_dates)
    return {line: max(dates(line.source)[line.number - 1 : line.last], default=None) for line in lines}


def _dates(file: InstructionFile) -> list[datetime]:
    try:
        blame = git(file.path.parent, "blame", "--line-porcelain", "--no-textconv", "-w", "-M", "--", file.path.name)
    except GitError:
        return []
    return [
        datetime.fromtimestamp(int(seconds), UTC) if commit.strip("0") else modified(file.path) or datetime.now(UTC)
        for commit, seconds in re.findall(r"^([0-9a-f]{40,}) .*?^committer-time (\d+)$", blame, re.M | re.S)
    ]
