"""Asks git about a project, in ways that write nothing to it."""

import os
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.text.redact import redacted_excerpt

_TIMEOUT_SECONDS = 30
_READ_ONLY = ("--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false")


class GitError(MoodloopError):
    pass


def git(folder: Path, *arguments: str, stdin: str = "", accept: tuple[int, ...] = (0,)) -> str:
    try:
        done = subprocess.run(
            ["git", *_READ_ONLY, *arguments],
            cwd=folder,
            env=os.environ | {"GIT_ALLOW_PROTOCOL": ""},  # a partial clone would fetch, by any command in its settings
            input=os.fsencode(stdin),
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitError(f"cannot run git: {error}") from error
    if done.returncode not in accept:
        raise GitError(f"git: {redacted_excerpt(os.fsdecode(done.stderr), 200)}")
    return os.fsdecode(done.stdout)


def work_tree(folder: Path) -> Path | None:
    try:
        return Path(git(folder, "rev-parse", "--show-toplevel").removesuffix("\n")).resolve()
    except GitError:
        return None


def recent_commits(root: Path) -> list[str]:
    try:
        log = git(root, "log", "-10", "--no-merges", "--no-show-signature", "--format=%s")
    except GitError:  # no repository, or no commit yet
        return []
    return [redacted_excerpt(subject, 200) for subject in log.splitlines()]


def tracked(root: Path, files: Iterable[Path]) -> set[Path]:
    """Those of these files in the folder that git tracks. None, if it cannot tell."""
    names = [str(file.relative_to(root)) for file in files if file.is_relative_to(root)]
    try:
        listed = git(root, "--literal-pathspecs", "ls-files", "-z", "--", *names) if names else ""
    except GitError:
        return set()
    return {root / name for name in listed.split("\0") if name}


def ignored(root: Path, names: Iterable[str]) -> set[str]:
    """The names that an ignore pattern covers, tracked or not. Raises if there are patterns and no way to ask."""
    # "./" keeps a name that begins with a colon from being read as a pathspec.
    listing = "".join(f"./{name}\0" for name in names)
    check = ("check-ignore", "--no-index", "--stdin", "-z")
    try:
        found = git(root, *check, stdin=listing, accept=(0, 1))
    except GitError:
        markers = [folder / ".git" for folder in (root, *root.parents)]
        if any(os.path.isfile(marker) or os.path.isfile(marker / "HEAD") for marker in markers):
            raise  # there is a repository, and git is missing or will not read it
        if not (root / ".gitignore").exists():
            return set()
        # A .gitignore speaks for the person before `git init` too, but git reads it only for a repository.
        with tempfile.TemporaryDirectory(prefix="moodloop-") as empty:
            git(Path(empty), "init", "--bare", "--quiet", "--template=")
            found = git(root, f"--git-dir={empty}", "--work-tree=.", *check, stdin=listing, accept=(0, 1))
    return {name.removeprefix("./") for name in found.split("\0") if name}
