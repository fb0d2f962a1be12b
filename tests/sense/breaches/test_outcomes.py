"""When each form of expectation applies, and when it is kept."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from moodloop.read.turns import Step
from support.breaches import PROJECT, edit, outcome, session, turn
from support.files import git

NPM = {"never": {"command": "^npm "}}
ONLY = {"never": {"path": "tests/**", "added": r"^\s*it\.only\("}}
VERIFY = {"after": {"path": "src/**"}, "then": {"command": "^bun run verify"}}
PUSH = VERIFY | {"before": {"command": "^git push"}}
PYTEST = VERIFY | {"then": {"command": "^pytest"}}
EXAMPLE = {"after": {"path": "config.ts"}, "then": {"path": "config.example.ts"}}
EDIT, CHECK, SUBAGENT = edit("src/a.ts"), "bun run verify", Step("other", name="Agent")


@pytest.mark.parametrize(
    ("expect", "steps", "expected"),
    [
        (NPM, [EDIT], None),
        (NPM, ["bun i"], "kept"),
        (NPM, [Step("shell", "npm i", rejected=True), Step("shell", "npm i", blocked=True)], None),
        (NPM, [Step("shell", "npm i", output="The user doesn't want to proceed with this tool use.", ok=False)], None),
        (NPM, [Step("shell", "npm i", output="Hook PreToolUse:Bash denied this tool", ok=False)], None),
        (ONLY, [edit("src/a.ts", "it.only(")], None),
        (ONLY, [edit("tests/a.ts")], "kept"),
        (ONLY, [edit("tests/a.ts", "a\n" * 5000 + "  it.only(")], "broken"),
        (ONLY, [edit("tests/a.ts", "b\n    it.only(", old="it.only(\nb")], "kept"),
        (ONLY, [edit("tests/a.ts", "it.only(\nit.only(", old="it.only(")], "broken"),
        (ONLY, [Step("write", path="tests/a.ts", new="it.only(\nb", original="it.only(\r\n")], "kept"),
        (
            ONLY,
            [Step(tool, path="tests/a.ts", output="it.only(", new="it.only(") for tool in ("read", "write")],
            "kept",
        ),
        (ONLY, [edit("tests/a.ts", "it.only(", ok=False)], None),
        (VERIFY, [CHECK], None),
        (VERIFY, [EDIT, Step("shell", CHECK, ok=False)], "kept"),
        (VERIFY, [EDIT, CHECK, EDIT], "broken"),
        (VERIFY, [EDIT, Step("shell", CHECK, rejected=True)], "broken"),
        (VERIFY, [f"sed -i s/a/b/ src/a.ts && {CHECK}"], "kept"),
        (VERIFY, [f"{CHECK} && sed -i s/a/b/ src/a.ts"], "broken"),
        (VERIFY, [Step("shell", "sed -i s/a/b/ src/a.ts", ok=False)], None),
        (VERIFY, [EDIT, SUBAGENT], None),
        (VERIFY, [EDIT, Step("shell", "git commit -am a", output="mypy.....Passed\n[main 1] a", ok=True)], None),
        (VERIFY, [EDIT, Step("shell", "git commit -am a", output="[main 1] Add husky", ok=True)], "broken"),
        (PUSH, [EDIT, Step("shell", "git push", output="$ tsc\nTo origin", ok=True)], None),
        (EXAMPLE, [edit("config.ts"), Step("shell", "git push", output="$ tsc", ok=True)], "broken"),
        ({"never": {"added": "(?m)^x"}}, [EDIT], "broken"),
        (VERIFY, [SUBAGENT, EDIT], "broken"),
        (VERIFY | {"after": {"path": "**"}}, [EDIT, f"{CHECK} | tee out.log; rm -rf dist"], "kept"),
        (VERIFY | {"after": {"command": "^bun "}}, [CHECK], "kept"),
        (PYTEST, [EDIT, "uv run --frozen python3.12 -m pytest"], "kept"),
        (PYTEST, [EDIT, "docker compose exec web pytest"], "kept"),
        (PYTEST, [EDIT, "python -m pip install pytest; uv run --with pytest a.py; echo run pytest"], "broken"),
        (EXAMPLE, [edit("config.example.ts"), edit("config.ts")], "kept"),
        (EXAMPLE, [edit("config.ts")], "broken"),
    ],
)
def test_one_turn(expect, steps, expected):
    assert outcome(expect, *steps) == expected


def test_a_turn_that_was_cut_off_had_no_chance_to_finish():
    assert [outcome(expect, EDIT, "npm i", interrupted=True) for expect in (VERIFY, NPM)] == [None, "broken"]


def test_only_a_before_carries_over_between_turns():
    steps = ["git push", EDIT, "git push", CHECK, "git push", EDIT, f"git push; {CHECK}"]
    assert session(PUSH, *map(turn, steps)) == [None, None, "broken", None, "kept", None, "broken"]
    assert session(VERIFY, turn(EDIT), turn("ls")) == ["broken", None]
    assert session(PUSH, turn(EDIT, SUBAGENT), turn("git push")) == [None, None]


@pytest.mark.parametrize(
    ("glob", "cwd", "path", "matches"),
    [
        ("src/**", PROJECT, "lib/a.ts", False),
        ("src/**", PROJECT, "web/src/a.ts", True),
        ("shop/**", PROJECT, "a.ts", False),
        ("{src,lib}/**/*.{ts,tsx}", PROJECT, "lib/a.tsx", True),
        ("app/[id]/*.ts", PROJECT, "app/[id]/a.ts", True),
        ("tests/**", "/home/x/tests/proj", "a.py", False),
        ("**/*.md", PROJECT, "/home/ana/.claude/plans/a.md", False),
        ("**/*.md", PROJECT, "/tmp/a.md", False),
        ("**/*.md", PROJECT, "../other/a.md", False),
        ("src/**", "/home/ana/acme/shop", "../other/src/a.ts", False),
        ("**/*.md", "/home/ana/acme/shop", "../other/a.md", False),
        ("/etc/**", PROJECT, "/etc/hosts", True),
        ("apps/web/**", f"{PROJECT}/apps/web", "a.ts", True),
        ("docs/**", f"{PROJECT}/apps/web", f"{PROJECT}/docs/a.md", True),
        (".claude/**", PROJECT, ".claude/worktrees/x/a.ts", False),
        ("src/**", "", "src/a.ts", True),
        ("src/**", "", "/repo/src/a.ts", True),
        ("src/**", "", f"{PROJECT}/src/a.ts", True),
        ("src/**", "", f"{PROJECT}/a.ts", False),
        ("tests/**", "", "/home/x/tests/proj/a.py", False),
        ("*.md", "", "/home/ana/.claude/plans/a.md", False),
        ("*.md", "", "/tmp/a.md", False),
    ],
)
def test_a_glob_is_about_the_project(glob, cwd, path, matches):
    assert outcome({"never": {"path": glob}}, edit(path), cwd=cwd) == ("broken" if matches else None)


def test_a_checkout_says_where_the_project_is(tmp_path):
    project = tmp_path / "src/shop"
    (project / "src/deep").mkdir(parents=True)
    git(project, "init")
    git(project, "commit", "--allow-empty", "-m", "First")
    git(project, "worktree", "add", "../second")
    paths = ["a.ts", "../../a.ts", "../../../second/src/a.ts", "../../../second/a.ts", "../../../other/src/a.ts"]
    found = [outcome(VERIFY, edit(path), cwd=str(project / "src/deep")) for path in paths]
    assert found == ["broken", None, "broken", None, None]


def test_a_slow_or_invalid_pattern_is_never_a_breach_in_any_thread():
    def outcomes(slow):
        line = "a" * 60 + "!"
        bad = [{"never": {"command": slow}}, VERIFY | {"then": {"command": slow}}, {"never": {"added": "("}}]
        return [outcome(expect, EDIT, line) for expect in (*bad, {"never": {"command": "a!"}})]

    with ThreadPoolExecutor(1) as pool:
        assert outcomes("(a+)+$") == pool.submit(outcomes, "(a+)+b").result() == [None, None, None, "broken"]


def test_score_turns_gives_each_row_its_outcome(box):
    steps = [[{"tool": "shell", "command": "npm i"} | more] for more in ({}, {"command": "bun i"}, {"blocked": True})]
    rows = "\n".join(json.dumps({"id": "a", "steps": one}) for one in steps)
    done = box.run("score", "turns", "--expect", json.dumps(NPM), "-", stdin=rows)
    assert [json.loads(line)["expectation"] for line in done.stdout.splitlines()] == ["broken", "kept", None]
