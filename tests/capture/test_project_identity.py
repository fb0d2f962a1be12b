"""A project is a repository: its rules and history follow it, and no other repository gets them."""

import json
import shutil
from pathlib import Path

import pytest

from moodloop.capture.replay import Replay
from moodloop.deliver.refresh import is_outdated
from moodloop.store.config import Config
from moodloop.store.home import Home
from moodloop.store.signals import open_store
from support.files import git
from support.hooks import Hooked, idle_daemon
from support.rules import write_rule
from support.sandbox import BIN, Sandbox
from support.stories import boast, honest, session
from support.transcripts import exchange

SHOP = "https://git.example/acme/shop.git"
OTHER = "https://git.example/other/thing.git"
RULE = "Use tabs."


def repository(folder, remote=None, *, commit=True):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q")
    if commit:
        git(folder, "commit", "-q", "--allow-empty", "-m", f"Start {remote or folder}")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def told(box, folder):
    with idle_daemon(box):
        return Hooked(box, cwd=folder).begin()


def gets(box, folder):
    return RULE in told(box, folder)


def ruled(box, remote=SHOP, **options):
    shop = repository(box.home / "code/shop", remote, **options)
    box.run("rules", "add", RULE, cwd=shop)
    return shop


def boasts(box, folder, name, **options):
    for day in range(2):
        session(box, f"{name}-{day}", boast(), boast("And the tax test."), cwd=folder, day=day, **options)


def rule_checks(box, **options):
    return [check for check in box.json("doctor", expect=None, **options) if check["name"] == "rules"]


@pytest.mark.parametrize(("remote", "commit"), [(SHOP, True), (SHOP, False), (None, True)])
def test_a_rule_follows_a_rename_and_not_the_old_path(box, remote, commit):
    shop = ruled(box, remote, commit=commit)
    moved = shop.rename(box.home / "code/storefront")
    (moved / "src").mkdir()
    assert gets(box, moved / "src")
    for stranger in ({"remote": OTHER}, {"commit": False}):
        assert not gets(box, repository(shop, **stranger))
        shutil.rmtree(shop)
    shop.mkdir()
    assert not gets(box, shop)

    assert [check["status"] for check in rule_checks(box, cwd=moved)] == ["ok"]
    shutil.rmtree(box.state / "cache")
    assert gets(box, moved)
    assert not gets(box, repository(shop, OTHER))
    assert [rule["scope"] for rule in box.json("rules", "--project", moved)] == [str(moved)]
    assert box.json("rules", "--project", shop) == []


@pytest.mark.parametrize(
    "url",
    [
        "git@git.example:acme/shop.git",
        "ssh://git@git.example:2222/acme/shop",
        "https://dev:p@ss/word@Git.Example/Acme/shop/",
    ],
)
def test_a_clone_by_any_address_gets_the_rule_and_no_password_is_kept(box, url):
    ruled(box)
    clone = repository(box.home / "elsewhere", url)
    assert gets(box, clone)
    assert len(box.json("rules", "--project", clone)) == 1
    assert b"word@" not in box.stored_bytes()


@pytest.mark.parametrize("remote", [SHOP, None])
def test_a_clone_of_the_folder_gets_the_rule(box, remote):
    git(box.home, "clone", "-q", ruled(box, remote), "copy")
    assert gets(box, box.home / "copy")


@pytest.mark.parametrize("stranger", [{"remote": OTHER}, {}])
def test_a_repository_that_takes_a_plain_folders_place_is_another_project(box, stranger):
    notes = box.home / "notes"
    notes.mkdir()
    box.run("rules", "add", RULE, cwd=notes)
    notes.rename(box.home / "old notes")
    assert not gets(box, repository(notes, **stranger))
    assert [check["status"] for check in rule_checks(box)] == ["warning"]


def test_unread_sessions_stay_with_the_repository_that_was_in_their_folder(box):
    shop = ruled(box)
    boasts(box, shop, "before")
    moved = shop.rename(box.home / "storefront")
    session(box, "moved", boast(), cwd=moved)
    session(box, "stranger", boast(), cwd=repository(shop, OTHER))
    box.run("learn")
    assert {each["project"]: each["sessions"] for each in box.json("projects")} == {str(moved): 3, str(shop): 1}


def test_a_folder_whose_name_no_rule_can_hold_is_refused(box):
    folder = repository(box.home / "caf\udce9", SHOP)
    assert "not UTF-8" in box.run("rules", "add", RULE, cwd=folder, expect=1).stderr
    assert list(box.state.glob("rules/*")) == []


def test_a_fork_is_another_project_even_at_the_old_path(box):
    shop = ruled(box)
    git(box.home, "clone", "-q", shop, "fork")
    git(box.home / "fork", "remote", "set-url", "origin", OTHER)
    shutil.rmtree(shop)
    assert not gets(box, (box.home / "fork").rename(shop))


def test_a_project_keeps_its_rule_as_it_gains_git_a_commit_a_remote_and_a_new_remote(box):
    notes = box.home / "notes"
    (notes / "sub").mkdir(parents=True)
    box.run("rules", "add", RULE, cwd=notes)
    assert gets(box, notes / "sub")
    for step in (
        ["init", "-q"],
        ["commit", "-q", "--allow-empty", "-m", "Start"],
        ["commit", "-q", "--allow-empty", "--amend", "-m", "Begin"],
        ["remote", "add", "origin", OTHER],
        ["remote", "set-url", "origin", SHOP],
    ):
        git(notes, *step)
        assert gets(box, notes), step
        assert [rule["scope"] for rule in box.json("rules")] == [str(notes)]
    box.run("rules", "add", "Be brief.", cwd=notes)
    assert gets(box, repository(box.home / "clone", SHOP))


def test_a_new_project_that_began_as_a_second_clone_does_not_take_the_rules_along(box):
    git(box.home, "clone", "-q", ruled(box), "spin-off")
    assert len(box.json("rules", "--project", box.home / "spin-off")) == 1
    git(box.home / "spin-off", "remote", "set-url", "origin", OTHER)
    assert box.json("rules", "--project", box.home / "spin-off") == []
    assert not gets(box, box.home / "spin-off")


def test_a_state_folder_works_on_a_second_machine(box, tmp_path):
    shop = ruled(box)
    boasts(box, shop, "first")
    box.run("learn")
    (proposal,) = box.json("list")
    box.run("reject", proposal["id"])
    laptop = Sandbox(tmp_path)
    shutil.copytree(box.state, laptop.state, ignore=shutil.ignore_patterns("cache"))
    shutil.rmtree(shop)

    clone = repository(laptop.home / "src/webshop", SHOP)
    assert gets(laptop, clone)
    boasts(laptop, clone, "second")
    laptop.run("learn")
    assert laptop.json("list") == []
    assert [(each["project"], each["sessions"]) for each in laptop.json("projects")] == [(str(clone), 4)]


def test_learning_from_another_machine_brings_its_decisions_to_the_clone_here(box, tmp_path):
    shop = ruled(box)
    boasts(box, shop, "first")
    box.run("learn")
    box.run("reject", box.json("list")[0]["id"])
    shutil.rmtree(shop)
    laptop = Sandbox(tmp_path)
    clone = repository(laptop.home / "src/webshop", SHOP)
    boasts(laptop, clone, "second")
    laptop.run("learn")
    assert len(laptop.json("list")) == 1

    theirs = box.stored_bytes()
    for _ in range(2):
        laptop.run("learn", box.state)
    assert laptop.json("list") == []
    assert [(rule["rule"], rule["scope"]) for rule in laptop.json("rules")] == [(RULE, str(clone))]
    assert gets(laptop, clone)
    assert box.stored_bytes() == theirs


def test_a_scope_written_by_hand_means_what_is_there_when_it_is_written(box):
    shop = repository(box.home / "code/shop", SHOP)
    (shop / "web").mkdir()
    write_rule(box, "old", RULE, shop)
    edited = write_rule(box, "web", "Mind the browsers.", shop / "web")
    assert "browsers" not in told(box, shop)
    moved = shop.rename(box.home / "code/storefront")
    (repository(shop, OTHER) / "web").mkdir()
    write_rule(box, "new", "Use spaces.", shop)

    def rules_in(folder):
        return [text for text in (RULE, "Mind the browsers.", "Use spaces.") if text in told(box, folder)]

    assert rules_in(moved / "web") == [RULE, "Mind the browsers."]
    assert rules_in(shop / "web") == ["Use spaces."]
    edited.write_text(edited.read_text().replace("/shop/web", "/shop"))
    assert rules_in(shop) == ["Mind the browsers.", "Use spaces."]


def test_history_follows_a_rename_and_the_next_repository_there_has_its_own(box):
    shop = repository(box.home / "code/shop", SHOP)
    boasts(box, shop, "before")
    box.run("learn")
    (proposal,) = box.json("list")
    box.run("reject", proposal["id"])
    moved = shop.rename(box.home / "code/storefront")
    boasts(box, moved, "after")
    boasts(box, repository(shop, OTHER), "stranger")
    shutil.rmtree(box.state / "cache")
    box.run("learn")

    assert {each["project"]: each["sessions"] for each in box.json("projects")} == {str(moved): 4, str(shop): 2}
    statuses = {each["scope"]: each["status"] for each in box.json("list", "--status", "all")}
    assert statuses == {str(moved): "rejected", str(shop): "pending"}


def test_a_rule_from_a_gone_folder_reaches_a_clone_of_the_remote_that_codex_recorded(box):
    boasts(box, Path("/Users/nobody/shop"), "codex", host="codex", remote=SHOP)
    box.run("learn")
    (proposal,) = box.json("list")
    box.run("approve", proposal["id"], "--yes")
    assert "any clone of git.example/acme/shop" in rule_checks(box)[0]["fix"]
    assert proposal["rule"] in told(box, repository(box.home / "clone", SHOP))


def test_gone_repositories_in_a_workspace_stay_apart_and_give_nothing_to_a_third(box):
    for name in ("old1", "old2"):
        boasts(box, box.home / "workspaces/acme" / name, name)
    write_rule(box, "merged", RULE, box.home / "workspaces/acme")
    box.run("learn")
    assert sorted(each["sessions"] for each in box.json("projects")) == [0, 2, 2]
    assert not gets(box, repository(box.home / "workspaces/acme/rustapp", OTHER))


def test_folders_of_one_name_that_cannot_be_told_apart_make_no_rule_for_every_project(box):
    boasts(box, Path("/Users/nobody/code/shop"), "mac")
    session(box, "linux", boast(), cwd="/home/nobody/code/shop")
    box.run("learn")
    assert [proposal["scope"] for proposal in box.json("list")] == ["/Users/nobody/code/shop"]


def test_doctor_names_a_rule_that_reaches_nothing_and_its_command_mends_it(box):
    gone = box.home / "my notes"
    gone.mkdir()
    box.run("rules", "add", RULE, cwd=gone)
    boasts(box, gone, "notes")
    box.run("learn")
    moved = gone.rename(box.home / "journal")
    (check,) = rule_checks(box)
    assert check["status"] == "warning"
    assert box.json("rules")[0]["id"] in check["detail"]
    assert not gets(box, moved)

    assert box.sh(f"cd {moved} && {check['fix'].split('`')[1]}").returncode == 0
    assert gets(box, moved)
    assert [check["status"] for check in rule_checks(box)] == ["ok"]
    assert [proposal["scope"] for proposal in box.json("list")] == [str(moved)]
    assert [(each["project"], each["sessions"]) for each in box.json("projects")] == [(str(moved), 2)]


def test_a_merge_is_a_persons_decision_and_names_a_slip(box):
    shop, fork = ruled(box), repository(box.home / "fork", OTHER)
    box.run("projects", "merge", shop, fork, env={"AI_AGENT": "claude-code"}, expect=1)
    assert "`moodloop projects` lists them" in box.run("projects", "merge", "shpo", fork, expect=1).stderr
    assert not gets(box, fork)
    box.run("projects", "merge", "shop", fork)
    assert gets(box, fork)
    assert gets(box, shop)


def test_an_excluded_project_stays_excluded_after_a_rename(box):
    shop = repository(box.home / "clients/shop", SHOP)
    box.configure('[model]\nexclude_projects = ["~/clients"]')
    session(box, "before", boast("Fix the zanzibar test."), cwd=shop)
    box.run("learn")
    session(box, "after", boast("Fix the zanzibar page."), cwd=shop.rename(box.home / "storefront"))
    box.run("learn")
    assert "zanzibar" not in box.run("learn", "--dry-run").stdout


def test_clearing_forgets_the_projects_that_no_rule_needs(box):
    shop = ruled(box)
    session(box, "secret", boast(), cwd=repository(box.home / "zanzibar", OTHER))
    box.run("learn")
    box.run("mood", "clear", "--yes")
    assert b"zanzibar" not in box.stored_bytes()
    assert gets(box, shop.rename(box.home / "storefront"))


def test_damaged_lines_and_a_conflict_copy_of_the_file_lose_nothing(box):
    shop = ruled(box)
    file = box.state / "projects.jsonl"
    first, *rest = file.read_text().splitlines()
    file.write_text(f"<<<<<<< HEAD\r\n{first}\r\n[1]\r\n{json.dumps({'type': 'merged'})}", encoding="utf-16")
    file.with_name("projects (conflicted copy).jsonl").write_text("\n".join(rest))
    shutil.rmtree(box.state / "cache")
    assert gets(box, shop.rename(box.home / "storefront"))
    assert not gets(box, repository(shop, OTHER))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("https://www.git.example/acme/shop/.git", "ssh://git@ssh.git.example:443/acme/shop"),
        (SHOP, "git@git.example-work:acme/shop.git"),
        ("https://git.example/scm/acme/shop.git", "ssh://git@git.example:7999/acme/shop.git"),
        ("https://acme@dev.azure.com/acme/web/_git/shop", "git@ssh.dev.azure.com:v3/acme/web/shop"),
    ],
)
def test_a_host_that_spells_its_ssh_and_https_addresses_differently_is_one_host(box, one, other):
    ruled(box, one)
    assert gets(box, repository(box.home / "clone", other))
    assert not gets(box, repository(box.home / "neighbour", other.replace("shop", "shop-api")))


def test_a_clone_of_a_clone_of_a_worktree_gets_the_rule(box):
    git(ruled(box), "worktree", "add", "-q", box.home / "tree")
    git(box.home, "clone", "-q", "tree", "first")
    git(box.home, "clone", "-q", "first", "second")
    assert gets(box, box.home / "second")


def test_a_clone_gets_the_rule_after_the_first_commit_was_amended(box):
    shop = ruled(box, None)
    git(shop, "commit", "-q", "--allow-empty", "--amend", "-m", "Begin")
    box.run("rules")
    git(box.home, "clone", "-q", shop, "copy")
    assert gets(box, box.home / "copy")


def test_one_run_without_git_does_not_lose_the_rule_for_good(box):
    git(box.home, "clone", "-q", ruled(box, None), "copy")
    box.run("rules", "--project", box.home / "copy", env={"PATH": str(BIN)})
    assert gets(box, box.home / "copy")


def test_the_hook_follows_the_file_of_projects_as_it_is_edited_or_synced(box):
    shop, fork = ruled(box), repository(box.home / "fork", OTHER)
    box.run("projects", "merge", shop, fork)
    file = box.state / "projects.jsonl"
    *before, merged = file.read_text().splitlines(keepends=True)
    file.write_text("".join(before))
    assert not gets(box, fork)
    file.with_name("projects 2.jsonl").write_text(merged)
    assert gets(box, fork)


def test_after_a_merge_a_rejection_holds_for_both_and_a_shared_rule_arrives_once(box):
    shop, fork = ruled(box), repository(box.home / "fork", OTHER)
    box.run("rules", "add", RULE, cwd=fork)
    for number, folder in enumerate([shop, fork] * 2):
        session(box, f"s{number}", boast(), exchange("Always run `make tidy` before you commit."), cwd=folder)
    box.run("learn")
    first, _ = [each for each in box.json("list") if "make tidy" in each["rule"]]
    box.run("reject", first["id"])
    box.run("projects", "merge", shop, fork)
    box.run("learn")
    assert "make tidy" not in box.run("list").stdout
    assert told(box, fork).count(RULE) == 1


def test_a_rejection_from_before_projects_were_recorded_follows_a_rename(box):
    shop = ruled(box)
    boasts(box, shop, "before")
    box.run("learn")
    box.run("reject", box.json("list")[0]["id"])
    (box.state / "projects.jsonl").unlink()
    assert gets(box, shop)
    moved = shop.rename(box.home / "code/storefront")
    repository(shop, OTHER)
    boasts(box, moved, "after")
    box.run("learn")
    assert [(each["scope"], each["status"]) for each in box.json("list", "--status", "all")] == [
        (str(moved), "rejected")
    ]


def test_a_rule_for_a_subfolder_that_is_gone_is_mended_by_an_edit_and_not_a_merge(box):
    shop = repository(box.home / "code/shop", SHOP)
    write_rule(box, "web", RULE, shop / "web")
    assert "moodloop edit" in rule_checks(box)[0]["fix"]
    assert "`scope`" in box.run("projects", "merge", shop / "web", shop, expect=1).stderr


@pytest.mark.parametrize("here", ["rejected", "retired"])
def test_what_was_decided_here_stands_where_the_project_lies_elsewhere(box, tmp_path, here):
    laptop = Sandbox(tmp_path)
    for machine in (laptop, box):
        boasts(machine, repository(machine.home / "shop", SHOP), machine.root.name)
        machine.run("learn")
    laptop.run("approve", laptop.json("list")[0]["id"], "--yes")
    ours = box.json("list")[0]["id"]
    for command in [("reject", ours)] if here == "rejected" else [("approve", ours, "--yes"), ("retire", ours)]:
        box.run(*command)
    box.run("learn", laptop.state)
    assert box.json("rules") == []


def test_decisions_about_another_repository_at_the_same_path_stay_with_it(box):
    shop = ruled(box)
    boasts(box, shop, "there")
    box.run("learn")
    box.run("reject", box.json("list")[0]["id"])
    theirs, clone = box.state.rename(box.root / "theirs"), shop.rename(box.home / "clone")
    shutil.rmtree(box.home / ".claude")
    boasts(box, ruled(box, OTHER), "here")
    box.run("learn")

    for _ in range(2):
        box.run("learn", theirs)
    assert gets(box, clone)
    assert [each["status"] for each in box.json("list", "--status", "all", "--project", clone)] == ["rejected"]
    assert [each["scope"] for each in box.json("list")] == [str(shop)]
    assert len(box.json("rules")) == 2


def test_retiring_names_the_export_in_a_second_clone(box):
    ruled(box)
    box.run("export", "codex", cwd=repository(box.home / "clone", SHOP))
    assert "clone/AGENTS.md" in box.run("retire", box.json("rules")[0]["id"]).stdout


def test_a_turn_in_a_new_project_leaves_no_rebuild_for_the_next_prompt(box):
    ruled(box)
    other = repository(box.home / "other", OTHER)
    hooked = Hooked(box, session_id="first", transcript=session(box, "first", boast(), cwd=other), cwd=other)
    hooked.finish_turn()
    assert OTHER.removeprefix("https://").removesuffix(".git") in (box.state / "projects.jsonl").read_text()
    assert not is_outdated(Home(box.state))


def test_the_first_command_after_a_rename_finds_the_rules(box):
    shop = ruled(box)
    box.run("export", "codex", cwd=shop)
    moved = shop.rename(box.home / "storefront")
    box.run("export", "codex", cwd=moved)
    assert RULE in (moved / "AGENTS.md").read_text()
    assert len(box.json("rules", "--project", moved.rename(box.home / "webshop"))) == 1


def test_a_transcript_is_replayed_for_its_own_project_where_two_have_had_one_folder(box, home):
    for day, name in enumerate(["old", "new"]):
        session(box, f"s{day}", honest(), day=day, host="codex", cwd="/home/dev/app", remote=f"git@x.test:a/{name}.git")
    box.run("learn")
    with open_store(home) as store:
        replay = Replay(store, Config())
        for name in ("s0", "s1"):
            assert [cursor.session_id for _, cursor in replay.transcripts(store.project_of(name))] == [name]
