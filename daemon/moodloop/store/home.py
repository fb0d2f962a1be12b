"""Where everything is kept."""

from dataclasses import dataclass
from pathlib import Path

from moodloop_hook import paths


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def from_environment(cls) -> "Home":
        return cls(Path(paths.home()))

    @property
    def config(self) -> Path:
        return self.root / "config.toml"

    @property
    def events(self) -> Path:
        return self.root / paths.EVENTS

    @property
    def signals(self) -> Path:
        return self.root / "signals"

    @property
    def proposals(self) -> Path:
        return self.root / "proposals"

    @property
    def rules(self) -> Path:
        return self.root / "rules"

    @property
    def catalogue(self) -> Path:
        return self.root / "catalogue"

    @property
    def cache(self) -> Path:
        """The folder of what can be made again. Deleting it loses nothing."""
        return self.root / paths.CACHE

    @property
    def logs(self) -> Path:
        return self.root / paths.LOGS
