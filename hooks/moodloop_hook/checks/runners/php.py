from moodloop_hook.checks.runners import Runner

RUNNERS = (
    Runner(
        "test",
        ("phpunit", "paratest", "simple-phpunit", "codecept run"),
        failed=("^FAILURES!", "^ERRORS!", "Assertions: <d>*Failures: <n>", "Assertions: <d>, Errors: <n>"),
        passed=("^OK (<n> test", "^OK, but "),
        errors=("Fatal error:", "Parse error:", "Failed asserting that", "^thrown in * on line <n>"),
        red=("FAILURES!\nTests: 8, Assertions: 12, Failures: 1.",),
        green=("OK (8 tests, 12 assertions)",),
    ),
    Runner(
        "test",
        ("pest", "artisan test"),
        failed=("^Tests:*<n> failed", "^FAILURES!"),
        passed=("^Tests:*<n> passed", "^OK (<n> test"),
        red=("  Tests:    1 failed, 7 passed (12 assertions)",),
        green=("  Tests:    8 passed (12 assertions)",),
    ),
    Runner(
        "types",
        ("phpstan", "psalm"),
        failed=("[ERROR] Found <n> error", "^<n> error* found"),
        passed=("[OK] No errors", "No errors found"),
        red=(" [ERROR] Found 2 errors", "2 errors found"),
        green=(" [OK] No errors",),
    ),
    Runner(
        "lint",
        ("phpcs", "pint --test", "php-cs-fixer check"),
        failed=("FOUND <n> ERROR", "<n> style issue", "Found <n> of <d> files"),
        passed=("Found 0 of <d> files",),
        red=("FOUND 2 ERRORS AFFECTING 2 LINES",),
    ),
    Runner(
        "build",
        ("php -l",),
        failed=("Errors parsing", "Parse error:"),
        passed=("No syntax errors detected",),
        red=("Errors parsing cart.php",),
        green=("No syntax errors detected in cart.php",),
    ),
)
