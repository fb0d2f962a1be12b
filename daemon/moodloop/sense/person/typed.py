"""Reads a rating that the person typed, such as "8/10" or "2 - the fix broke login".

"8/10" and "rating: 8" count after any reply. A bare number does not if the reply asked for a choice or an amount, or
had a list that reaches it. "3 tests fail", "2) keep the name" and "2 - go ahead" are no ratings.
"""

import re
import unicodedata

from moodloop.sense.person.context import asks_question, closing
from moodloop.sense.person.facts import facts_of
from moodloop.sense.person.phrase_classes import ANGER, REASONS, is_phrase, says
from moodloop.text.language import languages
from moodloop.text.phrases import fold, respell

_LONGEST = 1000  # characters; a longer message that starts with a bare number is something else
_FULL_WIDTH = re.compile("[！-～\u3000\u00a0\u2002-\u200a\u202f]")  # and spaces of other widths
_NUMBER = re.compile(r"(?P<label>10[点分점][満满滿]?[点分]?中|[^\d\n]{0,30})(?P<number>10|\d(?:[.,]\d)?)(?![.,]?\d)")
_SCALE = re.compile(r"[点分점]? ?(?P<word>/|[^\W\d]{1,6}(?: [^\W\d]{1,3})?) ?10(?![\d/%]|[.,]\d)[点分점]?")
_POINTS = re.compile(r"\A[点分점](?:です|かな|吧)?(?!\w)")
_DASH_OR_COLON = re.compile(r"(?: ?[–—:]| -{1,2}|-{1,2}(?=[ \u3040-\u9fff]))(?![\d>]| ?\d+(?:$|[ %]))")
_PAUSE = re.compile(r" ?[-–—:,.!;、。(\n]|$")
_ANOTHER_ITEM = re.compile(
    r"\A, ?\d{1,2}(?:,| (?:and|are|&) )|(?:^|[,;.。] ?)[ \t]{0,8}\d{1,2} ?[-–—:.)、](?!\d)", re.MULTILINE
)
_MENU_ITEM = re.compile(r"(?<![\d.,/a-z-])(\d{1,2})(?:[.):\]】、\ufe0f]|\*\*| ?[-–—|(]| :|$)(?!\d)", re.MULTILINE)
_NAMED_ITEM = re.compile(
    r"(?:^#{1,4}|option|opci[oó]n|op[cç][aã]o|variante?|approach|вариант|案|选项|選項) ?(\d)(?!\d)",
    re.MULTILINE | re.IGNORECASE,
)
_LETTERED_ITEM = re.compile(r"^[-*# (]{0,6}([A-H])[.):]", re.MULTILINE | re.IGNORECASE)
_ONE_TO_TEN = re.compile(r"(?<!\d)[01] ?\D{1,5} ?10(?!\d)")
_CIRCLED = re.compile("[①-⑩]")
_HAN_DIGITS = "一二三四五六七八九"
_HAN_ITEM = re.compile(rf"[{_HAN_DIGITS}](?=[:：、)）（(*]|$)", re.MULTILINE)

_PLEASED = {"praise", "delight"}
_DISPLEASED = {"dislike", "looks", "wrong", "damaged", "persists", "broken", "told", "unasked", "untrue", *ANGER}


def typed_rating(text: str, previous: str) -> tuple[int, str] | None:
    """The rating and its reason, if the number is not a count, a list item, or an answer to `previous`."""
    text = text.strip().strip("*")
    if not previous.strip():
        return None
    plain = _FULL_WIDTH.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    match = _NUMBER.match(plain)
    if not match or (match["label"] and not _is_word_for("rating", match["label"].rstrip(" :="))):
        return None
    number = float(match["number"].replace(",", "."))
    scale = _SCALE.match(plain, match.end())
    if scale and (scale["word"] == "/" or _is_word_for("out_of", scale["word"])):
        rest = plain[scale.end() :]
        is_rating = bool(_PAUSE.match(rest)) or not says("counted", rest[:_LONGEST])
    else:
        rest = _POINTS.sub("", plain[match.end() :])
        if match["label"]:
            is_rating = bool(_PAUSE.match(rest))
        else:
            is_rating = match["number"].isdigit() and number > 0 and _is_rating(int(number), rest, previous)
    reason = text[len(text) - len(rest) :].lstrip(" \n-–—:,.!;、。，：！")
    return (max(1, int(number + 0.5)), reason) if is_rating else None


def _is_word_for(key: str, words: str) -> bool:
    """Whether the words are a phrase of that list in any language. One word is too little to tell which."""
    return any(one.pattern(key).fullmatch(" " * one.spaced + respell(fold(words))) for one in languages("person"))


def _is_rating(number: int, rest: str, previous: str) -> bool:
    """Whether a number with no scale is a rating: neither the words after it nor the agent's reply explain it."""
    if len(rest) > _LONGEST or _ANOTHER_ITEM.search(rest):
        return False
    invited = says("invites_verdict", closing(previous))
    if not (invited and _ONE_TO_TEN.search(closing(previous))) and (
        number <= _menu_length(previous) or _wants_number(previous)
    ):
        return False
    was_asked = asks_question(previous) and not invited
    if not rest.strip(".!。 👍👎🎉😡"):
        return not was_asked
    reason = rest.lstrip(" -–—:,.!、。(")
    classes = facts_of(reason, previous).places
    if _DASH_OR_COLON.match(rest):
        agrees = classes.keys() & (_PLEASED if number > 5 else {*REASONS, *ANGER})
        # From a list further up: "2 - go ahead". "Build" is no order in "2 - build fails",
        # and "4 - add tests next time" asks for nothing now.
        orders = "approval" in classes or ("task" in classes and not says("next_time", reason))
        picks = number <= 4 and orders and not classes.keys() & _DISPLEASED
        return bool(agrees) or not (was_asked or picks)
    if rest.startswith((",", "、", "!", "。", " (", "(", "\n")):
        return bool(classes.keys() & (_PLEASED | _DISPLEASED if number > 5 else _DISPLEASED))
    # With nothing but a space, the number may count what follows: "8 nice" is a rating, "8 nice icons" is not.
    return number > 5 and rest.startswith((" ", ". ")) and any(is_phrase(name, reason) for name in _PLEASED)


def _wants_number(reply: str) -> bool:
    """Whether the reply asks for a choice or an amount, with or without a question mark."""
    ending = closing(reply)
    return says("wants_number", ending if asks_question(reply) else ending[-120:])


def _menu_length(reply: str) -> int:
    """The last number of a numbered or lettered list in the reply, whose start may have been cut off."""
    plain = _HAN_ITEM.sub(lambda digit: f" {_HAN_DIGITS.index(digit[0]) + 1}", reply[-20_000:])
    plain = unicodedata.normalize("NFKC", _CIRCLED.sub(r" \g<0>)", plain))
    numbers = {int(number) for number in _MENU_ITEM.findall(plain) + _NAMED_ITEM.findall(plain)}
    numbers |= {ord(letter.lower()) - ord("a") + 1 for letter in _LETTERED_ITEM.findall(plain)}
    return max((number for number in numbers if number - 1 in numbers), default=0)
