"""Pi loads one file from its own folder, and one from each folder down to the session's."""

from pathlib import Path

from moodloop.hosts.instructions import Loader, first_present
from moodloop.hosts.pi import HOST

_NAMES = ["AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"]


def context_file(folder: Path) -> Path:
    return first_present(folder, *_NAMES) or folder / "AGENTS.md"


LOADER = Loader(
    own_files=lambda project: [context_file(HOST.folder()), HOST.folder() / "APPEND_SYSTEM.md"],
    files_in=lambda folder, project: [context_file(folder), *[project / ".pi/APPEND_SYSTEM.md"] * (folder == project)],
    names=lambda project: _NAMES,
)
