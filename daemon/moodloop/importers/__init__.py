"""Takes in signals and decisions that were made elsewhere: on another machine, or by PAI."""

from collections import Counter
from dataclasses import dataclass, field

from moodloop.store.records import Signal


@dataclass
class ImportResult:
    files: set[str] = field(default_factory=set)  # that held signals
    skipped: list[str] = field(default_factory=list)  # files in which nothing was understood
    added: Counter[type[Signal]] = field(default_factory=Counter)
    bad_lines: dict[str, int] = field(default_factory=dict)  # by file
    state_folders: int = 0
    rules: int = 0  # approved or retired there
    decisions: int = 0  # on proposals that made no rule
    deleted: int = 0  # signals that had been forgotten there
    problems: list[str] = field(default_factory=list)
