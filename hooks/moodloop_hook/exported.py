"""Which rules a host reads from the project's own files. That differs from one branch and worktree to the next."""

import os

from moodloop_hook.events import Event
from moodloop_hook.project import checkout_of
from moodloop_hook.quick_json import Object

_LIMIT = 1 << 20


def marker(rule_id: str) -> str:
    return f"<!-- moodloop rule {rule_id} -->"


def words_of(entry: str) -> list[str]:
    """An entry apart from its layout, which a formatter may change."""
    return [word for word in entry.split() if word not in ("-", "*")]


def loaded_rules(rules: list[Object], event: Event) -> dict[str, str]:
    """The text, by id, of those that stand in the host's files in their present wording."""
    texts: dict[str, str] = {}
    loaded = {}
    for rule in rules:
        for name in rule["files"].get(event.host, ()):
            if name not in texts:
                texts[name] = _read(os.path.join(checkout_of(event.cwd) or rule["scope"], name))
            if words_of(_item(texts[name], rule["id"])) == rule["item"]:
                loaded[rule["id"]] = rule["text"]
    return loaded


def _item(text: str, rule_id: str) -> str:
    """The list item under a rule's marker, with its indented lines."""
    first, *rest = text.partition(marker(rule_id))[2].lstrip().split("\n")
    end = next((at for at, line in enumerate(rest) if line.strip() and not line.startswith("  ")), len(rest))
    return " ".join([first, *rest[:end]])


def _read(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return file.read(_LIMIT).decode(errors="replace")
    except OSError:
        return ""
