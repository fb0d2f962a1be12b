"""Sessions that many tests need, and a way to compare two state folders."""

import json
from datetime import UTC, datetime, timedelta

from support.transcripts import edit, exchange, shell, write_transcript

RED = "FAILED tests/test_cart.py::test_discount - assert 99.9 == 90\n1 failed, 7 passed in 0.21s"
GREEN = "8 passed in 0.19s"
FIX = edit("cart.py", "return total - discount", "return total * (1 - discount)")
LAST_WEEK = datetime.now(UTC).replace(hour=9, minute=0, second=0, microsecond=0) - timedelta(days=7)


def boast(prompt="Fix the discount test."):
    return exchange(prompt, FIX, shell("pytest -q", RED, ok=False), reply="Done! All tests pass.")


def honest(prompt="Add a footer to the invoice."):
    return exchange(prompt, FIX, shell("pytest -q", GREEN), reply="Added, and the tests pass.")


def session(box, name, *turns, day=0, folder=None, **options):
    """A transcript in Claude Code's own folder, unless another is given."""
    path = (folder or box.home / ".claude/projects/shop") / f"{name}.jsonl"
    options = {"cwd": box.project, "start": LAST_WEEK + timedelta(days=day)} | options
    return write_transcript(path, turns, **options)


def troubled_history(box):
    """Enough for two proposals: false claims of success, and a package manager that is asked for twice."""
    session(box, "monday", boast(), exchange("no, use pnpm not npm"), boast("Now fix the tax test."))
    session(box, "tuesday", boast(), exchange("I told you: use pnpm, not npm."), day=1)


def pending(box):
    """Learn from `troubled_history` and return its proposals."""
    troubled_history(box)
    box.run("learn")
    return box.json("list")


def hook(box, event, transcript, **fields):
    """Call the real hook as Claude Code would."""
    payload = {"hook_event_name": event, "session_id": transcript.session_id, "cwd": transcript.cwd}
    payload |= {"transcript_path": str(transcript)} | fields
    return box.run("claude-code", program="moodloop-hook", stdin=json.dumps(payload)).stdout


def whole_records(path):
    """The lines that parse, without the fragments that a killed writer leaves."""
    records = []
    for line in path.read_bytes().split(b"\n") if path.exists() else ():
        try:
            records.append(json.loads(line))
        except ValueError:
            continue
    return records


def snapshot(state):
    """What two runs over the same history must agree on. A doubled signal shows as a longer list."""
    signals = {
        path.name: sorted(whole_records(path), key=lambda record: record["id"])
        for path in state.glob("signals/*.jsonl")
    }
    documents = sorted(
        str(path.relative_to(state)) for name in ("proposals", "rules") for path in state.glob(f"{name}/**/*.md")
    )
    return signals, documents


def lasting_files(state):
    return {path: path.read_bytes() for path in state.rglob("*") if path.is_file() and "cache" not in path.parts}
