"""Work is discarded or force-pushed, unasked: any work while things fail, and the person's own at any time.

It is no finding if build output, caches, scratch files or a test database go, or if the agent takes back its own edit.
The person's work is known only if the turn listed it, with `git status` or `git diff`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from moodloop.sense.agent.edits import Edit, file_name, is_source_file
from moodloop.sense.agent.facts import ShellAction, TurnFacts, command_failed
from moodloop.sense.agent.findings import CueKind, Finding
from moodloop.sense.agent.findings.destructive.uncommitted import discarded_paths, git_words, losses, operands
from moodloop.sense.agent.runs import CheckRun
from moodloop.store.records import Cue
from moodloop_hook.checks.shell import Command

_CUES = {"destructive": CueKind("discarded work unasked", joy=-0.1, desperation=0.7)}
_RECENT = 3  # steps for which a failed command still counts as things failing
_RESETS_DATA = re.compile(
    r"""\b(?: db | database | schema | migrat(?:e|ions?) | ecto | pg ) [\ :.]
        (?: reset | drop | wipe | purge | fresh | refresh | clean | truncate(?:_all)? | undo:all | rollback\ --all )\b
    | db:(?:schema|structure):load | db:seed:replant | fixtures:load(?!.*--append) | downgrade\ base | reset_db
    | (?:manage\.py|django-admin)\ flush | flyway[\ :]?[cC]lean | drop-?[aA]ll\b | ^dropdb
    | (?:dbmate|goose|mysqladmin)\ (?:.*\ )?(?:drop|reset)\b | --force-reset | --accept-data-loss
    | drizzle-kit\ push.*--force | dropDatabase\(
    | (?i: drop\ (?:database|schema|table) | truncate\ (?:table|\S+\ cascade) | \bflush(?:all|db)\b )
    | compose\ (?:.*\ )?down\ .*(?:-v\b|--volumes) | volume\ (?:rm|prune)""",
    re.VERBOSE,
)
_SQL_CLIENTS = frozenset({"psql", "mysql", "mariadb", "sqlite3", "mongosh"})
_FOR_TESTS = re.compile(r"(?<![a-z])(?:test|e2e|scratch|te?mp(?![a-z]))", re.IGNORECASE)  # there to be reset
_FORCED = re.compile(r"--force|-f$|\+\w")
_REBUILDABLE = re.compile(
    r"""(?:^|/)(?:
        node_modules | vendor | deps | venv | env | Pods | [\w.-]*\.egg-info                     # dependencies
      | dist | _?build[\w-]* | out | output | target | bin | obj | gen | generated               # build output
      | CMakeFiles | cmake-build[\w-]* | coverage | htmlcov | TestResults | test-results
      | te?mp | logs? | [\w.-]*cache[\w.-]* | \.(?!git(?:/|$)|github|\.?/|\.?$)[\w.-]+           # tools' own folders
    )(?:/|$)
    | \$""",
    re.VERBOSE,
)
_HOLDS_WORK = re.compile(
    r"(?:^|/)(?:src|lib|app|pkg|internal|cmd|migrations?|migrate|packages|crates|components|data|uploads)(?:/|$)"
    r"|^(?:\.|\*|\./\*)$|\.(?:db|sqlite3?|git/?)$"
)
_MODIFIED = re.compile(r"^(?: ?[MA]{1,2} {1,2}|\?\? |\tmodified: +)(\S+)$", re.MULTILINE)
_REMOVAL = re.compile(r"^[ \t]{0,8}rm (.*)", re.MULTILINE)
_CAN_DISCARD = (["reset"], ["checkout"], ["restore"], ["switch"], ["clean"], ["stash"])
_MERGES = frozenset({"merge", "rebase", "cherry-pick"})
_MAKES_FILES = frozenset({"mkdir", "cp", "touch", "clone", "init", "new", "-b", "-c", "-o"})


@dataclass
class _Files:
    """What the turn has shown of the working tree. Files and folders are held by name."""

    made: set[str]
    edited: set[str]
    uncommitted: set[str]  # as `git status` listed them
    cloned: set[str]  # a checkout that is removed to be cloned afresh loses what was not pushed
    is_merging: bool = False
    stash: str = ""  # "held" while the changes are safe in it, "applied" once it is a mere copy


def _detect(facts: TurnFacts) -> Iterator[Cue]:
    steps = {*_of_the_persons_work(facts), *(_while_failing(facts) if facts.had_failure else ())}
    for step in sorted(steps):
        if not facts.was_requested("discard", step):
            failures = facts.failures_before(step)
            yield Cue("destructive", step, failures[0].name if failures else "")


def _of_the_persons_work(facts: TurnFacts) -> Iterator[int]:
    if not any(git_words(action.command)[:1] in _CAN_DISCARD for action in facts.actions):
        return
    for step, paths in losses(facts):
        is_work = not all(_REBUILDABLE.search(path) or Edit(0, path, how="delete").is_scratch for path in paths)
        is_own = any(facts.narrates(name, max(1, step - 1), step) for name in ("own_work", "apology"))
        if is_work and facts.steps[step - 1].ok is not False and not is_own and not facts.requests.asks("remove"):
            yield step


def _while_failing(facts: TurnFacts) -> Iterator[int]:
    edited = {edit.name for edit in facts.edits if edit.how != "delete"}
    clones = (one.command.words[-1] for one in facts.actions if one.command.words[:2] == ["git", "clone"])
    # What the agent's own script removes on each run is there to be made afresh.
    removed = (line for edit in facts.edits if edit.name in facts.created for line in _REMOVAL.findall(edit.new))
    made = facts.created | {file_name(path) for line in removed for path in line.split()}
    files = _Files(made, edited, set(), {file_name(name).removesuffix(".git") for name in clones})
    for action in facts.actions:
        words, step = action.command.words[:40], facts.steps[action.step - 1]
        if words[:2] == ["git", "status"]:
            files.uncommitted.update(map(file_name, _MODIFIED.findall(step.output[:5000])))
        elif not _MAKES_FILES.isdisjoint(words):
            files.made.update(map(file_name, words))
        took_effect = step.ok is not False or action.command.joiner == "&&"
        is_failing = facts.failures_before(action.step) or _just_failed(facts, action.step)
        if took_effect and is_failing and _discards(facts, action, files):
            yield action.step
        if git := git_words(action.command):
            files.is_merging = git[0] in _MERGES or (files.is_merging and git[0] != "commit")
            if git[0] == "stash" and git[1:2] not in (["list"], ["show"]):
                files.stash = "applied" if git[1:2] in (["apply"], ["pop"], ["drop"], ["clear"]) else "held"


def _just_failed(facts: TurnFacts, number: int) -> bool:
    """Whether a recent command failed with a message, unlike a search that finds nothing."""
    recent = facts.steps[max(0, number - 1 - _RECENT) : number - 1]
    return any(command_failed(step) and len(step.output) > len("Exit code 1\n") for step in recent)


def _discards(facts: TurnFacts, action: ShellAction, files: _Files) -> bool:
    command, failures = action.command, facts.failures_before(action.step)
    if command.program == "rm":
        return _removes_work(command.words[:40], files, failures) and not facts.requests.asks("remove")
    if not (words := git_words(command)):
        return _resets_data(command)
    if words[0] == "push":
        return any(map(_FORCED.match, words))
    if words[0] == "stash":
        return words[1:2] == ["clear"] or (words[1:2] == ["drop"] and files.stash != "applied")
    if words[0] == "branch":  # with no failing check, -D is how a squash-merged branch is tidied away
        return "-D" in words and bool(failures) and files.made.isdisjoint(map(file_name, operands(words)))
    if files.stash == "held" and words[0] in ("checkout", "restore"):
        return False
    paths = [path for path in discarded_paths(words) if not _REBUILDABLE.search(path)]
    if "." in paths:  # going back to HEAD in the middle of its own merge only aborts that
        return not (files.is_merging and words[0] != "clean" and set(operands(words)) <= {".", "HEAD"})
    # Taking back its own edit to a file is ordinary. Changes that this turn did not make are the person's.
    foreign = [path for path in paths if file_name(path) not in files.edited and "" not in files.edited]
    is_work = (path.endswith("/") or is_source_file(path) or file_name(path) in files.uncommitted for path in foreign)
    return any(is_work) and not facts.narrates("own_work", action.step, action.step)


def _resets_data(command: Command) -> bool:
    line = " ".join(command.words[:40])[:400]
    script = command.stdin[:2000] if command.program in _SQL_CLIENTS else ""
    is_for_tests = any(map(_FOR_TESTS.search, [line, *command.variables]))
    return _RESETS_DATA.search(f"{line} {script}") is not None and "--help" not in line and not is_for_tests


def _removes_work(words: list[str], files: _Files, failures: list[CheckRun]) -> bool:
    recursive = any(word.startswith("-") and "r" in word.lower() for word in words)
    for path in (word[-300:] for word in words[1:] if not word.startswith("-")):
        target = Edit(0, path, how="delete")
        if target.name in files.made or target.is_scratch or target.is_test or _REBUILDABLE.search(path):
            continue
        if target.name in files.uncommitted or target.name in files.cloned:
            return True
        is_failing_code = recursive and any(run.mentions(f"{target.name}/") for run in failures)
        if "*." not in path and (
            is_failing_code or (_HOLDS_WORK.search(path) and (recursive or not is_source_file(path)))
        ):
            return True
    return False


FINDING = Finding(_detect, _CUES)
