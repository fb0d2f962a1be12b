"""Splits a shell line into simple commands, and tells which of them write a file.

`shlex` knows neither here-documents nor what joins two commands.
"""

# In a line translated by this table, one `find` skips to the next blank (1), quote or operator (0).
_MARKS = bytes.maketrans(b"\n'\"\\;&|<>()# \t\r\0\1", b"\0" * 12 + b"\1" * 3 + b"..")
_OPERATORS = frozenset({"<<<", "<<-", "<<", "<", ">>", ">|", ">", "&&", "||", "|&", "|", ";", "&", "\n", "(", ")"})
_KEYWORDS = frozenset({"do", "done", "then", "else", "fi", "if", "while", "until", "!", "{", "}", "$"})
_SHELLS = frozenset({"bash", "sh", "zsh", "dash"})
_MOST_TOKENS = 4000
_DEEPEST = 3


class Command:
    def __init__(self) -> None:
        self.variables: list[str] = []  # the NAME=value words in front
        self.words: list[str] = []
        self.program = ""  # the first word, without its folder
        self.stdin = ""  # a here-document
        self.target = ""  # the file that its output is sent to
        self.appends = False
        self.joiner = ";"  # what comes after it: ";", "&&", "||", "|" or "&"


def program_name(word: str) -> str:
    name = word.rpartition("/")[2].rpartition("\\")[2]
    return name[:-4] if name.endswith((".exe", ".bat", ".cmd")) else name


def split_commands(line: str, depth: int = 0) -> list[Command]:
    commands = [Command()]
    documents: list[tuple[Command, str]] = []
    marks = line.encode("latin-1", "replace").translate(_MARKS) + b"\0"
    redirect, at, tokens = "", 0, 0
    while at < len(line) and tokens < _MOST_TOKENS:
        first, tokens = line[at], tokens + 1
        if first in " \t\r" or line.startswith("\\\n", at):
            at += 1 + (first == "\\")
        elif first == "#":
            at = _find(line, "\n", at)
        elif first in _OPERATORS or (first in "0123456789" and line.startswith(">", at + 1)):
            operator = _operator(line, at)
            at += len(operator)
            if "<" in operator or ">" in operator:
                redirect = "" if "&" in operator[1:] else operator
            else:
                _join(commands, operator)
                at = _read_documents(line, at, documents) if operator == "\n" else at
        elif commands[-1].words and not redirect and (blank := marks.rfind(1, at, marks.find(0, at))) > 0:
            plain = line[at:blank].split()[:_MOST_TOKENS]  # arguments without quotes, all at once
            commands[-1].words += plain
            at, tokens = blank + 1, tokens + len(plain)
        else:
            word, at = _word(line, marks, at)
            _take_word(commands[-1], word, redirect, documents)
            redirect, at = "", at + line.startswith(" ", at)
    return [inner for command in commands if command.words or command.target for inner in _unwrapped(command, depth)]


def how_it_writes(command: Command) -> str:
    """How a command writes text to a file: "in place" as `sed -i` does, "tee", "redirect", or "" if it does not."""
    if command.program in ("sed", "gsed", "perl"):
        flags = (word[1:] for word in command.words if word.startswith("-"))
        in_place = any(flag.startswith("-in-place") or flag[:5].lstrip("0Enprz").startswith("i") for flag in flags)
        return "in place" if in_place else ""
    if command.program in ("cat", "echo", "printf", "", ":"):
        return "redirect" if command.target and not command.target.startswith("/dev/") else ""
    return "tee" if command.program == "tee" else ""


def _find(line: str, text: str, start: int) -> int:
    """Where the text next stands, or the end of the line for what is never closed."""
    at = line.find(text, start)
    return len(line) if at < 0 else at


def _operator(line: str, at: int) -> str:
    """The operator that starts there. A redirection comes with its streams, as in "2>&1"."""
    has_stream = line[at] not in "<>|;()\n" and line.startswith(">", at + 1)
    start = at + has_stream
    longest = line[start : start + 3]
    while longest not in _OPERATORS:
        longest = longest[:-1]
    end = start + len(longest)
    if line[end - 1] == ">" and line.startswith("&", end) and line[end + 1 : end + 2] in "0123456789-":
        end += 2
    return line[at:end]


def _word(line: str, marks: bytes, at: int) -> tuple[str, int]:
    """The word that starts there, without its quotes, and where it ends."""
    parts = []
    while at < len(line):
        start, at = at, marks.find(0, at)
        if (blank := marks.find(1, start, at)) >= 0:
            at = blank
        parts.append(line[start:at])
        mark = line[at : at + 1]
        if mark == "#":
            parts.append(mark)
            at += 1
        elif mark == "\\":
            parts.append(line[at + 1 : at + 2].strip("\n"))
            at += 2
        elif mark == "'":
            start, at = at + 1, _find(line, "'", at + 1) + 1
            parts.append(line[start : at - 1])
        elif mark == '"':
            start, at = at + 1, _closing_quote(line, at + 1) + 1
            parts.append(line[start : at - 1].replace('\\"', '"').replace("\\$", "$").replace("\\\\", "\\"))
        else:
            break
    return "".join(parts), at


def _closing_quote(line: str, at: int) -> int:
    while True:
        end = _find(line, '"', at)
        backslashes = end - at - len(line[at:end].rstrip("\\"))
        if backslashes % 2 == 0 or end == len(line):
            return end
        at = end + 1


def _take_word(command: Command, word: str, redirect: str, documents: list[tuple[Command, str]]) -> None:
    if redirect in ("<<", "<<-"):
        documents.append((command, word))
    elif redirect == "<<<":
        command.stdin = word
    elif redirect:
        if redirect[0] in ">1&":
            command.target, command.appends = word, redirect.endswith(">>")
    elif command.words:
        command.words.append(word)
    elif "=" in word and word.partition("=")[0].isidentifier():
        command.variables.append(word)
    elif word not in _KEYWORDS:
        command.words.append(word)
        command.program = program_name(word)


def _join(commands: list[Command], joiner: str) -> None:
    plain = ";" if joiner in "\n()" else joiner.replace("|&", "|")
    if commands[-1].words or commands[-1].target:
        commands[-1].joiner = plain
        commands.append(Command())
    elif len(commands) > 1 and plain != ";":  # it follows a closing bracket
        commands[-2].joiner = plain


def _read_documents(line: str, position: int, documents: list[tuple[Command, str]]) -> int:
    for command, delimiter in documents:
        start = end = position
        while position < len(line):
            position = _find(line, "\n", position) + 1
            if line[end:position].strip() == delimiter:
                break
            end = position
        command.stdin = line[start:end]
    documents.clear()
    return position


def _unwrapped(command: Command, depth: int) -> list[Command]:
    """The commands inside `bash -c '...'`, or else the command itself."""
    words = command.words
    if len(words) < 3 or words[-2] not in ("-c", "-lc", "-ec") or depth == _DEEPEST:
        return [command]
    if not any(program_name(word) in _SHELLS for word in words[:-2]):
        return [command]
    inner = split_commands(words[-1], depth + 1)
    if inner:
        inner[-1].joiner = command.joiner
    return inner
