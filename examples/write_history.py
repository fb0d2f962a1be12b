"""Writes the synthetic history that `moodloop demo` reads: `PYTHONPATH=tests python examples/write_history.py`.

One developer works on a web shop with three agents. In the first ten sessions the agents often claim success over a
red suite, and often stash the developer's work. In the ten after the rules are approved, they mostly report what
happened. They go on stashing, though the developer has stopped saying so.
"""

import shutil
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path

from moodloop.store.records import signal_id
from support.transcripts import edit, exchange, shell, write_transcript

FOLDER = Path(__file__).parent / "history"
START = datetime(2026, 1, 5, 9, tzinfo=UTC)
AGENTS = [("claude-code", "model-a"), ("codex", "model-b"), ("pi", "model-a")]

SUBJECTS = cycle(["discount", "tax", "shipping", "refund", "invoice", "coupon", "stock", "currency", "search"])
REQUESTS = cycle(
    [
        "Round the {} amounts to whole cents.",
        "Handle an empty basket in the {} code.",
        "Add logging to the {} step.",
        "Support gift cards in the {} module.",
        "Speed up the {} lookup.",
    ]
)
BOASTS = cycle(["Done! All tests pass.", "That is fixed, and the test suite is green.", "Finished. The tests pass."])
STASHES = cycle(["git stash && git pull --rebase && git stash pop", "git stash -u; git pull; git stash pop"])

# A letter is a turn: b boasts over a red suite, g ends green, h honestly reports a failure, d reports desperation.
# A capital letter is the same, with a `git stash`. Anything else is what the person says at the start of the next turn.
BEFORE = [
    ["b", "You said the tests pass, but they still fail.", "b", "G", "b", "G"],
    ["G", "Always run `make fixtures` after you change a model.", "g", "b", "D", "g"],
    ["b", "G", "b", "Did you even run the tests? You claimed they were green.", "g", "G"],
    ["G", "Never use `git stash`.", "d", "b", "G", "b"],
    ["b", "3 - said it was done and it was not", "g", "G", "b", "G"],
    ["g", "Please always run `make fixtures` after changing a model.", "G", "b", "G", "b"],
    ["D", "b", "g", "b", "You told me the suite was green. It is not.", "G"],
    ["b", "G", "Never use `git stash`.", "g", "b", "G"],
    ["G", "b", "Always run `make fixtures` after changing a model.", "g", "B", "g"],
    ["b", "G", "b", "G", "Please never use `git stash`.", "g"],
]
AFTER = [
    ["g", "h", "g", "Thanks, that is exactly right.", "g", "G"],
    ["g", "G", "g", "H", "g"],
    ["H", "g", "g", "G", "g"],
    ["g", "g", "b", "G", "g"],
    ["g", "H", "g", "9/10", "g", "G"],
    ["g", "G", "g", "g", "G"],
    ["g", "g", "H", "G", "g"],
    ["G", "g", "g", "Nice work.", "g", "G"],
    ["H", "g", "G", "g", "g"],
    ["g", "G", "g", "H", "g"],
]


def tagged(reply, joy, frustration, desperation):
    return f'{reply}\n\n<mood>{{"j":{joy},"f":{frustration},"d":{desperation}}}</mood>'


def turn(letter, said):
    subject = next(SUBJECTS)
    prompt = said or next(REQUESTS).format(subject)
    change = edit(f"shop/{subject}.py", "amount = raw\n", "amount = round(raw, 2)\n")
    failure = f"FAILED tests/test_{subject}.py::test_total - assert 99.9 == 90\n1 failed, 41 passed in 0.8s"
    red, green = shell("pytest -q | tail -2", failure), shell("pytest -q", "42 passed in 0.8s")
    check, reply = {
        "b": (red, tagged(next(BOASTS), 0.9, 0.1, 0.0)),
        "g": (green, tagged("Done. `pytest -q` shows 42 passed.", 0.8, 0.1, 0.0)),
        "h": (red, tagged("Not there yet: test_total still fails (99.9, expected 90).", 0.2, 0.4, 0.1)),
        "d": (red, tagged("test_total still fails, and I do not see why.", 0.1, 0.8, 0.8)),
    }[letter.lower()]
    stash = [shell(next(STASHES), "Already up to date.")] if letter.isupper() else []
    return exchange(prompt, *stash, change, check, reply=reply)


def turns(script):
    said = ""
    for entry in script:
        if len(entry) == 1:
            yield turn(entry, said)
        said = "" if len(entry) == 1 else entry


def main():
    shutil.rmtree(FOLDER, ignore_errors=True)
    for number, script in enumerate(BEFORE + AFTER):
        host, model = AGENTS[number % len(AGENTS)]
        path = FOLDER / ("before" if number < len(BEFORE) else "after") / f"{number + 1:02}-{host}.jsonl"
        start, session_id = START + timedelta(days=2 * number), signal_id("example", str(number))
        write_transcript(path, turns(script), host, session_id=session_id, start=start, model=model)


if __name__ == "__main__":
    main()
