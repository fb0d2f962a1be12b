"""The manual's commands run, its links lead somewhere, and the README's example is a real one."""

import re
import shutil
import subprocess

import pytest

from moodloop.cli import COMMANDS
from support.sandbox import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
SESSIONS = ROOT / "examples/history/before"


def commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.S | re.M)
    return [line for block in blocks for line in block.splitlines() if re.search(r"(^|[(|] ?)moodloop ", line)]


def undated(text):
    """The demo's history always ends today."""
    return re.sub(r"\d{4}-\d\d-\d\d", "DATE", text)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_of_a_page_run_in_order(box, page):
    shutil.copytree(SESSIONS, box.home / ".claude/projects/shop")
    (box.project / "CLAUDE.md").write_text("- Keep it simple, and say what you changed.\n" * 2)
    box.run("learn")
    box.run("rules", "add", "Keep the changelog short.")
    for command in commands(page):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            input="y\n" if "moodloop install" in command else "",
            env=box.env | {"EDITOR": "true"},
            cwd=box.project,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_command_names_are_real(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor
    assert set(re.findall(r"`moodloop ([a-z]+)", text)) <= {name for group in COMMANDS.values() for name in group}


def test_the_source_files_that_the_guide_names_exist():
    guide = (ROOT / "docs/contributing.md").read_text()
    paths = re.findall(r"`((?:[a-z_]+/)+[\w.]+\.(?:py|toml|txt|md|jsonl))`", guide)
    places = [re.sub(r"(NAME|CODE)\b", "*", path) for path in paths]
    assert places
    assert [path for path in places if not [*ROOT.glob(path), *(ROOT / "daemon/moodloop").glob(path)]] == []


def test_the_readme_shows_what_the_demo_prints_and_lists_every_page(box):
    readme = (ROOT / "README.md").read_text()
    shown, printed = re.findall(r"```text\n(.*?)```", undated(readme), re.S), undated(box.run("demo").stdout)
    assert shown
    assert [block for block in shown if block not in printed] == []
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []
