"""Copilot CLI loads its own files and other hosts', from the checkout's top down, and below once it works there."""

import os
import re
from pathlib import Path

from moodloop.hosts.copilot_cli import HOST
from moodloop.hosts.instructions import Loader, files_below
from moodloop_hook.hosts.copilot_cli import INSTRUCTION_FILES
from moodloop_hook.project import checkout_of

_ENDING = ".instructions.md"
_CODE_OR_IMPORT = re.compile(r"(`{3,9}+|~{3,9}+).*?(?:\1|\Z)|(``?)[^`\n]+\2|(?<!\S)@([\w./][^\s\0]*)", re.S)


def _own_files(project: Path) -> list[Path]:
    return [HOST.folder() / "copilot-instructions.md", *files_below(HOST.folder() / "instructions", _ENDING)]


def _files_in(folder: Path, project: Path) -> list[Path]:
    if folder in project.parents and not folder.is_relative_to(_top(project)):
        return []
    names = [*INSTRUCTION_FILES, ".claude/rules/moodloop.md"]
    if project in folder.parents:  # it overlooks this one where it starts
        names.append(".claude/CLAUDE.md")
    rules = (*files_below(folder / ".github/instructions", _ENDING), *files_below(folder / ".claude/rules", ".md"))
    return [*(folder / name for name in names), *rules]


def _imports(file: Path, text: str) -> list[Path]:
    if file.name == "GEMINI.md" or file.name.endswith(_ENDING) or "/.claude/rules/" in str(file):
        return []
    named = (file.parent / found[3].rstrip(".,;:!?") for found in _CODE_OR_IMPORT.finditer(text) if found[3])
    top = os.path.realpath(HOST.folder()) if file.is_relative_to(HOST.folder()) else _top(file.parent)
    return [path for path in named if Path(os.path.realpath(path)).is_relative_to(top)]


def _top(folder: Path) -> str:
    return checkout_of(str(folder)) or os.path.realpath(folder)


LOADER = Loader(
    _own_files,
    _files_in,
    names=lambda project: [*INSTRUCTION_FILES, ".claude"],
    imports=_imports,
    import_depth=8,
    looks_below=True,
    borrows=True,
    globs_key=lambda file: "applyTo" if file.name.endswith(_ENDING) else "paths",
)
