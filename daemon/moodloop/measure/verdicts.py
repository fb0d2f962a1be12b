"""Whether each rule is helping.

Finding a pattern in a year of messages takes seconds, so each analysis leaves its verdicts in the cache. They are
filed under a digest of all that they were worked out from, and a stale one is never found.
"""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from importlib.metadata import version

import msgspec

from moodloop.analyse.backtest import first_wording
from moodloop.analyse.catalogue import load_catalogue
from moodloop.analyse.patterns import occurrences
from moodloop.base.config import Config, load_config
from moodloop.base.files import write_atomically
from moodloop.base.home import Home
from moodloop.measure.exposure import Exposure, Timeline
from moodloop.measure.judgement import Verdict, judge
from moodloop.store.records import signal_id
from moodloop.store.rules import Rule, load_rules
from moodloop.store.signals import History

__all__ = ["Assessor", "Verdict", "verdicts"]

_CACHE = "verdicts.msgpack"


def verdicts(home: Home, history: History, rules: Sequence[Rule]) -> dict[str, Verdict]:
    """By the rule's id."""
    assessor = Assessor(home, history, load_config(home))
    return {rule.id: assessor.verdict(rule) for rule in rules}


class Assessor:
    """Judges rules by one history."""

    def __init__(self, home: Home, history: History, config: Config) -> None:
        self._home, self._history, self._rules = home, history, load_rules(home)
        self._threshold = config.proposals.observed_occurrences
        self._reached: dict[str, Verdict] = {}

    def verdict(self, rule: Rule) -> Verdict:
        return self._cached.get(self._key(rule)) or self.assess(rule)[0]

    def assess(self, rule: Rule) -> tuple[Verdict, Exposure]:
        wording = first_wording(rule, self._rules)
        signals = occurrences(self._home, self._history, rule.meta.pattern, wording, rule.scope)
        exposure = self._timeline.exposure(rule, signals)
        verdict = self._reached[self._key(rule)] = judge(rule, exposure, self._threshold)
        return verdict, exposure

    def cache_verdicts(self) -> None:
        """Those reached so far, and those of the retired rules, which the report shows too."""
        for rule in self._rules.retired:
            self.assess(rule)
        write_atomically(self._home.cache / _CACHE, msgspec.msgpack.encode({self._digest: self._reached}))

    def _key(self, rule: Rule) -> str:
        return signal_id(rule.meta.model_dump_json(), first_wording(rule, self._rules))

    @cached_property
    def _timeline(self) -> Timeline:
        return Timeline(self._history)

    @cached_property
    def _cached(self) -> dict[str, Verdict]:
        try:
            kept = msgspec.msgpack.decode((self._home.cache / _CACHE).read_bytes(), type=dict[str, dict[str, Verdict]])
        except (OSError, msgspec.DecodeError):
            return {}
        return kept.get(self._digest, {})

    @cached_property
    def _digest(self) -> str:
        catalogue = {name: entry.meta.model_dump_json() for name, entry in load_catalogue(self._home).entries.items()}
        inputs = version("moodloop"), self._threshold, catalogue, self._history
        return hashlib.sha256(msgspec.msgpack.encode(inputs)).hexdigest()
