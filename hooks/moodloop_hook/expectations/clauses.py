"""Cuts a message into clauses, and finds those that tell the agent to do something, or to leave it.

The hook does this at every prompt, so it looks words up in a table and compiles nothing. The table's kinds of word
are explained under [asking] in the library's text/languages/en.toml.
"""

from moodloop_hook.quick_json import Object

_ENDS = 3000  # characters. An order stands before or after a long paste, not inside it.
_LONGEST_PHRASE = 7  # words, or characters of a script without spaces
_LONGEST_ORDER = 30  # words
_SHORT_BLOCK = 3  # lines
_STOPS = ".!?;,:。！？；，、："
_MARKUP = "`\"'*()[]“”‘’«»「」¿¡"
_PASTED = ("$ ", "> ", "❯", "➜", "│", "⎿", "#", "//", "    ", "\t", "+ ", "{", "<")
_LOG_LEVELS = frozenset({"err!", "error", "warn", "warning", "notice"})


class Word:
    def __init__(self, text: str, kinds: set[str]) -> None:
        self.text = text  # a listed phrase is one word
        self.kinds = kinds


class Clause:
    def __init__(self, words: list[Word], sentence: int, *, is_question: bool) -> None:
        self.sentence = sentence
        self.kinds = {kind for word in words for kind in word.kinds}
        lead = next((at for at, word in enumerate(words) if not word.kinds & {"lead", "request"}), len(words))
        self.words = words[lead : lead + _LONGEST_ORDER]
        self.has_lead = lead > 0
        self.may_be_pasted = False  # a line that is only a command, with what may be its output
        self.first = self.words[0].kinds if self.words else set()
        self.is_negated = bool(self.kinds & {"negation", "needless"})
        # It asks about something, or tells of it.
        self.is_remark = is_question or (bool(self.first & {"subject", "aside"}) and "allowed" not in self.kinds)


def table_of(wording: Object) -> dict[str, set[str]]:
    """The kinds of each word or phrase."""
    table: dict[str, set[str]] = {}
    for kind, phrases in wording.items():
        for phrase in phrases.split("|"):
            table.setdefault(phrase, set()).add(kind)
    return table


def clauses_of(text: str, table: dict[str, set[str]]) -> list[Clause]:
    clauses, sentences = [], _sentences(text)
    for number, sentence in enumerate(sentences):
        clauses += _clauses(_words(sentence, table), number)
    is_long = text.strip().count("\n") > 1 or any(map(_is_pasted, text.split("\n", 2)))
    for clause in clauses:
        clause.may_be_pasted = is_long and not clause.has_lead and sentences[clause.sentence][-1] not in _STOPS
    return clauses


def tokens_of(text: str) -> list[str]:
    """Its words in lower case, and its stops. In Chinese, Japanese and Korean each character is a word."""
    text = text.lower().replace("’", "'")
    if not text.isascii():
        text = "".join(f" {one} " if one >= "\u3000" else one for one in text)
    tokens = []
    for token in text.split():
        bare = token.rstrip(_STOPS + _MARKUP)
        ending = [sign for sign in token[len(bare) :] if sign in _STOPS]
        word = bare.lstrip(_MARKUP).replace("'", "")
        tokens += ["," if word in ("-", "--", "—", "–") else word] * bool(word)
        tokens += (
            ["?" if {"?", "？"}.intersection(ending) else "," if ending[0] in ",，、" else ending[0]] if ending else []
        )
    return tokens


def _sentences(text: str) -> list[list[str]]:
    text = text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]}\n{text[-_ENDS:].partition(chr(10))[2] or text[-200:]}"
    sentences: list[list[str]] = []
    for line in _own_lines(text):
        sentences.append([])
        for token in tokens_of(line):
            sentences[-1].append(token)
            if token in _STOPS and token not in ",:：":
                sentences.append([])
    return list(filter(None, sentences))


def _own_lines(text: str) -> list[str]:
    """The lines that are not pasted. What a colon introduces goes on its sentence, if it is short or a list."""
    lines, heading = [""], ""
    for at, part in enumerate(text.split("```")):
        is_code = bool(at % 2)
        for block in [part.partition("\n")[2] or part] if is_code else part.split("\n\n"):
            rows = [row for row in block.split("\n") if row.strip()]
            while rows:
                if not is_code and rows[0].split()[0].rstrip("0123456789.)") in ("", "-", "*", "•"):
                    heading = lines.pop() if lines[-1].endswith(":") else heading
                    lines.append(f"{heading} {' '.join(rows.pop(0).split()[1:])};")
                elif lines[-1].endswith(":"):
                    lines[-1] += " " + " and ".join(row.removeprefix("$ ") for row in rows if len(rows) <= _SHORT_BLOCK)
                    rows = [] if is_code else rows[1:][-1:]  # where a paste ends cannot be seen
                elif not _is_pasted(row := rows.pop(0)) and not is_code:
                    lines.append(row.strip())
                    heading = ""
    return lines


def _is_pasted(row: str) -> bool:
    return row.startswith(_PASTED) or not _LOG_LEVELS.isdisjoint(row.lower().split()[1:2])


def _words(tokens: list[str], table: dict[str, set[str]]) -> list[Word]:
    words, at = [], 0
    while at < len(tokens):
        phrases = (" ".join(tokens[at : at + size]) for size in range(_LONGEST_PHRASE, 1, -1))
        text = next((phrase for phrase in phrases if phrase in table), tokens[at])
        words.append(Word(text, table.get(text.removeprefix("/"), set())))
        at += text.count(" ") + 1
    return words


def _clauses(words: list[Word], sentence: int) -> list[Clause]:
    is_question = words[-1].text == "?" and not any("request" in word.kinds for word in words)
    parts: list[tuple[str, list[Word]]] = [("", [])]  # each with what joins it to the one before
    for word in words:
        if word.text in _STOPS or "joint" in word.kinds:
            parts.append((word.text if word.text in _STOPS else "and", []))
        elif word.kinds & {"contrast", "aside"} and parts[-1][1]:
            parts.append(("but", [word]))
        else:
            parts[-1][1].append(word)
    clauses: list[Clause] = []
    for joiner, part in (one for one in parts if one[1]):
        clause = Clause(part, sentence, is_question=is_question)
        if clauses:
            _carry_over(clauses[-1], joiner, clause, is_list=any("or" in word.kinds for word in words))
        if clauses and joiner in ":：" and "run" in clauses[-1].first and "run" not in clause.first:
            clauses[-1].words[1:] = clause.words  # "run this: git stash"
        elif joiner == ":" and clauses and "edit" in clauses[-1].first and not clause.first & {"edit", "run"}:
            clauses[-1].words += part  # "add a type: ignore"
        else:
            clauses.append(clause)
    return clauses


def _carry_over(before: Clause, joiner: str, clause: Clause, *, is_list: bool) -> None:
    """A "don't" or a "why did you" also holds for the rest of its list, until a new order begins."""
    if clause.has_lead or (joiner == "," and all("negation" in word.kinds for word in before.words)):
        return
    if is_list or len(clause.words) == 1 or joiner == ":" or (joiner != "," and "run" not in clause.first):
        clause.is_negated |= before.is_negated
    if joiner != ",":
        clause.is_remark |= before.is_remark or (before.is_negated and joiner == "but")  # "never push without tests"
