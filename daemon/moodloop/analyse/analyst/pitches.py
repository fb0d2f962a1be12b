"""The analyst's answer, and the checks that stand between it and the queue."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, StringConstraints

from moodloop.analyse.analyst.dossier import PATTERN_PREFIX, Dossier, material_of, turns_behind
from moodloop.analyse.analyst.wording import flaw_in, is_copied
from moodloop.analyse.drafts import Draft
from moodloop.analyse.thresholds import enough, sessions_of
from moodloop.base.config import Config, Thresholds
from moodloop.base.redact import clip
from moodloop.base.text import markdown_text, slug
from moodloop.model.request import Request, compose_request, prompt_file
from moodloop.store.documents import AnyCase
from moodloop.store.records import Instruction, Quality, Rating, Reading, Signal, signal_id
from moodloop.store.signals import Store
from moodloop_hook.project import USER_SCOPE

MAX_PITCHES = 5

_SEVERITY = {"high": 0.8, "medium": 0.5, "low": 0.3}
_COMMAND_OR_FILE = re.compile(r"`|\w/\w|\w\w\.[a-z]{2,5}\b")

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Pitch(BaseModel):
    signals: list[str]
    name: Text
    title: Text
    what: Text
    rule: Text
    why: Text
    severity: Annotated[Literal["high", "medium", "low"], AnyCase]


class Pitches(BaseModel):
    proposals: list[Pitch]


class _RefusedError(Exception):
    pass


def analyst_request(dossier: Dossier, store: Store, config: Config) -> Request:
    return compose_request(prompt_file("analyst"), material_of(dossier, store, config), Pitches, MAX_PITCHES)


def vet(pitches: Pitches, citable: Mapping[str, Signal], store: Store, config: Config) -> tuple[list[Draft], list[str]]:
    """The drafts, and a line for each pitch that was refused. The lines quote nothing, since they are logged."""
    drafts: dict[tuple[str, str], Draft] = {}
    refusals = []
    for pitch in pitches.proposals[:MAX_PITCHES]:
        try:
            draft = _draft(pitch, citable, config.proposals)
            if is_copied(draft.rule, turns_behind(draft.evidence, store, config)):
                raise _RefusedError("its rule copies a tool's output or pasted text")
        except _RefusedError as reason:
            refusals.append(f"a proposal of the analyst's was dropped: {reason}")
        else:
            drafts.setdefault((draft.pattern, draft.scope), draft)
    return list(drafts.values()), refusals


def recurs(evidence: Sequence[Signal], thresholds: Thresholds) -> bool:
    """By the same measure as every other proposal. Praise is no fault, and does not count."""
    return enough([signal for signal in evidence if not isinstance(signal, Rating) or signal.is_complaint], thresholds)


def _draft(pitch: Pitch, citable: Mapping[str, Signal], thresholds: Thresholds) -> Draft:
    if flaw := flaw_in(pitch.rule):
        raise _RefusedError(flaw)
    if not citable.keys() >= set(pitch.signals):
        raise _RefusedError("it cites a signal that does not exist")
    cited = sorted((citable[key] for key in set(pitch.signals)), key=lambda signal: (signal.timestamp, signal.id))
    scope, evidence = _scope(pitch.rule, cited)
    if not recurs(evidence, thresholds):
        raise _RefusedError("what it cites does not recur often enough")
    return Draft(
        pattern=PATTERN_PREFIX + (slug(pitch.name) if pitch.name.isascii() else signal_id(pitch.name)),
        scope=scope,
        title=clip(pitch.title, 80),
        rule=pitch.rule,
        what=markdown_text(clip(pitch.what, 600)),
        why=f"{markdown_text(clip(pitch.why, 600))}\n\nA model worded this proposal.",
        category=Counter(map(_category, evidence)).most_common(1)[0][0],
        basis="said" if any(isinstance(signal, Rating | Instruction) for signal in evidence) else "observed",
        evidence=evidence,
        severity=_SEVERITY[pitch.severity],
    )


def _scope(rule: str, cited: list[Signal]) -> tuple[str, list[Signal]]:
    """Evidence from several projects makes a rule for all of them, unless it names a command or a file."""
    by_project = defaultdict(list)
    for signal in cited:
        by_project[signal.project].append(signal)
    if len(by_project) == 1 or (by_project and _COMMAND_OR_FILE.search(rule)):
        return max(by_project.items(), key=lambda item: len(sessions_of(item[1])))
    return USER_SCOPE, cited


def _category(signal: Signal) -> str:
    if isinstance(signal, Rating):
        return signal.cause or "other"
    if isinstance(signal, Reading):
        return signal.findings[0] if signal.findings else "paradox"
    return "code_quality" if isinstance(signal, Quality) else "preference"
