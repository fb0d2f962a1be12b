"""Where everything is kept."""

from dataclasses import dataclass
from pathlib import Path

from moodloop_hook import paths
from moodloop_hook.worker import INBOX, WORKER_LOCK


@dataclass(unsafe_hash=True)
class Home:
    root: Path

    def __post_init__(self) -> None:
        self.config = self.root / "config.toml"
        self.events = self.root / paths.EVENTS
        self.signals = self.root / "signals"
        self.proposals = self.root / "proposals"
        self.rules = self.root / "rules"
        self.retired_rules = self.rules / "retired"
        self.catalogue = self.root / "catalogue"
        self.logs = self.root / paths.LOGS
        self.cache = self.root / paths.CACHE  # what can be made again, and the notes of running sessions
        self.inbox = self.root / INBOX
        self.worker_lock = self.root / WORKER_LOCK
        self.daemon_lock = self.root / paths.DAEMON_LOCK
        self.maintenance_flag = self.cache / "chores.due"

    @classmethod
    def from_environment(cls) -> "Home":
        return cls(Path(paths.home()))
