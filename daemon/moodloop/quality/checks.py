"""The fifteen checks, and how their hits become a score."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod, sqrt

from moodloop.quality import structure
from moodloop.quality.syntax import Code, first_line
from moodloop.store.config import QualitySettings

_WORST_EXCESS = 4  # a function of ten times the limit weighs no more than one of four times


@dataclass(frozen=True)
class Check:
    label: str
    cost: float  # the share of the score that one hit takes
    setting: str = ""  # the one that holds its limit; a check without one looks for a fault, not a size
    unit: str = ""
    measure: Callable[[Code, int], structure.Sizes] | None = None  # used beside the language's own probe
    in_tests: bool = True  # False where tests have good reason to do it

    def limit(self, settings: QualitySettings) -> int:
        return getattr(settings, self.setting) if self.setting else 0


CHECKS = {
    "too_many_functions": Check(
        "too many functions in a file", 0.06, "max_functions", "functions", structure.functions_in_file
    ),
    "long_function": Check("over-long function", 0.07, "max_function_lines", "lines", structure.function_lines),
    "deep_nesting": Check("deep nesting", 0.07, "max_nesting", "levels", structure.nesting),
    "high_branching": Check("high branching", 0.07, "max_branches", "branches", structure.branches),
    "too_many_parameters": Check("too many parameters", 0.05, "max_parameters", "parameters"),
    "wide_interface": Check("wide interface", 0.06, "max_interface_methods", "methods"),
    "oversized_class": Check("oversized class", 0.06, "max_class_methods", "methods", structure.class_methods),
    "mixed_io": Check("mixed kinds of I/O", 0.07, "max_io_kinds", "kinds", structure.io_kinds, in_tests=False),
    "hard_wired_dependency": Check("hard-wired dependency", 0.05, in_tests=False),
    "deep_relative_import": Check("deep relative import", 0.03, "max_import_depth", "levels up"),
    "exception_flow_control": Check("exception as flow control", 0.06, in_tests=False),
    "swallowed_error": Check("swallowed error", 0.13),
    "long_type_switch": Check("long type switch", 0.05, "max_type_cases", "cases", structure.type_tests),
    "not_implemented_override": Check('override that only throws "not implemented"', 0.08, in_tests=False),
    "test_asserts_nothing": Check("test that asserts nothing", 0.2),
}


@dataclass(frozen=True)
class Hit:
    check: str
    line: int
    size: int = 1
    limit: int = 0

    def __str__(self) -> str:
        check = CHECKS[self.check]
        return f"{check.label}: {self.size} {check.unit}, limit {self.limit}" if self.limit else check.label


def find_hits(code: Code, settings: QualitySettings) -> list[Hit]:
    hits = []
    for name, check in CHECKS.items():
        if code.in_tests and not check.in_tests:
            continue
        limit = check.limit(settings)
        sizes = list(check.measure(code, limit)) if check.measure else []
        if name in code.language.probes:
            role, probe = code.language.probes[name]
            sizes += [(node, probe(node, code)) for node in code.all(role)]
        hits += [Hit(name, first_line(node), int(size), limit) for node, size in sizes if size > limit]
    return sorted(hits, key=lambda hit: hit.line)


def score(hits: Sequence[Hit]) -> float:
    """From 10 down. Every fault takes its full share; sizes, which any large file gathers, take less as they repeat."""
    weights: dict[str, float] = defaultdict(float)
    for hit in hits:
        weights[hit.check] += min(hit.size / hit.limit, _WORST_EXCESS) if hit.limit else 1
    kept = (
        (1 - CHECKS[name].cost) ** (sqrt(weight) if CHECKS[name].setting else weight)
        for name, weight in weights.items()
    )
    return round(10.0 * prod(kept), 1)
