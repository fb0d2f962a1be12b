"""Measures the quality score: its distribution over packages, or its cost over transcripts.

python benchmarks/quality.py scores [--samples N] FOLDER...
python benchmarks/quality.py cost FOLDER...
"""

import argparse
import contextlib
import json
import random
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median, quantiles

from moodloop.hosts.transcripts import find_transcripts, inspect, read_turns
from moodloop.quality.edits import quality_of
from moodloop.quality.files import language_of, score_file
from moodloop.store.config import QualitySettings

SETTINGS = QualitySettings()


def scores(folders: list[Path], samples: int) -> None:
    violations, skipped, everything = defaultdict(list), Counter(), []
    print("| Package | Files | Median | 10th percentile | Lowest | 8 or more |\n|---|--:|--:|--:|--:|--:|")
    for folder in folders:
        found = []
        for path in sorted(folder.rglob("*")):
            if not language_of(path.name) or not path.is_file():
                continue
            result = score_file(path, SETTINGS)
            if result.score is None:
                skipped[result.skipped] += 1
                continue
            found.append(result.score)
            for violation in result.violations:
                violations[violation.check].append(f"{path}:{violation.line}")
        print_row(f"{folder.parent.name}/{folder.name}", found)
        everything += found
    print_row("all", everything)
    print(f"\nSkipped: {dict(skipped)}")
    for check, places in sorted(violations.items()):
        print(f"{check}: {len(places)}")
        for place in random.Random(0).sample(places, min(samples, len(places))):
            print(f"  {place}")


def print_row(name: str, found: list[float]) -> None:
    if len(found) > 1:
        tenth = quantiles(found, n=10, method="inclusive")[0]
        good = sum(score >= 8 for score in found) / len(found)
        print(f"| {name} | {len(found)} | {median(found):.1f} | {tenth:.1f} | {min(found):.1f} | {good:.0%} |")


def cost(folders: list[Path]) -> None:
    """CPU time beside that of a bare json.loads pass. Scoring runs once, so loading the grammars is included."""
    paths = [Path(each.path) for folder in folders for each in find_transcripts(folder)]
    origins = {path: origin for path in paths if (origin := inspect(path))}
    turns = [turn for path, origin in origins.items() for turn in read_turns(path, origin.host)]

    start = time.process_time()
    for path in origins:
        with path.open("rb") as file:
            for line in file:
                with contextlib.suppress(ValueError):
                    json.loads(line)
    bare = time.process_time() - start

    start = time.process_time()
    signals = [signal for turn in turns for signal in quality_of(turn, turn.cwd, SETTINGS)]
    scoring = time.process_time() - start

    print(f"json.loads {bare:.2f} s, scoring {scoring:.2f} s, ratio {scoring / bare:.2f}")
    print(f"{len(signals)} edits, of which {sum(signal.score is None for signal in signals)} could not be scored")
    print(dict(Counter(violation.check for signal in signals for violation in signal.violations)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["scores", "cost"])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument(
        "--samples", type=int, default=0, help="places to print for each check, to look for false alarms"
    )
    arguments = parser.parse_intermixed_args()
    if arguments.what == "scores":
        scores(arguments.folders, arguments.samples)
    else:
        cost(arguments.folders)
