import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.commands import every_command
from support.sandbox import ROOT
from support.stories import pending
from support.terminal import Terminal, needs_pager, needs_terminal


@pytest.mark.parametrize("name", every_command())
def test_every_command_has_help_with_an_example(name):
    assert re.search(r"Examples?:\n.*moodloop ", every_command()[name].help)


def test_help_fits_eighty_columns_and_loads_no_heavy_library(box):
    script = "import sys, atexit, moodloop.cli; atexit.register(lambda: print(*sys.modules)); moodloop.cli.main()"
    done = subprocess.run([sys.executable, "-c", script, "--help"], env=box.env, capture_output=True, text=True)
    *lines, modules = done.stdout.splitlines()
    assert any(line.startswith("  review ") for line in lines)
    assert all(len(line) <= 80 and not line.endswith("...") for line in lines[1:])
    assert not {"pydantic", "rich", "yaml", "tree_sitter"} & set(modules.split())


@needs_pager
@pytest.mark.parametrize(
    ("command", "start"),
    [("", "Usage:"), ("--help", "Usage:"), ("audit -h", "Usage:"), ("demo", "moodloop on a synthetic history")],
)
def test_help_and_the_demo_are_read_from_the_top_on_a_small_screen(box, command, start):
    with Terminal(["moodloop", *command.split()], box.env, box.project, rows=24) as terminal:
        assert terminal.wait_for("\n:").startswith(start)  # the prompt of less
        terminal.press("q")
        terminal.wait_for("[exit")


def test_no_summary_in_the_help_of_mood_is_cut_short_in_a_host(box):
    lines = box.run("mood", "--help", env={"COLUMNS": "70"}).stdout.splitlines()
    assert [line for line in lines[lines.index("Commands:") :] if line.endswith("...")] == []


def test_bash_completes_commands_and_ids(box):
    proposal = pending(box)[0]["id"]
    script = """
        eval "$(moodloop completion bash)"
        COMP_WORDS=(moodloop "$@") COMP_CWORD=$#
        _moodloop_completion moodloop && echo "${COMPREPLY[@]}"
    """

    def complete(*words):
        return subprocess.run(["bash", "-c", script, "-", *words], env=box.env, capture_output=True, text=True).stdout

    assert complete("appr") == "approve\n"
    assert complete("approve", proposal[:5]) == f"{proposal}\n"
    assert complete("forget", "mon") == "monday\n"


@needs_terminal
@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_is_for_terminals_that_want_it(box, env, coloured):
    pending(box)
    with Terminal(["moodloop", "list"], box.env | env, box.project) as terminal:
        terminal.wait_for("[exit 0]")
        assert ("\x1b[" in terminal.tmux("capture-pane", "-p", "-e")) == coloured
    assert "\x1b" not in box.run("list").stdout


def test_an_unusable_state_folder_is_a_clear_error(box):
    (box.root / "file").touch()
    assert str(box.root / "file") in box.run("learn", env={"MOODLOOP_HOME": str(box.root / "file")}, expect=1).stderr


def test_the_demo_tells_the_whole_story_and_touches_no_home(box):
    told = " ".join(box.run("demo", env={"CLAUDECODE": "1", "MOODLOOP_HOME": str(box.state)}).stdout.split())
    story = [
        "synthetic",
        "0 proposals",
        "claims too much in 20 and is stuck in 3",
        "Stop after two",
        "It applied in 50 turns and was broken in 20",
        "Approved",
        "Since kept in 32 of 50 turns, broken in 18 (36%) no_change: it is still broken",
        "helping:",
        "binding",
        "Never pipe tests into `tail`. Broken in",
        "Could go",
        "`scripts/seed.sh`",
        "1 kept",
        ".html",
    ]
    assert re.search(".*".join(map(re.escape, story)), told), told
    assert "not delivered" not in told
    [report] = Path(box.env["TMPDIR"]).iterdir()
    assert "helping" in report.read_text().lower()
    assert [path.name for path in box.home.iterdir()] == ["shop"]


def test_the_demo_leaves_only_its_report_for_someone_who_has_rules(box):
    usual_home = {"MOODLOOP_HOME": ""}
    box.run("rules", "add", "Lint before a commit.", env=usual_home)
    box.run("demo", env=usual_home)
    assert [path.suffix for path in Path(box.env["TMPDIR"]).iterdir()] == [".html"]


def test_no_example_in_a_help_page_is_wider_than_eighty_columns():
    examples = (command.help.partition("\b")[2] for command in every_command().values())
    assert [line for text in examples for line in text.splitlines() if len(line.strip()) > 76] == []


def test_learn_leaves_the_best_proposal_on_a_small_screen(box):
    lines = box.run("learn", ROOT / "examples/history/before").stdout.splitlines()
    assert "4 new proposals, the best first:" in lines
    assert len(lines) < 24


def test_config_gives_its_path_a_line_of_its_own(box):
    assert box.run("config").stdout.splitlines()[0] == f"# {box.state}/config.toml"
