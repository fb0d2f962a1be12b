"""Scores a turn's writes and edits from what its transcript holds. Today's files are never opened."""

from functools import lru_cache

from moodloop.quality.blame import Blame
from moodloop.quality.checks import score
from moodloop.quality.sources import language_of, reason_to_skip
from moodloop.quality.syntax import TooDeepError
from moodloop.read.turns import Step, Turn
from moodloop.store.config import QualitySettings
from moodloop.store.records import Quality, Violation, signal_id
from moodloop.text.redact import redacted_excerpt
from moodloop_hook.checks import is_test_file


def quality_of(turn: Turn, project: str, settings: QualitySettings) -> list[Quality]:
    if not settings.enabled:
        return []
    signals = []
    files: dict[str, str | None] = {}  # what the turn has shown of each file; None if only that it exists
    blames: dict[str, Blame] = {}
    for index, step in enumerate(turn.steps):
        if step.tool == "read" and step.ok:
            files.setdefault(step.path, None)
        if step.tool not in ("write", "edit") or not step.ok or step.rejected:
            continue
        if not (language := language_of(step.path)):
            continue
        before, after = _versions(step, files.get(step.path, ""))
        files[step.path] = after
        file = _short_path(step.path, project, turn.cwd)
        if not (step.old or step.new) or reason_to_skip(f"/{file}", after or step.new):
            continue
        blame = blames.setdefault(step.path, Blame(language, is_test_file(file), settings))
        try:
            hits = blame.in_fragment(_lf(step.old), _lf(step.new)) if after is None else blame.in_file(before, after)
        except TooDeepError:
            hits = None
        signals.append(
            Quality(
                id=signal_id("quality", turn.host, turn.id, str(index)),
                timestamp=turn.timestamp,
                host=turn.host,
                session_id=turn.session_id,
                turn_id=turn.id,
                project=project,
                file=_storable(file),
                language=language.name,
                score=None if hits is None else score(hits),
                violations=tuple(Violation(hit.check, hit.line) for hit in hits or ()),
            )
        )
    return signals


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
