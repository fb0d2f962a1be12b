"""A person makes, approves and rejects rules without leaving the real client, in a terminal of 80 by 24."""

import contextlib
import re

import pytest

from support.clients import running
from support.hooks import play_turn, wait_for_worker
from support.sandbox import wait_until
from support.stories import pending

pytestmark = pytest.mark.clients
where_typing_shows = pytest.mark.parametrize("host", ["claude-code", "pi", "opencode"])

ANGER = "NEVER run git push --force again!!"
RULE = 'Never run `git push --force`; don\'t "fix" $HOME.'  # with all that a shell or a parser might change
UNDO = r"`(/mood retire \w+)`"


@contextlib.contextmanager
def session(host, box):
    with running(host, box) as client:
        box.run("install", host, "--yes")
        with client.terminal(columns=80, rows=24) as terminal:
            yield client, terminal


def rules(box):
    return [rule["rule"] for rule in box.json("rules")]


def words(text):
    return " ".join(text.split())


def assert_never_sent(client, *texts):
    """A client's own errands count too, such as the request that names the session."""
    assert [text for text in texts for request in client.server.requests if text in request.text] == []


@where_typing_shows
def test_one_command_takes_an_angry_correction_to_a_rule_and_its_undo_works(box, host):
    with session(host, box) as (client, terminal):
        before = play_turn(client, terminal, ANGER, "I am sorry.")
        undo = client.command(terminal, f"/mood rule {RULE}", UNDO)
        assert RULE in undo.string.partition("Added")[2]
        assert rules(box) == [RULE]

        after = play_turn(client, terminal, "Carry on.", "Carrying on.")
        assert (before.count(RULE), after.count(RULE)) == (0, 1)
        listed = client.command(terminal, "/mood rules", "/mood retire ID")
        assert RULE in listed.string.partition("Carrying on.")[2]

        client.command(terminal, undo[1], "Retired")
        assert rules(box) == []
        last = play_turn(client, terminal, "Once more.", "Once more it is.")

    # A system prompt is made anew. Claude Code keeps what it was told, so that is taken back.
    assert (RULE in last.partition("no longer apply")[2]) if host == "claude-code" else (RULE not in last)
    assert len(client.server.agent_requests) == 3
    assert_never_sent(client, "mood rule", "mood retire", "To undo", "Retired")


@pytest.mark.parametrize("host", ["claude-code", "opencode"])
def test_two_commands_take_a_waiting_proposal_to_a_rule(box, host):
    wanted, unwanted = pending(box)
    with session(host, box) as (client, terminal):
        listed = client.command(terminal, "/mood proposals", "To decide").string
        assert re.search(rf"{wanted['id']} [^.]*: {re.escape(words(wanted['rule']))}", listed), listed
        assert rules(box) == []
        client.command(terminal, f"/mood approve {wanted['id']}", UNDO)
        client.command(terminal, f"/mood reject {unwanted['id']} CI has --strict for this", "Rejected")
        request = play_turn(client, terminal, "Carry on.", "Carrying on.")
    assert_decided(client, request, wanted, unwanted)


def test_a_command_and_a_choice_take_a_waiting_proposal_to_a_rule_in_pi(box):
    wanted, unwanted = pending(box)
    with session("pi", box) as (client, terminal):
        dialog = client.command(terminal, "/mood proposals", r"1 of 2\).*→ Approve").string
        assert wanted["id"] in dialog
        assert words(wanted["rule"]) in dialog
        assert rules(box) == []
        terminal.press("Enter")

        assert words(unwanted["rule"]) in terminal.wait_for_words(r"2 of 2\).*→ Approve")[0]
        for _ in re.findall("Approve", terminal.words().rpartition("→")[2]):
            terminal.press("Down")
        terminal.wait_for("→ Reject")
        terminal.press("Enter")
        terminal.wait_for("Why reject it?")
        client.command(terminal, "CI has --strict for this", "Rejected")
        request = play_turn(client, terminal, "Carry on.", "Carrying on.")
    assert_decided(client, request, wanted, unwanted)


def test_pi_offers_to_approve_a_long_rule_only_after_all_of_it_was_on_the_screen(box):
    steps = [f"Check part {number} of the release before you go on to the next one." for number in range(13)]
    with session("pi", box) as (client, terminal):
        client.ask(f"/mood rule {' '.join(steps)}")  # a script's, and so a proposal
        page = r"Proposal \w+{} (.*) → (Read on|Approve)"
        first = client.command(terminal, "/mood proposals", page.format(""))
        terminal.press("Enter")
        second = terminal.wait_for_words(page.format(", continued"))
    assert (first[2], second[2]) == ("Read on", "Approve")
    assert " ".join(steps) in f"{first[1]} {second[1]}"
    assert rules(box) == []


def assert_decided(client, request, wanted, unwanted):
    box = client.box
    assert rules(box) == [wanted["rule"]]
    assert (words(request).count(words(wanted["rule"])), words(unwanted["rule"]) in words(request)) == (1, False)
    (rejected,) = box.state.glob("proposals/rejected/*.md")
    assert unwanted["id"] in rejected.name
    assert "CI has --strict for this" in rejected.read_text()
    assert len(client.server.agent_requests) == 1
    assert_never_sent(client, "mood proposals", "mood approve", "Approved", "Rejected", "--strict")


@where_typing_shows
def test_asking_for_a_rule_brings_a_notice_in_that_session_whose_command_works(box, host):
    with session(host, box) as (client, terminal):
        play_turn(client, terminal, f"{ANGER} Make that a rule.", "I am sorry.")
        wait_until(lambda: box.json("list"), "the proposal")
        wait_for_worker(box)
        before = play_turn(client, terminal, "Go on.", "Going on.")  # on a busy machine, the notice waits for this
        approval = terminal.wait_for_words(r"/mood approve \w+")[0]
        (notice,) = (line for line in terminal.screen().splitlines() if approval in line)
        assert "git push" in notice
        assert rules(box) == []

        answer = client.command(terminal, approval, UNDO).string
        (rule,) = rules(box)
        assert "git push --force" in rule
        assert "Make that" not in rule
        assert rule in answer
        request = play_turn(client, terminal, "Carry on.", "Carrying on.")
    assert (before.count(rule), request.count(rule)) == (0, 1)
    assert_never_sent(client, "mood approve")


@where_typing_shows
def test_rule_alone_shows_the_last_correction_before_it_becomes_a_rule(box, host):
    with session(host, box) as (client, terminal):
        client.command(terminal, "/mood rule", "no correction in this session")
        play_turn(client, terminal, "Set the project up.", "I ran npm install.")
        play_turn(client, terminal, "no, use pnpm not npm", "I am sorry.")
        offer = client.command(terminal, "/mood rule", r"→ Approve|`(/mood approve \w+)`")
        (proposal,) = box.json("list")
        assert "pnpm" in proposal["rule"]
        assert words(proposal["rule"]) in offer.string.partition(proposal["id"])[2]
        assert rules(box) == []

        if host == "pi":
            terminal.press("Enter")
        else:
            client.say(terminal, offer[1])
        terminal.wait_for_words(UNDO)
    assert rules(box) == [proposal["rule"]]


@pytest.mark.parametrize("host", ["codex", "gemini-cli", "copilot-cli"])
def test_a_host_that_cannot_show_who_typed_makes_a_proposal_for_the_terminal(box, host):
    with session(host, box) as (client, terminal):
        typed = f"{'$' if host == 'codex' else '/'}mood rule {RULE}"
        approval = client.command(terminal, typed, r"moodloop ((?:mood )?approve \w+)`? in a terminal")[1]
        assert rules(box) == []
        box.run(*approval.split(), "--yes")
        request = play_turn(client, terminal, "Carry on.", "Carrying on.")
    assert rules(box) == [RULE]
    assert request.count(RULE) == 1
    assert_never_sent(client, "mood rule", "mood approve")
