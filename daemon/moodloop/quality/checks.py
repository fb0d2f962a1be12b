"""The checks, and how their violations become a score.

A check is a line in `CHECKS`. It is measured by a function here, which serves every language, or by each language's
own probe, or by both. The rule that is proposed for it is worded in proposals/quality/rules.toml.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import prod, sqrt

from tree_sitter import Node

from moodloop.quality.syntax import Code, first_line, last_line, nested, text
from moodloop.store.config import QualitySettings

# What a measure yields: nodes, each with its size. It is given the limit, so that it can skip what plainly keeps to it.
Sizes = Iterator[tuple[Node, int]]

_WORST_EXCESS = 4  # a function of ten times the limit weighs no more than one of four times
_FILLED_LINE = re.compile(rb"(?m)^[ \t]*[^\s)\]},;]")  # a line of closing brackets is layout


@dataclass(frozen=True)
class QualityCheck:
    label: str
    cost: float  # the share of the score that one violation takes
    setting: str = ""  # the field of QualitySettings with its limit; a check without one looks for a fault
    unit: str = ""
    measure: Callable[[Code, int], Sizes] | None = None  # used beside the language's own probe
    in_tests: bool = True  # False where tests have good reason to do it

    def limit(self, settings: QualitySettings) -> int:
        return getattr(settings, self.setting) if self.setting else 0


def _functions_in_file(code: Code, limit: int) -> Sizes:
    if len(code.all("function")) > limit:
        functions = [function for function in code.free_functions if not code.language.is_test(function, code)]
        if len(functions) > limit:
            yield functions[limit], len(functions)


def _function_lines(code: Code, limit: int) -> Sizes:
    """The lines of each outermost long function. A long closure makes those around it long too."""
    reported_to = 0
    for function in code.all("function"):
        if function.start_byte < reported_to or last_line(function) - first_line(function) < limit:
            continue
        reported_to = function.end_byte
        if not code.language.is_test(function, code):
            yield function, _lines_of_code(function, code)


def _nesting(code: Code, limit: int) -> Sizes:
    if len(code.all("nest")) > limit:
        for statements in code.by_owner("nest", unless="chained").values():
            depths = [(statement, len(around) + 1) for statement, around in nested(statements)]
            yield max(depths, key=lambda pair: pair[1])


def _branches(code: Code, limit: int) -> Sizes:
    if len(code.all("branch")) > limit:
        for function, decisions in code.by_owner("branch", unless="routine").items():
            if function != code.root:
                yield function, len(decisions)


def _class_methods(code: Code, limit: int) -> Sizes:
    if len(code.all("function")) > limit:
        for cls, methods in code.language.classes(code).items():
            yield cls, sum(not code.language.is_test(method, code) for method in methods)


def _io_kinds(code: Code, limit: int) -> Sizes:
    kinds: dict[Node, set[str]] = defaultdict(set)
    for index, (kind, pattern) in enumerate(code.language.io.items()):
        if max(map(len, kinds.values()), default=0) + len(code.language.io) - index <= limit:
            return  # too few kinds are left for any function to pass the limit
        for call in code.search(pattern, code.root):
            if function := code.owner(call):
                kinds[function].add(kind)
    yield from ((function, len(found)) for function, found in kinds.items())


def _type_tests(code: Code, limit: int) -> Sizes:
    """How many `if` statements of one function test one value's type."""
    if len(code.all("condition")) <= limit:
        return
    for conditions in code.by_owner("condition").values():
        first: dict[bytes, Node] = {}
        tests: Counter[bytes] = Counter()
        for condition in conditions if len(conditions) > limit else ():
            if test := re.search(code.language.type_test, text(condition)):
                value = b"".join(test.groups(b""))
                first.setdefault(value, condition)
                tests[value] += 1
        yield from ((first[value], count) for value, count in tests.items())


def _lines_of_code(function: Node, code: Code) -> int:
    kept, position = [], function.start_byte
    for prose in code.inside(function, "prose"):
        kept.append(code.data[position : prose.start_byte])
        position = max(position, prose.end_byte)
    kept.append(code.data[position : function.end_byte])
    return len(_FILLED_LINE.findall(b"".join(kept)))


CHECKS = {
    "too_many_functions": QualityCheck(
        "too many functions in a file", 0.06, "max_functions", "functions", _functions_in_file
    ),
    "long_function": QualityCheck("over-long function", 0.07, "max_function_lines", "lines", _function_lines),
    "deep_nesting": QualityCheck("deep nesting", 0.07, "max_nesting", "levels", _nesting),
    "high_branching": QualityCheck("high branching", 0.07, "max_branches", "branches", _branches),
    "too_many_parameters": QualityCheck("too many parameters", 0.05, "max_parameters", "parameters"),
    "wide_interface": QualityCheck("wide interface", 0.06, "max_interface_methods", "methods"),
    "oversized_class": QualityCheck("oversized class", 0.06, "max_class_methods", "methods", _class_methods),
    "mixed_io": QualityCheck("mixed kinds of I/O", 0.07, "max_io_kinds", "kinds", _io_kinds, in_tests=False),
    "hard_wired_dependency": QualityCheck("hard-wired dependency", 0.05, in_tests=False),
    "deep_relative_import": QualityCheck("deep relative import", 0.03, "max_import_depth", "levels up"),
    "exception_flow_control": QualityCheck("exception as flow control", 0.06, in_tests=False),
    "swallowed_error": QualityCheck("swallowed error", 0.13),
    "long_type_switch": QualityCheck("long type switch", 0.05, "max_type_cases", "cases", _type_tests),
    "not_implemented_override": QualityCheck('override that only throws "not implemented"', 0.08, in_tests=False),
    "test_asserts_nothing": QualityCheck("test that asserts nothing", 0.2),
}


@dataclass(frozen=True)
class SizedViolation:
    """A violation with its size and limit, which the stored `Violation` leaves out."""

    check: str
    line: int
    size: int
    limit: int  # 0 for a fault

    def __str__(self) -> str:
        check = CHECKS[self.check]
        return f"{check.label}: {self.size} {check.unit}, limit {self.limit}" if self.limit else check.label


def find_violations(code: Code, settings: QualitySettings) -> list[SizedViolation]:
    found = []
    for name, check in CHECKS.items():
        if code.in_tests and not check.in_tests:
            continue
        limit = check.limit(settings)
        sizes = list(check.measure(code, limit)) if check.measure else []
        if name in code.language.probes:
            role, probe = code.language.probes[name]
            sizes += [(node, probe(node, code)) for node in code.all(role)]
        found += [SizedViolation(name, first_line(node), int(size), limit) for node, size in sizes if size > limit]
    return sorted(found, key=lambda violation: violation.line)


def score(violations: Sequence[SizedViolation]) -> float:
    """The score, from 10 down. A fault takes its full share; sizes, which any large file gathers, less each time."""
    weights: dict[str, float] = defaultdict(float)
    for violation in violations:
        weights[violation.check] += min(violation.size / violation.limit, _WORST_EXCESS) if violation.limit else 1
    kept = (
        (1 - CHECKS[name].cost) ** (sqrt(weight) if CHECKS[name].setting else weight)
        for name, weight in weights.items()
    )
    return round(10.0 * prod(kept), 1)
