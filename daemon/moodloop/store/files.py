"""Reads files as people save them, and writes files so that a crash leaves the old or the new."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.text.decoding import decode_or_refuse
from moodloop_hook.paths import make_folder

MAX_DOCUMENT_BYTES = 2 * 1024 * 1024


def refuse_pipe(path: Path) -> None:
    """Raises MoodloopError for a named pipe: opening one waits for a writer, which may never come."""
    if path.is_fifo():
        raise MoodloopError(f"{path}: a pipe, where a file is needed")


def read_text(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> str:
    return decode_or_refuse(read_bytes(path, limit), str(path))


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        refuse_pipe(path)
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise MoodloopError(f"{path}: {error.strerror}") from error
    if len(data) > limit:
        raise MoodloopError(f"{path}: larger than the limit of {limit // 1024} KB")
    return data


def write_atomically(path: Path, content: str | bytes, mode: int = 0o600) -> None:
    make_folder(str(path.parent))
    data = content.encode(errors="replace") if isinstance(content, str) else content
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:  # it names the temporary file, of which nobody has heard, or none
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def remove_temporary_files(folder: Path, pattern: str = "*") -> None:
    """Deletes what a killed `write_atomically` left of the files here whose names fit a glob."""
    for temporary in folder.glob(f".{pattern}.*.tmp"):
        writer = temporary.name.split(".")[-2]
        if writer.isdecimal() and not _is_running(int(writer)):
            with suppress(OSError):
                temporary.unlink()


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except (OSError, OverflowError) as error:
        return not isinstance(error, ProcessLookupError)
    return True


def modified(path: Path) -> datetime | None:
    try:
        return datetime.fromtimestamp(path.stat().st_mtime, UTC)
    except OSError:
        return None


def markdown_files(folder: Path) -> list[Path]:
    """The folder's Markdown files, without editors' lock and swap files, which begin with a dot."""
    found = folder.iterdir() if folder.is_dir() else ()
    return sorted(path for path in found if path.suffix.lower() == ".md" and not path.name.startswith("."))
