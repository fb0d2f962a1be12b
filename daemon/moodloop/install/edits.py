"""The kinds of change that install makes to a host's files, each with its inverse."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from moodloop.errors import MoodloopError
from moodloop.install import json_text
from moodloop.read.values import mapping
from moodloop.store.files import read_text
from moodloop_hook import wiring
from moodloop_hook.hosts import load_adapter

SIGNATURE = "Written by `moodloop install`"  # in every file that is wholly ours


@dataclass(frozen=True)
class InstallEdit:
    """A change to one file. `add` and `remove` map its text to the new text, and a missing file's is empty."""

    path: Path
    what: str
    add: Callable[[str], str]
    remove: Callable[[str], str]
    essential: bool = True  # whether the host sends no events without it


def own_file(path: Path, what: str, content: str, *, essential: bool) -> InstallEdit:
    """An edit that makes a file of our own. One that the person wrote under the same name is never touched."""

    def add(text: str) -> str:
        if not text or SIGNATURE in text:
            return content
        if essential:
            raise MoodloopError("moodloop needs this name, but the file is not its own; rename it")
        return text

    return InstallEdit(path, what, add, lambda text: "" if SIGNATURE in text else text, essential)


def allowing_trailing_commas(edit: InstallEdit) -> InstallEdit:
    """The edit, for a host that allows a comma after the last member. A text that needs no change keeps them."""

    def apply(change: Callable[[str], str], text: str) -> str:
        changed = change(plain := json_text.without_trailing_commas(text))
        return text if changed == plain else changed

    return replace(edit, add=partial(apply, edit.add), remove=partial(apply, edit.remove))


def command_files(templates: Path, folder: Path) -> list[InstallEdit]:
    """An edit for each file in `templates`, which copies it to `folder`."""
    return [
        own_file(folder / source.name, f"the /{source.stem} command", read_text(source), essential=False)
        for source in sorted(templates.iterdir())
    ]


def hooks_edit(path: Path, host: str, blocking: bool, *, comments: bool = False) -> InstallEdit:
    """An edit that puts the host's hooks into a JSON file of the person's, in which the host may allow `comments`."""
    what = "hooks (one runs before tool calls, since a rule blocks)" if blocking else "hooks"
    if not blocking and has_blocking_hook(path, host):
        what = "hooks (less one before tool calls, which no rule needs now)"
    return InstallEdit(path, what, lambda text: _add_hooks(text, host, blocking, comments), _remove_hooks)


def has_blocking_hook(path: Path, host: str) -> bool:
    events = mapping(read_settings(path).get("hooks")).items()
    return any(_is_blocking(host, event, groups[at]) for event, groups in events for at, _ in our_handlers(groups))


def read_settings(path: Path) -> dict[str, Any]:
    """The settings in a JSON file. Empty if it is missing or broken, which install and doctor report elsewhere."""
    try:
        return mapping(json_text.parse(json_text.without_trailing_commas(read_text(path))))
    except (MoodloopError, ValueError, RecursionError):
        return {}


def _add_hooks(text: str, host: str, blocking: bool, comments: bool) -> str:
    """The settings with our hooks appended, or updated where they stand: a host may trust a hook by its position."""
    text = text if text.strip() else "{}\n"
    parse_settings(text, comments=comments)
    wanted: dict[tuple[str, bool], Any] = {(event, False): group for event, group in wiring.hook_groups(host).items()}
    if blocking:
        wanted |= {(event, True): group for event, group in wiring.blocking_groups(host).items()}
    text = _remove_hooks(text, keeps=lambda event, group: (event, _is_blocking(host, event, group)) in wanted)
    for (event, is_blocking), group in wanted.items():
        groups = json_text.parse(text).get("hooks", {}).get(event, [])
        if not isinstance(groups, list):
            raise MoodloopError(f'"hooks"."{event}" must be a list')
        present = (at for at in our_handlers(groups) if _is_blocking(host, event, groups[at[0]]) == is_blocking)
        match next(present, None):
            case None:
                text = json_text.put(text, ("hooks", event, len(groups)), group)
            case number, _ if len(groups[number]["hooks"]) == 1:
                text = json_text.put(text, ("hooks", event, number), group)
            case number, place:
                text = json_text.put(text, ("hooks", event, number, "hooks", place), group["hooks"][0])
    return text


def _is_blocking(host: str, event: str, group: dict[str, Any]) -> bool:
    """Whether a group of ours is the one for denying calls. Its event may have another."""
    return (event, group.get("matcher")) == load_adapter(host).BLOCKING_EVENT


def _remove_hooks(text: str, keeps: Callable[[str, dict[str, Any]], bool] = lambda event, group: False) -> str:
    """Takes out our handlers, and each group or list that held nothing else."""
    if wiring.MARKER not in text:
        return text
    for event, groups in parse_settings(text).get("hooks", {}).items():
        for number, place in reversed([at for at in our_handlers(groups) if not keeps(event, groups[at[0]])]):
            hooks = json_text.parse(text)["hooks"]
            path: list[json_text.Key] = ["hooks", event, number, "hooks", place]
            for container, length in ((hooks[event][number]["hooks"], 3), (hooks[event], 2), (hooks, 1)):
                if len(container) > 1:
                    break
                path = path[:length]
            text = json_text.drop(text, path)
    return text


def our_handlers(groups: object) -> Iterator[tuple[int, int]]:
    """In one event's list: the number of each group that holds a handler of ours, and its place in that group."""
    for number, group in enumerate(groups if isinstance(groups, list) else ()):
        handlers = mapping(group).get("hooks")
        for place, handler in enumerate(handlers if isinstance(handlers, list) else ()):
            if f" -m {wiring.MARKER} " in str(mapping(handler).get("command")):
                yield number, place


def parse_settings(text: str, *, comments: bool = True) -> dict[str, Any]:
    """The settings in the text. Raises MoodloopError if hooks cannot be put into them."""
    try:
        settings = json_text.parse(text, comments=comments)
    except json.JSONDecodeError as error:
        has_comment = error.doc.startswith(("//", "/*"), error.pos)
        problem = "this host allows no comments" if has_comment else error.msg
        raise MoodloopError(f"line {error.lineno} is not valid JSON ({problem})") from error
    except RecursionError as error:
        raise MoodloopError("nested too deeply") from error
    if not isinstance(settings, dict):
        raise MoodloopError("the settings must be a JSON object")
    if not isinstance(settings.get("hooks", {}), dict):
        raise MoodloopError('"hooks" must be an object')
    return settings
