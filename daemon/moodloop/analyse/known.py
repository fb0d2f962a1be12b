"""Holds a draft up to what exists: earlier proposals, approved rules and the project's own instructions."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from moodloop.analyse.catalogue import Catalogue
from moodloop.analyse.drafts import Draft
from moodloop.analyse.evidence import moment_of
from moodloop.analyse.house import rules as house
from moodloop.analyse.ideas import IGNORED, Idea, compare, idea_of
from moodloop.analyse.page import SIGNAL_ID, proposal_id
from moodloop.analyse.standing import Line, standing_lines
from moodloop.analyse.words.gist import Gist, Relation, rivals_of, tool_terms
from moodloop.base.errors import MoodloopError
from moodloop.base.files import read_text
from moodloop.base.text import markdown_text, one_line
from moodloop.store.documents import id_in_name
from moodloop.store.proposals import Proposal
from moodloop.store.rules import Rule
from moodloop_hook.project import USER_SCOPE

UPKEEP = ("replace", "retire")  # the actions that are about a rule, and so are meant to repeat it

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


@dataclass
class Known:
    catalogue: Catalogue
    proposals: dict[str, Proposal]  # by id
    rules: list[Rule]  # those in force
    broken: list[Broken]
    _ideas: dict[tuple[str, str], Idea] = field(default_factory=dict)
    _lines: dict[str, list[Line]] = field(default_factory=dict)

    def is_broken(self, draft: Draft) -> bool:
        """Whether its proposal or rule is there and cannot be read. Only a catalogue's pattern never shifts."""
        ids = {proposal_id(draft.pattern, scope) for scope in (draft.scope, USER_SCOPE)}
        cited = set() if draft.pattern in self.catalogue.entries else draft.signal_ids
        return any(file.id in ids or 2 * len(file.signals & cited) > len(file.signals) for file in self.broken)

    def proposals_like(self, draft: Draft) -> list[Proposal]:
        """Of every status, in a scope that overlaps the draft's. Those of its very pattern come first."""
        cited = draft.signal_ids
        found = [
            proposal
            for proposal in self.proposals.values()
            if _overlap(draft.scope, proposal.scope)
            and proposal.meta.action not in UPKEEP
            and (proposal.meta.pattern == draft.pattern or not proposal.meta.pattern.startswith(IGNORED))
            and self._relation(draft, proposal.meta.pattern, proposal.rule, _rests_on(proposal, cited)) == "same"
        ]
        return sorted(found, key=lambda proposal: proposal.meta.pattern != draft.pattern)

    def rules_like(self, draft: Draft) -> list[Rule]:
        cited = draft.signal_ids
        return [
            rule
            for rule in self.rules
            if _overlap(draft.scope, rule.scope)
            and not rule.meta.pattern.startswith(IGNORED)
            and self._relation(draft, rule.meta.pattern, rule.rule, _rests_on(self.proposals.get(rule.id), cited))
            == "same"
        ]

    def annotated(self, draft: Draft) -> Draft:
        """The draft, saying what it conflicts with and whether an instruction file has it already."""
        idea = self._idea(draft.pattern, draft.rule)
        lines = [(line, compare(idea, line.idea)) for line in self._standing(draft)]
        said = next((line for line, found in lines if found == "same"), None)
        if said and draft.action == "add":
            draft = as_ignored(draft, f"{_place(said)} already says so", said.text)
        rivals = [(_place(line), line.text) for line, found in lines if found == "opposite"][:2]
        rivals += [(f"rule `{rule.id}`", rule.rule) for rule in self.rules if self._opposed(draft, rule)]
        waiting = (proposal for proposal in self.proposals.values() if proposal.status == "pending")
        rivals += sorted((f"proposal `{other.id}`", "") for other in waiting if self._opposed(draft, other))
        notes = [f"**Conflict:** {place} says the opposite{_quoted(text)}" for place, text in rivals]
        return replace(draft, what="\n\n".join([draft.what, *notes]))

    def _standing(self, draft: Draft) -> list[Line]:
        """A rule for every project is said already only if the person's own files, or each project's, say it."""
        idea = self._idea(draft.pattern, draft.rule)
        projects = draft.projects if draft.scope == USER_SCOPE else [draft.scope]
        for scope in (*projects, USER_SCOPE):
            if scope not in self._lines:
                self._lines[scope] = standing_lines(self.catalogue, scope)
        everywhere = len(projects) == 1 or all(
            any(compare(idea, line.idea) == "same" for line in self._lines[project]) for project in projects
        )
        return (self._lines[projects[0]] if projects and everywhere else []) + self._lines[USER_SCOPE]

    def _opposed(self, draft: Draft, other: Rule | Proposal) -> bool:
        overlapping = _overlap(draft.scope, other.scope)
        return overlapping and self._relation(draft, other.meta.pattern, other.rule, False) == "opposite"

    def _relation(self, draft: Draft, pattern: str, rule: str, same_evidence: bool) -> Relation | None:
        new, old = self._idea(draft.pattern, draft.rule), self._idea(pattern, rule)
        if pattern == draft.pattern:
            return "same"
        if draft.pattern.startswith(IGNORED) or {pattern, draft.pattern} <= self.catalogue.entries.keys():
            return None
        found = compare(new, old)
        if draft.pattern.startswith(house.ORIGIN) and pattern.startswith(house.ORIGIN):
            return _between_house_rules(draft.pattern, pattern, found, same_evidence)
        # One message can hold two instructions, so the same evidence also needs a subject in common.
        subject = new.gist.topical & old.gist.topical
        return found or ("same" if same_evidence and len(subject) > 1 and not new.gist.clashes_with(old.gist) else None)

    def _idea(self, pattern: str, rule: str) -> Idea:
        if (pattern, rule) not in self._ideas:
            self._ideas[pattern, rule] = idea_of(self.catalogue, pattern, rule)
        return self._ideas[pattern, rule]


def _between_house_rules(new: str, old: str, by_wording: Relation | None, same_evidence: bool) -> Relation | None:
    """The grouping, which knows which words are rare, has told them apart, unless a pattern's core has shifted."""
    a, b = house.core_of(new), house.core_of(old)
    if by_wording == "opposite":
        return "opposite"
    if not by_wording and a.clashes_with(b):
        return "opposite" if a.terms == b.terms else None
    if _only_chooses(a, b) or _only_chooses(b, a):
        return "same"
    nested = a.terms <= b.terms or b.terms <= a.terms
    return "same" if (nested and by_wording) or (same_evidence and (nested or by_wording)) else None


def _only_chooses(broad: Gist, narrow: Gist) -> bool:
    """As "pnpm, not npm" does, which covers "install packages with pnpm" but not "run `pnpm build`"."""
    chosen = broad.wanted & narrow.wanted & tool_terms()
    names_a_command = any("_" in term for term in narrow.terms)
    return not names_a_command and any(broad.terms <= rivals_of(tool) | {tool} for tool in chosen)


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


def _overlap(a: str, b: str) -> bool:
    return a == b or USER_SCOPE in (a, b)


def _rests_on(proposal: Proposal | None, cited: set[str]) -> bool:
    return proposal is not None and 2 * len(cited.intersection(proposal.meta.signals)) > len(proposal.meta.signals)


def _place(line: Line) -> str:
    return f"{markdown_text(line.file)}, line {line.number},"


def _quoted(text: str) -> str:
    return f":\n\n> {markdown_text(one_line(text, _QUOTE_LIMIT))}" if text else "."
