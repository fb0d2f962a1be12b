"""`projects.jsonl`: where each project has been seen, and so which folders and remotes are one and the same."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from moodloop.store import jsonl
from moodloop.store.records import Record
from moodloop_hook.files import append_lines
from moodloop_hook.repository import BY_COMMIT, BY_FOLDER, BY_PATH, BY_REMOTE, ProjectTable, mark_of


class _Line(Record, kw_only=True, tag_field="type"):
    project: str  # an id: the remote, the first commit or the folder by which it was first known


class FolderLine(_Line, kw_only=True, tag="seen"):
    folder: str
    remote: str = ""
    commit: str = ""
    mark: str = ""

    @property
    def key(self) -> str:
        return self.remote or self.commit or self.folder


class MergeLine(_Line, kw_only=True, tag="merged"):
    into: str


class ScopeLine(_Line, kw_only=True, tag="scope"):
    """What the `scope` of a rule or a proposal meant when moodloop first saw it."""

    id: str
    scope: str
    subfolder: str = ""


ProjectLine = FolderLine | MergeLine | ScopeLine
_DECODER: msgspec.json.Decoder[ProjectLine] = msgspec.json.Decoder(ProjectLine)


@dataclass(eq=False)
class Project:
    id: str
    seen: list[FolderLine] = field(default_factory=list)

    @property
    def folders(self) -> list[str]:
        return list(dict.fromkeys(seen.folder for seen in self.seen))

    @property
    def remotes(self) -> list[str]:
        return list(dict.fromkeys(seen.remote for seen in self.seen if seen.remote))

    @property
    def known_by(self) -> int:
        return max(
            BY_REMOTE if seen.remote else BY_COMMIT if seen.commit else BY_FOLDER if seen.mark else BY_PATH
            for seen in self.seen
        )


class ProjectLog:
    """The lines of the file, added up. Adding one needs no lock."""

    def __init__(self, root: Path, *, keep: bool) -> None:
        self._root, self._keep = root, keep
        self.by_id: dict[str, Project] = {}  # also by its other remotes, and the ids that were merged into it
        self.by_folder: dict[str, list[FolderLine]] = {}
        self.scopes: dict[tuple[str, str], ScopeLine] = {}
        self.table: ProjectTable = {}  # gives ids
        self.lines: list[ProjectLine] = []
        for line in read_lines(root):
            self._take(line)

    def at(self, folder: str) -> list[Project]:
        """The projects that have been seen in this folder, the latest last."""
        return [self.by_id[seen.project] for seen in self.by_folder.get(folder, ())]

    def add(self, line: ProjectLine) -> None:
        self._take(line)
        # A state folder that is read-only, or a name that is not UTF-8, must not hold up the rules.
        with suppress(OSError, UnicodeError):
            if self._keep and self._root.is_dir():
                jsonl.convert_to_utf8(path := self._root / "projects.jsonl")
                append_lines(str(path), msgspec.json.encode(line) + b"\n")

    def remove(self, unwanted: Callable[[Project], bool]) -> None:
        """Deletes the lines about some projects from the file."""

        def keep(text: bytes) -> bool:
            line = jsonl.parse(_DECODER, text)
            return not (line and line.project in self.by_id and unwanted(self.by_id[line.project]))

        for path in _files(self._root):
            jsonl.keep_lines(path, keep)

    def _take(self, line: ProjectLine) -> None:
        self.lines.append(line)
        if isinstance(line, FolderLine):
            project = self.by_id.setdefault(line.project, Project(line.project))
            project.seen.append(line)
            self.by_folder.setdefault(line.folder, []).append(line)
            if line.key != line.folder:
                self.table.pop(line.folder, None)
                self._join(project, self.by_id.setdefault(line.key, project))  # two machines may each give it an id
            self._index(self.by_id[line.project])
        elif isinstance(line, ScopeLine) and line.project in self.by_id:
            self.scopes[line.id, line.scope] = line
        elif isinstance(line, MergeLine) and {line.project, line.into} <= self.by_id.keys():
            self._join(self.by_id[line.project], self.by_id[line.into])
            self._index(self.by_id[line.into])

    def _join(self, old: Project, into: Project) -> None:
        if old is not into:
            into.seen += old.seen
            self.by_id |= {id_: into for id_, project in self.by_id.items() if project is old}

    def _index(self, project: Project) -> None:
        entry = project.id, project.known_by
        for seen in project.seen:
            self.table.pop(seen.mark, None)
            if seen.key != seen.folder or self.by_folder[seen.folder][-1] is seen:
                self.table[seen.key] = entry
        # A project follows its first checkout to a new remote. A further clone that gets one is a new project.
        marked = [seen for seen in project.seen if seen.mark]
        marked = [seen for seen in marked if not seen.mark.endswith(seen.folder)] or marked  # of a `.git`, if any
        living = [seen for seen in marked if len(marked) > 1 and mark_of(seen.folder) == seen.mark]
        self.table |= {seen.mark: entry for seen in living[:1] or marked}


def read_lines(root: Path) -> Iterator[ProjectLine]:
    """The lines of a state folder's file and of its copies, without the damaged ones."""
    for path in _files(root):
        yield from filter(None, (jsonl.parse(_DECODER, text) for text in jsonl.all_lines(path)))


def _files(root: Path) -> list[Path]:
    """The file, then a sync tool's conflict copies of it, which hold the other machine's lines."""
    return sorted((path for path in root.glob("projects*.jsonl") if path.is_file()), key=lambda path: len(path.name))
