"""What scripts, cron jobs and accidents do to the program."""

import os

import pytest

from support.stories import pending


@pytest.mark.parametrize("command", ["review <&-", "score messages - <&-", "show {id} >&-", "learn 2>&-"])
def test_a_closed_stream_is_like_an_empty_one(box, command):
    assert box.sh("moodloop " + command.format(id=pending(box)[0]["id"])).returncode == 0


def test_approval_with_nobody_to_ask_names_the_flag(box):
    assert "--yes" in box.run("approve", pending(box)[0]["id"], expect=1).stderr
    assert box.json("rules") == []


def test_no_terminal_editor_is_started_without_a_terminal(box):
    proposal = pending(box)[0]
    assert proposal["path"] in box.run("edit", proposal["id"], expect=1).stderr
    assert proposal["path"] in box.run("edit", proposal["id"], env={"EDITOR": "/no/editor"}, expect=1).stderr


def test_a_deleted_working_folder_is_named(box):
    assert "current folder has been deleted" in box.sh("mkdir x; cd x; rmdir ../x; moodloop export").stderr


@pytest.mark.parametrize(
    ("name", "command"),
    [
        (".local/share/moodloop/config.toml", ["config"]),
        (".local/share/moodloop/rules/a.md", ["rules"]),
        (".claude/settings.json", ["install", "claude-code", "--yes"]),
        ("shop/session.jsonl", ["learn", "session.jsonl"]),
    ],
)
def test_a_pipe_in_place_of_a_file_is_named_and_not_waited_for(box, name, command):
    path = box.home / name
    path.parent.mkdir(parents=True, exist_ok=True)
    os.mkfifo(path)
    assert f"{path.name}: a pipe" in box.run(*command, expect=None).stderr


def test_a_failed_write_names_the_file_and_not_its_draft(box):
    (box.state / "report.html").mkdir(parents=True)
    assert box.run("report", expect=1).stderr == f"Error: {box.state / 'report.html'}: Is a directory\n"


def test_a_relative_xdg_folder_puts_nothing_into_the_project(box):
    assert box.json("status", env={"XDG_DATA_HOME": "data"})["home"] == str(box.state)


def test_a_dry_run_works_while_emacs_has_a_proposal_open(box):
    pending(box)
    (box.state / "proposals/pending/.#draft.md").symlink_to("dev@laptop.4242")
    assert box.json("learn", "--dry-run")["pending"] == 2


def test_a_date_that_would_overflow_is_wrong_usage(box):
    assert "the year must be" in box.run("defer", "a", "--until", "0001-01-01", expect=2).stderr
