"""The globs of triggers and expectations."""

import os

TOP = ":/"  # as in git, begins a glob that starts at the top of the project, in whichever clone or worktree

_MOST_ALTERNATIVES = 100


def matches_path(glob: str, path: str) -> bool:
    """Whether the glob matches the end of the path, name by name, or its start if it begins with "/" or "~/".

    As in .gitignore, "**" stands for any folders, and a glob that matches a folder matches everything in it.
    Where the project's top lies is not known here: `matches_in_project` sees to that.
    """
    names = [name for name in path.split("/") if name not in ("", ".")]
    return any(_matches(os.path.expanduser(one) if one[:2] == "~/" else one, names) for one in alternatives(glob))


def alternatives(glob: str) -> list[str]:
    """The globs that one with {a,b} in it stands for."""
    done: list[str] = []
    waiting = [glob]
    while waiting and len(done) < _MOST_ALTERNATIVES:
        head, closing, tail = (one := waiting.pop()).partition("}")
        head, opening, choices = head.rpartition("{")
        if closing and opening and "," in choices:
            waiting += [head + choice + tail for choice in choices.split(",")]
        else:
            done.append(one)
    return done


def _matches(glob: str, names: list[str]) -> bool:
    wanted = [name for name in glob.removeprefix(TOP).split("/") if name not in ("", ".")]
    reached = {0} if glob.startswith("/") else set(range(len(names)))  # how many names have been accounted for
    for part in wanted:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1)) if reached else set()
        else:
            reached = {at + 1 for at in reached if at < len(names) and _matches_name(part, names[at])}
    return bool(wanted and reached)


def _matches_name(part: str, name: str) -> bool:
    ending = part.lstrip("*")
    if part == name or not any(sign in ending for sign in "*?["):  # the usual cases, which need no `re`
        return part == name or (ending != part and name.endswith(ending))
    from fnmatch import fnmatchcase

    return fnmatchcase(name, part)
