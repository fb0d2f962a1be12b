"""Compares a draft with the rules that exist: approved, proposed, or written in an instruction file."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.propose.drafts import Draft, enough, overlapping
from moodloop.propose.inputs import AnalysisInputs
from moodloop.propose.proposal_text import UNDATED, trigger_text
from moodloop.sense.instruction_lines import InstructionLine
from moodloop.sense.line_dates import written_at
from moodloop.sense.matches import Matches, pattern_of
from moodloop.sense.rule_labels import is_by_phrases, is_requested
from moodloop.store.documents import id_in_name
from moodloop.store.expectations import Expectation
from moodloop.store.files import read_text
from moodloop.store.patterns import PatternKind, is_of_line, is_shared
from moodloop.store.proposal_file import CHANGES_A_RULE, SIGNAL_ID, Proposal
from moodloop.store.proposals import ProposalQueue
from moodloop.store.records import subject_of
from moodloop.store.rules import Rule, Rules, bare_words
from moodloop.text.formatting import markdown_text
from moodloop.text.redact import redacted_excerpt
from moodloop_hook.project import USER_SCOPE

_QUOTE_LIMIT = 200


class ExistingRules:
    def __init__(self, inputs: AnalysisInputs, broken_proposals: Iterable[Path]) -> None:
        self.inputs, self._matches, self._rules = inputs, inputs.matches, inputs.rules
        # The id in each broken file's name, and the messages and turns that it seems to cite.
        self._broken = [
            (id_in_name(path), set(map(subject_of, inputs.signals_with(_signal_ids_in(path)))))
            for path in (*broken_proposals, *inputs.rules.broken)
        ]
        self._subjects: dict[str, set[str]] = {}
        self._written_at = cache(lambda line: written_at([line])[line])

    def is_broken(self, draft: Draft) -> bool:
        """Whether its proposal or rule is there and cannot be read. Only a catalogue's pattern never shifts."""
        ids = {self.inputs.proposal_id(draft.pattern, scope) for scope in (draft.scope, USER_SCOPE)}
        cited = set() if draft.pattern in self.inputs.catalogue.entries else draft.subjects
        return any(id_ in ids or 2 * len(subjects & cited) > len(subjects) for id_, subjects in self._broken)

    def proposals_like(self, draft: Draft) -> list[Proposal]:
        """The proposals that say what the draft does, in a scope that overlaps. Those of its pattern come first."""
        found = [
            proposal
            for proposal in self.inputs.proposals.values()
            if overlapping(draft.scope, proposal.scope)
            and proposal.meta.action not in CHANGES_A_RULE
            and not is_shared(proposal.meta.pattern)
            and (proposal.meta.pattern == draft.pattern or PatternKind.of(proposal.meta.pattern) != PatternKind.IGNORED)
            and (self._says(proposal.meta.pattern, proposal.rule, draft) or self._shares_evidence(proposal, draft))
        ]
        return sorted(found, key=lambda proposal: proposal.meta.pattern != draft.pattern)

    def rules_like(self, draft: Draft) -> list[Rule]:
        proposals = self.inputs.proposals
        return [
            rule
            for rule in self._rules.active
            if overlapping(draft.scope, rule.scope)
            and PatternKind.of(rule.meta.pattern) != PatternKind.IGNORED
            and (
                self._says(pattern_of(rule, self._rules), rule.rule, draft)
                or (rule.id in proposals and self._shares_evidence(proposals[rule.id], draft))
            )
        ]

    def is_audited(self, draft: Draft) -> bool:
        """Whether an audit has proposed the draft's expectation or its words, for a line that says it."""
        if draft.action in CHANGES_A_RULE or is_requested(draft.pattern):
            return False
        audited = (p for p in self.inputs.proposals.values() if is_of_line(p.meta.pattern))
        return any(p.scope in (USER_SCOPE, draft.scope) and does_the_job(p, draft.rule, draft.expect) for p in audited)

    def annotated(self, draft: Draft) -> Draft:
        """The draft, saying what it conflicts with and whether an instruction file has it already."""
        if draft.action in CHANGES_A_RULE:
            return draft
        if line := self._line_saying(draft):
            draft = _as_ignored(draft, f"{_place(line)} already says so", line.text)
            if not self._written_at(line):
                draft = replace(draft, what=f"{draft.what}\n\n{UNDATED}")
        rules = (rule for rule in self._rules.active if overlapping(draft.scope, rule.scope))
        pending = (p for p in self.inputs.proposals.values() if p.status == "pending")
        pending = (p for p in pending if overlapping(draft.scope, p.scope))
        lines = (line for line in self._lines_for(draft) if self._opposes(line.pattern, line.text, draft))
        rivals = [(_place(line), line.text) for line in lines][:2]
        rivals += [
            (f"rule `{r.id}`", r.rule) for r in rules if self._opposes(pattern_of(r, self._rules), r.rule, draft)
        ]
        rivals += sorted((f"proposal `{p.id}`", "") for p in pending if self._opposes(p.meta.pattern, p.rule, draft))
        notes = [f"**Conflict:** {place} says the opposite{_quoted(text)}" for place, text in rivals]
        return replace(draft, what="\n\n".join([draft.what, *notes]))

    def since_written(self, draft: Draft) -> Draft:
        """The draft without the evidence from before an instruction file said it: that ignored nothing."""
        if not ((line := self._line_saying(draft)) and (when := self._written_at(line))):
            return draft
        return replace(draft, evidence=[signal for signal in draft.evidence if signal.timestamp > when])

    def is_written(self, draft: Draft) -> bool:
        """Whether an instruction file says it."""
        return any(self._says(line.pattern, line.text, draft) for line in self._lines_for(draft))

    def _line_saying(self, draft: Draft) -> InstructionLine | None:
        """The line of an instruction file that has the rule which the draft would add."""
        # An agent that is asked for a rule often writes such a line itself, which is no sign that it is ignored.
        lines = self._lines_for(draft) if draft.action == "add" and not is_requested(draft.pattern) else ()
        return next((line for line in lines if self._says(line.pattern, line.text, draft)), None)

    def _lines_for(self, draft: Draft) -> list[InstructionLine]:
        """The instruction lines that bear on it. For several projects, theirs count only if each of them says it."""
        projects, lines = draft.projects if draft.scope == USER_SCOPE else [draft.scope], self.inputs.lines
        everywhere = len(projects) == 1 or all(
            any(self._says(line.pattern, line.text, draft) for line in lines(project)) for project in projects
        )
        return (lines(projects[0]) if projects and everywhere else []) + lines(USER_SCOPE)

    def _says(self, pattern: str, text: str, draft: Draft) -> bool:
        """Whether a rule, a proposal or a line says what the draft does."""
        return self.inputs.labeller.says(pattern, text, draft.pattern, draft.rule)

    def _opposes(self, pattern: str, text: str, draft: Draft) -> bool:
        return self.inputs.labeller.opposes(pattern, text, draft.pattern, draft.rule)

    def _shares_evidence(self, proposal: Proposal, draft: Draft) -> bool:
        """Whether they tell of the same messages. One message can hold two ideas, which its labeller keeps apart."""
        pattern = proposal.meta.pattern
        first, second = map(self._matches.model_patterns.get, (pattern, draft.pattern))
        if first and second and first.answer == second.answer:
            return False
        by_model = PatternKind.of(draft.pattern) == PatternKind.MODEL
        if by_model and self.inputs.is_guess(proposal):
            return False
        if not by_model and (not is_by_phrases(draft.pattern) or self._is_labelled_by_phrases(pattern)):
            return False
        if proposal.id not in self._subjects:
            evidence = self.inputs.evidence_of(pattern, proposal.scope, proposal.meta.signals)
            self._subjects[proposal.id] = set(map(subject_of, evidence))
        old, new = self._subjects[proposal.id], draft.subjects
        # A model was shown what exists, and gets the benefit of the doubt. What the person turned down does not return.
        most = max if by_model and proposal.status in ("pending", "applied") else min
        return 2 * len(old & new) > most(len(old), len(new))

    def _is_labelled_by_phrases(self, pattern: str) -> bool:
        entries = self.inputs.catalogue.entries
        return pattern in entries or any(match.labeller == "order" for match in self._matches.of(pattern))


def scoped(drafts: Sequence[Draft], existing: ExistingRules) -> list[Draft]:
    """The drafts in view of what the person has decided: split by project, or saying that a rule is being ignored."""
    parts = [part for draft in drafts for part in _scoped(draft, existing)]
    changing = {part.target for part in parts if part.action in CHANGES_A_RULE}  # a note on those would be one too many
    amending = {part.target for part in parts if part.action == "amend"}  # an expectation reminds by itself
    left_out = {"note": changing, "remind": amending}
    return [part for part in parts if part.target not in left_out.get(part.action, ())]


def _scoped(draft: Draft, existing: ExistingRules) -> Iterator[Draft]:
    thresholds = existing.inputs.thresholds
    if draft.action in CHANGES_A_RULE:
        yield draft
    elif draft.scope == USER_SCOPE and _is_settled_locally(draft, existing):
        for local in map(draft.within, draft.projects):
            if enough(local.evidence, thresholds):
                yield from _scoped(local, existing)
    elif rules := existing.rules_like(draft):
        if rules[-1].meta.for_line:  # it was approved for being ignored, and upkeep offers to make it binding
            return
        ignored = _ignoring(draft, rules[-1])
        if enough(ignored.evidence, thresholds) and not _has_halved(rules[-1], draft, existing.inputs.matches):
            yield ignored
    else:
        yield draft


def _is_settled_locally(draft: Draft, existing: ExistingRules) -> bool:
    """Whether the person has decided it, or begun to write it, for one project. No rule for all may overrule that."""
    proposals, rules = existing.proposals_like(draft), existing.rules_like(draft)
    if USER_SCOPE in {proposal.scope for proposal in proposals} | {rule.scope for rule in rules}:
        return False
    broken = any(existing.is_broken(replace(draft, scope=project)) for project in draft.projects)
    return broken or bool(rules) or not all(map(gives_way, proposals))


def does_the_job(existing: Proposal | Rule, text: str, expect: Expectation | None) -> bool:
    """Whether it has this expectation, or these words."""
    if expect and (expect == existing.meta.expect or existing.meta.for_line):
        return expect == existing.meta.expect  # a line's words mean another thing in another folder
    return bare_words(existing.rule) == bare_words(text)


def rivals_of(draft: Draft, queue: ProposalQueue) -> list[Proposal]:
    """The pending proposals with which it shares room. Requests have room of their own, and so has a repository."""
    kind = is_requested(draft.pattern), is_shared(draft.pattern)
    pending = (p for p in queue.by_id.values() if p.scope == draft.scope and p.status == "pending")
    return [p for p in pending if (is_requested(p.meta.pattern), is_shared(p.meta.pattern)) == kind]


def unreadable_ids(queue: ProposalQueue, rules: Rules) -> set[str]:
    """Those of the proposals and rules whose files cannot be read. Nothing new may take one."""
    return set(map(id_in_name, (*queue.broken, *rules.broken)))


def gives_way(proposal: Proposal) -> bool:
    """Whether another proposal may take its place."""
    return proposal.may_be_withdrawn and not (is_requested(proposal.meta.pattern) or proposal.meta.for_line)


def _has_halved(rule: Rule, draft: Draft, matches: Matches) -> bool:
    """Whether the fault has halved since the rule's approval. No rule ends one altogether."""
    sessions = matches.turns_looked_at(draft.pattern, draft.scope)
    turns_after = sum([session.turns_after(rule.meta.approved) for session in sessions])
    turns_before = sum([len(session.times) for session in sessions]) - turns_after
    later = Counter(signal.timestamp > rule.meta.approved for signal in draft.evidence)
    return 2 * later[True] * turns_before < later[False] * turns_after


def _ignoring(draft: Draft, rule: Rule) -> Draft:
    """A draft which says that the rule is being ignored, from what happened after its approval."""
    since = replace(
        draft,
        pattern=PatternKind.IGNORED.pattern(rule.id),
        scope=rule.scope,
        rule=rule.rule,
        target=rule.id,
        evidence=[signal for signal in draft.evidence if signal.timestamp > rule.meta.approved],
        trigger=None if rule.meta.trigger or rule.meta.expect else draft.trigger,
    )
    day = rule.meta.approved.date()
    return _as_ignored(since, f"you approved it as rule `{rule.id}` on {day}, and all of this came later", "")


def _as_ignored(draft: Draft, source: str, text: str) -> Draft:
    """The draft as a note or a reminder, since a second copy of an instruction would be ignored like the first."""
    if draft.expect:
        remedy = "Approving adds no second copy. Each breach is counted, and the agent is reminded when it applies"
        remedy += f", and when {trigger_text(draft.trigger)}." if draft.trigger else "."
    elif draft.trigger:
        remedy = f"Approving adds no second copy, only a reminder when {trigger_text(draft.trigger)}."
    else:
        remedy = "Approving adds no second copy. Make the instruction shorter and more prominent, or enforce it."
    return replace(
        draft,
        title=f"Being ignored: {draft.title}",
        what=f"{draft.what}\n\n**This is being ignored:** {source}{_quoted(text)}\n\n{remedy}",
        why="The instruction is there and is not being followed. Instructions fade as a session goes on.",
        action="remind" if draft.trigger or draft.expect else "note",
    )


def _signal_ids_in(path: Path) -> list[str]:
    try:
        return SIGNAL_ID.findall(read_text(path))
    except MoodloopError:
        return []


def _place(line: InstructionLine) -> str:
    return f"{markdown_text(line.file)}, line {line.number},"


def _quoted(text: str) -> str:
    return f":\n\n> {markdown_text(redacted_excerpt(text, _QUOTE_LIMIT))}" if text else "."
