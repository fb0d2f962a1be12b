"""Gathers the drafts of every source and files them. It is slow to import, so `analysis` decides when it runs."""

from collections.abc import Sequence
from datetime import UTC, datetime

from moodloop.analyse.backtest import backtester
from moodloop.analyse.drafts import Draft
from moodloop.analyse.patterns import find_drafts
from moodloop.analyse.quality import quality_drafts
from moodloop.analyse.queue import Filed, file_drafts
from moodloop.base.config import Config
from moodloop.decide.approval import finish_interrupted
from moodloop.deliver.prepared import prepare
from moodloop.measure.upkeep import upkeep_drafts, withdraw_outdated
from moodloop.run.forget import finish_erasing
from moodloop.store.rules import load_rules
from moodloop.store.signals import Store
from moodloop.store.tombstones import recorded_tombstones


def propose(store: Store, config: Config, analysts_drafts: Sequence[Draft] = ()) -> Filed:
    """Hold the state lock."""
    home, now = store.home, datetime.now(UTC)
    finish_interrupted(home)
    finish_erasing(store, recorded_tombstones(store))
    history = store.history()
    upkeep = upkeep_drafts(home, history, load_rules(home).active, config)
    withdraw_outdated(home, upkeep, now)
    drafts = [
        *find_drafts(home, config, history),
        *quality_drafts(config, history),
        *upkeep,
        # A session may have been forgotten while the model was thinking.
        *(draft for draft in analysts_drafts if all(store.get(type(signal), signal.id) for signal in draft.evidence)),
    ]
    filed = file_drafts(home, config, drafts, backtester(store, config, history), now)
    prepare(home)
    return filed
