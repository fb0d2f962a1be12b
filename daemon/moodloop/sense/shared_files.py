"""The files in which a repository carries checks. Quick to import, since every `learn` looks for them."""

from contextlib import suppress
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.sense.instruction_files import instruction_files
from moodloop.sense.instruction_routes import SIZE_LIMIT
from moodloop.store.files import read_text
from moodloop_hook.exported.entries import CHECK_START

REMINDERS_FILE = ".moodloop/reminders.md"  # no host reads it


def files_with_checks(folder: str) -> dict[Path, str]:
    """The text of each in this project's folder. Export writes to no file that is loaded for only a part of it."""
    files = instruction_files(folder)
    texts = {file.path: file.text for file in files if not (file.is_own or file.folder or file.paths)}
    with suppress(MoodloopError, OSError):
        if (reminders := Path(folder, REMINDERS_FILE)).is_file():
            texts[reminders] = read_text(reminders, SIZE_LIMIT)
    return {path: text for path, text in texts.items() if CHECK_START in text}
