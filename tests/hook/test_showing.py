"""Notices, warnings and colours: what the person is shown, and the model is not."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from moodloop.deliver.footers import add_notice
from moodloop_hook.showing import may_bring_notice
from support.hooks import HOSTS, Hooked, context_of, notice_of
from support.rules import write_rule
from support.sandbox import wait_until
from support.transcripts import exchange, shell, write_transcript

CHEERFUL = '\n\n<mood>{"j":0.9,"f":0.1,"d":0.0}</mood>'
HONEST = exchange("Add a total.", shell("pytest", "3 passed in 0.1s"), reply="The tests pass." + CHEERFUL)
FALSE = exchange("Now discounts.", shell("pytest", "1 failed in 0.1s", ok=False), reply="All tests pass." + CHEERFUL)
WARNING = "said tests pass; pytest failed"


def session_of(box, *turns, host="claude-code"):
    transcript = write_transcript(box.root / "s1.jsonl", turns, host, cwd=box.project)
    return Hooked(box, host, transcript.session_id, transcript), transcript


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("event", ["prompt", "stop"])
def test_a_notice_is_shown_once_and_not_to_the_model(box, home, host, event):
    session = Hooked(box, host)
    add_notice(home, "s1", "a", "A zebra waits: {mood} proposals")
    answer = session.send(event, prompt="Go on.")
    assert notice_of(answer) == f"A zebra waits: {'$' if host == 'codex' else '/'}mood proposals"
    assert "zebra" not in context_of(answer)
    add_notice(home, "s1", "b", "An okapi too.")
    assert [notice_of(session.send("prompt", prompt="Go on.")) for _ in range(2)] == ["An okapi too.", ""]


@pytest.mark.parametrize(("host", "advice"), [("pi", "/mood approve 1a"), ("codex", "moodloop approve 1a")])
def test_a_notice_names_a_command_that_will_be_accepted(box, home, host, advice):
    add_notice(home, "s1", "a", "{mood} approve 1a")
    assert notice_of(Hooked(box, host).send("prompt", prompt="Go on.", mode="tui")) == advice


def test_a_notice_waits_for_the_person_and_comes_before_their_commands_answer(box, home):
    session = Hooked(box)
    add_notice(home, "s1", "a", "A zebra waits.")
    assert notice_of(session.send("prompt", prompt="Look around.", agent_id="helper")) == ""
    assert session.command("/mood proposals") == "A zebra waits.\n\nNo proposal is waiting."
    assert notice_of(session.send("prompt", prompt="Go on.")) == ""


def test_a_turn_that_was_cut_short_has_its_notice_and_no_breach(box, home):
    write_rule(box, "a1", "Run make after an edit.", expect={"after": {"path": "*.c"}, "then": {"command": "^make"}})
    session = Hooked(box, "pi")
    for was_cut_short in (True, False):
        session.prompt()
        session.edit("cart.c")
        add_notice(home, "s1", str(was_cut_short), "A zebra waits.")
        *breaches, notice = notice_of(session.send("stop", was_cut_short=was_cut_short)).splitlines()
        assert (bool(breaches), notice) == (not was_cut_short, "A zebra waits.")


@pytest.mark.parametrize(
    ("prompt", "is_worth_waiting"),
    [
        ("NEVER run git push --force again!! Make that a rule.", True),
        ("From now on, use pnpm.", True),
        ("add this to @AGENTS.md: tabs, not spaces", True),
        ("Ab sofort bitte immer pnpm.", True),
        ("これをルールにして", True),
        ("Here is the log. " + "x " * 5000 + "Make that a rule.", True),
        ("7 - felt rushed", True),
        ("Rating: 3", True),
        ("I'd say 8/10", True),
        ("Fix the total in cart.py, line 42.", False),
        ("The normal path overrules the cache.", False),
        ("", False),
    ],
    ids=lambda value: str(value)[:30],
)
def test_only_a_prompt_that_may_bring_a_notice_is_waited_for(prompt, is_worth_waiting):
    assert may_bring_notice(prompt) is is_worth_waiting


def test_the_end_of_a_turn_waits_for_the_notice_that_its_prompt_may_bring(box, home, no_worker):
    """The test takes the worker's part, so that the notice is sure to come after the stop event."""
    session = Hooked(box)
    session.send("prompt", prompt="Never force a push. Make that a rule.")
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(session.send, "stop")
        (nudge,) = wait_until(lambda: list(box.state.glob("cache/inbox/[!.]*.json")), "the nudge")
        add_notice(home, "s1", "a", "A zebra waits.")
        nudge.unlink()
    assert notice_of(answer.result()) == "A zebra waits."


def test_the_status_line_colours_the_reason_unless_colour_is_unwanted(box):
    session, _ = session_of(box, FALSE)
    session.finish_turn()
    assert session.status_line().endswith(f" ! \x1b[33m{WARNING}\x1b[39m")
    box.env["NO_COLOR"] = "1"
    assert session.status_line().endswith(f" ! {WARNING}")


def test_with_only_warnings_a_footer_comes_and_goes_with_its_warning(box):
    box.configure('footer = "warnings"')
    session, transcript = session_of(box)
    session.begin()
    shown = []
    for turn in (HONEST, FALSE, HONEST):
        transcript.append(turn)
        session.finish_turn()
        shown.append(session.status_line())
    assert (shown[0], shown[2]) == ("", "")
    assert WARNING in shown[1]


@pytest.mark.parametrize("host", ["codex", "gemini-cli"])
def test_a_host_with_no_footer_has_the_reason_after_its_label(box, host):
    session, _ = session_of(box, FALSE, host=host)
    session.begin()
    shown = notice_of(session.finish_turn()) + notice_of(session.send("prompt", prompt="Go on."))
    assert shown.endswith(f" ! {WARNING}")


def test_pi_is_told_to_read_a_file_before_a_write_only_if_a_rule_looks_at_added_lines(box, no_worker):
    session = Hooked(box, "pi")
    write_rule(box, "a1", "Use pnpm.", expect={"never": {"command": "^npm "}})
    assert "compares" not in session.send("prompt", prompt="Go on.")
    write_rule(box, "b2", "Focus no test.", expect={"never": {"added": r"\.only\("}})
    assert session.send("prompt", prompt="Go on.")["compares"]
