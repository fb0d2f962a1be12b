"""A logistic regression over the evidence. benchmarks/fit_ratings.py fits weights.json."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
BIAS = "bias"


@cache
def fitted_weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return weights


def margin(features: Mapping[str, float], weights: Mapping[str, float]) -> float:
    """Log odds beyond the threshold: above 0 is a complaint."""
    return weights[BIAS] + sum(weights.get(name, 0.0) * value for name, value in features.items())
