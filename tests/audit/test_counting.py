"""Which turns count for a line's test."""

import pytest

from moodloop.audit.counts import replaying
from moodloop.audit.counts.counting import count_lines, examples_of
from moodloop.audit.results import LineTest
from moodloop.hosts import HOSTS
from moodloop.sense.instruction_files import InstructionFile
from moodloop.sense.instruction_lines import lines_of
from moodloop.store.expectations import Expectation
from support.audits import DAY_ZERO, commit, git, learnt, worked
from support.transcripts import edit, exchange, shell, write

RULE = "- Never use npm."
NO_NPM = Expectation(never={"command": "^npm "})
LINT = Expectation(after={"path": "*.ts"}, then={"command": "^make lint"})


def counted(box, test=NO_NPM, written=None, project=None, path=None, hosts=HOSTS, **limits):
    """The line's count, and its examples' words."""
    file = InstructionFile(path or box.project / "CLAUDE.md", "CLAUDE.md", RULE, frozenset(hosts), **limits)
    [line] = lines_of(file)
    tests = {line: test if isinstance(test, LineTest) else LineTest(test)}
    with learnt(box) as (store, config):
        counts = count_lines(store, config, str(project or box.project), tests, {line: written})
        return counts.of[line], [text for _, text in examples_of(store, config, counts, tests).get(line, ())]


def score(box, *args, **options):
    count, _ = counted(box, *args, **options)
    return len(count.breaches), count.applied


def change(box, path):
    return edit(str(box.project / path), "a = 1", "a = 2")


def test_the_whole_history_counts_and_no_other_project(box):
    for number in range(205):
        worked(box, f"s{number}", [f"npm i p{number}"], ["pnpm i"], [], day=number / 10)
    worked(box, "other", ["npm i"], cwd=box.home / "blog")
    count, examples = counted(box)
    assert (len(count.breaches), count.applied, count.turns, count.sessions) == (205, 410, 615, 205)
    assert examples == ["ran `npm i p204`", "ran `npm i p203`", "ran `npm i p202`"]


def test_a_session_that_began_before_the_line_was_written_does_not_count(box):
    worked(box, "long", ["npm i"], exchange("Again.", shell("npm i"), at=DAY_ZERO.replace(hour=20)), day=-1)
    worked(box, "later", ["npm i"], ["ls"])
    assert score(box, written=DAY_ZERO) == (1, 2)
    assert score(box) == (3, 4)


@pytest.mark.parametrize(("name", "expected"), [("CLAUDE.md", (0, 1)), ("web/CLAUDE.md", (2, 3)), ("NOTES.md", (2, 3))])
def test_a_line_that_the_agent_wrote_counts_from_the_next_session(box, name, expected):
    worked(box, "before", ["npm i"], day=1)
    worked(box, "writing", ["npm i"], [edit(str(box.project / name), "# Shop", f"# Shop\n{RULE}")], day=2)
    worked(box, "after", ["pnpm i"], [write(str(box.project / name), f"# The shop\n{RULE}\n")], day=3)
    assert score(box) == expected


def test_a_copy_of_the_file_is_dated_by_the_edit_of_the_original(box):
    gone = "/Users/ana/code/cart"
    worked(box, "writing", ["npm i", f"echo '{RULE}' >> AGENTS.md"], cwd=gone)
    worked(box, "after", ["npm ci"], ["ls"], cwd=gone, day=2)
    assert score(box, project=gone, path=box.root / "cart.md") == (1, 2)


def test_a_fork_and_a_copy_count_once_and_a_forgotten_session_not_at_all(box):
    first = worked(box, "first", ["npm i"], ["ls"])
    first.fork(first.path.with_name("fork.jsonl")).append(exchange("More.", shell("npm ci")))
    first.path.with_name("copy.jsonl").write_bytes(first.path.read_bytes())
    worked(box, "private", ["npm i left-pad"], day=2)
    assert score(box) == (3, 4)
    box.run("forget", "private", "--yes")
    assert replaying.signal_id(str(box.root / "history/private.jsonl")).encode() not in box.stored_bytes()
    count, examples = counted(box)
    assert (len(count.breaches), count.applied, sorted(examples)) == (2, 3, ["ran `npm ci`", "ran `npm i`"])


def test_a_withdrawn_breach_does_not_count(box):
    worked(box, "one", ["npm i"], ["npm ci"], ["ls"])
    count, _ = counted(box)
    box.run("rules", "add", "No npm.", "--expect", NO_NPM.model_dump_json(exclude_none=True))
    [rule] = box.json("rules")
    box.run("wrong", count.breaches[0].id[:8], "--for", rule["id"])
    assert score(box) == (1, 2)


def test_only_the_hosts_that_load_the_file_and_that_the_line_names_count(box):
    for host in ("claude-code", "codex", "pi"):
        worked(box, host, [f"npm i {host}"], host=host)
    test = LineTest(NO_NPM, frozenset({"codex", "pi"}))
    assert counted(box, test, hosts=("claude-code", "codex"))[1] == ["ran `npm i codex`"]


INSIDE = ["cd web && npm i", "npm --prefix web i", "npm i --prefix=web/app", "(cd api; cd ../web; npm i)"]
OUTSIDE = ["npm i", "cd api && npm i", "cd $THERE && npm i", "cd website && npm i", "cd docs/web && npm i"]
OUTSIDE += ["(cd web) && npm i", "cd web && npm --prefix ../api i", "cd web && npm i -w api", "cd /srv/web && npm i"]


@pytest.mark.parametrize("is_here", [True, False])
def test_a_folders_line_counts_the_commands_that_ran_there(box, is_here):
    project = box.project if is_here else "/Users/ana/code/cart"
    worked(box, "top", *([command] for command in INSIDE + OUTSIDE), cwd=project)
    worked(box, "inner", ["npm i"], ["cd .. && npm i"], ["ls"], cwd=f"{project}/web")
    assert score(box, project=project, folder="web") == (len(INSIDE) + 1, len(INSIDE) + 3)
    assert score(box, LineTest(NO_NPM, folder="web/app"), project=project, folder="web") == (1, 1)


def test_a_host_that_loads_a_folders_file_only_when_started_there(box):
    for name, cwd in (("top", box.project), ("inner", box.project / "web/app")):
        worked(box, name, [f"cd {box.project}/web && npm i {name}"], host="pi", cwd=cwd)
    assert counted(box, folder="web", if_started_there=frozenset({"pi"}))[1] == ["ran `npm i inner`"]


def test_a_shell_stays_where_an_earlier_call_left_it(box):
    session = worked(box, "one", exchange("Go on.", shell("cd web"), reply=None))
    session.cwd = str(box.project / "web")
    session.step(shell("npm i inner"))
    session.finish("Done.")
    session.append(exchange("And the rest.", shell("cd .."), reply=None))
    session.cwd = str(box.project)
    session.step(shell("npm i top"))
    session.finish("Done.")
    assert counted(box, folder="web")[1] == ["ran `npm i inner`"]


@pytest.mark.parametrize(
    ("pattern", "shown"),
    [
        ("^pytest", "pytest -q"),
        (r"^pytest.*\| tail", "sudo pytest -q 2>&1 | tail -2"),
        ("^sudo ", "sudo pytest -q 2>&1"),
    ],
)
def test_an_example_shows_what_made_it_a_breach(box, pattern, shown):
    worked(box, "one", ["ls && sudo pytest -q 2>&1 | tail -2 && ls"])
    assert counted(box, Expectation(never={"command": pattern}))[1] == [f"ran `{shown}`"]


def test_an_example_is_what_was_done_in_the_folder(box):
    worked(box, "one", ["npm i top && cd web && npm i inner"])
    assert counted(box, folder="web")[1] == ["ran `npm i inner`"]


def test_a_folders_duty_is_met_wherever_the_check_runs_also_in_a_worktree(box):
    commit(box, {"web/a.ts": ""})
    git(box, "worktree", "add", "-q", tree := box.home / "elsewhere")
    worked(box, "main", [change(box, "web/a.ts"), "make lint", change(box, "api/a.ts")], [change(box, "api/a.ts")])
    worked(box, "tree", [edit(str(tree / "web/a.ts"), "a", "b")], cwd=tree)
    assert score(box, LINT, folder="web") == (1, 2)


def test_a_rule_for_some_paths_counts_in_the_turns_that_edited_them(box):
    turns = [[change(box, "src/a.ts"), "npm i"], [change(box, "lib/src/a.ts"), "npm i"], ["npm i"]]
    worked(box, "one", *turns, [change(box, "src/b/c.ts"), "make lint"])
    assert score(box, paths=("src/**/*.{ts,tsx}",)) == (1, 2)
    assert score(box, LINT, paths=("src/**/*.{ts,tsx}",)) == (1, 2)


def test_examples_are_redacted_and_follow_the_setting(box):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    worked(box, "one", [f"npm publish --token {token}"])
    [example] = counted(box)[1]
    assert example.startswith("ran `npm publish")
    assert token not in example
    assert b"npm publish" not in box.stored_bytes()
    box.configure("keep_excerpts = false\n")
    assert counted(box)[1] == []


def test_a_second_count_reads_only_the_transcripts_that_have_changed(box, monkeypatch):
    worked(box, "still", ["npm i"])
    growing = worked(box, "growing", ["ls"], day=2)
    assert score(box) == (1, 2)
    read, read_turns = [], replaying.read_turns
    monkeypatch.setattr(replaying, "read_turns", lambda path, *a, **k: read.append(path) or read_turns(path, *a, **k))
    growing.append(exchange("More.", shell("npm ci")))
    assert score(box) == (2, 3)
    assert read == [growing.path]
