"""Claude Code loads its files from every folder above the session's, and from one below once it works there."""

import os
import re
from pathlib import Path

from moodloop.hosts.claude_code import HOST
from moodloop.hosts.instructions import Loader, files_below, json_setting
from moodloop_hook.globs import matches_path
from moodloop_hook.hosts.claude_code import INSTRUCTION_FILES, agents_md_rivals

RULE_FILE = ".claude/rules/moodloop.md"  # not CLAUDE.md, since making one switches off AGENTS.md

_FALLBACKS = ("AGENTS.md", ".claude/AGENTS.md")
_SKIPPED_OR_IMPORT = re.compile(
    r"(`{3,9}+|~{3,9}+).*?(?:\1|\Z)|(``?)[^`\n]+\2|<!--.*?(?:-->|\Z)|\n\n(?: {4}|\t)@|(?<![^\s*])@((?:\\ |[^\s#*])+)",
    re.S,
)


def _own_files(project: Path) -> list[Path]:
    return _not_excluded([HOST.folder() / "CLAUDE.md", *files_below(HOST.folder() / "rules", ".md")], project)


def _files_in(folder: Path, project: Path) -> list[Path]:
    rivals = agents_md_rivals(str(max(folder, project)), os.path.realpath(HOST.folder()))
    names = INSTRUCTION_FILES if any(map(os.path.isfile, rivals)) else _FALLBACKS
    files = [*(folder / name for name in names), *files_below(folder / ".claude/rules", ".md"), folder / RULE_FILE]
    return _not_excluded(files, project)


def _not_excluded(files: list[Path], project: Path) -> list[Path]:
    settings = (project / ".claude/settings.json", project / ".claude/settings.local.json")
    lists = (json_setting(file, "claudeMdExcludes") for file in (HOST.folder() / "settings.json", *settings))
    globs = [glob for each in lists if isinstance(each, list) for glob in each if str(glob).startswith(("/", "**"))]
    return [file for file in files if not any(matches_path(glob, str(file)) for glob in globs)]


def _imports(file: Path, text: str) -> list[Path]:
    names = (found[3].replace("\\ ", " ").rstrip(".,;:!?") for found in _SKIPPED_OR_IMPORT.finditer(text) if found[3])
    return [file.resolve().parent / os.path.expanduser(name) for name in names if name.isprintable()]


LOADER = Loader(
    _own_files,
    _files_in,
    names=lambda project: ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude"],
    imports=_imports,
    import_depth=4,
    looks_below=True,
)
