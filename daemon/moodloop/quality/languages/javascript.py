"""The node names and idioms of JavaScript, TypeScript and TSX."""

import re
from dataclasses import replace

from tree_sitter import Node

from moodloop.quality.languages.shared import NOT_IMPLEMENTED, asserts, gives_reason, is_collaborator, sole
from moodloop.quality.syntax import Code, ProgrammingLanguage, field, name_of, parts, parts_of_type, text

_QUERY = """
[(function_declaration) (generator_function_declaration) (function_expression) (generator_function)
 (arrow_function) (method_definition)] @function
(class_body) @class
[(if_statement) (for_statement) (for_in_statement) (while_statement) (do_statement) (switch_statement)] @nest @branch
(try_statement) @nest
(else_clause (if_statement) @chained)
(ternary_expression) @branch
(catch_clause) @branch @handler
[(arrow_function) (function_expression)] @handler
(if_statement condition: (_) @condition)
(switch_statement) @switch
(throw_statement) @throw
[(import_statement) (export_statement)] @import
(call_expression function: (identifier) @callee arguments: (arguments . (string) @import) (#eq? @callee "require"))
(new_expression) @wiring
[(comment) (template_string)] @prose
"""
_MARKUP = "[(jsx_element) (jsx_self_closing_element)] @prose (jsx_expression (ternary_expression) @routine)"
_TYPES = "[(interface_body) (object_type)] @interface (abstract_class_declaration body: (_) @interface)"

_TEST = re.compile(rb"(?:it|test)(?:\.(?:only|concurrent|serial|each\b.*))*", re.S)
_SUITE = re.compile(rb"(?:describe|suite|context|it|test)\b")
_ASSERTION = rb"\b(?:expect|assert|should\b|satisfies\b|throw\b|(?:get|find)(?:All)?By|waitFor|done\b|t\.\w+[(.])"
_VACUOUS = rb"""(?x)
    \bexpect\( (true|false|\d+) \) \.to(?:Be|Equal|StrictEqual) \( \1 \)
  | \bexpect\(true\)\.toBeTruthy | \bassert(?:\.ok)?\(true[,)]
"""
_MEMBER = r"""(?x)
    (?: private | protected | public | static | readonly | override | get | set ) \ | constructor\(
  | (?:async\ )? (?!if|for|while|switch) \w+ \( [^()]* \) (?: \ \{ | : )
"""
_CLEAN_UP = re.compile(rb"\b(?:close|cancel|abort|destroy|dispose|unlink|rm)\([^()]*\)\s*\.catch$")


def _receiver(function: Node) -> bytes:
    """The callee to which a function is handed as an argument."""
    arguments = function.parent
    return text(field(arguments.parent, "function")) if arguments and arguments.type == "arguments" else b""


def _is_test(function: Node, code: Code) -> bool:
    return function.type != "method_definition" and bool(_SUITE.match(_receiver(function)))


def _asserts_nothing(function: Node, code: Code) -> bool:
    if not _TEST.fullmatch(_receiver(function)):
        return False
    return not asserts(function, code, _ASSERTION, _VACUOUS)


def _is_free(function: Node) -> bool:
    holder = function.parent or function
    is_export = text(field(holder, "left")).startswith((b"exports.", b"module.exports."))
    return function.type.endswith("declaration") or holder.type == "variable_declarator" or is_export


def _methods(body: Node) -> list[Node]:
    members = (field(member, "value") or member for member in parts(body))
    return [member for member in members if member.type in ("method_definition", "arrow_function")]


def _interface_methods(body: Node, code: Code) -> int:
    """How many methods it requires. Fields are left out: they describe data, and nobody has to implement them."""
    return len({name_of(member) for member in parts(body) if member.type.endswith("method_signature")})


def _swallows(handler: Node, code: Code) -> bool:
    body = field(handler, "body")
    if not body or body.type != "statement_block" or parts(body):
        return False
    if handler.type != "catch_clause":
        receiver = _receiver(handler)
        if not receiver.endswith(b".catch") or _CLEAN_UP.search(receiver):
            return False
    return not gives_reason(handler, code)


def _steers_by_exception(handler: Node, code: Code) -> bool:
    """Whether a `throw` only jumps to the `catch` below it, which does nothing with what was thrown."""
    if handler.type != "catch_clause" or code.inside(handler, "throw"):
        return False
    tried, error = field(handler.parent, "body"), text(field(handler, "parameter"))
    if not tried or not any(code.owner(jump) == code.owner(handler) for jump in code.inside(tried, "throw")):
        return False
    return not error or not re.search(rb"\b%s\b(?! instanceof| ===)" % re.escape(error), text(field(handler, "body")))


def _hard_wires(creation: Node, code: Code) -> bool:
    holder = creation.parent if is_collaborator(text(field(creation, "constructor"))) else None
    if not holder or holder.type.endswith("field_definition"):
        return bool(holder)
    constructor = code.owner(creation)
    if name_of(constructor) != b"constructor" or not holder.parent:
        return False
    return text(field(holder, "left")).startswith(b"this.") and holder.parent.parent == field(constructor, "body")


def _refuses_to_override(method: Node, code: Code) -> bool:
    statement = sole(parts(field(method, "body"))) if method.type == "method_definition" else b""
    if not statement.startswith(b"throw") or not NOT_IMPLEMENTED.search(statement) or not method.parent:
        return False
    return bool(parts_of_type(method.parent.parent, "class_heritage"))


def _levels_up(node: Node, code: Code) -> int:
    return text(node if node.type == "string" else field(node, "source")).count(b"../")


def _type_cases(switch: Node, code: Code) -> int:
    """How many cases a switch on a type has. Labels that fall through to the next count as one."""
    if not re.search(rb"typeof|\.(?:type|kind|constructor)\b", text(field(switch, "value"))):
        return 0
    return sum(case.type == "switch_case" and bool(field(case, "body")) for case in parts(field(switch, "body")))


JAVASCRIPT = ProgrammingLanguage(
    name="javascript",
    grammar="tree_sitter_javascript:language",
    query=_QUERY + _MARKUP,
    probes={
        "too_many_parameters": ("function", lambda function, code: len(parts(field(function, "parameters")))),
        "hard_wired_dependency": ("wiring", _hard_wires),
        "deep_relative_import": ("import", _levels_up),
        "exception_flow_control": ("handler", _steers_by_exception),
        "swallowed_error": ("handler", _swallows),
        "long_type_switch": ("switch", _type_cases),
        "not_implemented_override": ("function", _refuses_to_override),
        "test_asserts_nothing": ("function", _asserts_nothing),
    },
    is_test=_is_test,
    is_free=_is_free,
    classes=lambda code: {body: _methods(body) for body in code.all("class")},
    io={
        "file": rb"\bfs\.[\w.]+\(|\b(?:read|write|append)File(?:Sync)?\(",
        "network": rb"\bfetch\(|\b(?:axios|https?)\.(?:get|post|put|patch|delete|request)\(",
        "database": rb"\b(?:db|pool|prisma|knex|connection)\.[\w.]+\(",
        "process": rb"(?<![\w.])(?:exec|execFile|spawn)(?:Sync)?\(|\bchild_process\.\w+\(",
    },
    type_test=rb"typeof ([\w.]+) ===?|(?<![\w.])([\w.]+)(?: instanceof |\.(?:type|kind) ===?)",
    frames=[
        (r"}\s*(?:catch|finally)\b", "try {", ""),
        (r"}\s*else\b", "if (_) {", ""),
        (r"case\b|default:", "switch (_) {", "}"),
        (_MEMBER, "class _ {", "}"),
        (r"""[\w'"-]+: """, "_ = {", "}"),
        (r"\w+\??: ", "interface _ {", "}"),
        (r"(?![}\]).,]|(?:private|protected|public) )", "", ""),
    ],
)
TYPESCRIPT = replace(
    JAVASCRIPT,
    name="typescript",
    grammar="tree_sitter_typescript:language_typescript",
    query=_QUERY + _TYPES,
    probes={**JAVASCRIPT.probes, "wide_interface": ("interface", _interface_methods)},
)
TSX = replace(TYPESCRIPT, grammar="tree_sitter_typescript:language_tsx", query=_QUERY + _TYPES + _MARKUP)
