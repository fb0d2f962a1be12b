"""What every run with a model keeps to: which projects, how many calls, one run at a time, and when to give up."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from moodloop.model.allowance import Allowance
from moodloop.store.config import Config, ModelSettings
from moodloop.store.home import Home
from moodloop.store.lock import acquire
from moodloop.store.projects import Projects
from moodloop.store.records import signal_id
from moodloop.store.signals import Store
from moodloop_hook.paths import CHILD_VARIABLE

BUSY = "the model is busy with another run; what is new will wait for the next"

_MOST_FAILURES = 5


def may_call(config: Config) -> bool:
    """Whether a model is on, and this process was not started by one."""
    return config.message_model.backend != "none" and not os.environ.get(CHILD_VARIABLE)


def is_excluded(config: Config, projects: Projects, project: str) -> bool:
    """Whether no model may read the project. An exclusion holds after a rename, and in every clone."""
    return any(map(config.excludes, projects.places(project)))


def allowance_of(home: Home, config: Config, *, asked: bool) -> Allowance:
    """That of the model which reads messages. `asked` means that a person is waiting, who need not sit out a pause."""
    section = "model" if config.message_model is config.model else "light_model"
    return Allowance(home, section, config.message_model, skip_pause=asked)


@contextmanager
def model_lock(home: Home) -> Iterator[bool]:
    """Yields whether this run has the model to itself. It does not wait."""
    # The name is an earlier release's, whose process may still be reading when moodloop has been upgraded.
    lock = acquire(home.cache / "consult.lock", wait=False)
    try:
        yield lock is not None
    finally:
        if lock is not None:
            os.close(lock)


class Failures:
    """How often a job has failed on the same subjects with the same settings."""

    def __init__(self, store: Store, job: str, settings: ModelSettings, *subjects: str) -> None:
        self._store, self._note = store, (f"failed {job}", signal_id(settings.model_dump_json(), *subjects))
        self._count = store.note(*self._note, int) or 0

    @property
    def are_too_many(self) -> bool:
        return self._count >= _MOST_FAILURES

    def add(self) -> None:
        self._store.set_note(*self._note, self._count + 1)
