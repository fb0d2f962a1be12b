from moodloop_hook.checks.runners import Runner

RUNNERS = (
    Runner(
        "test",
        ("go test", "gotestsum", "ginkgo"),
        failed=(
            "^FAIL$",
            "^FAIL *<d>s",
            "^FAIL * failed]",
            "^--- FAIL: ",
            "DONE <d> tests*<n> failure",
            "^FAIL! --",
            "^Go test: <d> passed, <n> failed",
        ),
        passed=("^ok *<d>s", "^ok *(cached)", "^PASS$", "DONE <n> tests", "^SUCCESS! --", "^Go test: <n> passed"),
        errors=("^panic: ", '"Action":"fail"'),
        empty=("no tests to run", "[no test files]", "^DONE 0 tests", "^Go test: No tests found"),
        in_parts=True,
        ran=("^ok *<d>s", "^ok *(cached)", "^--- PASS: ", '"Action":"pass"*"Test":'),
        red=(
            "--- FAIL: TestTotal (0.00s)\nFAIL\nFAIL\tshop/cart\t0.004s\nok  \tshop/tax\t0.002s\nFAIL",
            "FAIL\tshop/cart [build failed]",
            "Go test: 7 passed, 1 failed in 2 packages",
            '{"Action":"fail","Package":"shop/cart","Elapsed":0.004}',
        ),
        green=(
            "ok  \tshop/cart\t0.004s",
            "ok  \tshop/cart\t(cached)",
            "ok  \tshop/cart\t0.004s\nok  \tshop/tax\t0.002s [no tests to run]",
        ),
        idle=(
            "testing: warning: no tests to run\nPASS\nok  \tshop/cart\t0.002s [no tests to run]",
            "?   \tshop\t[no test files]",
        ),
    ),
    Runner(
        "build",
        ("go build",),
        errors=(".go:<d>:<d>: ",),
        red=("# shop/cart\n./cart.go:3:2: undefined: fmt",),
    ),
    Runner(
        "lint",
        ("go vet", "staticcheck", "revive"),
        errors=(".go:<d>:<d>: ",),
        red=("./cart.go:9:2: unreachable code",),
    ),
    Runner(
        "lint",
        ("golangci-lint run",),
        failed=("^<n> issues:",),
        passed=("^0 issues",),
        errors=(".go:<d>:*)$",),
        red=("cart.go:9:12: Error return value is not checked (errcheck)\n1 issues:",),
        green=("0 issues.", ""),
    ),
)
