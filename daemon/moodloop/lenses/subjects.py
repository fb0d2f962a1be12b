"""What the lenses are shown: a project in brief, its uncommitted change, or a proposed rule."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.lenses.files import MAX_FILE_BYTES, NOT_TEXT, TOO_LARGE, SkippedError, off_limits, read_file, shorten
from moodloop.lenses.project_kinds import candidates, kind_of
from moodloop.propose.expectation_text import without_examples
from moodloop.propose.model_pass.limits import is_excluded
from moodloop.read.git import git, recent_commits, work_tree
from moodloop.sense.instruction_files import MAIN_FILES
from moodloop.store.config import load_config
from moodloop.store.documents import section
from moodloop.store.home import Home
from moodloop.store.projects import Projects
from moodloop.store.proposal_file import Proposal
from moodloop.store.rules import load_rules
from moodloop.text.redact import redacted_excerpt
from moodloop_hook.project import USER_SCOPE

MAX_PROJECT_FILES = 6
MAX_CHANGE_CHARACTERS = 60_000
MAX_CHANGED_FILES = 60

_GENERATED = ("*.lock", "*-lock.json", "*-lock.yaml", "go.sum", "*.min.js", "*.min.css", "*.map")
# Plumbing, because `git diff` rewrites the index when it finds that a file was only touched.
_DIFF = ("--literal-pathspecs", "diff-index", "--no-ext-diff", "--no-textconv", "--ignore-submodules")


@dataclass
class Subject:
    title: str
    prompt: str  # the file under proposals/prompts that says what this kind of subject is
    facts: dict[str, object]
    files: dict[str, str] = field(default_factory=dict)  # name -> the text that is shown
    skipped: dict[str, str] = field(default_factory=dict)  # name -> what was left out, and why

    @property
    def material(self) -> dict[str, object]:
        return self.facts | {"files": [{"path": name, "text": text} for name, text in self.files.items()]}

    def show(self, root: Path, name: str, refused: dict[str, str], read: Callable[[Path], str] = read_file) -> bool:
        """Add a file, or note why not. Returns whether there was anything to show."""
        try:
            text, note = ("", refused[name]) if name in refused else shorten(read(root / name))
        except SkippedError as reason:
            text, note = "", str(reason)
        if note:
            self.skipped[name] = note
        if text.strip():
            self.files[name] = text
        return name in self.files


def project_snapshot(home: Home, folder: Path) -> Subject:
    """The project's outline, and one key file for each role that its kind has."""
    root = work_tree(folder) or folder.resolve()
    roles = candidates(root)
    refused = off_limits(root, [name for role in roles for name in role])
    subject = Subject(root.name, "lens-project", _outline(home, root))
    for role in roles:
        for name in role:
            if len(subject.files) == MAX_PROJECT_FILES:
                return subject
            if name not in subject.files and subject.show(root, name, refused):
                break
    return subject


def uncommitted_change(home: Home, folder: Path) -> Subject:
    """The staged, unstaged and new files."""
    if not (root := work_tree(folder)):
        raise MoodloopError(f"--diff needs a git repository, and git finds none at {folder}")
    head = git(root, "rev-parse", "--verify", "--quiet", "HEAD", accept=(0, 1)).strip()
    base = head or git(root, "hash-object", "-t", "tree", "--stdin").strip()  # before the first commit: the empty tree
    changed = [line.split("\t", 2)[2] for line in git(root, *_DIFF, "--numstat", "-z", base).split("\0") if line]
    new = [name for name in git(root, "ls-files", "--others", "--exclude-standard", "-z").split("\0") if name]

    subject = Subject(f"the uncommitted change in {root.name}", "lens-change", _outline(home, root))
    names = list(dict.fromkeys(changed + new))
    refused = off_limits(root, names)
    for name in names:
        if len(subject.files) == MAX_CHANGED_FILES or sum(map(len, subject.files.values())) >= MAX_CHANGE_CHARACTERS:
            subject.skipped[name] = "the change is too large to show whole"
        elif any(fnmatch(Path(name).name, pattern) for pattern in _GENERATED):
            subject.skipped[name] = "generated"
        else:
            subject.show(root, name, refused, partial(_patch, root, base) if name in changed else read_file)
    return subject


def proposed_rule(home: Home, proposal: Proposal) -> Subject:
    """The rule, and what it would join. The evidence is left out: its quotes are not needed to judge the wording."""
    if not (everywhere := proposal.scope == USER_SCOPE):
        _refuse_excluded(home, [proposal.scope])
    facts: dict[str, object] = {
        "title": redacted_excerpt(proposal.title, 200),
        "rule": redacted_excerpt(proposal.rule, 6000),
        "approval_would": proposal.meta.action,
        "applies_to": "every project" if everywhere else f"the project {Path(proposal.scope).name}",
        "reminder_when": str(proposal.meta.trigger or ""),
        "sessions_behind_it": len(proposal.meta.sessions),
        "backtest": redacted_excerpt(without_examples(section(proposal.body, "Backtest") or ""), 1000),
        "rules_in_force": _rules_in_force(home, [proposal.scope]),
    }
    subject = Subject(f"proposal {proposal.id}, {proposal.title}", "lens-rule", facts)
    if not everywhere and os.path.isdir(proposal.scope):
        root = Path(proposal.scope).resolve()
        names = [name for name in MAIN_FILES if os.path.lexists(root / name)]
        refused = off_limits(root, names)
        for name in names:
            subject.show(root, name, refused)
    return subject


def _outline(home: Home, root: Path) -> dict[str, object]:
    scopes = Projects(home, keep=False).scopes_at(str(root))
    _refuse_excluded(home, [str(root), scopes[0]])
    return {
        "project": root.name,
        "kind": kind_of(root).name,
        "recent_commits": recent_commits(root),
        "rules_for_the_agent": _rules_in_force(home, scopes),
    }


def _refuse_excluded(home: Home, names: list[str]) -> None:
    config, projects = load_config(home), Projects(home, keep=False)
    if any(is_excluded(config, projects, name) for name in names):
        raise MoodloopError(f"no lens was asked, since `exclude_projects` in {home.config} covers {names[0]}")


def _rules_in_force(home: Home, scopes: list[str]) -> list[str]:
    return [redacted_excerpt(rule.rule, 600) for rule in load_rules(home).active if rule.scope in (USER_SCOPE, *scopes)]


def _patch(root: Path, base: str, path: Path) -> str:
    patch = git(root, *_DIFF, "--patch", base, "--", str(path.relative_to(root)))
    if len(patch) > MAX_FILE_BYTES:
        raise SkippedError(TOO_LARGE)
    if "\nBinary files " in patch:
        raise SkippedError(NOT_TEXT)
    return patch
