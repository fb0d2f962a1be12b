"""Finds what the person has still had to say since a line said it."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from moodloop.audit.counts.counting import Counts
from moodloop.audit.counts.limits import hosts_of, limits_of
from moodloop.audit.results import AuditedLine
from moodloop.sense.history import History
from moodloop.sense.instruction_lines import InstructionLine
from moodloop.sense.instructions.catalogue import load_catalogue
from moodloop.sense.instructions.orders import is_order, point_of, terms_of
from moodloop.sense.instructions.sentences import Sentence, names_in, split_sentences
from moodloop.sense.instructions.slots import slots_in
from moodloop.sense.matches import Matches, trusted_matches
from moodloop.sense.rule_labels import RuleLabeller
from moodloop.store.config import Config
from moodloop.store.patterns import PatternKind
from moodloop.store.records import Instruction, Match, Rating, Reading, message_of
from moodloop.store.signals import Store
from moodloop.store.tombstones import load_tombstones

Said = Rating | Instruction

_LONGEST_POINT = 160  # characters. A longer line touches much that it does not ask for.


class Repeats:
    def __init__(self, store: Store, config: Config, project: str, counts: Counts) -> None:
        self._store, self._project, self._counts = store, project, counts
        self._tombstones, self._catalogue = load_tombstones(store, config), load_catalogue(store.home)
        self._matches = Matches(History(store))
        self._labeller = RuleLabeller(self._catalogue, self._matches.model_patterns)

    def of(self, audited: AuditedLine, by_model: set[str]) -> list[Said]:
        """The messages that said what the line does, where and when it held. Newest first."""
        line, matches = audited.line, self._matches
        linked = by_model | {name for name, found in matches.model_patterns.items() if line.pattern in found.same}
        found = [match for pattern in linked for match in self._said(pattern) if not match.hint]
        if matches.by_pattern and not (line.has_children or line.is_code):
            found += self._by_phrases(line)
        said = matches.evidence(match for match in found if self._held_for(audited, match))
        messages = (signal for signal in said if isinstance(signal, Said))
        return sorted(messages, key=lambda signal: (signal.timestamp, message_of(signal)), reverse=True)

    def _by_phrases(self, line: InstructionLine) -> Iterable[Match]:
        """The same standing order, or the catalogue entry of a short line that begins by asking for it."""
        for pattern in self._labeller.labels(line.pattern, line.text).asks:
            if PatternKind.of(pattern) == PatternKind.STANDING_ORDER:
                yield from (match for match in self._said(pattern) if not match.hint)
            elif (found := self._said(pattern)) and self._is_its_point(line, pattern):
                yield from (match for match in found if self._asks_the_same(line, match))

    def _is_its_point(self, line: InstructionLine, pattern: str) -> bool:
        """A line that names a command may only tell what it is, unless it is worded as an order."""
        first = next(iter(split_sentences(line.text)), "")
        is_short = len(line.text) <= _LONGEST_POINT
        return (
            is_short and self._asks_for(first, pattern) and (is_order(Sentence(first)) or not self._is_broad(pattern))
        )

    def _asks_the_same(self, line: InstructionLine, match: Match) -> bool:
        said = self._matches.signals[match.signal]
        texts = split_sentences(said.excerpt or "") if isinstance(said, Said) else []
        sentences = [Sentence(text) for text in texts if self._asks_for(text, match.pattern)]
        names, ours = [name.text.casefold() for name in names_in(line.text)], _terms(Sentence(line.text))
        is_firm = not match.hint or any(map(is_order, sentences))
        is_close = any(_terms(one) <= ours or any(name in one.text.casefold() for name in names) for one in sentences)
        return (is_firm and is_close) if names or self._is_broad(match.pattern) else (is_firm or is_close)

    def _is_broad(self, pattern: str) -> bool:
        """Whether the entry stands for many things: "run the tests" does not repeat "run the linter"."""
        return bool(slots_in(self._catalogue.entries[pattern].rule))

    def _asks_for(self, text: str, pattern: str) -> bool:
        return pattern in self._labeller.labels("", text).asks

    def _said(self, pattern: str) -> list[Match]:
        """Its matches by what a message says, and not by the turn that it follows."""
        entry, matches = self._catalogue.entries.get(pattern), self._matches
        found = trusted_matches(entry, matches, self._project) if entry else matches.of(pattern, self._project)
        return [match for match in found if match.labeller in ("model", "order", "phrase")]

    def _held_for(self, audited: AuditedLine, match: Match) -> bool:
        line, limits = audited.line, limits_of(audited.line, audited.test)
        return (
            match.host in hosts_of(line, audited.test, self._counts.started.get(match.session_id, ()))
            and not self._tombstones.covers_signal(match)
            and (not any(limits) or match.turn_id in self._counts.worked_in[limits])
            and (not audited.written or _began(self._store, self._counts.began, match) > audited.written)
        )


def _terms(sentence: Sentence) -> set[str]:
    return set(terms_of(point_of(sentence)))


def _began(store: Store, known: Mapping[str, datetime], match: Match) -> datetime:
    """When its session began. Its transcript may be gone."""
    if match.session_id in known:
        return known[match.session_id]
    return min(signal.timestamp for signal in (match, *store.signals(Reading, match.session_id)))
