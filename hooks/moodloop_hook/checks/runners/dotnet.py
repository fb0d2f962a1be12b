from moodloop_hook.checks.runners import Runner

# The SDK speaks the system's language. These are the counts of failed and passed tests in its summary.
_COUNTS = (
    "Fehler: {}, erfolgreich: {}",
    "Con error: {}, Superado: {}",
    "Com falha: {}, Aprovado: {}",
    "échec : {}, réussite : {}",
    "Non superati: {}. Superati: {}",
    "не пройдено {}, пройдено {}",
    "失败: {}，通过: {}",
    "失敗: {}、合格: {}",
    "실패: {}, 통과: {}",
)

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
            *(counts.format("<n>", "<d>") for counts in _COUNTS),
        ),
        passed=(
            "Passed! - Failed:",
            "Test Run Successful",
            "Test summary:* failed: 0",
            "Test run summary: Passed",
            *(counts.format(0, "<n>") for counts in _COUNTS),
        ),
        errors=(": error CS<d>", ": error NU<d>", ": error MSB<d>", "^Failed * ms]", "[FAIL]$"),
        empty=("No test matches the given", "No test is available in", "Zero tests ran", "Test summary: total: 0,"),
        in_parts=True,
        ran=("Passed: <n>", "succeeded: <n>"),
        red=(
            "Failed!  - Failed:     1, Passed:     7, Skipped:     0, Total:     8",
            "Test summary: total: 8, failed: 1, succeeded: 7, skipped: 0",
            "Fehler!      : Fehler:     1, erfolgreich:     7, übersprungen:     0, gesamt:     8 - Shop.dll (net8.0)",
            "失败!  - 失败:     1，通过:     7，已跳过:     0，总计:     8，持续时间: 1 s - Shop.dll (net8.0)",
        ),
        green=(
            "Passed!  - Failed:     0, Passed:     8, Skipped:     0, Total:     8",
            "Réussi!  - échec :     0, réussite :     8, ignorée(s) :     0, total :     8",
        ),
        idle=("No test matches the given testcase filter `Name~Totl` in /shop/Shop.dll",),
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
