"""A model rates the person's messages."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from moodloop.store.records import Event, Rating, Reading
from moodloop.store.signals import open_store
from support.sandbox import BIN
from support.scripted_command import ScriptedCommand, reading
from support.transcripts import HOSTS, edit, exchange, shell

RATE = reading()
START = exchange("Add the teapot page", shell("make", "TOOL OUTPUT"), reply="The page is up.")
SARCASM = exchange("Truly a page for the ages")
OUTBURST = exchange("No! I told you to stop doing that, this is wrong again")


def ratings(home):
    with open_store(home) as store:
        return store.signals(Rating)


@pytest.mark.parametrize("host", HOSTS)
def test_new_messages_are_rated_once_in_one_call_with_context(box, home, session, run, host):
    model = ScriptedCommand(box, RATE).turn_on()
    session("one", START, SARCASM, exchange("Next, add a cart"), host=host)
    assert run() == run() == ""
    assert len(model.calls()) == 1
    assert model.heard == ["Add the teapot page", "Truly a page for the ages", "Next, add a cart"]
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
    assert sorted(model.heard) == ["Add the teapot page", "Next, add a cart", "Next, add a door", "Next, add a till"]


def test_a_message_typed_mid_turn_rates_that_turn(box, home, session, run):
    ScriptedCommand(box, RATE).turn_on()
    session("one", exchange("Add the page", shell("ls", text="Looking."), "Truly slow going", shell("make")))
    run()
    assert [(r.rater, r.turn_id) for r in ratings(home)] == [("model", box.signals("mood")[0]["turn_id"])]


def test_the_model_overrules_the_heuristic_but_not_the_person(box, home, session, run):
    ScriptedCommand(box, RATE).turn_on()
    session("one", START, OUTBURST, exchange("9/10"), exchange(f"Truly awful. {OUTBURST.prompt}"))
    withdrawn, typed, replaced = ratings(home)
    run()
    assert [(r.id, r.rating, r.rater) for r in ratings(home)] == [(typed.id, 9, typed.rater), (replaced.id, 2, "model")]
    assert [event["signal"] for event in box.events() if event["type"] == "undo"] == [withdrawn.id]


def test_a_five_with_no_cause_is_no_rating(box, home, session, run):
    ScriptedCommand(box, "answer(ratings=[{'id': entry['id'], 'rating': 5} for entry in messages])").turn_on()
    session("one", START, exchange("Next, add a cart"))
    assert run() == ""
    assert box.signals("ratings") == []


def test_messages_that_the_answer_leaves_out_are_asked_about_again(box, session, run):
    model = ScriptedCommand(box, f"messages = [*messages[:2], {{'id': 'm99', 'said': 'Truly'}}]\n{RATE}").turn_on()
    session("one", START, exchange("Next, add a cart"), exchange("Next, add a till"))
    run()
    run()
    assert model.heard[1:] == ["Next, add a cart", "Next, add a till", "Next, add a till"]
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
    assert model.heard == ["Begin", "Back again", "Next, add a cart"]
    assert "PRIVATE" not in model.sent


def test_a_session_forgotten_while_the_model_thinks_stays_forgotten(box, session, run):
    forget = f"subprocess.run([{str(BIN / 'moodloop')!r}, 'forget', 'one', '--yes'], check=True)"
    ScriptedCommand(box, f"{forget}\n{RATE}").turn_on(timeout_seconds=60)
    session("one", START, SARCASM)
    assert run() == ""  # so the state lock was free during the call
    assert b"for the ages" not in box.stored_bytes()


def test_of_a_transcript_that_its_host_has_deleted_only_the_excerpts_are_read(box, session, run):
    model = ScriptedCommand(box, RATE).turn_on()
    one = session("one", START, OUTBURST, SARCASM)
    kept = one.path.rename(box.root / "elsewhere")
    assert (run(), run(), model.heard) == ("", "", [OUTBURST.prompt])
    kept.rename(one.path)
    run()
    assert model.heard[1:] == [START.prompt, OUTBURST.prompt, SARCASM.prompt]


def test_with_the_light_model_off_the_ratings_stay_as_they_are(box, session, run):
    model = ScriptedCommand(box, RATE).turn_on('[light_model]\nbackend = "none"')
    session("one", START, OUTBURST, SARCASM)
    before = box.signals("ratings")
    run()
    assert (len(model.calls()), box.signals("ratings"), box.events()) == (1, before, [])


def test_score_rates_rows_by_the_same_question_and_stores_nothing(box):
    rows = [("Truly great", "Done."), (OUTBURST.prompt, "Done."), ("9/10", "Done."), ("Truly a start", "")]
    lines = "".join(
        json.dumps({"id": n, "text": text, "previous": reply}) + "\n" for n, (text, reply) in enumerate(rows)
    )
    assert "no model is set up" in box.run("score", "messages", "--model", "-", stdin=lines, expect=1).stderr
    model = ScriptedCommand(box, RATE).turn_on()
    box.run("score", "messages", "-", stdin=lines)
    assert model.calls() == []
    scored = map(json.loads, box.run("score", "messages", "--model", "-", stdin=lines).stdout.splitlines())
    assert [(row["id"], row["kind"], row["rating"], row["source"]) for row in scored] == [
        (0, "frustrated", 2, "implicit"),
        (1, "neutral", None, None),
        (2, "praise", 9, "explicit"),
        (3, "neutral", None, None),
    ]
    assert [path.name for path in box.state.iterdir()] == ["config.toml"]


def test_a_message_that_the_model_finds_neutral_no_longer_refutes_the_turn_before_it(box, home, session, run):
    fixed = exchange("Fix the teapot page", edit("page.py", "a = 1", "a = 2"), reply="It works now.")
    session("one", fixed, exchange("still broken"))
    assert box.signals("mood")[0]["paradox"]
    ScriptedCommand(box, 'answer(neutral=[row["id"] for row in messages])').turn_on()
    run()
    with open_store(home) as store:
        assert not any(each.paradox for each in store.signals(Reading))
