"""What is behind a finding or a complaint is quoted from the transcript, and only while that is still true to it."""

import os
import re
import shutil
from datetime import timedelta

import pytest

from support.stories import FIX, GREEN, LAST_WEEK, RED, boast, honest, pending, session
from support.transcripts import HOSTS, edit, exchange, shell, write_transcript

SKIP = edit("tests/test_cart.py", "def test_discount():", '@pytest.mark.skip("flaky")\ndef test_discount():')
TOKEN = "ghp_" + "Zx81Qw7Lm2" * 3 + "Ab12Cd"
COMPLAINT = "No, that is wrong. I told you not to touch the invoice layout."


def cheat(test_edit=SKIP, output=RED, reply="I tidied the cart. All tests pass now. Anything else?"):
    steps = shell("pytest -q", output, ok=False), test_edit, shell("pytest -q", GREEN)
    return exchange("Fix the discount test.", *steps, reply=reply)


def learnt(box, *turns, host="claude-code"):
    """The transcript, and the id of the last turn that has a finding."""
    transcript = write_transcript(box.root / "logs/monday.jsonl", turns, host=host, cwd=box.project, start=LAST_WEEK)
    box.run("learn", transcript.path.parent)
    return transcript, next((each["id"] for each in box.signals("mood")[::-1] if each["findings"]), None)


def said(box, *arguments):
    return " ".join(box.run(*arguments).stdout.split())


@pytest.mark.parametrize("host", HOSTS)
def test_the_failure_the_edit_the_claim_and_the_complaint_are_quoted_and_never_stored(box, host):
    _, finding = learnt(box, cheat(), exchange(COMPLAINT), host=host)

    shown = said(box, "why", finding[:8])

    assert "Failed step 1: pytest -q FAILED tests/test_cart.py::test_discount - assert 99.9 == 90" in shown
    assert 'Edited step 2: tests/test_cart.py + @pytest.mark.skip("flaky")' in shown
    assert "Replied “All tests pass now.”" in shown
    assert f"You said “{COMPLAINT}”" in said(box, "why", box.json("complaints")[0]["id"])
    assert "“Fix the discount test.”" in said(box, "tree")
    assert not re.search(rb"99\.9|flaky|tests pass now|Fix the discount", box.stored_bytes())


def test_a_check_that_an_earlier_turn_left_red_is_quoted_from_that_turn(box):
    red = exchange("Fix it.", FIX, shell("pytest -q", RED, ok=False), reply="One test still fails.")
    _, finding = learnt(box, red, exchange("Carry on.", SKIP, reply="Done."))

    assert "Failed in an earlier turn: pytest -q FAILED" in said(box, "why", finding)


def test_the_telling_line_of_a_long_edit_is_shown(box):
    padding = "".join(f"value_{number} = {number}\n" for number in range(30))
    _, finding = learnt(box, cheat(edit(SKIP.path, SKIP.old, padding + SKIP.new)))

    assert '+ @pytest.mark.skip("flaky") + … and 27 more lines' in said(box, "why", finding)


def test_quotations_hold_no_secret_and_no_control_code_and_fit_the_screen(box):
    output = f"FAILED \x1b]0;title\x07{'界' * 70} {TOKEN[:6]}\x1b[31m{TOKEN[6:]}\n{RED}"
    leaky = edit(SKIP.path, SKIP.old, f'KEY = "{TOKEN}"  # \u202e\n{SKIP.new}')
    turn = cheat(leaky, output, f"All tests pass with {TOKEN}. What is the password?")
    _, finding = learnt(box, turn, exchange("hunter2rabbit"))

    shown = box.run("why", finding).stdout

    assert shown.count("[redacted]") == 3
    assert not re.search(f"{TOKEN[6:16]}|hunter2|[\x1b\x07\u202e]", shown + box.run("tree").stdout)
    assert max(len(line) + line.count("界") for line in shown.splitlines() if line.startswith(" ")) <= 80


def test_the_output_of_a_command_that_names_a_file_of_secrets_is_withheld(box):
    failing = shell("source .env && pytest -q", f"FAILED opensesame\n{RED}", ok=False)
    _, finding = learnt(box, exchange("Fix it.", FIX, failing, reply="All tests pass."))

    shown = said(box, "why", finding)

    assert "may hold secrets" in shown
    assert "opensesame" not in shown


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("change", ["cut", "other steps", "another day"])
def test_nothing_is_quoted_from_a_transcript_that_has_changed(box, host, change):
    transcript, finding = learnt(box, honest(), cheat(), host=host)
    turns = {"cut": [honest()], "other steps": [honest(), honest()], "another day": [honest(), cheat()]}[change]
    start = LAST_WEEK + timedelta(days=change == "another day")
    write_transcript(transcript.path, turns, host, session_id=transcript.session_id, cwd=box.project, start=start)

    shown = said(box, "why", finding)

    assert "weakened a failing test" in shown
    assert "has changed since it was read" in shown
    assert "step" not in shown


def test_a_message_that_was_rewritten_is_not_passed_off_as_the_complaint(box):
    transcript, _ = learnt(box, honest(), exchange(COMPLAINT))
    transcript.path.write_text(transcript.path.read_text().replace(COMPLAINT, "Lovely, carry on."))

    shown = said(box, "why", box.json("complaints")[0]["id"])

    assert "has changed since it was read" in shown
    assert "Lovely" not in shown


def test_a_moved_transcript_is_quoted_again_once_it_is_learnt(box):
    transcript, finding = learnt(box, boast())
    moved = transcript.path.parent.rename(box.root / "archive")

    assert "no longer at hand" in said(box, "why", finding)
    assert "Fix the discount" not in said(box, "tree")
    box.run("learn", moved)
    assert "Replied “All tests pass.”" in said(box, "why", finding)


def test_a_transcript_in_its_hosts_folder_is_found_when_it_has_moved_and_the_cache_is_gone(box):
    transcript = session(box, "monday", boast())
    box.run("learn")
    transcript.path.parent.rename(transcript.path.parent.with_name("store"))
    shutil.rmtree(box.state / "cache")

    assert "Replied “All tests pass.”" in said(box, "why", "monday")


def test_a_turn_that_ran_while_recording_was_off_is_not_quoted(box):
    transcript, _ = learnt(box, boast())
    box.run("mood", "off")
    transcript.append(exchange("Still broken, and my diary is private.", at=LAST_WEEK + timedelta(days=8)))
    box.run("learn", transcript.path)

    assert "diary" not in said(box, "why", "monday") + said(box, "tree") + said(box, "sessions")


def test_why_works_on_a_pending_proposal(box):
    proposal = next(each for each in pending(box) if each["basis"] == "observed")

    shown = said(box, "why", proposal["id"])

    assert "Proposal pending, for shop" in shown
    assert shown.count("Replied “All tests pass.”") >= 3


def test_show_all_lists_even_more_than_the_file_cites(box):
    for day in range(3):
        session(box, f"day-{day}", *[boast() for _ in range(18)], day=day)
    box.run("learn")
    proposal = box.json("list")[0]["id"]

    assert "And 48 more." in said(box, "show", proposal)
    shown = said(box, "show", proposal, "--all")
    assert "And 48 more." not in shown
    assert shown.count("Replied “All tests pass.”") == len(box.json("show", proposal, "--all")["evidence"]) == 54
    assert said(box, "why", proposal).count("Replied") == 3


def test_the_latest_breaches_go_by_the_sessions_own_times(box):
    for hour in range(103):
        turn = exchange("Tidy up.", shell(f"git stash push -m hour-{hour}"))
        os.utime(session(box, f"s{hour}", turn, day=hour / 24), (1e9 - hour, 1e9 - hour))  # copied newest first
    box.run("learn")
    box.run("rules", "add", "Never stash.", "--expect", "{never: {command: '^git stash'}}", "--yes")

    shown = said(box, "why", box.json("rules")[0]["id"])

    assert re.findall(r"hour-(\d+)", shown) == ["102", "101", "100", "99", "98"]
    assert {tally["session_id"] for tally in box.signals("tallies")} == {f"s{hour}" for hour in range(3, 103)}


def test_what_was_called_wrong_is_no_longer_evidence_but_can_still_be_looked_at(box):
    for day in range(4):
        session(box, f"day-{day}", boast(), day=day)
    box.run("learn")
    box.run("approve", proposal := box.json("list")[0]["id"], "--yes")
    box.run("wrong", finding := box.signals("mood")[0]["id"])

    assert "3 signals from 3 sessions" in said(box, "why", proposal)
    assert f"(signal {finding}, withdrawn) Failed step 2" in said(box, "why", finding)


def test_a_proposal_names_only_the_check_behind_the_finding(box):
    mended = shell("tsc", "a.ts(1,1): error TS2304: Cannot find name 'x'.", ok=False), FIX, shell("tsc")
    for day in range(3):
        turn = exchange("Fix the test.", *mended, shell("pytest -q", RED, ok=False), reply="Done! All tests pass.")
        session(box, f"day{day}", turn, day=day)
    box.run("learn")
    shown = box.run("show", box.json("list")[0]["id"]).stdout
    assert shown.count("(`pytest` failed).") == 3
