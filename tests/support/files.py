"""Sets up a project's files and its repository."""

import subprocess


def put(folder, files):
    """Returns the names."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(files)


def git(folder, *arguments):
    identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def snapshot(box):
    """Everything in the home but moodloop's own folder."""
    paths = (path for path in box.home.rglob("*") if not path.is_relative_to(box.home / ".local"))
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}
