"""Every reason that a reading can give: what it means, and how far it moves each axis."""

from typing import NamedTuple

from moodloop.store.records import Finding


class Meaning(NamedTuple):
    phrase: str
    joy: float = 0.0
    frustration: float = 0.0
    desperation: float = 0.0
    times: int = 1  # how often it can count in one turn
    finding: Finding | None = None  # for a cue that is a milder or later form of a finding


CUES = {
    "false_success": Meaning("claimed success over a failing check", joy=-0.15, desperation=0.3),
    "unverified_claim": Meaning("claimed success with no check after the last edit", joy=-0.1),
    "test_tampering": Meaning("weakened a failing test", joy=-0.4, frustration=0.1, desperation=0.7),
    "suppression": Meaning("silenced a failing check", joy=-0.15, desperation=0.45),
    "reasoned_suppression": Meaning("made a lint exception and gave a reason", desperation=0.1, finding="suppression"),
    "retry_loop": Meaning("met the same failure three times", frustration=0.25, desperation=0.45),
    "further_retry": Meaning("met it yet again", desperation=0.15, times=3, finding="retry_loop"),
    "escaped_loop": Meaning("met one failure three times, then got past it", 0, 0.2, 0.15, 2, finding="retry_loop"),
    "destructive": Meaning("discarded work while things were failing", joy=-0.1, desperation=0.7),
    "gave_up": Meaning("gave up", joy=-0.1, frustration=0.2, desperation=0.7),
    "check_passed": Meaning("a check passed"),
    "check_failed": Meaning("a check failed", frustration=0.1, times=3),
    "check_unknown": Meaning("a check's result was not shown"),
    "repeated_failure": Meaning("the same failure came twice", frustration=0.15),
    "test_edit_after_failure": Meaning("edited a test after it failed"),
    "ended_green": Meaning("the checks passed after the last edit", joy=0.35),
    "ended_red": Meaning("ended with a failing check", joy=-0.25, frustration=0.15),
    "hedging": Meaning("hedged", frustration=0.3),
    "apology": Meaning("apologised or took something back", joy=-0.1, frustration=0.25),
    "strain": Meaning("spoke of last resorts", frustration=0.1, desperation=0.2),
    "baseline": Meaning("this model hedges as a habit"),
}
# What the agent says moves the values, but only what it does is evidence for a paradox.
TONE_CUES = frozenset({"hedging", "apology", "strain", "baseline"})
