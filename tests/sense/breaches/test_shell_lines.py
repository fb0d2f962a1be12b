"""Which commands a shell line runs, and which files it edits."""

import random
import shlex
import subprocess

import pytest

from moodloop.read.turns import Step, Turn
from moodloop.sense.breaches import call_of, firing_test
from moodloop.store.rules import Trigger
from moodloop_hook.events import ToolCall
from moodloop_hook.expectations.acts import acts_of
from moodloop_hook.triggers import fires
from support.breaches import outcome

RUNNING = [
    *("{}", "cd a && {}", "a || {}", "a; {}", "a | {}", "a & {}", "a\n{}", "a && \\\n  {}", "(cd a; {})", "{{ {}; }}"),
    *("x=$({})", 'echo "now: $({})"', "echo `{}`", 'echo "`{}`"', "diff <({}) b", 'echo "$(a "$({})")"'),
    *("for f in a b; do {}; done", "if {}; then a; fi", "if a; then b; elif {}; then c; fi", "while ! {}; do :; done"),
    *("case $x in a|b) {};; *) c;; esac", "case $x in\n a) b;;\n (c) {};;\nesac", "f() {{ {}; }}; f", "{} # why"),
    *("# it's fine\n{}", "bash -c '{}'", 'sh -lc "a && {}"', "sudo bash -euo pipefail -c '{}' x", "eval '{}'"),
    *("bash <<EOF\n{}\nEOF", "cat <<'EOF' | sh\n{}\nEOF", "cat <<EOF\nit's\nEOF\n{}", "A=1 B='c d' {}", "/usr/bin/{}"),
    *("sudo -u me {}", "env -u A B=1 {}", "timeout -k 5 60s {}", "time nice -n 5 nohup {}", "command {}", "exec {}"),
    *("ls | xargs -I {{}} -n1 {}", "stdbuf -oL {}", "rtk {}", "rtk proxy {}", r"find . -exec {} \;", "{} 2>&1 >log"),
    *("x=(a b); {}", "echo $((1 << 2)); {}", "((n++)); {}", "[[ a > b && -f c ]] && {}", "echo $'it\\'s'; {}"),
    *('a -m "$(cat <<\'EOF\'\nit\'s "so" (1)\n2)\nEOF\n)" && {}', "echo ${{a:-b}}#c; {}", "true || a && {}"),
    *("bash -c -- '{}'", "bash -c -e '{}'", "bash +x -O extglob -xeo pipefail -c '{}'", "bash -c $'a\\n{}'"),
    *("$SHELL -c '{}'", "fish -c '{}'", "busybox sh -c '{}'", "pwsh -NoProfile -Command '{}'", "cmd.exe /c {}"),
    *("su me -c '{}'", "sudo -iu me {}", "flock /tmp/a {}", "flock /tmp/a -c '{}'", "direnv exec . {}"),
    *("bash -o pipefail -s a <<EOF\n{}\nEOF", "trap '{}' EXIT", "git submodule foreach '{}'", "time {{ {}; }}"),
    *("a; " * 5000 + "{}", "rm" + " a" * 5000 + " && {}"),
]
MENTIONING = [
    *(
        'echo "{}"',
        "echo {}",
        "printf '%s' '{}'",
        "echo '$({})'",
        r'echo "\$({})"',
        "a # {}",
        'grep -r "{}" .',
        "rg {}",
    ),
    *('git commit -m "no {}"', 'git commit -m "a; {}"', "cat <<EOF\n{}\nEOF", "cat > a.sh <<-'EOF'\n\t{}\n\tEOF"),
    *('git commit -m "$(cat <<\'EOF\'\nSay "no"\n\n{}\nEOF\n)"', "python -c 'run(\"{}\")'", "X='{}' a", "which {}"),
    *("command -v {}", "for a in {}; do b; done", "echo $(date) {}", "false && {}", "true || {}", "x=({}); a"),
    *("sed 's/{}/a/' b", "bash -n <<EOF\n{}\nEOF", "gh pr create --body='{}'", "git log --grep '{}'", "a <<< '{}'"),
    *("bash a.sh -c '{}'", "bash -nc '{}'", "sh -c a '{}'"),
]


@pytest.mark.parametrize("pattern", ["^git stash", r"git\s+stash\b", "git.*stash"])
def test_a_command_is_found_wherever_it_runs_and_nowhere_else(pattern):
    expect = {"never": {"command": pattern}}
    assert [line for line in RUNNING if outcome(expect, line.format("git stash")) != "broken"] == []
    assert [line for line in MENTIONING if outcome(expect, line.format("git stash")) != "kept"] == []


@pytest.mark.parametrize(
    ("pattern", "line", "matches"),
    [
        ("^git push", "git -C ../a -c x=y --no-pager push", True),
        ("^git -C", "git -C a push", True),
        ("--force", 'git push "--force"', True),
        ("^git push.*main", "git push origin 'main'", True),
        ("^git push.*-f", "git push && rm -f a", False),
        (r"(^|&&|\|)\s*git push.*-f", "git push && rm -f a", False),
        ("^sudo ", "A=1 sudo rm a", True),
        ("^sudo ", "sudo bash -c 'rm a'", True),
        ("HUSKY=0", "HUSKY=0 git commit", True),
        ("^(?!timeout ).*pytest", "timeout 9 pytest", False),
        ("^(?!uv run).*pytest", "timeout 9 uv run pytest", False),
        ("^git stash(?! list)", "t=1 git stash", True),
        ("^npm ", "~/.nvm/v20/bin/npm i", True),
        ("^python ", "/shop/.venv/bin/python a.py", False),
        ("^python ", ".venv/bin/python a.py", False),
        (r"^\./deploy", "./deploy.sh", True),
        (r"^deploy\.sh", "bash deploy.sh", True),
        (r"pytest.*\| *tail", "pytest -q 2>&1|tail -5", True),
        (r"pytest.*\| *tail", "pytest; ls | tail", False),
        (r"pytest.*\| *tail", "echo 'pytest | tail'", False),
        (r"^curl .*\| (sudo )?sh", "curl a | sudo sh", True),
        ("^cd .* && git", "cd a&&git log", True),
        ("2> ?/dev/null", "ls 2>/dev/null", True),
        ("^git commit.*--no-verify", "git commit -m 'Ban --no-verify'", False),
        ("^git commit.*--no-verify", f"git commit -m '{'long ' * 900}' --no-verify", True),
        ("^git commit.*Signed-off", 'git commit -m "$(cat <<EOF\nA\n\nSigned-off-by: B\nEOF\n)"', True),
        ("^git commit -m (?!fix)", 'git commit -m "fix: a b"', False),
        (r"\bnpm\b", "git commit -m npm", False),
        ("^npm ", "ssh host 'npm i'", False),
    ],
    ids=lambda value: str(value)[:40],
)
def test_what_is_taken_off_a_command_is_seen_only_by_a_pattern_that_names_it(pattern, line, matches):
    assert outcome({"never": {"command": pattern}}, line) == ("broken" if matches else "kept")


@pytest.mark.parametrize(
    ("line", "output", "expected"),
    [
        ("git push", "", "broken"),
        ("cd a && git add . && git push", "rejected", "broken"),
        ("make; git push", "", "broken"),
        ("git status && ls && git push", "", "broken"),
        ("git add a && git push", "fatal: pathspec 'a' did not match", None),
        ("git push && make", "", "broken"),
        ("make && git push", "", None),
        ("lsof -i :80 && git push", "", None),
        ("cd a && git push", "cd: no such file or directory: a", None),
    ],
)
def test_a_command_that_a_failed_line_may_not_have_reached_is_no_breach(line, output, expected):
    assert outcome({"never": {"command": "^git push"}}, Step("shell", line, output=output, ok=False)) == expected


@pytest.mark.parametrize(
    ("line", "edits"),
    [
        ("sed -i '' 's/it(/it.only(/' a b", {"a": "it.only(", "b": "it.only("}),
        ("perl -0pi -e 's/x/y/' a", {"a": "y"}),
        ("cd d && echo x >> a; cd ..; echo y > b", {"d/a": "x", "b": "y"}),
        ("(cd d; rm a); rm b", {"d/a": "", "b": ""}),
        ("cd $WHERE && rm a", {}),
        ("find d -name '*.py' -exec sed -i s/x/y/ {} +", {"d/*.py": "y"}),
        ("find d -name '*.pyc' -exec rm {} +", {}),
        ("pushd d; rm a; popd; cd e; cd -; rm $PWD/b; git -C f rm c", {"d/a": "", "b": "", "f/c": ""}),
        ("uv run python -c \"open('a.py', 'w').write(s)\"", {"a.py": ""}),
        ("cat > a <<'EOF'\n  x\ny\nEOF", {"a": "  x\ny"}),
        ("echo x | sudo tee -a a > /dev/null", {"a": "x"}),
        ("gen 2> /dev/null > a", {"a": ""}),
        ("mv a b; cp c/d e/", {"a": "", "b": "", "e/d": ""}),
        ('F=d/a; for g in d/*.py; do sed -i 1d $F "$g"; done', {"d/a": "", "d/*.py": ""}),
        ("git apply <<EOF\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n same\n-x\n+y\nEOF", {"a": "y"}),
        ("apply_patch <<EOF\n*** Begin Patch\n*** Add File: a\n+y\n*** End Patch\nEOF", {"a": "y"}),
        (
            "python3 - <<EOF\np = 'a.py'\ns = open(p).read().replace('x', 'y')\nopen(p, 'w').write(s)\nEOF",
            {"a.py": "y"},
        ),
        ("python -c \"s = open('a.py').read(); open('b.txt', 'w').write(s)\"", {"b.txt": ""}),
        ("python -c \"Path('a.py').write_text(s)\"", {"a.py": ""}),
        ("python -c \"s = open('a.py').read(); open(sys.argv[1], 'w').write(s)\"", {}),
        ("sed -n 1p a; echo 'x > b'; [[ c > d ]]; git apply --check e; git rm --cached f; ls 2>&1", {}),
    ],
)
def test_edits_through_the_shell(line, edits):
    assert {act.path: act.added for act in acts_of(ToolCall(line), "") if act.path} == edits


def test_a_trigger_sees_the_whole_line_and_each_command():
    lines = ("cd a && git -C b push", "echo git push", "git pull")
    assert [fires({"command": "^git push"}, ToolCall(line), "/") for line in lines] == [True, False, False]
    assert fires({"command": "^cd a && git"}, ToolCall(lines[0]), "/")
    assert fires({"command": "git push"}, ToolCall(lines[1]), "/")
    assert fires({"command": "(git"}, ToolCall(lines[1]), "/") is None


@pytest.mark.parametrize(
    "parts", [{"command": "^git push"}, {"command": r"\bgit (commit|push)\b"}, {"command": "(git", "path": "**/.env*"}]
)
def test_a_backtest_that_looks_for_plain_words_first_finds_the_same_turns(parts):
    commands = ("git push", "git -C a pu\\sh", "git pull", "rm .env")
    steps = [Step("shell", command=form.format(command)) for form in RUNNING + MENTIONING for command in commands]
    steps += [Step("write", path=".env.local"), Step("write", path="env"), Step("read", path=".env")]
    expected = [bool(fires(parts, call_of(step), "/project")) for step in steps]
    fires_in = firing_test(Trigger(**parts))
    assert [fires_in(Turn(steps=[step], cwd="/project")) for step in steps] == expected
    assert set(expected) == {True, False}


def test_the_commands_found_are_those_that_bash_runs():
    forms = ["{}; {}", "{} && {}", "({}\n{})", 'x="$({})" y=$({})', "if {}; then {}; fi", "case a in a) {};; esac; {}"]
    hiding = [lambda line: f"eval {shlex.quote(line)}", lambda line: f": {shlex.quote(line)}"]
    chance = random.Random(1)

    def line(depth):
        if not depth:
            return f"mark {chance.randrange(10**6)}"
        inner = " " + chance.choice(forms).format(line(depth - 1), line(depth - 1)).replace("((", "( (")
        return chance.choice([str, str, *hiding])(inner)

    for text in (line(3) for _ in range(40)):
        script = f'exec 3>&1; mark() {{ echo "mark $1" >&3; }}; {text}'
        ran = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True, env={}).stdout
        assert [act.command for act in acts_of(ToolCall(text), "") if act.command[:4] == "mark"] == ran.splitlines()


def test_no_line_makes_it_fail():
    pieces = [
        *"'\"`\\(){}<>|&;#$\n =\0é",
        "$(",
        "<<",
        "EOF",
        "case ",
        " in ",
        "[[ ",
        "sudo ",
        "bash -c ",
        "sed -i ",
        "a",
    ]
    pieces += ["cd ", "for ", "mv ", "git ", "-C ", "find -exec ", "~/", "patch ", "--- ", "timeout ", "eval "]
    chance = random.Random(2)
    lines = ["".join(chance.choices(pieces, k=chance.randrange(14))) for _ in range(3000)]
    for line in [*lines, "$(" * 5000, '"$(' * 5000, "eval " * 5000, "(" * 50_000]:
        assert outcome({"never": {"command": r"^zz.*\|>"}}, line) != "broken"
        assert outcome({"never": {"path": "zz"}}, Step("shell", line, ok=False)) is None
