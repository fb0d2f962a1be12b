"""Removes secrets and personal data from text before it is stored or sent.

Pass the whole text: what marks a word as a secret may be in another sentence, or outside its code span.
"""

from functools import lru_cache

from moodloop.text.formatting import one_line

MARK = "[redacted]"


def redact(text: str, question: str = "") -> str:
    """The text with a mark for each secret, in as many lines. `question` is what it answers, which may ask for one."""
    if not (found := _found_in(text, question)):
        return text
    parts: list[str] = []
    position = 0
    for start, end in found:
        if MARK in text[max(start - 1, 0) : start + len(MARK)]:
            continue
        if start > position or not parts:
            parts += [text[position:start], MARK]
        parts.append("\n" * text.count("\n", max(start, position), end))
        position = max(position, end)
    return "".join([*parts, text[position:]])


@lru_cache(maxsize=16)  # several detectors read the same message, not all with the same question
def _found_in(text: str, question: str) -> list[tuple[int, int]]:
    from moodloop.text.redact import mentions, personal, shapes  # most commands never need their patterns compiled

    if question:
        return sorted([*_found_in(text, ""), *mentions.answers_in(text, question)])
    return sorted([*shapes.secrets_in(text), *mentions.secrets_in(text), *personal.data_in(text)])


def holds_secret(text: str) -> bool:
    """Whether the text has a secret, or the mark of one."""
    return MARK in redact(text)


def holds_credential(text: str) -> bool:
    """Whether the text has a password, a key or the like. Personal data, such as a team's address, is none."""
    from moodloop.text.redact import mentions, shapes

    return any(shapes.secrets_in(text)) or any(mentions.secrets_in(text))


def redacted_excerpt(text: str, limit: int) -> str:
    """One line of at most `limit` characters. Redaction comes first, since half a secret is not recognised."""
    return one_line(redact(text), limit)


def redacted_ends(text: str, limit: int) -> str:
    """Like `redacted_excerpt`, but keeps the end too, where people and agents put their conclusions."""
    line = one_line(redact(text))
    return line if len(line) <= limit else f"{line[: limit // 2]} […] {line[-(limit // 2) :]}"
