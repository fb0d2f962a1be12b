"""A warm process that takes the hooks' nudges, follows transcripts and hand edits, and keeps the timetable.

Analyses and sweeps run in a child, so that the memory they need goes back to the system.
"""

import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path

from apscheduler.schedulers.background import BackgroundScheduler

from moodloop.deliver.refresh import refresh_prepared
from moodloop.errors import MoodloopError
from moodloop.hosts.transcripts import default_folders, is_claimed
from moodloop.pipeline import current_analysis
from moodloop.service import systemd
from moodloop.service.inbox import daemon_pid, request_maintenance, waiting_nudges, work_alone
from moodloop.service.nudges import drain_inbox, refresh_session
from moodloop.service.watching import DueWork, Watcher
from moodloop.store.config import load_config
from moodloop.store.home import Home
from moodloop.store.lock import acquire, is_same_file
from moodloop.store.outcomes import error_message, last_outcome, report_outcome
from moodloop.store.signals import open_store
from moodloop_hook.paths import keep_out_of_git, make_folder

NUDGES, EDITS, CONFIG, HEARTBEAT = "nudges", "edits", "config", "heartbeat"
QUIET = "quiet"  # analyse sessions that went quiet with no end event
MAINTENANCE = "maintenance"  # sweep for missed events, wake deferred proposals, apply retention

MAINTENANCE_EVERY = timedelta(hours=1)
QUIET_AFTER = timedelta(minutes=10)
HEARTBEAT_SECONDS = 15.0
_EDIT_DELAY_SECONDS = 0.3  # while an editor saves, the file may be absent or half written
_TRANSCRIPT_DELAY_SECONDS = 1.0  # a transcript grows with every step of a turn
_LOG_BYTES = 256 * 1024

log = logging.getLogger("moodloop")


class _PrivateLog(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        make_folder(os.path.dirname(self.baseFilename))
        return open(self.baseFilename, "a", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600))


def start_timetable(marks: DueWork, heartbeat_seconds: float) -> BackgroundScheduler:
    """Starts the timed jobs. Like file events, they only mark work."""
    # By default a run that is more than a second late, as all are after a suspend, is dropped. And the scheduler
    # sleeps on a clock that stops during a suspend: only the frequent heartbeat makes it look at the time again.
    scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
    periods = {HEARTBEAT: timedelta(seconds=heartbeat_seconds), QUIET: QUIET_AFTER / 2, MAINTENANCE: MAINTENANCE_EVERY}
    for name, period in periods.items():
        scheduler.add_job(marks.mark, "interval", args=[name], seconds=period.total_seconds(), id=name)
    scheduler.start()
    return scheduler


class Daemon:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.config = load_config(home)
        self.lock = self._take_lock()
        self.log_file = _PrivateLog(home.logs / "daemon.log", maxBytes=_LOG_BYTES, backupCount=1)
        self.marks = DueWork()
        self.watcher = Watcher()
        self.children: list[subprocess.Popen[bytes]] = []

    def run(self) -> None:
        """Serves until SIGTERM or Ctrl-C. Every write is safe against a crash, so stopping at any point is clean."""
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        signal.signal(signal.SIGHUP, lambda *_: self.marks.mark(CONFIG))
        handlers: list[logging.Handler] = [logging.StreamHandler(), self.log_file]
        logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S", handlers=handlers)
        log.setLevel(logging.INFO)
        scheduler = start_timetable(self.marks, min(HEARTBEAT_SECONDS, (systemd.watchdog_seconds() or 60) / 3))
        try:
            keep_out_of_git(str(self.home.root))
            self._follow_folders()
            systemd.notify("READY=1")
            log.info("watching %s", self.home.root)
            while True:
                for name in self.marks.take():
                    self._do(name)
        except KeyboardInterrupt:
            systemd.notify("STOPPING=1")
        finally:
            scheduler.shutdown(wait=False)
            self.watcher.stop()
            self._end_children()
            log.info("stopped")

    def _do(self, name: str) -> None:
        jobs: dict[str, Callable[[], None]] = {
            NUDGES: self._take_nudges,
            CONFIG: self._reload_config,
            QUIET: self._analyse_if_quiet,
            MAINTENANCE: lambda: request_maintenance(self.home),
        }
        if name == HEARTBEAT:
            self._heartbeat()
        try:
            if name in jobs:
                jobs[name]()
            elif name not in (HEARTBEAT, EDITS):
                refresh_session(self.home, self.config, Path(name))
            self._start_maintenance()
            refresh_prepared(self.home, always=name == EDITS)
        except Exception as error:  # a full disk, say: the next mark or heartbeat tries again
            log.error("%s: %s", name, error_message(error))
            with suppress(OSError):
                report_outcome(self.home, "capture", error_message(error))

    def _heartbeat(self) -> None:
        systemd.notify("WATCHDOG=1")
        with suppress(OSError):
            if not is_same_file(self.home.daemon_lock, self.lock):
                log.info("the state folder was replaced; taking it up again")
                lost, self.lock = self.lock, self._take_lock()
                os.close(lost)
                self.log_file.doRollover()
            keep_out_of_git(str(self.home.root))
            self._follow_folders()
        if waiting_nudges(self.home):
            self.marks.mark(NUDGES)

    def _take_lock(self) -> int:
        for _ in range(20):  # a hook or `status` holds it for an instant, to see whether we run
            if (descriptor := acquire(self.home.daemon_lock, wait=False)) is not None:
                os.ftruncate(descriptor, 0)
                os.write(descriptor, str(os.getpid()).encode())
                return descriptor
            time.sleep(0.02)
        raise MoodloopError(f"a daemon is already running for {self.home.root} (process {daemon_pid(self.home)})")

    def _follow_folders(self) -> None:
        def marking(name: str, delay: float, suffix: str) -> Callable[[str], None]:
            return lambda path: self.marks.mark(name, delay) if path.endswith(suffix) else None

        def on_growth(path: str) -> None:
            if is_claimed(path):
                self.marks.mark(path, _TRANSCRIPT_DELAY_SECONDS)

        home = self.home
        wanted = {
            home.inbox: (marking(NUDGES, 0, ".json"), False),
            home.root: (marking(CONFIG, _EDIT_DELAY_SECONDS, home.config.name), False),
            home.rules: (marking(EDITS, _EDIT_DELAY_SECONDS, ".md"), True),
            home.proposals: (marking(EDITS, _EDIT_DELAY_SECONDS, ".md"), True),
            # Losing the lock file is the first sign that the state folder is being removed.
            home.cache: (marking(HEARTBEAT, _TRANSCRIPT_DELAY_SECONDS, home.daemon_lock.name), False),
        }
        for folder in wanted:
            make_folder(str(folder))
        for place in default_folders() if self.config.analytics else ():
            is_database = is_claimed(str(place))  # whose log lies beside it
            wanted[place.parent if is_database else place] = (on_growth, not is_database)
        if self.watcher.follow(wanted):  # anything may have happened while nobody was watching
            for name in (CONFIG, NUDGES, MAINTENANCE):
                self.marks.mark(name)

    def _take_nudges(self) -> None:
        home = self.home
        work_alone(home.worker_lock, lambda: waiting_nudges(home), lambda: drain_inbox(home, self.config))

    def _reload_config(self) -> None:
        try:
            config = load_config(self.home)
        except MoodloopError as error:
            log.warning("keeping the last good settings: %s", error)
            return
        if config != self.config:
            log.info("settings reloaded")
            self.config = config
            self._follow_folders()

    def _analyse_if_quiet(self) -> None:
        captured = last_outcome(self.home, "capture")
        if captured is None or abs(datetime.now(UTC) - captured.when) >= QUIET_AFTER:
            with open_store(self.home) as store:
                if not current_analysis(store, self.config):
                    request_maintenance(self.home)

    def _start_maintenance(self) -> None:
        self.children = [child for child in self.children if child.poll() is None]
        # A second child covers for one that is waiting for a model. More would only queue up.
        if self.home.maintenance_flag.exists() and len(self.children) < 2:
            environment = os.environ | {"MOODLOOP_HOME": str(self.home.root)}
            environment.pop("NOTIFY_SOCKET", None)
            command = [sys.executable, "-P", "-m", "moodloop.service.maintenance"]
            # In a session of its own, Ctrl-C does not reach it. We end it in good order.
            child = subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, start_new_session=True)
            self.children.append(child)
            assert child.stdin
            with child.stdin:  # our settings, which are the last good ones if config.toml is broken
                child.stdin.write(self.config.model_dump_json(exclude_unset=True).encode())

    def _end_children(self) -> None:
        for child in self.children:
            child.terminate()
        for child in self.children:
            try:
                child.wait(5)
            except subprocess.TimeoutExpired:
                child.kill()
