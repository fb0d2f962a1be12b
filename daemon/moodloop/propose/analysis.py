from moodloop.propose import filing
from moodloop.store.config import Config
from moodloop.store.proposals import load_proposals
from moodloop.store.signals import Store


def propose(store: Store, config: Config) -> filing.FilingResult:
    return filing.propose(store, config, load_proposals(store.home))
