"""Gathers the drafts of every source and files them. It is slow to import, so `analysis` decides when it runs."""

from datetime import UTC, datetime

from moodloop.analyse.backtest import backtester
from moodloop.analyse.known import Known
from moodloop.analyse.labelling import store_labels
from moodloop.analyse.patterns import find_drafts
from moodloop.analyse.quality import quality_drafts
from moodloop.analyse.queue import Filed, file_drafts
from moodloop.analyse.wiped import without_turned_down
from moodloop.base.config import Config
from moodloop.decide.approval import finish_interrupted
from moodloop.deliver.prepared import prepare
from moodloop.measure.upkeep import upkeep_drafts, withdraw_outdated
from moodloop.run.forget import finish_erasing
from moodloop.run.moving_in import drop_doubled_ratings
from moodloop.store.signals import Store
from moodloop.store.tombstones import recorded_tombstones


def propose(store: Store, config: Config) -> Filed:
    """Hold the state lock."""
    home, now = store.home, datetime.now(UTC)
    finish_interrupted(home)
    finish_erasing(store, recorded_tombstones(store))
    drop_doubled_ratings(store)
    history = store_labels(store)
    known = Known(home, history)
    upkeep = upkeep_drafts(known, config)
    withdraw_outdated(known, upkeep, now)
    drafts = [*find_drafts(known, config.proposals), *quality_drafts(config, history), *upkeep]
    filed = file_drafts(known, config, without_turned_down(drafts, known), backtester(store, config, known), now)
    prepare(home)
    return filed
