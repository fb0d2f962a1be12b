"""Decides which of a project's files may be shown to a model, and how much of each."""

import os
from collections.abc import Sequence
from pathlib import Path

from moodloop.read.git import ignored
from moodloop.text.decoding import decode
from moodloop.text.redact import redact
from moodloop.text.redact.files import is_store_of_secrets

MAX_SHOWN_CHARACTERS = 12_000
MAX_FILE_BYTES = 256 * 1024
TOO_LARGE = f"larger than {MAX_FILE_BYTES // 1024} KB"
NOT_TEXT = "not text"


class SkippedError(Exception):
    """Its message says why a file is not shown."""


def off_limits(root: Path, names: Sequence[str]) -> dict[str, str]:
    """The names that must not be read, each with the reason. A link is judged by its target as well."""
    reasons, aliases = {}, {}
    for name in names:
        target = Path(os.path.realpath(root / name))
        if not target.is_relative_to(root) or ".git" in target.relative_to(root).parts:
            reasons[name] = "a link out of the project"
        else:
            aliases[name] = {str(target.relative_to(root)), _up_to_first_link(root, name)}
    hidden = ignored(root, set().union(*aliases.values()))
    for name, paths in aliases.items():
        if paths & hidden:
            reasons[name] = "ignored by git"
        elif any(is_store_of_secrets(Path(path).name) for path in paths):
            reasons[name] = "may hold secrets"
    return reasons


def read_file(path: Path) -> str:
    try:
        if not path.is_file():
            raise SkippedError("not a plain file")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SkippedError(TOO_LARGE)
        text = decode(path.read_bytes())
    except OSError as error:
        raise SkippedError(error.strerror) from error
    except UnicodeDecodeError as error:
        raise SkippedError(NOT_TEXT) from error
    if "\0" in text:
        raise SkippedError(NOT_TEXT)
    return text


def shorten(text: str) -> tuple[str, str]:
    """The part to show, redacted, and a note if there is more."""
    text = redact(text)
    if len(text) <= MAX_SHOWN_CHARACTERS:
        return text, ""
    shown = text[:MAX_SHOWN_CHARACTERS]
    shown = shown.rpartition("\n")[0] or shown
    return f"{shown}\n[the rest is not shown]", f"all but its first {len(shown):,} characters"


def _up_to_first_link(root: Path, name: str) -> str:
    """The name, cut after its first link. Git refuses to be asked about a path that leads through one."""
    return next((str(parent) for parent in reversed(Path(name).parents) if (root / parent).is_symlink()), name)
