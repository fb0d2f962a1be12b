"""Looks up the stored matches of a history, and what was read for each pattern."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from moodloop.sense.history import History
from moodloop.sense.instructions.catalogue import CatalogueEntry
from moodloop.sense.sessions import SessionTurns
from moodloop.store.patterns import PatternKind
from moodloop.store.records import IN_ORDER, Match, Pattern, Signal, subject_of
from moodloop.store.rules import Rule, Rules
from moodloop.store.withdrawals import Withdrawals
from moodloop_hook.project import USER_SCOPE

_CLEAREST_FIRST = ("model", "order", "phrase", "reaction", "cause", "finding")
_GUESSES = ("phrase", "cause")


class Matches:
    def __init__(self, history: History) -> None:
        self.history = history
        self.withdrawals = Withdrawals(history.withdrawals)
        self.signals = history.signals
        self.messages_read = {message for read in history.coverage for message in read.messages}  # by a model
        self.model_patterns: dict[str, Pattern] = {pattern.pattern: pattern for pattern in history.patterns}
        self.by_pattern: dict[str, list[Match]] = defaultdict(list)
        for match in history.matches:
            if match.signal in self.signals:  # or its rating was withdrawn
                self.by_pattern[match.pattern].append(match)

    def of(self, pattern: str, scope: str = USER_SCOPE) -> list[Match]:
        return [match for match in self.by_pattern.get(pattern, ()) if scope in (USER_SCOPE, match.project)]

    def evidence(self, matches: Iterable[Match]) -> list[Signal]:
        """One signal for each message or turn: the clearest first, and of those the newest."""
        newest = sorted(matches, key=IN_ORDER, reverse=True)
        found: dict[str, Signal] = {}
        for match in sorted(newest, key=lambda match: (bool(match.hint), _CLEAREST_FIRST.index(match.labeller))):
            found.setdefault(subject_of(match), self.signals[match.signal])
        return list(found.values())

    def occurrences(self, pattern: str, scope: str) -> list[Signal]:
        """Every signal that shows a pattern within a scope. A quality score is its own label."""
        if PatternKind.of(pattern) != PatternKind.QUALITY:
            return self.evidence(self.of(pattern, scope))
        check, edits = PatternKind.QUALITY.name_in(pattern), self.history.flawed_edits
        return [edit for edit in edits if scope in (USER_SCOPE, edit.project) and check in edit.checks]

    def turns_read_for(self, pattern: str, *, or_found_in: bool = False) -> set[str]:
        """The turns in which a model looked for the pattern. Where it first found one, it may have cited only some."""
        whole = (read for read in self.history.coverage if not read.partial)
        looked = [read for read in whole if pattern in read.patterns or (or_found_in and pattern in read.found)]
        return {turn for read in looked for turn in read.turns} - self._headless if looked else set()

    def turns_looked_at(self, pattern: str, scope: str) -> list[SessionTurns]:
        """The turns in which any labeller would have found the pattern. Only a model leaves some out."""
        sessions, found = self.history.sessions_in(scope), self.of(pattern, scope)
        if PatternKind.of(pattern) == PatternKind.QUALITY:
            return [session for session in sessions if session.id not in self.history.unscored]
        if any(match.labeller != "model" for match in found):
            return sessions
        read = self.turns_read_for(pattern, or_found_in=True) | {match.turn_id for match in found}
        return [part for session in sessions if (part := session.within(read))] if read else sessions

    @cached_property
    def _headless(self) -> set[str]:
        """Nobody was there to say anything, so the silence of these turns shows nothing."""
        return {turn for session in self.history.sessions for turn in session.headless}


def pattern_of(rule: Rule, rules: Rules) -> str:
    """What a rule is counted by: the pattern of its first wording, or of the rule that it is a reminder of."""
    others = {each.id: each for each in rules.active + rules.retired}
    while earlier := others.pop(rule.meta.replaces or PatternKind.IGNORED.name_in(rule.meta.pattern), None):
        rule = earlier
    return rule.meta.pattern or PatternKind.OWN.pattern(rule.id)


def trusted_matches(entry: CatalogueEntry, matches: Matches, scope: str = USER_SCOPE) -> list[Match]:
    """The entry's matches, without the bundled guesses about messages that a model has read."""
    read = set() if entry.own else matches.messages_read
    return [m for m in matches.of(entry.pattern, scope) if m.labeller not in _GUESSES or m.message_id not in read]
