"""The files, scripts and targets that a line takes to be there. Whatever may be meant otherwise is left out."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote

from moodloop.audit.stale import doubts
from moodloop.sense.instruction_lines import InstructionLine
from moodloop.sense.instructions.sentences import Sentence
from moodloop.text.language import languages

_LONGEST = 4000  # characters
_SOURCE = r"py|[cm]?[jt]sx?|go|rs|rb|php|java|kts?|cs|swift|dart|exs?|vue|svelte|astro|[ch](?:pp)?|sh|ps1|lua"
_DATA = (
    r"md[cx]?|rst|txt|json[cl5]?|ya?ml|toml|ini|cfg|conf|sql|proto|prisma|graphql|s?css|html|xml|tf|nix|mk|gradle|ipynb"
)
SOURCE_FILE = re.compile(rf".*[\w\]]\.(?:{_SOURCE})")
ANY_FILE = re.compile(rf".*\w\.(?:{_SOURCE}|{_DATA})|.*/(?:Makefile|Dockerfile)")

_PIECE = re.compile(
    r"""(?<!`)(?P<ticks>`++)(?P<code>.+?)(?P=ticks)
    | \[(?:[^][]|\[[^][]*\])*\]\((?:<(?P<spaced>[^<>]+)>|(?P<link>[^\s()]+))(?:\ "[^"]*")?\)
    | (?<![^\s(])@(?P<imported>[\w.~/-]+\.\w+)(?![\w/@])
    | (?<![^\s(])(?P<plain>[\w.-]++(?:/[\w.-]*\w)+\.\w+)(?=[.,;:)]*(?:\s|$))
    | \b(?P<run>(?:npm|pnpm|yarn|bun)\ run\ \w[\w:-]*+)(?=[.,;)]*(?:\s|$))""",
    re.X,
)
_PATH = re.compile(r"(?:\.{1,2}/)*[\w.][\w.-]*(?:/[\w.][\w.-]*)*/?")
_PLACE_IN_FILE = re.compile(r"(?<=\w)(?::\d[\d:,-]*|#[\w-]*|::?[A-Za-z_][\w:]*(?:\(\))?)$")
_TASK = re.compile(r"(?P<runner>(?:npm|pnpm|yarn|bun)(?: run(?:-script)?)?|make|just)(?P<names>(?: \w[\w:-]*(?= |$))+)")
_TASK_ROW = re.compile(
    r"^(?:\$ )?((?:(?:npm|pnpm|yarn|bun)(?: run)?|make|just) [\w:-]+|\./\w+/[\w/-]+\.sh)(?: [A-Z_]+=\S*)* *(?:#.*)?$",
    re.M,
)
_SCRIPT_FILE = re.compile(r"(?:(?:uv run|poetry run|bun run|npx|python3?|node|bun|tsx|bash|sh|source|ruby) )*(\S+/\S+)")
_PLACEHOLDER = re.compile(
    r"(?i:(?<![a-z])(?:foo|bar|baz|my|your|some|x{2,}|xyz|abc|yyyy\w*|n{3,}|name|path/to|case|new|example(?!s)"
    r"|(?:some)?thing|whatever|filename|(?:kebab|snake|camel|pascal)case)(?![a-z]))"
    r"|(?:My|Your|New|Foo|Some|Example)[A-Z]|[a-z](?:Name|Foo|Xxx)\b|\bmy[a-z]|\.\.\.|(?:^|/)[A-Z_]+(?:/|\.(?!md|rst|txt))"
    r"|(?:^|[/_-])[xXN](?:[/._-]|$)|(?:^|/)(?:file|module|feature|component)\.\w+$"
)


class Mention(NamedTuple):
    kind: Literal["path", "link", "import", "task"]
    name: str
    start: int
    end: int
    runner: str = ""  # of a task: "npm run", "pnpm", "make"
    is_plain: bool = False  # a path that is in no code span
    before: str = ""  # the words of its sentence that lead up to it


def mentions(line: InstructionLine) -> list[Mention]:
    is_aside = any(map(doubts.UNSURE_HEADING.search, line.context))
    return [*([] if line.is_code else _in_words(line, is_aside)), *([] if is_aside else _in_code_block(line))]


def _in_code_block(line: InstructionLine) -> list[Mention]:
    """The scripts and targets that its rows run. Any other path in a block is too often an example or an output."""
    around = " ".join([*line.context[-1:], "" if line.is_code else without_names(line.text)])
    if not line.code or any(
        doubt.search(around) for doubt in (doubts.DENIED, doubts.UNSURE, doubts.ELSEWHERE, doubts.BEFORE_TASK)
    ):
        return []
    rows = [] if doubts.UNSURE_BLOCK.search(line.code) else _TASK_ROW.findall(line.code)
    return [mention for row in rows for mention in _in_command(row, (-1, -1))]


def _in_words(line: InstructionLine, is_aside: bool) -> list[Mention]:
    text = line.text[:_LONGEST]
    pieces = list(_PIECE.finditer(text))
    if not (found := [mention for piece in pieces for mention in _read(piece)]):
        return []
    # With its names blanked out, no word of a name is taken for a word of the sentence.
    masked = _PIECE.sub(lambda piece: "\0" * len(piece[0]), text)
    ends = [0, *(end.end() for end in re.finditer(r"(?<!e\.g)(?<!i\.e)(?<!etc)[.!?] |。", masked)), len(text)]
    lead_in = _PIECE.sub("\0", line.context[-1]) if line.context and line.context[-1].endswith(":") else ""
    is_elsewhere = any(doubts.ELSEWHERE.search(re.sub(r"\]\(\.\./", "", each)) for each in (text, *line.context))
    is_english = Sentence(masked.replace("\0", "")).language is languages("orders")[0]
    sure = []
    for mention in found:
        start, end = max(at for at in ends if at <= mention.start), min(at for at in ends if at >= mention.end)
        before, after = (
            re.sub("\0+", "\0", part) for part in (masked[start : mention.start], masked[mention.end : end])
        )
        words = f"{lead_in} {before}"
        if (
            pointer := doubts.POINTER.search(before)
        ) and mention.kind == "path":  # what came before is about something else
            words = pointer[0]
        if mention.kind in ("link", "import"):
            is_doubtful = bool(doubts.BEFORE_LINK.search(before))
        elif (
            is_aside
            or is_elsewhere
            or doubts.DENIED.search(words)
            or doubts.UNSURE.search(f"{lead_in} {before}\0{after}")
        ):
            is_doubtful = True
        elif not is_english:  # what it says to do with a file is not understood
            is_doubtful = Sentence(masked[start:end]).has("negations") or (mention.kind == "path" and bool(before))
        elif mention.kind == "task":
            is_doubtful = bool(doubts.BEFORE_TASK.search(words) or doubts.AFTER.search(after))
        else:
            is_presumed = SOURCE_FILE.fullmatch(mention.name) or doubts.TAKEN_FOR_THERE.search(before)
            is_doubtful = bool(doubts.BEFORE.search(words) or doubts.AFTER.search(after)) or not is_presumed
        if not is_doubtful:
            sure.append(mention._replace(before=before))
    return sure


def without_names(text: str) -> str:
    """The text with a NUL for each code span, link and path."""
    return _PIECE.sub("\0", text)


def _read(piece: re.Match[str]) -> Iterator[Mention]:
    if target := piece["link"] or piece["spaced"]:
        name = unquote(re.split(r"[#?]", target)[0])
        if re.fullmatch(r"[\w./ -]+", name) and ANY_FILE.fullmatch(name) and not _PLACEHOLDER.search(name):
            yield Mention("link", name, *piece.span())
    elif name := piece["imported"]:
        if ANY_FILE.fullmatch(name) and not name.startswith("/") and not _PLACEHOLDER.search(name):
            yield Mention("import", name, *piece.span())
    elif name := piece["plain"]:
        # "Node.js/Next.js" and "input/output.py" are no paths.
        if ANY_FILE.fullmatch(name) and re.match(r"\.?/?[a-z][a-z_-]*/", name) and not _PLACEHOLDER.search(name):
            yield Mention("path", name, *piece.span(), is_plain=True)
    else:
        for command in re.split(r" (?:&&|\|\|?) |; ", " ".join((piece["code"] or piece["run"]).split())):
            yield from _in_command(re.sub(r"^(?:\$ |[A-Z_]+=\S* )+", "", command), piece.span())


def _in_command(command: str, span: tuple[int, int]) -> Iterator[Mention]:
    if task := _TASK.match(command):
        names = task["names"].split()
        if not re.search(r" (?:-[Cf]|--(?:if-present|prefix|dir\w*|cwd|file|justfile))", command):
            for name in names if task["runner"] == "make" else names[:1]:
                if not (
                    _PLACEHOLDER.search(name) or name.isupper() or re.fullmatch(r"script|target|task|.*[:-]", name)
                ):
                    yield Mention("task", name, *span, runner=task["runner"].removesuffix("-script"))
        return
    script = _SCRIPT_FILE.match(command) if " " in command else None
    name = script[1] if script and SOURCE_FILE.fullmatch(script[1]) else command
    if ANY_FILE.fullmatch(file := _PLACE_IN_FILE.sub("", name)):
        name = file
    if _PATH.fullmatch(name) and ("/" in name or ANY_FILE.fullmatch(name)) and not _PLACEHOLDER.search(name):
        yield Mention("path", name, *span)
