"""Answers "make that a rule" in the session that said it: with a proposal, and a notice of how to approve it."""

from collections.abc import Sequence
from datetime import UTC, datetime

from moodloop.deliver.footers import add_notice
from moodloop.errors import MoodloopError
from moodloop.store.config import Config
from moodloop.store.home import Home
from moodloop.store.lock import state_lock
from moodloop.store.records import Instruction, Signal
from moodloop.store.signals import open_store
from moodloop.text.formatting import one_line

_SHOWN = 34  # characters of the rule, so that the notice fits a line after what a host puts before it


def answer_requests(home: Home, config: Config, session_id: str, added: Sequence[Signal]) -> list[str]:
    """Answers the requests among a session's new signals, and returns what went wrong."""
    if not (said := [signal for signal in added if isinstance(signal, Instruction)]):
        return []
    from moodloop.sense.instructions.requests import is_request

    requests = list(filter(is_request, said))
    for request in (request for request in requests if not request.excerpt):
        add_notice(home, session_id, request.id, "To make that a rule, type {mood} rule and the rule's words.")
    try:
        worded = {request.id for request in requests if request.excerpt}
        return _propose(home, config, session_id, worded) if worded else []
    except MoodloopError as error:  # the footer must still come, and the next analysis files the proposal
        return [str(error)]


def _propose(home: Home, config: Config, session_id: str, requests: set[str]) -> list[str]:
    from moodloop.propose.filing import file_requests
    from moodloop.propose.inputs import AnalysisInputs
    from moodloop.propose.sources.requests import drafts
    from moodloop.store.proposals import load_proposals

    with state_lock(home), open_store(home) as store:
        queue = load_proposals(home, projects=store.projects)
        inputs = AnalysisInputs(config, store.history(), queue)
        asked = [draft for draft in drafts(inputs) if any(signal.id in requests for signal in draft.evidence)]
        filed = file_requests(queue, inputs, asked, datetime.now(UTC))
        # Also one that another process has just filed, that was put off, or whose rule has been retired.
        own = (queue.by_id.get(inputs.proposal_id(draft.pattern, draft.scope)) for draft in asked)
        for proposal in filter(None, own):
            is_new = not requests.isdisjoint(proposal.meta.signals)
            is_off = proposal.status in ("deferred", "applied") and not inputs.rules.in_force(proposal.id)
            if is_new or is_off:
                text = f"{{mood}} approve {proposal.id} adds: {one_line(proposal.rule, _SHOWN)}"
                add_notice(home, session_id, proposal.id, text)
    return filed.problems
