"""Which rules a host has read from the project's own files, so that the hook need not say them.

The host's own record of what it loaded decides. Where there is none yet, the files do, unless anything suggests that
the host may skip them: a rule said twice is better than a rule not said.
"""

import os

from moodloop_hook.events import Event
from moodloop_hook.project import checkout_of, lineage
from moodloop_hook.quick_json import Object

MARKER_START = "<!-- moodloop rule "

_EXPORT_TARGETS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".claude/rules/moodloop.md")
_LIMIT_BYTES = 1 << 20


def loaded_rules(rules: list[Object], event: Event) -> dict[str, str]:
    """The text, by id, of those that the model has from the host in their present wording, whoever exported them."""
    if not _may_hold_exports(event):
        return {}
    from moodloop_hook.exported import expected, recorded
    from moodloop_hook.exported.entries import live_items, wording

    record = recorded.instructions(event)
    if record is None or event.host == "claude-code":
        items = {item for text in expected.instructions(event) for item in live_items(text)}
    else:
        items = live_items(record)
    if record is not None and event.host == "claude-code":  # which takes the markers out, so the record only confirms
        shown = wording(record)
        items = {item for item in items if item in shown}
    return {rule["id"]: rule["text"] for rule in rules if wording(rule["text"]) in items}


def confirm(event: Event, memory: Object) -> None:
    """Once the host has a record, forget that the model was told what the record does not show."""
    from moodloop_hook.exported import recorded
    from moodloop_hook.exported.entries import wording

    if (record := recorded.instructions(event)) is None:
        return
    shown = wording(record)
    missing = [rule_id for rule_id, text in memory["loaded"].items() if wording(text) not in shown]
    for rule_id in missing:
        if memory.get("told", {}).get(rule_id) == memory["loaded"].pop(rule_id):
            del memory["told"][rule_id]
    memory["confirmed"] = not missing


def project_folders(cwd: str) -> list[str]:
    """This folder and those above it, as far as the top of its checkout."""
    folders, top = lineage(os.path.realpath(cwd)), checkout_of(cwd)
    return folders[: folders.index(top) + 1] if top else folders


def gemini_settings(folders: list[str]) -> list[str]:
    home = os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~")
    return [f"{folder}/.gemini/settings.json" for folder in (home, *folders)]


def read(path: str) -> str:
    """Empty for anything but a readable file of a sensible size."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > _LIMIT_BYTES:
            return ""
        with open(path, "rb") as file:
            return file.read().decode(errors="replace").removeprefix("\ufeff")
    except OSError:
        return ""


def _may_hold_exports(event: Event) -> bool:
    """A quick look, which spares every other project the rest."""
    folders = project_folders(event.cwd)
    for folder in folders:
        for name in _EXPORT_TARGETS:
            text = read(f"{folder}/{name}")
            imports = [word[1:] for word in text.split() if word[0] == "@"] if "@" in text else []
            if MARKER_START in text or any(MARKER_START in read(f"{folder}/{name}") for name in imports):
                return True
    return event.host == "gemini-cli" and any('"fileName"' in read(file) for file in gemini_settings(folders))
