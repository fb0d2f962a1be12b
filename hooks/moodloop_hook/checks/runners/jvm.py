"""Java, Kotlin and Scala."""

from moodloop_hook.checks.runners import Runner

RUNNERS = (
    Runner(
        "test",
        ("mvn test", "mvn verify", "mvn integration-test", "mvn surefire:test"),
        failed=(
            "Tests run: <d>, Failures: <n>",
            "Tests run: <d>, Failures: 0, Errors: <n>",
            "BUILD FAILURE",
            "There are test failures",
            "Failed to execute goal",
        ),
        passed=("Tests run: <n>, Failures: 0, Errors: 0", "BUILD SUCCESS"),
        errors=("^[ERROR] ",),
        red=("[ERROR] Tests run: 8, Failures: 0, Errors: 1, Skipped: 0", "[INFO] BUILD FAILURE"),
        green=("[INFO] Tests run: 8, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS",),
    ),
    Runner(
        "test",
        ("gradle test",),
        failed=("completed, <n> failed", "BUILD FAILED"),
        passed=("BUILD SUCCESSFUL",),
        errors=(" > * FAILED$",),
        red=("8 tests completed, 1 failed\n\nBUILD FAILED in 3s",),
        green=("BUILD SUCCESSFUL in 2s",),
    ),
    Runner(
        "test",
        ("sbt test", "sbt testOnly"),
        failed=("Failed tests:", "<n> TEST* FAILED", "Compilation failed", "Failed: Total <d>"),
        passed=("All tests passed", "Passed: Total <n>"),
        errors=("^[error] ",),
        red=("[info] *** 1 TEST FAILED ***\n[error] Failed tests:",),
        green=("[info] All tests passed.",),
    ),
    Runner(
        "build",
        ("javac", "kotlinc", "scalac", "mvn compile", "sbt compile"),
        failed=(
            "^<n> error$",
            "^<n> errors$",
            "COMPILATION ERROR",
            "BUILD FAILURE",
            "BUILD FAILED",
            "Compilation failed",
        ),
        passed=("BUILD SUCCESS", "^[success] "),
        errors=(".java:<d>: error:", ".java:[<d>,<d>]", ".kt:<d>:<d>: error", "^e: *.kt", "^[ERROR] "),
        red=("Cart.java:4: error: cannot find symbol\n1 error",),
        green=("", "[INFO] BUILD SUCCESS"),
    ),
    Runner(
        "lint",
        ("ktlint", "detekt", "checkstyle", "pmd check"),
        failed=(
            "ends with <n> error",
            "You have <n> * violation",
            "Analysis failed with",
            "violations were found",
            "BUILD FAILURE",
            "BUILD FAILED",
        ),
        passed=("Audit done", "BUILD SUCCESS"),
        errors=(".kt:<d>:<d>: ",),
        red=("Audit done.\nCheckstyle ends with 2 errors.", "Cart.kt:3:1: Unused import (standard:no-unused-imports)"),
        green=("", "Audit done."),
    ),
)
