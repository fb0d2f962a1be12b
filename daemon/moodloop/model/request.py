"""Composes what is put to a model, whichever backend carries it."""

import json
import re
from typing import Any

from pydantic import BaseModel

from moodloop.backends.contract import Request
from moodloop.resources import bundled
from moodloop.store.files import read_text
from moodloop.text.redact import redact

# The part of JSON Schema that every provider's strict mode accepts. Our own validation covers the rest.
_PORTABLE_KEYWORDS = ("type", "enum", "description")


def compose_request(instructions: str, material: dict[str, object], shape: type[BaseModel], most: int = 0) -> Request:
    """A redacted request for an answer in `shape`, whose lists hold at most `most` items. All are made here."""
    full = shape.model_json_schema()
    schema = _portable(full, full.get("$defs", {}))
    for listing in schema["properties"].values() if most else ():
        listing["maxItems"] = most  # a small model may otherwise repeat itself until the deadline
    closing = f"Answer with one JSON object that fits this schema, and nothing else:\n{json.dumps(schema)}"
    data = _by_lines(material).encode(errors="replace").decode()
    return Request(f"{redact(instructions).strip()}\n\n{closing}", data, schema)


def prompt_file(name: str) -> str:
    """A bundled prompt, in which a line such as `[include](NAME.md)` gives way to that prompt."""
    text = read_text(bundled(f"proposals/prompts/{name}.md")).strip()
    return re.sub(r"(?m)^\[include\]\((\w+)\.md\)$", lambda link: prompt_file(link[1]), text)


def _by_lines(material: dict[str, object]) -> str:
    """JSON with each item of a list on a line of its own, for the person who reads what is sent."""

    def text(value: object) -> str:
        return json.dumps(_redacted(value), ensure_ascii=False, separators=(",", ":"))

    def lines(value: object) -> str:
        return "[\n" + ",\n".join(map(text, value)) + "\n]" if isinstance(value, list) and value else text(value)

    return "{" + ",\n".join(f"{text(key)}:{lines(value)}" for key, value in material.items()) + "}"


def _redacted(value: object) -> object:
    if isinstance(value, dict):
        return {key: _redacted(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_redacted(item) for item in value]
    return redact(value) if isinstance(value, str) else value


def _portable(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in node:
        return _portable(definitions[node["$ref"].rpartition("/")[2]], definitions)
    schema = {keyword: node[keyword] for keyword in _PORTABLE_KEYWORDS if keyword in node}
    if "anyOf" in node:
        schema["anyOf"] = [_portable(choice, definitions) for choice in node["anyOf"]]
    if "items" in node:
        schema["items"] = _portable(node["items"], definitions)
    if "properties" in node:
        properties = {name: _portable(field, definitions) for name, field in node["properties"].items()}
        schema |= {"properties": properties, "required": list(properties), "additionalProperties": False}
    return schema
