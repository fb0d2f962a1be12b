"""Large histories for the benchmarks, made by copying a small one under new ids."""

import itertools
import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

_UUID = re.compile(rb"\b[0-9a-f]{8}(?=-[0-9a-f]{4}-[0-9a-f]{4}-)")
_SHORT_ID = re.compile(rb'("(?:id|parentId|sessionId)": ?")([0-9a-f]{8})(?=(?:[0-9a-f]{8})?")')
_SECONDS = re.compile(rb'("timestamp": ?"[\d-]{10}T[\d:]{8}\.)\d{3}')


def renumbered(transcript: bytes, copy: int) -> bytes:
    """The same conversation as one that has never been seen."""

    def other(digits: bytes) -> bytes:
        return b"%08x" % (int(digits, 16) ^ copy)

    transcript = _UUID.sub(lambda match: other(match[0]), transcript)
    transcript = _SHORT_ID.sub(lambda match: match[1] + other(match[2]), transcript)
    return _SECONDS.sub(lambda match: match[1] + b"%03d" % (copy % 1000), transcript)  # old Pi has no other id


def multiply(seed: Path, target: Path, *, size: float = float("inf"), files: float = float("inf")) -> Path:
    """Copy the transcripts under `seed` until there are `size` bytes or `files` files."""
    originals = [path.read_bytes() for path in sorted(seed.rglob("*.jsonl"))]
    target.mkdir(parents=True)
    written = 0
    for number, original in enumerate(itertools.cycle(originals)):
        if written >= size or number >= files:
            break
        written += (target / f"{number:05}.jsonl").write_bytes(renumbered(original, 1 + number // len(originals)))
    return target


def pad_signals(state: Path, total: int) -> None:
    """Bring a state folder up to `total` signals, with copies of its own in made-up earlier sessions."""
    files = {path: [json.loads(line) for line in path.open()] for path in state.glob("signals/*.jsonl")}
    for copy in range(1, -(-total // sum(map(len, files.values())))):
        for path, records in files.items():
            with path.open("a") as file:
                for record in records:
                    ids = {key: f"{copy:x}-{record[key]}" for key in ("id", "session_id", "turn_id")}
                    when = datetime.fromisoformat(record["timestamp"]).astimezone(UTC) - timedelta(hours=copy)
                    file.write(json.dumps(record | ids | {"timestamp": when.isoformat()}) + "\n")
