"""Where the catalogue's entries are. Quick to import, since every catch-up asks whether they have changed."""

import hashlib
from contextlib import suppress
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.resources import bundled
from moodloop.store.files import markdown_files, read_text
from moodloop.store.home import Home


def catalogue_files(home: Home) -> list[Path]:
    """The bundled ones, then the person's."""
    return [*markdown_files(bundled("proposals/catalogue")), *markdown_files(home.catalogue)]


def catalogue_digest(home: Home) -> str:
    digest = hashlib.sha256()
    for path in catalogue_files(home):
        with suppress(MoodloopError):  # the analysis names a file that cannot be read
            digest.update(f"{path.name}\0{read_text(path)}".encode(errors="replace"))
    return digest.hexdigest()[:16]
