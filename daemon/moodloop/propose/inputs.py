"""What an analysis reads: the settings, matches, catalogue, proposals, rules and instruction files."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from moodloop.propose.drafted import DraftedExpectations
from moodloop.propose.instruction_lines import read_instruction_lines
from moodloop.propose.trial import Trials
from moodloop.sense.instructions.catalogue import load_catalogue
from moodloop.sense.instructions.compound_orders import order_patterns_in
from moodloop.sense.instructions.sentences import Sentence, names_in, split_sentences
from moodloop.sense.matches import Matches, subject_of
from moodloop.store.comparisons import load_comparisons
from moodloop.store.config import Config
from moodloop.store.patterns import PatternKind
from moodloop.store.proposal_file import Proposal
from moodloop.store.proposals import ProposalQueue
from moodloop.store.records import Signal, signal_id
from moodloop.store.rules import load_rules
from moodloop.store.signals import History

_LONGEST_LABELLED = 2000  # characters


class RuleLabels(NamedTuple):
    """What the phrases find in a rule or in a line of an instruction file. People edit these, so it is not stored."""

    asks: set[str]  # the catalogue entries and standing orders that its words ask for
    opposes: set[str]
    commands: set[str]


class AnalysisInputs:
    """Loaded once, and only read from."""

    def __init__(self, config: Config, history: History, queue: ProposalQueue, trials: Trials | None = None) -> None:
        self.config, self.thresholds = config, config.proposals
        self.matches = Matches(history)
        self.trials = trials  # without them no transcript is read, and so no expectation is proposed
        self.drafted = DraftedExpectations(history.drafting)
        self.catalogue = load_catalogue(queue.home)
        self.rules = load_rules(queue.home, queue.projects)
        self.comparisons = load_comparisons(queue.home)
        self.lines = cache(read_instruction_lines)  # of the instruction files, by scope
        self.labels = cache(self._labels)
        self._queue = queue
        self._withdrawn = {rating.id: rating for rating in history.withdrawn}
        self._first_name = cache(queue.projects.first_name)

    @property
    def proposals(self) -> Mapping[str, Proposal]:
        """By id, as they are now."""
        return self._queue.by_id

    def proposal_id(self, pattern: str, scope: str) -> str:
        """The id of the pattern's proposal in this scope, whether or not it has one yet."""
        filed = (p.id for p in self.proposals.values() if (p.meta.pattern, p.scope) == (pattern, scope))
        usual = signal_id(pattern, self._first_name(scope))[:8]
        return usual if usual in self.proposals else next(filed, usual)  # a merged project's has another

    def is_guess(self, proposal: Proposal) -> bool:
        """Whether it rests on bundled phrases and waits untouched, so that a model is left to find it for itself."""
        meta, entry = proposal.meta, self.catalogue.entries.get(proposal.meta.pattern)
        is_bundled = is_by_phrases(meta.pattern) and not (entry and entry.own)
        return meta.basis == "said" and is_bundled and proposal.may_be_withdrawn

    def evidence_of(self, pattern: str, scope: str, cited: Iterable[str]) -> list[Signal]:
        """A pattern's matches and what its proposal cites, which is all that there is for one from before matches."""
        signals = [*self.matches.occurrences(pattern, scope), *self.signals_with(cited)]
        signals = [each for each in signals if not self.matches.withdrawals.cover(subject_of(each), pattern)]
        return list({subject_of(signal): signal for signal in reversed(signals)}.values())[::-1]

    def signals_with(self, ids: Iterable[str]) -> list[Signal]:
        """The signals with these ids. A withdrawn rating counts: it still says which message a proposal was about."""
        return [signal for key in ids if (signal := self.matches.signals.get(key) or self._withdrawn.get(key))]

    def _labels(self, pattern: str, text: str) -> RuleLabels:
        text = text[:_LONGEST_LABELLED]
        commands = {name.text for name in names_in(text) if name.kind == "command"}
        if pattern in self.catalogue.entries:  # its later sentences are details and exceptions
            return RuleLabels({pattern}, set(), commands)
        sentences = [Sentence(sentence) for sentence in split_sentences(text)]
        stances = [
            (entry.pattern, stance) for each in sentences for entry, stance in self.catalogue.stances(each).items()
        ]
        orders = order_patterns_in(sentences)
        asks = {name for name, stance in stances if stance == "asks"} | {order.pattern for order in orders}
        opposes = {name for name, stance in stances if stance == "opposes"} | {order.opposite for order in orders}
        return RuleLabels(asks, opposes - asks, commands)


def is_requested(pattern: str) -> bool:
    """Whether the person asked for it to be a rule. Its proposal waits for them, and gives way to no other."""
    return PatternKind.of(pattern) == PatternKind.REQUESTED


def is_by_phrases(pattern: str) -> bool:
    """Whether it is of a kind that is found and worded with no model."""
    return PatternKind.of(pattern) in (PatternKind.CATALOGUE, PatternKind.STANDING_ORDER)
