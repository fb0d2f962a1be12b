"""Files a rule that has been asked for at once, without waiting for an analysis."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from moodloop.capture.catch_up import CatchUpMode, catch_up
from moodloop.capture.replay import is_hidden
from moodloop.errors import MoodloopError
from moodloop.hosts.transcripts import read_turns, transcripts_in
from moodloop.propose.backtest import backtest_of
from moodloop.propose.drafts import Draft
from moodloop.propose.expecting import expectation_as_asked
from moodloop.propose.inputs import AnalysisInputs
from moodloop.propose.proposal_text import add_proposal
from moodloop.propose.sources.requests import requested_draft
from moodloop.read.turns import Message, Turn
from moodloop.sense.history import History
from moodloop.sense.instructions.requests import correction_in, messages_in, request_signals, requested_in, worded
from moodloop.store.config import Config
from moodloop.store.cursors import load_cursors
from moodloop.store.documents import with_fields
from moodloop.store.lock import state_lock
from moodloop.store.proposal_file import Proposal
from moodloop.store.proposals import load_proposals
from moodloop.store.records import signal_id
from moodloop.store.rules import rule_like
from moodloop.store.signals import Store
from moodloop.store.tombstones import load_tombstones
from moodloop.text.redact import holds_secret
from moodloop_hook.commands import TRANSCRIPT_VARIABLE
from moodloop_hook.project import USER_SCOPE

_SCORE = 2.0  # about that of a request which an analysis has ranked
_UNPROVEN = "A `mood rule` command asked for this. It may have come from an agent or a script, and not from you."


def propose_rule(store: Store, config: Config, text: str, scope: str, session_id: str) -> Proposal:
    """The pending proposal with exactly this `rule_text`, filed now unless it is there. Do not hold the state lock.

    Raises MoodloopError if it is a rule already, or has been rejected.
    """
    with state_lock(store.home):
        return _file(store, config, replace(requested_draft(text, scope, []), what=_UNPROVEN), session_id)


def propose_last_correction(store: Store, config: Config, session_id: str) -> Proposal:
    """The pending proposal for what the person last corrected in a session, read from its transcript.

    Raises MoodloopError if there is none. Do not hold the state lock.
    """
    if transcript := os.environ.get(TRANSCRIPT_VARIABLE):  # no worker may have seen it yet
        catch_up(store.home, config, transcripts_in(os.path.realpath(transcript), session_id), CatchUpMode.LIVE)
    for turn, message, question, project in _latest_messages(store, config, session_id):
        sentences = requested_in(message.text, question) or correction_in(message.text, question)
        if sentences and not store.withdrawals().cover(message.id):
            signals = request_signals(turn, message, project, sentences) if config.keep_excerpts else []
            draft = requested_draft(worded(sentences), project, signals[:1])
            with state_lock(store.home):
                proposal = _file(store, config, draft, session_id)
                store.add(signals)
            return proposal
    raise MoodloopError("no correction in this session can be worded as a rule. Type `moodloop mood rule TEXT`.")


def _latest_messages(store: Store, config: Config, session_id: str) -> Iterator[tuple[Turn, Message, str, str]]:
    """What `messages_in` gives of the turns that may be recorded, newest first, each with its project."""
    tombstones = load_tombstones(store, config)
    for cursor in load_cursors(store).values():
        if cursor.session_id == session_id:
            with suppress(OSError):  # hosts delete old transcripts at any time
                said = list(messages_in(list(read_turns(Path(cursor.path), cursor.host, part=cursor.part))))
                yield from ((*each, cursor.project) for each in reversed(said) if not is_hidden(each[0], tombstones))


def _file(store: Store, config: Config, draft: Draft, session_id: str) -> Proposal:
    if holds_secret(draft.rule):
        raise MoodloopError("this seems to hold a secret, so it was not filed. Word the rule without it.")
    if rule := rule_like(store.home, draft.rule, draft.scope):
        raise MoodloopError(f"nothing was added, since rule {rule.id} says this already: {rule.rule}")
    queue, scopes = load_proposals(store.home, projects=store.projects), (draft.scope, USER_SCOPE)
    same = [p for p in queue.all if (p.rule, p.meta.action) == (draft.rule, "add") and p.scope in scopes]
    for proposal in sorted(same, key=lambda proposal: proposal.status != "pending"):
        if proposal.status == "rejected":
            raise MoodloopError(f"this was rejected before. `moodloop approve {proposal.id}` adds it all the same.")
        if proposal.status == "deferred":
            return queue.move(proposal, "pending", until=None, decided=None)
        if proposal.status == "pending":
            return proposal
    identifier = signal_id(draft.pattern, store.projects.first_name(draft.scope))[:8]
    while identifier in queue.by_id or any(path.name.startswith(identifier) for path in queue.broken):
        identifier = signal_id(identifier)[:8]  # its words have been edited since, or its rule was retired
    draft = replace(draft, expect=expectation_as_asked(draft.rule))
    backtest = backtest_of(AnalysisInputs(config, History(store), queue), draft)
    proposal = add_proposal(queue, identifier, draft, _SCORE, backtest, datetime.now(UTC))
    if not session_id:
        return proposal
    return queue.save(proposal, with_fields(proposal.text, {"sessions": [session_id]}), ())  # `forget` goes by this
