"""A proposal before it has a file. The catalogue, house rules, a model and the verdicts all make these."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from moodloop.sense.matches import subject_of
from moodloop.store.proposals import Action
from moodloop.store.records import Signal
from moodloop.store.rules import Trigger

Basis = Literal["said", "observed"]


@dataclass
class Draft:
    pattern: str  # the same from run to run: "<origin>:<name>", such as "catalogue:show-the-proof"
    scope: str
    title: str
    rule: str
    what: str  # what keeps happening, as Markdown; the counts are added to its first paragraph
    why: str  # as Markdown
    category: str
    basis: Basis
    evidence: list[Signal] = field(default_factory=list)  # the clearest first
    severity: float = 0.5  # from 0 to 1
    action: Action = "add"
    target: str | None = None
    trigger: Trigger | None = None

    @property
    def projects(self) -> list[str]:
        return sorted({signal.project for signal in self.evidence})

    @cached_property
    def subjects(self) -> set[str]:
        """The messages and turns that it tells of."""
        return set(map(subject_of, self.evidence))

    def within(self, project: str) -> "Draft":
        return replace(self, scope=project, evidence=[signal for signal in self.evidence if signal.project == project])
