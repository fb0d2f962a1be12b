"""`learn`, without its printing: find the files, catch up on them, take in other signals, analyse."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from moodloop.base.config import Config
from moodloop.base.errors import MoodloopError
from moodloop.base.home import Home
from moodloop.base.text import count
from moodloop.decide.guard import refuse_agent_shell
from moodloop.read.transcripts import default_folders, find_files
from moodloop.run.analysis import analyse
from moodloop.run.catchup import Caught, Occasion, catch_up
from moodloop.store.lock import state_lock
from moodloop.store.records import Signal
from moodloop.store.signals import open_store
from moodloop.store.tombstones import recorded_tombstones

FORMATS = (
    "JSONL transcripts of Claude Code, Codex, Pi and Gemini CLI, another machine's state folder, "
    "and PAI's ratings.jsonl"
)


@dataclass
class Learned:
    sessions: int = 0
    imported_files: int = 0
    state_folders: int = 0
    rules: int = 0  # these three tell of what came from other state folders
    decisions: int = 0
    deleted: int = 0
    added: Counter[type[Signal]] = field(default_factory=Counter)
    bad_lines: dict[str, int] = field(default_factory=dict)  # by file
    skipped: list[str] = field(default_factory=list)  # files in which nothing was understood
    unscored: int = 0
    waiting: int = 0
    problems: list[str] = field(default_factory=list)


def learn(
    home: Home,
    config: Config,
    paths: Sequence[Path],
    progress: Callable[[int, int], None],
    wanted: Callable[[str], bool] = lambda project: True,
) -> Learned:
    """With no paths, every host's own folder is read. `wanted` chooses among projects."""
    for path in paths:
        if not path.exists():
            raise MoodloopError(f"{path} does not exist. moodloop reads {FORMATS}.")
    roots = paths or [folder for folder in default_folders() if folder.is_dir()]
    files = {root: dict(find_files(root.resolve())) for root in roots}
    others, problems = _meet_other_machines(home, {path: files[path] for path in paths})
    caught = catch_up(
        home, config, (file for found in files.values() for file in found.items()), Occasion.LEARN, progress, wanted
    )

    cursors = {path: cursor for path, cursor in caught.transcripts.items() if wanted(cursor.project)}
    learned = Learned(
        sessions=len({cursor.session_id for cursor in cursors.values() if cursor.has_turns}),
        added=caught.added,
        bad_lines={path: cursor.bad_lines for path, cursor in cursors.items() if cursor.bad_lines},
        unscored=sum(cursor.unscored for cursor in cursors.values()),
        problems=caught.problems + problems,
    )
    if paths:
        understood = caught.transcripts.keys() | caught.unwanted | _move_in(home, config, caught, others, learned)
        barren = [f"{p} holds no transcript" for p in paths if understood.isdisjoint(files[p]) and not others[p]]
        if not (understood or learned.state_folders):
            raise MoodloopError("\n".join([*caught.problems, f"{'; '.join(barren)}. moodloop reads {FORMATS}."]))
        learned.problems += [f"{problem}. moodloop reads {FORMATS}." for problem in barren]

    if config.retention_days:  # with no hook and no daemon, nothing else would see to it
        from moodloop.run.forget import apply_retention

        apply_retention(home, config)
    analysis = analyse(home, config)
    learned.waiting = analysis.waiting
    learned.problems += analysis.problems
    return learned


def _meet_other_machines(home: Home, files: Mapping[Path, Iterable[str]]) -> tuple[dict[Path, list[Home]], list[str]]:
    """The state folders at each path, and the problems. Their events come first, so that nothing deleted is read."""
    if not files:
        return {}, []
    from moodloop.run.their_decisions import bring_events, state_folders

    with open_store(home) as store:
        others = {path: state_folders(store, path, found) for path, found in files.items()}
    problems = []
    for other in chain(*others.values()):
        refuse_agent_shell("learn STATE_FOLDER")
        with state_lock(home), open_store(home) as store:
            problems += bring_events(store, other)
    return others, problems


def _move_in(home: Home, config: Config, caught: Caught, others: dict[Path, list[Home]], learned: Learned) -> set[str]:
    """Returns the files that held signals."""
    from moodloop.run.forget import finish_erasing
    from moodloop.run.moving_in import import_signals
    from moodloop.run.their_decisions import Brought, bring_decisions

    homes = list(dict.fromkeys(chain(*others.values())))
    understood, forgotten = set(), []
    for path in caught.others:
        if imported := import_signals(home, config, Path(path)):
            understood.add(path)
            forgotten += imported.forgotten
            learned.added.update(map(type, imported.added))
            if imported.bad_lines:
                learned.bad_lines[path] = imported.bad_lines
            if imported.newer_lines:
                learned.problems.append(
                    f"{path}: {count(imported.newer_lines, 'record')} from a newer moodloop left out"
                )
    learned.imported_files = len(understood)
    roots = {other.root for other in homes}
    learned.skipped = [path for path in caught.others if path not in understood and Path(path).parent not in roots]
    if homes:
        brought = Brought()
        with state_lock(home), open_store(home) as store:
            for other in homes:
                bring_decisions(home, other, brought)
            erased = finish_erasing(store, recorded_tombstones(store), forgotten)
        learned.state_folders, learned.deleted = len(homes), erased.signals
        learned.rules, learned.decisions = brought.rules, brought.decisions
        learned.problems += brought.problems + erased.remarks
    return understood
