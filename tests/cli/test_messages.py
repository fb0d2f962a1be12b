"""A message fits the screen, is true, and leads somewhere."""

from pathlib import Path

from moodloop.cli.output import say
from support.hooks import Hooked
from support.rules import write_rule
from support.stories import boast, pending, session
from support.terminal import Terminal, needs_terminal


def test_a_long_title_wraps_within_eighty_columns(box):
    proposal = pending(box)[0]
    path = Path(proposal["path"])
    path.write_text(path.read_text().replace("\n# ", "\n# " + "long " * 20, 1))
    assert max(map(len, box.run("list").stdout.splitlines())) <= 80


def test_a_suggested_command_is_never_split_across_lines(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    say("You can also write your own with `moodloop rules add`.")
    assert capsys.readouterr().out.splitlines()[-1] == "`moodloop rules add`."


@needs_terminal
def test_an_error_is_wrapped_on_a_terminal_and_one_line_in_a_log(box):
    [line] = box.run("learn", "nowhere", expect=1).stderr.splitlines()
    with Terminal(["moodloop", "learn", "nowhere"], box.env, box.project) as terminal:
        shown = terminal.wait_for("[exit 1]").partition("[exit")[0]
    assert len(line) > 80
    assert shown.split() == line.split()


def test_a_mistyped_command_gets_a_suggestion(box):
    assert "Did you mean 'learn'?" in box.run("lern", expect=2).stderr


def test_an_empty_list_for_one_project_does_not_deny_the_others(box):
    pending(box)
    write_rule(box, "a", "Be brief.", scope=box.project)
    assert "Other projects have 1." in box.run("rules", "--project", "blog").stdout
    for command in ("list", "review"):
        assert "Other projects have 2." in box.run(command, "--project", "blog").stdout


def test_the_home_folder_is_not_taken_for_a_project(box):
    assert "not a project" in box.run("rules", "add", "Be brief.", cwd=box.home, expect=1).stderr
    assert box.json("rules") == []


def test_many_problems_do_not_bury_the_summary(box):
    folders = [box.root / f"empty-{number}" for number in range(15)]
    for folder in folders:
        folder.mkdir()
    warnings = box.run("learn", session(box, "monday", boast()).path, *folders).stderr.splitlines()
    assert (len(warnings), warnings[-1]) == (11, "warning: and 5 more problems")


def test_doctor_does_not_call_it_well_when_there_is_no_agent(box):
    assert [check["name"] for check in box.json("doctor") if check["status"] == "warning"] == ["hosts"]


def test_uninstall_says_when_something_goes_on_recording(box):
    assert "still reads" not in box.run("uninstall").stdout
    unit = box.home / ".config/systemd/user/moodloop.service"
    unit.parent.mkdir(parents=True)
    unit.touch()
    assert "moodloop service uninstall" in box.run("uninstall").stdout


def test_install_is_suggested_only_until_an_agent_is_connected(box):
    second = pending(box)[1]
    assert "`moodloop install`" in box.run("review", stdin="a\nq\n").stdout
    box.run("install", "codex", "--yes")
    said = box.run("approve", second["id"], "--yes").stdout + box.run("learn").stdout
    assert "next prompt" in said
    assert "moodloop install" not in said


def test_a_mood_command_is_suggested_as_it_must_be_typed(box):
    assert "`moodloop mood clear`" in box.run("mood", "disable-analytics").stdout
    assert "`$mood clear`" in Hooked(box, "codex").send("prompt", prompt="$mood disable-analytics")["reason"]


def test_install_explains_the_footer_and_uninstall_says_how_to_remove_the_rest(box):
    assert "joy, frustration and desperation" in " ".join(box.run("install", "pi", "--yes").stdout.split())
    assert f"{box.state.name}, until you delete that folder" in " ".join(box.run("uninstall").stdout.split())
