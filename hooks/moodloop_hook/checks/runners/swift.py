from moodloop_hook.checks.runners import Runner

RUNNERS = (
    Runner(
        "test",
        ("swift test", "xcodebuild test", "xcodebuild test-without-building"),
        failed=(
            "Executed <d> test*with <n> failure",
            "Executed <d> test* and <n> failure",
            "Test run with <d> test* failed after",
            "TEST FAILED",
            "TEST EXECUTE FAILED",
        ),
        passed=("Executed <n> test* 0 failures", "Test run with <n> test* passed after", "TEST SUCCEEDED"),
        errors=(".swift:<d>:*error: ", "^✘ Test ", "^error: fatalError"),
        empty=("Executed 0 tests", "Test run with 0 tests", "No matching test cases were run"),
        in_parts=True,  # XCTest and Swift Testing each give a summary
        ran=("Test case * passed", "Test Case * passed"),
        red=(
            "Executed 8 tests, with 1 failure (0 unexpected)",
            "Executed 8 tests, with 1 test skipped and 1 failure (0 unexpected)",
            "Executed 0 tests, with 0 failures\n✘ Test run with 8 tests failed after 0.1 seconds with 1 issue.",
        ),
        green=(
            "Executed 8 tests, with 0 failures (0 unexpected)",
            "Executed 0 tests, with 0 failures\n✔ Test run with 8 tests in 1 suite passed after 0.1 seconds.",
        ),
        idle=("warning: No matching test cases were run", "Executed 0 tests, with 0 failures\n** TEST SUCCEEDED **"),
    ),
    Runner(
        "build",
        ("swift build", "xcodebuild build", "swiftc"),
        failed=("BUILD FAILED", "build commands failed"),
        passed=("Build complete!", "BUILD SUCCEEDED"),
        errors=(".swift:<d>:<d>: error: ", "^error: fatalError"),
        red=("Cart.swift:4:9: error: cannot find 'x' in scope", "** BUILD FAILED **"),
        green=("Build complete! (1.20s)", "** BUILD SUCCEEDED **"),
    ),
    Runner(
        "lint",
        ("swiftlint",),
        failed=("Done linting!*, <n> serious",),
        passed=("Done linting!*, 0 serious",),
        red=("Done linting! Found 2 violations, 1 serious in 4 files.",),
        green=("Done linting! Found 2 violations, 0 serious in 4 files.",),
    ),
)
