"""The files from which an agent already gets instructions. Quick to import, since every `learn` looks at them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from moodloop.errors import MoodloopError
from moodloop.hosts import HOSTS, Host, detected_hosts
from moodloop.hosts.instructions import loader
from moodloop.read.git import GitError, ignored
from moodloop.sense.instruction_routes import Route, globs_in, read_instructions, refusal, routes
from moodloop_hook.project import USER_SCOPE, holds_projects

MAIN_FILES = list(dict.fromkeys(host.main_file for host in HOSTS.values()))
_OTHER_PEOPLES = ("node_modules", "site-packages", "vendor")


class InstructionFile(NamedTuple):
    path: Path  # absolute, with its links resolved
    name: str  # to show
    text: str  # not redacted, and "" if it is left out
    hosts: frozenset[str]  # those that load it
    folder: str = ""  # within the project, if it is loaded only for work there
    paths: tuple[str, ...] = ()  # globs within the project, if it is loaded only for such files
    is_own: bool = False  # not this project's alone: the person's own, or one above the project
    note: str = ""  # a sentence, if it is left out or cut short
    cuts: tuple[tuple[str, int], ...] = ()  # each host that stops reading it early, with the last line that it gets
    if_started_there: frozenset[str] = frozenset()  # the hosts that load it only in a session begun in `folder`
    importer: Path | None = None  # if it is loaded only because another file imports it
    is_loaded: bool = True  # False for a named file that is none of the project's
    idle: frozenset[str] = frozenset()  # those of `hosts` that only borrow it, and are not in use here


def loaded_files(project: str | Path, on_record: Iterable[str] = ()) -> list[InstructionFile]:
    """What the hosts that are set up here, or on record, load for the project. If that is none of its own, all."""
    in_use = _in_use(on_record)
    files = _everywhere(_real(project), in_use)
    if not any(file.hosts & in_use for file in files if file.text and not file.is_own):
        return files
    return [
        file if file.hosts & in_use else file._replace(text="", note=_unused(file))
        for file in files
        if file.hosts & in_use or not (file.folder or file.importer)
    ]


def named_files(paths: Iterable[str | Path], project: str | Path) -> list[InstructionFile]:
    """These files, under the names given, with any limits that they have in the project."""
    root = _real(project)
    known = {file.path: file for file in _everywhere(root, _in_use()) if file.text}
    found: dict[Path, InstructionFile] = {}
    for named in paths:
        path, link = _real(named), Path(named).absolute()
        if os.path.islink(link) and os.path.isfile(link) and (reason := refusal((link,), root)):
            raise MoodloopError(f"{named} is a link to {path}, which {reason}; if you mean that file, name it")
        text = read_instructions(Path(named))
        unknown = InstructionFile(path, "", text, frozenset(HOSTS), paths=_within("", globs_in(text)), is_loaded=False)
        found.setdefault(path, known.get(path, unknown)._replace(name=str(named)))
    return list(found.values())


def instruction_files(scope: str) -> list[InstructionFile]:
    """Only those at a project's top, or for the user scope the person's own. It walks no tree."""
    if scope == USER_SCOPE:
        return _merged(_routes([None], Path.home()), None)
    return _merged(_routes([_real(scope)], _real(scope)), _real(scope)) if os.path.isdir(scope) else []


def always_loaded(host: Host, project: Path) -> set[Path]:
    """The files at the project's top that the host reads whole in every session, or would if they were there."""
    return {_real(route.path) for route in routes(host, project, project) if not (route.globs or _cut(route, project))}


def _in_use(on_record: Iterable[str] = ()) -> set[str]:
    return {*on_record, *(host.name for host in detected_hosts())}


def _everywhere(project: Path, in_use: set[str]) -> list[InstructionFile]:
    files = _merged(_routes([project, *_subfolders(project), *project.parents, None], project), project)
    # Two hosts' files may well say the same. That is a fault only for those who use a host that loads both.
    idle = {name for name, host in HOSTS.items() if loader(host).borrows} - in_use
    return [file._replace(idle=file.hosts & idle) if file.hosts - idle else file for file in files]


def _routes(folders: list[Path | None], project: Path) -> Iterator[Route]:
    return (route for folder in folders for host in HOSTS.values() for route in routes(host, folder, project))


def _subfolders(project: Path) -> list[Path]:
    """Those that may have instruction files. Not ignored or hidden ones, other repositories or other people's code."""
    names = {name.partition("/")[0] for host in HOSTS.values() for name in loader(host).names(project)}
    found: list[str] = []
    level = [] if holds_projects(str(project)) else [""]
    while level:
        below = []
        for folder in level:
            with suppress(OSError), os.scandir(f"{project}/{folder}") as listing:
                entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
                if not (folder and ".git" in entries):
                    found += [folder] if folder and not names.isdisjoint(entries) else []
                    below += [os.path.join(folder, name) for name, is_dir in entries.items() if is_dir and _ours(name)]
        with suppress(GitError):
            below = list(set(below) - ignored(project, below)) if below else []
        level = below
    return sorted(project / folder for folder in found)


def _ours(folder: str) -> bool:
    return folder == ".github" or not (folder.startswith(".") or folder in _OTHER_PEOPLES)


def _merged(found: Iterable[Route], project: Path | None) -> list[InstructionFile]:
    """One for each file, however many routes lead to it."""
    by_path: dict[Path, list[Route]] = {}
    for route in found:
        if route.text or route.problem:
            by_path.setdefault(route.path, []).append(route)
    return [_file([route for route in same if route.text] or same, project) for same in by_path.values()]


def _file(same: list[Route], project: Path | None) -> InstructionFile:
    first = same[0]
    is_inside = project is not None and first.path.is_relative_to(project)
    name = short_name(first.path if is_inside and first.text else first.chain[-1], project)
    limits = {(folder := _folder(route, project), _within(folder, route.globs)) for route in same}
    folder, paths = min(limits)
    if len(limits) > 1 and (folder or paths):
        folder, paths = "", tuple(sorted({glob for folder, paths in limits for glob in paths or [f"{folder}/**"]}))
    cuts = dict(cut for route in same if project and (cut := _cut(route, project)))
    notes = [f"{HOSTS[host].title} reads only the first {last} lines of {name}." for host, last in cuts.items()]
    return InstructionFile(
        first.path,
        name,
        first.text,
        frozenset(route.host.name for route in same),
        folder,
        paths,
        is_own=not (is_inside and project and all(r.folder and r.folder.is_relative_to(project) for r in same)),
        note=f"{name} is left out: {first.problem}." if first.problem else " ".join(notes),
        cuts=tuple(cuts.items()),
        if_started_there=frozenset(route.host.name for route in same if folder and not loader(route.host).looks_below),
        importer=_real(first.chain[-2]) if all(len(route.chain) > 1 for route in same) else None,
    )


def _folder(route: Route, project: Path | None) -> str:
    folder = route.folder
    return str(folder.relative_to(project)) if folder and project and project in folder.parents else ""


def _within(folder: str, globs: tuple[str, ...]) -> tuple[str, ...]:
    """A folder's globs, as they are written from the project's top."""
    if "**" in globs:
        return ()
    anywhere = ("**/" + glob if folder and "/" not in glob.rstrip("/") else glob for glob in globs)
    return tuple(os.path.join(folder, glob.removeprefix("./").lstrip("/")) for glob in anywhere)


def _cut(route: Route, project: Path) -> tuple[str, int] | None:
    """The host and the last whole line that it gets, if that is not the file's last."""
    room = loader(route.host).room(route.folder, project) if route.folder and route.text else None
    if room is None or route.path.stat().st_size <= room:
        return None
    return route.host.name, route.path.read_bytes()[: max(room, 0)].count(b"\n")


def short_name(path: Path, project: Path | None) -> str:
    """From the project's top, or else from the home folder."""
    if project and path.is_relative_to(project):
        return str(path.relative_to(project))
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)


def _unused(file: InstructionFile) -> str:
    titles = ", ".join(host.title for host in HOSTS.values() if host.name in file.hosts)
    return f"{file.name} is left out: no host that loads it ({titles}) is set up here. Name it to audit it."


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` raises for a link to itself
