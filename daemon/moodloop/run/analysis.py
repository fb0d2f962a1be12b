"""Runs an analysis, unless nothing that it depends on has changed since the last."""

from datetime import UTC, datetime

import msgspec

from moodloop.analyse.instruction_files import instruction_files
from moodloop.base.config import Config
from moodloop.base.files import modified
from moodloop.base.home import Home
from moodloop.base.resources import bundled
from moodloop.store.health import report_outcome
from moodloop.store.lock import state_lock
from moodloop.store.records import signal_id
from moodloop.store.signals import Store, open_store
from moodloop_hook.project import USER_SCOPE

_NOTE = ("analysis", "latest")


class Analysis(msgspec.Struct):
    inputs: str
    waiting: int  # patterns that found no room in the queue
    problems: list[str]
    new: int = 0  # proposals that were filed or woken just now


def analyse(home: Home, config: Config) -> Analysis:
    with state_lock(home), open_store(home) as store:
        if last := _still_current(store, config):
            return last
        from moodloop.run.proposing import propose

        filed = propose(store, config)
        analysis = Analysis(_inputs(store, config), filed.waiting, filed.problems)
        store.set_note(*_NOTE, analysis)
    report_outcome(home, "analysis")
    return msgspec.structs.replace(analysis, new=len(filed.new) + len(filed.woken))


def is_behind(store: Store, config: Config) -> bool:
    return _still_current(store, config) is None


def _still_current(store: Store, config: Config) -> Analysis | None:
    last = store.note(*_NOTE, Analysis)
    return last if last and last.inputs == _inputs(store, config) else None


def _inputs(store: Store, config: Config) -> str:
    """A digest of what an analysis reads. The date is in it because deferrals end and evidence ages."""
    home = store.home
    folders = (home.proposals, home.rules, home.catalogue, bundled("proposals"))
    files = sorted(path for folder in folders for path in folder.rglob("*.md") if path.is_file())
    stamps = [f"{path} {modified(path)}" for path in files]
    stamps += [repr(instruction_files(scope)) for scope in (USER_SCOPE, *store.projects.folders())]
    erased = len(store.events("forget", "clear"))
    return signal_id(store.revision(), str(erased), config.model_dump_json(), str(datetime.now(UTC).date()), *stamps)
