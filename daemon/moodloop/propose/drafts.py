"""A proposal before it has a file. Also says when something has happened often enough to be proposed."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from moodloop.store.config import Thresholds
from moodloop.store.expectations import Expectation, OnBreach
from moodloop.store.proposal_file import Action, BrokenLine
from moodloop.store.records import Instruction, Rating, Signal, signal_id, subject_of
from moodloop.store.rules import Trigger
from moodloop.text.quotations import words
from moodloop_hook.project import USER_SCOPE

Basis = Literal["said", "observed"]


@dataclass
class Draft:
    pattern: str  # the same from run to run, such as "catalogue:show-the-proof"
    scope: str
    title: str
    rule: str
    what: str  # what keeps happening, as Markdown; the counts are added to its first paragraph
    why: str  # as Markdown
    category: str  # only shown, so any word will do, such as "workflow"
    basis: Basis
    evidence: list[Signal] = field(default_factory=list)  # the clearest first
    severity: float = 0.5  # from 0 to 1
    action: Action = "add"
    target: str | None = None
    trigger: Trigger | None = None
    expect: Expectation | None = None
    on_breach: OnBreach = "remind"
    for_line: BrokenLine | None = None
    is_fallback: bool = False  # it is dropped if another source has a draft of its pattern

    @property
    def projects(self) -> list[str]:
        return sorted({signal.project for signal in self.evidence})

    @cached_property
    def subjects(self) -> set[str]:
        """The messages and turns that it tells of."""
        return set(map(subject_of, self.evidence))

    def within(self, project: str) -> "Draft":
        return replace(self, scope=project, evidence=[signal for signal in self.evidence if signal.project == project])


def digest_of_words(rule: str) -> str:
    """What is kept of a forgotten rule, to know it again."""
    return signal_id(*words(rule))


def overlapping(a: str, b: str) -> bool:
    """Whether some project is in both scopes."""
    return a == b or USER_SCOPE in (a, b)


def share_a_name(projects: Iterable[str]) -> bool:
    """Whether they all have one name. Such folders may well be one repository, so they never make a rule general."""
    return len({os.path.basename(project).partition("@")[0] for project in projects}) == 1


def basis_of(evidence: Iterable[Signal]) -> Basis:
    return "said" if any(isinstance(signal, Rating | Instruction) for signal in evidence) else "observed"


def sessions_of(signals: Iterable[Signal]) -> set[str]:
    return {signal.session_id for signal in signals}


def observed_enough(signals: Sequence[Signal], thresholds: Thresholds) -> bool:
    return len(signals) >= thresholds.observed_occurrences and len(sessions_of(signals)) >= thresholds.observed_sessions


def enough(signals: Sequence[Signal], thresholds: Thresholds) -> bool:
    """Whether the signals call for a proposal, by what the person said or by what the agent did."""
    said = sessions_of(signal for signal in signals if isinstance(signal, Instruction | Rating))
    observed = any(not isinstance(signal, Instruction | Rating) for signal in signals)
    return len(said) >= thresholds.said_sessions or (observed and observed_enough(signals, thresholds))
