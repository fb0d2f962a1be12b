"""Matches a glob against a file's place in its project, so that the folders above the project do not count."""

import os

from moodloop_hook.globs import TOP, alternatives, matches_path
from moodloop_hook.project import checkout_of, holds_projects, repository_of, with_parents

_TEMPORARY = ("/tmp", "/private/tmp", "/var/tmp")
_checkouts: dict[str, str] = {}
_choices: dict[str, list[tuple[str, str]]] = {}  # by glob: each that it stands for, with a text that a match must hold


def matches_in_project(glob: str, path: str, cwd: str) -> bool:
    """Only a glob that starts with "/" or "~/" reaches a file outside the project of `cwd`, which may be ""."""
    if glob not in _choices:
        _choices[glob] = [(one, _plain_ending(one)) for one in alternatives(glob)]
    return any(_matches(one, path, cwd) for one, ending in _choices[glob] if ending in path)


def path_in_project(path: str, cwd: str) -> str:
    """The relative path that globs are matched against, or "" for a file outside the project."""
    return _without_worktree(place[1]) if (place := _place(path, cwd)) else ""


def _plain_ending(glob: str) -> str:
    ending = glob.removeprefix(TOP).rstrip("*/.").rpartition("/")[2].rpartition("*")[2]
    return "" if any(sign in glob for sign in "?[{~") else ending


def _without_worktree(inside: str) -> str:
    for folder in ("/worktrees/", "/.worktrees/"):
        inside = f"/{inside}".partition(folder)[2].partition("/")[2] or inside
    return inside.lstrip("/")


def _matches(glob: str, path: str, cwd: str) -> bool:
    if glob.startswith(("/", "~/")):
        return matches_path(glob, path)
    if not matches_path(glob, path) or not (place := _place(path, cwd)):
        return False
    above, inside = place
    start, glob = "/" * glob.startswith(TOP), glob.removeprefix(TOP)
    # Above the session's folder there may be other projects, so there only a glob that leads to the file holds.
    if above and cwd.startswith(f"{above}/") and "worktrees/" not in cwd:
        if not glob.startswith("*") and matches_path(f"/{glob}", inside):
            return True
    elif matches_path(start + glob, _without_worktree(inside)):
        return True
    # With no checkout to go by, the session may be in a subfolder: `apps/web/**` holds in /x/shop/apps/web.
    names = glob.removeprefix("**/").removeprefix("./").split("/")
    for count in range(1, len(names) + 1):
        top = above.removesuffix("/" + "/".join(names[:count]))
        if top != above and not holds_projects(top or "/"):
            return matches_path("/" + "/".join(names), path[len(top) :])
    return False


def _place(path: str, cwd: str) -> tuple[str, str] | None:
    """The project's folder if that is only a guess, and the path within it. None for a file outside."""
    if not os.path.isabs(path):
        return None if path.startswith("../") else ("", path)
    if checkout := _checkout(cwd):
        real = path if _is_in(path, checkout) or "\0" in path else os.path.realpath(path)
        top = checkout if _is_in(real, checkout) else _checkout(os.path.dirname(real))
        is_ours = top == checkout or (top and repository_of(top) == repository_of(checkout))
        return ("", real[len(top) :]) if is_ours else None
    guess = _guessed_top(path, os.path.normpath(cwd or "/"))
    return None if guess is None else (guess, path[len(guess) :])


def _guessed_top(path: str, cwd: str) -> str | None:
    if cwd != "/" and path.startswith(f"{cwd}/") and not _is_home(cwd):  # as nearly always
        return cwd
    folders = with_parents(os.path.dirname(path))[::-1]
    home = next((folder for folder in folders if _is_home(folder)), "")
    if cwd not in ("/", home):
        shared = [folder for folder in folders if _is_in(cwd, folder)][-1:]
        if shared == [cwd]:
            return cwd
        # A folder that is still there, and in no checkout, is the whole project.
        return None if not shared or holds_projects(shared[0]) or os.path.isdir(cwd) else shared[0]
    if folders[-1] in _TEMPORARY or (home and path.startswith(f"{home}/.")):
        return None
    return home and next((folder for folder in folders[folders.index(home) :] if not holds_projects(folder)), home)


def _is_home(folder: str) -> bool:
    return folder in ("/root", os.path.expanduser("~")) or os.path.dirname(folder) in ("/home", "/Users")


def _is_in(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def _checkout(folder: str) -> str:
    if folder not in _checkouts:
        _checkouts[folder] = checkout_of(folder)
    return _checkouts[folder]
