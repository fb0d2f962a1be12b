"""OpenCode: a plugin for its server, which it finds for itself, and one for its terminal, which must be listed."""

import json
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.hosts.opencode import HOST
from moodloop.hosts.opencode.instructions import project_name
from moodloop.install import json_text
from moodloop.install.edits import InstallEdit, allowing_trailing_commas, own_file, parse_settings
from moodloop_hook.wiring import hook_command

NEXT_STEP = "start OpenCode, or restart it."
AFTER_NEW_HOOK = ""  # the plugin finds out for itself whether a rule blocks

_TERMINAL_PLUGIN = "./moodloop-tui.js"


def edits(blocking: bool = False) -> list[InstallEdit]:
    folder = HOST.folder()
    # It reads this as well as tui.json, and making that one would keep it from moving older settings there.
    entry = InstallEdit(folder / "tui.jsonc", "an entry that loads them", _add_entry, _remove_entry, essential=False)
    return [
        own_file(folder / "plugins/moodloop.js", "the plugin", _loader("server", "extension.mjs"), essential=True),
        own_file(folder / _TERMINAL_PLUGIN, "the footer and /mood", _loader("tui", "terminal.mjs"), essential=False),
        allowing_trailing_commas(entry),
    ]


def obstacles() -> list[tuple[str, str]]:
    return []  # it loads the person's plugins with no step of trust


def rule_file(project: Path) -> Path:
    """The instruction file that is there already, since a new AGENTS.md would hide any other."""
    return project / project_name(project)


def _loader(kind: str, file: str) -> str:
    template = Path(__file__).with_name("loader.js").read_text("utf-8")
    template = template.replace("PLUGIN_KIND", kind).replace("PLUGIN_FILE", file)
    return template.replace('"HOOK_COMMAND"', json.dumps(hook_command(HOST.name)))


def _add_entry(text: str) -> str:
    listed = _plugins(text := text if text.strip() else "{}\n")
    return text if _TERMINAL_PLUGIN in listed else json_text.put(text, ("plugin", len(listed)), _TERMINAL_PLUGIN)


def _remove_entry(text: str) -> str:
    if _TERMINAL_PLUGIN not in text or _TERMINAL_PLUGIN not in (listed := _plugins(text)):
        return text
    return json_text.drop(text, ("plugin", listed.index(_TERMINAL_PLUGIN)) if listed[1:] else ("plugin",))


def _plugins(text: str) -> list[object]:
    if not isinstance(listed := parse_settings(text).get("plugin", []), list):
        raise MoodloopError('"plugin" must be a list')
    return listed
