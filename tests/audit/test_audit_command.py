"""`moodloop audit` as a person meets it."""

import json
import os
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

from moodloop.audit import for_report
from moodloop.cli import moodloop
from moodloop.measure.stats_filter import EVERYTHING
from moodloop.text.formatting import tokens
from support.scripted_command import ScriptedCommand
from support.stories import lasting_files
from support.terminal import Terminal, needs_pager, needs_terminal
from support.transcripts import exchange, shell, write_transcript

TWICE = "Keep functions short, and name things after what they do."
INSTRUCTIONS = f"""\
# Shop

- Never run `git stash`.
- Never use `npm`.
- Never run `git push --force`.
- {TWICE}
- {TWICE}
"""


def git(box, *words, folder=None):
    long_ago = (datetime.now(UTC) - timedelta(days=30)).isoformat()
    env = box.env | {"GIT_AUTHOR_DATE": long_ago, "GIT_COMMITTER_DATE": long_ago}
    command = ["git", "-c", "user.name=dev", "-c", "user.email=dev@example.org", *map(str, words)]
    subprocess.run(command, cwd=folder or box.project, env=env, check=True, capture_output=True)


def commit(box, text, name="CLAUDE.md"):
    (box.project / name).parent.mkdir(exist_ok=True)
    (box.project / name).write_bytes(text.encode())
    git(box, "add", ".")
    git(box, "commit", "-m", "Instruct")


def work_in(box, folder, name="shop"):
    """Three sessions of three turns. Each has `npm` twice and `git stash` once."""
    turns = [exchange("Add a field.", shell(command)) for command in ("npm install", "npm test", "git stash")]
    for day in (1, 2, 3):
        start = datetime.now(UTC) - timedelta(days=day)
        write_transcript(box.home / f".claude/projects/{name}/{name}-{day}.jsonl", turns, cwd=folder, start=start)


def words(text):
    return " ".join(text.split())


def statuses(rows):
    return [(row["line"], row["status"], row["applied"], row["broken"]) for row in rows[:3]]


COUNTED = [(3, "broken", 9, 3), (4, "broken", 9, 6), (5, "kept", 9, 0)]


@pytest.fixture
def shop(box):
    git(box, "init")
    commit(box, INSTRUCTIONS)
    work_in(box, box.project)
    return box


def test_as_a_first_command_it_reads_this_project_alone_and_files_proposals(shop):
    work_in(shop, "/gone/blog", "blog")
    rows = shop.json("audit")
    assert statuses(rows) == COUNTED
    assert [row["status"] for row in rows[3:]] == ["unmeasured", "duplicate"]
    assert (rows[4]["may_go"], rows[4]["other"]) == (True, {"file": "CLAUDE.md", "line": 6})
    assert (rows[1]["file"], rows[1]["text"], rows[3]["applied"]) == ("CLAUDE.md", "Never use `npm`.", 0)
    assert {row["id"] for row in shop.json("list")} == {rows[0]["proposal"], rows[1]["proposal"]}
    assert {signal["project"] for signal in shop.signals("mood")} == {str(shop.project)}


def test_the_screen_leads_with_the_most_broken_line_and_fits_a_page(shop):
    shown = shop.run("audit").stdout
    order = ["shop: 5 lines in 1 file", "CLAUDE.md:4", "Broken in 6 of 9 turns", "ran `npm", "moodloop approve"]
    order += ["CLAUDE.md:3", "Could go: 1 line, saving", "CLAUDE.md:7", "--patch | git apply", "1 kept", "A model"]
    places = [words(shown).index(part) for part in order]
    assert places == sorted(places)
    assert len(shown.splitlines()) < 24
    assert max(map(len, shown.splitlines())) <= 80
    assert "CLAUDE.md:5" not in shown
    assert "Never broken in 9 turns" in words(shop.run("audit", "--all").stdout)


@pytest.mark.parametrize("where", [".", "src"])
def test_the_suggested_command_applies_the_patch_as_it_is_printed(shop, where):
    name = "it's $(here).md"
    commit(shop, INSTRUCTIONS.replace("\n", "\r\n"), name)
    (shop.project / where).mkdir(exist_ok=True)
    typed = os.path.relpath(shop.project / name, shop.project / where)
    shown = shop.run("audit", typed, "--project", "shop", cwd=shop.project / where).stdout
    [command] = [line[line.index("moodloop") :] for line in shown.splitlines() if "--patch" in line]
    shop.run("-c", command, program="/bin/sh", cwd=shop.project / where)
    assert (shop.project / name).read_bytes() == INSTRUCTIONS.removesuffix(f"- {TWICE}\n").replace(
        "\n", "\r\n"
    ).encode()
    again = shop.run("audit", name, "--patch")
    assert (again.stdout, "The patch is empty" in again.stderr) == ("", True)


def test_a_patch_that_is_made_in_a_subfolder_says_where_to_apply_it(shop):
    (shop.project / "src").mkdir()
    assert "`git -C .. apply`" in shop.run("audit", "--patch", cwd=shop.project / "src").stderr
    assert "apply" not in shop.run("audit", "--patch").stderr


def test_a_host_that_is_known_only_from_a_named_history_has_its_file_audited(shop):
    commit(shop, "- Never use `yarn`.\n", "AGENTS.md")
    assert {row["file"] for row in shop.json("audit")} == {"CLAUDE.md"}
    write_transcript(shop.root / "old/one.jsonl", [exchange("Go on.", shell("yarn"))], host="codex", cwd=shop.project)
    shop.run("learn", shop.root / "old")
    assert {row["file"] for row in shop.json("audit")} == {"CLAUDE.md", "AGENTS.md"}
    assert "AGENTS.md is left out" not in shop.run("report", "--output", "-").stdout


def test_a_project_that_is_known_only_from_its_history(box):
    work_in(box, "/gone/blog", "blog")
    (box.root / "copy.md").write_text(INSTRUCTIONS)
    os.utime(box.root / "copy.md", (1e9, 1e9))
    for typed in ("blog", "/gone/blog"):
        assert statuses(box.json("audit", box.root / "copy.md", "--project", typed)) == COUNTED
    assert "is not on this machine" in box.run("audit", "--project", "blog", expect=1).stderr


def test_of_projects_with_one_name_it_takes_the_one_at_hand_or_says_which(shop):
    work_in(shop, "/gone/shop", "old")
    work_in(shop, "/gone/shop", "older")
    assert statuses(shop.json("audit", "--project", "shop")) == COUNTED
    assert "give its path" in shop.run("audit", "--project", "shop", cwd=shop.root, expect=1).stderr
    (shop.root / "copy.md").write_text(INSTRUCTIONS)
    done = shop.run("audit", shop.root / "copy.md", "--project", "shop")
    assert ("all are counted" in done.stderr, "Broken in 18 of 27 turns" in done.stdout) == (True, True)
    assert len(shop.json("projects")) == 2
    shop.run("learn")
    assert statuses(shop.json("audit")) == COUNTED
    (other := shop.home / "work/shop").mkdir(parents=True)
    work_in(shop, other, "other")
    assert "give its path" in shop.run("audit", shop.root / "copy.md", "--project", "shop", expect=1).stderr


def test_a_file_brings_the_project_that_it_lies_in(shop):
    assert statuses(shop.json("audit", "shop/CLAUDE.md", cwd=shop.home)) == COUNTED


def test_a_subfolder_of_a_project_with_no_git_finds_it_at_once(box):
    (folder := box.home / "notes/drafts").mkdir(parents=True)
    (folder.parent / "CLAUDE.md").write_text(INSTRUCTIONS)
    os.utime(folder.parent / "CLAUDE.md", (1e9, 1e9))
    work_in(box, folder.parent)
    assert statuses(box.json("audit", cwd=folder)) == COUNTED


def test_a_worktree_has_its_own_files_and_the_history_of_its_project(shop):
    git(shop, "worktree", "add", tree := shop.home / "elsewhere")
    commit(shop, "Nothing here.\n")
    assert statuses(shop.json("audit", cwd=tree)) == COUNTED


def test_what_is_missing_is_named(box):
    work_in(box, "/gone/blog", "blog")
    assert "found no instructions for ~/shop" in box.run("audit", expect=1).stderr
    assert "'blgo' is neither a folder nor a known" in box.run("audit", "--project", "blgo", expect=1).stderr
    assert "name one with --project (known: blog" in box.run("audit", cwd=box.home, expect=1).stderr
    assert "'NOPE.md' does not exist" in box.run("audit", "NOPE.md", expect=2).stderr
    (box.project / "AGENTS.md").write_text(INSTRUCTIONS)
    done = box.run("audit", "--json")
    assert statuses(json.loads(done.stdout))[0] == (3, "unmeasured", 0, 0)
    assert "found no session of this project. --project names another (known: blog)" in done.stderr


def test_with_analytics_off_nothing_is_read(shop):
    shop.configure("analytics = false")
    assert "analytics is off" in words(shop.run("audit").stdout)
    assert shop.signals("mood") == []


def test_a_dry_run_shows_the_prompt_and_stores_and_sends_nothing(shop):
    model = ScriptedCommand(shop, "sys.exit(1)").turn_on()
    before = lasting_files(shop.home)
    shown = shop.run("audit", "--dry-run", env={"AI_AGENT": "1"}).stdout
    assert "Broken in 6 of 9 turns" in shown
    assert TWICE in shown.partition("── prompt 1 of")[2]
    done = shop.run("audit", "--dry-run", "--json")
    assert (statuses(json.loads(done.stdout)), TWICE in done.stderr) == (COUNTED, True)
    assert (lasting_files(shop.home), model.calls()) == (before, [])


WALRUS = "- The walrus cannot abide the tests.\n"
DRAFTER = """
rows = material.get("drafts") or [row for row in material["lines"] if "test" in row.get("asked", "")]
ban = {"never": {"command": "^npm test"}}
answer(expectations=[{"id": row["id"], "whole": True, "expect": ban} for row in rows if "walrus" in row["text"]])
"""


def test_a_model_is_asked_once_about_each_version_of_a_line(shop):
    commit(shop, INSTRUCTIONS + WALRUS)
    model = ScriptedCommand(shop, DRAFTER).turn_on()
    rows = shop.json("audit")
    assert (rows[5]["status"], rows[5]["broken"], len(model.calls())) == ("broken", 3, 2)
    assert (shop.json("audit"), shop.json("audit", "--no-model"), len(model.calls())) == (rows, rows, 2)
    shop.run("approve", rows[5]["proposal"], "--yes")
    assert (shop.json("audit")[5]["status"], len(model.calls())) == ("broken", 2)
    commit(shop, INSTRUCTIONS + WALRUS + "- Be brief.\n")
    assert shop.json("audit")[5]["status"] == "broken"
    [call] = model.calls()[2:]
    assert [row["text"] for row in call["material"]["lines"] if "asked" in row] == ["Be brief."]


@pytest.mark.parametrize(
    "behaviour",
    ["sys.exit(1)", "print('Sorry, no.')", "answer(error='overloaded')", "os.kill(os.getppid(), 2); time.sleep(60)"],
)
def test_a_call_that_fails_or_is_interrupted_loses_nothing(shop, behaviour):
    commit(shop, INSTRUCTIONS + WALRUS)
    model = ScriptedCommand(shop, behaviour).turn_on()
    done = shop.run("audit", "--no-model")
    assert (done.stderr, "moodloop audit --no-model --patch" in done.stdout) == ("", True)
    done = shop.run("audit", "--json", expect=None)
    assert "Traceback" not in done.stderr
    if "kill" not in behaviour:
        assert (done.returncode, statuses(json.loads(done.stdout)), "warning: " in done.stderr) == (0, COUNTED, True)
    model.behave(DRAFTER)
    assert shop.json("audit")[5]["status"] == "broken"


def test_only_the_first_learn_of_a_history_points_to_it(box):
    assert "audit" not in box.run("learn", expect=None).stdout
    work_in(box, "/gone/blog", "blog")
    assert "`moodloop audit` shows" in box.run("learn").stdout
    assert "audit" not in box.run("learn").stdout


def test_with_many_broken_lines_what_could_go_is_still_on_the_first_screen(box):
    git(box, "init")
    tools = ["npm", "yarn", "curl", "wget", "pip", "docker", "kubectl"]
    commit(box, "".join(f"- Never run `{tool}`.\n" for tool in tools) + f"- {TWICE}\n" * 2, name := f"{'long' * 20}.md")
    turns = [exchange("Go on.", shell(f"{tool} {'word ' * 40}")) for tool in tools]
    for day in (1, 2, 3):
        start = datetime.now(UTC) - timedelta(days=day)
        write_transcript(box.home / f".claude/projects/shop/{day}.jsonl", turns, cwd=box.project, start=start)
    first = "\n".join(box.run("audit", name).stdout.splitlines()[:23])
    assert ("Broken: 7 lines" in first, "Could go: 1 line, saving" in first) == (True, True)


def test_a_secret_in_the_name_of_a_file_is_not_shown(shop):
    key = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    commit(shop, "- Never use `npm`.\n- Never run `git stash` twice.\n", f"{key[:9]}\u200b{key[9:]}/CLAUDE.md")
    commit(shop, "x" * 300_000, f"{key}/CLAUDE.md")
    commit(shop, f"- {TWICE}\n" * 2, f"-{key}/CLAUDE.md")
    for command in (["audit", "--all"], ["report", "--output", "-"]):
        shown = shop.run(*command).stdout
        assert ("[redacted]" in shown, key[9:] in shown) == (True, False)


def test_the_report_shows_the_audit_of_a_project_that_has_gone_until_it_is_forgotten(box):
    work_in(box, "/gone/blog", "blog")
    work_in(box, "/laptop/blog", "laptop")
    (copy := box.root / "walrus.md").write_text(INSTRUCTIONS)
    box.run("audit", copy, "--project", "blog")
    for options in ([], ["--project", "blog"]):
        page = box.run("report", "--output", "-", *options).stdout
        assert ("Broken in 12 of 18 turns" in page, str(box.root) in page) == (True, False)
    copy.unlink()
    assert "Your instructions" not in box.run("report", "--output", "-").stdout
    for session in {reading["session_id"] for reading in box.signals("mood")}:
        box.run("forget", session, "--yes")
    assert b"walrus.md" not in box.stored_bytes()


def test_the_report_has_the_section_with_no_evidence_no_path_and_no_proposal(shop):
    commit(shop, INSTRUCTIONS + "- Never use `yarn`.\n- Write <script>alert(1)</script> nowhere.\n" * 2)
    (shop.home / "CLAUDE.md").write_text("- Never use `npm`, whatever the README says.\n")
    shop.run("learn")
    queue = shop.json("list")
    model = ScriptedCommand(shop, "sys.exit(1)").turn_on()
    page = shop.run("report", "--output", "-").stdout
    section = words(page.partition('<section class="audit">')[2].partition("</section>")[0])
    assert section.index("Broken in 6 of 9 turns") < section.index("Broken in 3 of 9") < section.index("Could go")
    assert "&lt;script&gt;" in section
    assert [text for text in ("<script", "npm install", "npm test", str(shop.root)) if text in section] == []
    assert (shop.json("list"), model.calls()) == (queue, [])


def test_the_report_leaves_the_first_audit_of_a_long_history_to_the_command(shop, home, monkeypatch):
    shop.run("learn")
    monkeypatch.setattr(for_report, "_MOST_NEW_TURNS", 8)
    [summary], _ = for_report.audits_for_report(home, EVERYTHING)
    assert (summary.sections, "9 turns have yet to be audited" in summary.totals) == ([], True)
    shop.run("audit")
    [summary], _ = for_report.audits_for_report(home, EVERYTHING)
    assert summary.sections[0].title == "Broken"


def test_a_fault_in_the_audit_does_not_cost_the_report(shop, monkeypatch):
    shop.run("learn")
    monkeypatch.setattr(for_report, "audit", lambda *_: 1 / 0)
    done = CliRunner().invoke(moodloop, ["report", "--output", "-"])
    assert ("How the agent did in shop" in done.stdout, "has no audit of shop" in done.stderr) == (True, True)


def test_a_nested_file_is_not_paid_for_in_every_session(shop):
    commit(shop, "- Use tabs.\n" + "x" * 388, "api/CLAUDE.md")
    assert f"about {tokens(INSTRUCTIONS)} tokens a session and 100 more in some" in words(shop.run("audit").stdout)


def test_what_the_person_still_has_to_say_shows_at_once(box):
    git(box, "init")
    commit(box, "- Always answer in British English.\n")
    for day in (1, 2):
        turns = [exchange("Add a field."), exchange("Always answer in British English.")]
        start = datetime.now(UTC) - timedelta(days=day)
        write_transcript(box.home / f".claude/projects/shop/{day}.jsonl", turns, cwd=box.project, start=start)
    assert "you still have to say it: 1 line CLAUDE.md:1" in words(box.run("audit").stdout)


@needs_terminal
@pytest.mark.parametrize("option", ["--all", "--patch"])
def test_nothing_in_a_file_acts_on_the_terminal(shop, option):
    commit(shop, f"- {TWICE}\n- {TWICE}\n- Be \u202ekind.\n- Be brief.\x1b[2J\x1b]0;taken\x07\n")
    with Terminal(["moodloop", "audit", option], shop.env, shop.project) as terminal:
        screen = terminal.wait_for("[exit 0]")
        assert ("Keep functions short" in screen, "\u202e" in screen) == (True, False)
        assert "taken" not in terminal.tmux("display-message", "-p", "#{pane_title}")


@needs_terminal
def test_a_command_that_is_too_long_for_the_terminal_can_still_be_copied(shop):
    with Terminal(["moodloop", "audit", "CLAUDE.md", "--project", "shop"], shop.env, shop.project, 40, 80) as terminal:
        shop.sh(terminal.wait_for("[exit 0]").partition("To delete:")[2].partition("\n\n")[0])
    assert (shop.project / "CLAUDE.md").read_text().count(TWICE) == 1


@needs_pager
def test_on_a_small_terminal_the_top_stays_in_view(shop):
    with Terminal(["moodloop", "audit"], shop.env, shop.project, columns=44, rows=14) as terminal:
        screen = terminal.wait_for("Broken in 6 of 9")
        assert ("shop: 5 lines" in screen, "[exit" in screen) == (True, False)


def test_the_rule_for_a_broken_line_is_not_called_broken_for_ever(shop):
    shop.run("approve", shop.json("audit")[0]["proposal"], "--yes")
    page = shop.run("report", "--output", "-").stdout
    assert "Never run <code>git stash</code>" in page
    assert "Being broken: Never run" not in page


def test_it_says_why_a_line_with_a_test_is_not_counted_yet(shop):
    assert "a test, which" not in words(shop.run("audit").stdout)
    commit(shop, INSTRUCTIONS + "- Run `make proto` after editing `*.proto` files.\n")
    assert "1 line has a test, which has applied to no turn yet. To see" in words(shop.run("audit").stdout)
    with (shop.project / "CLAUDE.md").open("a") as file:
        file.write("- Never run `git rebase`.\n")
    said = words(shop.run("audit").stdout)
    assert "2 lines have a test, which has applied to no turn yet. Only the sessions since a line was written" in said
