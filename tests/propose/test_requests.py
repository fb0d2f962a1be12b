"""A rule that is asked for becomes a proposal in that session, and stays one until the person acts."""

import json
import shutil
import subprocess

import pytest

from moodloop.errors import MoodloopError
from moodloop.pipeline import analyse
from moodloop.propose.requested import propose_last_correction, propose_rule
from moodloop.rules.approval import approve, reject
from moodloop.rules.rulebook import add_rule, retire
from moodloop.sense.instructions.catalogue import load_catalogue
from moodloop.sense.instructions.sentences import Sentence
from moodloop.service.nudges import refresh_session
from moodloop.store.config import load_config
from moodloop.store.documents import section
from moodloop.store.proposals import load_proposals
from moodloop.store.records import Event
from moodloop.store.signals import open_store
from moodloop_hook.commands import TRANSCRIPT_VARIABLE
from moodloop_hook.worker import is_held
from support.hooks import Hooked
from support.rules import write_rule
from support.sandbox import BIN, wait_until
from support.transcripts import exchange, shell, write_transcript

CORRECTION = "NEVER run git push --force again!!"
REQUEST = f"{CORRECTION} Make that a rule."
RULE = "Never run `git push --force`."
HOW_TO = "To make that a rule, type {mood} rule and the rule's words."


@pytest.fixture
def written(box):
    def write(name, *messages, **options):
        turns = [exchange("Ship it", shell("git push --force")), *map(exchange, messages)]
        return write_transcript(box.root / "history" / f"{name}.jsonl", turns, **{"cwd": box.project} | options)

    return write


@pytest.fixture
def live(home, written):
    def play(name, *messages, **options):
        transcript = written(name, *messages, **options)
        assert refresh_session(home, load_config(home), transcript.path).problems == []
        return transcript

    return play


@pytest.fixture
def store(home):
    with open_store(home) as opened:
        yield opened


def pending(home):
    return load_proposals(home, "pending").all


def rules(home):
    return sorted(proposal.rule for proposal in pending(home))


def notices(box, session):
    path = box.state / f"cache/sessions/{session}.notices.json"
    return list(json.loads(path.read_text()).values()) if path.exists() else []


@pytest.mark.parametrize("host", ["claude-code", "codex", "pi", "gemini-cli", "copilot-cli", "opencode"])
@pytest.mark.parametrize("messages", [[REQUEST], [CORRECTION, "Make that a rule."]])
def test_a_request_is_a_proposal_with_a_notice_and_no_analysis_changes_that(box, home, live, host, messages):
    live("one", *messages, host=host)
    (proposal,) = pending(home)
    assert (proposal.rule, proposal.scope) == (RULE, str(box.project))
    assert "git push" in proposal.meta.expect.never.command
    assert notices(box, "one") == [f"{{mood}} approve {proposal.id} adds: {RULE}"]
    assert "It came up in" in section(proposal.body, "Backtest")
    analyse(home, load_config(home))
    (later,) = pending(home)
    assert (later.id, later.rule, later.meta.expect) == (proposal.id, RULE, proposal.meta.expect)
    assert "broken" in section(later.body, "Backtest")


@pytest.mark.parametrize(
    "message",
    [
        "You force-pushed my branch. Make that a rule.",
        "Never do that again, make it a rule.",
        "From now on, don't do that.",
    ],
)
def test_a_request_about_something_else_does_not_take_the_message_before_it(box, home, live, message):
    live("one", "Add a login page. Don't use Tailwind.", message)
    assert (pending(home), notices(box, "one")) == ([], [HOW_TO])


def test_the_hook_alone_brings_it_about(box, home, written):
    Hooked(box, session_id="one", transcript=written("one", REQUEST)).finish_turn()
    assert rules(home) == [RULE]


def test_saying_it_again_or_elsewhere_neither_doubles_nor_replaces_it(box, home, live):
    live("one", "From now on, use tabs, not spaces.")
    (first,) = pending(home)
    live("two", "Use tabs, not spaces. Make that a rule.")
    live("three", "Use tabs, not spaces.", cwd=box.root / "other")
    analyse(home, load_config(home))
    assert [proposal.id for proposal in pending(home)] == [first.id]
    assert notices(box, "two") == [f"{{mood}} approve {first.id} adds: Use tabs, not spaces."]


def test_a_line_that_the_agent_wrote_for_it_does_not_withdraw_it(box, home, live):
    (box.project / "AGENTS.md").write_text(f"- {RULE}\n")
    live("one", f"{CORRECTION} Add this to AGENTS.md.")
    analyse(home, load_config(home))
    assert [(proposal.rule, proposal.meta.action) for proposal in pending(home)] == [(RULE, "add")]


def test_the_limit_of_the_queue_does_not_hold_it_back(box, home, live):
    box.configure("[proposals]\nmax_pending = 1\n")
    live("one", REQUEST, "From now on, answer in French.")
    analyse(home, load_config(home))
    assert rules(home) == ["Answer in French.", RULE]


@pytest.mark.parametrize("text", [RULE, "Don't use `git push --force`."])
def test_a_rule_in_force_is_named_and_not_proposed(box, home, live, text):
    rule = add_rule(home, text, str(box.project))
    live("one", REQUEST)
    assert (pending(home), notices(box, "one")) == ([], [f"Rule {rule.id} says so already: {text}"])
    analyse(home, load_config(home))
    assert [proposal for proposal in pending(home) if proposal.meta.action == "add"] == []


def test_a_rejection_holds_until_the_notice_is_followed(box, home, live):
    live("one", REQUEST)
    rejected = reject(home, *pending(home))
    live("two", "From now on, don't run git push --force.")
    analyse(home, load_config(home))
    assert pending(home) == []
    assert notices(box, "two") == [f"You rejected that before. {{mood}} approve {rejected.id} adds it."]
    box.run("mood", "approve", rejected.id, "--yes")
    assert [rule["rule"] for rule in box.json("rules")] == [RULE]


def test_a_last_correction_that_a_rule_says_is_answered_with_that_rule(box, home, store, live):
    rule = add_rule(home, "never run git push --force", str(box.project))
    live("one", CORRECTION)
    with pytest.raises(MoodloopError, match=f"rule {rule.id} says this already: {rule.rule}"):
        propose_last_correction(store, load_config(home), "one")


def test_a_typed_rule_leaves_a_request_that_asks_for_more(box, home, live):
    live("one", f"{RULE} Always sign commits. Make that a rule.")
    box.run("mood", "rule", RULE)
    assert rules(home) == [f"{RULE} Always sign commits."]


def test_a_rule_that_was_retired_is_offered_again(box, home, live):
    live("one", REQUEST)
    retire(home, approve(home, *pending(home)).id)
    live("two", REQUEST)
    assert notices(box, "two") == notices(box, "one")


def test_it_names_a_rule_that_says_the_opposite(box, home, live):
    rule = add_rule(home, "Use npm, not pnpm.", str(box.project))
    live("one", "From now on use pnpm, not npm.")
    assert f"**Conflict:** rule `{rule.id}`" in pending(home)[0].body


def test_a_script_asks_for_nothing(box, home, live):
    live("one", REQUEST, headless=True)
    assert pending(home) == notices(box, "one") == []


@pytest.mark.parametrize(("setting", "message"), [("", "Make that a rule."), ("keep_excerpts = false", REQUEST)])
def test_without_words_the_notice_says_how_to_give_them(box, home, live, setting, message):
    box.configure(setting)
    live("one", message)
    assert notices(box, "one") == [HOW_TO]
    assert pending(home) == [] and b"--force" not in box.stored_bytes()


def test_nothing_comes_of_it_with_analytics_off(box, home, live):
    box.configure("analytics = false")
    live("one", REQUEST)
    assert pending(home) == notices(box, "one") == []


def test_a_correction_from_a_pause_is_not_taken(box, home, store, written):
    transcript = written("one")
    store.record(Event(type="off", timestamp=transcript.clock, session_id="one"))
    transcript.tick()
    transcript.append(exchange(CORRECTION))
    store.record(Event(type="on", timestamp=transcript.clock, session_id="one"))
    transcript.tick()
    transcript.append(exchange("Make that a rule."))
    refresh_session(home, load_config(home), transcript.path)
    assert pending(home) == [] and b"--force" not in box.stored_bytes()
    with pytest.raises(MoodloopError, match="no correction"):
        propose_last_correction(store, load_config(home), "one")


def test_old_history_counts_once_without_a_notice_unless_it_was_written_down(box, home, written):
    (box.project / "AGENTS.md").write_text("- Answer in French.\n")
    box.run("learn", written("one", REQUEST, "From now on, answer in French."))
    assert (rules(home), notices(box, "one")) == ([RULE], [])


@pytest.mark.parametrize("command", [["forget", "one"], ["mood", "clear"]])
@pytest.mark.parametrize("is_typed_out", [False, True])
def test_deleting_removes_it(box, home, store, live, command, is_typed_out):
    live("one", "Thanks." if is_typed_out else REQUEST)
    if is_typed_out:
        propose_rule(store, load_config(home), RULE, str(box.project), "one")
    assert rules(home) == [RULE]
    box.run(*command, "--yes")
    box.run("learn", box.root / "history")
    assert pending(home) == [] and b"--force" not in box.stored_bytes()


def test_a_text_is_filed_once_as_it_is(box, home, store):
    config, text = load_config(home), "keep it SHORT, again"
    first = propose_rule(store, config, text, str(box.project), "one")
    assert section(first.body, "Backtest").startswith("- It costs about")
    assert "may have come from an agent" in first.body
    analyse(home, config)
    assert propose_rule(store, config, text, str(box.project), "two").id == first.id
    assert rules(home) == [text]
    reject(home, first)
    with pytest.raises(MoodloopError, match=f"rejected before. `moodloop approve {first.id}`"):
        propose_rule(store, config, text, str(box.project), "two")


@pytest.mark.parametrize("setting", ["", "keep_excerpts = false"])
def test_the_last_correction_is_found_in_a_transcript_not_yet_read(box, home, store, written, monkeypatch, setting):
    box.configure(setting)
    transcript = written("one", "No, use pnpm, not npm.", f"Are you serious? {CORRECTION}", "Now add a footer.")
    monkeypatch.setenv(TRANSCRIPT_VARIABLE, str(transcript))
    proposal = propose_last_correction(store, load_config(home), "one")
    analyse(home, load_config(home))
    assert [(each.id, each.rule) for each in pending(home)] == [(proposal.id, RULE)]
    assert proposal.meta.expect and (b"NEVER" in box.stored_bytes()) == (not setting)


@pytest.mark.parametrize("messages", [[REQUEST], [CORRECTION, "Make that a rule."]])
def test_calling_its_message_wrong_removes_it_for_good(box, home, live, messages):
    live("one", *messages)
    box.run("wrong", *pending(home)[0].meta.signals)
    assert pending(home) == []
    shutil.rmtree(home.cache)
    box.run("learn", box.root / "history")
    assert pending(home) == []


def test_the_daemon_answers_as_the_worker_does(box, home, written):
    transcript = written("one", REQUEST)
    with subprocess.Popen([BIN / "moodloop", "daemon"], env=box.env, stderr=subprocess.DEVNULL) as daemon:
        try:
            wait_until(lambda: is_held(str(home.daemon_lock)), "the daemon")
            Hooked(box, session_id="one", transcript=transcript).send("stop")
            wait_until(lambda: notices(box, "one"), "the notice")
        finally:
            daemon.terminate()
    assert rules(home) == [RULE]


def test_a_general_rule_from_the_catalogue_does_not_swallow_what_a_request_names(box, home, live):
    text = "Never skip tests in `tests/cart.py`."
    (entry,) = (each.pattern for each in load_catalogue(home).stances(Sentence(text)))
    write_rule(box, "aaaa0001", "Keep the tests as strict as they are.", scope=str(box.project), pattern=entry)
    live("one", f"{text} Make that a rule.")
    assert rules(home) == [text]


@pytest.mark.parametrize("afterwards", [[], ["Make that a rule."]])
def test_the_answer_to_a_question_for_a_password_is_worded_as_no_rule(box, home, store, afterwards):
    turns = [exchange("Run the migration", reply="What is the database password?"), exchange("No, use hunter2")]
    path = box.root / "history" / "asked.jsonl"
    write_transcript(path, [*turns, *map(exchange, afterwards)], cwd=box.project)
    refresh_session(home, load_config(home), path)
    with pytest.raises(MoodloopError, match="no correction"):
        propose_last_correction(store, load_config(home), "asked")
    assert [file for file in box.state.rglob("*") if file.is_file() and b"hunter2" in file.read_bytes()] == []
