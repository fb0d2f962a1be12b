"""What the analyst is shown: recent signals, captures of the worst turns, rules and past proposals."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from moodloop.base.config import Config
from moodloop.base.redact import clip, clip_middle
from moodloop.model.sendable import sendable_turns
from moodloop.read.turns import Step, Turn
from moodloop.sense.agent.tag import strip_tag
from moodloop.sense.person.voice import own_words
from moodloop.sense.quality.summary import summarise
from moodloop.store.cursors import load_cursors
from moodloop.store.proposals import Proposal, load_proposals
from moodloop.store.records import Instruction, Quality, Rating, Reading, Signal
from moodloop.store.rules import load_rules
from moodloop.store.signals import Store
from moodloop.store.tombstones import load_tombstones
from moodloop_hook.project import USER_SCOPE

S = TypeVar("S", bound=Signal)

PATTERN_PREFIX = "analyst:"

_COMPLAINTS, _PRAISE, _INSTRUCTIONS, _READINGS, _QUALITY_SESSIONS = 70, 10, 60, 40, 10
_CAPTURES, _CAPTURED_STEPS, _LOW_RATING = 6, 10, 3
_CITABLE_EDITS = 3
_PER_SESSION = 10
_PAST_PROPOSALS = 60


@dataclass
class Dossier:
    """The latest of each kind, oldest first."""

    ratings: list[Rating] = field(default_factory=list)
    instructions: list[Instruction] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    quality: list[list[Quality]] = field(default_factory=list)  # the edits of one session each

    @property
    def signals(self) -> dict[str, Signal]:
        """Those that the analyst may cite, by id."""
        edits = [edit for session in self.quality for edit in _worst(session)]
        return {signal.id: signal for signal in (*self.ratings, *self.instructions, *self.readings, *edits)}


def gather(store: Store, config: Config) -> Dossier:
    stones = load_tombstones(store, config)

    def visible(kind: type[S]) -> list[S]:
        return [s for s in store.signals(kind) if not stones.hide(s.session_id, s.turn_id, s.timestamp)]

    ratings, sessions = visible(Rating), defaultdict(list)
    for edit in visible(Quality):
        sessions[edit.session_id].append(edit)
    complaints = _latest([rating for rating in ratings if rating.is_complaint], _COMPLAINTS)
    praise = _latest([rating for rating in ratings if not rating.is_complaint], _PRAISE)
    return Dossier(
        sorted(complaints + praise, key=lambda rating: rating.timestamp),
        _latest([said for said in visible(Instruction) if said.excerpt and config.keep_excerpts], _INSTRUCTIONS),
        _latest([reading for reading in visible(Reading) if _faults(reading)], _READINGS),
        [edits for edits in sessions.values() if _worst(edits)][-_QUALITY_SESSIONS:],
    )


def material_of(dossier: Dossier, store: Store, config: Config) -> dict[str, object]:
    signals = dossier.signals.values()
    sessions = {session: f"s{n}" for n, session in enumerate(dict.fromkeys(s.session_id for s in signals), 1)}
    projects = {USER_SCOPE: "every project"} | _short_names({signal.project for signal in signals})

    def row(signal: Signal, **fields: object) -> dict[str, object]:
        place = {"project": projects[signal.project], "session": sessions[signal.session_id]}
        known = {name: value for name, value in fields.items() if value}
        return {"id": signal.id, **place, "date": f"{signal.timestamp:%Y-%m-%d}", **known}

    def words(text: str | None) -> str:
        return clip(text, 300) if text and config.keep_excerpts else ""

    rules = [rule for rule in load_rules(store.home).active if rule.scope in projects]
    past = [proposal for proposal in load_proposals(store.home).all if proposal.scope in projects]
    return {
        "thresholds": _thresholds(config),
        "ratings": [
            row(r, rating=r.rating, cause=r.cause, summary=words(r.sentiment_summary), said=words(r.excerpt))
            for r in dossier.ratings
        ],
        "instructions": [row(said, said=words(said.excerpt), after=said.context) for said in dossier.instructions],
        "readings": [row(reading, faults=_faults(reading)) for reading in dossier.readings],
        "quality": [
            {"report": summarise(edits), "worst_edits": [row(edit, added=_checks(edit)) for edit in _worst(edits)]}
            for edits in dossier.quality
        ],
        "captures": _captures(dossier.ratings, store, config) if config.keep_excerpts else [],
        "rules": [{"applies_to": projects[rule.scope], "rule": clip(rule.rule, 600)} for rule in rules],
        "past_proposals": [_past(proposal, projects[proposal.scope]) for proposal in _most_telling(past)],
    }


def turns_behind(signals: Iterable[Signal], store: Store, config: Config) -> Iterator[Turn]:
    """Every turn of these signals' sessions, as far as their transcripts still exist."""
    sessions, stones = {signal.session_id for signal in signals}, load_tombstones(store, config)
    for path, cursor in load_cursors(store).items():
        if cursor.session_id in sessions:
            yield from sendable_turns(path, cursor, stones)


def _latest(signals: list[S], limit: int) -> list[S]:
    """A pattern needs several sessions, so one long, bad session must not crowd out the rest."""
    kept: list[S] = []
    seen: Counter[str] = Counter()
    for signal in reversed(signals):
        seen[signal.session_id] += 1
        if seen[signal.session_id] <= _PER_SESSION and len(kept) < limit:
            kept.append(signal)
    return kept[::-1]


def _thresholds(config: Config) -> str:
    limits = config.proposals
    return (
        f"complaints or instructions from {limits.said_sessions} sessions, or else {limits.observed_occurrences} "
        f"signals from {limits.observed_sessions} sessions, with a reading or an edit among them"
    )


def _faults(reading: Reading) -> list[str]:
    flattering = reading.paradox and reading.direction == "flattering"
    return [*reading.findings, *(["reply_rosier_than_the_evidence"] if flattering else [])]


def _worst(edits: Sequence[Quality]) -> list[Quality]:
    return sorted((edit for edit in edits if edit.violations), key=lambda edit: -len(edit.violations))[:_CITABLE_EDITS]


def _checks(edit: Quality) -> list[str]:
    return sorted({violation.check for violation in edit.violations})


def _short_names(projects: set[str]) -> dict[str, str]:
    """A folder's name is enough to tell projects apart, and its path names the person."""
    names: dict[str, str] = {}
    for number, project in enumerate(sorted(projects), 1):
        name = Path(project).name
        names[project] = f"{name} ({number})" if name in names.values() else name
    return names


def _captures(ratings: Sequence[Rating], store: Store, config: Config) -> list[dict[str, object]]:
    low = {rating.turn_id: rating for rating in [r for r in ratings if r.rating <= _LOW_RATING][-_CAPTURES:]}
    turns = {turn.id: turn for turn in turns_behind(low.values(), store, config) if turn.id in low}
    return [
        {
            "before_rating": low[turn.id].id,
            "asked": clip_middle(own_words(turn.prompt), 400),
            "last_steps": [_step(step) for step in turn.steps[-_CAPTURED_STEPS:]],
            "reply": clip_middle(strip_tag(turn.reply), 500),
        }
        for turn in turns.values()
    ]


def _step(step: Step) -> str:
    outcome = " (refused)" if step.rejected else " (failed)" if step.ok is False else ""
    # After its first line, a command is usually a file's contents.
    target = step.command.partition("\n")[0] or Path(step.path).name or step.name
    return f"{step.tool}: {clip(target, 120)}{outcome}"


def _most_telling(proposals: Sequence[Proposal]) -> list[Proposal]:
    """Rejections first, since they teach the most, and then the latest."""
    return sorted(proposals, key=lambda p: (p.status == "rejected", p.meta.created), reverse=True)[:_PAST_PROPOSALS]


def _past(proposal: Proposal, applies_to: str) -> dict[str, str]:
    entry = {"status": proposal.status, "applies_to": applies_to, "rule": clip(proposal.rule, 400)}
    if proposal.meta.pattern.startswith(PATTERN_PREFIX):
        entry["name"] = proposal.meta.pattern.removeprefix(PATTERN_PREFIX)
    if proposal.meta.reason:
        entry["reason"] = clip(proposal.meta.reason, 300)
    return entry
