"""Limits on background calls: so many a run, so many a day, and a growing pause after each failure."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import msgspec

from moodloop.store.config import ModelSettings
from moodloop.store.files import write_atomically
from moodloop.store.home import Home
from moodloop.store.records import Moment
from moodloop.text.formatting import count
from moodloop_hook.paths import keep_out_of_git

FIRST_PAUSE = timedelta(minutes=5)
LONGEST_PAUSE = timedelta(hours=6)


class _CallCount(msgspec.Struct):
    day: str = ""
    calls: int = 0
    settings: str = ""  # a digest of the settings that failed
    failures: int = 0  # in a row
    failed: Moment | None = None


class Allowance:
    """The calls that one section of config.toml may still make in this run. Hold the model lock to make them."""

    def __init__(self, home: Home, section: str, settings: ModelSettings, *, skip_pause: bool = False) -> None:
        self._settings = settings
        self._left_this_run, self._unfinished = settings.calls_per_run, 0
        self._skip_pause = skip_pause
        self._path = home.root / "calls" / f"{section}.json"  # not in cache/: deleting that must not lift the cap
        try:
            self._count = msgspec.json.decode(self._path.read_bytes(), type=_CallCount)
        except (OSError, ValueError):
            self._count = _CallCount()
        today = datetime.now().date().isoformat()
        if self._count.day != today:
            self._count.day, self._count.calls = today, 0
        digest = hashlib.sha256(settings.model_dump_json().encode()).hexdigest()[:16]
        if self._count.settings != digest:  # new settings deserve a new try
            self._count.settings, self._count.failures, self._count.failed = digest, 0, None
        self._earlier_failures = self._count.failures

    @property
    def _paused_until(self) -> datetime | None:
        failed = self._count.failed
        if self._skip_pause or not failed:
            return None
        until: datetime = failed + min(FIRST_PAUSE * 2 ** min(self._count.failures - 1, 10), LONGEST_PAUSE)
        # A failure in the future means that the clock has been put back.
        return until if failed <= datetime.now(UTC) < until else None

    @property
    def left(self) -> int:
        return 0 if self._paused_until else max(min(self._left_today, self._left_this_run), 0)

    @property
    def limit(self) -> str:
        """The limit that is met first, in words."""
        if until := self._paused_until:
            return f"paused until {until.astimezone():%H:%M}, after {count(self._count.failures, 'failed call')}"
        if self._left_today <= self._left_this_run:
            return f"calls_per_day is {self._settings.calls_per_day}"
        return f"calls_per_run is {self._settings.calls_per_run}"

    @contextmanager
    def call(self) -> Iterator[None]:
        """Counts one call, as a failure until the block has ended well, so that one which takes us down counts too."""
        self._left_this_run -= 1
        self._count.calls += 1
        self._unfinished += 1
        self._save()
        yield
        self._unfinished -= 1
        self._earlier_failures = 0
        self._save()

    @property
    def _left_today(self) -> int:
        return self._settings.calls_per_day - self._count.calls

    def _save(self) -> None:
        """Writes the counts. Calls that fail side by side are one failure."""
        self._count.failures = self._earlier_failures + 1 if self._unfinished else 0
        self._count.failed = datetime.now(UTC) if self._unfinished else None
        write_atomically(self._path, msgspec.json.encode(self._count))
        keep_out_of_git(str(self._path.parents[1]))
