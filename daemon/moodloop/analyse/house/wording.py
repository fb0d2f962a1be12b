"""Words a house rule from the clearest of the ways in which the person said it."""

import re
from collections import Counter
from collections.abc import Sequence

from moodloop.analyse.words.directives import TRAILING, Directive, Force
from moodloop.base.redact import MARK
from moodloop.sense.instructions.language import Language
from moodloop.sense.instructions.phrases import UNSPACED, fold
from moodloop.sense.instructions.sentences import names_in

# For a complaint that cannot be turned into an order by grammar alone.
QUOTING = "Check your work against this correction, which I have had to repeat: "

_LONGEST_RULE = 220
_MOST_COMPARED = 40
_STANDS_ALONE = 3  # topical terms, in a sentence with a "this" or a "them"
_BARE = 5  # words
_WHEREVER = "wherever it applies, without being asked"
_WITHOUT_ARTICLE = re.compile(
    r"^(use|run) (?!(?:the|an?|our|your|my) )(\S+ (?:tool|skill|agent|script|command)\b)", re.I
)
_NOT_OWN_WORDS = re.compile(rf"…|{re.escape(MARK)}|://|```|\[Image")
_CODE_OR_MARKUP = re.compile(r"`[^`]+`|(\S*(?:<\S|\]\(|\w\*|\*\w|~~)\S*)|`")
_CODE_OR_SHOUT = re.compile(r"`[^`]*`|\b[A-ZА-Я]{3,}\b|\bDO(?= NOT)")
_AGENT_MENTION = re.compile(r'@"([\w-]+)(?:[^"]*")?')


def wordings(directives: Sequence[Directive]) -> list[tuple[str, Directive]]:
    """Each directive that can stand alone, as a rule. The clearest comes first."""
    compared = directives[:_MOST_COMPARED]
    heard = [directive for directive in compared for _ in directive.sentence.remarks[:3]]
    counts = Counter(term for directive in heard for term in directive.gist.terms)
    spellings = Counter(word for directive in heard for word in directive.text.split())

    def clarity(worded: tuple[str, Directive]) -> tuple[bool, float, int]:
        """A general order beats one that is tangled up with a task, and a usual spelling beats a slip."""
        rule, directive = worded
        language, words = directive.sentence.language, fold(rule.replace(_WHEREVER, ""))
        shared = sum(2 * counts[term] > len(heard) for term in directive.gist.terms)
        stray = sum(2 * counts[term] < len(heard) for term in directive.gist.terms) if len(heard) > 2 else 0
        score = 2 * directive.force + 2 * shared - stray / 3 - len(rule) // 80
        score += sum(language.has(words, marks) for marks in ("conditions", "contrasts", "standing"))
        score += 2 * language.has(words, "directions", "standing") - 3 * language.has(words, "pointers")
        score -= (_WHEREVER in rule) + any(map(str.isdecimal, directive.gist.terms))
        return not rule.startswith(QUOTING), score, sum(spellings[word] for word in directive.text.split())

    return sorted(((rule, each) for each in compared if (rule := as_rule(each))), key=clarity, reverse=True)


def title_of(rule: str) -> str:
    return rule.replace(QUOTING, "You keep saying ").replace(f" {_WHEREVER}", "").rstrip(".。")


def as_rule(directive: Directive) -> str | None:
    """None if the words lean on their surroundings, or are not all the person's own."""
    language = directive.sentence.language
    if _NOT_OWN_WORDS.search(directive.text) or len(directive.text) > _LONGEST_RULE:
        return None
    text = _without_afterthought(directive.text, language)
    order = _as_order(text, language)
    reworded, order = order != text, _tidied(order, language)
    if _dangles(order, directive) or (language.spaced and " " not in order):
        return None
    if not reworded and (directive.force == Force.COMPLAINT or language.has(fold(text), "omissions", "reproaches")):
        return f"{QUOTING}“{_with_code_marked(directive.text)}”."
    rule = _capitalised(_with_code_marked(order), language)
    if _is_bare(order, directive):
        rule += f" {_WHEREVER}"
    elif not reworded and directive.force == Force.ASIDE and language.code == "en":
        rule += " without being asked"
    return rule + ("。" if re.search(f"[{UNSPACED}]", order) else ".")


def _dangles(order: str, directive: Directive) -> bool:
    """A "these" or an "it" needs something before it to stand for: a name, or an earlier clause."""
    language, folded = directive.sentence.language, fold(order)
    pointer = language.pattern("pointers").search(folded)
    if not pointer or language.pattern("local").match(folded, pointer.start()):  # "this repo" is no loose end
        return False
    if not language.spaced or directive.force == Force.STANDING:  # one that was laid down is worth the person's edit
        return not directive.gist.names and len(directive.gist.topical) < _STANDS_ALONE
    return not (names_in(order[: pointer.end()]) or len(language.clauses(folded[: pointer.end()])) > 1)


def _is_bare(order: str, directive: Directive) -> bool:
    """Such as "use the wizard", which says neither when nor instead of what."""
    language, folded = directive.sentence.language, fold(order)
    qualified = language.has(folded, "conditions", "negations", "contrasts", "standing")
    return language.has(folded, "bare") and not qualified and len(order.split()) <= _BARE


def _without_afterthought(text: str, language: Language) -> str:
    afterthought = language.pattern("afterthoughts").search(fold(text))
    return text[: afterthought.start()].rstrip(TRAILING) if afterthought else text


def _as_order(text: str, language: Language) -> str:
    for pattern, replacement in language.rewrites:
        if start := pattern.match(fold(text)):
            last_word = text[: start.end()].rpartition(" ")[2]
            opening, rest = replacement.replace("*", last_word), text[start.end() :].lstrip(" ,:")
            if language.has(fold(start[0]), "reproaches"):  # "why are you in A, not B?" must not forbid both
                rest = rest.replace(", not ", " instead of ")
            if language.has(fold(opening), "conditions") and language.has(fold(rest), "conditions"):
                opening = last_word
            return f"{opening} {rest}".strip()
    return text


def _tidied(order: str, language: Language) -> str:
    for pattern, replacement in language.tidying:
        for found in reversed(list(pattern.finditer(fold(order)))):
            before, after = order[: found.start()], order[found.end() :]
            if before.count("`") % 2 == 0:
                order = f"{before}{replacement.replace('*', found[0].split()[0])}".rstrip() + after
    if order.count("(") != order.count(")"):  # cut out of a bracket, or off in one
        order = order.partition("(")[0].replace(")", "")
    return _WITHOUT_ARTICLE.sub(r"\1 the \2", order.strip(" ,"))


def _with_code_marked(text: str) -> str:
    """Commands and files go in backticks, and so does whatever Markdown would take for markup."""
    text = _AGENT_MENTION.sub(r"@\1", text)
    for name in reversed(names_in(text)):
        text = f"{text[: name.start].removesuffix('@')}`{name.text}`{text[name.end :]}"
    return _CODE_OR_MARKUP.sub(_as_code, text)


def _as_code(match: re.Match[str]) -> str:
    if match[1]:
        return "`" + match[1].replace("`", "") + "`"
    return "" if match[0] == "`" else match[0]


def _capitalised(text: str, language: Language) -> str:
    """Without the shouting, which a rule does not need."""
    text = _CODE_OR_SHOUT.sub(lambda word: word[0].lower() if fold(word[0]) in language.common else word[0], text)
    if language.code == "en":
        text = re.sub(r"`[^`]*`|\bi\b(?![./])", lambda match: "I" if match[0] == "i" else match[0], text)
    return text[:1].upper() + text[1:] if language.spaced else text
