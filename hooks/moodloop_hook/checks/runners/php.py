from moodloop_hook.checks.runners import Runner

# Laravel's PAO gives an agent one line of JSON in place of a tool's own output.
_JSON_FAILED = '"result":"failed","tests":<d>'
_JSON_PASSED = '"result":"passed","tests":<n>'
_EMPTY = ("No tests executed", "No tests found", '"result":"passed","tests":0')

RUNNERS = (
    Runner(
        "test",
        ("phpunit", "paratest", "simple-phpunit", "codecept run"),
        failed=(
            "^FAILURES!",
            "^ERRORS!",
            "Assertions: <d>*Failures: <n>",
            "Assertions: <d>, Errors: <n>",
            _JSON_FAILED,
        ),
        passed=("^OK (<n> test", "^OK, but ", _JSON_PASSED),
        errors=("Fatal error:", "Parse error:", "Failed asserting that", "^thrown in * on line <n>"),
        empty=_EMPTY,
        red=("FAILURES!\nTests: 8, Assertions: 12, Failures: 1.",),
        green=("OK (8 tests, 12 assertions)",),
        idle=("No tests executed!",),
    ),
    Runner(
        "test",
        ("pest", "artisan test"),
        failed=("^Tests:*<n> failed", "^FAILURES!", "^ERRORS!", _JSON_FAILED),
        passed=("^Tests:*<n> passed", "^OK (<n> test", _JSON_PASSED),
        empty=_EMPTY,
        red=(
            "  Tests:    1 failed, 7 passed (12 assertions)",
            '{"tool":"pest","result":"failed","tests":8,"passed":7}',
        ),
        green=("  Tests:    8 passed (12 assertions)", '{"tool":"pest","result":"passed","tests":8,"passed":8}'),
        idle=("   INFO  No tests found.",),
    ),
    Runner(
        "types",
        ("phpstan", "psalm"),
        failed=("[ERROR] Found <n> error", "^<n> error* found", '"phpstan","result":"failed"'),
        passed=("[OK] No errors", "No errors found", '"phpstan","result":"passed"'),
        red=(" [ERROR] Found 2 errors", "2 errors found", '{"tool":"phpstan","result":"failed","errors":2}'),
        green=(" [OK] No errors",),
    ),
    Runner(
        "lint",
        ("phpcs", "pint --test", "php-cs-fixer check"),
        failed=("FOUND <n> ERROR", "<n> style issue", "Found <n> of <d> files", '"pint","result":"fail'),
        passed=("Found 0 of <d> files", '"pint","result":"pass'),
        red=("FOUND 2 ERRORS AFFECTING 2 LINES", '{"tool":"pint","result":"fail","files":[{"path":"Cart.php"}]}'),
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
