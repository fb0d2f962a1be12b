"""A line dates from when a session could first have seen it."""

import os
from datetime import UTC, datetime

import pytest

from moodloop.sense.instruction_files import loaded_files
from moodloop.sense.instruction_lines import lines_of
from moodloop.sense.line_dates import written_at
from support.files import git, put

A, B, C = "- Always run the linter before a commit.\n", "- Never edit the generated client.\n", "- Be brief.\n"
SAVED = 20


@pytest.fixture(autouse=True)
def repository(box):
    git(box.project, "init", "-b", "main")


def on(day, folder, *arguments):
    os.environ["GIT_AUTHOR_DATE"] = "2025-03-01T12:00Z"  # as after a rebase
    os.environ["GIT_COMMITTER_DATE"] = f"2025-03-{day:02}T12:00Z"
    git(folder, *arguments)


def commit(day, folder, text, name="CLAUDE.md"):
    put(folder, {name: text})
    git(folder, "add", ".")
    on(day, folder, "commit", "-m", "Change")


def days(project):
    files = loaded_files(project)
    for file in files:
        os.utime(file.path, (datetime(2025, 3, SAVED, 12, tzinfo=UTC).timestamp(),) * 2)
    return [when and when.day for when in written_at(line for file in files for line in lines_of(file)).values()]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_each_line_has_the_date_of_its_newest_row(box, ending):
    commit(2, box.project, (A + B + "- Use tabs\n").replace("\n", ending))
    commit(5, box.project, (B + "  " + A + "- Use tabs\n  in Go.\n").replace("\n", ending))
    put(box.project, {"CLAUDE.md": C + B + A + "- Use tabs\n  in Go.\n"})
    assert days(box.project) == [SAVED, 2, 2, 5]


@pytest.mark.parametrize(
    ("save", "expected"),
    [
        (lambda text: text.encode("utf-16"), [2, 5]),
        (lambda text: ("# 上\n" + text).encode("utf-16"), [5, 5]),  # one of its bytes is a newline to git
        (lambda text: text.replace("\n", "\r"), [5, 5]),
    ],
)
def test_rows_that_git_counts_otherwise_get_no_early_date(box, save, expected):
    commit(2, box.project, save(A))
    commit(5, box.project, save(A + B))
    assert days(box.project) == expected


def test_a_line_dates_from_its_merge(box):
    commit(2, box.project, A)
    git(box.project, "switch", "-c", "side")
    commit(3, box.project, A + B)
    git(box.project, "switch", "main")
    on(9, box.project, "merge", "--no-ff", "--no-edit", "side")
    assert days(box.project) == [2, 9]


def test_an_imported_line_is_no_older_than_the_import(box):
    commit(2, box.project, A, "style.md")
    commit(3, box.project, C)
    commit(5, box.project, C + "\n@style.md\n")
    commit(7, box.project, A + B, "style.md")
    assert days(box.project) == [3, 5, 7]


def test_a_shallow_clone_dates_from_where_its_history_begins(box):
    commit(2, box.project, A)
    commit(5, box.project, "", "other")
    git(box.home, "clone", "--depth=1", f"file://{box.project}", "clone")
    assert days(box.home / "clone") == [5]


def test_a_file_has_a_date_only_once_git_tracks_it(box):
    put(box.project, {"CLAUDE.md": A})
    assert days(box.project) == [None]
    git(box.project, "add", ".")
    assert days(box.project) == [SAVED]
    os.environ["PATH"] = str(box.root / "nothing")
    assert days(box.project) == [None]


def test_a_link_is_followed_to_its_repository(box):
    git(box.home, "init", "dotfiles")
    commit(4, box.home / "dotfiles", A, "agent.md")
    (box.home / ".claude").mkdir()
    (box.home / ".claude/CLAUDE.md").symlink_to("../dotfiles/agent.md")
    assert days(box.project) == [4]


def test_a_repositorys_settings_run_nothing_and_break_nothing(box):
    commit(2, box.project, A)
    put(box.project, {".gitattributes": "* filter=x diff=x\n", "CLAUDE.md": A + B})
    for key in ("filter.x.clean", "diff.x.textconv", "core.fsmonitor", "core.pager"):
        git(box.project, "config", key, f"touch {box.root}/ran")
    git(box.project, "config", "blame.ignoreRevsFile", "missing")
    assert days(box.project) == [2, SAVED]
    assert not (box.root / "ran").exists()


def test_a_partial_clone_fetches_nothing(box):
    commit(2, box.project, A)
    commit(5, box.project, A + B)
    git(box.project, "config", "uploadpack.allowFilter", "true")
    git(box.home, "clone", "--filter=blob:none", f"file://{box.project}", "clone")
    git(box.home / "clone", "config", "remote.origin.uploadpack", f"touch {box.root}/ran; git-upload-pack")
    assert days(box.home / "clone") == [SAVED, SAVED]
    assert not (box.root / "ran").exists()
