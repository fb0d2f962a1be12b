"""Decides which files can be scored, and scores whole ones."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from moodloop.errors import MoodloopError
from moodloop.quality.checks import SizedViolation, find_violations, score
from moodloop.quality.languages import LANGUAGES
from moodloop.quality.syntax import Code, ProgrammingLanguage, TooDeepError, first_line, last_line
from moodloop.store.config import QualitySettings
from moodloop.text.decoding import decode
from moodloop_hook.checks import is_test_file

MAX_SOURCE_BYTES = 500 * 1024

_HUGE = f"larger than {MAX_SOURCE_BYTES // 1024} KB"
_MINIFIED_LINE = 500  # the mean length of a line
_TOLERATED_ERRORS = 0.02  # of a file's lines: a grammar lags behind its language
_GENERATED_NAME = re.compile(r"(?:\.(?:min|bundle|pb|gen|generated)|_pb2(?:_grpc)?|_generated)\.\w+$|/__generated__/")
_GENERATED_NOTICE = re.compile(
    r"""(?imx) ^[ \t]* (?:\#|//|/?\*|"{3}) .{0,120}?
    (?: @generated | do\ not\ edit | (?:auto-?|automatically\ )generated\ (?:by|from|file|code)
      | (?:file|code)\ (?:is\ |was\ )?(?:auto-?|automatically\ )generated | file\ (?:is|was)\ generated )
    | ^(?:\#|//|/\*+)\ *(?:auto-?generated|generated\ (?:by|from))\b"""
)


@dataclass(frozen=True)
class FileScore:
    score: float | None = None
    violations: tuple[SizedViolation, ...] = ()
    skipped: str | None = None  # the reason


def language_of(path: str) -> ProgrammingLanguage | None:
    return LANGUAGES.get(os.path.splitext(path)[1].lower())


def reason_to_skip(path: str, text: str) -> str | None:
    if len(text) > MAX_SOURCE_BYTES:
        return _HUGE
    if "\0" in text:
        return "binary"
    if _GENERATED_NAME.search(path) or _has_notice(text[:1500]):
        return "generated"
    if len(text) > _MINIFIED_LINE * (text.count("\n") + 4):
        return "minified"
    return None


def is_readable(code: Code) -> bool:
    """Whether so little of a whole file fails to parse that the rest can be trusted."""
    broken, pending = 0, [code.root]
    while pending:
        node = pending.pop()
        damaged = [child for child in node.children if child.has_error] if node.has_error else []
        if node.is_error or (node.has_error and not damaged):
            broken += last_line(node) - first_line(node) + 1
        else:
            pending += damaged
    return broken <= _TOLERATED_ERRORS * last_line(code.root)


def score_text(path: str, text: str, settings: QualitySettings) -> FileScore:
    language = language_of(path)
    if not language:
        return FileScore(skipped="unknown language")
    if reason := reason_to_skip(path, text):
        return FileScore(skipped=reason)
    if not text.strip():
        return FileScore(skipped="empty")
    try:
        code = Code(text, language, is_test_file(path))
        if not is_readable(code):
            return FileScore(skipped=f"does not parse as {language.name}")
        violations = find_violations(code, settings)
    except TooDeepError:
        return FileScore(skipped="nested too deeply to read")
    return FileScore(score(violations), tuple(violations))


def score_file(path: Path, settings: QualitySettings) -> FileScore:
    try:
        if path.is_dir():
            raise MoodloopError(f"{path}: is a folder; name the files in it")
        if path.exists() and not path.is_file():
            return FileScore(skipped="not a regular file")
        with path.open("rb") as file:
            return score_stream(file, str(path), settings)
    except OSError as error:
        raise MoodloopError(f"{path}: {error.strerror}") from error


def score_stream(stream: BinaryIO, path: str | None, settings: QualitySettings) -> FileScore:
    """The score of a stream's text. With no path to go by, the language is the first in which the text parses."""
    data = stream.read(MAX_SOURCE_BYTES + 1)
    if len(data) > MAX_SOURCE_BYTES:
        return FileScore(skipped=_HUGE)
    try:
        text = decode(data)
    except UnicodeDecodeError:  # an older encoding changes only strings and comments; binary data still holds NUL
        text = data.decode("latin-1").replace("\r\n", "\n")
    if path is not None:
        return score_text(path, text, settings)
    attempts = (score_text(f"input{suffix}", text, settings) for suffix in LANGUAGES)
    return next((attempt for attempt in attempts if not attempt.skipped), FileScore(skipped="unknown language"))


def _has_notice(head: str) -> bool:
    lowered = head.lower()
    return ("generated" in lowered or "not edit" in lowered) and bool(_GENERATED_NOTICE.search(head))
