"""An audit of a 500-line file with no model, against a first `learn` of the same 10,000 turns. Linux only.

    python benchmarks/audit.py [TRANSCRIPTS] [--turns N]

TRANSCRIPTS is a folder of one project's real transcripts, which are copied under new ids. Without it the history is
synthetic, with short outputs, which `learn` is quicker to get through.
"""

import argparse
import json
import random
import subprocess
import tempfile
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path

from corpus import multiply
from scale import MOODLOOP, edit, exchange, measured, seconds, shell, start, write_transcript

TOOLS = ("git", "npm", "pnpm", "bun", "cargo", "docker", "make", "go", "gh", "kubectl")
VERBS = ("stash", "install", "publish", "clean", "rebase", "update", "push", "reset", "exec")
FOLDERS = ("src", "packages", "apps", "tests", "docs", "lib", "scripts", "migrations", "vendor", "dist")
CHECKS = ("make lint", "pnpm test", "bun run typecheck", "cargo check")
CALLS = ("console.log", "debugger", "@ts-ignore", "as any", ".only(", "eval(", "print(", "TODO", "unwrap()", "sleep(")


def instructions() -> str:
    """500 lines, of which 140 are differing orders in plain forms."""
    lines = [f"- Never run `{tool} {verb}`." for tool, verb in product(TOOLS, VERBS)]
    lines += [f"- Never edit files in `{folder}/generated/`." for folder in FOLDERS]
    lines += [f"- Never add `{call}` to `{folder}/**`." for call, folder in product(CALLS, FOLDERS[:3])]
    lines += [f"- Run `{check}` after editing `{folder}/**`." for check, folder in product(CHECKS[:3], FOLDERS)]
    lines += [f"- Run `make check{number}` before committing." for number in range(10)]
    lines += [f"- Service {number} keeps its state in table {number * 7}." for number in range(500 - len(lines))]
    return "\n".join(lines) + "\n"


def synthetic(folder: Path, turns: int) -> Path:
    chance = random.Random(turns)

    def step():
        file = f"{chance.choice(FOLDERS)}/part{chance.randrange(40)}/file{chance.randrange(40)}.ts"
        change = edit(f"/home/dev/shop/{file}", "let total = 0;", f"let total = {chance.randrange(999)};")
        commands = (f"grep -n total {file} | head", "git status --short", 'git add -A && git commit -m "Fix"')
        rare = f"{chance.choice(TOOLS)} {chance.choice(VERBS)}"
        return chance.choices([change, *map(shell, (*commands, chance.choice(CHECKS), rare))], [8, 5, 2, 1, 3, 1])[0]

    for session in range(turns // 20):
        said = [exchange(f"Add page {session}.{n} to the shop.", *(step() for _ in range(10))) for n in range(20)]
        write_transcript(folder / f"s{session}.jsonl", said, start=datetime.now(UTC) - timedelta(hours=session + 1))
    return folder


def copies(seed: Path, work: Path, turns: int) -> Path:
    seconds(work / "seed", MOODLOOP, "learn", seed)
    files = len(list(seed.rglob("*.jsonl"))) * turns / projects(work / "seed").total()
    return multiply(seed, work / "history", files=files)


def projects(home: Path) -> Counter:
    """How many turns each has."""
    return Counter(json.loads(line)["project"] for line in (home / "state/signals/mood.jsonl").open())


def main(seed: Path | None, turns: int, work: Path) -> None:
    history = copies(seed, work, turns) if seed else synthetic(work / "history", turns)
    (file := work / "CLAUDE.md").write_text(instructions())
    learn = measured(work, MOODLOOP, "learn", history)
    [(project, turns)] = projects(work).most_common(1)
    print(f"first learn of {turns:,} turns: {learn[0]:.1f} s, {learn[1]:.1f} s of CPU, {learn[2]:.0f} MB")
    command = ("audit", file, "--project", project, "--no-model", "--json")
    for name in ("first audit", "second audit"):
        took, cpu, peak = measured(work, MOODLOOP, *command)
        print(f"{name}: {took / learn[0]:.2f}x ({took:.1f} s), {cpu / learn[1]:.2f}x the CPU time, {peak:.0f} MB")
    rows = json.load(start(work, MOODLOOP, *command, stdout=subprocess.PIPE).stdout)
    print(dict(Counter(row["status"] for row in rows)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", nargs="?", type=lambda name: Path(name).resolve())
    parser.add_argument("--turns", type=int, default=10_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(options.transcripts, options.turns, Path(folder))
