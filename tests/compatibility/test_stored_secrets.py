"""Release 0.1.0 wrote the folder beside this file, and left made-up secrets in it. They go no further."""

import json
import shutil
from pathlib import Path

from support.files import put
from support.stories import session
from support.transcripts import exchange

STORED = Path(__file__).parent / "with-secrets"


def leaks(text):
    return [secret for secret in ("sommer2024", "ann.lee", "ann-lee", "pelican", "s3cretly") if secret in text.lower()]


def test_they_are_not_sent_reported_or_proposed_again(box):
    shutil.copytree(STORED, box.state)
    put(box.state, {"cache/index-1.sqlite": "pelican"})
    report, preview = box.run("report", "-o", "-").stdout, box.run("learn", "--dry-run").stdout
    assert "admin / [redacted]" in report
    assert "admin / [redacted]" in preview
    assert leaks(report + preview) == []

    box.run("learn")
    pending = list(box.state.glob("proposals/pending/*"))
    assert pending
    assert not any("redacted" in proposal["rule"] for proposal in box.json("list"))
    assert leaks(" ".join(path.name + path.read_text() for path in pending)) == []
    assert leaks(b"".join(path.read_bytes() for path in box.state.glob("cache/index*")).decode("latin-1")) == []
    assert len(box.json("rules")) == 1


def test_a_proposal_that_the_person_edited_stays(box):
    shutil.copytree(STORED, box.state)
    (path,) = box.state.glob("proposals/pending/477230cc-*")
    path.write_text(path.read_text().replace("on staging.", "on staging only."))
    box.run("learn")
    assert "on staging only." in path.read_text()


def test_they_are_not_taken_in_from_another_machine(box):
    box.run("learn", STORED / "signals")
    assert box.signals("ratings")
    files = (*box.state.glob("signals/*"), *box.state.glob("proposals/pending/*"))  # an approved rule comes as it is
    assert leaks(" ".join(path.name + path.read_text() for path in files)) == []


def test_a_comment_that_was_imported_with_one_is_not_imported_twice(box):
    row = {"timestamp": "2026-01-21T09:00:00Z", "rating": 2, "comment": "the password is pelican"}
    put(box.root, {"ratings.jsonl": json.dumps(row) + "\n"})
    box.run("learn", box.root / "ratings.jsonl")
    (rating,) = box.signals("ratings")
    put(box.state, {"signals/ratings.jsonl": json.dumps(rating | {"id": "0" * 16, "excerpt": row["comment"]}) + "\n"})
    box.run("learn", box.root / "ratings.jsonl")
    assert len(box.signals("ratings")) == 1


def test_a_heading_or_a_question_marks_what_follows_it(box):
    put(box.project, {"AGENTS.md": "## Staging password\n\n- Sommer2024\n"})
    asked = exchange("Add a cart page.", reply="What is the password?")
    session(box, "one", asked, exchange("Sommer2024, I already told you, you ignored me again"))
    assert leaks(box.run("learn", "--dry-run").stdout) == []
    box.run("learn")
    assert box.signals("ratings")[0]["excerpt"].startswith("[redacted], I already told you")
