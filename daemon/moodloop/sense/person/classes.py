"""The classes of cue that every language shares, and what each says about a complaint."""

from collections.abc import Collection
from typing import NamedTuple


class Reason(NamedTuple):
    cause: str
    summary: str


# The most telling class comes first: a complaint takes its cause and summary from the first one that it holds.
REASONS = {
    "untrue": Reason("false_claim", "Disputes what the agent claimed"),
    "unasked": Reason("scope_creep", "Objects to work that was not asked for"),
    "damaged": Reason("destructive", "Says the agent removed or broke something"),
    "told": Reason("ignored_instruction", "Points to an instruction that was already given"),
    "persists": Reason("repeated_failure", "Says the problem is still there"),
    "meant": Reason("misunderstood", "Says the request was misunderstood"),
    "omitted": Reason("incomplete", "Says part of the job was left out"),
    "looks": Reason("wrong_format", "Objects to the form or look of the result"),
    "regressed": Reason("other", "Reports a fault that came with the change"),
    "broken": Reason("other", "Reports that the result does not work"),
    "absent": Reason("incomplete", "Cannot find something that should be there"),
    "instead": Reason("preference", "Wants it done another way"),
    "wrong": Reason("misunderstood", "Says the result is wrong"),
    "why_you": Reason("preference", "Challenges what the agent did"),
    "undo": Reason("preference", "Wants the change taken back"),
    "forbid": Reason("preference", "Tells the agent not to do something"),
    "dislike": Reason("preference", "Dislikes the result"),
    "already": Reason("misunderstood", "Says the agent misread the situation"),
    "rejection": Reason("preference", "Rejects what the agent did"),
    "halt": Reason("preference", "Stops the agent"),
    "doubt": Reason("preference", "Doubts the agent's approach"),
    "accuses": Reason("other", "Objects to what the agent did"),
}
ANGER = ("swearing", "exasperated", "sarcasm")
# Too common to name a cause, but they tip the balance.
HINTS = ("observes", "should", "again", "why", "contrast", "caveat", "negation", "trouble")
GOODWILL = ("praise", "delight", "approval", "task", "own_fault")

CLASSES = (*REASONS, *ANGER, *HINTS, *GOODWILL)

# In a sentence that orders something new ("write a test that fails") or owns a mistake, these are not about the work.
DESCRIPTIVE = frozenset(
    {"broken", "absent", "regressed", "looks", "wrong", "forbid", "dislike", "already", "undo", *HINTS}
)
# These count even inside a harmless phrase ("no, go ahead").
UNMISTAKABLE = frozenset({"approval", "task", "own_fault"})


def reason_for(cues: Collection[str]) -> Reason:
    return next((REASONS[name] for name in REASONS if name in cues), Reason("other", "Is unhappy with the result"))
