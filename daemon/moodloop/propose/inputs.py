"""What an analysis reads: the settings, matches, catalogue, proposals, rules and instruction files."""

from collections.abc import Iterable, Mapping
from functools import cache, cached_property

from moodloop.measure.exposure import Exposure
from moodloop.measure.rule_verdict import RuleVerdict
from moodloop.measure.verdicts import RuleJudge
from moodloop.propose.drafted import DraftedExpectations
from moodloop.propose.trial import Trials
from moodloop.sense.history import History
from moodloop.sense.instruction_lines import read_instruction_lines
from moodloop.sense.instructions.catalogue import load_catalogue
from moodloop.sense.matches import Matches
from moodloop.sense.rule_labels import RuleLabeller, is_by_phrases
from moodloop.store.comparisons import load_comparisons
from moodloop.store.config import Config
from moodloop.store.proposal_file import Proposal
from moodloop.store.proposals import ProposalQueue
from moodloop.store.records import Signal, signal_id, subject_of
from moodloop.store.rules import load_rules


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
        self.labeller = RuleLabeller(self.catalogue, self.matches.model_patterns)
        self.labels = self.labeller.labels
        self._queue = queue
        self._first_name = cache(queue.projects.first_name)

    @cached_property
    def assessments(self) -> dict[str, tuple[RuleVerdict, Exposure]]:
        """For each rule in force, by its id: the verdict, and what it rests on."""
        judge = RuleJudge(self.matches, self.catalogue, self.rules, self.config)
        return {rule.id: judge.assess(rule) for rule in self.rules.active}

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
        keys, matched = list(ids), self.matches.signals
        others = self.matches.history.stored(key for key in keys if key not in matched)
        return [signal for key in keys if (signal := matched.get(key) or others.get(key))]
