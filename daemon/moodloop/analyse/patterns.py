"""Finds what keeps happening in a history, with no model."""

import weakref
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from moodloop.analyse.catalogue import Catalogue, Entry, load_catalogue
from moodloop.analyse.catalogue.faults import Case, fault_drafts, gather_cases
from moodloop.analyse.drafts import Draft
from moodloop.analyse.folding import folded, with_leftovers
from moodloop.analyse.house import rules as house
from moodloop.analyse.house.grouping import Mentions
from moodloop.analyse.house.themes import Theme, restated
from moodloop.analyse.house.topics import product_terms, recurring
from moodloop.analyse.ideas import IGNORED, idea_of
from moodloop.analyse.words.directives import directives_in
from moodloop.analyse.words.remarks import once_per_message, sentences_of
from moodloop.base.config import Config
from moodloop.base.home import Home
from moodloop.store.proposals import load_proposals
from moodloop.store.records import Signal
from moodloop.store.rules import Rule, load_rules
from moodloop.store.signals import History
from moodloop_hook.project import USER_SCOPE

_QUALITY = "quality:"


class _Study:
    """What has been worked out about one history. The backtest and the verdicts ask about it many times."""

    def __init__(self, catalogue: Catalogue, history: History) -> None:
        self.catalogue = catalogue
        self.size = _size(history)
        self.sentences = sentences_of(history)
        self.cases: dict[Entry, Case] = gather_cases(catalogue, history, self.sentences)

    @cached_property
    def mentions(self) -> Mentions:
        return Mentions(self.sentences)


_studies: dict[int, _Study] = {}


def _study(home: Home, history: History) -> _Study:
    """Kept only as long as the history is, so that nothing forgotten lingers in a daemon."""
    key = id(history)
    if key not in _studies:
        weakref.finalize(history, _studies.pop, key, None)
    if key not in _studies or _studies[key].size != _size(history):
        _studies[key] = _Study(load_catalogue(home), history)
    return _studies[key]


def _size(history: History) -> tuple[int, ...]:
    return len(history.readings), len(history.ratings), len(history.instructions)


def find_drafts(home: Home, config: Config, history: History) -> list[Draft]:
    study, thresholds = _study(home, history), config.proposals
    filed: dict[str, dict[str, str]] = defaultdict(dict)
    for proposal in load_proposals(home).all:
        filed[proposal.meta.pattern][proposal.scope] = proposal.rule
    faults = [
        draft
        for entry, case in study.cases.items()
        for draft in fault_drafts(entry, case, thresholds, filed[entry.pattern])
    ]
    directives = [directive for sentence in study.sentences for directive in directives_in(sentence)]

    def worded(themes: Iterable[Theme]) -> Iterator[Draft]:
        return (draft for theme in themes for draft in house.house_drafts(theme, thresholds))

    drafts = folded(study.catalogue, faults, worded(restated(directives, study.mentions, thresholds.said_sessions)))
    drafts = with_leftovers(drafts, worded(recurring(directives, study.mentions, product_terms(history))))
    rules = load_rules(home).active
    return [draft for draft in drafts if not any(_has_halved(rule, draft, history) for rule in rules)]


def _has_halved(rule: Rule, draft: Draft, history: History) -> bool:
    """No rule ends a fault altogether. One that has halved it is not being ignored."""
    if rule.meta.pattern != draft.pattern or rule.scope not in (USER_SCOPE, draft.scope):
        return False
    turns = (reading for reading in history.readings if draft.scope in (USER_SCOPE, reading.project))
    later_turns = Counter(reading.timestamp > rule.meta.approved for reading in turns)
    later = Counter(signal.timestamp > rule.meta.approved for signal in draft.evidence)
    return 2 * later[True] * later_turns[False] < later[False] * later_turns[True]


def occurrences(home: Home, history: History, pattern: str, rule: str, scope: str) -> list[Signal]:
    """Every signal that shows a pattern within a scope, oldest first. An unknown pattern goes by its rule's wording."""
    if pattern.startswith(IGNORED):
        rules = load_rules(home)
        ignored = [known for known in rules.active + rules.retired if IGNORED + known.id == pattern]
        pattern = ignored[0].meta.pattern if ignored else pattern
    found: list[Signal]
    if pattern.startswith(_QUALITY):
        check = pattern.removeprefix(_QUALITY)
        found = [edit for edit in history.quality if any(violation.check == check for violation in edit.violations)]
    else:
        found = _showing(_study(home, history), pattern, rule)
    in_scope = {signal.id: signal for signal in found if scope in (USER_SCOPE, signal.project)}
    return sorted(in_scope.values(), key=lambda signal: signal.timestamp)


def _showing(study: _Study, pattern: str, rule: str) -> list[Signal]:
    if entry := study.catalogue.entries.get(pattern):
        return study.cases[entry].signals()
    idea = idea_of(study.catalogue, pattern, rule)
    sentences = study.mentions.like(idea.gist)
    faults: list[Signal] = []
    if pattern.startswith(house.ORIGIN):
        sentences += study.mentions.of(house.core_of(pattern))
    else:
        faults = [signal for asked in idea.asks for signal in study.cases[study.catalogue.entries[asked]].signals()]
    return [*once_per_message([remark for sentence in sentences for remark in sentence.remarks]), *faults]
