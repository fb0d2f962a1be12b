"""Infers the top folder of each transcript's project, also where the folders that it names are gone."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from moodloop.read.reader import SessionHeader
from moodloop.store.projects import Projects
from moodloop_hook.project import checkout_of, git_folder, holds_projects, repository_of, with_parents, worktree_family
from moodloop_hook.repository import normal_remote, remote_of

UNKNOWN_PROJECT = "/unknown"

# `git worktree add ../shop-fix-login`. Without such a word, `shop-api` is more likely another repository.
_BRANCH_SUFFIX = re.compile(r"[-_.]{1,2}(?:(?:fix|bugfix|hotfix|feat|feature|wt|worktree)(?![a-z])|(?:pr|issue)-?\d)")


def assign_projects(sessions: Mapping[SessionHeader, int], projects: Projects) -> dict[SessionHeader, str]:
    """The name of each session's project, given when its transcript was last written, in nanoseconds."""
    tops = _top_folders(sessions, projects.folders())
    # A recorded remote speaks for the other sessions in its folder, and a main checkout gives the better name.
    order = sorted(tops, key=lambda session: (not session.remote, _is_family(tops[session]), len(tops[session])))
    found = {session: projects.at(tops[session], session.remote, sessions[session]) for session in order}
    return {session: projects.name(project) for session, project in found.items()}


def _top_folders(sessions: Iterable[SessionHeader], recorded: Iterable[str]) -> dict[SessionHeader, str]:
    """The top folder of each session's project. Those `recorded` by earlier runs are kept where they fit."""
    places = {session: (_normal_path(session.cwd), normal_remote(session.remote)) for session in sessions}
    folders = _FolderMap(set(places.values()), set(recorded))
    projects = {place: folders.project(*place) for place in set(places.values())}
    return {session: projects[place] for session, place in places.items()}


class _FolderMap:
    """The folders that may be projects, and the remotes of each."""

    def __init__(self, places: set[tuple[str, str]], recorded: set[str]) -> None:
        self.recorded = recorded
        self.entered = {cwd for cwd, _ in places}
        self.on_disk = {cwd: project for cwd in self.entered | recorded if (project := _project_on_disk(cwd))}
        self.remotes: dict[str, set[str]] = defaultdict(set)
        for cwd, remote in places:
            if remote:
                self.remotes[self.first_guess(cwd)].add(remote)
        self.living = set(self.on_disk.values())
        for project in self.living:
            self.remotes[project] |= {remote_of(project)} - {""}
        self.candidates = recorded | {self.first_guess(cwd) for cwd in self.entered}

    def first_guess(self, cwd: str) -> str:
        return self.on_disk.get(cwd) or worktree_family(cwd) or cwd

    def project(self, cwd: str, remote: str) -> str:
        if cwd in self.on_disk:
            return self.plain_top(self.on_disk[cwd])
        folder = self.first_guess(cwd)
        if folder != cwd and len(self.remotes[folder]) > 1:  # not worktrees after all, but neighbours
            folder = posixpath.join(folder, posixpath.relpath(cwd, folder).partition("/")[0])
            self.remotes[folder] = {remote} - {""}
        folder = self.enclosing(folder)
        return self.main_checkout(folder) or folder

    def plain_top(self, folder: str) -> str:
        """For a folder under no version control, the outermost one around it in which somebody worked."""
        if checkout_of(folder) or git_folder(folder):
            return folder
        around = [outer for outer in with_parents(folder) if outer in self.living and not holds_projects(outer)]
        return next((outer for outer in around if outer in self.recorded), around[-1] if around else folder)

    def agree(self, one: str, other: str) -> bool:
        """Whether nothing shows the two to be different repositories."""
        return not (self.remotes[one] and self.remotes[other]) or bool(self.remotes[one] & self.remotes[other])

    def enclosing(self, folder: str) -> str:
        """The outermost gone folder around this one in which somebody worked."""
        for outer in reversed(with_parents(folder)):
            is_gone_project = outer in self.candidates and outer not in self.living and not holds_projects(outer)
            if outer != folder and is_gone_project and self.agree(outer, folder) and not self.holds_repositories(outer):
                return outer
        return folder

    def holds_repositories(self, folder: str) -> bool:
        inner = (self.remotes[name] for name in self.candidates if name.startswith(folder + "/"))
        return len(self.remotes[folder] or set().union(*inner)) > 1

    def main_checkout(self, folder: str) -> str:
        """The one project that a family of worktrees, or a worktree beside its checkout, is named after."""
        if folder in self.recorded or folder in self.living:
            return ""
        if _is_family(folder) and folder not in self.entered:
            name = posixpath.basename(folder)
            matches = [
                other for other in self.candidates if posixpath.basename(other) == name and not _is_family(other)
            ]
        else:
            stems = (folder[: suffix.start()] for suffix in _BRANCH_SUFFIX.finditer(folder, folder.rfind("/")))
            matches = [stem for stem in stems if stem in self.candidates]
        matches = [other for other in matches if self.agree(other, folder) and self.enclosing(other) == other]
        return matches[0] if len(matches) == 1 else ""


def _is_family(folder: str) -> bool:
    return posixpath.basename(posixpath.dirname(folder)) in ("workspaces", "worktrees", ".worktrees")


def _project_on_disk(cwd: str) -> str:
    """The repository around the folder; or the folder itself, if it is there and under no version control."""
    try:
        if checkout := checkout_of(cwd):
            return repository_of(checkout)
        return os.path.realpath(cwd) if os.path.isdir(cwd) and not worktree_family(cwd) else ""
    except ValueError:  # a name that this system cannot spell
        return ""


def _normal_path(cwd: str) -> str:
    if re.match(r"[A-Za-z]:[\\/]", cwd):  # recorded on Windows
        cwd = "/" + cwd[0].upper() + cwd[1:].replace("\\", "/")
    return posixpath.normpath(cwd) if cwd.startswith("/") and "\0" not in cwd and len(cwd) < 4096 else UNKNOWN_PROJECT
