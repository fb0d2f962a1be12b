"""Refit the complaint model, and print how well it does.

    python benchmarks/fit_ratings.py DATA

DATA is JSONL of {repo, text, previous, label, cause, sample, lang}. The model-written examples in
tests/sense/person/examples are fitted along with it, at a lower weight. Only numbers are written.
"""

import json
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from moodloop.sense.person.facts import BIAS, WEIGHTS_FILE, facts_of, margin
from moodloop.sense.person.phrase_classes import ANGER, REASONS, reason_for

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from support.messages import written_examples

# These repositories' messages were never read while writing the phrases. Each is a place in the sorted list of names.
HELD_OUT = (0, 4, 5, 8, 9, 17)
COMPLAINTS = ("frustrated", "correction")

EXAMPLE_WEIGHT = 0.15
STIFFNESS = 2.0  # how hard a weight is pulled towards its prior
# A class of objection that the data hardly holds still counts as one. So does "it works, but the link is old".
PRIORS = dict.fromkeys([*REASONS, *ANGER], 1.0) | {"caveat": 1.5}
THRESHOLD = 0.37  # F1 peaks near half of its own value, not at even odds
SWEEPS = 40

Weights = dict[str, float]


@dataclass
class Row:
    features: dict[str, float]
    complaint: bool
    lang: str
    repo: str = ""
    random: bool = False
    cause: str | None = None
    weight: float = 1.0


def load(path: Path) -> list[Row]:
    records = [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]
    return [
        Row(
            facts_of(record["text"], record["previous"]).features,
            record["label"] in COMPLAINTS,
            record["lang"],
            record["repo"],
            record["sample"] == "random",
            record["cause"],
        )
        for record in records
    ]


def load_examples() -> list[Row]:
    """They are plainer than real messages, so they get a bias of their own, which is then thrown away."""
    return [
        Row(
            facts_of(example.text, example.previous).features | {"written": 1.0},
            example.kind in COMPLAINTS,
            example.language,
            weight=EXAMPLE_WEIGHT,
        )
        for example in written_examples()
    ]


def fit(rows: Sequence[Row]) -> Weights:
    """Penalised logistic regression, by Newton steps on one weight at a time."""
    columns: dict[str, list[tuple[int, float]]] = {}
    for number, row in enumerate(rows):
        for name, value in (row.features | {BIAS: 1.0}).items():
            columns.setdefault(name, []).append((number, value))
    weights = dict.fromkeys(sorted(columns), 0.0)
    odds = [0.0] * len(rows)
    for _ in range(SWEEPS):
        for name in weights:
            stiffness = 0.01 if name == BIAS else STIFFNESS
            prior = PRIORS.get(name, 0.0)
            slope, curve = stiffness * (weights[name] - prior), stiffness
            for number, value in columns[name]:
                chance = 1 / (1 + math.exp(-odds[number]))
                slope += rows[number].weight * (chance - rows[number].complaint) * value
                curve += rows[number].weight * chance * (1 - chance) * value * value
            step = max(-1.0, min(1.0, -slope / curve))
            weights[name] += step
            for number, value in columns[name]:
                odds[number] += step * value
    weights[BIAS] -= math.log(THRESHOLD / (1 - THRESHOLD))
    return {name: round(weight, 2) for name, weight in weights.items() if name != "written"}


def predict(rows: Sequence[Row], examples: Sequence[Row], repos: set[str]) -> list[tuple[Row, bool]]:
    """The verdicts on some repositories, from a model that saw none of them."""
    weights = fit([*(row for row in rows if row.repo not in repos), *examples])
    return [(row, margin(row.features, weights) > 0) for row in rows if row.repo in repos]


def report(title: str, verdicts: Sequence[tuple[Row, bool]]) -> None:
    print(title)
    parts: dict[str, Callable[[Row], bool]] = {
        "all": lambda row: True,
        "random": lambda row: row.random,
        "not English": lambda row: row.lang != "en",
    }
    for name, belongs in parts.items():
        pairs = [(row.complaint, said) for row, said in verdicts if belongs(row)]
        hits = sum(truth and said for truth, said in pairs)
        true, flagged = sum(truth for truth, _ in pairs), sum(said for _, said in pairs)
        f1 = 2 * hits / max(1, true + flagged)
        print(f"  {name:12} rows {len(pairs):3}  precision {hits}/{flagged}  recall {hits}/{true}  F1 {f1:.2f}")
    found = [row for row, said in verdicts if said and row.complaint]
    print(f"  same cause   {sum(reason_for(row.features).cause == row.cause for row in found)}/{len(found)}")


def main(path: Path) -> None:
    rows, examples = load(path), load_examples()
    repos = sorted({row.repo for row in rows}, key=str.lower)
    held_out = {repo for place, repo in enumerate(repos) if place in HELD_OUT}
    report("Each repository left out in turn", [pair for repo in repos for pair in predict(rows, examples, {repo})])
    report("Repositories never read while writing the phrases", predict(rows, examples, held_out))
    WEIGHTS_FILE.write_text(json.dumps(fit([*rows, *examples]), indent=2) + "\n", encoding="utf-8")
    print(f"Wrote {WEIGHTS_FILE.name}, fitted on {len(rows)} messages and {len(examples)} model-written examples.")


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_file():
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
