"""Proposes the checks that a repository carries.

They rest on no evidence, and anybody may have written them. So they are filed apart from the drafts: they have room
of their own, rank last, and neither take in nor push out a proposal of the person's.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from moodloop.errors import MoodloopError
from moodloop.hosts import HOSTS
from moodloop.propose.backtest import backtest_of
from moodloop.propose.drafts import Draft, overlapping
from moodloop.propose.existing import rivals_of, unreadable_ids
from moodloop.propose.inputs import AnalysisInputs
from moodloop.propose.proposal_text import add_proposal, code_span, trigger_text, update_proposal
from moodloop.sense.shared_checks import MOST_CHECKS, Check, Item, items_in, read_check, usable
from moodloop.sense.shared_files import files_with_checks
from moodloop.store.documents import id_in_name, section
from moodloop.store.patterns import PatternKind, is_of_line, is_shared
from moodloop.store.proposal_file import SECTIONS, BrokenLine, Proposal
from moodloop.store.proposals import ProposalQueue
from moodloop.store.records import signal_id
from moodloop.store.rules import Rule
from moodloop.store.signals import Store
from moodloop.text.formatting import one_line, visible
from moodloop.text.redact import redacted_excerpt
from moodloop_hook.exported.entries import wording
from moodloop_hook.project import worktrees_of

_NOTE = ("shared", "refused")
_TITLE_LIMIT = 60
_PROBLEM_LIMIT = 240
_WHY = "Nothing from a repository reminds or stops your agent until you approve it, nor changes after you have."
_AUTHORS_CHOICE = {
    "block": " Its author made it binding. For you it only reminds, unless you choose otherwise.",
    "count": " Its author only counts its breaches, and so does this.",
}


class _Name(NamedTuple):
    """The parts of a shared pattern's name, each a digest."""

    words: str
    check: str
    author: str  # of the id of the rule that was exported

    def is_of(self, item: Item) -> bool:
        """Whether it came from this entry, which may have been reworded or have changed hands since."""
        return self.words == _digest_of_words(item.text) or self.author in map(_digest, item.ids)


def file_shared(
    store: Store, queue: ProposalQueue, inputs: AnalysisInputs, now: datetime
) -> tuple[list[Proposal], int, list[str]]:
    """Brings these proposals into line with the repositories: the new ones, how many wait for room, and problems."""
    earlier = store.note(*_NOTE, dict[str, str]) or {}
    offers = _Offers(inputs, earlier)
    drafts = {
        inputs.proposal_id(draft.pattern, draft.scope): draft
        for project, files in _files_by_project(store).items()
        for draft in offers.drafts(project, files)
    }
    if offers.refused != earlier:
        store.set_note(*_NOTE, offers.refused)
    queue.withdraw(p for p in queue.having("pending") if is_shared(p.meta.pattern) and p.id not in drafts)

    new, waiting, broken = [], 0, unreadable_ids(queue, inputs.rules)
    for identifier, draft in drafts.items():
        if proposal := queue.by_id.get(identifier):
            _refresh(queue, proposal, draft, inputs)
        elif len(rivals_of(draft, queue)) >= inputs.thresholds.max_pending:
            waiting += 1
        elif identifier not in broken:
            try:
                new.append(add_proposal(queue, identifier, draft, 0, backtest_of(inputs, draft), now))
            except MoodloopError as error:
                offers.problems.append(str(error))
    return new, waiting, offers.problems


def is_still_shared(store: Store, rule: Rule) -> bool:
    """Whether its project has the entry that the rule was approved from, in whatever words."""
    name, files = _name_in(rule.meta.pattern), _files_by_project(store).get(rule.scope, [])
    return any(name and name.is_of(item) and item.checks for _, text in files for item in items_in(text))


def _refresh(queue: ProposalQueue, proposal: Proposal, draft: Draft, inputs: AnalysisInputs) -> None:
    """Gives an untouched proposal its backtest once there is a history. After that, it stands."""
    if proposal.may_be_withdrawn:
        backtest = section(proposal.body, SECTIONS["backtest"]) or ""
        update_proposal(queue, proposal, draft, 0, backtest if "Replayed:" in backtest else backtest_of(inputs, draft))


def _files_by_project(store: Store) -> dict[str, list[tuple[Path, str]]]:
    """The files with checks. The newest come first, since a clone may lag behind, and those of worktrees last."""
    found: dict[str, list[tuple[bool, float, Path, str]]] = {}
    for folder in store.projects.folders():
        for checkout in (folder, *worktrees_of(folder)):
            for path, text in files_with_checks(checkout).items():
                project = store.projects.name(store.projects.at(folder))
                found.setdefault(project, []).append((checkout != folder, -os.path.getmtime(path), path, text))
    return {project: [(path, text) for *_, path, text in sorted(files)] for project, files in found.items()}


class _Offers:
    def __init__(self, inputs: AnalysisInputs, earlier: dict[str, str]) -> None:
        self._inputs, self._earlier = inputs, earlier
        self.refused: dict[str, str] = {}  # why, or "" if it passed; by a digest, since a slow pattern is slow to check
        self.problems: list[str] = []

    def drafts(self, project: str, files: list[tuple[Path, str]]) -> Iterator[Draft]:
        """At most one for each entry, however many files have it."""
        rules, seen, looked_at = self._inputs.rules, set[str](), 0
        own = {rule.id for rule in rules.active + rules.retired} | set(map(id_in_name, rules.broken))
        for path, item in ((path, item) for path, text in files for item in items_in(text) if item.checks):
            is_repeat = not seen.isdisjoint(keys := {_digest_of_words(item.text), *item.checks})
            seen |= keys
            if is_repeat or not own.isdisjoint(item.checks):
                continue
            for written, author in {written: author for author, written in item.checks.items()}.items():
                if (looked_at := looked_at + 1) > MOST_CHECKS:
                    self.problems.append(f"{_place(path, item)}: only a project's first {MOST_CHECKS} checks are read")
                    return
                if problem := self._problem(written, item.text):
                    self.problems.append(f"{_place(path, item)}: this rule's check is not offered: {problem}")
                    continue
                if draft := self._draft(project, path, item, author, read_check(written)):
                    yield draft
                break

    def _problem(self, written: str, rule: str) -> str:
        key = _digest(ascii((written, rule)), 16)
        try:
            if key not in self._earlier:
                usable(read_check(written), rule)
            self.refused[key] = self._earlier.get(key, "")
        except MoodloopError as error:
            self.refused[key] = redacted_excerpt(str(error), _PROBLEM_LIMIT)
        return self.refused[key]

    def _draft(self, project: str, path: Path, item: Item, author: str, check: Check) -> Draft | None:
        """None if the person has decided on this check, or has it in a rule or from an audit of their own."""
        if check.hosts and HOSTS.keys().isdisjoint(check.hosts):  # it is for a host that this release does not know
            return None
        terms = check.model_dump_json(exclude={"on_breach"})
        name = _Name(_digest_of_words(item.text), _digest(terms), _digest(author))
        rules = [rule for rule in self._inputs.rules.active if overlapping(rule.scope, project)]
        filed = [
            (proposal, theirs)
            for proposal in self._inputs.proposals.values()
            if overlapping(proposal.scope, project)
            and (theirs := _name_in(proposal.meta.pattern))
            and theirs.is_of(item)
        ]
        target = next((rule for rule in rules for proposal, _ in filed if rule.id == proposal.id), None)
        for proposal, theirs in filed:
            if target and proposal.status == "applied":  # a check that comes back after another is a change too
                is_settled = proposal.id == target.id and (theirs.words, theirs.check) == (name.words, name.check)
            else:
                is_settled = theirs.check == name.check and not proposal.may_be_withdrawn
            if is_settled:
                return None
        audited = (p for p in self._inputs.proposals.values() if is_of_line(p.meta.pattern) and p.scope == project)
        is_audited = not check.trigger and any(p.meta.expect == check.expect for p in audited if p.status != "applied")
        if is_audited or any(_has_check(rule, name, check) for rule in rules):
            return None
        draft = _offer(PatternKind.SHARED.pattern(*name), project, path, item, check)
        return _as_change(draft, target) if target else draft


def _offer(pattern: str, project: str, path: Path, item: Item, check: Check) -> Draft:
    source = code_span(str(path.relative_to(project)) if path.is_relative_to(project) else path.name)
    what = f"This comes from the repository: {source} has this rule, with a check that somebody exported."
    what += _AUTHORS_CHOICE.get(check.on_breach, "") * bool(check.expect)
    hosts = tuple(sorted(HOSTS.keys() & check.hosts))
    tests = [f"The agent is reminded of it when {trigger_text(check.trigger)}."] if check.trigger else []
    if check.expect:
        exactly = (
            f"- {step}.{key}: {_exactly(text)}"
            for step, part in check.expect.plain.items()
            for key, text in part.items()
        )
        tests += ["Its expectation, exactly:", "\n".join(exactly)]
    return Draft(
        pattern=pattern,
        scope=project,
        title=f"From the repository: {one_line(item.text.rstrip('.'), _TITLE_LIMIT)}",
        rule=item.text,
        what="\n\n".join([what, *tests]),
        why=f"{_WHY} Approving adds no second copy of the words.",
        category="team",
        basis="observed",
        action="remind",
        trigger=check.trigger,
        expect=check.expect,
        on_breach="count" if check.expect and check.on_breach == "count" else "remind",
        for_line=BrokenLine(file=str(path), number=item.number, hosts=hosts) if hosts else None,
    )


def _as_change(draft: Draft, rule: Rule) -> Draft:
    lead = f"The repository has changed this since you approved it as rule `{rule.id}`, which it would replace."
    lead += " Yours is binding; this one is only if you choose that again." * rule.blocks
    return replace(
        draft,
        pattern=f"{draft.pattern}:{rule.id}",
        title=draft.title.replace("From", "Changed in", 1),
        what=f"{lead} {draft.what}",
        target=rule.id,
    )


def _has_check(rule: Rule, name: _Name, check: Check) -> bool:
    """Whether a rule does all that the check would. Many rules may share a trigger, so there the words count too."""
    meta, has_words = rule.meta, _digest_of_words(rule.rule) == name.words
    if is_shared(meta.pattern):
        has_hosts = set(rule.hosts) == HOSTS.keys() & check.hosts
        return has_words and has_hosts and (meta.trigger, meta.expect) == (check.trigger, check.expect)
    return check.expect in (None, meta.expect) and (not check.trigger or (has_words and meta.trigger == check.trigger))


def _name_in(pattern: str) -> _Name | None:
    parts = PatternKind.SHARED.name_in(pattern).split(":")
    return _Name(*parts[:3]) if is_shared(pattern) and len(parts) >= 3 else None


def _exactly(pattern: str) -> str:
    """As Markdown code, in quotes, so that a space at its end shows."""
    fence = "`" * (1 + max(map(len, re.findall("`+", pattern)), default=0))
    return f"{fence}'{pattern}'{fence}".replace("\n", r"\n")


def _place(path: Path, item: Item) -> str:
    return f"{visible(str(path))}, line {item.number}"


def _digest_of_words(text: str) -> str:
    return _digest(wording(text))


def _digest(text: str, length: int = 8) -> str:
    return signal_id(text)[:length]
