"""Finds the lines by which a runner announces its result.

A line glob is literal text in which `<n>` is a number above zero, `<d>` any number, `*` anything, and `^` and `$` the
ends of the line. Its longest literal part is looked for first, so most globs are never tried.
"""

_PLACEHOLDERS = ("<n>", "<d>", "$")
_DIGITS = "0123456789"
_LONGEST_LINE = 400
_ENDS = (2_000, 6_000)

_pieces: dict[str, list[list[str]]] = {}


def is_cut(output: str) -> bool:
    """Whether the host says that it left some of it out."""
    return any(mark in output for mark in ("[...]", "truncated", "omitted"))


def is_read_whole(output: str) -> bool:
    return len(output) <= sum(_ENDS)


def plain_ends(output: str) -> str:
    """The head and tail of an output, where runners put their results, without colours."""
    head, tail = _ENDS
    if not is_read_whole(output):
        output = f"{output[:head]}\n{output[-tail:]}"
    plain, *coloured = output.split("\x1b[")
    return plain + "".join(text.lstrip(_DIGITS + ";?")[1:] for text in coloured)


class LineGlobs:
    """Several line globs, each with a label to say whose it is."""

    def __init__(self, *groups: tuple[str, tuple[str, ...]]) -> None:
        self._by_literal: dict[str, dict[str, str]] = {}
        for label, texts in groups:
            for glob in texts:
                self._by_literal.setdefault(_longest_literal(glob), {}).setdefault(glob, label)

    def last(self, output: str) -> tuple[int, str]:
        """Where the last line that shows one of them starts, or -1, and that glob's label."""
        found, whose = -1, ""
        for literal in filter(output.__contains__, self._by_literal):
            end = len(output)
            while (at := output.rfind(literal, found + 1, end)) >= 0:
                end = output.rfind("\n", 0, at) + 1
                line = " ".join(output[end : end + _LONGEST_LINE].partition("\n")[0].split())
                labels = [label for glob, label in self._by_literal[literal].items() if _shows(line, glob)]
                if labels:
                    found, whose = end, labels[0]
        return found, whose

    def shown_in(self, output: str) -> bool:
        return self.last(output)[0] >= 0


def line_globs(*texts: str) -> LineGlobs:
    return LineGlobs(("", texts))


def _longest_literal(glob: str) -> str:
    for placeholder in (*_PLACEHOLDERS, "^", " "):
        glob = glob.replace(placeholder, "*")
    return max(glob.split("*"), key=len)


def _shows(line: str, glob: str) -> bool:
    """Whether the line matches. Each piece between stars takes the first place that fits, so nothing backtracks."""
    if glob not in _pieces:
        _pieces[glob] = [_parts(piece) for piece in glob.removeprefix("^").split("*")]
    pieces, at = _pieces[glob], 0
    if glob[0] == "^":
        at, pieces = _first_fit(line, pieces[0], _line_starts(line)), pieces[1:]
    for parts in pieces:
        at = _first_fit(line, parts, _places(line, parts[0], at)) if at >= 0 else at
    return at >= 0


def _parts(piece: str) -> list[str]:
    for placeholder in _PLACEHOLDERS:
        piece = piece.replace(placeholder, f"\n{placeholder}\n")
    return list(filter(None, piece.split("\n")))


def _line_starts(line: str) -> list[int]:
    """Where the line may begin: at 0, or after a task runner's label such as "web:test: ", "[lint] " or "api | "."""
    first, _, rest = line.partition(" ")
    second = rest.partition(" ")[0]
    starts = [0]
    if first.endswith(":") and ":" in first[1:-2]:
        starts.append(len(first) + 1)
    if line.startswith("["):
        starts.append(line.find("] ") + 2)
    if second == "|" or second.endswith(":"):
        starts.append(len(first) + len(second) + 2)
    return starts


def _places(line: str, part: str, at: int) -> list[int]:
    """Everywhere from `at` on that a part could start."""
    if part in _PLACEHOLDERS:
        return [place for place in range(at, len(line)) if line[place] in _DIGITS]
    places = []
    while (at := line.find(part, at) + 1) > 0:
        places.append(at - 1)
    return places


def _first_fit(line: str, parts: list[str], starts: list[int]) -> int:
    """Where the parts end, from the first start at which they all follow one another, or -1."""
    for at in starts:
        for part in parts:
            if (at := _end_of(line, part, at)) < 0:
                break
        else:
            return at
    return -1


def _end_of(line: str, part: str, at: int) -> int:
    if part not in _PLACEHOLDERS:
        return at + len(part) if line.startswith(part, at) else -1
    if part == "$":
        return at if at == len(line) else -1
    before = line[at - 1 : at]
    if before.isdigit() or (part == "<n>" and (before == "." or line.startswith("0", at))):
        return -1
    end = len(line) - len(line[at:].lstrip(_DIGITS))
    return end if end > at else -1
