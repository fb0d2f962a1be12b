"""What a transcript shows around a message: what the agent had just done, and how it answered."""

import re
from collections.abc import Iterable
from functools import lru_cache

from moodloop.read.turns import Turn
from moodloop.sense.agent.tag import strip_tag
from moodloop.sense.person.phrase_classes import says
from moodloop.text.own_words import own_words, without_quotations

_LONG_REPLY = 2500  # characters: more than a screen
_FIRST_WORDS = 120
_OPENING = 200
_CLOSING = 600
_TERSE = 60
_CHOICE = re.compile(r"(?:^|\s)[1-9B-Eb-d]\W{0,2}$|^[1-9A-Ea-e](?:[,.)]|$)")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")  # where there are no spaces, a character stands for a word
_QUESTION_MARK = re.compile(r"\?(?![\w=&.])", re.ASCII)  # not the one in an address or in code


def context_of(previous: Turn | None) -> tuple[str, ...]:
    """Names for what the agent had just done."""
    if previous is None:
        return ()
    reply = strip_tag(previous.reply)
    facts = {
        "handed_over_checks": says("hands_over", closing(reply)),
        "asked_question": asks_question(reply),
        "claimed_success": says("claims_success", f"{reply[:_OPENING]}\n{reply[-_OPENING:]}"),
        "interrupted": previous.interrupted,
        "rejected_call": any(step.rejected for step in previous.steps),
        "long_reply": len(reply) > _LONG_REPLY,
    }
    return tuple(name for name, holds in facts.items() if holds)


def closing(reply: str) -> str:
    return reply.rstrip()[-_CLOSING:]


def asks_question(reply: str) -> bool:
    ending = closing(reply).replace("？", "?")
    return "?" in ending and bool(_QUESTION_MARK.search(without_quotations(ending)))


def offers(reply: str) -> bool:
    """Whether the reply ends by offering to do something."""
    return asks_question(reply) and says("offers", reply.rstrip()[-_OPENING:])


def accepts(text: str, reply: str) -> bool:
    """Whether a message only agrees to what the reply put forward, or picks one of its options."""
    if len(text) > _TERSE or not asks_question(strip_tag(reply)):
        return False
    return bool(_CHOICE.search(text)) or says("approval", text)


def concedes(reply: str) -> bool:
    """Whether the agent opens by admitting a fault."""
    return says("concedes", reply.lstrip()[:_FIRST_WORDS])


def repeats(text: str, earlier: Iterable[str]) -> bool:
    """Whether a message says again what an earlier one said. A short "go on" is said often, and means nothing."""
    now = _vocabulary(text)
    return len(now) >= 6 and any(len(now & then) > 0.7 * max(len(now), len(then)) for then in map(_vocabulary, earlier))


@lru_cache(maxsize=16)  # each message is compared with the next few
def _vocabulary(text: str) -> set[str]:
    return set(_WORD.findall(own_words(text)[:_CLOSING].lower()))
