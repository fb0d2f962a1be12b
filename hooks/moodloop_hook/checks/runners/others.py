"""Commit hooks, and languages with one or two runners."""

from moodloop_hook.checks.runners import Runner

RUNNERS = (
    Runner(
        "all",
        ("pre-commit run", "prek run", "lefthook run", "lint-staged"),
        failed=(
            "...Failed$",
            "^- hook id: ",
            "husky - *failed",
            "husky - *exited with",
            "hook failed",
            "hook declined",
            "🥊 *: ",
            "^[FAILED] ",
        ),
        passed=("...Passed$", "✔️ *seconds)", "^[COMPLETED] "),
        red=("ruff.....Failed\n- hook id: ruff\nmypy.....Passed", "husky - pre-commit script failed (code 1)"),
        green=("ruff.....Passed",),
    ),
    Runner(
        "test",
        ("mix test",),
        failed=("<d> test*, <n> failure",),
        passed=("<n> test*, 0 failures",),
        red=("8 tests, 1 failure",),
        green=("8 tests, 0 failures",),
    ),
    Runner(
        "test",
        ("swift test", "xcodebuild test"),
        failed=("Executed <d> test*, with <n> failure", "TEST FAILED"),
        passed=("Executed <n> test*, with 0 failures", "TEST SUCCEEDED"),
        red=("Executed 8 tests, with 1 failure (0 unexpected)",),
        green=("Executed 8 tests, with 0 failures (0 unexpected)",),
    ),
    Runner(
        "test",
        ("dart test", "flutter test"),
        failed=("Some tests failed",),
        passed=("All tests passed",),
        red=("00:02 +7 -1: Some tests failed.",),
        green=("00:02 +8: All tests passed!",),
    ),
    Runner(
        "lint",
        ("shellcheck",),
        errors=("^In * line <n>:",),
        red=("In run.sh line 3:",),
    ),
)
