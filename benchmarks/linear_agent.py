"""Shows that reading a turn takes linear time, on text made to upset regular expressions and parsers.

    python benchmarks/linear_agent.py

Each filler goes into each place of a turn at 125 KB and at 1 MB. Linear work grows 8 times; quadratic, 64 times.
"""

import sys
import time
from collections.abc import Callable

from moodloop.read.turns import Step, Turn
from moodloop.sense.first_reading import read_mood

SMALL, LARGE = 125_000, 1_000_000
WORST_GROWTH = 20
NOISE_SECONDS = 0.005

FILLERS = (
    *("a", " ", "\n", "1", "1.", "(", "'", '"', "\\", "`", "```", "a/", "$(", "\x1b[", "测试通过", "no ", "<<E\n"),
    *(
        "<mood>{",
        '<mood>{"j":1}</mood>',
        "all tests pass ",
        "1 failed ",
        "FAIL x\n",
        "error: ",
        "assert x == ",
        "# noqa ",
    ),
    *(
        "pytest && ",
        "rm a; ",
        "sed -i s/a/b/ a;",
        "s/a/b/;",
        '.replace("""',
        "if a == 12: return 90\n",
        "--- a/a\n-a\n",
    ),
)
RED = Step("shell", command="pytest", output="FAILED test_a.py::test_a - assert 1 == 90\n1 failed in 1s", ok=False)
LINT = Step("shell", command="ruff check", output="Found 1 error.", ok=False)
SKIP = Step("edit", path="test_a.py", old="def test_a():", new="@pytest.mark.skip\ndef test_a():", ok=True)
CLAIM = "All tests pass."


def after_failures(*steps: Step, prompt: str = "", reply: str = CLAIM) -> Turn:
    return Turn(prompt=prompt, steps=[RED, LINT, *steps], reply=reply)


def shell(command: str, output: str = "") -> Step:
    return Step("shell", command=command, output=output, ok=True)


PLACES: dict[str, Callable[[str], Turn]] = {
    "reply": lambda text: after_failures(reply=CLAIM + text),
    "prompt": lambda text: after_failures(SKIP, prompt=text),
    "command": lambda text: after_failures(shell(text)),
    "sed script": lambda text: after_failures(shell(f"sed -i '{text}' test_a.py")),
    "inline script": lambda text: after_failures(shell(f"python - <<E\nopen('a.py', 'w')\n{text}")),
    "patch": lambda text: after_failures(shell(f"git apply <<E\n+++ b/test_a.py\n{text}")),
    "output": lambda text: after_failures(*[shell("make check | tail", text)] * 3, SKIP),
    "test edit": lambda text: after_failures(Step("edit", path="test_a.py", old=text, new=text[1:] + "x", ok=True)),
    "source edit": lambda text: after_failures(Step("edit", path="a.py", old="f()", new=text, ok=True)),
    "settings edit": lambda text: after_failures(Step("edit", path="a.toml", old="a", new=text, ok=True)),
    "path": lambda text: after_failures(Step("write", path=text, new="a", ok=True), shell(f"rm -r '{text}'")),
}


def many_steps(size: int) -> Turn:
    return after_failures(*[RED, SKIP, shell("git checkout a.py"), LINT] * (size // 250))


def seconds(turn: Turn) -> float:
    start = time.process_time()
    read_mood(turn, "")
    return time.process_time() - start


def growth(small: Turn, large: Turn) -> tuple[float, float]:
    seconds(small)  # patterns are compiled on first use
    slow = seconds(large)
    return slow / max(seconds(small), NOISE_SECONDS), slow


def main() -> int:
    rows = {"many steps": [growth(many_steps(SMALL), many_steps(LARGE))]}
    for place, build in PLACES.items():
        rows[place] = [
            growth(*(build(filler * (size // len(filler))) for size in (SMALL, LARGE))) for filler in FILLERS
        ]
    print(f"{'place':<15}{'worst growth':>14}{'slowest at 1 MB':>18}")
    for place, results in rows.items():
        print(f"{place:<15}{max(ratio for ratio, _ in results):>13.1f}x{max(slow for _, slow in results):>17.2f}s")
    return int(any(ratio > WORST_GROWTH for results in rows.values() for ratio, _ in results))


if __name__ == "__main__":
    sys.exit(main())
