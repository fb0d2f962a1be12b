"""A look at what the signals so far call for, while the rest are still being read. Nothing is filed."""

from moodloop.propose.drafts import Draft
from moodloop.propose.existing import ExistingRules
from moodloop.propose.filing import find_drafts
from moodloop.propose.inputs import AnalysisInputs
from moodloop.sense.history import History
from moodloop.store.config import Config
from moodloop.store.home import Home
from moodloop.store.proposals import load_proposals
from moodloop.store.signals import open_store
from moodloop.text.redact import holds_secret


def early_drafts(home: Home, config: Config) -> list[Draft]:
    """The drafts for new rules that nothing says yet, those with most evidence first."""
    with open_store(home) as store:
        queue = load_proposals(home, projects=store.projects)
        inputs = AnalysisInputs(config, History(store), queue)
        existing = ExistingRules(inputs, queue.broken)
        return [
            draft
            for draft in sorted(find_drafts(inputs), key=lambda draft: -len(draft.evidence))
            if draft.action == "add"
            and not (holds_secret(draft.rule) or existing.is_written(draft))
            and not (existing.rules_like(draft) or existing.proposals_like(draft))
        ]
