"""OpenCode loads one file of the person's, the project's files of one name, and a subfolder's once it reads there."""

import glob
import os
from pathlib import Path

from moodloop.hosts.instructions import Loader, file_names, first_present
from moodloop.hosts.opencode import HOST
from moodloop.hosts.opencode.settings import own_folder, settings, upwards


def project_name(project: Path) -> str:
    """The first name that it finds here or above. It then looks for no other."""
    found = (name for name in _names() if any(os.path.isfile(folder / name) for folder in upwards(project)))
    return next(found, HOST.main_file)


def _names() -> list[str]:
    switches = (os.environ.get(f"OPENCODE_DISABLE_CLAUDE_CODE{part}") for part in ("", "_PROMPT"))
    return ["AGENTS.md", *["CLAUDE.md"] * {"1", "true"}.isdisjoint(switches), "CONTEXT.md"]


def _own_files(project: Path) -> list[Path]:
    own, borrowed = own_folder() / HOST.main_file, Path.home() / ".claude/CLAUDE.md"
    listed = (each for names in settings(_own_folders(), "instructions") if isinstance(names, list) for each in names)
    patterns = (os.path.expanduser(each) for each in listed if isinstance(each, str) and each.isprintable())
    named = [Path(path) for pattern in patterns if os.path.isabs(pattern) for path in sorted(glob.glob(pattern))]
    # Only where it has run: Claude Code may have been moved elsewhere, and then nothing loads that file.
    borrows = HOST.folder().is_dir() and not own.exists() and "CLAUDE.md" in _names() and borrowed.exists()
    return [borrowed if borrows else own, *named]


def _files_in(folder: Path, project: Path) -> list[Path]:
    if project in folder.parents:
        return [first_present(folder, *_names()) or folder / HOST.main_file]
    if folder not in (above := upwards(project)):
        return []
    listed = settings([*_own_folders(), *above, *(each / ".opencode" for each in above)], "instructions")
    patterns = (pattern for names in listed for pattern in file_names(names))
    named = (name for pattern in patterns for name in sorted(glob.glob(pattern, root_dir=folder, recursive=True)))
    return [folder / name for name in (project_name(project), *named)]


def _own_folders() -> list[Path]:
    return [HOST.folder(), own_folder()]


LOADER = Loader(_own_files, _files_in, lambda project: _names(), looks_below=True)
