"""Looks up the expectations that a model has drafted, by a rule's text and scope."""

from collections.abc import Iterable

from pydantic import ValidationError

from moodloop.store.expectations import Expectation
from moodloop.store.records import Drafting, signal_id


def wording_of(rule: str) -> str:
    """A digest of a rule's text. Only spacing is left out, since a command's case and punctuation matter."""
    return signal_id(*rule.split())


class DraftedExpectations:
    def __init__(self, records: Iterable[Drafting]) -> None:
        settled_last = sorted(records, key=lambda record: record.settled)
        self._records = {(record.wording, record.project): record for record in settled_last}

    def record(self, rule: str, scope: str) -> Drafting | None:
        """How far the drafting has come, or None if it has not begun."""
        return self._records.get((wording_of(rule), scope))

    def of(self, rule: str, scope: str) -> Expectation | None:
        """The expectation that the model settled on, if there is one."""
        record = self.record(rule, scope)
        try:
            return Expectation.model_validate_json(record.expect) if record and record.settled else None
        except ValidationError:  # it is empty, or its file was edited
            return None
