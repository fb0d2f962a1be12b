"""Keeps the sentences of a message that may be a standing instruction.

They say how to work, as opposed to what to build. Whether one of them is a rule shows only when it comes back
in another session, which is for the analysis to see.
"""

import re
from collections.abc import Sequence

from moodloop.base.redact import redact
from moodloop.base.text import one_line
from moodloop.read.turns import Turn
from moodloop.sense.instructions.language import Language, language_of, names_a_tool
from moodloop.sense.instructions.phrases import fold
from moodloop.sense.instructions.sentences import names_in, split_sentences
from moodloop.sense.person.context import context_of
from moodloop.sense.person.voice import own_words
from moodloop.store.records import EXCERPT_LIMIT, Instruction, signal_id

# A longer message describes a task, and most of its dos and don'ts end with that task.
_BRIEF = 600
# Longer still and with headings, it is a document: a pasted plan or a prompt that some tool wrote.
_DOCUMENT = 1200
_HEADING = re.compile(r"^#{1,4} \S", re.M)
# People put standing instructions before or after the task.
_READ_AT_EACH_END = 3000
_CLAUSE_BREAK = re.compile(r"(?<=[,;，、；])")

_STANDING, _DIRECTING, _ON_PRACTICE = 3, 2, 1


def instructions_of(turn: Turn, earlier: Sequence[Turn], project: str) -> list[Instruction]:
    """At most one for each message."""
    found = []
    for message in turn.messages:
        if excerpt := excerpt_of(message.text):
            before = turn if message.after_steps is not None else earlier[-1] if earlier else None
            found.append(
                Instruction(
                    id=signal_id("instruction", turn.host, message.id),
                    timestamp=turn.timestamp,
                    host=turn.host,
                    session_id=turn.session_id,
                    turn_id=turn.id,
                    project=project,
                    excerpt=excerpt,
                    message_id=message.id,
                    context=context_of(before),
                )
            )
    return found


def excerpt_of(text: str) -> str:
    """The likeliest sentences that fit the limit, one a line, in the order they were written."""
    if len(text) > _DOCUMENT and len(_HEADING.findall(text)) > 1:
        return ""
    words = redact(own_words(text))
    sentences = split_sentences(words[:_READ_AT_EACH_END])
    if len(words) > _READ_AT_EACH_END:
        sentences = sentences[:-1] + split_sentences(words[_READ_AT_EACH_END:][-_READ_AT_EACH_END:])[1:]
    pieces = [piece for sentence in sentences for piece in _pieces(one_line(sentence))]
    weights = {piece: _weight(piece, brief=len(words) <= _BRIEF) for piece in pieces}
    kept, room = set(), EXCERPT_LIMIT + 1
    for piece in sorted(weights, key=lambda piece: -weights[piece]):
        if weights[piece] and len(piece) < room:
            kept.add(piece)
            room -= len(piece) + 1
    return "\n".join(piece for piece in weights if piece in kept)


def _pieces(sentence: str) -> list[str]:
    return [sentence] if len(sentence) <= EXCERPT_LIMIT else [part.strip() for part in _CLAUSE_BREAK.split(sentence)]


def _weight(sentence: str, brief: bool) -> int:
    folded = fold(sentence)
    language = language_of(folded)
    if language.has(folded, "standing", "reminders", "omissions", "reproaches"):
        return _STANDING
    if brief:
        hinted = _directs(folded, language) or language.has(folded, "lapses") or language.has_rider(folded)
        return _DIRECTING if hinted else _ON_PRACTICE if _is_on_practice(sentence, folded, language) else 0
    if sentence.startswith(("- ", "* ")):
        return 0
    return _DIRECTING if _directs(folded, language) and _is_on_practice(sentence, folded, language) else 0


def _directs(folded: str, language: Language) -> bool:
    clauses = (clause for _, clause in language.clauses(folded))
    return any(language.has(clause, "directions") for clause in clauses) or language.has(folded, "contrasts", "asides")


def _is_on_practice(sentence: str, folded: str, language: Language) -> bool:
    return (
        language.has(folded, "practice")
        or names_a_tool(folded)
        or any(name.kind == "command" for name in names_in(sentence))
        or (language.may_name_a_subject(folded) and language.subjects.search(folded) is not None)
        or (language.has(folded, "wishes", "objections") and language.has(folded, "craft"))
    )
