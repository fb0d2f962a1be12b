"""Check that judging a message, and redacting it, takes linear time, whatever is in it.

    python benchmarks/linear_person.py

Each shape is judged at 250 kB and at 1 MB, as both the message and the reply before it. Linear time gives a
ratio near 4, and quadratic time one near 16.
"""

import sys
import time

from moodloop.sense.person import judge
from moodloop.text.redact import redact

SMALL, LARGE = 250_000, 1_000_000
WORST_RATIO = 8
TOO_QUICK_TO_TELL = 0.02  # seconds

SHAPES = {
    "prose": "you said it works but the page is still broken. ",
    "Chinese": "我说过不要改测试还是不行",
    "log": "2026-01-02 10:00:00 ERROR worker failed\n",
    "one word": "a",
    "spaces": " ",
    "short lines": "no\n",
    "digits": "1. ",
    "open quotes": "“a «b 「c 'd ",
    "backticks": "`` ",
    "fences": "~~~\n#\n",
    "comments": "#\n#\na\n",
    "open tags": "<log> ",
    "tags": "</aa><aa>",
    "paths": "a/b.c",
    "capitals": "Aa",
    "passwords": "the password for a is b ",
    "joined mentions": "password",
    "Chinese mentions": "密码",
    "assignments": "token=",
    "pairs": "login a1:b2 / ",
    "random": "aB3-x9_",
    "hex": "0a",
    "dots": "a1.",
    "symbols": "aB1! ",
    "prefixes": "sk-a_",
    "addresses": "a@b.cc ",
    "schemes": "://a:",
    "commands": "mysql login -u a ",
    "key headers": "-----BEGIN " + "PRIVATE KEY-----",
    "one number": "1",
    "numbers": "tel +1 234 567 ",
    "word list": "seed oak elm ",
}


def seconds(unit: str, size: int) -> float:
    text = "you broke it again\nx" + unit * (size // len(unit.encode()))
    start = time.process_time()
    judge(text, text)
    redact(text, text)
    return time.process_time() - start


def main() -> int:
    linear = True
    for name, unit in SHAPES.items():
        seconds(unit, 100)  # compiles the phrases
        small, large = seconds(unit, SMALL), seconds(unit, LARGE)
        linear &= large < TOO_QUICK_TO_TELL or large < WORST_RATIO * small
        print(f"{name:12} {large * 1000:6.0f} ms at 1 MB, {large / small:4.1f} times that at 250 kB")
    return 0 if linear else 1


if __name__ == "__main__":
    sys.exit(main())
