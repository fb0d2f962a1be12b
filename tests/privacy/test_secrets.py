"""Secrets reach no file, no model and no report."""

import json
from datetime import UTC, datetime

from support.files import put
from support.scripted_command import ScriptedCommand, reading
from support.stories import session
from support.transcripts import exchange, shell

SAID = {
    "Sommer2024": "always log in with admin / Sommer2024 on staging",
    "pelican": "That's wrong again. The password for the db is `pelican`, never use root.",
    "Maple5yrup": "ERROR: bad password\nAlways run the tests with Maple5yrup first.",
    "orchard77": "You broke it again. Here is the password:\n\norchard77\n\nNever touch the lock file.",
    "marmalade": "2/10 - you ignored me, the password is marmalade",
    "1488 0343": "no, that's wrong, use card 4539 1488 0343 6467",
    "ann.lee": "always send the summary to ann.lee@mail.example",
    "s3cretly": "you forgot again, always run `sshpass -p s3cretly make test` before you finish",
}


def everything_kept(box):
    names = " ".join(path.name for path in box.state.rglob("*"))
    return f"{box.stored_bytes().decode(errors='replace')} {names} {box.run('report', '-o', '-').stdout}"


def leaks(text, secrets=SAID):
    return [secret for secret in secrets if secret.lower() in text.lower()]


def test_what_a_person_types_is_neither_stored_nor_sent_nor_reported(box):
    for day in range(3):
        said = [exchange(text) for text in (*SAID.values(), "no, use pnpm not npm")]
        session(box, f"day-{day}", exchange("Add a cart page."), *said, day=day)
    preview = box.run("learn", "--dry-run").stdout
    assert "log in with admin / [redacted] on staging" in preview
    assert leaks(preview) == []

    box.run("learn")
    rules = [proposal["rule"] for proposal in box.json("list")]
    assert any("pnpm" in rule for rule in rules)
    assert not any("redacted" in rule for rule in rules)
    assert any("[redacted]" in (rating["excerpt"] or "") for rating in box.signals("ratings"))
    assert leaks(everything_kept(box)) == []

    model = ScriptedCommand(box, reading((["log in"], "Log in with admin / [redacted] on staging."))).turn_on()
    box.run("learn")
    assert "[redacted]" in model.sent
    assert not any("redacted" in proposal["rule"] for proposal in box.json("list"))
    assert leaks(model.sent + everything_kept(box)) == []


def test_replies_commands_answers_and_instruction_files_are_redacted_whole(box):
    put(box.project, {"AGENTS.md": "- The staging password is tangerine, as before."})
    asks = "I tried ```password```, then Winter2025. What is the password?"
    steps = [shell("vault login hunter2000x"), shell("mysqladmin password walnuts")]
    session(box, "one", exchange("Add a cart page.", *steps, reply=asks), exchange("it's hunter2"))
    preview = box.run("learn", "--dry-run").stdout
    assert "it's [redacted]" in preview
    assert "The staging password is [redacted]" in preview
    assert leaks(preview, ["tangerine", "Winter2025", "hunter2", "walnuts"]) == []


def test_an_imported_comment_is_redacted(box):
    row = {"timestamp": datetime.now(UTC).isoformat(), "rating": 2, "comment": "wrong, the password is pelican"}
    put(box.root, {"ratings.jsonl": json.dumps(row | {"sentiment_summary": "Gave ann.lee@mail.example"}) + "\n"})
    box.run("learn", box.root / "ratings.jsonl")
    assert [rating["excerpt"] for rating in box.signals("ratings")] == ["wrong, the password is [redacted]"]
    assert leaks(everything_kept(box)) == []
