"""The patterns of a period: what the person keeps saying or the agent keeps doing, and how often."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from moodloop.measure.covers import Cover, Remedy, covers_of
from moodloop.read.turns import UNKNOWN_TIME
from moodloop.sense.instructions.catalogue import Catalogue
from moodloop.sense.instructions.orders import as_rule, order_patterns
from moodloop.sense.instructions.sentences import Sentence
from moodloop.sense.instructions.slots import fill, slots_in
from moodloop.sense.matches import Matches, trusted_matches
from moodloop.sense.rule_labels import RuleLabeller, is_by_phrases
from moodloop.store.patterns import PatternKind
from moodloop.store.proposal_file import FORGOTTEN_TEXT
from moodloop.store.records import Instruction, Rating, Signal, Tally, subject_of
from moodloop.text.redact import holds_secret, redacted_excerpt
from moodloop_hook.project import USER_SCOPE

_FEWEST_SESSIONS = 2  # of a pattern that has no rule or proposal
_TITLE_LIMIT = 100
# A proposal from before matches were stored has only the signals that it cites.
_CITED = (PatternKind.STANDING_ORDER, PatternKind.ANALYST)


@dataclass(frozen=True)
class Recurring:
    pattern: str
    title: str
    said: int  # messages in which the person brought it up
    seen: int  # turns in which the agent's steps showed it, or broke the expectation of its rule
    sessions: int
    last: date | None
    covers: list[Cover]

    def cover_lines(self) -> list[tuple[Cover, str]]:
        return [(cover, cover.sentence(self.covers)) for cover in self.covers]

    @property
    def times(self) -> int:
        return self.said + self.seen


def recurring_patterns(
    matches: Matches, catalogue: Catalogue, remedies: Sequence[Remedy], is_wanted: Callable[[Signal], bool]
) -> tuple[list[Recurring], set[str]]:
    """The patterns, those said most often first, and the messages and turns that they tell of."""
    labeller, found = RuleLabeller(catalogue, matches.model_patterns), []
    counted = (remedy for remedy in remedies if remedy.expect_key)
    breaches = {rule.id: list(filter(is_wanted, _breaches(rule, matches.history.breaches))) for rule in counted}
    for pattern in sorted({*matches.by_pattern, *(remedy.pattern for remedy in remedies)}):
        matched = [signal for signal in _evidence(pattern, matches, catalogue, remedies) if is_wanted(signal)]
        evidence = matched + [each for r in remedies if r.pattern == pattern for each in breaches.get(r.id, ())]
        if evidence and (wording := next(_wordings(pattern, evidence, matches, catalogue, remedies), None)):
            title, rule = wording
            covers = covers_of(pattern, rule, {signal.project for signal in evidence}, remedies, labeller)
            evidence += [each for cover in covers for each in breaches.get(cover.id, ())]
            row = _counted(pattern, redacted_title(title, rule), evidence, covers)
            if any(cover.id for cover in covers) or row.sessions >= _FEWEST_SESSIONS:
                found.append((row, set(map(subject_of, matched))))
    return _each_idea_once(found, matches, remedies), {subject for _, subjects in found for subject in subjects}


def redacted_title(title: str, rule: str) -> str:
    """One that was cut from a rule with a secret may end in half of it, so it is cut anew."""
    return redacted_excerpt((rule if holds_secret(rule) else title).rstrip(".。"), _TITLE_LIMIT)


def _each_idea_once(
    found: list[tuple[Recurring, set[str]]], matches: Matches, remedies: Sequence[Remedy]
) -> list[Recurring]:
    own = {remedy.pattern for remedy in remedies}
    # A rule or a proposal with no matches of its own is told of beside a matched pattern that it covers.
    taken = {cover.id for row, _ in found if row.pattern in matches.by_pattern for cover in row.covers}
    renamed = {r.pattern for r in remedies if r.id in taken and r.pattern not in matches.by_pattern}
    found = [each for each in found if each[0].pattern not in renamed]
    found.sort(key=lambda each: (each[0].pattern not in own, is_by_phrases(each[0].pattern), -len(each[1])))
    kept: list[tuple[Recurring, set[str]]] = []
    for row, subjects in found:
        if row.pattern in own or not any(_repeats(row, subjects, *other) for other in kept):
            kept.append((row, subjects))
    return sorted((row for row, _ in kept), key=lambda row: (-row.said, -row.seen, -row.sessions, row.title))


def _breaches(rule: Remedy, tallies: Sequence[Tally]) -> list[Signal]:
    broken = (each for each in tallies if rule.expect_key in each.broken and rule.scope in (USER_SCOPE, each.project))
    return [tally for tally in broken if not rule.line or rule.line.held_in(tally)]


def _evidence(pattern: str, matches: Matches, catalogue: Catalogue, remedies: Sequence[Remedy]) -> list[Signal]:
    """One signal for each message or turn."""
    if PatternKind.of(pattern) == PatternKind.QUALITY:
        return matches.occurrences(pattern, USER_SCOPE)
    entry = catalogue.entries.get(pattern)
    if not (entry or pattern in matches.by_pattern) and PatternKind.of(pattern) in _CITED:
        ids = [key for remedy in remedies if remedy.pattern == pattern for key in remedy.cited]
        stored = matches.history.stored(ids)
        cited = matches.history.store.in_force(stored[key] for key in ids if key in stored)
        by_subject = {subject_of(signal): signal for signal in cited}
        return [signal for key, signal in by_subject.items() if not matches.withdrawals.cover(key, pattern)]
    return matches.evidence(trusted_matches(entry, matches) if entry else matches.of(pattern))


def _wordings(
    pattern: str, evidence: Sequence[Signal], matches: Matches, catalogue: Catalogue, remedies: Sequence[Remedy]
) -> Iterator[tuple[str, str]]:
    """The titles and rules that the pattern has, the best first."""
    filed = dict.fromkeys((r.title, r.rule) for r in remedies if r.pattern == pattern and r.rule != FORGOTTEN_TEXT)
    if worded := matches.model_patterns.get(pattern):
        yield worded.title, worded.rule
    if entry := catalogue.entries.get(pattern):
        if slots_in(entry.title) and len(filed) == 1 and len({signal.project for signal in evidence}) == 1:
            yield from filed  # it names the project's command or file
        yield fill(entry.title, {}), fill(entry.rule, {})
    said = (line for each in evidence if isinstance(each, Instruction) for line in (each.excerpt or "").split("\n"))
    for sentence in map(Sentence, said):
        if order_patterns(sentence).pattern == pattern:
            yield as_rule(sentence), as_rule(sentence)
    yield from filed


def _counted(pattern: str, title: str, evidence: Sequence[Signal], covers: list[Cover]) -> Recurring:
    last = max(signal.timestamp for signal in evidence)
    return Recurring(
        pattern,
        title,
        said=sum(isinstance(signal, Rating | Instruction) for signal in evidence),
        seen=len({signal.turn_id for signal in evidence if not isinstance(signal, Rating | Instruction)}),
        sessions=len({signal.session_id for signal in evidence}),
        last=last.astimezone().date() if last > UNKNOWN_TIME else None,
        covers=covers,
    )


def _repeats(row: Recurring, subjects: set[str], other: Recurring, others_subjects: set[str]) -> bool:
    """Whether another labeller has mostly the same messages. One labeller keeps two ideas in a message apart."""
    differ = PatternKind.of(row.pattern) != PatternKind.of(other.pattern)
    return differ and 2 * len(subjects & others_subjects) > len(subjects)
