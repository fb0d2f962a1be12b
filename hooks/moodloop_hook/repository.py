"""What identifies a repository wherever it lies. It is read from git's files, since starting git is slow."""

import os

from moodloop_hook import paths
from moodloop_hook.project import git_folder, repository_of

FIRST_COMMITS = "cache/commits"

_GIT_SECONDS = 4
_LOCAL_CLONES = 4  # in a row; two folders may be each other's remote


def remote_of(repository: str) -> str:
    """The normalised address of `origin`, or else of the first remote. A clone of a local folder has that folder's."""
    for _ in range(_LOCAL_CLONES):
        url = next(iter(remote_urls(repository)), "")
        if (remote := normal_remote(url)) or not url:
            return remote
        repository = repository_of(os.path.join(repository, os.path.expanduser(url.removeprefix("file://"))))
    return ""


def remote_urls(repository: str) -> list[str]:
    """As they stand in its settings, `origin` first."""
    urls: dict[str, str] = {}
    section = ""
    for line in _read(git_folder(repository), "config").splitlines():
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
    """Tells this very `.git` from any other, whatever becomes of its folder's name, its remote or its history."""
    folder = git_folder(repository)
    for name in ("description", "config") if folder else ():  # git writes the first only once
        try:
            status = os.stat(os.path.join(folder, name))
        except OSError:
            continue
        return f"{status.st_ino}-{status.st_mtime_ns}"
    return ""


def born_ns(repository: str) -> int:
    """When this `.git` was made, or 0."""
    return int(mark_of(repository).partition("-")[2] or 0)


def first_commit(repository: str, home: str, *, recheck: bool = False) -> str:
    """The hash of its oldest commit, or "".

    Git is asked once for each `.git`. With `recheck`, also if it gave no answer or a branch has moved since.
    """
    folder, mark, cache = git_folder(repository), mark_of(repository), os.path.join(home, FIRST_COMMITS)
    if not (mark and _has_branches(folder)):
        return ""
    known, file = _read(cache, mark), os.path.join(cache, mark)
    commit = known.strip()
    try:
        if known and not (recheck and (not commit or _changed(f"{folder}/refs/heads") >= _changed(file))):
            return commit
        commit = _ask_git(folder) or commit
        paths.make_folder(cache)
        with open(os.open(file, os.O_WRONLY | os.O_CREAT, 0o600), "w") as output:
            output.write(commit + "\n")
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
    import subprocess

    command = ["git", "--git-dir", folder, "rev-list", "--max-parents=0", "--first-parent", "--branches"]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GIT_SECONDS)
    except subprocess.TimeoutExpired:
        return ""
    return "".join(done.stdout.decode().split()[-1:])


def _read(folder: str, name: str) -> str:
    if not (folder and os.path.isfile(path := os.path.join(folder, name))):
        return ""
    try:
        with open(path, "rb") as file:
            return file.read().decode(errors="replace").lstrip("\ufeff")
    except OSError:
        return ""
