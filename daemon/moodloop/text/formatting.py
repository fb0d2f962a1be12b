"""Keeps people's text as text, wherever it is shown."""

import os
import re

from moodloop_hook.project import USER_SCOPE

# Controls, zero-width and bidirectional marks, fillers, lone surrogates and Unicode tags. The two joiners and
# the emoji selector are left out, because ordinary emoji and several scripts need them.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b\u200e\u200f"
    "\u2028-\u202e\u2060-\u206f\u2800\u3164\ud800-\udfff\ufe00-\ufe0d\ufeff\uffa0\ufff9-\ufffb"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
    "|(?<=[\u200c\u200d])[\u200c\u200d]"
    "|(?<![^\x00-\x7f])[\u200c\u200d\ufe0e\ufe0f](?!\u20e3)"
)
_ANSI = re.compile(r"\x1b\[[0-?]{0,40}[ -/]{0,4}[@-~]|\x1b\][^\x07\x1b]{0,500}(?:\x07|\x1b\\)")
_CODE_SPAN_OR_MARKUP = re.compile(r"(`[^`]+`)|([\\`*\[\]<>|~]|&(?=#?\w+;)|(?<!\w)_|_(?!\w)|^[#+-])")


def hidden_characters(text: str) -> list[str]:
    """The code points, such as "U+202E", that a reader of `text` would not see."""
    return sorted({f"U+{ord(character):04X}" for character in _HIDDEN.findall(text)})


def visible(text: str) -> str:
    """The text with every hidden character spelt out, which is safe for a terminal."""
    return _HIDDEN.sub(lambda match: f"<U+{ord(match[0]):04X}>", text)


def one_line(text: str, limit: int | None = None) -> str:
    """A single line with nothing hidden in it, cut to `limit` characters."""
    line = " ".join(_HIDDEN.sub("", " ".join(_ANSI.sub("", text).split())).split())
    if limit is None or len(line) <= limit:
        return line
    return line[: limit - 1].rstrip() + "…"


def short_id(identifier: str) -> str:
    """The start of a session's or a turn's id that tells it from others. A version 7 UUID begins with the time."""
    if not re.fullmatch(r"[0-9a-f-]{16,}", identifier, re.I):
        return one_line(identifier, 48)
    return identifier[:13] if identifier[13:15] == "-7" else identifier[:8]


def markdown_text(text: str) -> str:
    """One line that Markdown renders as it was typed. Code spans stay code."""
    line = one_line(text)
    if "``" in line:  # runs of backticks pair up in ways that could expose the markup between them
        return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", line)
    line = _CODE_SPAN_OR_MARKUP.sub(lambda match: match[1] or "\\" + match[2], line)
    return re.sub(r"^(\d+)([.)])(?!\S)", r"\1\\\2", line)  # or it would begin a numbered list


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def per_hundred(part: float, whole: float) -> str:
    """A rate with no more digits than mean something, and never "0" for one that is not."""
    rate = 100 * part / whole if whole else 0
    return f"{rate:.0f}" if rate >= 9.95 or not rate else f"{rate:.1f}" if rate >= 0.1 else f"{rate:.1g}"


def scope_name(scope: str) -> str:
    return "every project" if scope == USER_SCOPE else os.path.basename(scope) or scope


def slug(text: str, limit: int = 40) -> str:
    """A few words of `text` that are safe in a file name on every system."""
    words = "-".join(re.findall(r"[a-z0-9]+", text.lower().replace("'", "")))
    return (words if len(words) <= limit else words[: limit + 1].rpartition("-")[0]) or "rule"


def tokens(text: str) -> int:
    """A rough size in model tokens: four bytes each."""
    return -(-len(text.encode(errors="replace")) // 4)
