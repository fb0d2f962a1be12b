from moodloop_hook.checks.runners import Runner

RUNNERS = (
    Runner(
        "test",
        ("cargo test", "cargo t", "cross test"),
        failed=("test result: FAILED", "error: test failed", "error: could not compile"),
        passed=("test result: ok", "cargo test: <n> passed"),
        errors=("^test *... FAILED", "^error[E<d>]"),
        empty=("test result: ok. 0 passed", "cargo test: 0 passed"),
        in_parts=True,
        ran=("test result: ok. <n> passed", "^test *... ok"),
        red=("test result: ok. 2 passed; 0 failed\ntest result: FAILED. 3 passed; 1 failed; 0 ignored",),
        green=(
            "test result: ok. 4 passed; 0 failed; 0 ignored",
            "test result: ok. 4 passed; 0 failed\ntest result: ok. 0 passed; 0 failed",
        ),
        idle=("running 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out",),
    ),
    Runner(
        "test",
        ("cargo nextest",),
        failed=("run: <d> passed*<n> failed", "error: test run failed"),
        passed=("run: <n> passed",),
        empty=(" 0 tests run", "no tests to run"),
        red=("Summary [0.02s] 4 tests run: 3 passed, 1 failed, 0 skipped",),
        green=("Summary [0.02s] 4 tests run: 4 passed, 0 skipped",),
        idle=("Summary [0.00s] 0 tests run: 0 passed, 4 skipped",),
    ),
    Runner(
        "build",
        ("cargo build", "cargo check", "cargo b", "cargo c", "rustc"),
        failed=("error: could not compile", "error: aborting due to"),
        passed=("^Finished *target(s)",),
        errors=("^error[E<d>]",),
        red=("error[E0308]: mismatched types\nerror: could not compile `shop` (lib) due to 1 previous error",),
        green=("    Finished `dev` profile [unoptimized + debuginfo] target(s) in 0.31s",),
    ),
    Runner(
        "lint",
        ("cargo clippy",),
        failed=("error: could not compile",),
        passed=("^Finished *target(s)",),
        errors=("^error: ",),
        red=("error: unneeded `return` statement",),
        green=("    Finished `dev` profile [unoptimized + debuginfo] target(s) in 0.31s",),
    ),
    Runner(
        "lint",
        ("cargo fmt --check", "rustfmt --check"),
        failed=("^Diff in ",),
        red=("Diff in /src/lib.rs:1:",),
    ),
)
