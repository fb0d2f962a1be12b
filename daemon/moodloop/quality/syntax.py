"""Parsed source, and what a language must say about itself for the checks to read it."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from operator import attrgetter
from typing import AnyStr

import tree_sitter
from tree_sitter import Node

# A language's own way to measure one node for a check. If the check has no limit, anything true is a violation.
Probe = Callable[[Node, "Code"], int]

_start = attrgetter("start_byte")
_INDENT = re.compile(rb"\n[ \t]+")
_MAX_DEPTH = 200


class TooDeepError(Exception):
    """The source is nested far beyond anything that a person writes."""


@dataclass(frozen=True)
class ProgrammingLanguage:
    """What the checks need to know of one language. Its query gives nodes these roles, and any that its probes need:

    function   anything with a body of its own, closures included
    nest       a statement that deepens its body; `chained` marks one, such as `else if`, that does not
    branch     a decision; `routine` marks one that the language forces on everyone
    condition  the test of an `if`
    prose      comments, documentation and markup, which do not make a function long
    """

    name: str
    grammar: str  # "module:function", imported on first use
    query: str
    probes: Mapping[str, tuple[str, Probe]]  # check -> the role that it looks at, and how
    is_test: Callable[[Node, "Code"], bool]
    is_free: Callable[[Node], bool]  # for a function outside any other: it is no method
    classes: Callable[["Code"], Mapping[Node, Sequence[Node]]]  # with their methods
    io: Mapping[str, bytes]  # kind -> a pattern for the calls that do it
    type_test: bytes  # a pattern for a test of a value's type; the group that matches is the value
    frames: Sequence[tuple[str, str, str]]  # a pattern for how a fragment begins; a line to go before it; one after
    indented: bool = False  # whether its blocks are made by indentation

    @cached_property
    def compiled(self) -> tuple[tree_sitter.Parser, tree_sitter.Query]:
        module, _, function = self.grammar.partition(":")
        grammar = tree_sitter.Language(getattr(import_module(module), function)())
        return tree_sitter.Parser(grammar), tree_sitter.Query(grammar, self.query)


class Code:
    """One parsed text. Look-ups go by position and never recurse, since source can nest deeper than Python."""

    def __init__(self, text: str, language: ProgrammingLanguage, in_tests: bool, like: "Code | None" = None) -> None:
        """`like` is another version of the text, whose tree is reused where the two agree."""
        self.text = text
        self.language = language
        self.in_tests = in_tests
        self.data = text.encode(errors="replace")
        # Python's grammar crashes the process at a few hundred levels. Python itself stops at one hundred.
        if language.indented and len(set(_INDENT.findall(self.data))) > _MAX_DEPTH:
            raise TooDeepError
        parser, self._query = language.compiled
        self.tree = parser.parse(self.data, _tree_to_reuse(like, self.data)) if like else parser.parse(self.data)
        self.root = self.tree.root_node

    def all(self, role: str) -> Sequence[Node]:
        return self._roles.get(role, ())

    def inside(self, node: Node, role: str) -> Sequence[Node]:
        nodes = self.all(role)
        return nodes[bisect_left(nodes, node.start_byte, key=_start) : bisect_left(nodes, node.end_byte, key=_start)]

    def owner(self, node: Node) -> Node | None:
        """The innermost function around `node`."""
        functions = self.all("function")
        index = bisect_right(functions, node.start_byte, key=_start)
        function = functions[index - 1] if index else None
        while function and (function.end_byte < node.end_byte or function == node):
            function = self._outer[function]
        return function

    def by_owner(self, role: str, unless: str = "") -> dict[Node, list[Node]]:
        """The nodes of a role, grouped by their function. Those outside any function belong to the root."""
        excused = set(self.all(unless))
        groups = defaultdict(list)
        for node in self.all(role):
            if node not in excused:
                groups[self.owner(node) or self.root].append(node)
        return groups

    def search(self, pattern: bytes, within: Node) -> Iterator[Node]:
        """The tokens at which `pattern` matches, leaving out comments and strings."""
        for match in re.compile(pattern).finditer(self.data, within.start_byte, within.end_byte):
            token = within.descendant_for_byte_range(match.start(), match.start() + 1)
            if token and "comment" not in token.type and "string" not in token.type:
                yield token

    @cached_property
    def free_functions(self) -> list[Node]:
        return [function for function, outer in self._outer.items() if not outer and self.language.is_free(function)]

    @cached_property
    def functions_by_name(self) -> dict[bytes, Node]:
        return {name_of(function): function for function in self._outer}

    @cached_property
    def _roles(self) -> dict[str, list[Node]]:
        captures = tree_sitter.QueryCursor(self._query).captures(self.root)
        return {role: sorted(nodes, key=_start) for role, nodes in captures.items()}

    @cached_property
    def _outer(self) -> dict[Node, Node | None]:
        outer = {}
        for function, around in nested(self.all("function")):
            if len(around) > _MAX_DEPTH:  # finding a node's parent takes as long as the node is deep
                raise TooDeepError
            outer[function] = around[-1] if around else None
        return outer


def _tree_to_reuse(code: Code, data: bytes) -> tree_sitter.Tree:
    def point(within: bytes, offset: int) -> tuple[int, int]:
        return within.count(b"\n", 0, offset), offset - within.rfind(b"\n", 0, offset) - 1

    start, tail = shared_ends(code.data, data)
    old_end, new_end = len(code.data) - tail, len(data) - tail
    tree = code.tree.copy()
    tree.edit(start, old_end, new_end, point(data, start), point(code.data, old_end), point(data, new_end))
    return tree


def shared_ends(before: AnyStr, after: AnyStr) -> tuple[int, int]:
    """The lengths of the head and of the tail that both have. The two never overlap."""
    head = _shared_head(before, after)
    return head, _shared_head(before[head:][::-1], after[head:][::-1])


def _shared_head(one: AnyStr, other: AnyStr) -> int:
    """The length of the common beginning. It is found by halving, which leaves the comparing to C."""
    return bisect_left(range(len(one)), True, key=lambda at: not other.startswith(one[: at + 1]))


def nested(nodes: Sequence[Node]) -> Iterator[tuple[Node, Sequence[Node]]]:
    """Each of the sorted `nodes` with those that enclose it, which are valid until the next step."""
    around: list[Node] = []
    for node in nodes:
        while around and around[-1].end_byte <= node.start_byte:
            around.pop()
        yield node, around
        around.append(node)


def text(node: Node | None) -> bytes:
    return (node and node.text) or b""


def field(node: Node | None, *names: str) -> Node | None:
    """The node at the end of a path of field names."""
    for name in names:
        node = node and node.child_by_field_name(name)
    return node


def name_of(definition: Node | None) -> bytes:
    """Its own name, or that of the variable that holds it."""
    return text(field(definition, "name") or field(definition and definition.parent, "name"))


def parts(node: Node | None) -> list[Node]:
    """A node's named children without its comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def parts_of_type(node: Node | None, kind: str) -> list[Node]:
    return [part for part in parts(node) if part.type == kind]


def first_line(node: Node) -> int:
    return node.start_point[0] + 1


def last_line(node: Node) -> int:
    return node.end_point[0] + 1
