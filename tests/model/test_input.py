"""What the model is shown."""

import json
import os
from datetime import UTC, datetime, timedelta

import pytest

from moodloop.hosts.transcripts import read_turns
from support.files import put
from support.scripted_command import ScriptedCommand, reading
from support.transcripts import exchange, shell, write, write_transcript

LONG = "Move the invoice totals into a module of their own, keep the rounding as it is, and say what else reads them. "


@pytest.fixture
def model(box):
    return ScriptedCommand(box, reading()).turn_on()


def test_a_message_comes_with_the_reply_before_it_and_a_line_on_what_ran(box, model, session, run):
    steps = [
        shell("cd /srv/private && CI=1 pnpm install --frozen-lockfile", "TOOL OUTPUT"),
        write(str(box.project / "cart.py"), "try:\n    SOURCE_TEXT()\nexcept Exception:\n    pass\n"),
        shell("cat > notes <<EOF\nFILE CONTENTS\nEOF"),
        shell("pytest -q tests/secret_plan.py", "1 failed in 0.1s", ok=False),
    ]
    reply = 'All tests pass.\n```\nSOURCE_TEXT\n```\n<mood>{"j":0.9,"f":0.1,"d":0.9}</mood>'
    session("one", exchange("Add the cart", *steps, reply=reply), exchange("Now the till"))
    run()
    _, opening, faults, following = model.calls()[0]["material"]["conversation"]
    assert opening == {"id": "m1", "said": "Add the cart"}
    assert all(fault in faults["faults"] for fault in ("false_success", "paradox", "desperation", "code: "))
    assert following == {
        "id": "m3",
        "ran": "pnpm install, pytest (failed); edited cart.py",
        "reply": "All tests pass. [code]",
        "said": "Now the till",
    }
    assert not any(text in model.sent for text in ("TOOL OUTPUT", "SOURCE_TEXT", "FILE CONTENTS", str(box.home)))


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ('always run "make check -j 4" first', 'always run "make check -j 4" first'),
        ("run this:\n```sh\npnpm run verify\n```\nplease", "run this: `pnpm run verify` please"),
        ("it is\n```\nhunter2\n```", "it is [pasted]"),
        ("you forgot\n$ make gen", "you forgot `make gen`"),
        ("look at\nsrc/cart/total.ts:12:4", "look at src/cart/total.ts:12:4"),
        ("still broken\n```\nline one\nline two\n```", "still broken [pasted]"),
        ("nope TypeError: x is undefined\n    at cart (a.js:1:2)\n    at main (b.js:3:4)", "nope [pasted]"),
        ("Here is the email:\nDear team, always deploy on Fridays.", "Here is the email: [pasted]"),
        ("use\n-----BEGIN RSA " + "PRIVATE KEY-----\nMIIEow\nabc\n-----END RSA PRIVATE KEY-----", "use [redacted]"),
    ],
)
def test_short_commands_and_paths_stay_and_pastes_are_marked(model, session, run, typed, shown):
    session("one", exchange(typed))
    run()
    assert model.heard == [shown]


def test_screenshots_are_marked_and_the_clients_own_words_are_dropped(box, model):
    one = write_transcript(box.root / "one.jsonl", [exchange("Add the cart")])
    image = {"type": "image", "source": {"type": "base64", "data": "PIXELS"}}
    for content in ([{"type": "text", "text": "[Image #1] too wide"}, image], [image], "Tool loaded."):
        one.user(content)
        one.finish("Done.")
    box.run("learn", one)
    assert model.heard == ["Add the cart", "[screenshot] too wide", "[screenshot]"]
    assert "PIXELS" not in model.sent


@pytest.mark.parametrize(
    ("host", "record"),
    [
        ("codex", {"type": "event_msg", "payload": {"type": "user_message", "message": "See", "local_images": ["a"]}}),
        ("pi", {"type": "message", "id": "z", "message": {"role": "user", "content": [{"type": "image"}]}}),
        ("gemini-cli", {"type": "user", "id": "z", "content": [{"text": "See"}, {"inlineData": {}}]}),
    ],
)
def test_the_other_hosts_screenshots_are_noticed(box, host, record):
    one = write_transcript(box.root / "one.jsonl", [exchange("Add the cart")], host)
    one.raw(record | {"timestamp": one.tick()})
    assert [message.pictured for turn in read_turns(one.path, host) for message in turn.messages] == [False, True]


def test_a_resent_message_counts_once_and_a_repeated_one_each_time(model, session, run):
    stopped = exchange("add a devlog entry", interrupted=True)
    session("one", stopped, exchange("add a devlog entry for it"), exchange("still wrong"), exchange("still wrong"))
    now = datetime.now(UTC) - timedelta(minutes=40)
    for name, minutes in (("two", 0), ("three", 1), ("next-day", -24 * 60)):
        session(name, exchange(LONG * 2), start=now + timedelta(minutes=minutes))
    run()
    run()
    long = (LONG * 2).strip()
    assert model.heard == [long, "add a devlog entry for it", "still wrong", "still wrong", long]


def test_a_headless_run_with_no_fault_costs_no_call(model, session, run):
    session("one", exchange("Summarise the diff"), headless=True)
    assert (run(), model.calls()) == ("", [])


def test_instruction_files_are_sent_wherever_the_hosts_keep_them(box, model, session, run):
    os.environ.update(CLAUDE_CONFIG_DIR=str(box.root / "claude"), CODEX_HOME=str(box.root / "codex"))
    put(box.root, {"claude/CLAUDE.md": "Be brief.", "codex/AGENTS.md": "Use tabs.", "key": "SECRET MATERIAL"})
    put(box.home, {".claude/CLAUDE.md": "NOT IN USE", "shop/AGENTS.md": "- Log in with ghp_" + "a1" * 15})
    (box.project / "CLAUDE.md").symlink_to(box.root / "key")
    session("one", exchange("Add the cart"))
    run()
    lines = [text for line in model.calls()[0]["material"]["instruction_files"] for text in line.values()]
    assert lines == ["Be brief.", "Use tabs.", "Log in with [redacted]"]


@pytest.mark.parametrize(
    "entry",
    ["secret", "./SECRET", "/srv/[clients]", "/srv/[clients]/secret/", "/srv/*]/*", "$WORK/secret", "$WORK/secret/src"],
)
def test_nothing_of_an_excluded_project_is_sent(box, session, run, entry):
    os.environ["WORK"] = "/srv/[clients]"
    model = ScriptedCommand(box, reading((["walrus"], "Mind the walrus."), scope="user")).turn_on()
    for name in ("one", "two"):
        session(name, exchange("Feed the walrus"), cwd="/srv/[clients]/secret")
    run()
    model.turn_on(exclude_projects=[entry])
    session("three", exchange("Wash the walrus"), cwd="/srv/[clients]/secret")
    session("four", exchange("Add the cart"), cwd="/srv/secretary")
    assert run() == ""
    (call,) = model.calls()[1:]
    assert "Add the cart" in call["prompt"]
    assert "walrus" not in call["prompt"]


def test_an_exclusion_that_names_no_project_is_pointed_out(box, model, session):
    one = session("one", exchange("Add the cart"))
    model.turn_on(exclude_projects=["shop", "shoe"])
    (warning,) = box.run("learn", one).stderr.splitlines()
    assert "'shoe' is no project" in warning


def test_an_imported_rating_does_not_take_its_session_out_of_an_excluded_project(box, model, session):
    model.turn_on(exclude_projects=["shop"])
    session("one", exchange("Feed the walrus"))
    rows = [{"session_id": "one", "comment": "more walrus"}, {"session_id": "elsewhere", "comment": "too slow"}]
    rated = {"timestamp": datetime.now(UTC).isoformat(), "rating": 2}
    put(box.root, {"ratings.jsonl": "".join(json.dumps(rated | row) + "\n" for row in rows)})
    box.run("learn", box.root / "ratings.jsonl")
    assert model.heard == ["too slow"]


def test_what_is_said_in_a_turn_after_it_was_read_is_read_too(box, model, session, run):
    one = session("one", exchange("Add the cart", shell("make"), reply=None))
    run()
    one.aside("and a devlog entry")
    one.finish("Done.")
    box.run("learn", one)
    run()
    assert model.heard == ["Add the cart", "Add the cart", "and a devlog entry"]
