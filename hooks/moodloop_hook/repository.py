"""What identifies a repository wherever it lies, and so which known project a folder belongs to.

It is read from git's files, since starting git is slow. The hook and the library both decide it here.
"""

import os

from moodloop_hook.files import read_text
from moodloop_hook.paths import write_private
from moodloop_hook.project import checkout_of, git_folder, projects_of, repository_of, with_parents
from moodloop_hook.trace import HookError

# The best thing that is known of a project. The first is for a folder that moodloop has never seen.
BY_PATH, BY_FOLDER, BY_COMMIT, BY_REMOTE = range(4)

# A remote, a first commit, a mark or a folder -> its project, and the best thing that is known of that.
ProjectTable = dict[str, tuple[str, int]]

_FIRST_COMMITS = "cache/commits"
_GIT_SECONDS = 4
_LOCAL_CLONES = 4  # in a row; two folders may be each other's remote


def projects_at(folder: str, table: ProjectTable, home: str) -> list[str]:
    """The projects that this repository or plain folder is. Several, if it was known by less before it gained a remote.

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
    """A text that tells this folder from one that takes its place. An inode alone is soon used again."""
    return f"{os.stat(folder).st_ino}:{folder}" if os.path.isdir(folder) else ""


def scopes_at(cwd: str, table: ProjectTable, home: str) -> list[str]:
    """The scopes that apply in a folder: its projects, and each one's subfolders down to it."""
    (root, *others), checkout = projects_of(cwd), checkout_of(cwd)
    inner = [
        folder[len(checkout) :] for folder in with_parents(os.path.realpath(cwd)) if folder.startswith(checkout + "/")
    ]
    scopes = [name + below for name in projects_at(root, table, home) for below in ("", *(inner if checkout else ()))]
    scopes += [table[name][0] for name in others if name in table and (not checkout or table[name][1] <= BY_FOLDER)]
    return scopes if os.path.isdir(root) else [*scopes, root, *others]


def remote_of(repository: str) -> str:
    """The normalised address of `origin`, or else of the first remote. A clone of a local folder has that folder's."""
    for _ in range(_LOCAL_CLONES):
        url = next(iter(remote_urls(repository)), "")
        if (remote := normal_remote(url)) or not url:
            return remote
        repository = repository_of(os.path.join(repository, os.path.expanduser(url.removeprefix("file://"))))
    return ""


def remote_urls(repository: str) -> list[str]:
    """The addresses of its remotes as they stand in its settings, `origin` first."""
    urls: dict[str, str] = {}
    section, folder = "", git_folder(repository)
    for line in read_text(folder and f"{folder}/config", limit_bytes=float("inf")).splitlines():
        key, _, value = line.strip().partition("=")
        if key.startswith("["):
            section = " ".join(key.lower().partition("]")[0].split())
        elif section.startswith("[remote ") and key.strip().lower() == "url":
            urls.setdefault(section, value.partition(" #")[0].partition(" ;")[0].strip().strip('"'))
    return [urls[name] for name in sorted(urls, key=lambda name: name != '[remote "origin"')]


def normal_remote(url: str) -> str:
    """`host/path`, the same for SSH and HTTPS, without credentials or a port. "" for a local folder."""
    scheme, has_scheme, address = url.strip().lower().rpartition("://")
    if scheme == "file" or not (has_scheme or ":" in address.partition("/")[0]):
        return ""
    address = address.rpartition("@")[2].partition("?")[0].partition("#")[0]
    host, _, path = address.partition("/" if has_scheme else ":")
    host, path = host.partition(":")[0], path.strip("/").removesuffix(".git").rstrip("/")
    *labels, last = host.split(".")
    if labels and not last.startswith("xn--"):  # `github.com-work` is how people name a second SSH key
        host = ".".join([*labels, last.partition("-")[0]])
    if len(labels) > 1 and labels[0] in ("www", "ssh", "altssh"):
        host = host.partition(".")[2]
    # Azure DevOps and Bitbucket's own server spell the path differently for SSH and for HTTPS.
    if host == "dev.azure.com":
        path = path.removeprefix("v3/").replace("/_git/", "/")
    elif path.count("/") == 2:
        path = path.removeprefix("scm/")
    return f"{host}/{path}"


def mark_of(repository: str) -> str:
    """A text that tells this very `.git` from any other, whatever becomes of its folder, remote or history."""
    folder = git_folder(repository)
    for name in ("description", "config") if folder else ():  # git writes the first only once
        try:
            status = os.stat(os.path.join(folder, name))
        except OSError:
            continue
        return f"{status.st_ino}-{status.st_mtime_ns}"
    return ""


def created_ns(repository: str) -> int:
    """When this `.git` was made, or 0."""
    return int(mark_of(repository).partition("-")[2] or 0)


def first_commit(repository: str, home: str, *, recheck: bool = False) -> str:
    """The hash of its oldest commit, or "".

    Git is asked once for each `.git`. With `recheck`, also if it gave no answer or a branch has moved since.
    """
    folder, mark = git_folder(repository), mark_of(repository)
    if not (mark and _has_branches(folder)):
        return ""
    file = os.path.join(home, _FIRST_COMMITS, mark)
    cached = read_text(file)
    commit = cached.strip()
    try:
        if cached and not (recheck and (not commit or _changed(f"{folder}/refs/heads") >= _changed(file))):
            return commit
        commit = _ask_git(folder) or commit
        write_private(file, f"{commit}\n".encode())
    except OSError:  # no git, or no cache: then it is asked again
        pass
    return commit


def _changed(path: str) -> int:
    return os.stat(path).st_ctime_ns if os.path.exists(path) else 0


def _has_branches(folder: str) -> bool:
    heads = os.path.join(folder, "refs/heads")
    # Where refs are kept in a table, `heads` is a file.
    return not os.path.isdir(heads) or bool(os.listdir(heads)) or os.path.exists(os.path.join(folder, "packed-refs"))


def _ask_git(folder: str) -> str:
    from moodloop_hook.processes import run

    command = ["git", "--git-dir", folder, "rev-list", "--max-parents=0", "--first-parent", "--branches"]
    try:
        commits, _ = run(command, _GIT_SECONDS, os.curdir)
    except HookError:  # it took too long
        return ""
    return "".join(commits.decode().split()[-1:])
