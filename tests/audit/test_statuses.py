"""The one status that each line gets."""

from unittest.mock import Mock

import pytest

from support.audits import audited, commit, worked
from support.transcripts import edit, exchange, shell

PROTO = "Run `make proto` after editing `*.proto` files."


def listed(*lines):
    return "".join(f"- {line}\n" for line in lines)


def statuses(box):
    return [each.status for each in audited(box).lines]


def said(box, text, days=(1, 2), **options):
    for day in days:
        worked(box, f"said{day}", ["ls"], exchange(text), day=day, **options)


def long_history(box, step="ls", sessions=10, turns=10):
    for number in range(sessions):
        worked(box, f"s{number}", *[[step]] * turns, day=1 + number)


def test_broken_kept_and_unmeasured_say_what_was_counted(box):
    commit(box, {"CLAUDE.md": listed("Never use npm.", "Never run `git stash`.", "The shop sells tea.")})
    worked(box, "earlier", ["git stash"], day=-1)
    worked(box, "later", ["npm i"], ["ls"], ["npm ci"], [], exchange("Run npm i, please.", shell("npm i")))
    result = audited(box)
    broken, kept, background = result.lines
    assert (broken.status, broken.detail) == ("broken", "Broken in 2 of 4 turns.")
    assert [text for _, text in broken.examples] == ["ran `npm ci`", "ran `npm i`"]
    assert (kept.status, kept.detail) == ("kept", "Never broken in 4 turns that ran a command.")
    assert (background.status, background.may_go) == ("unmeasured", False)
    assert (result.sessions, result.turns, result.unread) == (2, 6, 3)
    assert "later" in box.run("why", broken.examples[0][0].id[:8]).stdout


def test_an_edit_of_comments_alone_calls_for_nothing(box):
    commit(box, {"CLAUDE.md": listed("Run `make test` after editing `*.py` files.")})
    changes = [("x = 1", "# Why.\nx = 1"), ("x = 1  # old", "x = 1  # new"), ("x = 1", "# x = 1"), ("x = 1", "x = 2")]
    worked(box, "one", *([edit(str(box.project / "a.py"), *change)] for change in changes))
    assert [each.detail for each in audited(box).lines] == ["Broken in 2 of 2 turns."]


def test_a_partial_test_says_whether_it_applied(box):
    commit(box, {"CLAUDE.md": listed("Never use `git stash`. Never commit secrets.")})
    assert audited(box).lines[0].detail.endswith("and that part has not applied.")
    worked(box, "one", ["ls"])
    assert audited(box).lines[0].detail.endswith("and that part was not broken.")


def test_every_session_counts_for_a_line_of_unknown_date(box):
    (box.project / "CLAUDE.md").write_text(listed("Never use npm."))
    worked(box, "one", ["npm i"])
    assert [(each.detail, each.written) for each in audited(box).lines] == [("Broken in 1 of 1 turn.", None)]


def test_an_exported_rule_is_counted_by_what_it_carries(box):
    box.run("rules", "add", "Leave the old tool alone.", "--expect", "{never: {command: '^grunt '}}")
    box.run("export", "codex")
    box.run("retire", box.json("rules")[0]["id"])
    commit(box, {"AGENTS.md": (box.project / "AGENTS.md").read_text()})
    worked(box, "one", ["grunt build"], host="codex")
    assert [each.status for each in audited(box).lines if "old tool" in each.line.text] == ["broken"]


def test_an_idle_line_may_go_only_if_nothing_speaks_for_it(box):
    lines = [PROTO, "Never edit files in `vendor/`.", "Run `make docs` after editing `*.rst` files."]
    lines += ["Run `make sql` after editing `*.sql` files. Tables are named in the plural."]
    commit(box, {"CLAUDE.md": listed(*lines), "vendor/a": ""})
    (own := box.home / ".claude/CLAUDE.md").parent.mkdir()
    own.write_text(listed("Run `make swift` after editing `*.swift` files."))
    long_history(box, "make docs")
    found = {each.line.text: each for each in audited(box).lines if each.test}
    assert {each.status for each in found.values()} == {"idle"}
    assert [text for text, each in found.items() if each.may_go] == [PROTO]
    assert found[PROTO].detail == "It has not applied in 100 turns since it was written."
    assert found[lines[1]].detail.endswith("A ban that never came up may be doing its work.")


@pytest.mark.parametrize(("sessions", "turns", "day"), [(9, 12, 0), (11, 9, 0), (10, 10, 2)])
def test_a_short_history_shows_no_line_to_be_idle(box, sessions, turns, day):
    commit(box, {"CLAUDE.md": listed(PROTO)}, day=day)
    long_history(box, sessions=sessions, turns=turns)
    [line] = audited(box).lines
    assert (line.status, line.may_go) == ("unmeasured", False)
    assert line.detail.endswith(("turns to call a line idle.", "it takes 10 to call a line idle.")[turns == 12])


def test_a_folders_line_is_idle_only_after_long_work_in_that_folder(box):
    commit(box, {"web/CLAUDE.md": listed(PROTO), "api/CLAUDE.md": listed(PROTO)})
    long_history(box, edit(str(box.project / "web/a.ts"), "a", "b"))
    assert {each.line.file: each.status for each in audited(box).lines} == {
        "web/CLAUDE.md": "idle",
        "api/CLAUDE.md": "unmeasured",
    }


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("Always use British spelling.", "Always use British spelling."),
        ("Do not add unnecessary comments.", "Stop adding unnecessary comments."),
        ("Always run the tests before you commit.", "Run the tests before committing."),
        ("Use pnpm, not npm.", "I told you: use pnpm, not npm."),
    ],
)
def test_a_line_that_the_person_still_has_to_say_is_repeated(box, line, words):
    commit(box, {"CLAUDE.md": listed(line)})
    said(box, words, days=(-1, 1))
    assert statuses(box) != ["repeated"]
    said(box, words, days=(2,))
    [found] = audited(box).lines
    assert (found.status, found.detail) == ("repeated", "You still had to say it in 2 sessions.")
    assert [text for _, text in found.examples] == [f"you said “{words}”"] * 2
    box.run("wrong", found.examples[0][0].id[:8])
    assert statuses(box) != ["repeated"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("The parser is in two halves. " * 6 + "Do not add unnecessary comments.", "Stop adding unnecessary comments."),
        ("Always run `make lint` before you commit.", "Always run the tests before you commit."),
        ("Always run the linter before you commit.", "Always run the tests before you commit."),
        ("Run the tests: `make test`", "Always run the tests before you commit."),
        ("Always use American spelling.", "Always use British spelling."),
    ],
)
def test_a_line_that_only_touches_what_was_said_is_not_repeated(box, line, words):
    commit(box, {"CLAUDE.md": listed(line)})
    said(box, words)
    assert statuses(box) != ["repeated"]


def test_what_was_said_counts_only_where_the_line_was_loaded(box):
    commit(box, dict.fromkeys(("web/CLAUDE.md", "GEMINI.md"), listed("Always use British spelling.")))
    said(box, "Always use British spelling.")
    assert statuses(box) == ["unmeasured"] * 2


def test_the_same_line_in_two_hosts_files_is_a_duplicate_only_once_a_host_that_loads_both_is_set_up(box):
    commit(box, dict.fromkeys(("CLAUDE.md", "GEMINI.md"), listed("Always use British spelling.")))
    assert statuses(box) == ["unmeasured"] * 2
    (box.home / ".copilot").mkdir()
    assert sorted(statuses(box)) == ["duplicate", "unmeasured"]


def test_a_copy_is_a_duplicate_and_a_broken_line_names_its_conflict(box):
    lines = [
        "Never use npm.",
        "Never run `git stash`.",
        "Always use npm.",
        "Never run `git stash`.",
        "See `src/old.py`.",
    ]
    commit(box, {"CLAUDE.md": listed(*lines), "src/a.py": "", "src/old.py": ""})
    (box.project / "src/old.py").unlink()
    worked(box, "one", ["npm i", "git stash"])
    first, _, opposite, copy, stale = audited(box).lines
    assert first.detail == "Broken in 1 of 1 turn. It conflicts with line 3."
    assert (copy.status, copy.detail, copy.may_go) == ("duplicate", "It repeats line 2.", True)
    assert (opposite.status, stale.status) == ("conflict", "stale")


def test_a_transcript_that_cannot_be_read_gets_a_note_and_tried_again(box, monkeypatch):
    commit(box, {"CLAUDE.md": listed("Never use npm.")})
    worked(box, "one", ["npm i"])
    with monkeypatch.context() as patched:
        patched.setattr(
            "moodloop.audit.counts.replaying.read_turns", Mock(side_effect=OSError(5, "Input/output error"))
        )
        result = audited(box)
    assert [each.status for each in result.lines] == ["unmeasured"]
    assert result.notes[-1].startswith("1 transcript could not be read: ")
    assert statuses(box) == ["broken"]
