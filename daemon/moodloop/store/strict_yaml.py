"""A front matter handler with none of YAML's surprises."""

import re
from collections.abc import Iterator
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

MAX_NESTING = 10

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class StrictYAML(YAMLHandler):
    def load(self, fm: str, **kwargs: object) -> dict[str, Any]:
        """Every scalar stays a string for pydantic to convert: plain YAML reads the id 0123456 as 42798.

        Keys are lower-cased, and those with no value are left out.
        """
        untabbed = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), fm)  # YAML forbids what editors indent with
        events = yaml.parse(untabbed, _LOADER)
        fields = {}
        for event in events:
            if isinstance(event, yaml.MappingStartEvent):
                fields = _mapping(events, 1)
            elif isinstance(event, yaml.NodeEvent):
                raise _error("expected lines of `key: value`", event)
        return fields

    def export(self, metadata: dict[str, object], **kwargs: object) -> str:
        options = {"default_flow_style": True, "sort_keys": False, "width": 110}
        return super().export(metadata, Dumper=_Dumper, **options)


class _Dumper(yaml.SafeDumper):
    """One key to a line, with lists and mappings inline, so that a file's text begins on its first screen."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def serialize(self, node: yaml.Node) -> None:
        assert isinstance(node, yaml.MappingNode)
        node.flow_style = False
        super().serialize(node)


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
