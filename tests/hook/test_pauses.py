"""When a pause passes to a fork, and when the person hears of it."""

import json
from datetime import UTC, datetime

import pytest

from support.hooks import HOSTS, Hooked
from support.transcripts import exchange, write_transcript


def notice_of(answer):
    return answer.get("notice") or answer.get("systemMessage", "")


def fork(box, name, parent):
    """A Codex session that is forked now, with one turn."""
    transcript = write_transcript(box.root / f"{name}.jsonl", [], "codex", cwd=box.project)
    transcript.clock = datetime.now(UTC)
    transcript.append(exchange("Add a total."))
    path = box.root / f"{name}.jsonl"
    first, *rest = path.read_text().splitlines(keepends=True)
    header = json.loads(first) | {"timestamp": datetime.now(UTC).isoformat()}
    header["payload"]["forked_from_id"] = parent
    path.write_text("".join([json.dumps(header) + "\n", *rest]))
    return path


@pytest.mark.parametrize("host", HOSTS)
def test_the_person_hears_once_that_a_resume_is_paused_and_once_that_the_next_session_is_not(box, no_worker, host):
    session = Hooked(box, host)
    session.command("/mood off")
    assert notice_of(session.send("prompt", prompt="Go on.")) == ""
    assert "mood is off here" in notice_of(session.send("start", source="resume"))
    assert notice_of(session.send("prompt", prompt="Go on.")) == ""
    notices = [notice_of(Hooked(box, host, name).send("start", source="clear")) for name in ("s2", "s3")]
    assert ["this one is recorded" in notice for notice in notices] == [True, False]


def test_a_pause_that_has_ended_needs_no_notice(box, no_worker):
    Hooked(box).command("/mood off")
    Hooked(box).command("/mood on")
    assert notice_of(Hooked(box, session_id="s2").send("start", source="clear")) == ""


def test_a_pause_reaches_only_the_forks_made_during_it_and_their_forks(box):
    session = Hooked(box, "codex", "first")
    before = fork(box, "before", "first")
    session.command("$mood off")
    during, grandchild = fork(box, "during", "first"), fork(box, "grandchild", "during")
    session.command("$mood on")
    box.run("learn", before, during, grandchild, fork(box, "after", "first"))
    assert {reading["session_id"] for reading in box.signals("mood")} == {"before", "after"}


def test_a_fork_that_the_person_turned_on_stays_on(box):
    Hooked(box, "codex", "first").command("$mood off")
    Hooked(box, "codex", "second").command("$mood on")
    box.run("learn", fork(box, "second", "first"))
    assert [reading["session_id"] for reading in box.signals("mood")] == ["second"]
