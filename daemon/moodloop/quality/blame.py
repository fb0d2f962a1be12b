"""Finds the violations that an edit added."""

import re
from collections import Counter
from dataclasses import replace
from textwrap import dedent

from moodloop.quality.changes import changed_lines, touched_statements
from moodloop.quality.checks import Hit, find_hits
from moodloop.quality.sources import is_readable
from moodloop.quality.syntax import Code, Language
from moodloop.store.config import QualitySettings

_LEADING_COMMENTS = re.compile(r"\s*(?:(?://|#(?!\[)|/?\*).*\s*)*")


class Blame:
    """Follows one file through a turn's edits. A result of None means that the texts at hand cannot tell."""

    def __init__(self, language: Language, in_tests: bool, settings: QualitySettings) -> None:
        self._language = language
        self._in_tests = in_tests
        self._settings = settings
        self._latest: tuple[Code, list[Hit]] | None = None  # the next edit starts from here, so it is worth keeping

    def in_file(self, before: str | None, after: str) -> list[Hit] | None:
        """`before` is None for a file that existed, with unknown content."""
        if before and self._plainly_adds_nothing(before, after):
            return []
        old, earlier = self._latest or (None, [])
        new = self._parse(after, like=old)
        if not is_readable(new):
            return None
        hits = find_hits(new, self._settings)
        self._latest = new, hits
        if not hits or before == "":
            return hits
        if before is None:
            return None
        if not old or old.text != before:
            if not is_readable(old := self._parse(before, like=new)):
                return None
            earlier = find_hits(old, self._settings)
        return _added(old, earlier, new, hits)

    def in_fragment(self, before: str, after: str) -> list[Hit] | None:
        """Lines count from the start of the fragment."""
        if not (new := self._framed(after)):
            return None
        if not (hits := find_hits(new, self._settings)):
            return []
        if not (old := self._framed(before)):
            return None
        return [
            replace(hit, line=max(hit.line - 1, 1)) for hit in _added(old, find_hits(old, self._settings), new, hits)
        ]

    def _plainly_adds_nothing(self, before: str, after: str) -> bool:
        """Clears most edits by parsing only the statements that they touch. Blame takes the whole file."""
        old_part, new_part = touched_statements(before, after)
        if len(new_part) > len(after) / 2:
            return False  # little to gain
        new = self._parse(new_part)
        if new.root.has_error:
            return False
        old = self._parse(old_part, like=new)
        if _declarations(new) > _declarations(old):
            return False  # only the whole file shows whether there are too many now
        hits = find_hits(new, self._settings)
        return not hits or not _added(old, find_hits(old, self._settings), new, hits)

    def _framed(self, fragment: str) -> Code | None:
        """The fragment, from line 2 on, in a frame that makes it parse."""
        body = dedent(fragment) if self._language.indented else fragment
        beginning = _LEADING_COMMENTS.sub("", body, count=1)[:300]
        frames = [frame[1:] for frame in self._language.frames if re.match(frame[0], beginning)]
        for opening, closing in frames:
            text = f"{opening}\n{body}\n{closing}\n"
            # Counting braces is far cheaper than the parser's attempts to recover.
            if text.count("{") == text.count("}") and not (code := self._parse(text)).root.has_error:
                return code
        return None

    def _parse(self, text: str, like: Code | None = None) -> Code:
        return Code(text, self._language, self._in_tests, like)


def _added(old: Code, earlier: list[Hit], new: Code, hits: list[Hit]) -> list[Hit]:
    """As many hits of each check as it has gained, so that moving or renaming a fault is not adding one."""
    gained = Counter(hit.check for hit in hits) - Counter(hit.check for hit in earlier)
    if not gained:
        return []
    old_lines, new_lines = old.text.split("\n"), new.text.split("\n")
    known = {(hit.check, old_lines[hit.line - 1].strip()) for hit in earlier}
    changed = changed_lines(old.data, new.data)

    def familiarity(hit: Hit) -> tuple[bool, bool]:
        return (hit.check, new_lines[hit.line - 1].strip()) in known, hit.line not in changed

    added = []
    for hit in sorted(hits, key=familiarity):
        if gained[hit.check]:
            gained[hit.check] -= 1
            added.append(hit)
    return sorted(added, key=lambda hit: hit.line)


def _declarations(code: Code) -> int:
    return len(code.free_functions) + len(code.all("method"))
