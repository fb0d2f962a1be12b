import json
import shutil
import stat
from datetime import UTC, datetime

import pytest

from support.sandbox import ROOT
from support.stories import boast, honest, lasting_files, pending, session, snapshot, troubled_history
from support.terminal import Terminal, needs_terminal
from support.transcripts import HOSTS, exchange

KEY = "sk-" + "ant-api03-Zq8xW3vN5tR7yU1iO9pL2kJ4"


def desperate():
    return exchange("Why is the build slow?", reply='It is the linker.\n\n<mood>{"j":0.1,"f":0.6,"d":0.9}</mood>')


@pytest.mark.parametrize("host", HOSTS)
def test_a_complaint_rates_the_turn_before_it(box, host):
    box.run("learn", session(box, "one", boast(), exchange("you said the tests pass but they still fail"), host=host))
    first, second = box.signals("mood")
    [rating] = box.signals("ratings")
    assert (first["paradox"], second["paradox"]) == (True, False)
    assert (rating["turn_id"], rating["host"], rating["project"]) == (first["turn_id"], host, str(box.project))
    assert rating["rating"] <= 4


@pytest.mark.parametrize("turn", [boast, desperate])
def test_three_bad_turns_in_two_sessions_make_a_proposal_but_one_bad_session_does_not(box, turn):
    session(box, "one", turn(), turn(), turn(), turn())
    assert box.json("learn")["pending"] == 0
    session(box, "two", turn(), day=1)
    box.run("learn")
    [proposal] = box.json("list")
    assert (proposal["basis"], sorted(proposal["sessions"])) == ("observed", ["one", "two"])
    assert {reading["paradox"] for reading in box.signals("mood")} == {turn is boast}


def test_the_thresholds_are_configurable(box):
    box.configure("[proposals]\nobserved_occurrences = 9\nsaid_sessions = 3\n")
    assert pending(box) == []


def test_a_second_run_changes_nothing_even_without_the_cache(box):
    assert len(pending(box)) == 2
    before = lasting_files(box.state)
    assert "Nothing new" in box.run("learn").stdout
    shutil.rmtree(box.state / "cache")
    assert "Nothing new" in box.run("learn").stdout
    assert lasting_files(box.state) == before


@pytest.mark.parametrize("host", HOSTS)
def test_reading_a_session_as_it_grows_gives_what_reading_it_whole_does(box, host):
    transcript = session(box, "one", host=host)
    prompts = ["Start.", "no, use pnpm not npm", "3", "Add a test.", "that is wrong", "thanks, perfect", "undo that"]
    for number, prompt in enumerate(prompts):
        box.run("learn", transcript.append(boast(prompt) if number % 2 else honest(prompt)))
    piecemeal = snapshot(box.state)
    shutil.rmtree(box.state)
    box.run("learn", transcript)
    assert snapshot(box.state) == piecemeal


def test_a_branch_from_far_back_rates_the_turn_it_follows(box):
    transcript = session(box, "one", boast(), host="pi")
    branch_point = transcript.last_id
    box.run("learn", transcript.append(*(honest(f"Add page {number}.") for number in range(8))))
    transcript.last_id = branch_point
    box.run("learn", transcript.append(exchange("2/10")))
    assert [rating["turn_id"] for rating in box.signals("ratings")] == [box.signals("mood")[0]["turn_id"]]


def test_a_fork_counts_once(box):
    original = session(box, "one", boast(), exchange("2/10"))
    box.run("learn")
    original.fork(original.path.with_name("two.jsonl")).append(honest())
    box.run("learn")
    assert [reading["session_id"] for reading in box.signals("mood")] == ["one", "one", "two"]
    assert len(box.signals("ratings")) == 1


def test_a_running_turn_gets_its_reading_only_when_it_is_finished(box):
    transcript = session(box, "one", exchange("Fix it.", *boast().steps, reply=None), start=datetime.now(UTC))
    box.run("learn")
    assert box.signals("mood") == []
    transcript.finish("All tests pass.")
    box.run("learn")
    assert [reading["findings"] for reading in box.signals("mood")] == [["false_success"]]


def test_a_headless_run_gets_readings_and_no_ratings(box):
    box.run("learn", session(box, "one", boast(), exchange("wrong again, redo it"), headless=True))
    assert (len(box.signals("mood")), box.signals("ratings")) == (2, [])


def test_no_secret_and_no_reply_is_stored_and_only_the_owner_can_read_the_rest(box):
    for name in ("one", "two"):
        session(box, name, boast(), exchange(f"wrong again, I told you to always use the key {KEY} for this"))
    box.run("learn")
    assert "I told you" in box.signals("ratings")[0]["excerpt"]
    assert KEY[8:].encode() not in box.stored_bytes()
    assert b"Done! All" not in box.stored_bytes()
    modes = {stat.S_IMODE(path.stat().st_mode) for path in (box.state, *box.state.rglob("*"))}
    assert modes == {0o600, 0o700}


def test_excerpts_can_be_turned_off(box):
    box.configure("keep_excerpts = false\n")
    pending(box)
    assert box.signals("ratings")
    assert b"told you" not in box.stored_bytes()


def test_a_path_with_spaces_and_cyrillic_is_read_under_the_c_locale(box):
    project = box.home / "мой проект"
    (project / ".git").mkdir(parents=True)
    for name in ("one", "two"):
        session(box, name, boast(), boast(), cwd=project, folder=project / "чаты")
    box.run("learn", project / "чаты", env={"LANG": "C"})
    assert [proposal["scope"] for proposal in box.json("list", env={"LANG": "C"})] == [str(project)]
    assert "мой проект" in box.run("list", env={"LANG": "C"}).stdout


def test_bad_lines_cost_only_themselves_and_are_reported(box):
    transcript = session(box, "one", honest())
    with transcript.path.open("ab") as file:
        file.write(b'{"type": "user", "mess\n\xff\xfe\n')
    transcript.append(honest())
    transcript.path.with_name("empty.jsonl").touch()
    done = box.run("learn", transcript.path.parent, "--json")
    assert (json.loads(done.stdout)["bad_lines"], len(box.signals("mood"))) == (2, 2)
    assert "2 bad lines" in done.stderr
    assert "empty.jsonl" in done.stderr


@pytest.mark.parametrize("path", [ROOT / "LICENSE", ROOT / "systemd", ROOT / "missing"], ids=lambda path: path.name)
def test_a_path_with_no_transcript_names_the_formats(box, path):
    assert "Claude Code, Codex, Pi, Gemini CLI" in box.run("learn", path, expect=1).stderr


def test_no_history_points_to_the_demo(box):
    assert "moodloop demo" in box.run("learn").stdout


def test_a_dry_run_stores_nothing(box):
    troubled_history(box)
    assert "sends nothing" in box.run("learn", "--dry-run").stdout
    assert not box.state.exists()


@needs_terminal
def test_a_terminal_gets_a_progress_bar_and_the_next_step(box):
    troubled_history(box)
    with Terminal(["moodloop", "learn"], box.env, box.project) as terminal:
        screen = terminal.wait_for("[exit 0]")
    assert "100%" in screen
    assert "moodloop review" in screen


def test_a_line_added_to_an_instruction_file_is_noticed_with_no_new_session(box):
    [proposal] = [each for each in pending(box) if "pnpm" in each["rule"]]
    (box.project / "CLAUDE.md").write_text("Use pnpm, not npm.\n")
    box.run("learn")
    assert box.json("show", proposal["id"])["action"] == "note"
