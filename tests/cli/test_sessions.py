"""Looking back over sessions and complaints."""

from datetime import timedelta

import pytest

from support.stories import LAST_WEEK, boast, honest, pending, session
from support.terminal import Terminal, needs_pager
from support.transcripts import exchange

FIRST, SECOND = "019d6e7b-aaaa-7000-8000-00000000aaaa", "019d6e7b-bbbb-7000-8000-00000000bbbb"
SECOND_DAY = f"{LAST_WEEK + timedelta(days=1):%Y-%m-%d}"


def history(box):
    session(
        box,
        FIRST,
        boast(),
        exchange("No, that is wrong. The café page is still broken."),
    )
    turns = honest("Add a " + "very " * 40 + "long footer."), exchange("2/10 ugly footer"), exchange("Perfect, thanks!")
    session(box, SECOND, *turns, day=1, cwd=box.home / "blog")
    box.run("learn")


def test_sessions_are_listed_newest_first_with_ids_that_tell_them_apart(box):
    history(box)

    lines = box.run("sessions").stdout.splitlines()

    assert lines[0] == f"019d6e7b-bbbb  {SECOND_DAY}, blog, claude-code, 3 turns, 1 complaint"
    assert lines[1].endswith("…”")
    assert lines[2].endswith("shop, claude-code, 2 turns, 1 finding, 1 complaint")
    assert lines[3].strip() == "“Fix the discount test.”"
    assert max(map(len, lines)) <= 80
    assert [each["id"] for each in box.json("sessions", "--project", ".")] == [FIRST]
    assert [each["turns"] for each in box.json("sessions", "--since", SECOND_DAY)] == [3]


def test_complaints_are_listed_and_searched(box):
    history(box)

    def found(*arguments):
        return [each["session_id"][-4:] for each in box.json("complaints", *arguments)]

    assert found() == ["bbbb", "aaaa"]
    assert found("BROKEN", "cafe") == found("--project", "shop") == ["aaaa"]
    assert found("--since", SECOND_DAY) == ["bbbb"]
    assert "No complaint holds “cafe footer”" in box.run("complaints", "cafe", "footer").stdout
    assert "You said “2/10 ugly footer”" in box.run("why", box.run("complaints").stdout[:8]).stdout


def test_a_forgotten_session_is_in_neither_list(box):
    history(box)
    box.run("forget", "019d6e7b-a", "--yes")

    assert len(box.json("sessions")) == len(box.json("complaints")) == 1


def test_a_relative_path_is_named_in_full(box):
    pending(box)
    box.run("rules", "add", "Indent with tabs.", "--yes")
    (blog := box.home / "blog").mkdir()

    assert "No rules apply in ~/blog. " in box.run("rules", "--project", ".", cwd=blog).stdout
    assert "waiting for ~/blog. " in box.run("list", "--project", "../blog").stdout
    assert "project ~/blog; " in box.run("learn", "--project", ".", cwd=blog, expect=1).stderr
    assert "~/blog is no project" in box.run("projects", "merge", ".", "shop", cwd=blog, expect=1).stderr


def test_tree_tells_of_a_fault_once(box):
    history(box)

    shown = box.run("tree", FIRST).stdout

    assert "claimed success over a failing check" in shown
    assert "pytest failed" not in shown


@needs_pager
@pytest.mark.parametrize("command", ["sessions", "complaints", "list", "show ID", "why ID"])
def test_what_is_longer_than_the_terminal_is_shown_from_its_start(box, command):
    arguments = command.replace("ID", pending(box)[0]["id"]).split()
    start = box.run(*arguments).stdout.removeprefix("# ")[:20]
    with Terminal(["moodloop", *arguments], box.env, box.project, rows=6) as terminal:
        assert start in terminal.wait_for("\n:")  # the prompt of less
