"""Tells what was done where a line holds: in a folder, or on the files that some globs name."""

import os
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from moodloop.audit.results import LineTest
from moodloop.sense.breaches import TurnActs
from moodloop.sense.instruction_lines import InstructionLine
from moodloop.store.records import signal_id
from moodloop_hook.expectations.acts import Act
from moodloop_hook.expectations.places import path_in_project
from moodloop_hook.globs import alternatives, matches_path
from moodloop_hook.project import with_parents

_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
# Options that have a program run in another folder, and those that have it run in one which they do not give.
_MOVING = {
    **dict.fromkeys(_PACKAGE_MANAGERS, ("-C", "--cwd", "--dir", "--prefix")),
    **dict.fromkeys(("make", "go", "poetry", "uv"), ("-C", "--directory")),
}
_CHOOSING = ("--filter", "-F", "--workspace", "-w", "workspace")


class Limits(NamedTuple):
    folders: tuple[str, ...] = ()  # within the project. What counts lies in all of them.
    paths: tuple[str, ...] = ()  # globs from the project's top

    @property
    def key(self) -> str:
        return signal_id(*self.folders, "", *self.paths)[:8]


def hosts_of(line: InstructionLine, test: LineTest | None, started: Collection[str] | None = None) -> frozenset[str]:
    """Those in whose sessions the line holds, or only in one that `started` there, as `started_in` gives it."""
    hosts, file = line.hosts & test.hosts if test and test.hosts else line.hosts, line.source
    if started is None or not (file.if_started_there and file.folder) or signal_id(file.folder) in started:
        return hosts
    return hosts - file.if_started_there


def started_in(cwd: str, project: str) -> list[str]:
    """A digest of each folder of the project that is `cwd` or lies around it."""
    return [signal_id(folder) for folder in with_parents(path_from_top(f"{cwd}/_", cwd, project))[1:]]


def limits_of(line: InstructionLine, test: LineTest | None) -> Limits:
    folders = (folder.strip("/") for folder in (line.source.folder, test.folder if test else ""))
    return Limits(tuple(filter(None, folders)), line.source.paths)


def acts_within(limits: Limits, turn: TurnActs, project: str) -> set[Act]:
    """The edits that are within the limits, and the commands that ran there.

    Globs give a command no place, so it counts in a turn that edited such a file.
    """
    acts = [act for step in turn.steps.values() for act in step]
    edits = {act for act in acts if act.path and _holds(limits, path_from_top(act.path, turn.cwd, project))}
    if limits.paths and not edits:
        return set()
    folders = ((act, _folder_of(act)) for act in acts if act.run)
    places = ((act, path_from_top(f"{folder}/_", turn.cwd, project) if folder else "") for act, folder in folders)
    return edits | {act for act, place in places if _is_in_all(limits.folders, place)}


@lru_cache(4096)
def path_from_top(path: str, cwd: str, project: str) -> str:
    """The file's path from the top of the project, or of its worktree or clone. "" if it lies outside."""
    return path_in_project(path, project if cwd.startswith(f"{project}/") else cwd)


@lru_cache(4096)
def _holds(limits: Limits, place: str) -> bool:
    # A glob of one name holds at any depth, as in .gitignore.
    globs = [f"/{one}" if "/" in one.rstrip("/") else one for glob in limits.paths for one in alternatives(glob)]
    return _is_in_all(limits.folders, place) and (not globs or any(matches_path(glob, place) for glob in globs))


def _is_in_all(folders: tuple[str, ...], place: str) -> bool:
    return all(place.startswith(f"{folder}/") for folder in folders)


def _folder_of(act: Act) -> str | None:
    """Where the command ran, or None if that cannot be told."""
    assert act.run
    bare, folder = act.run.bare, act.folder
    # After its subcommand, git's -C means something else.
    words = bare.written[bare.start + 1 : bare.arguments_at if bare.program == "git" else None]
    moving = ("-C",) if bare.program == "git" else _MOVING.get(bare.program, ())
    for at, word in enumerate(words if moving else ()):
        option, is_joined, value = word.partition("=")
        if word == "--":
            break
        if option in _CHOOSING and bare.program in _PACKAGE_MANAGERS:
            return None
        if option in moving:
            target = value if is_joined else "".join(words[at + 1 : at + 2])
            is_known = target.startswith("/") or (folder and not target.startswith(("$", "`", "~")))
            folder = os.path.normpath(os.path.join(folder or "", target)) if is_known else None
    return folder
