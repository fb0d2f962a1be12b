"""Files the rules that a running session has asked for, and says in a line what has become of each."""

from collections.abc import Collection
from datetime import UTC, datetime

from moodloop.propose.drafts import Draft
from moodloop.propose.existing import ExistingRules
from moodloop.propose.filing import file_requests
from moodloop.propose.inputs import AnalysisInputs
from moodloop.propose.sources.requests import drafts
from moodloop.sense.history import History
from moodloop.store.config import Config
from moodloop.store.home import Home
from moodloop.store.lock import state_lock
from moodloop.store.proposal_file import FORGOTTEN_TEXT
from moodloop.store.proposals import load_proposals
from moodloop.store.signals import open_store
from moodloop.text.formatting import one_line

_COLUMNS = 64  # of a notice, so that it fits a line after what a host puts before it


def file_and_answer(home: Home, config: Config, requests: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """The notices, by the ids of the requests' signals, and what went wrong."""
    with state_lock(home), open_store(home) as store:
        queue = load_proposals(home, projects=store.projects)
        inputs = AnalysisInputs(config, History(store), queue)
        existing = ExistingRules(inputs, queue.broken)
        asked = {signal.id: draft for draft in drafts(inputs) for signal in draft.evidence if signal.id in requests}
        problems = file_requests(queue, existing, list(asked.values()), datetime.now(UTC)).problems
        return {request: one_line(_answer(draft, existing), _COLUMNS) for request, draft in asked.items()}, problems


def _answer(draft: Draft, existing: ExistingRules) -> str:
    """Names the rule that says it, or else the proposal whose approval would. Empty if there is neither."""
    for rule in existing.rules_like(draft):
        return f"Rule {rule.id} says so already: {rule.rule}"
    for proposal in sorted(existing.proposals_like(draft), key=lambda proposal: proposal.status != "pending"):
        is_spent = proposal.rule == FORGOTTEN_TEXT or existing.inputs.rules.in_force(proposal.id)
        if proposal.meta.action != "add" or is_spent:
            continue
        if proposal.status == "rejected":
            return f"You rejected that before. {{mood}} approve {proposal.id} adds it."
        return f"{{mood}} approve {proposal.id} adds: {proposal.rule}"
    return ""
