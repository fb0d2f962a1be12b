"""The measures that need only the roles of nodes, and so serve every language."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from tree_sitter import Node

from moodloop.quality.syntax import Code, first_line, last_line, nested, text

# Each function is given the limit, so that it can pass over what plainly keeps to it.
Sizes = Iterator[tuple[Node, int]]

_FILLED_LINE = re.compile(rb"(?m)^[ \t]*[^\s)\]},;]")  # a line of closing brackets is layout


def functions_in_file(code: Code, limit: int) -> Sizes:
    if len(code.all("function")) > limit:
        functions = [function for function in code.free_functions if not code.language.is_test(function, code)]
        if len(functions) > limit:
            yield functions[limit], len(functions)


def function_lines(code: Code, limit: int) -> Sizes:
    """A long closure makes the functions around it long too, so only the outermost is reported."""
    reported_to = 0
    for function in code.all("function"):
        if function.start_byte < reported_to or last_line(function) - first_line(function) < limit:
            continue
        reported_to = function.end_byte
        if not code.language.is_test(function, code):
            yield function, _lines_of_code(function, code)


def nesting(code: Code, limit: int) -> Sizes:
    if len(code.all("nest")) > limit:
        for statements in code.by_owner("nest", unless="chained").values():
            depths = [(statement, len(around) + 1) for statement, around in nested(statements)]
            yield max(depths, key=lambda pair: pair[1])


def branches(code: Code, limit: int) -> Sizes:
    if len(code.all("branch")) > limit:
        for function, decisions in code.by_owner("branch", unless="routine").items():
            if function != code.root:
                yield function, len(decisions)


def class_methods(code: Code, limit: int) -> Sizes:
    if len(code.all("function")) > limit:
        for cls, methods in code.language.classes(code).items():
            yield cls, sum(not code.language.is_test(method, code) for method in methods)


def io_kinds(code: Code, limit: int) -> Sizes:
    kinds: dict[Node, set[str]] = defaultdict(set)
    for index, (kind, pattern) in enumerate(code.language.io.items()):
        if max(map(len, kinds.values()), default=0) + len(code.language.io) - index <= limit:
            return  # too few kinds are left for any function to pass the limit
        for call in code.search(pattern, code.root):
            if function := code.owner(call):
                kinds[function].add(kind)
    yield from ((function, len(found)) for function, found in kinds.items())


def type_tests(code: Code, limit: int) -> Sizes:
    """A type switch written as `if` statements: the tests that one function makes of one value's type."""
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
