"""The mood tag with which the agent ends a reply."""

import json
import re

from moodloop.store.records import Mood

_STRING = r'"(?:(?!mood[>\]])[^"\\]|\\.){0,4000}+"'  # it stops at the next tag, which keeps the search linear
_OBJECT = rf"\{{(?:{_STRING}|[^{{}}]|\{{[^{{}}]{{0,80}}\}}){{0,300}}+\}}"
# Codex shows every HTML-like tag, so there the tag is a Markdown link definition.
_TAG = re.compile(rf"<mood>\s{{0,9}}({_OBJECT})\s{{0,9}}</mood>|\[mood\]: ?# ?\(({_OBJECT})\)")


def self_report(reply: str) -> Mood | None:
    """The mood in the last tag, if that is valid. Its `note`, and any other field, is dropped here."""
    tags = _own_tags(reply)
    if not tags:
        return None
    try:
        fields = json.loads(tags[-1][1] or tags[-1][2], strict=False)
    except (ValueError, RecursionError):
        return None
    values = [fields.get(axis[0], fields.get(axis)) for axis in Mood.__struct_fields__]
    if all(type(value) in (int, float) and 0 <= value <= 1 for value in values):
        return Mood(*map(float, values))
    return None


def strip_tag(reply: str) -> str:
    kept, position = [], 0
    for tag in _own_tags(reply):
        kept.append(reply[position : tag.start()])
        position = tag.end()
    return ("".join(kept) + reply[position:]).rstrip()


def _own_tags(reply: str) -> list[re.Match[str]]:
    """The reply's tags, less those that it only quotes: in a closed code block, or in backticks within a sentence."""
    if "mood" not in reply:
        return []
    tags, fences, position = [], 0, 0
    last_fence, end = reply.rfind("```"), len(reply.rstrip("` \n"))
    for tag in _TAG.finditer(reply):
        fences += reply.count("```", position, tag.start())
        position = tag.end()
        in_block = fences % 2 == 1 and tag.start() < last_fence
        in_sentence = reply[tag.start() - 1 : tag.start()] == "`" and tag.end() < end
        if not in_block and not in_sentence:
            tags.append(tag)
    return tags
