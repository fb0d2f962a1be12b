"""Gives each project its name: the folder where it lies now.

A name changes with a rename, and differs between machines. What was stored under another gets the present one as it
is loaded, so the rest of moodloop compares names and nothing else.
"""

import os
from collections.abc import Iterable

import msgspec

from moodloop.store.home import Home
from moodloop.store.project_log import FolderLine, MergeLine, Project, ProjectLog, ScopeLine, read_lines
from moodloop.store.records import signal_id
from moodloop_hook.project import checkout_of, projects_of, repository_of, with_parents
from moodloop_hook.repository import (
    BY_PATH,
    ProjectTable,
    created_ns,
    first_commit,
    mark_of,
    normal_remote,
    plain_mark,
    projects_at,
    remote_of,
    remote_urls,
    scopes_at,
)


class Projects:
    """Looks projects up by folder or name. It looks at each folder once, and with `keep` records what it learns."""

    def __init__(self, home: Home, *, keep: bool = True) -> None:
        self._home = str(home.root)
        self._log = ProjectLog(home.root, keep=keep)
        self._looked_at: dict[str, str] = {}

    def folders(self) -> list[str]:
        """Every folder in which a project has been seen."""
        return list(self._log.by_folder)

    def name(self, project: Project) -> str:
        """Its first folder that still holds it, else one that is gone. If others have taken both, `FOLDER@1a2b`."""
        folders = self._log.by_id[project.id].folders
        for folder in folders:
            if os.path.isdir(folder) and self._on_disk(folder) is self._log.by_id[project.id]:
                return folder
        project = self._log.by_id[project.id]
        gone = (each for each in folders if not os.path.isdir(each) and self._log.at(each)[-1] is project)
        return next(gone, f"{folders[0]}@{signal_id(project.id)[:4]}")

    def named(self, name: str) -> Project | None:
        there = [*self._log.at(name), *self._log.at(name.rpartition("@")[0])]
        return next((self._log.by_id[project.id] for project in there if self.name(project) == name), None)

    def is_subfolder(self, name: str) -> bool:
        """Whether this is the scope of a rule that is limited to a part of its project."""
        parts = (scope for scope in self._log.scopes.values() if scope.subfolder)
        return any(self.name(self._log.by_id[part.project]) + part.subfolder == name for part in parts)

    def places(self, name: str) -> list[str]:
        """Every folder that the project of this name has been seen in."""
        return project.folders if (project := self.named(name)) else [name]

    def first_name(self, name: str) -> str:
        """A name that a rename does not change, and that no other project has had."""
        if not (project := self.named(name)):
            return name
        return project.folders[0] if self._log.at(project.folders[0])[0] is project else project.id

    def name_of_stored(self, folder: str, project_id: str = "") -> str:
        """The present name of a record's project. With no id, that is the first one that was seen in its folder."""
        project = self._log.by_id.get(project_id) or next(iter(self._log.at(folder)), None)
        if not project and os.path.isabs(folder) and mark_of(folder):
            project = self._on_disk(folder)
        return self.name(project) if project else folder

    def at(self, folder: str, recorded_url: str = "", ended_ns: int = 0) -> Project:
        """The project whose top this folder is, or was for a session that recorded this remote and ended then."""
        remote = normal_remote(recorded_url)
        if os.path.isdir(folder):
            project = self._on_disk(folder)
            earlier = [other for other in self._log.at(folder) if other is not project]
            if not remote and earlier and 0 < ended_ns < created_ns(folder):
                return earlier[-1]
            if not (remote and project.remotes) or remote in map(normal_remote, remote_urls(folder)):
                return project
        elif not remote and (earlier := self._log.at(folder)):
            return earlier[-1]
        found = [self._log.table[key][0] for key in (remote, folder) if key in self._log.table]
        return self._see(found, FolderLine(project="", folder=folder, remote=remote))

    def scopes_at(self, folder: str) -> list[str]:
        """The names of the scopes that apply in a folder, as the hook finds them. Its own project comes first."""
        own = self.name(self.at(projects_of(folder)[0]))
        table = self._table(dict.fromkeys(self._log.by_id.values()))
        return list(dict.fromkeys([own, *scopes_at(folder, table, self._home)]))

    def scope_of(self, document_id: str, written: str, *, as_stored: bool = False) -> str:
        """The present name of what a rule's or a proposal's `scope` meant when moodloop first saw it.

        `as_stored` is for one that an earlier release may have written. Like that release's signals, it belongs to the
        first project that was seen in its folder.
        """
        if (document_id, written) not in self._log.scopes:
            earlier = self._log.at(written) if as_stored else []
            if earlier and all(id_ != document_id for id_, _ in self._log.scopes):
                self._log.add(ScopeLine(project=earlier[0].id, id=document_id, scope=written))
            else:
                self.record_scope(document_id, written)
        scope = self._log.scopes.get((document_id, written))
        return self.name(self._log.by_id[scope.project]) + scope.subfolder if scope else written

    def record_scope(self, document_id: str, written: str) -> None:
        """Record that this `scope` means the project that is there now, if anything is known of the place."""
        if not os.path.isabs(written) or "\0" in written:
            return
        top, project = written, self.named(written)
        if not project:
            repository = (checkout := checkout_of(written)) and repository_of(checkout)
            top = next((folder for folder in with_parents(written) if os.path.realpath(folder) == repository), written)
            if not (os.path.isdir(top) or self._log.at(top)):
                return
            project = self.at(os.path.realpath(top) if os.path.isdir(top) else top)
        scope = ScopeLine(project=project.id, id=document_id, scope=written, subfolder=written[len(top) :])
        if self._log.scopes.get((document_id, written)) != scope:
            self._log.add(scope)

    def table_for(self, document_id: str, written: str) -> ProjectTable:
        """What the hook needs to recognise a rule's project."""
        scope = self._log.scopes.get((document_id, written))
        return self._table([self._log.by_id[scope.project]]) if scope else {written: (written, BY_PATH)}

    def merge(self, old: Project, into: Project) -> None:
        self._log.add(MergeLine(project=old.id, into=into.id))

    def add_from(self, other: Home) -> None:
        """Add what another machine knows. What a scope means here stays."""
        for line in read_lines(other.root):
            is_settled = isinstance(line, ScopeLine) and (line.id, line.scope) in self._log.scopes
            if not (is_settled or line in self._log.lines):
                self._log.add(line)

    def clashes_with(self, other: Home) -> dict[tuple[str, str], tuple[str, str]]:
        """For each id and `scope` that means another project on that machine: a free id, and the project's name."""
        clashes = {}
        for key, theirs in ProjectLog(other.root, keep=False).scopes.items():
            ours, project = self._log.scopes.get(key), self._log.by_id.get(theirs.project)
            if ours and project and self._log.by_id[ours.project] is not project:
                clashes[key] = signal_id(theirs.id, theirs.project)[:8], self.name(project) + theirs.subfolder
        return clashes

    def keep_only(self, names: Iterable[str]) -> None:
        """Forget every project that holds none of these names."""
        kept = {self.named(folder) for name in names for folder in with_parents(name)}
        self._log.remove(lambda project: project not in kept)

    def _table(self, projects: Iterable[Project]) -> ProjectTable:
        names = {self._log.by_id[each.id].id: name for each in projects if (name := self.name(each))}
        return {key: (names[id_], known_by) for key, (id_, known_by) in self._log.table.items() if id_ in names}

    def _on_disk(self, folder: str) -> Project:
        if folder not in self._looked_at:
            remote = remote_of(folder)
            commit = "" if remote else first_commit(folder, self._home, recheck=True)
            mark = mark_of(folder) or plain_mark(folder)
            seen = FolderLine(project="", folder=folder, remote=remote, commit=commit, mark=mark)
            self._looked_at[folder] = self._see(projects_at(folder, self._log.table, self._home), seen).id
        return self._log.by_id[self._looked_at[folder]]

    def _see(self, found: list[str], seen: FolderLine) -> Project:
        """Records that this folder holds the projects that were `found`, which are thereby one, or a new project."""
        log, project_id = self._log, found[0] if found else seen.key
        while not found and project_id in log.by_id:  # a plain folder, where another project began as one
            project_id += "+"
        for other in found[1:]:
            if log.by_id[other] is not log.by_id[project_id]:
                self.merge(log.by_id[other], log.by_id[project_id])
        there = log.by_folder.get(seen.folder, ()) if seen.key in log.table else ()
        if not any(old.key == seen.key and seen.mark in ("", old.mark) for old in there):
            log.add(msgspec.structs.replace(seen, project=project_id))
        return log.by_id[project_id]
