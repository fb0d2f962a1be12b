"""Gathers the drafts of every source and files them. It is slow to import, so `pipeline` decides when it runs."""

from datetime import UTC, datetime

from moodloop.propose.backtest import backtester
from moodloop.propose.existing import Existing
from moodloop.propose.forgotten import without_turned_down
from moodloop.propose.queue import Filed, file_drafts
from moodloop.propose.sources import find_drafts
from moodloop.propose.sources.quality import quality_drafts
from moodloop.propose.sources.upkeep import upkeep_drafts, withdraw_outdated
from moodloop.sense.labelling import store_labels
from moodloop.store.config import Config
from moodloop.store.signals import Store


def propose(store: Store, config: Config) -> Filed:
    """Hold the state lock."""
    home, now = store.home, datetime.now(UTC)
    history = store_labels(store)
    known = Existing(home, history)
    upkeep = upkeep_drafts(known, config)
    withdraw_outdated(known, upkeep, now)
    drafts = [*find_drafts(known, config.proposals), *quality_drafts(config, history), *upkeep]
    return file_drafts(known, config, without_turned_down(drafts, known), backtester(store, config, known), now)
