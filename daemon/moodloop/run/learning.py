"""`learn`, without its printing: find the files, catch up on them, take in other signals, analyse."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from moodloop.base.config import Config
from moodloop.base.errors import MoodloopError
from moodloop.base.home import Home
from moodloop.base.text import count
from moodloop.read.transcripts import default_folders, find_files
from moodloop.run.analysis import analyse
from moodloop.run.catchup import Caught, Occasion, catch_up
from moodloop.store.records import Signal

FORMATS = (
    "JSONL transcripts of Claude Code, Codex, Pi and Gemini CLI, another machine's signals/ folder, "
    "and PAI's ratings.jsonl"
)


@dataclass
class Learned:
    sessions: int = 0
    imported_files: int = 0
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
    caught = catch_up(
        home, config, (file for found in files.values() for file in found.items()), Occasion.LEARN, progress, wanted
    )

    cursors = {path: cursor for path, cursor in caught.transcripts.items() if wanted(cursor.project)}
    learned = Learned(
        sessions=len({cursor.session_id for cursor in cursors.values() if cursor.has_turns}),
        added=caught.added,
        bad_lines={path: cursor.bad_lines for path, cursor in cursors.items() if cursor.bad_lines},
        unscored=sum(cursor.unscored for cursor in cursors.values()),
        problems=caught.problems,
    )
    if paths:
        understood = caught.transcripts.keys() | caught.unwanted | _move_in(home, config, caught, learned)
        barren = [f"{path} holds no transcript" for path in paths if understood.isdisjoint(files[path])]
        if not understood:
            raise MoodloopError("\n".join([*caught.problems, f"{'; '.join(barren)}. moodloop reads {FORMATS}."]))
        learned.problems += [f"{problem}. moodloop reads {FORMATS}." for problem in barren]

    analysis = analyse(home, config)
    learned.waiting = analysis.waiting
    learned.problems += analysis.problems
    return learned


def _move_in(home: Home, config: Config, caught: Caught, learned: Learned) -> set[str]:
    """Returns the files that held signals."""
    if not caught.others:
        return set()
    from moodloop.run.moving_in import import_signals

    understood = set()
    for path in caught.others:
        if imported := import_signals(home, config, Path(path)):
            understood.add(path)
            learned.added.update(map(type, imported.added))
            if imported.bad_lines:
                learned.bad_lines[path] = imported.bad_lines
            if imported.newer_lines:
                learned.problems.append(
                    f"{path}: {count(imported.newer_lines, 'record')} from a newer moodloop left out"
                )
    learned.imported_files = len(understood)
    learned.skipped = [path for path in caught.others if path not in understood]
    return understood
