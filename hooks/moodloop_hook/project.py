"""Where a folder's project lies: a git repository with its subfolders and worktrees, or else a plain folder."""

import os

from moodloop_hook.hosts import MODULES, load_adapter

USER_SCOPE = "user"  # in place of a project's path, for a rule that applies in all of them

# Folders in which people keep many projects.
_PROJECT_HOLDERS = frozenset(
    "code desktop dev developer development documents downloads git github projects repos repositories source "  # noqa: SIM905
    "sources src tmp work workspace workspaces".split()
)
_WORKTREE_FOLDERS = (".worktrees", ".worktree", ".trees", ".conductor")
_HOST_FOLDERS = {"." + host.partition("-")[0]: host for host in MODULES}  # named after the first word of the host
_OTHER_TOOL_FOLDERS = (".cursor", ".git")  # as well as those of the hosts


def projects_of(cwd: str) -> list[str]:
    """The folder's repository, or else the folder, and then the other paths that its project may be known by."""
    cwd = os.path.normpath(cwd)
    checkout = checkout_of(cwd)
    if not checkout:
        real = os.path.realpath(cwd)
        around = (folder for path in (real, cwd) for folder in with_parents(path) if not holds_projects(folder))
        return _unique([worktree_family(cwd) or real, cwd, *around])
    repository = repository_of(checkout)
    # History read while its folders were away is filed under what their paths suggested.
    families = map(worktree_family, worktrees_of(repository))
    inner = [folder for folder in with_parents(cwd) if (os.path.realpath(folder) + "/").startswith(checkout + "/")]
    return _unique([repository, checkout, *families, *inner])


def with_parents(path: str) -> list[str]:
    """The path and the folders above it, innermost first."""
    paths = [path]
    while (parent := os.path.dirname(paths[-1])) and parent != paths[-1]:
        paths.append(parent)
    return paths


def checkout_of(cwd: str) -> str:
    """The top of the working tree around `cwd`, or "". A home under git does not own the projects inside it."""
    if not os.path.isabs(cwd) or "\0" in cwd:
        return ""
    cwd = os.path.realpath(cwd)
    for folder in with_parents(cwd):
        if os.path.exists(os.path.join(folder, ".git")):
            return "" if folder != cwd and folder == os.path.realpath(os.path.expanduser("~")) else folder
    return ""


def project_folders(cwd: str) -> list[str]:
    """This folder and those above it, as far as the top of its checkout."""
    folders, top = with_parents(os.path.realpath(cwd)), checkout_of(cwd)
    return folders[: folders.index(top) + 1] if top else folders


def repository_of(checkout: str) -> str:
    """The main checkout of a worktree. A submodule is a repository of its own."""
    holder = os.path.dirname(_linked_git_folder(checkout))
    if os.path.basename(holder) != "worktrees":
        return checkout
    common = os.path.dirname(holder)
    return os.path.dirname(common) if os.path.basename(common) in (".git", ".bare") else common


def git_folder(repository: str) -> str:
    """Where git keeps the repository's settings, or "" if this folder is not the top of one."""
    is_bare = os.path.isfile(os.path.join(repository, "HEAD")) and os.path.isdir(os.path.join(repository, "objects"))
    folder = repository if is_bare else _linked_git_folder(repository) or os.path.join(repository, ".git")
    return folder if os.path.isfile(os.path.join(folder, "config")) else ""


def _linked_git_folder(checkout: str) -> str:
    """The folder that `.git` names where it is a file, as in a worktree or a submodule, or ""."""
    pointer = _first_line(os.path.join(checkout, ".git")).removeprefix("gitdir:").strip()
    return pointer and os.path.realpath(os.path.join(checkout, pointer))


def worktree_family(path: str) -> str:
    """The name that all worktrees of one project share, judged by the path alone, or "".

    `shop/.TOOL/worktrees/x` and `shop.worktrees/x` give `shop`; `worktrees/shop/x` gives `worktrees/shop`.
    So does `workspaces/shop/x`, but only in a tool's own folder: people keep whole repositories that way.
    """
    parts = path.split("/")
    for at, part in enumerate(parts[:-1]):
        above = "/".join(parts[:at])
        holder, name = os.path.split(above)
        has_two_levels = at + 2 < len(parts)
        if part == "worktrees" and name in (*_HOST_FOLDERS, *_OTHER_TOOL_FOLDERS) and not holds_projects(holder):
            return holder
        if part == "worktrees" and name in _HOST_FOLDERS and has_two_levels:
            return f"{above}/{part}/{parts[at + load_adapter(_HOST_FOLDERS[name]).WORKTREE_DEPTH]}"
        is_a_tools = part == "workspaces" and (name == "conductor" or name.startswith("."))
        if (part == "worktrees" or is_a_tools) and has_two_levels:
            return "/".join(parts[: at + 2])
        if part in ("worktrees", *_WORKTREE_FOLDERS):
            return "/".join(parts[: at + 2]) if holds_projects(above) else above
        if part.endswith((".worktrees", "-worktrees")):
            return f"{above}/{part[: -len('.worktrees')]}"
    return ""


def holds_projects(path: str) -> bool:
    """Whether a folder holds projects, rather than being one: the root, a home, `~/code`."""
    parent, name = os.path.split(path)
    own = os.path.expanduser("~")
    is_home = path in ("/root", own) or (os.path.basename(parent) in ("home", "Users") and parent != own)
    if is_home or name in ("", "home", "Users"):
        return True
    return (name.lower() in _PROJECT_HOLDERS or name.startswith(".")) and holds_projects(parent)


def worktrees_of(repository: str) -> list[str]:
    folder = os.path.join(git_folder(repository) or os.path.join(repository, ".git"), "worktrees")
    try:
        return [os.path.dirname(_first_line(os.path.join(folder, name, "gitdir"))) for name in os.listdir(folder)]
    except OSError:
        return []


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip().replace("\0", "")
    except (OSError, ValueError):
        return ""


def _unique(names: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, names)))
