"""A row of the report, and the times that rows give."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from moodloop.store.files import modified
from moodloop.text.formatting import count


@dataclass(frozen=True)
class Diagnosis:
    """One row of the report."""

    name: str
    status: Literal["ok", "warning", "problem"]
    detail: str
    fix: str = ""


def read_trace(file: str) -> tuple[datetime, str] | None:
    """When the hook last wrote one of its trace files, and what."""
    when = modified(Path(file))
    return (when, Path(file).read_text(errors="replace").strip()) if when else None


def ago(when: datetime) -> str:
    seconds = int((datetime.now(UTC) - when).total_seconds())
    for length, unit in ((86_400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= length:
            return f"{count(seconds // length, unit)} ago"
    return "just now"
