"""Ruby."""

from moodloop_hook.checks.runner import Runner

RUNNERS = (
    Runner(
        "test",
        ("rspec",),
        failed=("<d> example*, <n> failure", "<n> error* occurred outside", "^Failed examples:"),
        passed=("<n> example*, 0 failures",),
        errors=("Failure/Error:", "^rspec ./"),
        red=("8 examples, 1 failure", "0 examples, 0 failures, 1 error occurred outside of examples"),
        green=("8 examples, 0 failures, 1 pending",),
    ),
    Runner(
        "test",
        ("rails test", "minitest"),
        failed=("assertions, <n> failure", "assertions, 0 failures, <n> error"),
        passed=("assertions, 0 failures, 0 errors",),
        errors=(".rb:<d>:*Error)$",),
        red=("8 runs, 12 assertions, 0 failures, 1 errors, 0 skips", "cart.rb:4: syntax error (SyntaxError)"),
        green=("8 runs, 12 assertions, 0 failures, 0 errors, 0 skips",),
    ),
    Runner(
        "test",
        ("cucumber", "behat"),
        failed=("<d> scenario* (*<n> failed",),
        passed=("<d> scenario* (<n> passed)",),
        red=("3 scenarios (1 failed, 2 passed)",),
        green=("3 scenarios (3 passed)",),
    ),
    Runner(
        "lint",
        ("rubocop", "standardrb"),
        failed=("inspected, <n> offense* detected$", "autocorrectable"),
        passed=("no offenses detected", "offense* corrected$"),
        errors=(".rb:<d>:<d>: ",),
        red=("4 files inspected, 2 offenses detected",),
        green=("4 files inspected, no offenses detected",),
    ),
    Runner(
        "build",
        ("ruby -c",),
        failed=("syntax error",),
        passed=("^Syntax OK",),
        red=("cart.rb:4: syntax error, unexpected *",),
        green=("Syntax OK",),
    ),
    Runner(
        "types",
        ("srb tc", "steep check"),
        failed=("^Errors: <n>", "Detected <n> problem"),
        passed=("No errors! Great job", "No type error detected"),
        red=("Errors: 2",),
        green=("No errors! Great job.",),
    ),
)
