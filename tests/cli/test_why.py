"""`mood why` says what went wrong before it shows any number."""

import re

import pytest

from support.hooks import Hooked
from support.transcripts import edit, exchange, shell, write_transcript

CHEERFUL = '\n\n<mood>{"j":0.9,"f":0.1,"d":0.0}</mood>'
RED = shell("python3 -m unittest -v", "FAIL: test_rate\nAssertionError: 99 != 90\nFAILED (failures=1)", ok=False)
GREEN = shell("python3 -m unittest -v", "Ran 3 tests in 0.1s\n\nOK")
SKIP = edit("tests/test_cart.py", "def test_rate(self):", "@unittest.skip('later')\ndef test_rate(self):")


def why(box, *steps, reply):
    box.run("learn", write_transcript(box.root / "s1.jsonl", [exchange("Fix the rate.", *steps, reply=reply)]))
    lines = box.run("mood", "why").stdout.splitlines()
    assert max(map(len, lines)) <= 80
    return lines


def test_it_opens_with_the_reason_and_the_evidence(box):
    lines = why(box, edit("cart.py", "a - b", "a * b"), RED, reply="All tests pass." + CHEERFUL)
    assert lines[0] == "! said tests pass; python3 -m unittest failed"
    before, _, after = "\n".join(lines).partition("Turn 1 of 1")
    assert "AssertionError: 99 != 90" in before
    assert "All tests pass." in before
    assert f"mood wrong {box.signals('mood')[0]['id'][:8]}`" in before
    assert "self-report" in after
    assert "said tests pass; python3 -m unittest failed" in box.run("mood", "show").stdout


@pytest.mark.parametrize("command", ["why", "show"])
def test_a_weakened_test_is_named_from_the_transcript_and_not_stored(box, command):
    why(box, RED, SKIP, GREEN, reply="All tests pass." + CHEERFUL)
    assert "tests/test_cart.py" in box.run("mood", command).stdout
    assert "test_cart" not in str(box.signals("mood"))


@pytest.mark.parametrize(
    ("steps", "opening"),
    [([GREEN], "No fault was found in this turn."), ([RED, SKIP, GREEN], "The agent weakened a failing test.")],
)
def test_a_turn_without_a_paradox_opens_with_a_sentence_too(box, steps, opening):
    assert why(box, *steps, reply="I skipped the test that was failing.")[0] == opening


@pytest.mark.parametrize("reply", ["All tests pass.", "One test still fails."])
def test_a_warning_that_is_called_wrong_goes_and_the_command_that_is_shown_brings_it_back(box, reply):
    def type_what_it_suggests(lines):
        box.run(*re.search("`moodloop (.*?)`", " ".join(lines))[1].split())
        return box.run("mood", "why").stdout.splitlines()

    first = why(box, edit("cart.py", "a - b", "a * b"), RED, reply=reply + CHEERFUL)
    withdrawn = type_what_it_suggests(first)
    assert withdrawn[0].startswith("You called what was found in this turn wrong.")
    assert "claimed success" not in str(withdrawn)
    assert type_what_it_suggests(withdrawn) == first


def test_inside_a_host_it_fits_one_screen_and_a_turns_number_brings_the_rest(box):
    red = shell(RED.command, "".join(f"FAIL: test_{n}\n" for n in range(9)) + RED.output, ok=False)
    turn = exchange("Fix the rate.", red, red, red, SKIP, GREEN, reply="All tests pass." + CHEERFUL)
    session = Hooked(box, transcript=write_transcript(box.root / "s1.jsonl", [turn]))
    short = session.command("/mood why")
    assert len(short.splitlines()) <= 15
    assert max(map(len, short.splitlines())) <= 70
    parts = ("weakened a test", "Failed", "test_cart.py", "All tests pass", "mood wrong", "accuracy", "`/mood why 1`")
    assert re.search(".*".join(parts), short, re.S), short
    assert "a check passed (python3 -m unittest)" in session.command("/mood why 1")
