"""Each way by which a host comes to an instruction file, and whether moodloop may follow it.

Lines of these files are quoted and sent. So only Markdown is read, and nothing that came with a repository, be it a
link or an import, leads out of that repository.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from moodloop.errors import MoodloopError
from moodloop.hosts import Host
from moodloop.hosts.instructions import loader
from moodloop.read.git import GitError, git
from moodloop.store.files import read_text
from moodloop.text.markdown_blocks import front_matter
from moodloop_hook.project import checkout_of

SIZE_LIMIT = 256 * 1024
_MARKDOWN = (".md", ".mdc", ".mdx", ".markdown")
# Not read as YAML, in which the usual `paths: **/*.ts` is an error.
_VALUE = r"(.*(?:\n(?:[ \t#\]-].*)?)*)"
_GLOB = re.compile(r"(?:\{[^{}\n]*\}|[^,\n])+")


class Route(NamedTuple):
    host: Host
    folder: Path | None  # from which the host loads it, or its first importer. None for the person's own.
    chain: tuple[Path, ...]  # any importers, and then the file, as they are named
    path: Path  # the file, with its links resolved
    globs: tuple[str, ...]
    text: str = ""
    problem: str = ""


def routes(host: Host, folder: Path | None, project: Path) -> Iterator[Route]:
    """To what the host loads from a folder, or from its own. A file that is not there has no text and no problem."""
    rules = loader(host)
    files = rules.files_in(folder, project) if folder else rules.own_files(project)
    waiting: list[tuple[tuple[Path, ...], tuple[str, ...]]] = [((file,), ()) for file in files]
    seen = set()
    for chain, globs in waiting:
        if (chain[-1], globs) in seen:
            continue
        seen.add((chain[-1], globs))
        route = Route(host, folder, chain, chain[-1], globs)
        if os.path.isfile(route.path):
            route = _read(route, project)
        yield route
        if "@" in route.text and len(chain) <= rules.import_depth:
            imported = (Path(os.path.normpath(file)) for file in rules.imports(chain[-1], route.text))
            waiting += [((*chain, file), route.globs) for file in imported]


def read_instructions(path: Path) -> str:
    if "\0" in (text := read_text(path, SIZE_LIMIT)):
        raise MoodloopError(f"{path}: not a text file")
    return text


def refusal(chain: tuple[Path, ...], folder: Path | None) -> str:
    """Why the last of these files is not read, or "". The first came with `folder`, or is the person's own."""
    path = chain[-1].resolve()
    if path.suffix.lower() not in _MARKDOWN:
        return "is not Markdown"
    if folder and not path.is_relative_to(folder):
        top = Path(checkout_of(str(folder)) or folder)
        inside = [step for file in chain for step in _steps(file) if step.is_relative_to(top)]
        if not path.is_relative_to(top) and not all(_is_untracked(step, top) for step in inside):
            return "lies outside the project"
    return ""


def globs_in(text: str, key: str = "paths") -> tuple[str, ...]:
    """The globs in a file's front matter, which are written as in .gitignore."""
    found = re.search(f"^{key}:{_VALUE}", front_matter(text), re.M)
    listed = re.sub(r"(?m)(?:^|\s)#.*|^[ \t]*- ", "", found[1] if found else "").strip()
    globs = (glob.strip(" \t\"'") for glob in _GLOB.findall(listed[1:-1] if listed.startswith("[") else listed))
    return tuple(glob for glob in globs if glob and not glob.startswith("!"))


def _read(route: Route, project: Path) -> Route:
    path, folder = route.path.resolve(), route.folder
    if folder and folder.is_relative_to(project):
        folder = project
    elif folder and not checkout_of(str(folder)):
        folder = None  # above the project and in no repository, so the person put it there
    if reason := refusal(route.chain, folder):
        return route._replace(
            path=path, problem=f"it {reason}" if path == route.path else f"it leads to {path}, which {reason}"
        )
    try:
        text = read_instructions(path)
    except MoodloopError as error:
        return route._replace(path=path, problem=str(error).removeprefix(str(path)).lstrip(":, "))
    globs = route.globs or globs_in(text, loader(route.host).globs_key(route.path))
    return route._replace(path=path, text=text, globs=globs)


def _steps(path: Path) -> Iterator[Path]:
    """The links that are passed on the way to a file, which is there, and then the file."""
    while link := next((part for part in (*reversed(path.parents), path) if part.is_symlink()), None):
        yield Path(os.path.normpath(link))
        path = link.parent / link.readlink() / path.relative_to(link)
    yield Path(os.path.normpath(path))


def _is_untracked(path: Path, top: Path) -> bool:
    """Whether git shows that the person made it. What was merely unpacked may be anyone's."""
    with suppress(GitError):
        return (top / ".git").exists() and bool(git(top, "--literal-pathspecs", "ls-files", "-o", "--", str(path)))
    return False
