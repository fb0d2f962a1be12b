"""Which of the known projects a folder belongs to. The hook and the library both decide it here."""

import os

from moodloop_hook.project import checkout_of, lineage, projects_of
from moodloop_hook.repository import first_commit, mark_of, remote_of

# The best thing that is known of a project. The first is for a folder that moodloop has never seen.
BY_PATH, BY_FOLDER, BY_COMMIT, BY_REMOTE = range(4)

# A remote, a first commit, a mark or a folder -> its project, and the best thing that is known of that.
Table = dict[str, tuple[str, int]]


def projects_at(folder: str, table: Table, home: str) -> list[str]:
    """Those that this repository or plain folder is. Several, if it was known by less before it gained a remote.

    A weaker likeness counts only where one side has nothing better, so a fork or a stranger at the same path is
    another project.
    """
    remote = remote_of(folder)
    needs_commit = not remote or any(best == BY_COMMIT for _, best in table.values())
    commit = first_commit(folder, home) if needs_commit else ""
    own_best = BY_REMOTE if remote else BY_COMMIT if commit else BY_FOLDER
    keys = ((remote, BY_REMOTE), (commit, BY_COMMIT))
    found = [table[key][0] for key, rank in keys if key in table and rank in (own_best, table[key][1])]
    if folder in table and (own_best == BY_FOLDER or table[folder][1] == BY_PATH):
        found.append(table[folder][0])
    # The same `.git` stays the same project when its remote changes, unless the new remote is another's.
    # So does a plain folder in which somebody runs `git init`.
    same = table.get(mark_of(folder)) or table.get(plain_mark(folder))
    if same and not (remote in table and same[1] == BY_REMOTE):
        found.append(same[0])
    return list(dict.fromkeys(found))


def plain_mark(folder: str) -> str:
    """Tells this folder from one that takes its place. An inode alone would not do, since it is soon used again."""
    return f"{os.stat(folder).st_ino}:{folder}" if os.path.isdir(folder) else ""


def scopes_at(cwd: str, table: Table, home: str) -> list[str]:
    """The scopes that apply in a folder: its projects, and each one's subfolders down to it."""
    (root, *others), checkout = projects_of(cwd), checkout_of(cwd)
    inner = [folder[len(checkout) :] for folder in lineage(os.path.realpath(cwd)) if folder.startswith(checkout + "/")]
    scopes = [name + below for name in projects_at(root, table, home) for below in ("", *(inner if checkout else ()))]
    scopes += [table[name][0] for name in others if name in table and (not checkout or table[name][1] <= BY_FOLDER)]
    return scopes if os.path.isdir(root) else [*scopes, root, *others]
