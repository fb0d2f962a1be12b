"""Which rules a host has read from the project's own files, so that the hook need not say them.

The host's own record of what it loaded decides. Where there is none yet, the files do, unless anything suggests that
the host may skip them: a rule said twice is better than a rule not said.
"""

import os

from moodloop_hook.events import HookEvent
from moodloop_hook.files import read_text
from moodloop_hook.hosts import load_adapter
from moodloop_hook.project import project_folders
from moodloop_hook.quick_json import Object
from moodloop_hook.trace import HookError

MARKER_START = "<!-- moodloop rule "

_IMPORT_DEPTH = 3


def loaded_rules(rules: list[Object], event: HookEvent) -> dict[str, str]:
    """The text, by id, of those that the model has from the host in their present wording, whoever exported them."""
    if not _may_hold_exports(event):
        return {}
    from moodloop_hook.exported.entries import live_items, wording

    record = _recorded(event)
    if record is not None and load_adapter(event.host).RECORDS_MARKERS:
        items = live_items(record)
    else:
        items = {item for text in _expected(event) for item in live_items(text)}
        if record is not None:  # with no markers in it, it can only confirm
            shown = wording(record)
            items = {item for item in items if item in shown}
    return {rule["id"]: rule["text"] for rule in rules if wording(rule["text"]) in items}


def confirm_loaded(event: HookEvent, memory: Object) -> None:
    """Makes a rule due again if it was left to the host, and the host's record shows that it was not read."""
    from moodloop_hook.exported.entries import wording

    if (record := _recorded(event)) is None:
        return
    shown = wording(record)
    missing = [rule_id for rule_id, text in memory["loaded"].items() if wording(text) not in shown]
    for rule_id in missing:
        if memory.get("told", {}).get(rule_id) == memory["loaded"].pop(rule_id):
            del memory["told"][rule_id]
    memory["confirmed"] = not missing


def _may_hold_exports(event: HookEvent) -> bool:
    """Whether a quick look finds a marker. It spares every other project the rest."""
    adapter, folders = load_adapter(event.host), project_folders(event.cwd)
    for folder in folders:
        for name in adapter.EXPORT_FILES:
            text = read_text(f"{folder}/{name}")
            imports = [word[1:] for word in text.split() if word[0] == "@"] if "@" in text else []
            if MARKER_START in text or any(MARKER_START in read_text(f"{folder}/{name}") for name in imports):
                return True
    return adapter.may_load_other_files(folders)


def _recorded(event: HookEvent) -> str | None:
    try:
        return load_adapter(event.host).recorded_instructions(event)
    except (OSError, ValueError):  # the transcript is missing or empty
        return None
    except (AttributeError, TypeError):  # a record of some other shape shows nothing
        return ""


def _expected(event: HookEvent) -> list[str]:
    if event.kind == "subagent" and not os.path.isfile(event.transcript):
        return []  # it may have what its parent read, before the files last changed
    try:
        return load_adapter(event.host).expected_instructions(event.cwd)
    except (HookError, OSError, ValueError):
        return []


def settings_text(files: list[str]) -> str:
    """These files, the names of the variables and the host's command line, as one text. HookError without the last.

    An adapter interprets no setting. It expects nothing if one that could change the outcome is so much as named.
    """
    from moodloop_hook.processes import client_process

    if not (words := client_process()[0]):
        raise HookError("the host's command line is unknown")
    return "\n".join([*map(read_text, files), *os.environ, " ".join(words)]).replace("\0", "")  # as in UTF-16


def files_in(folders: list[str], ending: str, part: str = "") -> list[str]:
    found = (f"{folder}/{name}" for folder in folders if os.path.isdir(folder) for name in os.listdir(folder))
    return [path for path in found if path.endswith(ending) and part in path]


def with_imports(path: str, within: str, depth: int = _IMPORT_DEPTH) -> list[str]:
    """The file's text and that of its plain `@name` imports, without any whose front matter ties it to some paths."""
    from moodloop_hook.exported.entries import parse

    text = read_text(path)
    is_beside = os.path.dirname(os.path.realpath(path)) == os.path.dirname(path)
    if not (is_beside or _is_inside(path, within)):  # a link is taken for an import
        return []
    if text.lstrip().startswith("---") and "paths" in text.lstrip()[3:].partition("\n---")[0]:
        return []
    lines = text.split("\n")
    plain = (lines[at] for at in parse(lines)[1] if "<" not in lines[at] and not lines[at].startswith(("    ", "\t")))
    names = {word[1:] for line in plain for word in "`".join(line.split("`")[::2]).split() if word[0] == "@"}
    files = [os.path.join(os.path.dirname(path), name) for name in names if depth and name.endswith(".md")]
    imported = (with_imports(file, within, depth - 1) for file in files if _is_inside(file, within))
    return [text, *(more for texts in imported for more in texts)]


def _is_inside(path: str, folder: str) -> bool:
    return os.path.realpath(path).startswith(f"{folder}/")
