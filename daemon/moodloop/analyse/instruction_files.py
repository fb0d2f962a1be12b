"""The files from which an agent already gets instructions. Quick to import, since every `learn` looks at them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from moodloop.base.errors import MoodloopError
from moodloop.base.files import imports_in, read_text
from moodloop_hook.project import USER_SCOPE

_PROJECT_FILES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/*.md")
_USER_FILES = (".claude/CLAUDE.md", ".codex/AGENTS.md", ".pi/agent/AGENTS.md", ".gemini/GEMINI.md")
_SIZE_LIMIT = 256 * 1024
# Lines of these files are quoted in proposals, so an import is followed only from the file's folder down.
_BELOW = re.compile(r"(?:\./)?(?:\.?\w[\w.-]*/){0,9}\w[\w.-]*\.md")


def instruction_files(scope: str) -> dict[str, str]:
    """The text of each, by the name to show. A project's own, or for the user scope those in the home folder."""
    folder, names, prefix = (
        (Path.home(), _USER_FILES, "~/") if scope == USER_SCOPE else (Path(scope), _PROJECT_FILES, "")
    )
    texts = dict(found for name in names for found in _read(folder, name)) if folder.is_absolute() else {}
    for path, text in list(texts.items()):
        texts.update(found for name in filter(_BELOW.fullmatch, imports_in(text)) for found in _read(path.parent, name))
    return {f"{prefix}{path.relative_to(folder)}": text for path, text in texts.items()}


def _read(folder: Path, glob: str) -> Iterator[tuple[Path, str]]:
    """A file that cannot be read says nothing."""
    with suppress(MoodloopError, OSError, ValueError):
        for path in filter(Path.is_file, sorted(folder.glob(glob))):
            yield path, read_text(path, _SIZE_LIMIT)
