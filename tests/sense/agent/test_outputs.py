import pytest

from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.outputs import printed_failure
from sense.agent.scripts import parse_turn

FAILURES = [
    "Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'rate'",
    "TypeError: rate is not a function\n" + "    at total (cart.js:3:9)\n" * 12 + "\nNode.js v22.1.0",
    "panic: runtime error: index out of range\n\ngoroutine 1 [running]:\nmain.main()\n\t/shop/main.go:8",
    "thread 'main' panicked at src/main.rs:4:5:\nno rate",
    "cart.rb:3:in 'total': undefined method 'rate' for nil (NoMethodError)",
    "PHP Fatal error:  Uncaught Error: no rate",
    "✅ empty cart\n❌ discount\n✅ tax",
    "empty cart: PASS\ndiscount: FAIL",
    "Passed: 3, Failed: 2",
    "Checks passed: 3/5",
    "| discount | FAIL |",
    "2031-01-04 10:00:01,120 - shop - ERROR - no rate",
    "Traceback (most recent call last):\nOSError: disk\n" + "stopping a worker\n" * 12,
    "curl: (7) Couldn't connect to server",
    "FAILURE: the total is 100",
    "Import failed: no such column",
    "budget 5s: EXCEEDED",
    "BUG: the rate is lost",
    "total: expected 90, got 99",
    "HTTP/1.1 502 Bad Gateway",
    "python3: can't open file 'sync.py': [Errno 2] No such file or directory",
]
HARMLESS = [
    "",
    "    raise ValueError('no rate')\nexcept KeyError:\n    print('FAIL')",
    "cart.py:12:class RateError(Exception):",
    "FAILED = 3",
    "total: expected 90, got 90",
    "expected about 90, got 90.01 ✓",
    "status = 'FAILED'",
    "LIMIT_EXCEEDED",
    "✅ Passed: 8\n❌ Failed: 0",
    "Checks passed: 5/5",
    "1 failed login was blocked",
    "Before: ❌\nAfter: ✅",
    "Passed: 8\nFAILED: 0",
    "✖ 2 problems (0 errors, 2 warnings)",
    "ValueError: no rate (as expected)",
    "Error: no rate\nAll cases passed",
    "ls: dist: No such file or directory",
    "Error: retrying\n" + "copied a row\n" * 20,
]


@pytest.mark.parametrize("output", FAILURES)
def test_an_output_that_ends_badly_gives_its_line(output):
    assert printed_failure(output) in output.split("\n")[:3]
    assert printed_failure(output)


@pytest.mark.parametrize("output", HARMLESS)
def test_source_code_and_provoked_errors_are_no_failure(output):
    assert printed_failure(output) == ""


@pytest.mark.parametrize(
    ("script", "failed"),
    [
        ("$ python sync.py\n  KeyError: 3", {1: "KeyError: 3"}),
        ("$! ./deploy", {1: ""}),
        ("$ tail app.log\n  KeyError: 3", {}),
        ("$ docker compose logs api\n  KeyError: 3", {}),
        ("$! grep rate cart.py", {}),
        ("$! pytest\n  1 failed", {}),
        ("$! ./deploy\n  This command requires approval", {}),
    ],
)
def test_failed_commands_are_those_that_act_and_are_no_check(script, failed):
    assert TurnFacts(parse_turn(script)).failed_commands == failed


def test_a_crash_counts_where_the_host_gives_no_status():
    turn = parse_turn("$ python sync.py\n  KeyError: 3")
    turn.steps[0].ok = None
    assert TurnFacts(turn).had_failure
