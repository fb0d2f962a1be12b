import re

from tree_sitter import Node

from moodloop.quality.languages.shared import asserts, gives_reason, is_collaborator, sole
from moodloop.quality.syntax import Code, ProgrammingLanguage, field, name_of, parts, parts_of_type, text

_QUERY = """
(function_definition) @function
(class_definition) @class
[(if_statement) (for_statement) (while_statement) (match_statement)] @nest @branch
(try_statement) @nest
[(elif_clause) (conditional_expression)] @branch
(except_clause) @branch @handler @except
(if_statement condition: (_) @condition)
(elif_clause condition: (_) @condition)
(match_statement) @switch
(with_item) @handler
(raise_statement) @raise
(import_prefix) @import
(assignment left: (attribute) right: (call)) @wiring
(comment) @prose
(expression_statement (string) @prose)
"""

_BROAD = {b"Exception", b"BaseException"}
_FAILED_LOOKUPS = {b"KeyError", b"IndexError", b"AttributeError", b"LookupError"}
# These report an ordinary state of affairs, and Python has no other way to learn of it.
_NOT_FAULTS = {
    *(b"ImportError", b"ModuleNotFoundError", b"StopIteration", b"StopAsyncIteration", b"GeneratorExit"),
    *(b"KeyboardInterrupt", b"SystemExit", b"CancelledError", b"Empty", b"Full", b"BlockingIOError"),
    *(b"FileNotFoundError", b"FileExistsError", b"ProcessLookupError", b"InterruptedError"),
}
_SUPPRESSES_ALL = re.compile(rb"(?:contextlib\.)?suppress\((?:Base)?Exception\)")
_ABSTRACT = re.compile(rb"Base|Abstract|Mixin|Interface|ABC|Protocol|Generic|metaclass|\bobject\b")
_DOCSTRING = re.compile(rb"r?[\"']")
_ASSERTION = rb"\b(?:assert|raise\b|raises\b|warns\b|deprecated_call\b)"
_VACUOUS = rb"""(?mx)
    \bassert \s* \(? (?: True | 1 | not\ False | (\w+)\ ==\ \1 ) \)? [ ]* (?: [,\#] | $ )
  | \bassert (?: True\(True | False\(False | Equal\((\w+),\ ?\2 ) [,)]
"""


def _definition(statement: Node) -> Node:
    return field(statement, "definition") or statement


def _statement(definition: Node) -> Node:
    parent = definition.parent
    return parent if parent and parent.type == "decorated_definition" else definition


def _decorators(definition: Node) -> bytes:
    return b" ".join(map(text, parts_of_type(_statement(definition), "decorator")))


def _class_of(function: Node) -> Node | None:
    block = _statement(function).parent
    owner = block and block.parent
    return owner if owner and owner.type == "class_definition" else None


def _methods(cls: Node) -> list[Node]:
    members = map(_definition, parts(field(cls, "body")))
    return list({name_of(member): member for member in members if member.type == "function_definition"}.values())


def _body(block: Node | None) -> list[Node]:
    """Its statements, without a docstring."""
    statements = parts(block)
    return statements[1:] if statements and _DOCSTRING.match(text(statements[0])) else statements


def _is_test(function: Node, code: Code) -> bool:
    if not re.match(rb"test(?:$|[_A-Z\d])", name_of(function)) or code.owner(function):
        return False
    if cls := _class_of(function):
        return b"Test" in name_of(cls) + text(field(cls, "superclasses")) and b"fixture" not in _decorators(function)
    if code.in_tests:
        return b"fixture" not in _decorators(function)
    return not parts(field(function, "parameters")) and not _decorators(function) and b"return " not in text(function)


def _asserts_nothing(function: Node, code: Code) -> bool:
    if not _is_test(function, code) or re.search(rb"skip\b|xfail|abstract", _decorators(function)):
        return False
    return not asserts(function, code, _ASSERTION, _VACUOUS)


def _parameters(function: Node, code: Code) -> int:
    """How many can be passed by position. Keyword-only ones are named at the call, so they muddle nobody."""
    count = 0
    for parameter in parts(field(function, "parameters")):
        if text(parameter).startswith(b"*"):
            break
        count += text(parameter) not in (b"self", b"cls", b"/")
    return count


def _interface_methods(cls: Node, code: Code) -> int:
    if re.search(rb"(?:[( ]|typing\.)Protocol\b", text(field(cls, "superclasses"))):
        return len(_methods(cls))
    return sum(b"abstractmethod" in _decorators(method) for method in _methods(cls))


def _caught(handler: Node) -> set[bytes]:
    clause = b" ".join(text(part) for part in parts(handler)[:-1]).partition(b" as ")[0]
    return set(re.findall(rb"(\w+)\b(?!\.)", clause)) or _BROAD


def _handling(handler: Node) -> bytes:
    return sole(_body(parts(handler)[-1])) if parts(handler) else b""


def _swallows(handler: Node, code: Code) -> bool:
    if handler.type == "with_item":
        return bool(_SUPPRESSES_ALL.match(text(handler)))
    caught, handling = _caught(handler), _handling(handler)
    if caught & _BROAD:
        return handling in (b"pass", b"...") or (
            handling in (b"continue", b"return", b"return None") and not gives_reason(handler, code)
        )
    if handling not in (b"pass", b"...") or caught <= _NOT_FAULTS:
        return False
    if caught <= _FAILED_LOOKUPS and b"(" not in text(field(handler.parent, "body")):
        return False  # with no call in the `try`, only the lookup itself can have failed
    has_else = parts_of_type(handler.parent, "else_clause")  # then the `try` is a question
    return not has_else and not gives_reason(handler, code)


def _steers_by_exception(handler: Node, code: Code) -> bool:
    """Whether a `raise` only jumps to the handler below it, or a loop ends by running off its list."""
    caught, body = _caught(handler), field(handler.parent, "body")
    if not body or code.inside(handler, "raise") or b" as " in text(handler).partition(b":")[0]:
        return False
    ends_loop = _handling(handler) == b"break" or text(body).startswith(b"while True")
    if caught == {b"IndexError"} and ends_loop:
        return True
    raised = [re.match(rb"raise\s+(?:\w+\.)*(\w+)", text(jump)) for jump in code.inside(body, "raise")]
    return any(name and name[1] in caught for name in raised)


def _hard_wires(assignment: Node, code: Code) -> bool:
    constructor = code.owner(assignment)
    if name_of(constructor) != b"__init__" or assignment.parent is None:
        return False
    callee = text(field(assignment, "right", "function"))
    always = assignment.parent.parent == field(constructor, "body")  # under an `if`, it is only a default
    return always and (
        is_collaborator(callee)
        or callee.endswith((b".connect", b"create_engine", b"boto3.client", b"requests.Session"))
    )


def _refuses_to_override(function: Node, code: Code) -> bool:
    body = field(function, "body")
    if not code.inside(function, "raise") or not sole(_body(body)).startswith(b"raise NotImplemented"):
        return False
    cls = _class_of(function)
    if not cls or b"abstract" in _decorators(function) or re.search(rb"(?i)subclass|overrid", text(body)):
        return False
    if b"override" in _decorators(function):
        return True
    bases = [text(base) for base in parts(field(cls, "superclasses"))]
    neighbours = {name_of(other): other for other in code.all("class")}
    inherited = {text(base) for other in neighbours.values() for base in parts(field(other, "superclasses"))}
    if name_of(cls) in inherited or _ABSTRACT.search(name_of(cls)):
        return False  # it declares the method for its own subclasses
    return any(
        name_of(function) in map(name_of, _methods(neighbours[base]))
        if base in neighbours
        else not _ABSTRACT.search(base)
        for base in bases
    )


def _type_cases(match: Node, code: Code) -> int:
    return sum(bool(re.match(rb"case\s+[\w.]+\(", text(case))) for case in parts(field(match, "body")))


PYTHON = ProgrammingLanguage(
    name="python",
    grammar="tree_sitter_python:language",
    query=_QUERY,
    probes={
        "too_many_parameters": ("function", _parameters),
        "wide_interface": ("class", _interface_methods),
        "hard_wired_dependency": ("wiring", _hard_wires),
        "deep_relative_import": ("import", lambda dots, code: text(dots).count(b".") - 1),
        "exception_flow_control": ("except", _steers_by_exception),
        "swallowed_error": ("handler", _swallows),
        "long_type_switch": ("switch", _type_cases),
        "not_implemented_override": ("function", _refuses_to_override),
        "test_asserts_nothing": ("function", _asserts_nothing),
    },
    is_test=_is_test,
    is_free=lambda function: not _class_of(function) and b"overload" not in _decorators(function),
    classes=lambda code: {cls: _methods(cls) for cls in code.all("class")},
    io={
        "file": rb"(?<![\w.])open\(|\.(?:read|write)_(?:text|bytes)\(|\bshutil\.\w+\(",
        "network": rb"\b(?:requests|httpx|aiohttp|smtplib|socket)\.\w+\(|\burlopen\(",
        "database": rb"\b(?:sqlite3|psycopg2?|pymysql|asyncpg)\.connect\(|\b(?:cursor|cur|conn|db)\.execute\w*\(",
        "process": rb"\bsubprocess\.\w+\(|\bos\.(?:system|popen)\(",
    },
    type_test=rb"isinstance\(([\w.]+),|type\(([\w.]+)\) (?:is|==)",
    frames=[(r"except\b|finally:", "try: pass", ""), (r"elif\b|else:", "if _: pass", ""), ("", "", "")],
    indented=True,
)
