"""Reads, writes and edits the YAML at the top of a Markdown file, with none of YAML's surprises.

An edit replaces only the text at which the parser found the key. A round-trip library would write all the rest again
too: ruamel.yaml turns the id 00e5 into 00e-1, and loses the comment below a key that is removed.
"""

import re
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import yaml

MAX_NESTING = 10

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_COMMENT = re.compile(r"([ \t]*)(#.*)")


def load(front: str) -> dict[str, Any]:
    """The keys that have a value, in lower case. Every scalar stays text: plain YAML reads the id 0123456 as 42798."""
    events = yaml.parse(_untabbed(front), _LOADER)
    fields = {}
    for event in events:
        if isinstance(event, yaml.MappingStartEvent):
            fields = _mapping(events, 1)
        elif isinstance(event, yaml.NodeEvent):
            raise _error("expected lines of `key: value`", event)
    return fields


def dump(fields: Mapping[str, object]) -> str:
    """One key to a line, with lists and mappings inline, so that a file's text begins on its first screen."""
    return yaml.dump(fields, Dumper=_Dumper, default_flow_style=True, sort_keys=False, width=110, allow_unicode=True)


def with_key(front: str, key: str, value: object) -> str:
    """The front matter, which `load` has accepted, with one key set, or removed if the value is None."""
    fields, entry = load(front), "" if value is None else dump({key: value})
    with suppress(yaml.YAMLError):
        others = {name: each for name, each in fields.items() if name != key}
        if load(edited := _edited(front, key, entry)) == others | load(entry):
            return edited
    # It has no line for each key, as when it is in braces, so it is laid out anew.
    return dump({name: each for name, each in (fields | {key: value}).items() if each is not None})


def _edited(front: str, key: str, entry: str) -> str:
    lines, spans = front.splitlines(keepends=True), _spans(front)
    top = _untabbed(lines[min(first for first, _ in spans.values())])
    entry = textwrap.indent(entry, top.removesuffix(top.lstrip(" ")))
    if key not in spans:
        return front + entry
    first, end = spans[key]
    if entry and end.column and (comment := _COMMENT.match(_untabbed(lines[end.line]), end.column)):
        entry = f"{entry.rstrip()}{comment[1] or ' '}{comment[2]}\n"
    return "".join([*lines[:first], entry, *lines[end.line + bool(end.column) :]])


def line_of(front: str, key: str) -> int:
    """The line of a key, counted from 0, or 0 if it is missing."""
    return _spans(front).get(key, (0, None))[0]


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def serialize(self, node: Any) -> None:
        node.flow_style = False  # of the outermost mapping only
        super().serialize(node)


def _untabbed(text: str) -> str:
    """The text laid out with spaces. YAML takes neither an editor's tabs nor a web page's no-break spaces for them."""
    text = re.sub(r"(?m)^[ \t\xa0]*(?:[\w-]+:\xa0+)?", lambda start: start[0].replace("\xa0", " "), text)
    return re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text)


def _spans(front: str) -> dict[str, tuple[int, Any]]:
    """By key: its line, and the parser's mark for the end of its value."""
    nodes: list[list[Any]] = []  # the events of each key and each value, in turn
    depth = 0
    for event in yaml.parse(_untabbed(front), _LOADER):
        if depth == 1 and isinstance(event, yaml.NodeEvent):
            nodes.append([event])
        elif depth > 1 and _has_text(event):
            nodes[-1].append(event)
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
    pairs = zip(nodes[::2], nodes[1::2], strict=True)
    return {getattr(key, "value", "").lower(): (key.start_mark.line, value[-1].end_mark) for (key, *_), value in pairs}


def _has_text(event: Any) -> bool:
    """False for the end of an indented block, which the parser puts past the comments that follow it."""
    return isinstance(event, yaml.ScalarEvent) or bool(event.end_mark.index > event.start_mark.index)


def _value(event: yaml.Event, events: Iterator[yaml.Event], depth: int) -> Any:
    if isinstance(event, yaml.ScalarEvent):
        return None if not event.style and event.value in ("", "~", "null") else event.value
    if isinstance(event, yaml.AliasEvent) or depth >= MAX_NESTING:
        raise _error(f"aliases and nesting past {MAX_NESTING} levels are not allowed", event)
    if isinstance(event, yaml.MappingStartEvent):
        return _mapping(events, depth + 1)
    return [_value(item, events, depth + 1) for item in _until_end(events)]


def _mapping(events: Iterator[yaml.Event], depth: int) -> dict[str, Any]:
    fields = {}
    for key in _until_end(events):
        name = str(_value(key, events, depth)).lower()
        if name in fields:
            raise _error(f"the key {name} stands twice", key)
        fields[name] = _value(next(events), events, depth)
    return {name: value for name, value in fields.items() if value is not None}


def _until_end(events: Iterator[yaml.Event]) -> Iterator[yaml.Event]:
    while not isinstance(event := next(events), yaml.CollectionEndEvent):
        yield event


def _error(problem: str, event: Any) -> yaml.YAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
