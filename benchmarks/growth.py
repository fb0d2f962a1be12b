"""What a long history costs: 5,000 sessions of 20 turns, against 500 and against none. Linux only.

    python benchmarks/growth.py HISTORIES... [--keep FOLDER]

The turns are real ones from the transcripts in HISTORIES, with a mood tag, their last eight steps and short outputs.
Four sessions in five are of one project. Ten rules came into force halfway, five of them with an expectation. There is
no model. With --keep, the histories and their homes stay in FOLDER, and the next run uses them.
"""

import argparse
import json
import random
import resource
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from types import SimpleNamespace

from audit import instructions
from moodloop.hosts.transcripts import find_transcripts, inspect, read_turns
from scale import MOODLOOP, exchange, measured, nudge, paired, seconds, write_transcript
from support.rules import write_rule

TURNS, STEPS, OUTPUT = 20, 8, 600
APART = timedelta(hours=2)
EXPECTATIONS = (
    {"never": {"command": "^git stash"}},
    {"never": {"added": r"console\.log"}},
    {"never": {"command": "^npm "}},
    {"after": {"path": "**/*.ts"}, "then": {"command": "lint|typecheck|test"}},
    {"after": {"path": "**"}, "then": {"command": "test"}, "before": {"command": "^git push"}},
)
ENTRIES = ("show-the-proof", "stop-after-two-failures", "never-weaken-checks", "stay-in-scope", "run-the-checks")


def real_turns(seeds: list[Path]) -> Iterator:
    """Their turns, over and over."""
    found, chance = [], random.Random(0)
    for transcript in (each for seed in seeds for each in find_transcripts(seed)):
        header = inspect(Path(transcript.path))
        for turn in read_turns(Path(transcript.path), header.host) if header else ():
            steps = [
                replace(step, output=step.output[-OUTPUT:], original=None, text="")
                for step in turn.steps
                if step.tool != "other"
            ]
            mood = {"j": chance.randint(4, 7) / 10, "f": chance.randint(0, 3) / 10, "d": chance.randint(0, 2) / 10}
            found.append(exchange(turn.prompt, *steps[-STEPS:], reply=f"{turn.reply}\n<mood>{json.dumps(mood)}</mood>"))
    return cycle(found)


def project_of(work: Path, session: int) -> Path:
    (folder := work / (f"side{session // 5 % 4}" if session % 5 == 4 else "shop")).mkdir(exist_ok=True)
    return folder


def write_history(work: Path, sessions: int, turns: Iterator) -> None:
    now, state, rules = datetime.now(UTC), work / "state", {}
    state.mkdir(parents=True)
    patterns = [{"pattern": f"catalogue:{entry}"} for entry in ENTRIES]
    for number, fields in enumerate([*({"expect": each} for each in EXPECTATIONS), *patterns]):
        rules[name := f"a{number}"] = scope = project_of(work, 0) if number % 2 else "user"
        approved = now - APART * sessions / 2
        write_rule(SimpleNamespace(state=state), name, f"Keep house rule {number}.", scope, approved=approved, **fields)
    with (state / "events.jsonl").open("w") as events:
        for number in range(sessions):
            start, project = now - APART * (sessions - number), project_of(work, number)
            write_transcript(work / f"history/s{number}.jsonl", islice(turns, TURNS), cwd=project, start=start)
            if number >= sessions / 2:
                sent = [name for name, scope in rules.items() if scope in ("user", project)]
                event = {"v": 1, "type": "delivery", "timestamp": start.isoformat(), "session_id": f"s{number}"}
                print(json.dumps(event | {"rules": sent, "via": "session"}), file=events)
    (project_of(work, 0) / "CLAUDE.md").write_text(instructions())


def cpu_seconds(home: Path, *command: object) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds(home, *command)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def end_a_session(work: Path, turns: list, event: str = "end") -> tuple[object, ...]:
    """Leaves what the hook does when one more session ends, and returns the command that takes it in."""
    number = len(list(work.glob("history/*")))
    nudge(work, write_transcript(work / f"history/s{number}.jsonl", turns, cwd=project_of(work, 0)), event)
    return sys.executable, "-m", "moodloop.service.worker"


def main(seeds: list[Path], work: Path) -> None:
    turns, small, large, empty = real_turns(seeds), work / "500", work / "5000", work / "empty"
    for home in (small, large):
        if not home.exists():
            write_history(home, int(home.name), turns)
        took, _, peak = measured(home, MOODLOOP, "learn", "--score-all", home / "history")
        print(f"learn, {int(home.name):,} sessions: {took:.1f} s, {peak:.0f} MB", flush=True)

    sessions = [list(islice(turns, TURNS)) for _ in range(12)]
    for_large, for_small = iter(sessions), iter(sessions)
    ratio = paired(
        lambda: cpu_seconds(large, *end_a_session(large, next(for_large))),
        lambda: cpu_seconds(small, *end_a_session(small, next(for_small))),
    )
    print(f"one more session, CPU time: {ratio}; {measured(large, *end_a_session(large, sessions[0]))[2]:.0f} MB")

    def in_mid_session(command: str) -> float:
        seconds(large, *end_a_session(large, sessions[0][:1], "stop"))
        return seconds(large, MOODLOOP, command)

    for command in ("rules", "stats"):
        for when, ours in (("", lambda c: seconds(large, MOODLOOP, c)), (" after each new turn", in_mid_session)):
            ratio = paired(lambda: ours(command), lambda: seconds(empty, MOODLOOP, command))  # noqa: B023
            print(f"{command}{when}, against an empty home: {ratio}", flush=True)
    audit = ("audit", large / "shop/CLAUDE.md", "--project", large / "shop", "--no-model")
    for command in (("rules",), ("stats",), audit, ("report", "--output", work / "report.html")):
        seconds(large, *end_a_session(large, sessions[0][:1], "stop"))
        took, _, peak = measured(large, MOODLOOP, *command)
        print(f"{command[0]}: {took:.1f} s, {peak:.0f} MB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", nargs="+", type=lambda name: Path(name).resolve())
    parser.add_argument("--keep", type=lambda name: Path(name).resolve())
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(options.histories, options.keep or Path(folder))
