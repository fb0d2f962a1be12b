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
from moodloop_hook.unshared import keep_out_of_git

FIRST_PAUSE = timedelta(minutes=5)
LONGEST_PAUSE = timedelta(hours=6)


class _Ledger(msgspec.Struct):
    day: str = ""
    calls: int = 0
    settings: str = ""  # a digest of the settings that failed
    failures: int = 0  # in a row
    failed: Moment | None = None


class Allowance:
    """The calls that one section of config.toml may still make in this run. Hold the model lock to make them."""

    def __init__(self, home: Home, section: str, settings: ModelSettings, *, skip_pause: bool = False) -> None:
        self.settings = settings
        self.made = self._unfinished = 0
        self._skip_pause = skip_pause
        self._path = home.root / "calls" / f"{section}.json"  # not in cache/: deleting that must not lift the cap
        try:
            self._ledger = msgspec.json.decode(self._path.read_bytes(), type=_Ledger)
        except (OSError, ValueError):
            self._ledger = _Ledger()
        today = datetime.now().date().isoformat()
        if self._ledger.day != today:
            self._ledger.day, self._ledger.calls = today, 0
        digest = hashlib.sha256(settings.model_dump_json().encode()).hexdigest()[:16]
        if self._ledger.settings != digest:  # new settings deserve a new try
            self._ledger.settings, self._ledger.failures, self._ledger.failed = digest, 0, None
        self._earlier_failures = self._ledger.failures

    @property
    def paused_until(self) -> datetime | None:
        failed = self._ledger.failed
        if self._skip_pause or not failed:
            return None
        until: datetime = failed + min(FIRST_PAUSE * 2 ** min(self._ledger.failures - 1, 10), LONGEST_PAUSE)
        # A failure in the future means that the clock has been put back.
        return until if failed <= datetime.now(UTC) < until else None

    @property
    def left(self) -> int:
        return 0 if self.paused_until else max(min(self._left_today, self._left_this_run), 0)

    @property
    def limit(self) -> str:
        """The limit that is met first, in words."""
        if until := self.paused_until:
            return f"paused until {until.astimezone():%H:%M}, after {count(self._ledger.failures, 'failed call')}"
        if self._left_today <= self._left_this_run:
            return f"calls_per_day is {self.settings.calls_per_day}"
        return f"calls_per_run is {self.settings.calls_per_run}"

    @contextmanager
    def call(self) -> Iterator[None]:
        """Booked as a failure until the block has ended well, so that a call that takes us down counts too."""
        self.made += 1
        self._ledger.calls += 1
        self._unfinished += 1
        self._book()
        yield
        self._unfinished -= 1
        self._earlier_failures = 0
        self._book()

    @property
    def _left_today(self) -> int:
        return self.settings.calls_per_day - self._ledger.calls

    @property
    def _left_this_run(self) -> int:
        return self.settings.calls_per_run - self.made

    def _book(self) -> None:
        """Calls that fail side by side are one failure."""
        self._ledger.failures = self._earlier_failures + 1 if self._unfinished else 0
        self._ledger.failed = datetime.now(UTC) if self._unfinished else None
        write_atomically(self._path, msgspec.json.encode(self._ledger))
        keep_out_of_git(str(self._path.parents[1]))
