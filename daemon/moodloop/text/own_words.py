"""Separates what a person said from what they pasted."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

GAP = "…"  # stands for a quotation that was taken out
PASTED = "[pasted]"

_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)|^~~~.*?(?:^~~~|\Z)|(?:^#[^\n]*\n){3,}", re.DOTALL | re.MULTILINE)
_OPENING_TAG = re.compile(r"<([A-Za-z][\w-]{1,40})(?: [^<>\n]{0,300})?>")
_QUOTATION = re.compile(
    r"""`[^`\n]{1,2000}` | "[^"\n]{1,600}" | “[^“”\n]{1,600}” | „[^„“”\n]{1,600}[“”] | «[^«»\n]{1,600}»
    | 「[^「」\n]{1,600}」 | 『[^『』\n]{1,600}』 | (?<![^\s(:])'[^'\n]{1,300}'(?!\w)""",
    re.VERBOSE,
)
_LONGEST_CODE = 80
_LONGEST_NAME = 30
_LONGEST_KEPT = 200  # of a quotation or a command that a model is shown
_PROMPTED_COMMAND = re.compile(r"\s*[$❯➜] (\S[^`]{0,120})")
_COMMAND_OR_PATH = re.compile(r"(?:\$ )?[a-z./~][\w./~-]{0,60}[ /.][^`\n]{1,120}")
_BARE_PATH = re.compile(r"\s*[\w./@~-]{1,120}(?::\d{1,6}){0,2}\s*")

_MACHINE_LINE = re.compile(
    r"""\s{0,80}(?:
      [>$➜❯│┃├└╭╰┌✓✔✗✘✖×⨯⎿●⏺|{}\]] | \#\d | //[ ] | /\* | @@ | \+\+\+ | --- | === | \^
    | \[(?![Ii]mage|redacted|[ x]\])[^\]\n]{1,60}\](?!\()                    # [vite], [12:00:01]
    | \d{4}[-/]\d\d[-/]\d\d | \d\d:\d\d:\d\d | \d{1,5}[ ]{1,4}[|│]
    | at[ ]\S{1,200}(?:[ ]\(|:\d|\() | File[ ]" | Traceback[ ]\( | Caused[ ]by: | E[ ]{3}
    | (?:npm|yarn|pnpm)[ ](?:ERR|WARN|error|warn) | PS[ ][A-Z]: | [\w.-]{1,40}@[\w.-]{1,60}[: ].{0,80}[$%\#][ ]
    | (?:FAIL|FAILED|PASS|PASSED|INFO|DEBUG|WARN|WARNING|ERROR|FATAL)\b
    | (?:GET|POST|PUT|DELETE)[ ](?:/|http) | Failed[ ]to[ ] | Uncaught[ ] | Tests?:[ ]
    | (?:[Ee]rror|[Ww]arning|fatal|panic|hint|remote|bash|zsh)(?:\[\w{1,10}\]|[ ][A-Z]{1,3}\d{1,5})?:
    | [\w./\\-]{1,200}\.\w{1,5}(?::\d{1,6}(?::\d|:[ ]|[ ][A-Z\[])|\(\d{1,6},\d)
    | "[^"\n]{1,80}":[ ] | </?[a-z][\w-]{0,30}[ >]
    | (?:def|class|function|func|fn)[ ]\w{1,80}[(:] | (?:const|let|var)[ ]\w{1,80}[ ]= | from[ ][\w.]{1,80}[ ]import[ ]
    )""",
    re.VERBOSE,
)
# Output often starts in the middle of a line, straight after the person's own remark.
_MACHINE_TAIL = re.compile(r"\b[A-Z]\w{1,60}(?:Error|Exception): |: (?<=\b[Ee]rror: )|Traceback \(most|\{\x22")
# Pasted prose looks like the person's own, but they mostly announce it.
_LEAD_IN = re.compile(
    r"""^\[Pasted\ text | (?:
        \b(?:logs?|output|e-?mail|docs|documentation|pasted?|printed|prints|says|wrote|salida|saída|sortie|ausgabe)\b
        | вывод | 输出 | 日志 | 出力 | ログ(?!イン)
    ) [^:：]{0,30} [:：]\s*$""",
    re.VERBOSE | re.IGNORECASE,
)
_SYMBOL = re.compile(r"[{}\[\]=<>|\\;_$#()]")
_BULLET = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)]) ")


@lru_cache(maxsize=8)  # several detectors read the same message
def own_words(text: str) -> str:
    """The message without logs, code blocks and quotations. Short inline code and quoted names stay."""
    lines = _without_announced_paste(_without_tagged_blocks(_CODE_BLOCK.sub(f"\n{GAP}\n", text)).splitlines())
    typed = (_QUOTATION.sub(_name_or_gap, line) for line, pasted in _marking_pastes(lines) if not pasted)
    kept = (_MACHINE_TAIL.split(line, maxsplit=1)[0].strip() for line in typed)
    return "\n".join(line for line in kept if line.strip(GAP))


def words_for_a_model(text: str) -> str:
    """Like `own_words`, but it marks each paste, and keeps short commands, paths and quotations."""
    lines = _without_tagged_blocks(_CODE_BLOCK.sub(_short_code_or_gap, text), f"\n{GAP}\n").splitlines()
    unannounced = _without_announced_paste(lines)
    kept: list[str] = []
    for line, pasted in _marking_pastes(unannounced + [GAP] * (len(unannounced) < len(lines))):
        if command := _PROMPTED_COMMAND.fullmatch(line):
            parts = [f"`{command[1]}`"]
        elif line == GAP or (pasted and not _BARE_PATH.fullmatch(line)):
            parts = [PASTED]
        else:
            line = _QUOTATION.sub(lambda quoted: quoted[0] if len(quoted[0]) <= _LONGEST_KEPT else PASTED, line)
            words, *output = _MACHINE_TAIL.split(line, maxsplit=1)
            parts = [words.strip(), *[PASTED] * len(output)]
        kept += [part for part in parts if part and not (part == PASTED and kept[-1:] == [PASTED])]
    return "\n".join(kept)


def _short_code_or_gap(block: re.Match[str]) -> str:
    """The block as inline code if it is one short command or path, or else a gap."""
    fenced = block[0].strip("`~")
    code = (fenced.partition("\n")[2] if "\n" in fenced else fenced).strip()
    return f"`{code}`" if _COMMAND_OR_PATH.fullmatch(code) else f"\n{GAP}\n"


def _marking_pastes(lines: list[str]) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is pasted output or code."""
    pasted = [False, *map(_is_pasted, lines), False]
    for number, line in enumerate(lines, 1):
        inside_a_paste = pasted[number - 1] and pasted[number + 1] and not lines[number - 2].startswith(">")
        yield line, pasted[number] or inside_a_paste


def without_quotations(words: str) -> str:
    """The words without even the code and names that `own_words` keeps, since those carry no tone."""
    return _QUOTATION.sub(GAP, words)


def _name_or_gap(quotation: re.Match[str]) -> str:
    text = quotation[0]
    if text[0] == "`":
        return text if len(text) <= _LONGEST_CODE else GAP
    is_name = text.count(" ") < 2 and len(text.encode(errors="replace")) <= _LONGEST_NAME
    return text if is_name else GAP


def _is_pasted(line: str) -> bool:
    if _MACHINE_LINE.match(line) or "│" in line:
        return True
    if line.startswith(("    ", "\t")) and not _BULLET.match(line):
        return True
    bare = _QUOTATION.sub("", line[:400]).rstrip()
    symbols = len(_SYMBOL.findall(bare))
    return bare.endswith(("{", ");", "};")) or (symbols >= 5 and symbols > len(bare) / 7)


def _without_announced_paste(lines: list[str]) -> list[str]:
    """The lines up to one that announces a paste, and any closing question. Where a paste ends cannot be seen."""
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    for (number, line), (start, following) in pairwise(filled):
        if _LEAD_IN.search(line[-200:]) and following != GAP and not _is_pasted(following):
            end, last = filled[-1]
            ends_in_question = end > start and last.rstrip().endswith(("?", "？"))
            return [*lines[:number], last] if ends_in_question else lines[:number]
    return lines


def _without_tagged_blocks(text: str, mark: str = "") -> str:
    """The text with `mark` in place of <log>...</log> and the like."""
    closed = {match[1]: match.start() for match in re.finditer(r"</([\w-]{2,41})>", text)}
    parts, position = [], 0
    for tag in _OPENING_TAG.finditer(text):
        if tag.start() >= position and closed.get(tag[1], -1) >= tag.end():
            parts.append(text[position : tag.start()] + mark)
            position = text.index(f"</{tag[1]}>", tag.end()) + len(tag[1]) + 3
    return "".join([*parts, text[position:]])
