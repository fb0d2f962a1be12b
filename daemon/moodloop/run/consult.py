"""One round with a model: rate the new messages, then ask the analyst. No call holds the state lock."""

import asyncio
import os

from moodloop.analyse.analyst.dossier import Dossier, gather
from moodloop.analyse.analyst.pitches import Pitches, analyst_request, recurs, vet
from moodloop.analyse.page import proposal_id
from moodloop.base.config import Config
from moodloop.base.home import Home
from moodloop.model.allowance import Allowance
from moodloop.model.ask import ask
from moodloop.model.request import ModelError, Request
from moodloop.run.analysis import analyse
from moodloop.run.notice import announce
from moodloop.run.proposing import propose
from moodloop.run.unrated import find_unrated, is_hidden, note_finished, store_verdicts
from moodloop.sense.model_ratings import Verdicts, match_verdicts, rating_request
from moodloop.store.health import describe, report_outcome
from moodloop.store.lock import acquire, state_lock
from moodloop.store.proposals import load_proposals
from moodloop.store.records import Rating
from moodloop.store.signals import Store, open_store
from moodloop.store.tombstones import load_tombstones
from moodloop_hook.paths import CHILD_VARIABLE

_SEEN = ("analyst", "seen")
_CROWDED_OUT = ("analyst", "crowded out")  # the scopes in which an idea found the queue full


def consult(home: Home, config: Config, *, asked: bool = False) -> list[str]:
    """Returns what went wrong. `asked` means that a person is waiting, who need not sit out a pause."""
    if os.environ.get(CHILD_VARIABLE):
        return []
    if (lock := acquire(home.cache / "consult.lock", wait=False)) is None:
        return ["the model is busy with another run; what is new will wait for the next"]
    try:
        return _consult(home, config, *_allowances(home, config, asked))
    except Exception as error:  # the result without a model must stand, even after a fault of ours
        report_outcome(home, "model", describe(error))
        return [f"the run with a model failed: {describe(error)}"]
    finally:
        os.close(lock)


def preview(home: Home, config: Config) -> list[str]:
    """The prompts of the next run. The analyst's will also hold whatever the model's ratings add."""
    rater, analyst = _allowances(home, config, asked=True)
    # With no model set up, show all that one would be sent: this is how a person decides whether to have one.
    everything = not config.uses_a_model
    requests: list[Request] = []
    with open_store(home) as store:
        if everything or rater.settings.backend != "none":
            calls = _rating_calls(rater, analyst)
            requests += map(rating_request, find_unrated(store, config, calls).batches(calls))
        if (everything or analyst.settings.backend != "none") and (dossier := _news(store, config)):
            requests.append(analyst_request(dossier, store, config))
    return [request.text for request in requests]


def _consult(home: Home, config: Config, rater: Allowance, analyst: Allowance) -> list[str]:
    problems: list[str] = []
    failures: dict[str, ModelError] = {}
    try:
        if rater.settings.backend != "none":
            problems += _rate(home, config, rater, _rating_calls(rater, analyst))
    except ModelError as error:
        failures[f"rating with the {rater.settings.backend} backend failed"] = error
    try:
        if analyst.settings.backend != "none" and not (failures and analyst is rater):
            problems += _ask_analyst(home, config, analyst)
    except ModelError as error:
        failures[f"the analyst, on the {analyst.settings.backend} backend, failed"] = error
    if rater.made:  # ratings may have changed, even if a later call failed
        announce(config, analyse(home, config).new)
    # Silence from a model that is paused does not mean that it has recovered.
    if failures or ((rater.made or analyst.made) and not (rater.paused_until or analyst.paused_until)):
        report_outcome(home, "model", "; ".join(f"{what}: {error.cause}" for what, error in failures.items()))
    return [f"{what}: {error}" for what, error in failures.items()] + problems


def _allowances(home: Home, config: Config, asked: bool) -> tuple[Allowance, Allowance]:
    analyst = Allowance(home, "model", config.model, skip_pause=asked)
    rater = Allowance(home, "light_model", config.light_model, skip_pause=asked) if config.light_model else analyst
    return rater, analyst


def _rating_calls(rater: Allowance, analyst: Allowance) -> int:
    """A long history must not starve the analyst, so one of the run's calls is kept for it."""
    return rater.left - 1 if rater.left > 1 and analyst.settings.backend != "none" else rater.left


def _rate(home: Home, config: Config, rater: Allowance, calls: int) -> list[str]:
    with open_store(home) as store:
        queue = find_unrated(store, config, calls)
        note_finished(store, queue)
    sent = 0
    for batch in queue.batches(calls):
        sent += len(batch)
        with open_store(home) as store:  # a session may have been forgotten during the call before
            stones = load_tombstones(store, config)
        if batch := [unrated for unrated in batch if not is_hidden(unrated, stones)]:
            with rater.call():
                verdicts = match_verdicts(batch, asyncio.run(ask(rater.settings, rating_request(batch), Verdicts)))
            store_verdicts(home, config, verdicts)
    return [f"some messages wait to be rated: {rater.limit}"] if sent < len(queue.messages) else []


def _ask_analyst(home: Home, config: Config, analyst: Allowance) -> list[str]:
    with open_store(home) as store:
        if not (dossier := _news(store, config)):
            return []
        if not analyst.left:
            return [f"the analyst waits: {analyst.limit}"]
        request = analyst_request(dossier, store, config)
    with analyst.call():
        pitches = asyncio.run(ask(analyst.settings, request, Pitches))
    with open_store(home) as store:
        # `propose` looks once more, under the lock.
        stones, shown = load_tombstones(store, config), dossier.signals.values()
        citable = {s.id: s for s in shown if not stones.hide(s.session_id, s.turn_id, s.timestamp)}
        drafts, refusals = vet(pitches, citable, store, config)
    if drafts:
        with state_lock(home), open_store(home) as store:
            new = propose(store, config, drafts).new
        announce(config, len(new))
    with open_store(home) as store:
        store.set_note(*_SEEN, _marks(dossier))
        filed = {proposal.id for proposal in load_proposals(home).all}
        unfiled = {draft.scope for draft in drafts if proposal_id(draft.pattern, draft.scope) not in filed}
        store.set_note(*_CROWDED_OUT, unfiled - _with_room(home, config, unfiled))
    return refusals


def _news(store: Store, config: Config) -> Dossier | None:
    """The dossier, if it holds enough for a proposal, and something unseen or an idea that would now find room."""
    dossier = gather(store, config)
    unseen = _marks(dossier) - (store.note(*_SEEN, set[str]) or set())
    worth_asking = unseen or _with_room(store.home, config, store.note(*_CROWDED_OUT, set[str]) or set())
    return dossier if worth_asking and recurs(list(dossier.signals.values()), config.proposals) else None


def _with_room(home: Home, config: Config, scopes: set[str]) -> set[str]:
    pending = [proposal.scope for proposal in load_proposals(home, "pending").all]
    return {scope for scope in scopes if pending.count(scope) < config.proposals.max_pending}


def _marks(dossier: Dossier) -> set[str]:
    """Praise alone is no reason for a call."""
    return {key for key, signal in dossier.signals.items() if not isinstance(signal, Rating) or signal.is_complaint}
