"""What OpenCode's own files say: where its sessions are, and which prompts came from a command's template."""

import os
from collections.abc import Iterator
from pathlib import Path

from moodloop.hosts import chosen_folder
from moodloop.hosts.instructions import json_setting
from moodloop.hosts.opencode import HOST
from moodloop.read.templates import SHORTEST_TEMPLATE, as_command, templates_in
from moodloop.read.values import mapping, string
from moodloop_hook.project import checkout_of

# How the template of /init begins.
_INIT = "Create or update `AGENTS.md` for this repository.\n\nThe goal is a compact instruction file"
_END_OF_SKILL = "(e.g., scripts/, references/) are relative to this base directory."


def databases() -> list[Path]:
    """The usual one, and that which the environment names. Their folder also holds whole checkouts."""
    folder = chosen_folder("XDG_DATA_HOME", "~/.local/share") / "opencode"
    return [folder / name for name in dict.fromkeys(["opencode.db", os.environ.get("OPENCODE_DB") or "opencode.db"])]


def own_folder() -> Path:
    return chosen_folder("OPENCODE_CONFIG_DIR", str(HOST.folder()))


def upwards(folder: Path) -> list[Path]:
    """The folder and those above it, as far as the top of its checkout."""
    top = checkout_of(str(folder)) or "/"
    return [each for each in (folder, *folder.parents) if each.is_relative_to(top)]


def settings(folders: list[Path], key: str) -> Iterator[object]:
    """The key's value, or None, in each of these folders' settings."""
    return (json_setting(folder / name, key) for folder in folders for name in ("opencode.json", "opencode.jsonc"))


def templates(cwd: str) -> dict[str, str]:
    """The templates of the person's and the project's commands, by name."""
    above = upwards(Path(cwd or "/"))
    folders = [HOST.folder(), own_folder(), *(folder / ".opencode" for folder in above)]
    found = templates_in(each for folder in folders for each in folder.glob("command*/**"))
    for commands in settings([*folders, *above], "command"):
        found |= {name: string(mapping(command).get("template")) for name, command in mapping(commands).items()}
    # Where a template has no gap, the arguments follow it.
    return {name: text if "$ARGUMENTS" in text or "$1" in text else f"{text}$ARGUMENTS" for name, text in found.items()}


def own_words(prompt: str, templates: dict[str, str]) -> str:
    """The prompt without any template or skill that it was made from."""
    # What a template's shell lines printed cannot be told from its arguments.
    openings = (text.partition("!`")[0].partition("$")[0] for text in templates.values() if "!`" in text)
    if prompt.startswith((_INIT, *(opening for opening in openings if len(opening) >= SHORTEST_TEMPLATE))):
        return ""
    return as_command(prompt.rpartition(_END_OF_SKILL)[2].strip(), templates)
