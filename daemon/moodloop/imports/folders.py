"""Takes in what the paths given to `learn` hold besides transcripts: files of signals, and whole state folders."""

from collections.abc import Iterable
from pathlib import Path

from moodloop.imports import ImportResult
from moodloop.imports.decisions import import_decisions, import_events
from moodloop.imports.signals import import_signals
from moodloop.privacy.forget import finish_deleting
from moodloop.rules.guard import refuse_agent_shell
from moodloop.store import index
from moodloop.store.config import Config
from moodloop.store.event_files import event_files, read_events
from moodloop.store.home import Home
from moodloop.store.lock import state_lock
from moodloop.store.projects import Projects
from moodloop.store.proposals import load_proposals
from moodloop.store.rules import load_rules
from moodloop.store.signals import Store, open_store
from moodloop.store.tombstones import recorded_tombstones


def state_folders(home: Home, path: Path, files: Iterable[str]) -> list[Home]:
    """The other state folders that `path` is, holds or is the signals/ of. `files` are below it."""
    if not path.is_dir():
        return []
    roots = {path.resolve(), *(Path(file).parents[1] for file in files if Path(file).parent.name == "signals")}
    with open_store(home) as store:
        return [
            Home(root) for root in sorted(roots) if root.resolve() != home.root.resolve() and _is_state(store, root)
        ]


def import_deletions(home: Home, others: list[Home], result: ImportResult) -> None:
    """Takes in their events. Call it before the catch-up, so that nothing which was deleted there is read here."""
    for other in others:
        refuse_agent_shell("learn STATE_FOLDER")
        with state_lock(home), open_store(home) as store:
            result.problems += import_events(store, other)


def import_the_rest(home: Home, config: Config, files: list[str], others: list[Home], result: ImportResult) -> None:
    """Takes in the signals of those `files` that hold any, and then the decisions of the other state folders."""
    forgotten = [signal for path in files for signal in import_signals(home, config, Path(path), result)]
    roots = {other.root for other in others}
    result.skipped = [path for path in files if path not in result.files and Path(path).parent not in roots]
    if others:
        with state_lock(home), open_store(home) as store:
            for other in others:
                import_decisions(home, other, result)
            deleted = finish_deleting(store, load_proposals(home), recorded_tombstones(store), forgotten)
        result.state_folders, result.deleted = len(others), deleted.signals
        result.problems += deleted.remarks


def _is_state(store: Store, root: Path) -> bool:
    """Whether it is a state folder. The content decides, since hosts have a rules/ or an events.jsonl too."""
    other = Home(root)
    if any(index.path_of(other, name).is_file() for name in index.SIGNAL_FILES.values()):
        return True
    projects = Projects(store.home, keep=False)
    rules = load_rules(other, projects)
    has_events = any(read_events(store, path) for path in event_files(root))
    return bool(rules.active or rules.retired or has_events or load_proposals(other, projects=projects).all)
