"""A model rates the person's messages."""

from datetime import UTC, datetime, timedelta

import pytest

from moodloop.store.records import Event, Rating
from moodloop.store.signals import open_store
from support.sandbox import BIN
from support.scripted_command import ScriptedCommand
from support.transcripts import HOSTS, exchange, shell

# It hears the sarcasm in "Truly ...", and nothing else.
RATE = """
def verdict(entry):
    if entry["person"].startswith("Truly"):
        return {"id": entry["id"], "rating": 2, "cause": "incomplete", "summary": "Sarcastic about the teapot"}
    return {"id": entry["id"], "rating": None, "cause": None, "summary": ""}

answer(ratings=[verdict(entry) for entry in messages], proposals=[])
"""
START = exchange("Add the teapot page", shell("make", "TOOL OUTPUT"), reply="The page is up.")
SARCASM = exchange("Truly a page for the ages")
OUTBURST = exchange("No! I told you to stop doing that, this is wrong again")


def ratings(home):
    with open_store(home) as store:
        return store.signals(Rating)


def asked_about(model):
    return [entry["person"] for call in model.calls("rater") for entry in call["messages"]]


@pytest.mark.parametrize("host", HOSTS)
def test_new_messages_are_rated_once_in_one_call_with_context(box, home, session, run, host):
    model = ScriptedCommand(box, RATE).turn_on()
    session("one", START, SARCASM, exchange("Next, add a cart"), host=host)
    assert run() == run() == ""
    assert len(model.calls()) == 1
    assert asked_about(model) == ["Truly a page for the ages", "Next, add a cart"]
    assert model.sent.count("The page is up.") == 1
    assert "TOOL OUTPUT" not in model.sent
    (rating,) = ratings(home)
    assert (rating.rating, rating.kind, rating.cause, rating.rater) == (2, "frustrated", "incomplete", "model")
    assert (rating.turn_id, rating.excerpt) == (box.signals("mood")[0]["turn_id"], "Truly a page for the ages")


def test_only_what_is_new_is_sent_after_a_resume_or_a_fork(box, run, session):
    model = ScriptedCommand(box, RATE).turn_on()
    original = session("one", START, exchange("Next, add a cart"))
    run()
    original.append(exchange("Next, add a till")).fork(box.root / "history/two.jsonl").append(
        exchange("Next, add a door")
    )
    box.run("learn", box.root / "history")
    assert sorted(asked_about(model)) == ["Next, add a cart", "Next, add a door", "Next, add a till"]


def test_a_message_typed_mid_turn_rates_that_turn(box, home, session, run):
    ScriptedCommand(box, RATE).turn_on()
    session("one", exchange("Add the page", shell("ls", text="Looking."), "Truly slow going", shell("make")))
    run()
    assert [(r.rater, r.turn_id) for r in ratings(home)] == [("model", box.signals("mood")[0]["turn_id"])]


def test_the_model_overrules_the_heuristic_but_not_the_person(box, home, session, run):
    model = ScriptedCommand(box, RATE).turn_on()
    session("one", START, OUTBURST, exchange("9/10"), exchange(f"Truly awful. {OUTBURST.prompt}"))
    withdrawn, typed, replaced = ratings(home)
    run()
    assert [(r.id, r.rating, r.rater) for r in ratings(home)] == [(typed.id, 9, typed.rater), (replaced.id, 2, "model")]
    assert [event["signal"] for event in box.events() if event["type"] == "undo"] == [withdrawn.id]
    assert "9/10" not in asked_about(model)


def test_a_five_with_no_cause_is_no_rating(box, home, session, run):
    ScriptedCommand(box, "answer(ratings=[{'id': entry['id'], 'rating': 5} for entry in messages])").turn_on()
    session("one", START, exchange("Next, add a cart"))
    assert run() == ""
    assert box.signals("ratings") == []


def test_a_message_that_the_answer_leaves_out_is_asked_about_again(box, session, run):
    model = ScriptedCommand(box, "messages = [messages[0], {'id': 'm99', 'person': 'Truly'}]" + RATE).turn_on()
    session("one", START, exchange("Next, add a cart"), exchange("Next, add a till"))
    run()
    run()
    assert asked_about(model) == ["Next, add a cart", "Next, add a till", "Next, add a till"]
    assert box.signals("ratings") == []


def test_secrets_and_pastes_are_neither_sent_nor_stored_and_a_dry_run_shows_the_prompt(box, session, run):
    key = "ghp_" + "a1" * 15
    model = ScriptedCommand(box, RATE).turn_on()
    one = session("one", exchange("Log in", reply=f"Using {key}."), exchange(f"Truly? Try {key}\n```\nPASTED\n```"))
    previewed = box.json("learn", "--dry-run", one)["prompts"]
    assert model.calls() == []
    run()
    assert [call["prompt"] for call in model.calls()] == previewed
    assert "Truly? Try [redacted]" in model.sent
    assert key not in model.sent
    assert "PASTED" not in model.sent
    assert key.encode() not in box.stored_bytes()


def test_without_keep_excerpts_no_words_are_stored(box, home, session, run):
    ScriptedCommand(box, RATE).turn_on("keep_excerpts = false")
    session("one", START, SARCASM)
    run()
    assert [rating.rating for rating in ratings(home)] == [2]
    assert not any(words in box.stored_bytes() for words in (b"for the ages", b"teapot"))


def test_what_was_forgotten_or_said_off_the_record_is_not_sent_even_as_context(box, home, session, run):
    model = ScriptedCommand(box, RATE).turn_on()
    session("gone", exchange("PRIVATE start"), exchange("PRIVATE more")).fork(box.root / "history/fork.jsonl")
    box.run("forget", "gone", "--yes")
    noon = datetime.now(UTC) - timedelta(hours=5)
    with open_store(home) as store:
        for kind, minutes in (("off", 5), ("on", 15)):
            store.record(Event(type=kind, timestamp=noon + timedelta(minutes=minutes), session_id="paused"))
    prompts = ["Begin", "PRIVATE aside", "Back again", "Next, add a cart"]
    session(
        "paused", *(exchange(text, at=noon + timedelta(minutes=10 * n)) for n, text in enumerate(prompts)), start=noon
    )
    box.run("learn", box.root / "history")
    assert asked_about(model) == ["Next, add a cart"]
    assert "PRIVATE" not in model.sent


def test_a_session_forgotten_while_the_model_thinks_stays_forgotten(box, session, run):
    forget = f"subprocess.run([{str(BIN / 'moodloop')!r}, 'forget', 'one', '--yes'], check=True)"
    ScriptedCommand(box, forget + RATE).turn_on(timeout_seconds=60)
    session("one", START, SARCASM)
    assert run() == ""  # so the state lock was free during the call
    assert b"for the ages" not in box.stored_bytes()


def test_a_transcript_that_its_host_has_deleted_is_passed_over(box, session, run):
    model = ScriptedCommand(box, RATE).turn_on()
    session("one", START, SARCASM).path.unlink()
    assert (run(), model.calls()) == ("", [])
