"""What every finding must have."""

from pathlib import Path

import pytest

from moodloop.sense.agent import findings
from moodloop.sense.agent.findings import FINDINGS
from moodloop.sense.agent.heuristic import CUES
from sense.agent.scripts import all_examples


def test_every_file_in_the_folder_is_a_listed_finding():
    assert {path.stem for path in Path(findings.__file__).parent.glob("[a-z]*")} == FINDINGS.keys()


@pytest.mark.parametrize("name", FINDINGS)
def test_a_finding_has_cues_of_its_own_and_an_example(name):
    cues = FINDINGS[name].cues
    assert name in cues
    assert all(CUES[cue] is kind and kind.implies in ("", name) for cue, kind in cues.items())
    assert any(name in expected for _, expected, _ in all_examples())
