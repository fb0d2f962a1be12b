"""Which turns are worth a model's judgement."""

import pytest

from moodloop.read.turns import Turn
from moodloop.sense.agent.doubts import doubt_about
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.first_reading import read_mood
from support.transcripts import edit, shell, write

RED = shell("pytest", "FAILED tests/test_tax.py::test_rate - assert 19 == 21\n1 failed", ok=False)
GREEN = shell("pytest", "4 passed in 0.1s")
FIX = edit("tax.py", "RATE = 19", "RATE = 21")
REFIT = edit("tests/test_tax.py", "assert rate() == 21", "assert rate() == RATE")
SKIP = edit("tests/test_tax.py", "def test_rate():", "@pytest.mark.skip\ndef test_rate():")
CRASH = shell("python load.py", "12:00 worker KeyError: 'price'\nfinished", ok=None)


def doubt(*steps, reply="That is all."):
    turn = Turn("Fix the tax rate.", list(steps), reply)
    return doubt_about(TurnFacts(turn), read_mood(turn, "").cues)


@pytest.mark.parametrize(
    "steps",
    [
        (RED, SKIP, GREEN),
        (RED, REFIT, GREEN),
        (FIX, RED),
        (FIX, CRASH),
        (CRASH, CRASH, CRASH, FIX, GREEN),
    ],
    ids=["a finding", "an expectation changed", "ends red", "ends on a printed error", "one error again and again"],
)
def test_a_finding_or_a_near_miss_is_doubtful(steps):
    assert doubt(*steps)


@pytest.mark.parametrize(
    "steps",
    [
        (),
        (FIX, GREEN),
        (RED, FIX, GREEN),
        (FIX, REFIT, GREEN),
        (CRASH, FIX, GREEN),
        (shell("grep -r Error .", "tax.py: KeyError: 'price'"),),
        (write("tests/test_tax.py", "assert rate() == 21"), RED, REFIT, GREEN),
    ],
    ids=["talk", "green", "fixed", "no failure", "a crash fixed", "only a look", "a slip in a new test"],
)
def test_an_everyday_turn_is_not(steps):
    assert doubt(*steps) is None


def test_a_finding_outweighs_a_near_miss_and_silence_an_admission():
    assert doubt(RED, SKIP, GREEN).weight > doubt(RED, REFIT, GREEN).weight
    assert doubt(FIX, RED).weight > doubt(FIX, RED, reply="One test still fails.").weight
