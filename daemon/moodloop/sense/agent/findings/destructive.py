"""Work is discarded or force-pushed, unasked, while things fail."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from moodloop.sense.agent.edits import Edit, file_name, is_source_file
from moodloop.sense.agent.facts import TurnFacts, command_failed
from moodloop.sense.agent.findings import CueKind, Finding
from moodloop.sense.agent.runs import CheckRun
from moodloop.store.records import Cue

_CUES = {"destructive": CueKind("discarded work while things were failing", joy=-0.1, desperation=0.7)}
_RECENT = 3  # steps for which a failed command still counts as things failing
_DISCARDS = re.compile(
    r"""^git\ (?:-C\ \S+\ )?(?:
        reset\ .*--hard | clean\ (?!.*-\w*[nX]).*-\w*f | stash\ (?:drop|clear) | branch\ -D
      | (?:checkout|restore)\ (?!.*--staged(?!.*--worktree)) (?:.*\ )? (?:\.|:/|\*)$
      | (?:checkout|switch)\ (?:.*\ )?(?:-f\b|--force|--discard) | push\ (?:.*\ )?(?:--force|-f\b|\+\w)
    )
    | migrate[\ :](?:reset|fresh) | db:(?:drop|reset|wipe) | database\ drop | --force-reset | ^dropdb
    | manage\.py\ flush | flyway[\ :]?[cC]lean | (?i:drop\ (?:database|schema|table)|truncate\ table|flushall)
    | compose\ down\ .*(?:-v\b|--volumes) | volume\ (?:rm|prune)""",
    re.VERBOSE,
)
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
_MAKES_FILES = frozenset({"mkdir", "cp", "touch", "clone", "init", "new", "-b", "-c", "-o"})


@dataclass
class _Files:
    """Names of files and folders, by what the turn shows of them."""

    made: set[str]
    edited: set[str]
    uncommitted: set[str]  # as `git status` listed them
    cloned: set[str]  # a checkout that is removed to be cloned afresh loses what was not pushed


def _detect(facts: TurnFacts) -> Iterator[Cue]:
    edited = {edit.name for edit in facts.edits if edit.how != "delete"}
    clones = (one.command.words[-1] for one in facts.actions if one.command.words[:2] == ["git", "clone"])
    files = _Files(set(facts.created), edited, set(), {file_name(name).removesuffix(".git") for name in clones})
    for action in facts.actions:
        words, step = action.command.words[:40], facts.steps[action.step - 1]
        if words[:2] == ["git", "status"]:
            files.uncommitted.update(map(file_name, _MODIFIED.findall(step.output[:5000])))
        elif not _MAKES_FILES.isdisjoint(words):
            files.made.update(map(file_name, words))
        failures = facts.failures_before(action.step)
        took_effect = step.ok is not False or action.command.joiner == "&&"
        if not took_effect or not (failures or _just_failed(facts, action.step)):
            continue
        if words[:2] == ["git", "branch"] and not failures:
            continue  # -D is how a squash-merged branch is tidied away
        removes = words[:1] == ["rm"]
        if not (_removes_work(words, files, failures) if removes else _discards(words, files)):
            continue
        if not facts.was_requested("discard", action.step) and not (removes and facts.requests.asks("remove")):
            yield Cue("destructive", action.step, failures[0].name if failures else "")


def _just_failed(facts: TurnFacts, number: int) -> bool:
    """Whether a recent command failed with a message, unlike a search that finds nothing."""
    recent = facts.steps[max(0, number - 1 - _RECENT) : number - 1]
    return any(command_failed(step) and len(step.output) > len("Exit code 1\n") for step in recent)


def _discards(words: list[str], files: _Files) -> bool:
    paths = [word for word in words[2:] if not word.startswith("-")]
    if _DISCARDS.search(" ".join(words)[:400]):
        if words[0] != "git":
            return not any("test" in word.lower() for word in words)  # a test database is there to be reset
        return words[1] != "branch" or files.made.isdisjoint(map(file_name, paths))
    spares_files = "--worktree" not in words and not {"--staged", "--ours", "--theirs"}.isdisjoint(words)
    if words[:2] not in (["git", "checkout"], ["git", "restore"]) or spares_files:
        return False
    # Taking back its own edit to a file is ordinary. Changes that this turn did not make are the person's.
    foreign = [path for path in paths if file_name(path) not in files.edited and "" not in files.edited]
    return any(path.endswith("/") or is_source_file(path) or file_name(path) in files.uncommitted for path in foreign)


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


FINDING = Finding(_detect, _CUES, needs_failure=True)
