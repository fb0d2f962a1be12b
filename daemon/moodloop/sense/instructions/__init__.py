"""Keeps the sentences of a message that are a standing order, or that a catalogue entry knows."""

import re
from collections.abc import Iterator, Sequence

from moodloop.read.turns import Turn
from moodloop.sense.instructions.catalogue import Catalogue
from moodloop.sense.instructions.orders import is_order, order_patterns
from moodloop.sense.instructions.sentences import Sentence, split_sentences
from moodloop.sense.person.context import context_of
from moodloop.store.records import EXCERPT_LIMIT, Instruction, Signal, match_of, signal_id
from moodloop.text.formatting import one_line
from moodloop.text.own_words import own_words
from moodloop.text.redact import redact

# A longer message describes a task, and most of its dos and don'ts end with that task.
_BRIEF = 600
# Longer still, it is a document: a pasted plan, or a prompt that some tool wrote.
DOCUMENT = 1500
_COLON = re.compile(r":(?:\s|$)|：")
_CODE_OR_COLON = re.compile(rf"`[^`]*`|({_COLON.pattern})")
GREETING = re.compile(r"\S+(?: \S+){0,2},")


def instructions_of(turn: Turn, earlier: Sequence[Turn], project: str, catalogue: Catalogue) -> list[Signal]:
    """At most one instruction for each message, and a match for each standing order in it."""
    found: list[Signal] = []
    for message in turn.messages:
        before = turn if message.after_steps is not None else earlier[-1] if earlier else None
        question = before.reply if before and before is not turn else ""
        if not (kept := sentences_to_keep(message.text, catalogue, question)):
            continue
        said = Instruction(
            id=signal_id("instruction", turn.host, message.id),
            timestamp=turn.timestamp,
            host=turn.host,
            session_id=turn.session_id,
            turn_id=turn.id,
            project=project,
            excerpt="\n".join(sentence.text for sentence in kept),
            message_id=message.id,
            context=context_of(before),
        )
        found.append(said)
        for order in filter(is_order, kept):
            found.append(match_of(said, order_patterns(order).pattern, "order", _hint(message.text, order)))
    return found


def _hint(text: str, order: Sentence) -> str:
    """A digest of the message if the order follows other words, or "". It may be a paste, whose copies count once."""
    before = map(Sentence, split_sentences(one_line(text).partition(order.text)[0]))
    own = (is_order(each) or each.language.common.issuperset(re.findall(r"\w+", each.folded)) for each in before)
    return "" if all(own) else signal_id(one_line(text))[:8]


def sentences_to_keep(text: str, catalogue: Catalogue, question: str = "") -> list[Sentence]:
    """The sentences to keep of a message: as many as fit an excerpt, in the order they were written."""
    if len(words := own_words(text)) > DOCUMENT:
        return []
    redacted = redact(text, question)  # whole, since what marks a secret may be in a line that is left out
    kept, room = [], EXCERPT_LIMIT + 1
    for sentence in _before_any_paste(own_words(redacted)):
        if is_order(sentence) and sentence.text not in one_line(text):
            continue  # markup was cut out of it, and the rest may say something else
        lasting = len(words) <= _BRIEF or sentence.has("standing", "reminders", "omissions", "reproaches")
        if len(sentence.text) < room and (is_order(sentence) or (lasting and _is_in_catalogue(sentence, catalogue))):
            kept.append(sentence)
            room -= len(sentence.text) + 1
    return kept


def may_hold_a_paste(text: str) -> bool:
    """Whether some of its prose follows words that could introduce somebody else's."""
    words = own_words(text)[:DOCUMENT]
    return len(list(_before_any_paste(words))) < len(split_sentences(words))


def without_paste(complaint: str) -> list[str]:
    """The sentences of a complaint's excerpt. Of what a colon introduces, only those that blame the agent."""
    sentences = split_sentences(complaint)
    own = len(list(_before_any_paste(complaint))) if _COLON.search(complaint) else len(sentences)
    lead_in = [_COLON.split(text)[0] for text in sentences[own : own + 1]]
    return [*sentences[:own], *lead_in, *(text for text in sentences[own:] if Sentence(text).has("blame", "omissions"))]


def colon_in(sentence: Sentence) -> re.Match[str] | None:
    """The first colon that may introduce something. That of "I told you:" does not."""
    return next((found for found in _CODE_OR_COLON.finditer(sentence.text, sentence.opening) if found[1]), None)


def _is_in_catalogue(sentence: Sentence, catalogue: Catalogue) -> bool:
    stances = set(catalogue.stances(sentence).values())
    return bool(stances & {"asks", "hints"}) or ("names_fault" in stances and sentence.has("reproaches"))


def _before_any_paste(words: str) -> Iterator[Sentence]:
    """The sentences up to any pasted prose, which follows a colon, a greeting, or a line that points at it."""
    for line in words.split("\n"):
        sentences = [Sentence(one_line(text)) for text in split_sentences(line)]
        for sentence in sentences:
            colon = colon_in(sentence)
            if colon and not is_order(Sentence(sentence.text[: colon.start()], sentence.language)):
                return
            yield sentence
            if colon:
                return
        if GREETING.fullmatch(line) or any(each.has("pointers") and not is_order(each) for each in sentences):
            return
