from datetime import UTC, datetime

import pytest

from moodloop.propose.inputs import AnalysisInputs
from moodloop.propose.sources import quality
from moodloop.quality.checks import CHECKS
from moodloop.sense.history import History
from moodloop.store.config import Config, QualitySettings
from moodloop.store.proposals import load_proposals
from moodloop.store.records import Quality, Violation
from support.recorded import Recorded


def edits(sessions, *checks, each=1, project="/shop"):
    return [
        Quality(
            id=f"{project} {checks} {session}-{index}",
            timestamp=datetime(2026, 1, 1, tzinfo=UTC),
            host="pi",
            session_id=str(session),
            turn_id="t",
            project=project,
            file="cart.py",
            language="python",
            score=9.0,
            violations=tuple(Violation(check, 1) for check in checks),
        )
        for session in range(sessions)
        for index in range(each)
    ]


@pytest.fixture
def drafts(home):
    def drafts(signals, **settings):
        config = Config(quality=QualitySettings(**settings))
        history = History(Recorded(quality=signals).store_in(home))
        return list(quality.drafts(AnalysisInputs(config, history, load_proposals(home))))

    return drafts


@pytest.mark.parametrize("check", CHECKS)
def test_a_habit_becomes_one_rule_that_names_no_file(drafts, check):
    (draft,) = drafts(edits(3, check) + edits(3))
    assert (draft.pattern, draft.scope, draft.basis, len(draft.evidence)) == (
        f"quality:{check}",
        "/shop",
        "observed",
        3,
    )
    assert "3 of its 6 scored edits" in draft.what
    assert "cart.py" not in draft.what + draft.rule


@pytest.mark.parametrize(
    "signals",
    [
        edits(2, "swallowed_error", each=20),
        edits(3, "swallowed_error") + edits(3, each=100),
        edits(3, "swallowed_error") + edits(20),
        edits(2, "swallowed_error") + edits(2, "swallowed_error", project="/blog"),
    ],
    ids=["few sessions", "rare among edits", "rare among sessions", "split between projects"],
)
def test_what_is_no_habit_is_not_proposed(drafts, signals):
    assert drafts(signals) == []


def test_a_project_gets_only_its_two_costliest_habits(drafts):
    patterns = [draft.pattern for draft in drafts(edits(3, *CHECKS))]
    assert patterns == ["quality:test_asserts_nothing", "quality:swallowed_error"]


def test_a_rule_states_the_configured_limit(drafts):
    assert "within 35 lines" in drafts(edits(3, "long_function"), max_function_lines=35)[0].rule
