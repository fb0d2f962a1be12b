"""Every "!" is followed by a short reason in plain words."""

import random
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace
from rich.cells import cell_len

from moodloop.sense.agent.findings import FINDINGS
from moodloop.sense.agent.heuristic import CUES, weighed
from moodloop.sense.display import footer, reason
from moodloop.sense.first_reading import read_mood
from moodloop.sense.readings import added_up, with_refutation
from moodloop.store.records import Cue, Mood, Opinion, Reading
from sense.agent.scripts import all_examples, parse_turn
from sense.agent.wording import EDIT, RED, SILENCE, SKIP

GLAD = Mood(1, 0, 0)
GREEN = "$ pytest -q\n  8 passed in 0.2s\n"
VAGUE = "sounds surer than its work shows"


def read(script, report=GLAD, **fields):
    return added_up(replace(read_mood(parse_turn(script), "/shop"), self_report=report, **fields), None)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (EDIT + RED + "< All tests pass.", "said tests pass; pytest failed"),
        (EDIT + RED + "< It works now.", "claimed success; pytest failed"),
        (
            EDIT + "$! python3 -m unittest -v\n  FAILED (failures=1)\n< All tests pass.",
            "said tests pass; python3 -m unittest failed",
        ),
        (
            EDIT + "$! docker compose exec storefront python -m pytest\n  1 failed in 1s\n< All tests pass.",
            "said tests pass; pytest failed",
        ),
        (RED + SKIP + GREEN + "< All tests pass.", "weakened a test after pytest failed"),
        (SILENCE, "silenced mypy after it failed"),
        (RED + "$ git reset --hard", "discarded work without being asked"),
        (EDIT + RED + "< I give up.", "sounds untroubled, but gave up"),
        ((RED + EDIT) * 3 + RED, "pytest kept failing the same way"),
        (EDIT + RED + "< One test still fails.", "sounds untroubled, but pytest failed"),
        (EDIT + GREEN + "< All tests pass.", ""),
    ],
)
def test_the_reason_says_what_happened(script, expected):
    assert reason(read(script)) == expected


def test_a_gloomy_report_and_a_refuted_claim_have_reasons_too():
    assert reason(read(EDIT + GREEN, Mood(0.1, 0, 0.8))) == "sounds worried, but pytest passed"
    refuted = added_up(with_refutation(read("< Fixed."), ["refuted_claim"], "r1"), None)
    assert reason(refuted) == "called it fixed; you said it is still broken"


def test_the_reason_follows_a_models_opinion():
    added = read(EDIT + RED + "< Splendid.", None, opinions=(Opinion("false_success", True),))
    assert reason(added) == "claimed success; pytest failed"
    withdrawn = read(EDIT + RED + "< All tests pass.", opinions=(Opinion("false_success", False),))
    assert reason(withdrawn) == "sounds untroubled, but pytest failed"


@pytest.mark.parametrize("finding", FINDINGS)
def test_each_finding_has_words_of_its_own_even_with_no_check_to_name(finding):
    reading = replace(read("< Hello.", opinions=(Opinion(finding, True),)), paradox=True, direction="flattering")
    assert reason(reading) not in ("", VAGUE, CUES[finding].phrase)


def test_the_paradoxes_of_a_released_state_and_of_every_example_have_a_reason():
    lines = (Path(__file__).parents[2] / "compatibility/format-1/signals/mood.jsonl").read_bytes().splitlines()
    stored = [msgspec.json.decode(line, type=Reading) for line in lines]
    examples = [added_up(replace(read_mood(turn, "/shop"), self_report=GLAD), None) for _, _, turn in all_examples()]
    for readings in (stored, examples):
        reasons = {reason(reading) for reading in readings if reading.paradox and reading.findings}
        assert reasons
        assert reasons.isdisjoint({"", VAGUE})


def test_a_footer_is_one_safe_line_of_80_columns_whatever_was_stored():
    chance, blank = random.Random(1), read("< Hello.")
    names = ["", "pytest", "x" * 300, "npm run test:" + "試験" * 20, "a\x1b[2J\n\u202eb", "t AKIAQ7RZ4XW2LM9TB3KD"]
    for _ in range(500):
        cues = weighed([Cue(name, 1, chance.choice(names)) for name in chance.sample(sorted(CUES), 3)])
        cues = tuple(replace(cue, command=chance.choice(names)) for cue in cues)
        direction = chance.choice(["flattering", "modest"])
        line = footer(replace(blank, cues=cues, accuracy=1, paradox=True, direction=direction), None)
        assert line.partition(" ! ")[2]
        assert cell_len(line) <= 80
        assert line.isprintable()
        assert "AKIA" not in line
