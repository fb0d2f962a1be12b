"""Codex: hooks in hooks.json, which run only once the person has trusted them. `$mood` needs no file."""

import re
import tomllib
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.hosts.codex import HOST
from moodloop.hosts.instructions import first_present
from moodloop.install.edits import InstallEdit, hooks_edit, our_handlers, read_settings
from moodloop.install.their_files import refuse_override
from moodloop.store.files import read_text
from moodloop_hook.hosts.codex import INSTRUCTION_LIMIT_BYTES

NEXT_STEP = 'type $mood for /mood. It says "Hooks need review" at its next start, but `codex exec` does not.'
AFTER_NEW_HOOK = "restart Codex and trust the new hook"


def edits(blocking: bool = False) -> list[InstallEdit]:
    return [hooks_edit(HOST.folder() / "hooks.json", HOST.name, blocking)]


def obstacles() -> list[tuple[str, str]]:
    path = HOST.folder() / "config.toml"
    try:
        config = tomllib.loads(read_text(path)) if path.exists() else {}
        switched_off = config.get("features", {}).get("hooks") is False
        states = config.get("hooks", {}).get("state", {}).items()
        trusted = {key for key, state in states if state.get("trusted_hash") and state.get("enabled", True)}
    except (MoodloopError, tomllib.TOMLDecodeError, AttributeError):
        return [("its settings cannot be read", f"correct {path}")]
    if switched_off:
        return [("all its hooks are switched off", f"remove `hooks = false` from {path}")]
    untrusted = [trusted.isdisjoint(spellings) for spellings in _trust_keys()]
    fix = "start `codex` and trust {}, or use /hooks"
    if sum(untrusted) == 1:
        return [("a new hook is not trusted yet, so it does not run", fix.format("it"))]
    if any(untrusted):
        return [("the hooks are not trusted yet, so they do not run", fix.format("them"))]
    return []


def rule_file(project: Path) -> Path:
    refuse_override(project)
    file = project / "AGENTS.md"
    if not file.exists() and first_present(project, "CLAUDE.md"):
        raise MoodloopError("a new AGENTS.md would hide CLAUDE.md from Pi; `ln -s CLAUDE.md AGENTS.md` serves both")
    if _size(file) > INSTRUCTION_LIMIT_BYTES:
        raise MoodloopError("it reads only the first 32 KB of AGENTS.md")
    return file


def _size(file: Path) -> int:
    return file.stat().st_size if file.is_file() else 0


def _trust_keys() -> list[set[str]]:
    """For each handler of ours, the names under which config.toml may hold its trust."""
    path = HOST.folder() / "hooks.json"
    files = (path, path.resolve(), HOST.folder().resolve() / path.name)
    return [
        {f"{file}:{re.sub('(?<=.)(?=[A-Z])', '_', event).lower()}:{number}:{place}" for file in files}
        for event, groups in read_settings(path).get("hooks", {}).items()
        for number, place in our_handlers(groups)
    ]
