"""Finds what `audit` was asked about, a project and its files, and reads that project's new sessions."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from moodloop.audit.namesakes import known_projects
from moodloop.capture.catch_up import CatchUpMode, Wanted, catch_up
from moodloop.cli.options import full_path, project_in_words
from moodloop.cli.output import progress_bar, short_path, warn, warn_of_some
from moodloop.errors import MoodloopError
from moodloop.hosts import listed
from moodloop.hosts.transcripts import default_folders, find_transcripts
from moodloop.measure.figures import turns_by_project
from moodloop.sense.instruction_files import MAIN_FILES, InstructionFile, loaded_files, named_files
from moodloop.store.config import Config
from moodloop.store.cursors import load_cursors
from moodloop.store.files import refuse_pipe
from moodloop.store.home import Home
from moodloop.store.projects import Projects
from moodloop.store.signals import open_store
from moodloop.text.formatting import one_line, scope_name
from moodloop_hook.project import checkout_of, holds_projects


class Subject(NamedTuple):
    project: str
    folder: str  # where its files are looked for: in a worktree or a second clone, that is not the project's name
    files: list[InstructionFile]
    with_namesakes: bool  # whether the sessions of other projects of its name count too


def find_subject(home: Home, config: Config, paths: Sequence[str], typed: str | None) -> Subject:
    """The project that was named, or else that of the files or of this folder, caught up and with its files."""
    for path in paths:
        refuse_pipe(Path(path))
    holders = list(dict.fromkeys(os.path.dirname(full_path(path)) for path in paths))
    places = [full_path(typed)] if typed else holders or [os.getcwd()]
    if not all(os.path.isdir(place) and checkout_of(place) for place in places):
        _read(home, config, lambda project: False)  # only the transcripts' headers tell of any other project
    project, folder, *namesakes = _named(home, config, typed, holders) if typed else _around(home, holders)
    if not (paths or os.path.isdir(folder)):
        raise MoodloopError(
            f"the folder of {scope_name(project)}, {short_path(folder)}, is not on this machine. To audit a copy of "
            "one of its instruction files, name that too: `moodloop audit FILE --project PROJECT`"
        )
    named = named_files(paths, folder) if paths else []  # first, so that a bad file is refused at once
    _catch_up_on(home, config, project)
    with open_store(home) as store:
        hosts = {cursor.host for cursor in load_cursors(store).values() if cursor.project == project}
    files = named or loaded_files(folder, hosts)
    if not (paths or any(file.text for file in files)):
        usual = listed(MAIN_FILES, "or")
        missing = f"found no instructions for {short_path(folder)}, as in {usual}; `moodloop audit FILE` takes any file"
        raise MoodloopError("\n".join([missing, *(file.note for file in files if file.note)]))
    return Subject(project, folder, files, bool(namesakes))


def _catch_up_on(home: Home, config: Config, project: str) -> None:
    warn_of_some(_read(home, config, project.__eq__))
    if config.retention_days:  # with no hook and no daemon, nothing else would see to it
        from moodloop.privacy.forget import apply_retention

        apply_retention(home, config)


def _read(home: Home, config: Config, wanted: Wanted) -> list[str]:
    """Records what is new in the hosts' folders, unless the person has turned that off, and returns the problems."""
    if config.analytics is False:
        return []
    found = (each for folder in default_folders() for each in find_transcripts(folder.resolve()))
    with progress_bar("Reading") as progress:
        return catch_up(home, config, found, CatchUpMode.LEARN, progress, wanted).problems


def _named(home: Home, config: Config, typed: str, holders: list[str]) -> tuple[str, ...]:
    """The project, folder and any namesakes that a folder or a name means. A name wins over a subfolder."""
    known, place = known_projects(home), full_path(typed)
    fitting = [name for name in known if typed == os.path.basename(name)]
    if os.path.isdir(place) and (not fitting or checkout_of(place) == os.path.realpath(place)):
        return _at(home, place) or _plain(home, place)
    if len(fitting) > 1:
        return _of_namesakes(home, config, fitting, holders)
    if name := next(iter(fitting), place if place in known else ""):
        return name, name
    raise MoodloopError(f"{project_in_words(typed)!r} is neither a folder nor a known project{_choices(known)}")


def _of_namesakes(home: Home, config: Config, names: list[str], holders: list[str]) -> tuple[str, ...]:
    """The one that the files or this folder lie in. For files from elsewhere, all: the one that is here leads."""
    for folder in holders or [os.getcwd()]:
        if (found := _at(home, folder)) and found[0] in names:
            return found
    several = f"{scope_name(names[0])} is the name of more than one project"
    if not holders or sum(map(os.path.isdir, names)) > 1:  # two that are both here are known to differ
        raise MoodloopError(f"{several}; give its path: {', '.join(names)}")
    _read(home, config, names.__contains__)
    with open_store(home) as store:
        turns = turns_by_project(store)
    first, *others = sorted(names, key=lambda name: (not os.path.isdir(name), -turns[name]))
    warn(f"{several}, and all are counted; for one alone, give its path: {', '.join(names)}")
    return first, first, *others


def _around(home: Home, holders: list[str]) -> tuple[str, str]:
    """The project and folder in which the files lie or, if they lie in none, the current one."""
    found = dict(filter(None, (_at(home, holder) for holder in holders if not _is_a_tools(holder))))
    if len(found) > 1:
        names = " and ".join(map(short_path, found))
        raise MoodloopError(f"these files lie in {names}; audit one project at a time, or name one with --project")
    return next(iter(found.items()), None) or _at(home, os.getcwd()) or _plain(home, os.getcwd())


def _is_a_tools(folder: str) -> bool:
    """Whether it is in a folder such as ~/.TOOL, which is no project even if the person keeps it under git."""
    return holds_projects(checkout_of(folder) or folder)


def _at(home: Home, folder: str) -> tuple[str, str] | None:
    """The project and its top, if the folder is in a repository or in a place where an agent has worked."""
    if checkout := checkout_of(folder):
        return Projects(home).scopes_at(checkout)[0], checkout
    known = known_projects(home)
    return next(((name, name) for name in Projects(home, keep=False).scopes_at(folder) if name in known), None)


def _plain(home: Home, folder: str) -> tuple[str, str]:
    if holds_projects(folder := os.path.realpath(folder)):
        advice = "run this in a project's folder, or name one with --project"
        raise MoodloopError(f"{short_path(folder)} is not a project; {advice}{_choices(known_projects(home))}")
    return folder, folder


def why_no_history(home: Home, config: Config, project: str) -> str:
    if config.analytics is False:
        return "Nothing could be counted: analytics is off, so no session was read."
    others = _choices([name for name in known_projects(home) if name != project])
    return (
        f"Nothing could be counted: found no session of this project. --project names another{others}, and "
        "`moodloop learn PATH` reads a history that is somewhere unusual."
    )


def _choices(known: list[str]) -> str:
    return f" (known: {one_line(', '.join(sorted(set(map(scope_name, known)))), 200)})" if known else ""
