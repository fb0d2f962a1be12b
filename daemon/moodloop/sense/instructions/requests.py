"""Finds where a person asks for a rule in so many words: "make that a rule", "from now on …"."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from moodloop.read.turns import Message, Turn
from moodloop.sense.instructions import DOCUMENT, GREETING, colon_in
from moodloop.sense.instructions.orders import NOT, as_rule, is_order, point_of, stands_alone, terms_of
from moodloop.sense.instructions.sentences import Sentence, split_sentences
from moodloop.sense.person import judge
from moodloop.store.patterns import PatternKind
from moodloop.store.records import EXCERPT_LIMIT, Instruction, Signal, match_of, signal_id
from moodloop.text.formatting import one_line
from moodloop.text.language import Language, languages
from moodloop.text.own_words import own_words
from moodloop.text.phrases import fold
from moodloop.text.redact import redact

_PHRASES = ("rule_requests", "file_requests", "henceforth")
_MARKS = " ,;:.!?`、，：。！？-–—"
_QUOTED_AFTER_A_COLON = re.compile(r"""([:：]\s*)["“«「']([^"”»」\n]{1,300})["”»」']\.?\s*\Z""")
_INTRODUCES = re.compile(r"`?\s*(?::|[-–—]+ )")
_ENDS_CLAUSE = re.compile(r"`?\s*(?:[,;.!?、。！？]|$)")


class _Request(NamedTuple):
    language: Language
    is_for_a_rule: bool  # and not only for a line in a file
    points: bool  # it has a "this"
    before: str  # the rest of its sentence
    after: str | None  # None unless it introduces what follows


def requests_of(turn: Turn, earlier: Sequence[Turn], project: str, *, keep_words: bool) -> list[Signal]:
    """The words that are to be a rule, each with a match. Where they cannot be told or kept, only the request."""
    found: list[Signal] = []
    said = list(messages_in([*earlier[-2:], turn]))
    for index, (its_turn, message, question) in enumerate(said):
        if its_turn is not turn or (sentences := requested_in(message.text, question)) is None:
            continue
        if not sentences and index and _is_bare(message.text):
            before_turn, before, asked = said[index - 1]
            is_just_before = any(before_turn is each for each in (*earlier[-1:], turn))
            if is_just_before and (sentences := correction_in(before.text, asked)):
                its_turn, message = before_turn, before  # the words stay with their message, to be forgotten with it
        found += request_signals(its_turn, message, project, sentences if keep_words else [])
    return found


def messages_in(turns: Sequence[Turn]) -> Iterator[tuple[Turn, Message, str]]:
    """Each message, with its turn and the reply that it answers, which may have asked for a password."""
    for previous, turn in zip([None, *turns], turns, strict=False):
        for message in turn.messages:
            yield turn, message, previous.reply if previous and message.after_steps is None else ""


def request_signals(turn: Turn, message: Message, project: str, sentences: Sequence[str]) -> list[Signal]:
    said = Instruction(
        id=request_id(turn.host, message.id),
        timestamp=turn.timestamp,
        host=turn.host,
        session_id=turn.session_id,
        turn_id=turn.id,
        project=project,
        excerpt="\n".join(sentences) or None,
        message_id=message.id,
    )
    return [said, match_of(said, requested_pattern(worded(sentences)), "order")] if sentences else [said]


def request_id(host: str, message_id: str) -> str:
    return signal_id("request", host, message_id)


def is_request(signal: Signal) -> bool:
    return isinstance(signal, Instruction) and signal.id == request_id(signal.host, signal.message_id)


def requested_pattern(rule: str) -> str:
    return PatternKind.REQUESTED.pattern(signal_id(*rule.split()))


def worded(sentences: Sequence[str]) -> str:
    """The sentences as the text of a rule."""
    return " ".join(as_rule(Sentence(text.lower() if text.isupper() else text)) for text in sentences)


def requested_in(text: str, question: str = "") -> list[str] | None:
    """The sentences that a message asks to make a rule: none if they are elsewhere, None if it does not ask."""
    words = own_words(_unquoted(text))
    if len(words) > DOCUMENT or not any(_asking_in(fold(each)) for each in split_sentences(words)):
        return None  # before redacting, which takes longer
    sentences, own = _sentences(text, question)
    for index, sentence in enumerate(sentences[:own]):
        if request := _request_in(sentence):
            # A short sentence does not tell its language, but the request beside it does.
            alike = (Sentence(each.text, request.language) for each in sentences)
            read = [other if _is_ruling(other) else each for each, other in zip(sentences, alike, strict=True)]
            return _referred_to(request, read[:index], read[index + 1 :], text)
    orders = [order for sentence in sentences[:own] if (order := _lasting_order(sentence))]
    return _fitting(list(filter(_is_usable, orders)), text) if orders else None


def correction_in(text: str, question: str = "") -> list[str]:
    """The sentences of a message that tell the agent what to do differently, if it has any."""
    if len(own_words(text)) > DOCUMENT:
        return []
    sentences, own = _sentences(text, question)
    usable = [each for each in sentences[:own] if _is_usable(each) and not _request_in(each)]
    chosen = list(filter(_is_ruling, usable))
    if not chosen and judge(text, "Done.").kind in ("frustrated", "correction"):
        chosen = [each for each in usable if point_of(each).has("directions") or each.has("contrasts")]
    return _fitting(chosen, text)


def _is_bare(text: str) -> bool:
    """Whether a message says no more than "yes, make that a rule", and so must be about the one before it."""
    for sentence in _sentences(text)[0]:
        request = _request_in(sentence)
        rest = Sentence(request.before + (request.after or "")) if request else sentence
        if len(terms_of(point_of(rest))) > 1 or _is_ruling(rest):
            return False
    return True


def _asking_in(folded: str) -> list[Language]:
    """The languages that have a phrase of a request in it. One is often too short to tell its language by."""
    return [each for each in languages("orders") if each.pattern(*_PHRASES).search(folded)]


def _unquoted(text: str) -> str:
    """The text without the quotation marks around its end, after a colon. Only a request reads on after one."""
    return _QUOTED_AFTER_A_COLON.sub(r"\1\2", text)


def _sentences(text: str, question: str = "") -> tuple[list[Sentence], int]:
    """The sentences of a message, and how many of them begin before any prose that may be pasted."""
    sentences: list[Sentence] = []
    ends = []
    for line in own_words(_unquoted(redact(text, question))).split("\n"):
        in_line = [Sentence(one_line(each)) for each in split_sentences(line)]
        for sentence in in_line:
            sentences.append(sentence)
            ends += [len(sentences)] if colon_in(sentence) else []
        # A line that points at something introduces it, unless it complains of it.
        points = any(each.has("pointers") and not each.has("blame", "negations", "standing") for each in in_line)
        ends += [len(sentences)] if points or GREETING.fullmatch(line) else []
    return sentences, min(ends, default=len(sentences))


def _in_each_language(sentence: Sentence) -> list[Sentence]:
    likeliest_first = sorted(_asking_in(sentence.folded), key=lambda language: language is not sentence.language)
    return [Sentence(sentence.text, language) for language in likeliest_first]


def _request_in(sentence: Sentence) -> _Request | None:
    for each in _in_each_language(sentence):
        language, text = each.language, each.text
        if not (found := language.pattern("rule_requests", "file_requests").search(each.folded)):
            continue
        start, end = found.span()
        colon = colon_in(each)
        is_question = text.rstrip("!").endswith(("?", "？")) and not each.has("polite")
        if (
            start not in each.clause_starts()
            or (colon and colon.end() <= start)
            or is_question
            or _is_quoted(each, start)
        ):
            continue
        rest = each.folded[end:]
        link = _INTRODUCES.match(rest) or re.match(rf"`?,? {language.pattern('request_links').pattern}", rest)
        aside = language.pattern("afterthoughts", "endings", "joints", "henceforth", "local", "request_reasons").search(
            rest
        )
        if link or _ENDS_CLAUSE.match(rest) or (aside and len(rest[: aside.start()].split()) <= aside[0].count(" ")):
            before = re.sub(rf"{language.pattern('joints', 'filler').pattern}\W*$", "", each.folded[:start])
            return _Request(
                language=language,
                is_for_a_rule=bool(language.pattern("rule_requests").match(each.folded, start)),
                points=language.has("pointers", found[0]),
                before=text[: len(before)].rstrip(_MARKS.replace("`", "")) if each.opening < start else "",
                after=text[end + link.end() :].lstrip(" :：,").rstrip("?") if link else None,
            )
    return None


def _is_quoted(sentence: Sentence, position: int) -> bool:
    return any(sentence.text.count(mark, 0, position) % 2 for mark in '`"')


def _referred_to(request: _Request, before: list[Sentence], after: list[Sentence], text: str) -> list[str]:
    """The sentences that a request is about."""
    if request.after is not None:
        introduced = [Sentence(request.after)] if request.after else after
        is_meant = request.is_for_a_rule or request.points or any(map(_is_ruling, introduced))
        rest = filter(_is_ruling, after) if request.after else ()
        return _fitting(list(filter(_is_usable, [*introduced, *rest])), text) if is_meant else []
    beside = Sentence(request.before)
    usable = [beside] if _is_usable(beside) and _is_ruling(beside) else list(filter(_is_usable, [*before, beside]))
    rulings = list(filter(_is_ruling, usable))
    # Further back, "the page should be blue" is a task.
    rulings = [each for each in rulings if each is rulings[-1] or is_order(each) or point_of(each).has("rulings")]
    rulings = rulings or [each for each in after[:1] if _is_usable(each) and _is_ruling(each)]
    return _fitting(rulings or (list(filter(_is_statement, usable[-1:])) if request.is_for_a_rule else []), text)


def _is_statement(sentence: Sentence) -> bool:
    """Whether it may say how things are done, as "tests live beside their module" does."""
    point = point_of(sentence)
    return (len(terms_of(point)) > 2 or point.has("directions")) and not point.has("accounts", "blame")


def _lasting_order(sentence: Sentence) -> Sentence | None:
    """The order in "from now on, ask first". There is none in "from now on the API returns 404"."""
    for each in _in_each_language(sentence):
        if not (found := each.language.pattern("henceforth").search(each.folded)):
            continue
        colon = colon_in(each)
        if (
            each.has("passing", "fleeting")
            or _is_quoted(each, found.start())
            or (colon and colon.end() <= found.start())
        ):
            continue
        head, tail = each.text[: found.start()], each.text[found.end() :]
        if each.has("polite", "afterthoughts"):  # "can you … from now on?" is no question
            tail = tail.rstrip("?")
        lead_in = rf"(?:[,;，—-]|{each.language.pattern('joints', 'buts').pattern})\s*$"
        begins_a_clause = each.opening >= found.start() or re.search(lead_in, each.folded[: found.start()])
        rest = tail.lstrip(" ,:，、") if begins_a_clause and tail.strip(_MARKS) else head.rstrip(" ,") + tail
        order = Sentence(rest, each.language)
        is_conditional = order.language.pattern("conditions").match(order.folded, order.opening)
        clauses = [Sentence(rest[start:], each.language) for start in order.clause_starts()]
        if not rest.endswith(("?", "？")) and any(map(_directs, clauses[: 2 if is_conditional else 1])):
            return order
    return None


def _directs(clause: Sentence) -> bool:
    return clause.has("rulings", "directions", "habits") and not clause.has("forecasts", "idioms")


def _is_usable(sentence: Sentence) -> bool:
    """Whether it could be a rule, and is no account of what the agent did."""
    point = point_of(sentence)
    tells = point.has("reproaches", "omissions") or point.language.pattern("blame").match(point.folded)
    is_order_too = point.has("rulings")
    has_words = len(set(terms_of(point)) - {NOT}) > (not point.has("rulings", "directions", "habits"))
    return has_words and stands_alone(sentence) and not point.has("idioms") and (is_order_too or not tells)


def _is_ruling(sentence: Sentence) -> bool:
    return not sentence.has("passing") and (is_order(sentence) or point_of(sentence).has("rulings", "duties"))


def _fitting(sentences: Sequence[Sentence], text: str) -> list[str]:
    """Their texts, or none unless all fit an excerpt: a part of a rule may say something else than the whole."""
    texts = [sentence.text for sentence in sentences]
    is_whole = all(word in text for each in texts for word in re.findall(r"\w+", each))
    return texts if is_whole and len("\n".join(texts)) <= EXCERPT_LIMIT else []
