import shutil
import subprocess
import sys

import pytest

from moodloop_hook.checks import is_test_file, results
from moodloop_hook.checks.outcomes import result_from_log
from moodloop_hook.checks.runners import FAMILIES

RUNNERS = [pytest.param(runner, id=runner.commands[0]) for family in FAMILIES.values() for runner in family]


def summary(command, output="", ok=True):
    return [(result.name, result.status) for result in results(command, output, ok)]


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_runner_is_read_from_its_output_when_a_pipe_hides_the_exit_status(runner):
    for command in runner.commands:
        for status, outputs in (("failed", runner.red), ("passed", runner.green)):
            for output in outputs:
                assert summary(f"{command} 2>&1 | tail -20", output) == [(command, status)], output


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_runners_failure_is_read_behind_a_task_runner(runner):
    task = {"test": "test", "build": "build", "types": "typecheck", "lint": "lint", "all": "check"}[runner.kind]
    for output in runner.red:
        assert summary(f"just {task} | cat", output) == [(f"just {task}", "failed")], output


@pytest.mark.parametrize("runner", [runner for runner in RUNNERS if runner.values[0].empty])
def test_a_run_of_no_tests_is_no_check(runner):
    assert runner.idle
    for output in runner.idle:
        for command in (runner.commands[0], f"{runner.commands[0]} 2>&1 | tail -20", "just test"):
            assert summary(command, output) == summary(command, output, ok=False) == [], (command, output)


@pytest.mark.parametrize("runner", [runner for runner in RUNNERS if runner.values[0].kind == "test"])
def test_a_runners_pass_is_read_behind_a_task_runner(runner):
    for output in runner.green:
        assert summary("just test | cat", output) == [("just test", "passed")], output


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("cd api && CI=1 timeout 60 uv run --frozen python -m pytest -x", "pytest"),
        ("bash -lc 'cargo +nightly test --all'", "cargo test"),
        ("pnpm --filter web exec tsc --noEmit", "tsc"),
        ("npm --prefix web run lint:fix", "npm run lint:fix"),
        ("bun run test", "bun run test"),
        ("poetry run mypy src", "mypy"),
        ("./gradlew :app:test", "./gradlew :app:test"),
        ("docker compose run --rm app bundle exec rspec", "rspec"),
        ("(cd go; go vet ./...)", "go vet"),
        ("make -j4", "make"),
        ("scripts/lint.sh", "lint.sh"),
    ],
)
def test_a_check_is_named_without_its_launcher_or_arguments(command, name):
    assert summary(command) == [(name, "passed")]


@pytest.mark.parametrize(
    "command",
    [
        "grep -rn 'pytest' .",
        "echo 'run make test; pytest'",
        "cat > notes.md <<'EOF'\npytest\nEOF",
        "pip install pytest",
        "npm install --save-dev jest",
        "npm ci",
        "npm run dev",
        "pytest --version",
        "python -c 'import pytest'",
        "git commit -m 'Fix 3 failed tests'",
        "test -f setup.py",
        "make clean",
    ],
)
def test_naming_a_runner_is_not_running_it(command):
    assert summary(command, "[main 1a2b3c4] Fix 3 failed tests") == []


@pytest.mark.parametrize(
    ("command", "output", "ok", "statuses"),
    [
        ("pytest | head -3", "collected 8 items", True, ["unknown"]),
        ("tsc | grep cart", "", True, ["unknown"]),
        ("set -o pipefail; pytest | head -3", "collected 8 items", False, ["failed"]),
        ("pytest", "", None, ["unknown"]),
        ("pytest", "Command timed out after 2m", False, ["unknown"]),
        ("pytest", "bash: pytest: command not found", False, []),
        ("pytest", "\x1b[31m1 failed\x1b[0m, 7 passed in 1s", True, ["failed"]),
        ("pytest", "captured: 1 failed in 0.1s\n8 passed in 2s", True, ["passed"]),
        ("pytest && grep -q x log", "8 passed in 2s", False, ["passed"]),
        ("phpunit", "OK, but there were issues!\nTests: 8, Assertions: 9, Deprecations: 1.", False, ["passed"]),
        ("go test ./...", "ok  \tshop/tax\t0.002s", False, ["failed"]),
        ("./test_cart.sh | cat", "8 tests passed, 0 failed", True, ["passed"]),
        ("pytest -k totl | tail -1", "8 deselected in 0.01s", True, []),
        ("ruff check && pytest -k totl", "All checks passed!\n8 deselected in 0.01s", False, ["passed"]),
        ("cargo test | tail -2", "test result: ok. 0 passed; 0 failed\n", True, ["passed"]),  # only the doctests show
        ("go test ./... | grep -v ^ok", "?   \tshop/cmd\t[no test files]", True, ["unknown"]),
        ("ruff check && pytest", "Found 2 errors.", False, ["failed", "unknown"]),
        ("go build ./... && go test ./...", "FAIL\tshop\t0.1s", False, ["passed", "failed"]),
        ("npm run lint && npm test", "Tests: 1 failed, 2 total", False, ["passed", "failed"]),
        ("git commit -m x", "mypy....Failed\n- hook id: mypy", False, ["failed"]),
        ("git push", "! [rejected] main -> main", False, []),
    ],
)
def test_status(command, output, ok, statuses):
    assert [status for _, status in summary(command, output, ok)] == statuses


@pytest.mark.parametrize(
    ("program", "command", "file", "source"),
    [
        (sys.executable, "{} -m pytest -q", "test_a.py", "def test_a():\n    assert 1 == VALUE\n"),
        (sys.executable, "{} -m mypy --cache-dir=/dev/null a.py", "a.py", "assert (1, 2)[VALUE]\n"),
        (shutil.which("gcc"), "{} -c a.c", "a.c", '_Static_assert(VALUE == 1, "one");\n'),
        (shutil.which("make"), "{} test", "Makefile", "test:\n\t@[ VALUE = 1 ]\n"),
    ],
    ids=["pytest", "mypy", "gcc", "make"],
)
@pytest.mark.parametrize(("value", "status"), [("1", "passed"), ("2", "failed")])
def test_real_output_through_a_pipe(tmp_path, program, command, file, source, value, status):
    if program is None:
        pytest.skip("the program is not installed")
    (tmp_path / file).write_text(source.replace("VALUE", value))
    line = command.format(program) + " 2>&1 | tail -5"
    done = subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert [found for _, found in summary(line, done.stdout)] == [status]


def test_a_run_whose_log_is_read_later_leaves_out_the_same_tests():
    [started] = results("pytest --deselect tests/test_slow.py > run.log &", "", True)
    finished = result_from_log(started, "8 passed in 0.21s")
    assert (finished.status, finished.scope) == ("passed", ("!tests/test_slow.py",))


def test_saying_that_nothing_was_checked_imports_next_to_nothing():
    script = (
        "import sys, moodloop_hook; before = set(sys.modules); from moodloop_hook.checks import results;"
        "assert results('git status && ls -la | head', '', True) == []; print(*sorted(set(sys.modules) - before))"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert loaded == ["moodloop_hook.checks"]


def test_test_files_are_told_by_their_path():
    tests = "a/test_b.py b_test.go c.spec.tsx __tests__/d.js src/test/java/E.java F.Tests/G.cs spec/h.rb ITest.php"
    others = "contest.py latest.go tests/data.json src/testing.rs /home/test/shop/cart.py Latest.java"
    assert [path for path in f"{tests} {others}".split() if is_test_file(path)] == tests.split()
