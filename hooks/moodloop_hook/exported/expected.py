"""The files that a host reads when it is left as it comes.

No setting is interpreted. If one that could change the outcome is so much as named, in a settings file, the
environment or the host's command line, nothing is expected.
"""

import os

from moodloop_hook.client import client_process
from moodloop_hook.events import Event
from moodloop_hook.exported import gemini_settings, project_folders, read
from moodloop_hook.exported.entries import parse
from moodloop_hook.hosts.claude_code import config_folder
from moodloop_hook.project import checkout_of, lineage
from moodloop_hook.trace import HookError

_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_CLAUDE_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
_CLAUDE_SWITCHES = (
    *("claudeMdExcludes", "instructionFiles", "projectInstructions", '"agent"'),
    *("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"),
    *("--bare", "--safe-mode", "--restricted", "--setting", "--managed-settings", "--agent"),
)
_CLAUDE_AGENTS_MD_SWITCHES = ("agents-md", "_USE_BEDROCK", "_USE_VERTEX", "_USE_FOUNDRY")
_CLAUDE_AGENTS_MD_SINCE = [2, 1, 358]  # earlier versions read it in some sessions, or in none
_CODEX_SWITCHES = ("project_doc_", "project_root_markers", "untrusted")
_CODEX_LIMIT_BYTES = 32_768
_IMPORT_DEPTH = 3


def instructions(event: Event) -> list[str]:
    """The text of each file."""
    if event.kind == "subagent" and not os.path.isfile(event.transcript):
        return []  # it may have what its parent read, before the files last changed
    hosts = {"claude-code": _claude_code, "codex": _codex, "gemini-cli": _gemini_cli, "pi": _pi}
    try:
        return hosts[event.host](event.cwd)
    except (HookError, OSError, ValueError):
        return []


def _claude_code(cwd: str) -> list[str]:
    start = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or cwd)  # `cwd` follows the agent's shell
    own = os.path.realpath(config_folder())
    folders = project_folders(start)
    places = [own, *(f"{folder}/.claude" for folder in folders), *_CLAUDE_MANAGED]
    places += [f"{folder}/managed-settings.d" for folder in _CLAUDE_MANAGED]
    set_up = _set_up(_files_in(places, ".json", "settings"))
    for spelling in ("--setting-sources=", "--setting-sources "):  # editors name all three
        set_up = set_up.replace(f"{spelling}user,project,local", "")
    if any(switch in set_up for switch in _CLAUDE_SWITCHES):
        return []
    names = [*_CLAUDE_FILES, ".claude/rules/moodloop.md"]
    rivals = {f"{folder}/{name}" for folder in lineage(start) for name in _CLAUDE_FILES} - {f"{own}/CLAUDE.md"}
    is_off = _is_old_claude() or any(switch in set_up for switch in _CLAUDE_AGENTS_MD_SWITCHES)
    if not (is_off or any(map(os.path.lexists, rivals))):
        names.append("AGENTS.md")
    # An import from outside the folder in which it started needs the person's consent.
    return [text for folder in folders for name in names for text in _with_imports(f"{folder}/{name}", start)]


def _is_old_claude() -> bool:
    name, _, rest = os.environ.get("AI_AGENT", "").partition("_")  # such as claude-code_2-1-358_harness
    return name == "claude-code" and [*map(int, rest.partition("_")[0].split("-"))] < _CLAUDE_AGENTS_MD_SINCE


def _codex(cwd: str) -> list[str]:
    """Only the outermost file, which comes first in the limit that all of them share."""
    own = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
    places = [own, "/etc/codex", *(f"{folder}/.codex" for folder in project_folders(cwd))]
    set_up, top = _set_up(_files_in(places, ".toml")), checkout_of(cwd) or cwd
    if any(switch in set_up for switch in _CODEX_SWITCHES) or os.path.lexists(f"{top}/AGENTS.override.md"):
        return []
    return [read(f"{top}/AGENTS.md").encode()[: _CODEX_LIMIT_BYTES - 3].decode(errors="replace")]  # less any BOM


def _gemini_cli(cwd: str) -> list[str]:
    top = checkout_of(cwd) or os.path.realpath(cwd)
    if '"context"' in _set_up(gemini_settings(project_folders(cwd))):
        return []
    return _with_imports(f"{top}/GEMINI.md", top)


def _pi(cwd: str) -> list[str]:
    """For a script that speaks as Pi. Pi itself sends its system prompt."""
    choices = ([f"{folder}/{name}.md" for name in ("AGENTS.override", "AGENTS", "CLAUDE")] for folder in lineage(cwd))
    return [read(next(filter(os.path.exists, files), "")) for files in choices]


def _with_imports(path: str, within: str, depth: int = _IMPORT_DEPTH) -> list[str]:
    """The file's text and that of its plain `@name` imports, without any whose front matter ties it to some paths."""
    text = read(path)
    is_beside = os.path.dirname(os.path.realpath(path)) == os.path.dirname(path)
    if not (is_beside or _is_inside(path, within)):  # a link is taken for an import
        return []
    if text.lstrip().startswith("---") and "paths" in text.lstrip()[3:].partition("\n---")[0]:
        return []
    lines = text.split("\n")
    plain = (lines[at] for at in parse(lines)[1] if "<" not in lines[at] and not lines[at].startswith(("    ", "\t")))
    names = {word[1:] for line in plain for word in "`".join(line.split("`")[::2]).split() if word[0] == "@"}
    files = [os.path.join(os.path.dirname(path), name) for name in names if depth and name.endswith(".md")]
    return [
        text,
        *(more for file in files if _is_inside(file, within) for more in _with_imports(file, within, depth - 1)),
    ]


def _is_inside(path: str, folder: str) -> bool:
    return os.path.realpath(path).startswith(f"{folder}/")


def _files_in(folders: list[str], ending: str, part: str = "") -> list[str]:
    found = (f"{folder}/{name}" for folder in folders if os.path.isdir(folder) for name in os.listdir(folder))
    return [path for path in found if path.endswith(ending) and part in path]


def _set_up(settings_files: list[str]) -> str:
    """All that may hold a switch, as one text. Raises HookError if the host's command line cannot be had."""
    if not (words := client_process()[0]):
        raise HookError("the host's command line is unknown")
    return "\n".join([*map(read, settings_files), *os.environ, " ".join(words)]).replace("\0", "")  # as in UTF-16
