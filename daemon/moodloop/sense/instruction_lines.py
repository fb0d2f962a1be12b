"""The instructions that an agent already gets from files such as CLAUDE.md and AGENTS.md."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from moodloop.sense.instruction_files import InstructionFile, instruction_files
from moodloop.sense.instructions.orders import is_order
from moodloop.sense.instructions.sentences import Sentence
from moodloop.store.patterns import PatternKind
from moodloop.store.records import signal_id
from moodloop.text.formatting import tokens
from moodloop.text.markdown_blocks import blocks, without_bold
from moodloop.text.redact import redact

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

_FORBIDDING = re.compile(r"\W*(?:never|don'?ts?|do not)(?: do)?\W*", re.I)  # a heading that negates its list
# A line that its list completes: "Never commit:", "Use pnpm, not:".
_COMPLETED = re.compile(r"(?:(?:never|don'?t|do not|avoid)(?: \w+)?|.*\b(?:not|never|instead of)(?: use)?):", re.I)
_LEAD_IN = re.compile(r"(?:[:\uff1a][*_]*|\A\*\*[^*]*[^*.!]\*\*)\Z")  # a colon, or bold words in place of a heading
_CHECKBOX = re.compile(r"\A\[.\] ")
_LISTS = ("bullet_list", "ordered_list")

_blocks = lru_cache(4)(blocks)  # a file's title and lines are asked for one after the other


class InstructionLine(NamedTuple):
    """A paragraph, list item, table row or order in a heading, with any code block that it introduces."""

    file: str
    number: int
    text: str  # redacted and unwrapped, without the code block
    pattern: str  # stands for it in a pattern's links, until its words change
    last: int  # the number of its last line
    context: tuple[str, ...]  # the headings and tags around it, then any lead-in and parent list items
    tokens: int
    source: InstructionFile
    has_children: bool  # a lead-in, heading or parent item, or one that a code block belongs to
    code: str = ""
    is_code: bool = False  # a code block that no line introduces
    is_nested: bool = False  # under a lead-in, a parent item or a table's header

    @property
    def hosts(self) -> frozenset[str]:
        """Those that load its file, and read as far as this."""
        return self.source.hosts - {host for host, last in self.source.cuts if last < self.number}


def read_instruction_lines(scope: str) -> list[InstructionLine]:
    return [line for file in instruction_files(scope) for line in lines_of(file) if not line.is_code]


def lines_of(file: InstructionFile) -> list[InstructionLine]:
    if not file.text:
        return []
    reader = _Reader(file)
    reader.read(_blocks(reader.text))
    return reader.lines


@lru_cache(maxsize=8)
def title_of(file: InstructionFile) -> str:
    """Its first heading, if that alone is of the first level."""
    headings = [node for node in _blocks(redact(file.text)).children if node.type == "heading"]
    tops = [node for node in headings if node.tag == "h1"]
    return _words(tops[0]) if tops and tops == headings[:1] else ""


class _Reader:
    def __init__(self, file: InstructionFile) -> None:
        self.file, self.text = file, redact(file.text)
        self.raw, self.rows = file.text.split("\n"), self.text.split("\n")
        self.lines: list[InstructionLine] = []
        self.headings: dict[str, str] = {}  # by level, "h1" to "h6"
        self.tags: list[str] = []
        self.closed = set(re.findall(r"</([\w-]+)>", self.text))  # a tag such as <br> holds nothing

    def read(self, parent: "SyntaxTreeNode", above: tuple[str, ...] = (), prefix: str = "") -> None:
        """Adds the lines inside a block. `prefix` is what a heading or a lead-in puts before the first of them."""
        lead: tuple[str, ...] = ()  # the line that introduces the next block
        for_items = ""  # the prefix for the items of the next list
        owner = False  # whether the last line takes a code block that comes next
        for node in parent.children:
            if node.type == "markup":
                self._markup(node, above + lead)
                owner = False
            elif self._is_code(node):
                self._code(node, above + lead, owner)
                lead, for_items = (), ""
            elif node.type == "heading" and not _is_underlined_text(node):
                prefix = for_items = self._heading(node)
                lead, owner = (), False
            elif node.type in ("paragraph", "heading"):
                text, is_item = _words(node), parent.type == "list_item"
                is_lead_in = bool(_LEAD_IN.search(node.children[0].content))
                has_children = is_lead_in or (is_item and node is parent.children[0] and len(parent.children) > 1)
                self._add(node, _with_prefix(prefix, text), above + lead, has_children)
                prefix, for_items = "", f"{text[:-1]} " if _COMPLETED.fullmatch(text) else prefix * (not is_item)
                if is_item and node is parent.children[0]:
                    above = (*above, text)
                else:
                    lead = (text,) * is_lead_in
                owner = is_lead_in or is_item
            else:
                self._container(node, above + lead, for_items)
                prefix, lead, owner = "", (), False

    def _container(self, node: "SyntaxTreeNode", above: tuple[str, ...], prefix: str) -> None:
        if node.type in _LISTS:
            for item in node.children:
                self.read(item, above, prefix)
        elif node.type == "table":
            (_, header), *rows = self._table_rows(node)
            for row, text in rows:
                self._add(row, text, (*above, header))
        else:
            self.read(node, above)

    def _table_rows(self, table: "SyntaxTreeNode") -> Iterator[tuple["SyntaxTreeNode", str]]:
        for row in (row for part in table.children for row in part.children):
            yield row, without_bold(self.rows[_span(row)[0]].lstrip("> \t").removeprefix("|").strip())

    def _heading(self, node: "SyntaxTreeNode") -> str:
        """Returns the prefix for what is listed under it."""
        text = _words(node)
        self.headings = {level: words for level, words in self.headings.items() if level < node.tag}
        is_forbidding = bool(_FORBIDDING.fullmatch(text))
        if not is_forbidding and is_order(Sentence(text)):
            self._add(node, text, (), has_children=True)
        self.headings[node.tag] = text
        return "Do not " * is_forbidding

    def _markup(self, node: "SyntaxTreeNode", above: tuple[str, ...]) -> None:
        """Keeps track of the open tags, which may limit what is inside them. An import is a line if it is dead."""
        markup = node.content
        if markup.startswith("@"):
            if not os.path.lexists(self.file.path.parent / os.path.expanduser(markup[1:].partition("#")[0])):
                self._add(node, markup, above)
        elif markup.startswith("</"):
            self.tags = [tag for tag in self.tags if tag[1:-1].partition(" ")[0] != markup[2:-1]]
        elif markup[1].isalpha() and markup[1:-1].partition(" ")[0] in self.closed:
            self.tags = [*self.tags[-9:], markup]

    def _is_code(self, node: "SyntaxTreeNode") -> bool:
        is_plain = node.type == "paragraph" and node.level == 0 and not self.tags
        return node.type == "fence" or (is_plain and self.rows[_span(node)[0]].startswith(("    ", "\t")))

    def _code(self, node: "SyntaxTreeNode", above: tuple[str, ...], is_owned: bool) -> None:
        code = node.content if node.type == "fence" else node.children[0].content + "\n"
        if is_owned:
            line, (start, end) = self.lines[-1], _span(node)
            size = line.tokens + self._tokens(start, end)
            self.lines[-1] = line._replace(last=end, tokens=size, has_children=True, code=line.code + code)
        else:
            self._add(node, " ".join(["Code:", *code.split()]), above)
            self.lines[-1] = self.lines[-1]._replace(code=code, is_code=True)

    def _add(self, node: "SyntaxTreeNode", text: str, above: tuple[str, ...], has_children: bool = False) -> None:
        start, end = _span(node)
        pattern = PatternKind.LINE.pattern(signal_id(text.replace("**", "")))
        context, size = (*self.headings.values(), *self.tags, *above), self._tokens(start, end)
        line = InstructionLine(self.file.name, start + 1, text, pattern, end, context, size, self.file, has_children)
        self.lines.append(line._replace(is_nested=bool(above)))

    def _tokens(self, start: int, end: int) -> int:
        return tokens("\n".join(self.raw[start:end]) + "\n")


def _span(node: "SyntaxTreeNode") -> tuple[int, int]:
    """Its rows, as a slice."""
    start, end = node.map or (0, 0)
    return start, end - _is_underlined_text(node)


def _is_underlined_text(node: "SyntaxTreeNode") -> bool:
    """Whether it is a heading only because a rule follows its sentences with no blank line between."""
    return node.type == "heading" and node.markup == "-" and bool(re.search(r"\n|[.!][*_]*$", node.children[0].content))


def _words(node: "SyntaxTreeNode") -> str:
    rows = node.children[0].content.split("\n")
    return without_bold(_CHECKBOX.sub("", " ".join(map(str.strip, rows))).lstrip())


def _with_prefix(prefix: str, text: str) -> str:
    return prefix + text if prefix and not Sentence(text[:8]).has("negations") else text
