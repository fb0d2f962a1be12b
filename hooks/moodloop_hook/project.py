"""Which project a folder belongs to. A project is a git repository, with its subfolders and worktrees."""

import os

USER_SCOPE = "user"  # in place of a project's path, for a rule that applies in all of them

# Folders in which people keep many projects.
_SHELVES = frozenset(
    "code desktop dev developer development documents downloads git github projects repos repositories source "  # noqa: SIM905
    "sources src tmp work workspace workspaces".split()
)
_WORKTREE_FOLDERS = (".worktrees", ".worktree", ".trees", ".conductor")
_TOOL_FOLDERS = (".claude", ".codex", ".cursor", ".gemini", ".git", ".pi")


def projects_of(cwd: str) -> list[str]:
    """Every name under which this folder's project may have been recorded, the canonical one first."""
    cwd = os.path.normpath(cwd)
    checkout = checkout_of(cwd)
    if not checkout:
        return _unique([worktree_family(cwd) or os.path.realpath(cwd), cwd])
    repository = repository_of(checkout)
    # History read while its folders were away is filed under what their paths suggested.
    checkouts = [checkout, *_worktrees(repository)]
    inner = [folder for folder in lineage(cwd) if (os.path.realpath(folder) + "/").startswith(checkout + "/")]
    return _unique([repository, checkout, *map(worktree_family, checkouts), *inner])


def lineage(path: str) -> list[str]:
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
    for folder in lineage(cwd):
        if os.path.exists(os.path.join(folder, ".git")):
            return "" if folder != cwd and folder == os.path.realpath(os.path.expanduser("~")) else folder
    return ""


def repository_of(checkout: str) -> str:
    """The main checkout of a worktree. A submodule is a repository of its own."""
    pointer = _first_line(os.path.join(checkout, ".git")).removeprefix("gitdir:").strip()
    holder, _ = os.path.split(os.path.realpath(os.path.join(checkout, pointer)))
    if not pointer or os.path.basename(holder) != "worktrees":
        return checkout
    common = os.path.dirname(holder)
    return os.path.dirname(common) if os.path.basename(common) in (".git", ".bare") else common


def worktree_family(path: str) -> str:
    """The name that all worktrees of one project share, judged by the path alone, or "".

    `shop/.claude/worktrees/x` and `shop.worktrees/x` give `shop`; `workspaces/shop/x` gives `workspaces/shop`.
    """
    parts = path.split("/")
    for at, part in enumerate(parts[:-1]):
        above = "/".join(parts[:at])
        holder, name = os.path.split(above)
        has_two_levels = at + 2 < len(parts)
        if part == "worktrees" and name in _TOOL_FOLDERS and not is_shelf(holder):
            return holder
        if part == "worktrees" and name == ".codex" and has_two_levels:
            return f"{above}/{part}/{parts[at + 2]}"  # a random name comes before the project's
        if part in ("worktrees", "workspaces") and has_two_levels:
            return "/".join(parts[: at + 2])
        if part in ("worktrees", *_WORKTREE_FOLDERS):
            return "/".join(parts[: at + 2]) if is_shelf(above) else above
        if part.endswith((".worktrees", "-worktrees")):
            return f"{above}/{part[: -len('.worktrees')]}"
    return ""


def is_shelf(path: str) -> bool:
    """Whether a folder holds projects, rather than being one: the root, a home, `~/code`."""
    parent, name = os.path.split(path)
    is_home = os.path.basename(parent) in ("home", "Users") or path in ("/root", os.path.expanduser("~"))
    if is_home or name in ("", "home", "Users"):
        return True
    return (name.lower() in _SHELVES or name.startswith(".")) and is_shelf(parent)


def _worktrees(repository: str) -> list[str]:
    folder = os.path.join(repository, ".git", "worktrees")
    try:
        return [os.path.dirname(_first_line(os.path.join(folder, name, "gitdir"))) for name in os.listdir(folder)]
    except OSError:
        return []


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip().replace("\0", "")
    except OSError:
        return ""


def _unique(names: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, names)))
