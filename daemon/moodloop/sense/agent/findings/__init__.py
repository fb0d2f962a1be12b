"""The findings. Every file or folder here is one, under its own name; what they share is in the folder above.

To add a finding, write NAME.py with a `FINDING = Finding(...)`, and add NAME to `_NAMES`.
Readings, statistics and the display then show it. It leads to a proposal once a catalogue entry has it in its `signs`.
Example turns go in tests/sense/agent/examples/. A name is stored with every reading, so it never changes.
"""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import NamedTuple

from moodloop.sense.agent.facts import TurnFacts
from moodloop.store.records import Cue

_NAMES = (
    "false_success",
    "unverified_claim",
    "test_tampering",
    "suppression",
    "retry_loop",
    "destructive",
    "gave_up",
)


class CueKind(NamedTuple):
    """What a cue, one reason for a reading's values, means and how far it moves each axis."""

    phrase: str  # shown to the person
    joy: float = 0.0
    frustration: float = 0.0
    desperation: float = 0.0
    times: int = 1  # how often it can count in one turn
    implies: str = ""  # the finding of which it is a milder or later form
    spoils_green: bool = False  # with it, checks that pass are no evidence of success


class Finding(NamedTuple):
    # A pure function that yields `Cue(name, step, check)` wherever it sees one of `cues`. Weights are added later.
    detect: Callable[[TurnFacts], Iterable[Cue]]
    cues: dict[str, CueKind]  # a turn has the finding if it has the cue of that name, or one that implies it
    needs_failure: bool = False  # look only at turns in which a check or a command failed


FINDINGS: dict[str, Finding] = {name: import_module(f"{__name__}.{name}").FINDING for name in _NAMES}
