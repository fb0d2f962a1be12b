"""How `learn`, live capture, `list`, `status` and the daemon fare on a long history. Linux only.

    python benchmarks/scale.py TRANSCRIPTS [learn|nothing-new|new-turn|start-up|daemon]...

TRANSCRIPTS is a folder of real transcripts, which are copied under new ids up to the size needed. Every figure is
a ratio of two things measured side by side, in a throw-away home, with no model.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median

from corpus import multiply, pad_signals

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from support.transcripts import edit, exchange, shell, write_transcript  # noqa: E402

MOODLOOP = Path(sys.executable).with_name("moodloop")
EXAMPLE = ROOT / "examples/history"
MB = 1_000_000
BARE_PASS = (
    "import json,pathlib,sys\nfor p in pathlib.Path(sys.argv[1]).iterdir():\n for l in p.open('rb'): json.loads(l)"
)


def start(home: Path, *command: object, stdout: int = subprocess.DEVNULL) -> subprocess.Popen:
    env = {"HOME": str(home), "MOODLOOP_HOME": str(home / "state"), "PATH": os.defpath, "LANG": "C.UTF-8"}
    return subprocess.Popen([*map(str, command)], env=env, stdout=stdout, stderr=subprocess.DEVNULL)


def seconds(home: Path, *command: object) -> float:
    began = time.perf_counter()
    if start(home, *command).wait():
        sys.exit(f"failed: {command}")
    return time.perf_counter() - began


def paired(ours: Callable[[], float], theirs: Callable[[], float], pairs: int = 11) -> str:
    times = [(ours(), theirs()) for _ in range(pairs + 1)][1:]  # the first pair warms the caches
    first, second = (median(side) * 1000 for side in zip(*times, strict=True))
    return f"{median(a / b for a, b in times):.2f}x ({first:.0f} ms against {second:.0f} ms)"


def memory(pid: int, field: str = "Pss") -> float:
    """Megabytes in a process and its children. Pss counts the pages that they share once."""
    kilobytes = 0
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):  # it has just exited
            parent = (folder / "stat").read_text().rpartition(")")[2].split()[1]
            if str(pid) in (folder.name, parent):
                kilobytes += int((folder / "smaps_rollup").read_text().split(f"\n{field}:")[1].split()[0])
    return kilobytes * 1024 / MB


def first_learn(corpus: Path, home: Path, config: str = "") -> float:
    (home / "state").mkdir(parents=True)
    (home / "state/config.toml").write_text(config)
    bare = seconds(home, sys.executable, "-c", BARE_PASS, corpus)
    began, peak = time.perf_counter(), 0.0
    process = start(home, MOODLOOP, "learn", corpus)
    while process.poll() is None:
        peak = max(peak, memory(process.pid))
        time.sleep(0.2)
    took = time.perf_counter() - began
    assert process.returncode == 0
    bare = (bare + seconds(home, sys.executable, "-c", BARE_PASS, corpus)) / 2
    signals = sum(1 for path in home.glob("state/signals/*") for _ in path.open())
    print(f"first learn, {home.name}: {took / bare:.2f}x json.loads ({took:.1f} s against {bare:.1f} s),")
    print(f"  {peak:.0f} MB in all processes, {signals:,} signals")
    return took


def learn(seed: Path, work: Path) -> None:
    small, large = (multiply(seed, work / f"corpus-{size}", size=size * MB) for size in (100, 1000))
    os.sync()
    took = [first_learn(small, work / "100 MB"), first_learn(large, work / "1 GB")]
    print(f"100 MB to 1 GB: {took[1] / took[0]:.1f}x the time")
    first_learn(large, work / "1 GB without quality scores", "[quality]\nenabled = false\n")


def nothing_new(seed: Path, work: Path) -> None:
    corpus = multiply(EXAMPLE, work / "corpus", files=5000)
    seconds(work, MOODLOOP, "learn", corpus)
    ratio = paired(lambda: seconds(work, MOODLOOP, "learn", corpus), lambda: seconds(work / "empty", MOODLOOP, "list"))
    print(f"learn with nothing new in 5,000 sessions, against list on an empty home: {ratio}")


def crowded_home(seed: Path, work: Path) -> Path:
    seconds(work / "full", MOODLOOP, "learn", seed)
    pad_signals(work / "full/state", 100_000)
    seconds(work / "full", MOODLOOP, "status")
    print(f"analysis of 100,000 signals: {seconds(work / 'full', MOODLOOP, 'learn', seed):.1f} s")
    return work / "full"


def a_turn(number: int):
    check = shell("pytest -q", "tests/test_cart.py ........\n" * 700 + "5600 passed in 9.1s")
    return exchange(f"Add page {number}.", edit("shop/cart.py", "x = 1\n", "x = 2\n"), check, reply="The tests pass.")


def nudge(home: Path, transcript, event: str = "stop") -> Path:
    path = home / "state/cache/inbox" / f"{time.time_ns()}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    fields = {"event": event, "session_id": transcript.session_id, "transcript": str(transcript)}
    draft = path.with_name(f".{path.name}")  # as the hook does it
    draft.write_text(json.dumps(fields))
    return draft.rename(path)


def new_turn(seed: Path, work: Path) -> None:
    full, long = crowded_home(seed, work), write_transcript(work / "long.jsonl")
    while long.path.stat().st_size < 50 * MB:
        long.append(a_turn(long.serial))

    def capture(home: Path, transcript) -> float:
        nudge(home, transcript.append(a_turn(0)))
        return seconds(home, sys.executable, "-m", "moodloop.service.worker")

    def afresh() -> float:
        home = Path(tempfile.mkdtemp(dir=work))
        return capture(home, write_transcript(home / "new.jsonl"))

    print(
        f"one new turn in 50 MB with 100,000 signals, against a new home: {paired(lambda: capture(full, long), afresh)}"
    )


def start_up(seed: Path, work: Path) -> None:
    for name, home in (("an empty home", work / "empty"), ("100,000 signals", crowded_home(seed, work))):
        for command in ("list", "status"):
            ratio = paired(
                lambda: seconds(home, MOODLOOP, command),  # noqa: B023 - called before the loop moves on
                lambda: seconds(work, sys.executable, "-c", "pass"),
                pairs=21,
            )
            print(f"{command}, {name}, against python -c pass: {ratio}")


def daemon(seed: Path, work: Path) -> None:
    def cpu_seconds() -> float:
        tasks = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9

    def take(events: int) -> None:
        for number in range(events):
            if number % 50 == 0:
                transcript = write_transcript(work / f"{time.time_ns()}.jsonl")
            path = nudge(
                work, transcript.append(exchange("Next.", shell("pytest", "1 passed"), edit("a.py", "1", "2")))
            )
            while path.exists():
                time.sleep(0.001)

    process = start(work, MOODLOOP, "daemon")
    try:
        time.sleep(5)
        began = time.perf_counter()
        for turns in range(1000, 12_000, 1000):
            take(1000)
            print(f"daemon: {memory(process.pid, 'Rss'):.1f} MB resident after {turns:,} turns")
        print(f"  {(time.perf_counter() - began) / turns * 1000:.1f} ms from nudge to stored reading")
        before = cpu_seconds()
        time.sleep(60)
        print(f"  idle for a minute: {(cpu_seconds() - before) / 60:.3%} of a core")
    finally:
        process.terminate()
        process.wait()


if __name__ == "__main__":
    parts = {part.__name__.replace("_", "-"): part for part in (learn, nothing_new, new_turn, start_up, daemon)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(__doc__)
    for chosen in sys.argv[2:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[chosen](Path(sys.argv[1]).resolve(), Path(folder))
