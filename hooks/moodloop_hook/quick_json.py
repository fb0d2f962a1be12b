"""JSON through the standard library's own C code, without the `json` package around it.

That package imports `re` and `enum`, which makes a call two fifths slower (`benchmarks/hooks.py --shortcuts`).
"""

from _json import encode_basestring_ascii, make_encoder, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Object = dict[str, "Any"]


class _Options:
    strict = False
    object_hook = object_pairs_hook = None
    parse_int = int
    parse_float = parse_constant = float


def parse_object(data: bytes) -> Object | None:
    """The JSON object in the data, or None for anything else."""
    text = data.decode(errors="replace").lstrip("\ufeff \t\r\n")
    try:
        value, _ = make_scanner(_Options)(text, 0)  # type: ignore[arg-type]
    except (ValueError, StopIteration, RecursionError, SystemError):  # the last when it misses its exception class
        return None
    return value if isinstance(value, dict) else None


def read_object(path: str) -> Object:
    """The JSON object in a file, or an empty one if that is missing or damaged."""
    try:
        with open(path, "rb") as file:
            return parse_object(file.read()) or {}
    except OSError:
        return {}


def dumps(value: object) -> str:
    encode = make_encoder(None, str, encode_basestring_ascii, None, ":", ",", False, False, True)  # as `json` calls it
    return "".join(encode(value, 0))


def text_at(value: object, *keys: str) -> str:
    """The string under these nested keys, or "" if the payload has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""
