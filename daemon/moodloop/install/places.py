"""Ways of finding files that several hosts share."""

from collections.abc import Iterable
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.store.files import imports_in, read_text


def first_present(project: Path, *names: str) -> Path | None:
    return next((project / name for name in names if (project / name).is_file()), None)


def refuse_override(project: Path) -> None:
    if first_present(project, "AGENTS.override.md"):
        raise MoodloopError("it reads AGENTS.override.md here, which is not meant to be committed")


def with_imports(files: Iterable[Path]) -> list[Path]:
    """These files, and those that they pull in with `@path`."""
    found = [file.resolve() for file in files]
    for file in found:
        try:
            names = imports_in(read_text(file))
        except MoodloopError:
            continue
        found += {(file.parent / name).resolve() for name in names} - set(found)
    return found
