"""What the lenses are shown of a project, and what they never are."""

import json
import os

import pytest

from moodloop.errors import MoodloopError
from moodloop.lenses.subjects import project_snapshot, uncommitted_change
from support.files import git, put
from support.scripted_command import ScriptedCommand

KEY = "ghp_" + "a1" * 15


def commit(folder, files, subject="Start"):
    put(folder, files)
    git(folder, "add", "--force", ".")
    git(folder, "commit", "-m", subject)


@pytest.fixture
def project(box):
    git(box.project, "init")
    return box.project


@pytest.mark.parametrize(
    ("kind", "shown", "others"),
    [
        (
            "Juju charm",
            "charmcraft.yaml metadata.yaml config.yaml actions.yaml src/charm.py README.md",
            "pyproject.toml Makefile",
        ),
        ("Python", "pyproject.toml README.rst src/shop/cli.py src/shop/config.py", "tests/main.py .venv/cli.py"),
        ("JavaScript or TypeScript", "package.json README.md src/index.tsx tsconfig.json", "package-lock.json"),
        ("Rust", "Cargo.toml src/main.rs Makefile", "Cargo.lock package.json"),
        ("Go", "go.mod cmd/shop/main.go .github/workflows/ci.yml", "go.sum"),
        ("unknown", "README deploy.sh", "notes.txt"),
    ],
)
def test_key_files_suit_the_kind_of_project(project, home, kind, shown, others):
    commit(project, dict.fromkeys(f"{shown} {others} deep/er/file".split(), "text"), "Keep prices in cents")
    subject = project_snapshot(home, project / "deep/er")
    assert list(subject.files) == shown.split()
    assert (subject.facts["project"], subject.facts["kind"]) == ("shop", kind)
    assert subject.facts["recent_commits"] == ["Keep prices in cents"]


def test_ignored_files_and_links_to_what_is_private_are_skipped_and_named(box, project, home):
    put(box.home, {"outside/cli.py": "PRIVATE", "diary": "PRIVATE"})
    commit(project, {".gitignore": "config.py\nlocal/\n", "config.py": "PRIVATE", "docs/start.md": "Welcome"})
    put(project, {"pyproject.toml": "[project]", "local/notes": "PRIVATE", ".env": "PRIVATE"})
    links = {"README.md": "../diary", "README.rst": "local/notes", "README.txt": "docs/start.md", "main.py": ".env"}
    for name, target in (links | {"lib": "../outside", "app.py": ".git/config", "cli.py": "cli.py"}).items():
        (project / name).symlink_to(target)
    subject = project_snapshot(home, project)
    assert subject.files == {"pyproject.toml": "[project]", "README.txt": "Welcome"}
    assert subject.skipped.items() >= {
        ("README.md", "a link out of the project"),
        ("lib/cli.py", "a link out of the project"),
        ("app.py", "a link out of the project"),
        ("README.rst", "ignored by git"),
        ("config.py", "ignored by git"),
        ("main.py", "may hold secrets"),
    }


def test_a_gitignore_holds_before_git_init_and_nothing_is_read_without_git(box, home):
    folder = box.home / "draft"
    put(folder, {".gitignore": "config.*", "config.ini": "PRIVATE", "README.md": "Hello"})
    subject = project_snapshot(home, folder)
    assert (list(subject.files), subject.skipped) == (["README.md"], {"config.ini": "ignored by git"})
    os.environ["PATH"] = str(folder)
    with pytest.raises(MoodloopError, match="cannot run git"):
        project_snapshot(home, folder)


def test_nothing_is_read_from_a_repository_that_git_will_not_open(project, home):
    put(project, {".git/config": "[broken", "app/README.md": "Hello"})
    with pytest.raises(MoodloopError, match="bad config"):
        project_snapshot(home, project / "app")


def test_files_are_redacted_before_they_are_cut_and_odd_ones_are_skipped(project, home):
    put(
        project, {"setup.py": "x" * 300_000, "main.py": b"\xff\xd8\xff\xe0", "README.md": "é " * 5992 + KEY + " é" * 99}
    )
    os.mkfifo(project / "config.py")
    subject = project_snapshot(home, project)
    assert list(subject.files) == ["README.md"]
    assert "ghp_" not in subject.files["README.md"]
    assert subject.skipped == {
        "setup.py": "larger than 256 KB",
        "README.md": "all but its first 12,000 characters",
        "main.py": "not text",
        "config.py": "not a plain file",
    }


def test_a_change_is_what_is_staged_unstaged_and_new(project, home):
    old = dict.fromkeys(["staged.py", "un staged*.py", "gone.py", "touched.py", "uv.lock", "local.cfg"], "old\n")
    commit(project, old | {".gitignore": "local.*", "logo.png": b"\0\1"})
    put(project, {"staged.py": "staged\n"})
    git(project, "add", "staged.py")
    put(project, {"un staged*.py": f"token {KEY}\n", ":новый.py": "new\n", "touched.py": "old\n", "logo.png": b"\0\2"})
    put(project, dict.fromkeys(["uv.lock", "local.cfg", "local.txt", ".env"], "PRIVATE"))
    (project / "gone.py").unlink()
    index = (project / ".git/index").read_bytes()
    subject = uncommitted_change(home, project)
    assert set(subject.files) == {"staged.py", "un staged*.py", "gone.py", ":новый.py"}
    assert "-old\n+staged" in subject.files["staged.py"]
    assert set(subject.skipped) == {"uv.lock", "local.cfg", ".env", "logo.png"}
    assert not any(text in json.dumps(subject.material) for text in ("PRIVATE", KEY))
    assert (project / ".git/index").read_bytes() == index


def test_a_huge_first_change_is_bounded(project, home):
    put(project, {f"part{number}.py": "pass\n" * 2000 for number in range(10)})
    git(project, "add", "part0.py")
    subject = uncommitted_change(home, project)
    assert "+pass" in subject.files["part0.py"]
    assert len(subject.files | subject.skipped) == 10
    assert sum(map(len, subject.files.values())) < 75_000


def test_no_change_costs_no_call(box):
    model = ScriptedCommand(box, "answer(suggestions=[])").turn_on()
    assert "needs a git repository" in box.run("feelings", "--diff", expect=1).stderr
    git(box.project, "init")
    commit(box.project, {"app.py": "pass"})
    assert box.json("feelings", "--diff") == {"suggestions": [], "failed": [], "skipped": []}
    assert model.calls() == []
