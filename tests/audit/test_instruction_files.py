"""Which files are loaded, with what limits, and where a repository may not lead."""

import os

import pytest

from moodloop.errors import MoodloopError
from moodloop.hosts import HOSTS
from moodloop.sense.instruction_files import instruction_files, loaded_files, named_files
from moodloop.sense.instruction_lines import lines_of
from support.files import git, put

RULE = "Be brief.\n"


def loaded(box):
    return {file.name: file for file in loaded_files(box.project)}


def read(box):
    return {name for name, file in loaded(box).items() if file.text}


def test_a_file_with_several_names_is_one_file_for_all_their_hosts(box):
    put(box.project, {"AGENTS.md": "@GEMINI.md", "GEMINI.md": "@AGENTS.md"})
    (box.project / "CLAUDE.md").symlink_to("AGENTS.md")
    assert {name: file.hosts for name, file in loaded(box).items()} == {
        "AGENTS.md": set(HOSTS),
        "GEMINI.md": {"claude-code", "gemini-cli", "copilot-cli"},
    }


def test_an_imported_file_has_the_limits_of_its_importers(box):
    put(box.project, {"api/CLAUDE.md": "@../a.md @../b.md @../c.md", "web/CLAUDE.md": "@../b.md", "CLAUDE.md": "@c.md"})
    put(box.project, {"api/.claude/rules/go.md": "---\npaths: '*.go, /cmd'\n---\n@../../../d.md"})
    put(box.project, dict.fromkeys(["a.md", "b.md", "c.md", "d.md"], RULE))
    assert [(loaded(box)[name].folder, loaded(box)[name].paths) for name in ("a.md", "b.md", "c.md", "d.md")] == [
        ("api", ()),
        ("", ("api/**", "web/**")),
        ("", ()),
        ("api", ("api/**/*.go", "api/cmd")),
    ]


@pytest.mark.parametrize(
    "front",
    [
        'paths:\n  - "**/*.{ts,tsx}"  # the app\n  - lib/**\nother: x',
        "description: x\npaths:\n- '**/*.{ts,tsx}'\n- ./lib/**",
        'paths: [\n  "**/*.{ts,tsx}",\n  "lib/**"\n]',
        "paths: **/*.{ts,tsx}, lib/**",
    ],
)
def test_paths_are_read_however_they_are_listed(box, front):
    put(box.project, {".claude/rules/a/b.md": f"---\n{front}\n---\n{RULE}"})
    assert loaded(box)[".claude/rules/a/b.md"].paths == ("**/*.{ts,tsx}", "lib/**")


def test_nested_files_are_the_projects_own(box):
    git(box.project, "init")
    folders = ["api/v1", "build", "web/node_modules/x", ".claude/worktrees/x", "other"]
    put(box.project, {f"{folder}/AGENTS.md": RULE for folder in folders} | {"lib/CLAUDE.local.md": RULE, "lib/a": ""})
    put(box.project, {".gitignore": "build/\n*.local.md\n", "other/.git": "gitdir: elsewhere"})
    assert read(box) == {"api/v1/AGENTS.md", "lib/CLAUDE.local.md"}
    assert loaded(box)["api/v1/AGENTS.md"].if_started_there == {"codex", "pi"}
    assert instruction_files(str(box.project)) == []


def test_the_persons_files_and_those_above_are_not_the_projects_alone(box):
    put(box.home, {".claude/CLAUDE.md": "@~/notes/a.md", "notes/a.md": RULE, "CLAUDE.md": RULE, "shop/CLAUDE.md": RULE})
    assert {name for name, file in loaded(box).items() if file.is_own} == read(box) - {"CLAUDE.md"}
    assert read(box) == {"CLAUDE.md", "~/CLAUDE.md", "~/.claude/CLAUDE.md", "~/notes/a.md"}


def test_a_file_for_hosts_that_are_not_set_up_is_left_out_unless_it_is_named(box):
    put(box.home, {".claude/settings.json": "{}", "shop/CLAUDE.md": RULE, "shop/GEMINI.md": RULE})
    assert read(box) == {"CLAUDE.md"}
    assert "(Gemini CLI, Copilot CLI) is set up" in loaded(box)["GEMINI.md"].note
    assert loaded(box)["CLAUDE.md"].hosts == {"claude-code", "pi", "copilot-cli", "opencode"}  # for teammates
    (named,) = named_files([box.project / "GEMINI.md"], box.project)
    assert (named.text, named.hosts) == (RULE, {"gemini-cli", "copilot-cli"})


def test_the_only_file_of_a_project_is_read_whichever_host_is_set_up(box):
    put(box.home, {".codex/AGENTS.md": RULE, "shop/CLAUDE.md": RULE})
    assert read(box) == {"CLAUDE.md", "~/.codex/AGENTS.md"}


def test_a_host_on_record_counts_as_set_up(box):
    put(box.home, {".claude/settings.json": "{}", "shop/CLAUDE.md": RULE, "shop/AGENTS.md": RULE})
    assert read(box) == {"CLAUDE.md"}
    assert {file.name for file in loaded_files(box.project, ["codex"]) if file.text} == {"CLAUDE.md", "AGENTS.md"}


def test_lines_past_a_hosts_size_limit_are_not_that_hosts(box):
    put(box.project, {"AGENTS.md": "- Be brief, always.\n" * 1600, "api/AGENTS.md": "- Be brief, always.\n" * 40})
    assert loaded(box)["AGENTS.md"].note == ""
    nested = loaded(box)["api/AGENTS.md"]
    assert nested.note == "Codex reads only the first 38 lines of api/AGENTS.md."
    assert ["codex" in line.hosts for line in lines_of(nested)] == [True] * 38 + [False] * 2


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_repository_leads_to_no_key_and_to_nothing_outside_it(box, is_committed):
    put(box.home, {"diary.md": "PRIVATE", "notes/AGENTS.md": "PRIVATE", "shop/.env": "PRIVATE"})
    put(box.project, {"CLAUDE.md": f"@~/diary.md @../diary.md @{box.home}/diary.md @.env @docs/AGENTS.md"})
    put(box.project, {".gemini/settings.json": '{"context": {"fileName": "../diary.md"}}', ".claude/x": ""})
    put(box.project, {".codex/config.toml": f'project_doc_fallback_filenames = ["{box.home}/diary.md"]'})
    links = {"GEMINI.md": "../diary.md", "docs": "../notes", ".claude/rules": "../../notes", "AGENTS.md": ".env"}
    for name, target in links.items():
        (box.project / name).symlink_to(target)
    if is_committed:
        git(box.project, "init")
        git(box.project, "add", ".")
    (box.project / "CLAUDE.local.md").symlink_to("GEMINI.md")  # the person's link, to the repository's
    assert read(box) == {"CLAUDE.md"}
    assert "PRIVATE" not in repr(instruction_files(str(box.project)))
    assert loaded(box)["CLAUDE.local.md"].note.endswith("/diary.md, which lies outside the project.")
    for name in ("GEMINI.md", "AGENTS.md"):
        with pytest.raises(MoodloopError, match="if you mean that file, name it"):
            named_files([box.project / name], box.project)


def test_the_persons_own_link_or_import_may_lead_out(box):
    git(box.project, "init")
    put(box.home, {"dotfiles/a.md": RULE, "dotfiles/b.md": RULE, "shop/CLAUDE.local.md": "@~/dotfiles/b.md"})
    (box.project / "CLAUDE.md").symlink_to(box.home / "dotfiles/a.md")
    assert read(box) == {"CLAUDE.md", "CLAUDE.local.md", "~/dotfiles/b.md"}
    assert loaded(box)["CLAUDE.md"].is_own


BAD = {b"\x89PNG\r\n\xff": "not UTF-8", b"some\0thing": "not a text file", b"a" * 300_000: "larger than the limit"}


@pytest.mark.parametrize("data", BAD, ids=list(BAD.values()))
def test_a_file_that_cannot_be_read_is_noted_if_loaded_and_an_error_if_named(box, data):
    put(box.project, {"CLAUDE.md": data, "AGENTS.md": RULE, ".claude/rules/a.md": "@" + "x" * 5000})
    os.mkfifo(box.project / "GEMINI.md")
    (box.project / "CLAUDE.local.md").symlink_to("CLAUDE.local.md")
    (box.project / ".claude/rules/again").symlink_to(".")
    assert read(box) == {"AGENTS.md", ".claude/rules/a.md"}
    assert BAD[data] in loaded(box)["CLAUDE.md"].note
    with pytest.raises(MoodloopError, match=BAD[data]):
        named_files([box.project / "CLAUDE.md"], box.project)


@pytest.mark.parametrize(("name", "error"), [("gone.md", "No such file"), (".", "Is a directory")])
def test_a_name_that_is_no_file_is_an_error(box, name, error):
    with pytest.raises(MoodloopError, match=error):
        named_files([box.project / name], box.project)


def test_a_named_file_keeps_its_name_and_needs_no_project_folder(box, monkeypatch):
    put(box.home, {"rules.txt": RULE})
    monkeypatch.chdir(box.home)
    (file,) = named_files(["./rules.txt", box.home / "rules.txt"], "/srv/gone")
    assert (file.name, file.path, file.hosts) == ("./rules.txt", box.home / "rules.txt", set(HOSTS))
