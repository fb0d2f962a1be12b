import os

import pytest

from moodloop.capture.projects import UNKNOWN_PROJECT, assign_projects
from moodloop.read.reader import SessionHeader
from moodloop.store.home import Home
from moodloop.store.projects import Projects
from moodloop_hook.project import projects_of
from support.files import git

HOME = "/Users/nobody"


def assign(*places, known=()):
    """A place is a folder, or a folder and its remote."""
    origins = [
        SessionHeader("codex", "s", *(map(str, place) if isinstance(place, tuple) else [str(place)]))
        for place in places
    ]

    def assigned(origins):
        projects = Projects(Home.from_environment(), keep=False)
        for folder in known:
            projects.at(folder)
        return assign_projects(dict.fromkeys(origins, 0), projects)

    projects = assigned(origins)
    assert projects == assigned(origins[::-1])
    return [projects[origin] for origin in origins]


def repository(path):
    path.mkdir(parents=True, exist_ok=True)
    git(path, "init", "-q")
    git(path, "commit", "-q", "--allow-empty", "-m", f"Start {path}")
    return str(path.resolve())


def test_subfolders_worktrees_and_links_are_their_repository(tmp_path):
    shop = repository(tmp_path / "мой shop")
    git(shop, "worktree", "add", "-q", tmp_path / "elsewhere")
    (tmp_path / "link").symlink_to(shop)
    folders = [shop, f"{shop}/gone/by/now", tmp_path / "elsewhere", tmp_path / "link"]

    assert assign(*folders) == [shop] * 4
    assert [projects_of(str(folder))[0] for folder in folders] == [shop] * 4


def test_a_repository_inside_another_is_its_own(tmp_path):
    outer, inner = repository(tmp_path / "outer"), repository(tmp_path / "outer" / "inner")
    assert assign(outer, inner) == [outer, inner]
    assert outer not in projects_of(inner)


def test_a_home_under_git_does_not_own_the_folders_in_it(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", repository(tmp_path))
    assert assign(tmp_path / "a", tmp_path / "b") == [str(tmp_path / "a"), str(tmp_path / "b")]


def test_a_plain_folder_includes_its_subfolders_but_no_repository_and_no_neighbour(box):
    notes, other = box.home / "notes", box.home / "other"
    for folder in (notes / "a/b", other):
        folder.mkdir(parents=True)
    inner = repository(notes / "tool")
    expected = [notes, notes, inner, other, box.home]
    assert assign(notes, notes / "a/b", inner, other, box.home) == list(map(str, expected))
    assert assign(notes / "a", known=[str(notes)]) == [str(notes)]


@pytest.mark.parametrize(
    ("layout", "project"),
    [
        ("conductor/workspaces/shop/{}", "conductor/workspaces/shop"),
        ("tool/worktrees/shop/{}", "tool/worktrees/shop"),
        ("worktrees/shop/{}", "worktrees/shop"),
        (".codex/worktrees/{}/shop", ".codex/worktrees/shop"),
        ("code/shop/.claude/worktrees/{}", "code/shop"),
        ("code/shop/.worktrees/{}", "code/shop"),
        ("code/shop.worktrees/{}", "code/shop"),
    ],
)
def test_gone_worktrees_are_one_project(layout, project):
    folders = [f"{HOME}/{layout.format('kabul')}", f"{HOME}/{layout.format('houston')}/packages/cli"]
    assert assign(*folders) == [f"{HOME}/{project}"] * 2
    assert assign(*folders, f"{HOME}/code/shop") == [f"{HOME}/code/shop"] * 3


def test_rules_learnt_from_gone_worktrees_reach_a_new_one_and_its_checkout(tmp_path):
    (learnt,) = assign(tmp_path / "conductor/workspaces/shop/kabul")
    shop = repository(tmp_path / "shop")
    git(shop, "worktree", "add", "-q", tmp_path / "conductor/workspaces/shop/oslo")
    assert learnt in projects_of(str(tmp_path / "conductor/workspaces/shop/oslo"))
    assert learnt in projects_of(shop)


def test_two_repositories_with_one_name_stay_apart():
    folders = [f"{HOME}/acme/api", f"{HOME}/other/api"]
    assert assign(*folders) == folders
    assert assign(*folders, f"{HOME}/worktrees/api/x")[2] == f"{HOME}/worktrees/api"
    assert len(set(assign((folders[0], "h:acme/api"), (f"{HOME}/worktrees/api/x", "h:other/api")))) == 2


def test_a_subfolder_of_a_gone_project_belongs_to_it():
    shop = f"{HOME}/code/shop"
    assert assign(f"{shop}/apps/web", f"{shop}/apps", shop) == [shop] * 3
    assert assign(f"{shop}/apps/web", known=[shop]) == [shop]


@pytest.mark.parametrize("shelf", ["/", HOME, f"{HOME}/Code", f"{HOME}/Documents/GitHub"])
def test_a_session_in_a_folder_of_projects_does_not_merge_them(shelf):
    folders = [shelf, os.path.join(shelf, "a"), os.path.join(shelf, "b")]
    assert assign(*folders) == folders


def test_a_worktree_beside_its_checkout_is_known_by_its_name():
    shop = f"{HOME}/code/shop"
    assert assign(shop, f"{shop}-fix-login", f"{shop}-fixtures") == [shop, shop, f"{shop}-fixtures"]


def test_a_remote_joins_a_gone_folder_to_the_living_repository(tmp_path):
    shop = repository(tmp_path / "shop")
    git(shop, "remote", "add", "origin", "git@example.com:acme/shop.git")
    assert assign((f"{HOME}/x", "https://me:secret@example.com/acme/shop"), known=[shop]) == [shop]


def test_different_remotes_part_what_the_paths_would_join():
    api, web = f"{HOME}/worktrees/acme/api", f"{HOME}/worktrees/acme/web"
    assert assign((api, "h:acme/api"), (web, "h:acme/web")) == [api, web]
    assert assign(f"{HOME}/acme", (f"{HOME}/acme/a", "h:a"), (f"{HOME}/acme/b", "h:b"))[1] == f"{HOME}/acme/a"


def test_a_project_keeps_the_name_it_was_first_given():
    family = f"{HOME}/conductor/workspaces/shop"
    assert assign(f"{family}/oslo", known=[family, f"{HOME}/code/shop"]) == [family]


def test_odd_folders_still_get_an_absolute_name():
    assert assign("", "relative", "/a\0b") == [UNKNOWN_PROJECT] * 3
    assert assign("c:\\work\\shop", "C:\\work\\shop\\src") == ["/C:/work/shop"] * 2
