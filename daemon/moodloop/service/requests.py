"""Answers "make that a rule" in the session that said it. Every request gets a notice, and a new one a proposal."""

from collections.abc import Sequence

from moodloop.deliver.footers import add_notice
from moodloop.errors import MoodloopError
from moodloop.store.config import Config
from moodloop.store.home import Home
from moodloop.store.records import Instruction, Signal

_WITHOUT_A_PROPOSAL = "To make that a rule, type {mood} rule and the rule's words."


def answer_requests(home: Home, config: Config, session_id: str, added: Sequence[Signal]) -> list[str]:
    """Answers the requests among a session's new signals, and returns what went wrong."""
    if not (said := [signal for signal in added if isinstance(signal, Instruction)]):
        return []
    from moodloop.sense.instructions.requests import is_request

    if not (requests := [signal.id for signal in said if is_request(signal)]):
        return []
    from moodloop.propose.answers import file_and_answer

    try:
        answers, problems = file_and_answer(home, config, requests)
    except MoodloopError as error:  # the footer must still come, and the next analysis files the proposal
        answers, problems = {}, [str(error)]
    for request in requests:
        add_notice(home, session_id, request, answers.get(request) or _WITHOUT_A_PROPOSAL)
    return problems
