"""C and C++."""

from moodloop_hook.checks.runners import Runner

RUNNERS = (
    Runner(
        "build",
        ("gcc", "g++", "cc", "c++", "clang", "clang++", "cmake --build", "ninja", "meson compile"),
        failed=(
            "ld returned <n>",
            "<n> error* generated",
            "build stopped:",
            "linker command failed",
            "treated as errors",
        ),
        passed=("Built target ", "no work to do"),
        errors=(":<d>: error: ", ": fatal error: ", "undefined reference to"),
        red=(
            "cart.c:4:5: error: 'x' undeclared (first use in this function)",
            "collect2: error: ld returned 1 exit status",
        ),
        green=("", "[100%] Built target cart"),
    ),
    Runner(
        "test",
        ("ctest", "meson test"),
        failed=("passed, <n> tests failed", "The following tests FAILED", "^Fail: <n>"),
        passed=("100% tests passed", "^Fail: 0"),
        empty=("No tests were found", "No suitable tests defined"),
        red=("50% tests passed, 1 tests failed out of 2",),
        green=("100% tests passed, 0 tests failed out of 2",),
        idle=("Test project /shop/build\nNo tests were found!!!",),
    ),
    Runner(
        "test",
        ("ceedling", "gtest-parallel"),
        failed=(
            "[ FAILED ]",
            "<d> Tests <n> Failures",
            "test cases:*<n> failed",
            "Checks: <d>, Failures: <n>",
            "^# FAIL: <n>",
            "^FAILED: <n>$",
            "<n> failure* detected in the test module",
        ),
        passed=(
            "[ PASSED ] <n>",
            "[doctest] Status: SUCCESS",
            "<n> Tests 0 Failures",
            "All tests passed",
            "100%: Checks: <n>",
            "^# FAIL: 0",
        ),
        errors=("Assertion * failed", "Segmentation fault", "ERROR: AddressSanitizer"),
        empty=("[ PASSED ] 0 tests", "No test cases matched", "^No tests ran"),
        red=(
            "[  PASSED  ] 7 tests.\n[  FAILED  ] 1 test, listed below:",
            "8 Tests 1 Failures 0 Ignored",
            "t: t.c:5: main: Assertion `f(1) == 2' failed.",
        ),
        green=("[  PASSED  ] 8 tests.", "8 Tests 0 Failures 0 Ignored"),
        idle=("[==========] 0 tests from 0 test suites ran. (0 ms total)\n[  PASSED  ] 0 tests.",),
    ),
    Runner(
        "lint",
        ("clang-tidy", "cppcheck", "clang-format --dry-run"),
        failed=("treated as error",),
        errors=(":<d>:<d>: error: ", ":<d>:<d>: warning: "),
        red=("cart.c:4:5: error: Memory leak: p [memleak]",),
    ),
)
