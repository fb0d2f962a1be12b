"""Scores a turn's writes and edits from what its transcript holds. Today's files are never opened.

An edit is blamed only for the violations that it gains. To move or rename one costs nothing, and neither does taking
one out and adding another of its kind. Where only a fragment is known, lines count from its top, and it cannot show
that the function or class around it has outgrown a limit.
"""

import re
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from textwrap import dedent

from moodloop.quality.checks import SizedViolation, find_violations, score
from moodloop.quality.files import is_readable, language_of, reason_to_skip
from moodloop.quality.syntax import Code, ProgrammingLanguage, TooDeepError, shared_ends
from moodloop.read.turns import Step, Turn
from moodloop.store.config import QualitySettings
from moodloop.store.records import Quality, Violation, quality_id
from moodloop.text.redact import redacted_excerpt
from moodloop_hook.checks import is_test_file

_LEADING_COMMENTS = re.compile(r"\s*(?:(?://|#(?!\[)|/?\*).*\s*)*")
_TOP_LEVEL = re.compile(r"\n\n(?=[\w@#/])")


def quality_of(turn: Turn, project: str, settings: QualitySettings) -> list[Quality]:
    """A score for each write or edit of source in the turn, counting only the violations that it added."""
    if not settings.enabled:
        return []
    signals = []
    texts: dict[str, str | None] = {}  # what the turn has shown of each file; None if only that it exists
    finders: dict[str, _AddedViolations] = {}
    for index, step in enumerate(turn.steps):
        if step.tool == "read" and step.ok:
            texts.setdefault(step.path, None)
        if step.tool not in ("write", "edit") or not step.ok or not step.happened:
            continue
        if not (language := language_of(step.path)):
            continue
        before, after = _versions(step, texts.get(step.path, ""))
        texts[step.path] = after
        file = _short_path(step.path, project, turn.cwd)
        if not (step.old or step.new) or reason_to_skip(f"/{file}", after or step.new):
            continue
        finder = finders.setdefault(step.path, _AddedViolations(language, is_test_file(file), settings))
        try:
            added = finder.in_fragment(_lf(step.old), _lf(step.new)) if after is None else finder.in_file(before, after)
        except TooDeepError:
            added = None
        signals.append(
            Quality(
                id=quality_id(turn.host, turn.id, index),
                timestamp=turn.timestamp,
                host=turn.host,
                session_id=turn.session_id,
                turn_id=turn.id,
                project=project,
                file=_storable(file),
                language=language.name,
                score=None if added is None else score(added),
                violations=tuple(Violation(violation.check, violation.line) for violation in added or ()),
            )
        )
    return signals


class _AddedViolations:
    """Finds the violations that each edit of one file added. None means that the texts at hand cannot tell."""

    def __init__(self, language: ProgrammingLanguage, in_tests: bool, settings: QualitySettings) -> None:
        self._language = language
        self._in_tests = in_tests
        self._settings = settings
        self._latest: tuple[Code, list[SizedViolation]] | None = None  # kept, since the next edit starts from it

    def in_file(self, before: str | None, after: str) -> list[SizedViolation] | None:
        """Those added between two whole versions. `before` is None for a file that existed, with unknown content."""
        if before and self._plainly_adds_nothing(before, after):
            return []
        old, earlier = self._latest or (None, [])
        new = self._parse(after, like=old)
        if not is_readable(new):
            return None
        violations = find_violations(new, self._settings)
        self._latest = new, violations
        if not violations or before == "":
            return violations
        if before is None:
            return None
        if not old or old.text != before:
            if not is_readable(old := self._parse(before, like=new)):
                return None
            earlier = find_violations(old, self._settings)
        return _added(old, earlier, new, violations)

    def in_fragment(self, before: str, after: str) -> list[SizedViolation] | None:
        """Those added by replacing one fragment with another. Lines count from the start of the fragment."""
        if not (new := self._framed(after)):
            return None
        if not (violations := find_violations(new, self._settings)):
            return []
        if not (old := self._framed(before)):
            return None
        added = _added(old, find_violations(old, self._settings), new, violations)
        return [replace(violation, line=max(violation.line - 1, 1)) for violation in added]

    def _plainly_adds_nothing(self, before: str, after: str) -> bool:
        """Whether the touched statements alone show that nothing was added, which saves parsing the whole file."""
        old_part, new_part = _touched_statements(before, after)
        if len(new_part) > len(after) / 2:
            return False  # little to gain
        new = self._parse(new_part)
        if new.root.has_error:
            return False
        old = self._parse(old_part, like=new)
        if _declarations(new) > _declarations(old):
            return False  # only the whole file shows whether there are too many now
        violations = find_violations(new, self._settings)
        return not violations or not _added(old, find_violations(old, self._settings), new, violations)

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


def _added(
    old: Code, earlier: list[SizedViolation], new: Code, violations: list[SizedViolation]
) -> list[SizedViolation]:
    """As many violations of each check as the code has gained, so that moving or renaming one is not adding it."""
    gained = Counter(violation.check for violation in violations) - Counter(violation.check for violation in earlier)
    if not gained:
        return []
    old_lines, new_lines = old.text.split("\n"), new.text.split("\n")
    unchanged = {(violation.check, old_lines[violation.line - 1].strip()) for violation in earlier}
    changed = _changed_lines(old.data, new.data)

    def familiarity(violation: SizedViolation) -> tuple[bool, bool]:
        return (violation.check, new_lines[violation.line - 1].strip()) in unchanged, violation.line not in changed

    added = []
    for violation in sorted(violations, key=familiarity):
        if gained[violation.check]:
            gained[violation.check] -= 1
            added.append(violation)
    return sorted(added, key=lambda violation: violation.line)


def _declarations(code: Code) -> int:
    return len(code.free_functions) + len(code.all("method"))


def _touched_statements(before: str, after: str) -> tuple[str, str]:
    """Each version, cut to the top-level statements that differ. Layout alone decides where one begins."""
    head, tail = shared_ends(before, after)
    start = max(after.rfind("\n\n", 0, head), 0)
    while start and not _TOP_LEVEL.match(after, start, head):
        start = max(after.rfind("\n\n", 0, start), 0)
    boundary = _TOP_LEVEL.search(after, len(after) - tail)
    rest = len(after) - boundary.start() - 1 if boundary else 0
    return before[start : len(before) - rest], after[start : len(after) - rest]


def _changed_lines(before: bytes, after: bytes) -> range:
    """The numbers of the lines of `after`, from the first that differs to the last."""
    head, tail = shared_ends(before, after)
    return range(after.count(b"\n", 0, head) + 1, after.count(b"\n", 0, len(after) - tail) + 2)


def _versions(step: Step, seen: str | None) -> tuple[str | None, str | None]:
    """The whole file before and after a step, as far as they are known."""
    original = None if step.original is None else _lf(step.original)
    old, new = _lf(step.old), _lf(step.new)
    if step.tool == "write":
        return seen if original is None else original, new
    if original == old == "":  # an edit that creates the file
        return "", new
    if old and original and old in original:  # had it been there twice, only "replace all" could have succeeded
        return original, original.replace(old, new)
    if old and seen and seen.count(old) == 1:
        return seen, seen.replace(old, new)
    return None, None


@lru_cache(maxsize=1024)
def _storable(path: str) -> str:
    return redacted_excerpt(path, 300)


def _lf(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def _short_path(path: str, *roots: str) -> str:
    return next((path[len(root) + 1 :] for root in roots if root and path.startswith(f"{root}/")), path)
