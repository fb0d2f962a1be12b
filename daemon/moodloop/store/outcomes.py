"""The last thing that happened to each background job, for `doctor` and `status`."""

import os
import traceback
from datetime import UTC, datetime

import msgspec

from moodloop.errors import MoodloopError
from moodloop.store.files import write_atomically
from moodloop.store.home import Home
from moodloop.text.redact import redact


class JobOutcome(msgspec.Struct):
    when: datetime
    error: str = ""


def report_outcome(home: Home, job: str, error: str = "") -> None:
    """Record how a job ended. `job` is "capture", "analysis", "model" or the name of a timed job."""
    outcome = JobOutcome(datetime.now(UTC), redact(error)[:500])
    write_atomically(home.cache / "outcomes" / f"{job}.json", msgspec.json.encode(outcome))


def last_outcome(home: Home, job: str) -> JobOutcome | None:
    try:
        return msgspec.json.decode((home.cache / "outcomes" / f"{job}.json").read_bytes(), type=JobOutcome)
    except (OSError, ValueError):
        return None


def error_message(error: Exception) -> str:
    """The error's message, or only its kind and place if it is unexpected, since it may quote a transcript."""
    if isinstance(error, MoodloopError | OSError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"unexpected {type(error).__name__} in {os.path.basename(frame.filename)}, line {frame.lineno}"
