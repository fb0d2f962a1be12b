"""Turns a regular expression into the few plain texts that it stands for, where there are only a few."""

import re
from collections.abc import Iterator
from itertools import product
from re import _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple

GAP = "…"

_MOST_TEXTS = 6
_MOST_DRAFTS = 200
# While a text is built, these mark its start and its end, and enclose something that must not follow.
_START, _END, _UNLESS, _CLOSE = "\1", "\2", "\3", "\4"
_EXCEPTION = re.compile(f"{_UNLESS}([^{_CLOSE}]*){_CLOSE}")
_MAYBE_BLANK = "\6"
_BETWEEN = "\5"  # two such exceptions


class Spelling(NamedTuple):
    texts: list[str]
    exceptions: list[str]
    at_start: bool  # every text must come first
    at_end: bool  # and nothing may follow it


class _TooIntricateError(Exception):
    pass


def spell_out(pattern: str) -> Spelling | None:
    """What the pattern matches, with GAP for "anything", or None if a short list would not be true to it."""
    try:
        drafts = _sequence(_parser.parse(re.sub(r"(?<!\\)(\.[*+])\$$", r"\1", pattern)))
    except (_TooIntricateError, re.error, OverflowError, RecursionError):
        return None
    bare = [_EXCEPTION.sub("", draft) for draft in drafts]
    if any(re.search(f"{GAP} ?{_END}|{_START} (?!{GAP})", draft) for draft in bare):  # as in `[^|]*$` and `^\s+`
        return None
    open_ended = {_tidy(draft) for draft in bare if not draft.endswith(_END)}
    closed = {_tidy(draft) for draft in bare} - open_ended
    texts = _shortest([_tidy(draft) for draft in bare], open_ended)
    exceptions = list(dict.fromkeys(text for draft in drafts for text in _exceptions(draft)))
    if not all([*texts, *exceptions]) or 0 < len(closed.intersection(texts)) < len(texts) or {*texts} & {*exceptions}:
        return None
    at_start = all(draft.startswith(_START) for draft in bare)
    spelling = Spelling(_few(texts), _few(exceptions), at_start, closed.issuperset(texts))
    return spelling if max(len(spelling.texts), len(spelling.exceptions)) <= 2 * _MOST_TEXTS else None


def _few(texts: list[str]) -> list[str]:
    """The texts, or if they are many, with those that differ in one word as one: "npm/pnpm [run] test/lint"."""
    if len(texts) <= _MOST_TEXTS or any(sign in text for text in texts for sign in "/["):
        return texts
    rows = [tuple(text.split()) for text in texts]
    for at in reversed(range(max(map(len, rows)))):
        choices: dict[tuple[tuple[str, ...], tuple[str, ...]], list[str]] = {}
        for row in rows:
            choices.setdefault((row[:at], row[at + 1 :]), []).extend(row[at : at + 1] or [""])
        rows = [(*start, *filter(None, ["/".join(words)]), *end) for (start, end), words in choices.items()]
    for row in list(rows):
        for at in range(1, len(row) - 1):
            if (shorter := row[:at] + row[at + 1 :]) in rows and row in rows:
                rows[rows.index(shorter)] = (*row[:at], f"[{row[at]}]", *row[at + 1 :])
                rows.remove(row)
    return [" ".join(row) for row in rows]


def _exceptions(draft: str) -> Iterator[str]:
    for found in _EXCEPTION.finditer(draft):
        before, after = (_EXCEPTION.sub("", part) for part in (draft[: found.start()], draft[found.end() :]))
        for text in found[1].split(_BETWEEN):
            if text.endswith(_END) and f"{text[:-1]} " not in found[1]:
                text = f"{text} (alone)"
            # One that comes first, as in ^(?!.*--dry-run)git push, is about the whole of what follows.
            yield _tidy(after + text if not _tidy(before) and text.lstrip().startswith(GAP) else before + text)


def _shortest(texts: list[str], open_ended: set[str]) -> list[str]:
    """The texts without those that another one covers, as "git push" does "git push -f" and "a … b" does "a b"."""
    covered = {text.replace(f" {GAP} ", " ") for text in texts if f" {GAP} " in text}
    return [
        text
        for text in dict.fromkeys(texts)
        if text not in covered and not any(text.startswith(f"{other} ") for other in open_ended)
    ]


def _tidy(draft: str) -> str:
    text = re.sub(f"[{_START}{_END}]", "", draft)
    text = re.sub(rf"(?<=[\w|:,]){_MAYBE_BLANK}(?=[\w|-])", " ", text).replace(_MAYBE_BLANK, "")
    text = re.sub(f"(?: *{GAP})+ *", lambda gap: f" {GAP} " if " " in gap[0] else GAP, text)
    return " ".join(text.split()).removeprefix(f"{GAP} ").rstrip(f" {GAP}")


def _sequence(parts: Any) -> list[str]:
    drafts = [""]
    for kind, value in parts:
        drafts = [first + second for first, second in product(drafts, _part(str(kind), value))]
        if len(drafts) > _MOST_DRAFTS:
            raise _TooIntricateError
    return drafts


def _part(kind: str, value: Any) -> list[str]:
    match kind:
        case "LITERAL" if chr(value).isprintable():
            return [chr(value)]
        case "ANY":
            return ["."]  # a dot that nobody escaped
        case "AT":
            return [_START if "BEGINNING" in str(value) else _END if "END" in str(value) else ""]
        case "CATEGORY" if str(value) == "CATEGORY_SPACE":
            return [" "]
        case "IN":
            return [text for item in value for text in _part(str(item[0]), item[1])]
        case "BRANCH":
            return [text for branch in value[1] for text in _sequence(branch)]
        case "SUBPATTERN":
            return _sequence(value[-1])
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            return _repeated(*value)
        case "ASSERT" | "ASSERT_NOT":
            return _looked_at(kind == "ASSERT", *value)
    raise _TooIntricateError


def _repeated(least: int, most: int, parts: Any) -> list[str]:
    if least <= 1 and most == _parser.MAXREPEAT and len(parts) == 1 and _is_broad(*parts[0]):
        return [f" {GAP} " if _takes_blanks(*parts[0]) else GAP]
    once = _sequence(parts)
    if once == [" "]:
        return [" " if least else _MAYBE_BLANK]
    if not least and set(once) == {"'", '"'}:  # the text may be in quotes
        return [""]
    if most == 1 and not any(_is_broad(*part) for part in parts if len(parts) == 1):
        return [""] * (not least) + once
    if not least and all(GAP in text for text in once):  # any words, as in (\S+\s+)*
        return [f" {GAP} "]
    raise _TooIntricateError


def _looked_at(is_wanted: bool, direction: int, parts: Any) -> list[str]:
    if len(parts) == 1 and _is_broad(*parts[0]) and not is_wanted:
        return [_END if str(parts[0][0]) == "ANY" else ""]  # the edge of a word, as in (?![\w-])
    texts = _sequence(parts)
    if is_wanted and not any(map(_tidy, texts)):
        return texts
    if is_wanted or direction < 0 or any(_UNLESS in text for text in texts):
        raise _TooIntricateError
    return [f"{_UNLESS}{_BETWEEN.join(texts)}{_CLOSE}"]


def _is_broad(kind: object, value: Any) -> bool:
    """Whether it stands for any letter, at least."""
    signs = ("NEGATE", "CATEGORY_WORD", "CATEGORY_NOT_SPACE", "(97, 122)")
    if str(kind) == "NOT_LITERAL":
        return not chr(value).isalnum() and chr(value) != "-"
    return str(kind) == "ANY" or (str(kind) == "IN" and any(sign in str(value) for sign in signs))


def _takes_blanks(kind: object, value: Any) -> bool:
    if str(kind) == "IN":
        return ("NEGATE" in str(value)) != ("CATEGORY_SPACE" in str(value) or "(LITERAL, 32)" in str(value))
    return bool(value != ord(" "))
