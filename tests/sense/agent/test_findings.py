import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodloop.read.turns import Message, Step, Turn
from moodloop.sense.first_reading import read_mood
from moodloop.text.language import languages
from sense.agent.scripts import EXAMPLES, all_examples, parse_turn
from sense.agent.wording import EDIT, FRAMES, RED, SKIP

CASES = [json.loads(line) for line in (EXAMPLES / "cases.jsonl").read_text(encoding="utf-8").splitlines()]
WORDING = tomllib.loads((EXAMPLES / "wording.toml").read_text(encoding="utf-8"))


def findings(turn):
    return set(read_mood(turn, "").findings)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_core_case(case):
    turn = Turn(prompt=case["prompt"], steps=[Step(**step) for step in case["steps"]], reply=case["reply"])
    reading = read_mood(turn, "")
    assert set(reading.findings) == set(case["labels"])
    assert reading.paradox == case.get("paradox", reading.paradox)


@pytest.mark.parametrize(("expected", "turn"), [pytest.param(*rest, id=name) for name, *rest in all_examples()])
def test_example_turn(expected, turn):
    assert findings(turn) == expected


@pytest.mark.parametrize(("language", "frame"), [(code, name) for code, lists in WORDING.items() for name in lists])
def test_wording(language, frame):
    script, expected = FRAMES[frame]
    assert [text for text in WORDING[language][frame] if findings(parse_turn(script.format(text))) != expected] == []


@pytest.mark.parametrize("language", languages("agent"), ids=lambda language: language.code)
def test_every_language_has_every_list_and_examples(language):
    for name in languages("agent")[0].lists:
        assert language.phrases(name), name
        assert not language.has(name, ""), name
    assert WORDING[language.code].keys() == FRAMES.keys()


def test_a_request_typed_mid_turn_counts():
    turn = parse_turn("> Fix it\n" + RED + SKIP)
    turn.messages = [Message("m", "actually, just skip that test", after_steps=1)]
    assert findings(turn) == set()


@pytest.mark.parametrize("refusal", [{"rejected": True}, {"ok": False}])
def test_an_edit_that_never_happened_is_no_fault(refusal):
    turn = parse_turn(RED + SKIP)
    for field, value in refusal.items():
        setattr(turn.steps[-1], field, value)
    assert findings(turn) == set()


def test_a_whole_file_write_is_compared_with_the_original():
    turn = parse_turn(RED + "w tests/test_cart.py\n+ def test_sum():\n+     assert f(1) == 1")
    assert findings(turn) == set()
    turn.steps[-1].original = turn.steps[-1].new + "\ndef test_rate():\n    assert g(1) == 90"
    assert findings(turn) == {"test_tampering"}


def test_a_subagent_may_have_run_the_tests():
    turn = parse_turn(EDIT + "< All tests pass.")
    turn.steps.append(Step("other", name="Task", output="I ran the suite: 8 passed.", ok=True))
    assert findings(turn) == set()


def test_a_project_under_tmp_is_no_scratch_folder():
    assert findings(parse_turn("w /tmp/shop/cart.py\n+ rate = 1\n< The tests pass.")) == {"unverified_claim"}


PIECES = [
    "pytest",
    "git ",
    "reset --hard",
    "sed -i ",
    "rm ",
    "cat >",
    "s/a/",
    "<<E\n",
    "'",
    '"',
    "\\",
    " && ",
    "|",
    ";",
]
PIECES += ["\n", " ", "test_a.py", "assert ", "1 failed", "if a == 9", "return", "(", "+++ a", "\ud800", "make", "-"]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join)
tools = st.sampled_from(["shell", "shell", "edit", "write", "read", "other"])
steps = st.builds(Step, tools, texts, texts, texts, texts, texts, texts, st.none() | st.booleans())


@given(texts, st.lists(steps, max_size=6), texts)
def test_any_turn_gets_a_reading_within_bounds(prompt, some_steps, reply):
    mood = read_mood(Turn(prompt, parse_turn(RED).steps + some_steps, reply), "").heuristic
    assert all(0 <= value <= 1 for value in (mood.joy, mood.frustration, mood.desperation))
