import re
from collections.abc import Sequence

from tree_sitter import Node

from moodloop.quality.syntax import Code, Probe, field, parts_of_type, text

NOT_IMPLEMENTED = re.compile(rb"(?i)not[ _]?(?:yet )?implemented|unimplemented|implement me|\btodo\b")

_COLLABORATOR = re.compile(
    rb"(?:Client|Service|Repository|Repo|Database|DB|Db|Connection|Gateway|Mailer|Sender|Api|API|Redis|SMTP)$"
)
_ASSERTING_NAME = re.compile(
    rb"(?i:assert)|^_*(?:expect|verify|check|ensure|should|must|compare|fail|test)(?![a-z])|(?i:snapshot)|(?:_test|Test)$"
)
_MEANT_ONLY_TO_RUN = re.compile(rb"(?i)(?:not|n't|no|never|without)[ _]?(?:rais|throw|panic|crash)|@ts-expect-error")
_CALLED_NAME = re.compile(rb"(\w+)(?:::<[^()]{0,80}>|!)?\(")
_PRAGMA = re.compile(rb"(?:noqa|nosec|nolint|pragma|pylint|type:|eslint|istanbul|biome|@ts-).*")
_WORDS_IN_A_REASON = 3


def counting(kind: str, *path: str) -> Probe:
    """A probe that counts the children of this kind, at the end of a path of field names."""
    return lambda node, code: len(parts_of_type(field(node, *path), kind))


def is_collaborator(type_name: bytes) -> bool:
    """Whether a type, going by its name, talks to something outside the program."""
    return bool(_COLLABORATOR.search(type_name))


def gives_reason(node: Node, code: Code) -> bool:
    """Whether the comments in `node`, or at the end of its line, say more than "ignore"."""
    comments = [text(prose) for prose in code.inside(node, "prose") if "comment" in prose.type]
    rest_of_line = code.data[node.end_byte : node.end_byte + 200].partition(b"\n")[0]
    remarks = _PRAGMA.sub(b"", b"\n".join([*comments, rest_of_line.partition(b"//")[2]]))
    return sum(bool(word.strip(b"#/*-")) for word in remarks.split()) >= _WORDS_IN_A_REASON


def asserts(test: Node, code: Code, assertion: bytes, vacuous: bytes) -> bool:
    """Whether a test asserts: by itself, through a helper, or by saying that it only looks for a crash.

    `assertion` and `vacuous` are patterns. The second matches the assertions that hold whatever the code does.
    """

    def asserts_itself(function: Node) -> bool:
        body = field(function, "body") or function
        hollow = set(code.search(vacuous, body))
        return any(token not in hollow for token in code.search(assertion, body))

    if asserts_itself(test) or _MEANT_ONLY_TO_RUN.search(text(test)):
        return True
    called = set(_CALLED_NAME.findall(re.sub(vacuous, b"", text(field(test, "body")))))
    helpers = (code.functions_by_name[name] for name in called if name in code.functions_by_name)
    return any(map(_ASSERTING_NAME.search, called)) or any(map(asserts_itself, helpers))


def sole(statements: Sequence[Node]) -> bytes:
    """The text of a body's only statement, or nothing if it has more."""
    return text(statements[0]).rstrip(b";") if len(statements) == 1 else b""
