"""How `learn`, live capture, `list`, `status` and the daemon fare on a long history. Linux only.

    python benchmarks/scale.py TRANSCRIPTS [learn|as-they-are|nothing-new|new-turn|start-up|daemon]...

TRANSCRIPTS is a folder of real transcripts, which are copied under new ids up to the size needed. Every figure is
a ratio of two things measured side by side, in a throw-away home, with no model.

`learn` is wall time, start-up included, against a bare `json.loads` pass on one core. Memory is the proportional set
size of all processes together.
"""

import json
import os
import resource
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
BARE_PASS = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in path.open("rb"):
        json.loads(line)
"""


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


def measured(home: Path, *command: object) -> tuple[float, float, float]:
    """The seconds that it took, its CPU seconds, and the most megabytes in all its processes."""
    before, began, peak = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter(), 0.0
    process = start(home, *command)
    while process.poll() is None:
        peak = max(peak, memory(process.pid))
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.2)
    assert process.returncode == 0, command
    return time.perf_counter() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, peak


def first_learn(name: str, work: Path, corpus: Path, *options: str, pairs: int = 3) -> float:
    """Prints the figures of the run with the middle ratio, and returns its seconds."""
    runs = []
    for _ in range(pairs):
        home = Path(tempfile.mkdtemp(dir=work))
        before = seconds(home, sys.executable, "-c", BARE_PASS, corpus)
        took, cpu, peak = measured(home, MOODLOOP, "learn", *options, corpus)
        bare = (before + seconds(home, sys.executable, "-c", BARE_PASS, corpus)) / 2
        runs.append((took / bare, took, bare, cpu, peak))
    ratio, took, bare, cpu, peak = sorted(runs)[pairs // 2]
    print(f"first learn, {name}: {ratio:.2f}x json.loads ({took:.1f} s against {bare:.2f} s),", end=" ")
    print(f"{cpu:.1f} s of CPU, {peak:.0f} MB in all processes", flush=True)
    return took


def learn(seed: Path, work: Path) -> None:
    small, middle, large = (multiply(seed, work / f"corpus-{size}", size=size * MB) for size in (100, 300, 1000))
    os.sync()
    took = first_learn("100 MB", work, small)
    first_learn("300 MB", work, middle)
    print(f"100 MB to 1 GB: {first_learn('1 GB', work, large) / took:.1f}x the time")
    first_learn("1 GB with --score-all", work, large, "--score-all", pairs=1)


def as_they_are(seed: Path, work: Path) -> None:
    first_learn("with no copies", work, seed, pairs=5)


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
    known = (learn, as_they_are, nothing_new, new_turn, start_up, daemon)
    parts = {part.__name__.replace("_", "-"): part for part in known}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(__doc__)
    for chosen in sys.argv[2:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[chosen](Path(sys.argv[1]).resolve(), Path(folder))
