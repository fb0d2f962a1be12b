"""The uncommitted change: staged, unstaged and new files."""

from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.lenses.files import (
    MAX_FILE_BYTES,
    NOT_TEXT,
    TOO_LARGE,
    SkippedError,
    off_limits,
    read_file,
)
from moodloop.lenses.project import outline
from moodloop.lenses.subject import Subject
from moodloop.read.git import git, work_tree
from moodloop.store.home import Home

MAX_CHANGE_CHARACTERS = 60_000
MAX_CHANGED_FILES = 60

_GENERATED = ("*.lock", "*-lock.json", "*-lock.yaml", "go.sum", "*.min.js", "*.min.css", "*.map")
# Plumbing, because `git diff` rewrites the index when it finds that a file was only touched.
_DIFF = ("--literal-pathspecs", "diff-index", "--no-ext-diff", "--no-textconv", "--ignore-submodules")


def uncommitted_change(home: Home, folder: Path) -> Subject:
    if not (root := work_tree(folder)):
        raise MoodloopError(f"--diff needs a git repository, and git finds none at {folder}")
    head = git(root, "rev-parse", "--verify", "--quiet", "HEAD", accept=(0, 1)).strip()
    base = head or git(root, "hash-object", "-t", "tree", "--stdin").strip()  # before the first commit: the empty tree
    changed = [line.split("\t", 2)[2] for line in git(root, *_DIFF, "--numstat", "-z", base).split("\0") if line]
    new = [name for name in git(root, "ls-files", "--others", "--exclude-standard", "-z").split("\0") if name]

    subject = Subject(f"the uncommitted change in {root.name}", "lens-change", outline(home, root))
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


def _patch(root: Path, base: str, path: Path) -> str:
    patch = git(root, *_DIFF, "--patch", base, "--", str(path.relative_to(root)))
    if len(patch) > MAX_FILE_BYTES:
        raise SkippedError(TOO_LARGE)
    if "\nBinary files " in patch:
        raise SkippedError(NOT_TEXT)
    return patch
