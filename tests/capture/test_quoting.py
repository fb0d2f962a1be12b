"""Every example of a finding has the quotations that let a person judge it."""

import pytest

from moodloop.capture.quoting import quotes_of
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.first_reading import read_mood
from sense.agent.scripts import all_examples

DEED = {"Edited", "Deleted", "Ran"}
NEEDED = {
    "false_success": [{"Failed"}, {"Replied"}],
    "unverified_claim": [DEED, {"Replied"}],
    "test_tampering": [{"Failed"}, DEED],
    "suppression": [{"Failed"}, DEED],
    "retry_loop": [{"Failed"}],
    "destructive": [DEED],
    "gave_up": [{"Failed"}, {"Replied"}],
}


@pytest.mark.parametrize("finding", NEEDED)
def test_a_finding_is_quoted_with_what_shows_it(finding):
    examples = {name: turn for name, expected, turn in all_examples() if finding in expected}
    assert examples
    for name, turn in examples.items():
        labels = {quote.label for quote in quotes_of(read_mood(turn, ""), [TurnFacts(turn)])}
        assert all(labels & either for either in NEEDED[finding]), name
