from moodloop_hook.checks.runners import Runner

RUNNERS = (
    Runner(
        "test",
        ("mix test",),
        failed=(
            "<d> test*, <n> failure",
            "^Failed: <n> test",
            "^Failed: <n> doctest",
            "^Failed: <n> propert",
            "^Result: *<n> invalid",
        ),
        passed=("<n> test*, 0 failures", "^Result: <n> passed"),
        errors=("== Compilation error in file",),
        in_parts=True,
        empty=("^0 tests, 0 failures", "^Result: 0 tests", "All tests have been excluded", "There are no tests to run"),
        red=("8 tests, 1 failure", "Result: 7/8 passed\nFailed: 1 test"),
        green=("8 tests, 0 failures", "Result: 8 passed"),
        idle=("Result: 0 tests, 8 excluded",),
    ),
    Runner(
        "build",
        ("mix compile",),
        failed=("== Compilation error in file", "Compilation failed due to warnings"),
        passed=("^Generated * app$",),
        red=("== Compilation error in file lib/cart.ex ==",),
        green=("", "Generated shop app"),
    ),
)
