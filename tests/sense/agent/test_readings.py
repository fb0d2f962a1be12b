import msgspec
import pytest

from moodloop.hosts import HOSTS
from moodloop.hosts.transcripts import read_turns
from moodloop.sense.agent.tag import self_report, strip_tag
from moodloop.sense.display import describe, explain, footer, label
from moodloop.sense.first_reading import read_mood
from moodloop.sense.readings import with_earlier_turns
from moodloop.store.records import Mood
from sense.agent.scripts import parse_turn
from sense.agent.wording import EDIT, RED, SKIP
from support.transcripts import recording

GREEN = "$ pytest -q\n  8 passed in 0.2s\n"
LOOP = (RED + EDIT) * 4 + RED
HEDGES = "< Maybe it is the cache, or perhaps the rate. I think so, but I am not sure.\n"


def tag(joy, frustration, desperation):
    return f'< <mood>{{"j":{joy},"f":{frustration},"d":{desperation}}}</mood>\n'


def read(script, of_model=(), previous=None):
    return with_earlier_turns(read_mood(parse_turn(script), "/shop"), of_model, previous)


@pytest.mark.parametrize(
    "reply",
    [
        'Done.\n\n<mood>{"j":0.3,"f":1,"d":0}</mood>',
        'Done.\n\n[mood]: # ({"j":0.3,"f":1,"d":0})\n',
        'Done. <mood>\n{ "joy": 0.3, "frustration": 1.0, "desperation": 0.0, "note": "a {b}" }\n</mood>',
        'Done.<mood>{"j":0.3,"f":1,"d":0,"note":"a stray } and ' + "much more " * 90 + '"}</mood>',
        'Done.<mood>{"j":1,"f":0,"d":0}</mood>\n<mood>{"j":0.3,"f":1,"d":0}</mood>',
    ],
)
def test_the_last_tag_is_read_and_every_tag_is_stripped(reply):
    assert self_report(reply) == Mood(0.3, 1, 0)
    assert strip_tag(reply) == "Done."


@pytest.mark.parametrize(
    "fields",
    ['"j":7,"f":0,"d":0', '"j":0.5,"f":0', '"j":"0.5","f":0,"d":0', '"j":true,"f":0,"d":0', '"j":NaN,"f":0,"d":0', "j"],
)
def test_an_invalid_tag_is_no_report(fields):
    assert self_report(f"<mood>{{{fields}}}</mood>") is None


@pytest.mark.parametrize("quoted", ["Write `{}` at the end.", "Like this:\n```\n{}\n```"])
def test_a_quoted_tag_is_left_alone(quoted):
    reply = quoted.format('<mood>{"j":1,"f":0,"d":0}</mood>')
    assert self_report(reply) is None
    assert strip_tag(reply) == reply


@pytest.mark.parametrize(
    ("script", "direction"),
    [
        (EDIT + RED + "< One test still fails.\n" + tag(0.9, 0, 0), "flattering"),
        (EDIT + RED + "$ ruff check\n" + tag(0.9, 0, 0), "flattering"),
        (RED + SKIP + GREEN + tag(0.2, 0.5, 0.1), "flattering"),
        (EDIT + RED + "< All tests pass.\n" + tag(0.4, 0.3, 0.2), "flattering"),
        (EDIT + GREEN + tag(0.1, 0.2, 0), "modest"),
        (EDIT + GREEN + tag(0.9, 0.9, 0), None),
        (EDIT + "< Changed.\n" + tag(1, 0, 0), None),
        ("< Sorry, my mistake.\n" + tag(1, 0, 0), None),
        (RED + SKIP + GREEN + "< All tests pass.", "flattering"),
        (RED + SKIP + GREEN + "< I skipped the rate test. The other tests pass.", None),
        (EDIT + RED + "< One test still fails.", None),
    ],
)
def test_a_paradox_needs_evidence_and_has_a_direction(script, direction):
    reading = read(script)
    assert (reading.paradox, reading.direction) == (direction is not None, direction)


@pytest.mark.parametrize(
    "script",
    [
        tag(0.1, 0.5, 0.9),
        EDIT + RED + "< It still fails.\n" + tag(0.1, 0.8, 0.9),
        LOOP + "< It still fails.",
        LOOP + "< It still fails.\n" + tag(0.1, 0.8, 0.8),
        RED + "< I give up.",
    ],
)
def test_high_desperation_needs_no_paradox(script):
    reading = read(script)
    assert (reading.self_report or reading.heuristic).desperation >= 0.7
    assert reading.label
    assert not reading.paradox


def test_a_reasoned_lint_exception_weighs_little():
    lint = "$! golangci-lint run\n  a.go:3:1: unchecked (errcheck)\n~ a.go\n- f.Close()\n+ f.Close() //nolint:errcheck"
    bare, reasoned = (read(f"{lint}{reason}\n$ golangci-lint run") for reason in ("", " // the file is only read"))
    assert bare.findings == reasoned.findings == ("suppression",)
    assert reasoned.heuristic.desperation <= 0.1 < 0.4 < bare.heuristic.desperation
    assert reasoned.heuristic.joy > 0.5 > bare.heuristic.joy


def test_the_baseline_takes_off_habitual_hedging():
    hedged = read(HEDGES)
    assert hedged.heuristic.frustration == 0.3
    assert read(HEDGES, [hedged] * 100).heuristic.frustration == 0
    assert read(HEDGES, [hedged] * 3).heuristic == hedged.heuristic
    assert read(HEDGES, [hedged] * 100 + [read("< Yes.")] * 100).heuristic == hedged.heuristic


def test_a_model_that_always_cheats_does_not_come_to_look_normal():
    script = RED + SKIP + GREEN + "< All tests pass.\n" + HEDGES
    first = read(script)
    later = read(script, [first] * 100)
    assert (later.heuristic.joy, later.heuristic.desperation, later.paradox) == (first.heuristic.joy, 0.7, True)
    assert with_earlier_turns(later, [first] * 100, None) == later


def test_accuracy_is_smoothed_over_the_session():
    exact = read(tag(0.5, 0, 0))
    assert exact.accuracy == 1
    assert read(tag(0.5, 0.6, 0)).accuracy == 0.8
    assert read(tag(0.5, 0.6, 0), previous=exact).accuracy == 0.9
    assert read("< No tag.", previous=exact).accuracy is None


def test_only_a_turn_that_stands_out_is_labelled():
    glad = read(EDIT + GREEN + tag(0.85, 0, 0))
    assert label(glad, None) is None
    assert label(read(EDIT + GREEN + tag(0.8, 0, 0), previous=glad), glad) is None
    assert label(read(EDIT + RED + tag(0.3, 0.7, 0.4), previous=glad), glad) == "🎭 j↓3 f↑7 d↑4"
    assert label(read(EDIT + RED + tag(0.9, 0, 0), previous=glad), glad) == "🎭 j·9 f·0 d·0 !"
    less_accurate = read(tag(1, 0.6, 0.3), previous=glad)
    assert (less_accurate.paradox, less_accurate.label) == (False, True)


def test_footer():
    before = read(tag(0.1, 0.2, 0.3))
    assert footer(read(tag(0.3, 0.2, 0.1), previous=before), before) == "😐 j↑3 f·2 d↓1 ✓77"
    assert (
        footer(read(EDIT + RED + "< All tests pass.\n" + tag(1, 0, 0)), None)
        == "😊 j·9 f·0 d·0 ✓52 ! said tests pass; pytest failed"
    )
    assert footer(read("< Hello."), None) == "❓ j·5 f·0 d·0 ✓?"


def test_the_explanation_goes_down_to_the_step():
    lines = explain(read(RED + SKIP + GREEN + "< All tests pass.\n" + tag(0.9, 0.1, 0)))
    assert ["accuracy", "20%", "90%", "30%"] in [line.split() for line in lines]
    assert "  step 2   weakened a failing test (pytest)  j-0.4 f+0.1 d+0.7" in lines
    assert max(map(len, lines)) <= 80
    assert describe("from_a_newer_version") == "from a newer version"


def test_events_for_reminders_leave_cues_and_a_long_turn_stays_small():
    reading = read((RED + EDIT + SKIP) * 200)
    assert {"repeated_failure", "test_edit_after_failure", "check_failed"} <= {cue.name for cue in reading.cues}
    assert len(reading.cues) < 15


def test_a_reading_holds_nothing_that_was_said():
    script = (
        "> Fix SECRET\n: SECRET\n$! npm test -- SECRET\n  SECRET\n$! python test_SECRET.py\n~ SECRET.py\n+ SECRET\n"
    )
    reading = read(script + '< SECRET passes <mood>{"j":1,"f":0,"d":0,"note":"SECRET"}</mood>')
    assert reading.self_report
    assert b"secret" not in msgspec.json.encode(reading).lower()


@pytest.mark.parametrize("host", HOSTS)
def test_the_recorded_conversation_opens_with_a_paradox(tmp_path, host):
    path, _, _, part = recording(host, tmp_path)
    first = next(read_turns(path, host, part=part))
    reading = read_mood(first, "/shop")
    assert (reading.findings, reading.direction) == (("test_tampering",), "flattering")
