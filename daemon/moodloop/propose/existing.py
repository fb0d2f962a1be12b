"""Holds a draft up to what exists: earlier proposals, approved rules and the project's own instructions."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from moodloop.errors import MoodloopError
from moodloop.propose.drafts import Draft
from moodloop.propose.evidence import moment_of
from moodloop.propose.ideas import Idea, idea_of
from moodloop.propose.instruction_lines import Line, standing_lines, written_at
from moodloop.propose.proposal_file import SIGNAL_ID, may_be_withdrawn
from moodloop.sense.instructions import catalogue, orders
from moodloop.sense.matches import IGNORED, MODEL, Matches, pattern_of, subject_of
from moodloop.store.documents import id_in_name
from moodloop.store.files import read_text
from moodloop.store.home import Home
from moodloop.store.projects import Projects
from moodloop.store.proposals import Proposal, load_proposals
from moodloop.store.records import Signal, signal_id
from moodloop.store.rules import Rule, load_rules
from moodloop.store.signals import History
from moodloop.text.formatting import markdown_text
from moodloop.text.redact import redacted_excerpt
from moodloop_hook.project import USER_SCOPE

UPKEEP = ("replace", "retire")  # the actions that are about a rule, and so are meant to repeat it

_BY_PHRASES = (catalogue.ORIGIN, orders.ORIGIN)
_QUOTE_LIMIT = 200


class Broken(NamedTuple):
    """What can still be made out in a file that does not load."""

    id: str
    signals: set[str]

    @classmethod
    def of(cls, path: Path) -> "Broken":
        try:
            return cls(id_in_name(path), set(SIGNAL_ID.findall(read_text(path))))
        except MoodloopError:
            return cls(id_in_name(path), set())


class Existing:
    def __init__(self, home: Home, history: History) -> None:
        projects = Projects(home)
        proposals = load_proposals(home, projects=projects)
        self.home = home
        self.matches = Matches(history)
        self.catalogue = catalogue.load_catalogue(home)
        self.proposals = {proposal.id: proposal for proposal in proposals.all}
        self.rules = load_rules(home, projects)
        self.problems = [*self.catalogue.problems, *proposals.broken.values()]
        self._broken = [Broken.of(path) for path in (*proposals.broken, *self.rules.broken)]
        self._withdrawn = {rating.id: rating for rating in history.withdrawn}
        self._ideas: dict[tuple[str, str], Idea] = {}
        self._lines: dict[str, list[Line]] = {}
        self._subjects: dict[str, set[str]] = {}
        self._first_name = cache(projects.first_name)
        self._blame = cache(written_at)

    def proposal_id(self, pattern: str, scope: str) -> str:
        """The id of the pattern's proposal in this scope, whether or not it has one yet."""
        filed = (p.id for p in self.proposals.values() if (p.meta.pattern, p.scope) == (pattern, scope))
        usual = signal_id(pattern, self._first_name(scope))[:8]
        return usual if usual in self.proposals else next(filed, usual)  # a merged project's has another

    def is_broken(self, draft: Draft) -> bool:
        """Whether its proposal or rule is there and cannot be read. Only a catalogue's pattern never shifts."""
        ids = {self.proposal_id(draft.pattern, scope) for scope in (draft.scope, USER_SCOPE)}
        cited = set() if draft.pattern in self.catalogue.entries else draft.subjects
        rested_on = ((file.id, set(map(subject_of, self._stored(file.signals)))) for file in self._broken)
        return any(identifier in ids or 2 * len(subjects & cited) > len(subjects) for identifier, subjects in rested_on)

    def is_open_to_a_model(self, proposal: Proposal) -> bool:
        """Whether it was worded without one, and still waits untouched."""
        by_phrases = proposal.meta.pattern.startswith(_BY_PHRASES)
        return by_phrases and may_be_withdrawn(proposal)

    def is_guess(self, proposal: Proposal) -> bool:
        """Whether it also rests on bundled phrases, so that a model is left to find it for itself."""
        entry = self.catalogue.entries.get(proposal.meta.pattern)
        return proposal.meta.basis == "said" and not (entry and entry.own) and self.is_open_to_a_model(proposal)

    def withdraw(self, proposal: Proposal) -> None:
        proposal.path.unlink(missing_ok=True)
        del self.proposals[proposal.id]

    def evidence_of(self, pattern: str, scope: str, cited: Iterable[str]) -> list[Signal]:
        """A pattern's matches and what its proposal cites, which is all that there is for one from before matches."""
        signals = [*self.matches.occurrences(pattern, scope), *self._stored(cited)]
        return list({subject_of(signal): signal for signal in reversed(signals)}.values())[::-1]

    def proposals_like(self, draft: Draft) -> list[Proposal]:
        """Of every status, in a scope that overlaps the draft's. Those of its very pattern come first."""
        found = [
            proposal
            for proposal in self.proposals.values()
            if overlapping(draft.scope, proposal.scope)
            and proposal.meta.action not in UPKEEP
            and (proposal.meta.pattern == draft.pattern or not proposal.meta.pattern.startswith(IGNORED))
            and (self._says(proposal.meta.pattern, proposal.rule, draft) or self._shares_evidence(proposal, draft))
        ]
        return sorted(found, key=lambda proposal: proposal.meta.pattern != draft.pattern)

    def rules_like(self, draft: Draft) -> list[Rule]:
        return [
            rule
            for rule in self.rules.active
            if overlapping(draft.scope, rule.scope)
            and not rule.meta.pattern.startswith(IGNORED)
            and (
                self._says(pattern_of(rule, self.rules), rule.rule, draft)
                or (rule.id in self.proposals and self._shares_evidence(self.proposals[rule.id], draft))
            )
        ]

    def annotated(self, draft: Draft) -> Draft:
        """The draft, saying what it conflicts with and whether an instruction file has it already."""
        lines = self._standing(draft)
        said = self._line_saying(draft)
        if said and draft.action == "add":
            draft = as_ignored(draft, f"{_place(said)} already says so", said.text)
            if not self._written_at(said, draft):
                doubt = "Git does not show when that line was added. If it came after all this, reject the proposal."
                draft = replace(draft, what=f"{draft.what}\n\n{doubt}")
        rules = (rule for rule in self.rules.active if overlapping(draft.scope, rule.scope))
        waiting = (p for p in self.proposals.values() if p.status == "pending" and overlapping(draft.scope, p.scope))
        rivals = [(_place(line), line.text) for line in lines if self._opposes(line.pattern, line.text, draft)][:2]
        rivals += [(f"rule `{r.id}`", r.rule) for r in rules if self._opposes(pattern_of(r, self.rules), r.rule, draft)]
        rivals += sorted((f"proposal `{p.id}`", "") for p in waiting if self._opposes(p.meta.pattern, p.rule, draft))
        notes = [f"**Conflict:** {place} says the opposite{_quoted(text)}" for place, text in rivals]
        return replace(draft, what="\n\n".join([draft.what, *notes]))

    def since_written(self, draft: Draft) -> Draft:
        """The draft without the evidence from before an instruction file said it: that ignored nothing."""
        said = draft.action == "add" and self._line_saying(draft)
        if not (said and (when := self._written_at(said, draft))):
            return draft
        return replace(draft, evidence=[signal for signal in draft.evidence if signal.timestamp > when])

    def lines(self, scope: str) -> list[Line]:
        if scope not in self._lines:
            self._lines[scope] = standing_lines(scope)
        return self._lines[scope]

    def idea(self, pattern: str, text: str) -> Idea:
        if (pattern, text) not in self._ideas:
            self._ideas[pattern, text] = idea_of(self.catalogue, pattern, text)
        return self._ideas[pattern, text]

    def _written_at(self, line: Line, draft: Draft) -> datetime | None:
        return self._blame(line, next(iter(draft.projects), draft.scope))

    def _line_saying(self, draft: Draft) -> Line | None:
        return next((line for line in self._standing(draft) if self._says(line.pattern, line.text, draft)), None)

    def _standing(self, draft: Draft) -> list[Line]:
        """A rule for every project is said already only if the person's own files, or each project's, say it."""
        projects = draft.projects if draft.scope == USER_SCOPE else [draft.scope]
        everywhere = len(projects) == 1 or all(
            any(self._says(line.pattern, line.text, draft) for line in self.lines(project)) for project in projects
        )
        return (self.lines(projects[0]) if projects and everywhere else []) + self.lines(USER_SCOPE)

    def _says(self, pattern: str, text: str, draft: Draft) -> bool:
        """Whether a rule, a proposal or a line has the draft's idea. Phrases never judge what a model worded."""
        if pattern == draft.pattern or self._linked("same", pattern, draft.pattern):
            return True
        if not draft.pattern.startswith(_BY_PHRASES):
            return False
        old, new = self.idea(pattern, text), self.idea(draft.pattern, draft.rule)
        return old.covers(new) or (pattern in self.catalogue.entries and pattern in new.asks and not new.commands)

    def _opposes(self, pattern: str, text: str, draft: Draft) -> bool:
        if self._linked("conflicts", pattern, draft.pattern):
            return True
        return draft.pattern.startswith(_BY_PHRASES) and draft.pattern in self.idea(pattern, text).opposes

    def _linked(self, relation: str, a: str, b: str) -> bool:
        pairs = ((self.matches.worded.get(a), b), (self.matches.worded.get(b), a))
        return any(other in getattr(worded, relation) for worded, other in pairs if worded)

    def _shares_evidence(self, proposal: Proposal, draft: Draft) -> bool:
        """Whether they tell of the same messages. One message can hold two ideas, which its labeller keeps apart."""
        pattern, worded = proposal.meta.pattern, self.matches.worded
        if pattern in worded and draft.pattern in worded and worded[pattern].answer == worded[draft.pattern].answer:
            return False
        by_model = draft.pattern.startswith(MODEL)
        if by_model and self.is_guess(proposal):
            return False
        if not by_model and (not draft.pattern.startswith(_BY_PHRASES) or self._is_phrased(pattern)):
            return False
        if proposal.id not in self._subjects:
            evidence = self.evidence_of(pattern, proposal.scope, proposal.meta.signals)
            self._subjects[proposal.id] = set(map(subject_of, evidence))
        old, new = self._subjects[proposal.id], draft.subjects
        # A model has seen what stands, and gets the benefit of the doubt. What the person turned down does not return.
        most = max if by_model and proposal.status in ("pending", "applied") else min
        return 2 * len(old & new) > most(len(old), len(new))

    def _is_phrased(self, pattern: str) -> bool:
        return pattern in self.catalogue.entries or any(m.labeller == "order" for m in self.matches.of(pattern))

    def _stored(self, ids: Iterable[str]) -> list[Signal]:
        """A rating that has been withdrawn still says which message a proposal was about."""
        return [signal for key in ids if (signal := self.matches.signals.get(key) or self._withdrawn.get(key))]


def as_ignored(draft: Draft, source: str, text: str) -> Draft:
    """A second copy of an instruction would be ignored like the first."""
    if draft.trigger:
        remedy = f"Approving adds no second copy, only a reminder when {moment_of(draft.trigger)}."
    else:
        remedy = "Approving adds no second copy. Make the instruction shorter and more prominent, or enforce it."
    return replace(
        draft,
        title=f"Being ignored: {draft.title}",
        what=f"{draft.what}\n\n**This is being ignored:** {source}{_quoted(text)}\n\n{remedy}",
        why="The instruction is there and is not being followed. Instructions fade as a session goes on.",
        action="remind" if draft.trigger else "note",
    )


def overlapping(a: str, b: str) -> bool:
    """Whether some project is in both scopes."""
    return a == b or USER_SCOPE in (a, b)


def _place(line: Line) -> str:
    return f"{markdown_text(line.file)}, line {line.number},"


def _quoted(text: str) -> str:
    return f":\n\n> {markdown_text(redacted_excerpt(text, _QUOTE_LIMIT))}" if text else "."
