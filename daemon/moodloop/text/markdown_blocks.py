"""The structure of a Markdown file that was written for an agent, with the place of each block."""

import re
import textwrap
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.tree import SyntaxTreeNode

# It begins with a key, so a file that only opens with a rule has none.
_FRONT_MATTER = re.compile(r"---[ \t]*\n((?:(?:#.*)?\n)*+[\w-]+:(?:.*\n)+?)---[ \t]*(?:\n|\Z)")
_BULLET = r"(?:[-*+]|\d+[.)]) "
# Under a heading or a paragraph, where Markdown would run its items together.
_INDENTED_LIST = re.compile(rf"^(?!\s|{_BULLET})(.+\n+)(?=(?: {{4}}|\t)[ \t]*{_BULLET})((?:[ \t].*\n?|\n)+)", re.M)
# Alone on its lines: a comment, a tag such as <rules>, or an import.
_MARKUP = re.compile(
    r"(?:<!--(?:(?!-->|<!--)[\s\S])*+-->|</?[A-Za-z][\w-]*(?: [^<>\n]*)?>|@(?:[.~]\S+|\S+\.\w+))[ \t]*$", re.M
)
# Two stars are also a part of many a glob.
_CODE_OR_BOLD = re.compile(r"(`[^`]*`)|(?<!/)\*\*(?!\s|/[\w.-]*(?:/|\*[^*]))((?>`[^`]*`|.){1,2000}?)\*\*")


def without_bold(text: str) -> str:
    return _CODE_OR_BOLD.sub(lambda found: found[1] or found[2], text)


def front_matter(text: str) -> str:
    """What stands between the two `---` at the top, or ""."""
    return found[1] if (found := _FRONT_MATTER.match(text)) else ""


def blocks(text: str) -> "SyntaxTreeNode":
    """The tree of blocks, without the front matter. Inline text is left as it is written."""
    from markdown_it.tree import SyntaxTreeNode  # slow to import, and many projects have no such file

    if found := _FRONT_MATTER.match(text):
        text = "\n" * found[0].count("\n") + text[found.end() :]
    text = re.sub(r"(?m)^[ \xa0#>*+\d.)-]+", lambda marks: marks[0].replace("\xa0", " "), text)  # as pasted from a page
    text = _INDENTED_LIST.sub(lambda found: found[1] + textwrap.dedent(found[2]), text)
    return SyntaxTreeNode(_parser().parse(text))


@cache
def _parser() -> "MarkdownIt":
    """An agent reads what a browser would not: a list inside a tag, or one that is indented too far."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default").disable(["code", "reference"])
    parser.core.ruler.enableOnly(["normalize", "block"])
    parser.block.ruler.before("table", "markup", _markup, {"alt": ["paragraph", "blockquote"]})
    return parser


def _markup(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
    found = _MARKUP.match(state.src, state.bMarks[start] + state.tShift[start])
    if found and not silent:
        state.line = min(start + found[0].count("\n") + 1, end)
        token = state.push("markup", "", 0)
        token.content, token.map = found[0].rstrip(), [start, state.line]
    return bool(found)
