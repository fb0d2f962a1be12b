"""Which of the person's uncommitted changes a turn has seen, and whether a git command throws them away."""

import re
from collections.abc import Iterator
from itertools import groupby

from moodloop.sense.agent.edits import file_name
from moodloop.sense.agent.facts import TurnFacts
from moodloop_hook.checks.shell import Command

_MOST_OUTPUT = 8_000
_MOST_FILES = 100
_LOOKS = re.compile(r"\bgit (?:-C \S{1,200} )?(?:status|diff(?: --(?:stat|name-status))? *(?:$|[;&|\n]))")
_CHANGED = re.compile(
    r"^(?: ?[MA]{1,2}(?: {1,2}|\t)|\s{1,8}(?:modified|new file): +|diff --git a/| (?=\S+ +\| +\d))(\S+)", re.MULTILINE
)
_UNTRACKED = re.compile(r"^(?:\?\? |\t)([^\s:]+)$", re.MULTILINE)
_GENERATED = re.compile(r"(?:lock\.\w+|\.(?:lock|lockb|sum|log|snap|pyc|tsbuildinfo|orig|rej|tmp|DS_Store))$|generated")
_MID_MERGE = re.compile(r"^(?:UU|AA) |Unmerged paths|still merging|rebase in progress", re.MULTILINE)
_WRITES_FILES = frozenset({"merge", "pull", "rebase", "cherry-pick", "revert", "am", "apply", "reset", "checkout"})
_EVERYTHING = frozenset({".", ":/", "*"})


def git_words(command: Command) -> list[str]:
    """The words after `git` and its own options, or none for another program."""
    words = command.words[1:40] if command.program == "git" else []
    while words and words[0].startswith("-"):
        words = words[2:] if words[0] in ("-C", "-c") else words[1:]
    return words


def operands(words: list[str]) -> list[str]:
    return [word for word in words[1:] if not word.startswith("-")]


def discarded_paths(words: list[str]) -> list[str]:
    """The paths whose uncommitted changes a git command discards, with "." for all of them."""
    verb, paths = "".join(words[:1]), operands(words)
    is_forced = not {"-f", "--force", "--discard-changes"}.isdisjoint(words)
    if (verb == "reset" and "--hard" in words) or (verb in ("checkout", "switch") and is_forced and "--" not in words):
        return ["."]
    if verb == "clean":
        flags = "".join(word for word in words if word.startswith("-") and word[1:2] != "-")
        is_real = (is_forced or "f" in flags) and "--dry-run" not in words and not {"n", "X"} & set(flags)
        return (paths or ["."]) if is_real else []
    spares_files = not {"--staged", "-S", "--ours", "--theirs", "-b", "-B", "-p"}.isdisjoint(words)
    if verb not in ("checkout", "restore") or (spares_files and "--worktree" not in words):
        return []
    return ["." if path in _EVERYTHING else path for path in paths]


class _Tree:
    """The paths of changes that were there before the turn and are saved nowhere else."""

    def __init__(self) -> None:
        self.changed: set[str] = set()
        self.untracked: set[str] = set()
        self.stashed: set[str] = set()
        self.own: set[str] = set()  # the names of the files that the agent edited
        self.is_pristine = True  # nothing has run that may have changed files unseen

    def see(self, output: str) -> None:
        if _MID_MERGE.search(output):
            self.changed, self.untracked, self.is_pristine = set(), set(), False
        elif self.is_pristine:
            self.changed, self.untracked = (self._theirs(one.findall(output)) for one in (_CHANGED, _UNTRACKED))

    def _theirs(self, paths: list[str]) -> set[str]:
        return {path for path in paths[:_MOST_FILES] if file_name(path) not in self.own and not _GENERATED.search(path)}

    def take(self, command: Command) -> set[str]:
        """The paths that the command loses."""
        words = git_words(command)
        verb, paths = "".join(words[:1]), operands(words)
        self.is_pristine &= verb not in _WRITES_FILES
        if verb == "stash":
            return self._stash(words)
        if verb == "add":  # on its way into a commit
            self._remove(paths or ["."])
        elif verb == "commit" and any(re.fullmatch("-am?|--all", word) for word in words):
            self.changed = set()
        elif verb == "commit" or command.program in ("cp", "mv", "tar", "rsync"):
            self._remove(command.words[1:40])
        elif verb == "diff" and command.target:
            self.changed = set()
        held = self.untracked if verb == "clean" else self.changed
        lost = _under(held, discarded_paths(words))
        held -= lost
        return lost

    def _remove(self, paths: list[str]) -> None:
        self.changed -= _under(self.changed, paths)
        self.untracked -= _under(self.untracked, paths)

    def _stash(self, words: list[str]) -> set[str]:
        stashed, verb = self.stashed, "".join(words[1:2])
        if verb in ("drop", "clear"):
            self.stashed = set()
            return stashed
        if verb in ("pop", "apply", "branch"):
            self.changed, self.stashed, self.is_pristine = self.changed | stashed, set(), False
        elif verb not in ("list", "show"):
            self.changed, self.stashed = set(), stashed | self.changed
            if not {"-u", "--include-untracked", "-a"}.isdisjoint(words):
                self.untracked, self.stashed = set(), self.stashed | self.untracked
        return set()


def losses(facts: TurnFacts) -> Iterator[tuple[int, set[str]]]:
    """Each step that discards changes which git had listed before the agent could have made them, with their paths."""
    tree = _Tree()
    actions = {step: list(group) for step, group in groupby(facts.actions, lambda action: action.step)}
    edited = {step: {edit.name for edit in group} for step, group in groupby(facts.edits, lambda edit: edit.step)}
    only_checked = {run.step for run in facts.runs if run.kind in ("test", "types")}
    for number, step in enumerate(facts.steps, 1):
        tree.own |= edited.get(number, set())
        ran = actions.get(number, [])
        if step.is_subagent or "" in tree.own or (number not in only_checked and any(one.runs_code for one in ran)):
            tree.is_pristine = False
        if lost := {path for action in ran for path in tree.take(action.command)}:
            yield number, lost
        if _LOOKS.search(step.command[:1000]):
            tree.see(step.output[:_MOST_OUTPUT])


def _under(held: set[str], paths: list[str]) -> set[str]:
    """Those of `held` that the paths name, as files or as folders."""
    if "." in paths:
        return set(held)
    names, folders = set(map(file_name, paths)), tuple(f"{path.removeprefix('./').rstrip('/')}/" for path in paths)
    return {path for path in held if file_name(path) in names or path.startswith(folders)}
