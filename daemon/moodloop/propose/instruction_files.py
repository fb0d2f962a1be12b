"""The files from which an agent already gets instructions. Quick to import, since every `learn` looks at them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.store.files import imports_in, read_text
from moodloop.store.home import chosen_folder
from moodloop_hook.project import USER_SCOPE

_PROJECT_FILES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/*.md")
_USER_FILES = (
    ("CLAUDE_CONFIG_DIR", "~/.claude", "CLAUDE.md"),
    ("CLAUDE_CONFIG_DIR", "~/.claude", "rules/*.md"),
    ("CODEX_HOME", "~/.codex", "AGENTS.md"),
    ("PI_CODING_AGENT_DIR", "~/.pi/agent", "AGENTS.md"),
    ("GEMINI_CLI_HOME", "~", ".gemini/GEMINI.md"),
)
_SIZE_LIMIT = 256 * 1024
# Lines of these files are quoted and sent, so an import is followed only from the file's folder down.
_BELOW = re.compile(r"(?:\./)?(?:\.?\w[\w.-]*/){0,9}\w[\w.-]*\.md")


def instruction_files(scope: str) -> dict[str, str]:
    """The text of each, by the name to show. A project's own, or for the user scope those in the hosts' folders."""
    if scope == USER_SCOPE:
        folder, prefix = Path.home(), "~/"
        places = [(chosen_folder(variable, default), name) for variable, default, name in _USER_FILES]
    else:
        folder, prefix = Path(scope), ""
        places = [(folder, name) for name in _PROJECT_FILES if folder.is_absolute()]
    texts = dict(found for place in places for found in _read(*place))
    for path, text in list(texts.items()):
        texts.update(found for name in filter(_BELOW.fullmatch, imports_in(text)) for found in _read(path.parent, name))
    return {
        f"{prefix}{path.relative_to(folder)}" if path.is_relative_to(folder) else str(path): text
        for path, text in texts.items()
    }


def _read(folder: Path, glob: str) -> Iterator[tuple[Path, str]]:
    """A file that cannot be read says nothing. Nor does a link to some other kind of file, such as a key."""
    with suppress(OSError, ValueError):
        for path in sorted(folder.glob(glob)):
            with suppress(MoodloopError, OSError):
                if path.is_file() and path.resolve().suffix in (".md", ".mdc"):
                    yield path, read_text(path, _SIZE_LIMIT)
