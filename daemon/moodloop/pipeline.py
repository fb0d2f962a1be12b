"""The stages in their order, for `learn` and the service alike. A stage that is slow to import waits for its turn."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from moodloop.capture.catch_up import CatchUpMode, Progress, Wanted, catch_up
from moodloop.capture.counting import count_turns
from moodloop.capture.scoring import Backlog, left_to_score, score_baselines
from moodloop.errors import MoodloopError
from moodloop.hosts import titles
from moodloop.hosts.transcripts import default_folders, find_transcripts
from moodloop.importers import ImportResult
from moodloop.measure.stored_verdicts import drop_verdicts
from moodloop.resources import bundled
from moodloop.sense.instruction_files import instruction_files
from moodloop.sense.shared_files import REMINDERS_FILE, files_with_checks
from moodloop.store.comparisons import comparisons_file
from moodloop.store.config import Config
from moodloop.store.files import modified
from moodloop.store.home import Home
from moodloop.store.lock import state_lock
from moodloop.store.outcomes import error_message, report_outcome
from moodloop.store.patterns import is_shared
from moodloop.store.projects import Projects
from moodloop.store.records import Quality, Signal, signal_id
from moodloop.store.signals import Store, open_store
from moodloop.store.tombstones import recorded_tombstones
from moodloop.store.unscored import Unscored
from moodloop_hook.paths import make_folder
from moodloop_hook.project import USER_SCOPE, checkout_of, worktrees_of

if TYPE_CHECKING:
    from moodloop.propose.model_pass.run import ModelPassResult
    from moodloop.store.proposal_file import Proposal

FORMATS = f"the transcripts of {titles('and')}, another machine's state folder, and PAI's ratings.jsonl"
_NOTE = ("analysis", "latest")


@dataclass
class LearnResult:
    sessions: int
    added: Counter[type[Signal]]
    bad_lines: dict[str, int]  # by file
    unscored: int
    imported: ImportResult
    problems: list[str]
    waiting: int = 0
    left_to_score: int = 0  # sessions whose edits have no quality scores yet


class AnalysisResult(msgspec.Struct):
    inputs: str
    waiting: int  # patterns that found no room in the queue
    problems: list[str]
    new: int = 0  # proposals that were filed or woken just now


@dataclass
class SharedOffers:
    proposals: "list[Proposal]"
    problems: list[str]


def learn(
    home: Home,
    config: Config,
    paths: Sequence[Path],
    progress: Progress,
    wanted: Wanted = lambda project: True,
    score_all: bool = False,
) -> LearnResult:
    """Catches up, imports and analyses. With no paths, every host's own folder is read."""
    learned = _take_in(home, config, paths, progress, wanted, score_all)  # apart, to free its memory for the analysis
    analysis = analyse(home, config)
    with open_store(home) as store:
        learned.left_to_score, learned.waiting = len(left_to_score(store, config, wanted)), analysis.waiting
    learned.problems += analysis.problems
    return learned


def _take_in(
    home: Home, config: Config, paths: Sequence[Path], progress: Progress, wanted: Wanted, score_all: bool
) -> LearnResult:
    for path in paths:
        if not path.exists():
            raise MoodloopError(f"{path} does not exist. moodloop reads {FORMATS}.")
    roots = paths or [folder for folder in default_folders() if folder.exists()]
    found = {root: {each.key: each for each in find_transcripts(root.resolve())} for root in roots}
    imported = ImportResult()
    if paths:
        from moodloop.importers.folders import import_deletions, import_the_rest, state_folders

        homes = {path: state_folders(home, path, found[path]) for path in paths}
        others = list(dict.fromkeys(chain(*homes.values())))
        import_deletions(home, others, imported)
    transcripts = chain.from_iterable(below.values() for below in found.values())
    read = catch_up(home, config, transcripts, CatchUpMode.LEARN, progress, wanted, score_all)
    if paths:
        import_the_rest(home, config, read.others, others, imported)
        understood = read.transcripts.keys() | read.unwanted | imported.files
        empty = [f"{p} holds no transcript" for p in paths if understood.isdisjoint(found[p]) and not homes[p]]
        if not (understood or others):
            raise MoodloopError("\n".join([*read.problems, f"{'; '.join(empty)}. moodloop reads {FORMATS}."]))
        imported.problems += [f"{problem}. moodloop reads {FORMATS}." for problem in empty]
    if config.retention_days:  # with no hook and no daemon, nothing else would see to it
        from moodloop.privacy.forget import apply_retention

        apply_retention(home, config)
    if score_all:
        backlog = Backlog(home, config, wanted)
        backlog.score(list(backlog.sessions), progress, may_fork=True)
        read.added[Quality] += backlog.added
        read.problems += backlog.problems
    cursors = {key: cursor for key, cursor in read.transcripts.items() if wanted(cursor.project)}
    return LearnResult(
        sessions=len({cursor.session_id for cursor in cursors.values() if cursor.has_turns}),
        added=read.added + imported.added,
        bad_lines={key: cursor.bad_lines for key, cursor in cursors.items() if cursor.bad_lines} | imported.bad_lines,
        unscored=sum(cursor.unscored for cursor in cursors.values()),
        imported=imported,
        problems=read.problems + imported.problems,
    )


def analyse(home: Home, config: Config) -> AnalysisResult:
    """Counts the rules' turns, and turns the stored signals into proposals, unless the last analysis still holds."""
    uncounted = count_turns(home, config) + score_baselines(home, config)
    with state_lock(home), open_store(home) as store:
        if last := current_analysis(store, config):
            return msgspec.structs.replace(last, problems=uncounted + last.problems)
        from moodloop.capture.revising import follow_withdrawals
        from moodloop.importers.signals import drop_doubled_ratings
        from moodloop.privacy.forget import finish_deleting
        from moodloop.propose.filing import propose
        from moodloop.rules.approval import finish_approvals
        from moodloop.store.proposals import load_proposals

        queue = load_proposals(home, projects=store.projects)
        finish_approvals(queue)
        finish_deleting(store, queue, recorded_tombstones(store))
        drop_doubled_ratings(store)
        follow_withdrawals(store)  # those of another machine
        filed = propose(store, config, queue)
        if uncounted:
            drop_verdicts(store)  # so that `rules` tries again, and says what is wrong
        analysis = AnalysisResult(_inputs(store, config), filed.waiting, filed.problems)
        store.set_note(*_NOTE, analysis)
    report_outcome(home, "analysis")
    return msgspec.structs.replace(analysis, problems=uncounted + filed.problems, new=len(filed.new) + len(filed.woken))


def find_shared(home: Home, folder: str | Path) -> str:
    """The project of this folder if it carries checks, or "". From now on it is known, though it has had no session."""
    try:
        folder = os.path.realpath(os.path.expanduser(folder))
    except FileNotFoundError:  # the current folder has been deleted
        return ""
    top = checkout_of(folder) or folder
    if not (os.path.isdir(folder) and files_with_checks(top)):
        return ""
    make_folder(str(home.root))
    return Projects(home).scopes_at(top)[0]


def offer_shared(home: Home, config: Config, folder: str | Path) -> SharedOffers:
    """Proposes the checks that this folder's project carries, and returns those that are pending."""
    if not (project := find_shared(home, folder)):
        return SharedOffers([], [])
    from moodloop.store.proposals import load_proposals

    problems = analyse(home, config).problems
    pending = (proposal for proposal in load_proposals(home, "pending").all if proposal.scope == project)
    return SharedOffers([p for p in pending if is_shared(p.meta.pattern)], problems)


def read_with_model(
    home: Home,
    config: Config,
    *,
    asked: bool = False,
    wanted: Wanted = lambda project: True,
    progress: Progress = lambda done, total: None,
) -> "ModelPassResult":
    """Runs one model pass, and analyses what it found. `asked` means that a person is waiting."""
    from moodloop.deliver.notice import announce
    from moodloop.propose.model_pass.run import ModelPassResult, run_model_pass

    try:
        new: list[int] = []
        result = run_model_pass(home, config, asked, wanted, progress, lambda: new.append(analyse(home, config).new))
        announce(config, sum(new))  # last, so that the proposals have their expectations by then
    except Exception as error:  # the result without a model must stand, even after a fault of ours
        report_outcome(home, "model", error_message(error))
        return ModelPassResult(problems=[f"the run with a model failed: {error_message(error)}"])
    return result


def current_analysis(store: Store, config: Config) -> AnalysisResult | None:
    """The last analysis, unless something that it depends on has changed."""
    last = store.note(*_NOTE, AnalysisResult)
    return last if last and last.inputs == _inputs(store, config) else None


def _inputs(store: Store, config: Config) -> str:
    """A digest of what an analysis reads. The date is in it because deferrals end and evidence ages."""
    home = store.home
    folders = (home.proposals, home.rules, home.catalogue, bundled("proposals"))
    files = sorted(path for folder in folders for path in folder.rglob("*.md") if path.is_file())
    checkouts = [each for folder in store.projects.folders() for each in (folder, *worktrees_of(folder))]
    files += [Path(folder, REMINDERS_FILE) for folder in checkouts]
    stamps = [f"{path} {modified(path)}" for path in (*files, comparisons_file(home), Unscored(home).path)]
    scopes = (USER_SCOPE, *checkouts)
    stamps += [f"{scope} {file.name} {file.text}" for scope in scopes for file in instruction_files(scope)]
    deletions = store.count_events("forget", "clear")
    return signal_id(store.revision(), str(deletions), config.model_dump_json(), str(datetime.now(UTC).date()), *stamps)
