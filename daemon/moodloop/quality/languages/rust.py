import re

from tree_sitter import Node

from moodloop.quality.languages.shared import asserts, counting, gives_reason, is_collaborator, sole
from moodloop.quality.syntax import Code, ProgrammingLanguage, field, name_of, parts, parts_of_type, text

_QUERY = """
[(function_item) (closure_expression)] @function
(impl_item) @class
(trait_item) @interface
[(if_expression) (for_expression) (while_expression) (loop_expression) (match_expression)] @nest @branch
(else_clause (if_expression) @chained)
(if_expression condition: (_) @condition)
[(match_arm) (if_expression) (expression_statement) (let_declaration)] @handler
(use_declaration) @import
(field_initializer) @wiring
[(line_comment) (block_comment) (raw_string_literal)] @prose
"""

_ASSERTION = rb"assert|\b(?:panic|unreachable)!|\b(?:unwrap|expect)(?:_err)?\(|\?[;.)]|\bis_\w+::<"
_VACUOUS = rb"\bassert!\(true[,)]|\bassert_eq!\((\w+), \1\)"
_DISCARDED_WRITE = re.compile(rb"let _ = (?:std::)?fs::(?:write|copy|rename|create_dir)|let _ = [\w.]+\.write_all\(")
_IGNORED_ERROR = re.compile(rb"(?:if let )?Err\(_\w*\)")


def _attributes(item: Node) -> bytes:
    found = []
    sibling = item.prev_named_sibling
    while sibling and (sibling.is_extra or sibling.type == "attribute_item"):
        found.append(b"" if sibling.is_extra else text(sibling))
        sibling = sibling.prev_named_sibling
    return b"".join(found)


def _container(function: Node) -> Node | None:
    return function.parent and function.parent.parent


def _is_test(function: Node, code: Code) -> bool:
    return b"test" in code.data and bool(re.search(rb"#\[(?:\w+::)*test\b", _attributes(function)))


def _asserts_nothing(function: Node, code: Code) -> bool:
    if not _is_test(function, code) or b"should_panic" in _attributes(function) or field(function, "return_type"):
        return False
    return not asserts(function, code, _ASSERTION, _VACUOUS)


def _is_free(function: Node) -> bool:
    container = _container(function)
    return function.type == "function_item" and (not container or container.type == "mod_item")


def _own_methods(code: Code) -> dict[Node, list[Node]]:
    """The methods of each `impl` block, unless it implements a trait, which then decides its size."""
    blocks = (block for block in code.all("class") if not field(block, "trait"))
    return {block: parts_of_type(field(block, "body"), "function_item") for block in blocks}


def _swallows(node: Node, code: Code) -> bool:
    if node.type == "expression_statement":
        silent = code.data.endswith(b".ok();", 0, node.end_byte) and parts(node)[0].type == "call_expression"
    elif node.type == "let_declaration":
        silent = not code.in_tests and bool(_DISCARDED_WRITE.match(code.data, node.start_byte))
    elif _IGNORED_ERROR.match(code.data, node.start_byte) and not field(node, "alternative"):
        body = field(node, "value") or field(node, "consequence")
        guarded = field(node, "pattern", "condition")
        silent = bool(body and body.type in ("block", "unit_expression") and not parts(body) and not guarded)
    else:
        silent = False
    return silent and not gives_reason(node, code)


def _hard_wires(initializer: Node, code: Code) -> bool:
    made = re.match(rb"(?:\w+::)*(\w+)::(?:new|connect|open|default)\(", text(field(initializer, "value")))
    return bool(made and is_collaborator(made[1]) and name_of(code.owner(initializer)) == b"new")


def _refuses_to_override(function: Node, code: Code) -> bool:
    statement = sole(parts(field(function, "body")))
    refuses = re.match(rb'(?i)todo!|unimplemented!|panic!\("not (?:yet )?implemented', statement)
    return bool(refuses and field(_container(function), "trait"))


RUST = ProgrammingLanguage(
    name="rust",
    grammar="tree_sitter_rust:language",
    query=_QUERY,
    probes={
        "too_many_parameters": ("function", counting("parameter", "parameters")),
        "wide_interface": ("interface", counting("function_signature_item", "body")),
        "hard_wired_dependency": ("wiring", _hard_wires),
        "deep_relative_import": ("import", lambda use, code: text(use).partition(b"{")[0].count(b"super::")),
        "swallowed_error": ("handler", _swallows),
        "not_implemented_override": ("function", _refuses_to_override),
        "test_asserts_nothing": ("function", _asserts_nothing),
    },
    is_test=_is_test,
    is_free=_is_free,
    classes=_own_methods,
    io={
        "file": rb"\b(?:fs|File)::\w+\(",
        "network": rb"\b(?:reqwest|ureq|TcpStream|TcpListener|UdpSocket)::[\w:]+\(",
        "database": rb"\b(?:sqlx|diesel|rusqlite)::[\w:]+!?\(|\b(?:conn|db)\.(?:execute|query)\w*\(",
        "process": rb"\bCommand::new\(",
    },
    type_test=rb"(?<![\w.])([\w.]+)\.(?:is|downcast\w*)::<",
    frames=[
        (r"(?:pub )?\w+: ", "struct S {", "}"),
        (r".* => ", "fn _f() { match x {", "}}"),
        ("", "", ""),
        ("", "fn _f() {", "}"),
    ],
)
