"""Gemini CLI loads its files from the top of the checkout down, and from a subfolder once it works there."""

import os
import re
from pathlib import Path

from moodloop.hosts.gemini_cli import HOST
from moodloop.hosts.instructions import Loader, file_names, json_setting
from moodloop_hook.project import checkout_of

_CODE_OR_IMPORT = re.compile(r"(`{1,9}+).*?\1|(?<!\S)@([./A-Za-z][^\s\0]*)", re.S)


def context_names(project: Path) -> list[str]:
    """The names that it is set to read, and then its own, which it always reads. Many people add AGENTS.md."""
    for file in (project / ".gemini/settings.json", HOST.folder() / "settings.json"):
        context = json_setting(file, "context")
        if isinstance(context, dict) and (names := file_names(context.get("fileName"))):
            return [*names, HOST.main_file]
    return [HOST.main_file]


def _own_files(project: Path) -> list[Path]:
    return [HOST.folder() / name for name in context_names(project)]


def _files_in(folder: Path, project: Path) -> list[Path]:
    is_too_high = folder in project.parents and not folder.is_relative_to(_top(project))
    return [] if is_too_high else [folder / name for name in context_names(project)]


def _imports(file: Path, text: str) -> list[Path]:
    named = (file.parent / name for _, name in _CODE_OR_IMPORT.findall(text) if name)
    return [path for path in named if Path(os.path.realpath(path)).is_relative_to(_top(file.parent))]


def _top(folder: Path) -> str:
    return checkout_of(str(folder)) or os.path.realpath(folder)


LOADER = Loader(_own_files, _files_in, context_names, _imports, import_depth=5, looks_below=True)
