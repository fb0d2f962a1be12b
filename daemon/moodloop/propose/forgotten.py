"""What is left of a proposal whose wording came from forgotten sessions: its id, and the decision on it."""

from collections.abc import Iterable

from moodloop.propose.drafts import Draft
from moodloop.propose.existing import Existing, overlapping
from moodloop.propose.quotations import words
from moodloop.store.records import signal_id

NAME = "forgotten"  # in its file's name, and the key under `written` for the digest of the rule that it had
TITLE = "Forgotten"
GONE = "This was removed along with the sessions that it told of."


def digest(rule: str) -> str:
    return signal_id(*words(rule))


def without_turned_down(drafts: Iterable[Draft], known: Existing) -> list[Draft]:
    """A model that finds the same thing again gives it a new pattern, so only the words can tell."""
    rejected = [(p.meta.written.get(NAME), p.scope) for p in known.proposals.values() if p.status == "rejected"]
    return [
        draft
        for draft in drafts
        if not any(rule and rule == digest(draft.rule) and overlapping(scope, draft.scope) for rule, scope in rejected)
    ]
