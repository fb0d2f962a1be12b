import re
from collections import defaultdict

from tree_sitter import Node

from moodloop.quality.languages.shared import NOT_IMPLEMENTED, counting, gives_reason, is_collaborator, sole
from moodloop.quality.syntax import Code, ProgrammingLanguage, field, name_of, parts, text

_QUERY = """
[(function_declaration) (method_declaration) (func_literal)] @function
(method_declaration) @method
[(if_statement) (for_statement) (expression_switch_statement) (type_switch_statement) (select_statement)] @nest @branch
(if_statement alternative: (if_statement) @chained)
((if_statement condition: (_) @condition) @routine @handler (#match? @condition "[eE]rr != nil$"))
(if_statement initializer: (_) @condition)
(type_switch_statement) @switch
(interface_type) @interface
(keyed_element) @wiring
[(assignment_statement) (short_var_declaration)] @handler
[(comment) (raw_string_literal)] @prose
"""

# Without types, a blank can be known to stand for an error only where the function is known.
_FALLIBLE = rb"""
    (?: os\.(?:Open|Create|ReadFile|WriteFile|Mkdir|Rename) | (?:io|ioutil)\.(?:Read|WriteFile)
      | (?:json|yaml|xml)\.Unmarshal | http\.(?:Get|Post) | (?:db|tx)\.(?:Exec|Query|Commit) | sql\.Open
      | strconv\.(?:Atoi|Parse) ) \w* \(
"""
_DISCARD = re.compile(rb"(?x) _\ =\ err$ | (?:\w+,\ )? _\ :?=\ " + _FALLIBLE)
_USE_OF_HANDLE = rb"""(?x)
    \bpanic\( | \.Run\( [^,]+ ,\ (?!func)
  | \b%(t)s\b (?! \.(?:Log|Parallel|Helper|Run) | \ \*testing | (?<=True\(%(t)s),\ true\) )
"""


def _statements(block: Node | None) -> list[Node]:
    return [statement for listing in parts(block) for statement in parts(listing)]


def _is_test(function: Node, code: Code) -> bool:
    return b"*testing." in text(field(function, "parameters"))


def _asserts_nothing(function: Node, code: Code) -> bool:
    """Whether a test neither panics nor uses its `t`, the only ways to fail on purpose. Handing `t` on counts."""
    handle = re.fullmatch(rb"\((\w+) \*testing\.T\)", text(field(function, "parameters")))
    if not handle or not name_of(function).startswith(b"Test"):
        return False
    body = field(function, "body") or function
    return not any(code.search(_USE_OF_HANDLE % {b"t": handle[1]}, body))


def _parameters(function: Node, code: Code) -> int:
    return sum(len(group.children_by_field_name("name")) or 1 for group in parts(field(function, "parameters")))


def _types(code: Code) -> dict[Node, list[Node]]:
    """The methods of each type. They lie loose in the file, so the first stands for the type."""
    methods = defaultdict(list)
    for method in code.all("method"):
        receiver = re.search(rb"(\w+)(?:\[.*\])?\)", text(field(method, "receiver")))
        methods[receiver and receiver[1]].append(method)
    return {group[0]: group for group in methods.values()}


def _swallows(statement: Node, code: Code) -> bool:
    if statement.type == "if_statement":
        handling = _statements(field(statement, "consequence"))
        claims_success = sole(handling) == b"return nil" and text(field(code.owner(statement), "result")) == b"error"
        silent = (claims_success or not handling) and not field(statement, "alternative")
    else:
        silent = not code.in_tests and bool(_DISCARD.match(code.data, statement.start_byte, statement.end_byte))
    return silent and not gives_reason(statement, code)


def _hard_wires(element: Node, code: Code) -> bool:
    made = re.match(rb"\w+:\s*(?:(?:\w+\.)?New(\w+)\(|&([\w.]+)\{)", text(element))
    return bool(made and is_collaborator(made[1] or made[2]) and name_of(code.owner(element)).startswith(b"New"))


def _refuses_to_override(method: Node, code: Code) -> bool:
    statement = sole(_statements(field(method, "body")))
    return statement.startswith((b"panic(", b"return")) and bool(NOT_IMPLEMENTED.search(statement.partition(b'"')[2]))


GO = ProgrammingLanguage(
    name="go",
    grammar="tree_sitter_go:language",
    query=_QUERY,
    probes={
        "too_many_parameters": ("function", _parameters),
        "wide_interface": ("interface", counting("method_elem")),
        "hard_wired_dependency": ("wiring", _hard_wires),
        "swallowed_error": ("handler", _swallows),
        "long_type_switch": ("switch", counting("type_case")),
        "not_implemented_override": ("method", _refuses_to_override),
        "test_asserts_nothing": ("function", _asserts_nothing),
    },
    is_test=_is_test,
    is_free=lambda function: function.type == "function_declaration",
    classes=_types,
    io={
        "file": rb"\b(?:os|ioutil)\.(?:Open|OpenFile|Create|ReadFile|WriteFile)\(",
        "network": rb"\bhttp\.(?:Get|Post|NewRequest)\w*\(|\bnet\.(?:Dial|Listen)\w*\(",
        "database": rb"\bsql\.Open\(|\b(?:db|tx)\.(?:Query|Exec)\w*\(",
        "process": rb"\bexec\.Command\w*\(",
    },
    type_test=rb"= ([\w.]+)\.\(",
    frames=[
        (r"\w+: ", "var _ = _{", "}"),
        (r"case\b|default:", "func _() { switch {", "}}"),
        (r"(?!(?:func|type|package|import)\b)", "func _() {", "}"),
        ("", "", ""),
        (r"\w", "type _ struct {", "}"),
    ],
)
