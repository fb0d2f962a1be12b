from moodloop_hook.checks.runners import Runner

RUNNERS = (
    Runner(
        "test",
        ("dotnet test", "dotnet vstest"),
        failed=(
            "Failed! - Failed:",
            "Test Run Failed",
            "Test summary:* failed: <n>",
            "Test run summary: Failed",
            "Build FAILED",
            "failed with <n> error",
        ),
        passed=("Passed! - Failed:", "Test Run Successful", "Test summary:* failed: 0", "Test run summary: Passed"),
        errors=(": error CS<d>", ": error NU<d>", ": error MSB<d>", "^Failed * ms]", "[FAIL]$"),
        red=(
            "Failed!  - Failed:     1, Passed:     7, Skipped:     0, Total:     8",
            "Test summary: total: 8, failed: 1, succeeded: 7, skipped: 0",
        ),
        green=("Passed!  - Failed:     0, Passed:     8, Skipped:     0, Total:     8",),
    ),
    Runner(
        "build",
        ("dotnet build", "dotnet publish", "msbuild"),
        failed=("Build FAILED", "^<n> Error(s)", "failed with <n> error"),
        passed=("Build succeeded", "^0 Error(s)"),
        errors=("(<d>,<d>): error ",),
        red=("Cart.cs(4,9): error CS0103: The name 'x' does not exist\n\nBuild FAILED.",),
        green=("Build succeeded.\n    0 Warning(s)\n    0 Error(s)",),
    ),
    Runner(
        "lint",
        ("dotnet format --verify-no-changes",),
        errors=("(<d>,<d>): error ", "(<d>,<d>): warning "),
        red=("Cart.cs(4,1): error WHITESPACE: Fix whitespace formatting.",),
    ),
)
