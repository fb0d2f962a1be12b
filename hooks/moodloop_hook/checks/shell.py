"""Splits a shell line into simple commands.

`shlex` knows neither here-documents, nor substitutions, nor what joins two commands.
"""

SHELLS = frozenset({"bash", "sh", "zsh", "dash", "ash", "ksh", "fish", "$SHELL", "${SHELL}"})

# In a line translated by this table, one `find` skips to the next blank (1), quote or operator (0).
_MARKS = bytes.maketrans(b"\n'\"\\;&|<>()#$` \t\r\0\1", b"\0" * 14 + b"\1" * 3 + b"..")
_OPERATORS = frozenset(
    {"<<<", "<<-", "<<", "<", ">>", ">|", ">", "&&", "||", "|&", "|", ";;", ";", "&", "\n", "(", ")"}
)
_KEYWORDS = frozenset({"do", "done", "then", "elif", "else", "fi", "if", "while", "until", "esac", "!", "{", "}", "$"})
_MOST_TOKENS = 100_000
_DEEPEST = 3  # shells in shells
_MOST_NESTED = 20  # substitutions or subshells, in others


class Command:
    def __init__(self) -> None:
        self.variables: list[str] = []  # the NAME=value words in front
        self.words: list[str] = []
        self.quoted: set[int] = set()  # the places of the words that had quotes or a substitution
        self.program = ""  # the first word, without its folder
        self.stdin = ""  # a here-document
        self.target = ""  # the file that its output is sent to
        self.appends = False
        self.redirections: list[str] = []  # as words, such as "2>&1", ">" and "out.log"
        self.joiner = ";"  # what comes after it: ";", "&&", "||", "|" or "&"
        self.substitutions: list[list[Command]] = []  # what each $(...) in it runs
        self.subshells: tuple[int, ...] = ()  # where each ( that encloses it stands


def program_name(word: str) -> str:
    name = word.rpartition("/")[2].rpartition("\\")[2]
    return name[:-4] if name.endswith((".exe", ".bat", ".cmd")) else name


def parse(line: str) -> list[Command]:
    """The line's own commands. Those in a substitution hang on the command that has it."""
    return _Parser(line).commands()


def split_commands(line: str, depth: int = 0) -> list[Command]:
    """The commands whose output and status the line may show, with those of `bash -c` and `x=$(...)` in its place."""
    commands = []
    for command in parse(line):
        words, inner = command.words, [command]
        if not (words or command.target):
            inner = [one for substitution in command.substitutions for one in substitution]
        elif len(words) > 2 and words[-2] in ("-c", "-lc", "-ec") and depth < _DEEPEST:
            is_shell = any(program_name(word) in SHELLS for word in words[:-2])
            inner = split_commands(words[-1], depth + 1) if is_shell else inner
        if inner:
            inner[-1].joiner = command.joiner
        commands += inner
    return commands


class _Parser:
    def __init__(self, line: str) -> None:
        self.line = line
        self.marks = line.encode("latin-1", "replace").translate(_MARKS) + b"\0"
        self.at = self.tokens = self.depth = 0
        self.documents: list[tuple[Command, str]] = []  # each with its delimiter, to be read after the next newline

    def commands(self) -> list[Command]:
        """Reads to the end of the line, or past the ) that ends a substitution."""
        line, commands, redirect = self.line, [Command()], ""
        subshells: list[int] = []
        while self.at < len(line) and self.tokens < _MOST_TOKENS:
            command, first = commands[-1], line[self.at]
            command.subshells, self.tokens = tuple(subshells[:_MOST_NESTED]), self.tokens + 1
            if first in " \t\r" or line.startswith("\\\n", self.at):
                self.at += 1 + (first == "\\")
            elif first == "#":
                self.at = self._find("\n")
            elif not (operator := self._operator(command)):
                self._take_words(command, redirect)
                redirect = ""
            elif "<" in operator or ">" in operator:
                command.redirections.append(operator)
                redirect = "" if "&" in operator[1:] else operator
            elif operator == ")" and self.depth and not subshells:
                break
            else:
                self._take_joiner(operator, commands, subshells)
        return list(filter(_is_something, commands))

    def _find(self, text: str, skip: int = 0) -> int:
        """Where the text next stands, or the end of the line for what is never closed."""
        at = self.line.find(text, self.at + skip)
        return len(self.line) if at < 0 else at

    def _operator(self, command: Command) -> str:
        """Reads an operator, if one is next. A redirection comes with its streams, as in "2>&1"."""
        line, at = self.line, self.at
        has_stream = line[at] in "0123456789&" and line.startswith(">", at + 1)
        if (line[at] not in _OPERATORS and not has_stream) or line.startswith(("<(", ">(", "(("), at):
            return ""
        start = at + has_stream
        longest = line[start : start + 3]
        while longest not in _OPERATORS:
            longest = longest[:-1]
        self.at = start + len(longest)
        if command.program == "[[" and command.words[-1] != "]]":
            command.words.append(longest)  # it compares or joins, so it is only a word
            return " "
        if longest[-1] == ">" and line.startswith("&", self.at) and line[self.at + 1 : self.at + 2] in "0123456789-":
            self.at += 2
        return line[at : self.at]

    def _take_joiner(self, operator: str, commands: list[Command], subshells: list[int]) -> None:
        if operator == " ":
            return
        if operator == "(":
            if self.line.startswith(")", self.at):
                commands[-1] = Command()  # only the name of a function
            subshells.append(self.at)
        elif operator == ")":
            del subshells[-1:]
        plain = ";" if operator in ("\n", "(", ")", ";;") else operator.replace("|&", "|")
        if _is_something(commands[-1]):
            commands[-1].joiner = plain
            commands.append(Command())
        elif len(commands) > 1 and plain != ";":  # it follows a closing bracket
            commands[-2].joiner = plain
        if operator == "\n":
            self._read_documents()
        elif operator == ";;":
            self._skip_case_pattern()

    def _take_words(self, command: Command, redirect: str) -> None:
        at, marks = self.at, self.marks
        is_plain = command.words and not redirect and command.program not in ("case", "function", "time")
        if is_plain and (blank := marks.rfind(1, at, marks.find(0, at))) > 0:
            plain = self.line[at:blank].split()[:_MOST_TOKENS]  # arguments without quotes, all at once
            command.words += plain
            self.at, self.tokens = blank + 1, self.tokens + len(plain)
            return
        word = self._word(command)
        if redirect:
            self._take_redirection(command, redirect, word)
        elif (command.program, word) in (("case", "in"), ("function", "{"), ("time", "{")):
            command.words, command.program = [], ""
            if word == "in":
                self._skip_case_pattern()
        elif not command.words and "=" in word and word.partition("=")[0].removesuffix("+").isidentifier():
            command.variables.append(word)
        elif command.words or not (word in _KEYWORDS or word.startswith("((")):
            if word != self.line[at : self.at] or "$(" in word or "`" in word:
                command.quoted.add(len(command.words))
            command.program = command.program if command.words else program_name(word)
            command.words.append(word)

    def _take_redirection(self, command: Command, redirect: str, word: str) -> None:
        command.redirections.append("" if redirect == "<<<" else word)
        if redirect in ("<<", "<<-"):
            self.documents.append((command, word))
        elif redirect == "<<<":
            command.stdin = word
        elif redirect[0] in ">1&":
            command.target, command.appends = word, redirect.endswith(">>")

    def _skip_case_pattern(self) -> None:
        end = self._find(")")
        if not self.line[self.at : end].lstrip().startswith("esac"):
            self.at = end + 1

    def _word(self, command: Command) -> str:
        """Reads a word, and returns it without its quotes."""
        line, parts, begun = self.line, [], self.at
        while self.at < len(line):
            start, self.at = self.at, self.marks.find(0, self.at)
            if (blank := self.marks.find(1, start, self.at)) >= 0:
                self.at = blank
            parts.append(line[start : self.at])
            mark, following = line[self.at : self.at + 1], line[self.at + 1 : self.at + 2]
            if mark == "\\":
                parts.append(following.strip("\n"))
                self.at += 2
            elif mark == "'":
                start, self.at = self.at + 1, self._find("'", 1) + 1
                parts.append(line[start : self.at - 1])
            elif mark == '"' or mark + following == "$'":
                parts.append(self._quoted(command))
            elif mark in ("$", "`", "#") or (following == "(" and mark in "<>(" and self.at == begun):
                parts.append(self._expansion(command))
            elif mark == "(" and parts[-1].endswith(("=", "!", "@")):  # an array, or an extended glob
                parts.append(self._bracketed("(", ")"))
            else:
                break
        return "".join(parts)

    def _quoted(self, command: Command) -> str:
        """Reads "..." or $'...'."""
        line, parts = self.line, []
        self.at += line[self.at] == "$"
        quote, self.at = line[self.at], self.at + 1
        while self.at < len(line):
            start, self.at = self.at, self.marks.find(0, self.at)
            parts.append(line[start : self.at])
            mark, following = line[self.at : self.at + 1], line[self.at + 1 : self.at + 2]
            if mark in ("$", "`") and quote == '"':
                parts.append(self._expansion(command))
                continue
            escapes = {"n": "\n", "t": "\t"} if quote == "'" else {"\n": ""}
            is_escape = mark == "\\" and following in (quote, "$", "`", "\\", *escapes)
            self.at += 1 + is_escape
            if mark == quote:
                break
            parts.append(escapes.get(following, following) if is_escape else mark)
        return "".join(parts)

    def _expansion(self, command: Command) -> str:
        """Reads a substitution or a sum, and returns it as it is written. Anything else is one character."""
        line, start = self.line, self.at
        if line.startswith(("$((", "(("), start):
            return self._bracketed("(", ")")
        if line.startswith("${", start):
            return self._bracketed("{", "}")
        if line[start] == "`":
            self.at = self._find("`", 1) + 1
            command.substitutions.append(parse(line[start + 1 : self.at - 1]))
        elif line.startswith(("$(", "<(", ">("), start) and self.depth < _MOST_NESTED:
            self.at, self.depth = start + 2, self.depth + 1
            inner = self.commands()
            self.depth -= 1
            if len(inner) == 1 and inner[0].words == ["cat"] and inner[0].stdin:  # the usual way to write long text
                return inner[0].stdin.rstrip("\n")
            command.substitutions.append(inner)
        else:
            self.at += 1
        return line[start : self.at]

    def _bracketed(self, opening: str, closing: str) -> str:
        start, unclosed = self.at, 0
        while self.at < len(self.line):
            end = self._find(closing)
            unclosed += self.line.count(opening, self.at, end) - 1
            self.at = end + 1
            if unclosed <= 0:
                break
        return self.line[start : self.at]

    def _read_documents(self) -> None:
        for command, delimiter in self.documents:
            start = end = self.at
            while self.at < len(self.line):
                self.at = self._find("\n") + 1
                row = self.line[end : self.at].strip()
                if self.depth and row.startswith(f"{delimiter})"):
                    self.at = self.line.find(")", end)
                if row == delimiter or self.line[end : self.at].strip() == delimiter:
                    break
                end = self.at
            command.stdin = self.line[start:end]
        self.documents.clear()


def _is_something(command: Command) -> bool:
    return bool(command.words or command.target or command.variables or command.substitutions)
