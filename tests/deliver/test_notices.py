"""The lines that are left for the hook to show."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from moodloop.deliver.footers import add_notice
from moodloop.service.nudges import refresh_session
from moodloop.store.config import load_config
from support.transcripts import exchange, write_transcript


def notices(box):
    paths = (box.state / "cache/sessions").glob("*.notices.json")
    return [text for path in paths for text in json.loads(path.read_text()).values()]


def session_of(box, *prompts, **options):
    return write_transcript(box.root / "s1.jsonl", [exchange(prompt) for prompt in prompts], **options)


def follow(home, transcript):
    refresh_session(home, load_config(home), transcript.path)


def test_a_typed_rating_is_acknowledged_once_with_a_command_that_withdraws_it(box, home):
    transcript = session_of(box, "Add a total.", "3/10 - too slow")
    follow(home, transcript)
    follow(home, transcript.append(exchange("No, that is wrong again!!")))
    typed, inferred = box.signals("ratings")
    assert inferred["source"] == "implicit"
    assert notices(box) == [f"Recorded your rating of 3/10. `{{mood}} wrong {typed['id'][:8]}` withdraws it."]
    assert "3/10" in box.run("mood", "wrong", typed["id"][:8]).stdout


def test_a_rating_that_is_read_later_gets_no_notice(box, home):
    transcript = session_of(box, "Add a total.", "8/10", "Add a discount.", "Add tax.")
    follow(home, transcript)
    box.run("learn", transcript.append(exchange("9/10")))
    follow(home, transcript.append(exchange("Add shipping.")))
    assert [rating["rating"] for rating in box.signals("ratings")] == [8, 9]
    assert notices(box) == []


def test_a_rating_that_is_not_kept_is_not_said_to_be(box, home):
    box.configure("analytics = false\n")
    follow(home, session_of(box, "Add a total.", "8/10"))
    assert notices(box) == []


@pytest.mark.parametrize("command", [("forget", "s1", "--yes"), ("mood", "clear", "--yes"), ("learn",)])
def test_notices_go_with_forget_clear_and_retention(box, home, command):
    follow(home, session_of(box, "Add a total.", start=datetime.now(UTC) - timedelta(days=3)))
    add_notice(home, "s1", "key", "A line.")
    box.configure("retention_days = 1\n" * (command == ("learn",)))
    box.run(*command, *[box.root / "s1.jsonl"] * (command == ("learn",)))
    assert notices(box) == []


def test_notices_are_single_lines_that_do_not_pile_up_and_replace_a_damaged_file(box, home):
    add_notice(home, "s1", "first", "A line.")
    (box.state / "cache/sessions/s1.notices.json").write_text("[1")
    for number in range(20):
        add_notice(home, "s1", str(number), f"Line\n\x1b[2J{number}")
    assert notices(box) == [f"Line {number}" for number in range(15, 20)]
