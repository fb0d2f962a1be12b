"""Compares the words of two instructions."""

import re
from functools import lru_cache

from moodloop.sense.instructions.orders import NOT, OrderPatterns, patterns_of_terms, point_of, stands_alone, terms_of
from moodloop.sense.instructions.sentences import Sentence, names_in, split_sentences
from moodloop.text.phrases import UNSPACED
from moodloop.text.redact import MARK

_LONGEST_ORDER = 300  # characters
_EMPHASIS = re.compile(r"(`[^`]*`)|(?<![\w*/])(\*{1,3}|_{1,3})(?=[\w`])([^*]+?)(?<=[^\s/])\2(?![\w*/])")
_CASED = re.compile(r"(`[^`]*`|(?<!\S)-\w+)|[^`\s]+")  # -d is not -D
_CODE = re.compile(r"`([^`]+)`")
_LINK = re.compile(r"\]\((?!\w+:)|(?<!\S)@\S+\.\w")
_COMMAND = re.compile(r"`(?:git|gh|docker|npm|npx|pnpm|yarn|bun|pip|uv)\b|\bgit \w")
_FIRM = re.compile(r"(?:\w+: )?(?:always|never|do not|don't|no)\b(?!.*\b(?:it|them|this|these|those|here)\b)", re.I)
_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")
_FILLER = frozenset("always never do don't not ever no avoid use using run running please the a an must you".split())  # noqa: SIM905
_EXCEPTIONS = frozenset({"unless", "except", "without", "if", "when", "while", "until", "only", "but", "in", "on"})
# What an order's terms leave out, though it turns the order into another: "rebase main", "rebase onto main".
_RELATION = re.compile(r"\b(?:on|onto|to|into|from|in|for|with|by|over|under|out|off|up|down|all|only|more|my|your)\b")
_STRESS = re.compile(r"^(?:(?:important|critical|note|remember|reminder|warning): )?(?:please )?(?:always )?")
# "Returns a list", "The cache is shared", "Server: Hono". The verbs that can begin an order are too many to list.
_DESCRIBES = re.compile(r"(?!.*\b(?:must|should)\b)(?:\w+(?:[^s]s|ed)\b|.*(?:\b(?:is|are|has|have)\b|: | [–—-] )|the )")
_SIZE = re.compile(r"\b\d+(?=[ -]?(?:char|column|lines|space|%))")
_ENTRY = re.compile(r"(?:[\w/&.-]+(?: [\w/&.-]+){0,2}|`[^`]+`|\[[^]]+\]\(\S+\))(?::| [–—-]) ")
_OF_THE_REPOSITORY = re.compile(r"\b(?:commit(?:s|ting)?|rebase|squash|force.push|pull requests?|prs?)\b", re.I)
_CHOOSES = re.compile(r"(?:use|prefer|indent with) (.+)")
# To choose one of a kind is to turn down the rest.
_RIVALS = re.compile(
    r"\b(?:(?P<indent>tabs?|(?:\d[ -])?spaces?)|(?P<quotes>single|double)(?= quotes)|(?P<manager>npm|pnpm|yarn|bun)"
    r"|(?P<case>(?:camel|snake|kebab|pascal)[ _-]?case))(?![\w-])"
)


@lru_cache(4096)
def bare(text: str) -> str:
    """The text without its case, spacing, emphasis and final stop."""
    plain = _EMPHASIS.sub(lambda found: found[1] or found[3], text.replace("’", "'"))
    folded = _CASED.sub(lambda found: found[1] or found[0].casefold(), plain)
    return " ".join(folded.replace("`", "").split()).rstrip(".!。")


def gist(text: str) -> str:
    """The bare text without its stress, and with one word for all bans."""
    return re.sub(r"^(?:(?:you )?must not|do not|don't) ", "never ", _STRESS.sub("", bare(text)))


def is_label(text: str) -> bool:
    """Whether it says too little by itself to repeat anything. What redaction hid may differ, too."""
    if text.endswith((":", "：")) or MARK in text:
        return True
    return len(_WORD.findall(text)) < 4 and not Sentence(bare(text)).has("rulings", "directions", "orders", "negations")


def is_firm(text: str) -> bool:
    """Whether it says that it holds always, and leans on nothing around it."""
    return bool(_FIRM.match(bare(text)))


def is_whole_order(text: str) -> bool:
    """Whether it says enough to be understood under any heading, and does not just describe what that is about."""
    first = next(iter(split_sentences(bare(text))), "")
    is_order = point_of(Sentence(first)).has("orders", "rulings", "directions") or not _DESCRIBES.match(first)
    return is_firm(text) or (is_order and len(_WORD.findall(text)) >= 4 and stands_alone(Sentence(first)))


def is_action(text: str) -> bool:
    """Whether it may be one step of a procedure: it says to run something, and not that this always holds."""
    return not is_firm(text) and bool(re.match(r"(?:then )?(?:run|build|commit|push|update|check|`)", text, re.I))


def is_entry(text: str) -> bool:
    """Whether it is a label with a fact, as in a list of tools or of files."""
    return bool(_ENTRY.match(text)) and not is_whole_order(text)


def holds_everywhere(text: str) -> bool:
    """Whether it is about commits or the like, which no part of a project has to itself."""
    return bool(_OF_THE_REPOSITORY.search(text) or re.search(r"\bgit \w", text))


def choices(text: str) -> dict[str, str]:
    """The questions that it settles, with its answers: "use tabs", "prefer a over b", "wrap at 80 columns"."""
    words, found = gist(text).casefold(), {}
    if re.search(r"\b(?:or|it|them|here)\b", words):
        return {}
    if len(sizes := _SIZE.findall(words)) == 1 and is_whole_order(text):
        found[_SIZE.sub("<size>", words)] = sizes[0]
    if chosen := _CHOOSES.fullmatch(words):
        if len(sides := chosen[1].split(" over ")) == 2:
            found[" or ".join(sorted(sides))] = sides[0]
        elif len(rivals := list(_RIVALS.finditer(chosen[1]))) == 1:
            found[_RIVALS.sub(f"<{rivals[0].lastgroup}>", chosen[1])] = re.sub(r"[\d _-]|s$", "", rivals[0][0])
    return found


def names_a_command(text: str) -> bool:
    return bool(_COMMAND.search(text)) or any(name.kind == "command" for name in names_in(text))


def names_a_file(text: str) -> bool:
    return has_link(text) or any(name.kind == "file" and "*" not in name.text for name in names_in(text))


def has_link(text: str) -> bool:
    return bool(_LINK.search(text))


def adds_nothing(text: str, other: str) -> bool:
    """Whether each of its telling words is in the other, and the other makes no exception that it lacks."""
    return _words(text) <= _words(other) and not (_words(other) - _words(text)) & _EXCEPTIONS


def says_as_little(text: str, other: str) -> bool:
    """Of two that mean the same in other words: whether it has no name, number or sentence more."""
    details = {name.text for name in names_in(text)} | set(re.findall(r"\d+", text))
    is_short = len(_words(text)) <= len(_words(other)) + 2 and len(split_sentences(text)) <= len(split_sentences(other))
    return (
        is_short
        and not (_words(other) - _words(text)) & (_EXCEPTIONS - {"in", "on"})
        and all(detail in other for detail in details)
    )


def stances(text: str) -> list[OrderPatterns]:
    """What its first clause orders, and the opposite. "Use a, not b" is for a and against b, too."""
    first = next(iter(split_sentences(text)), "").partition("; ")[0]
    if len(first) > _LONGEST_ORDER or MARK in first or first.endswith((":", "?")) or not re.match(r"[\w*]", first):
        return []
    point = point_of(Sentence(_EMPHASIS.sub(lambda found: found[1] or found[3], first)))
    terms, is_order = terms_of(point), point.has("orders", "rulings", "directions", "negations")
    if len(set(terms) - {NOT}) < (1 if is_order else 3) or point.has("pointers"):
        return []
    is_choice = len(terms) == 3 and terms[1] == NOT and point.has("orders")
    return [patterns_of_terms(each) for each in ([terms, terms[:1], terms[1:]] if is_choice else [terms])]


def name_the_same(text: str, other: str) -> bool:
    """Of two with opposite stances: whether they agree in what terms leave out, such as signs and small words."""
    one, two = (split_sentences(each)[0].partition("; ")[0] for each in (text, other))
    points = [point_of(Sentence(each)) for each in (one, two)]
    small = [_RELATION.findall(_CODE.sub("", point.folded)) for point in points]
    pairs = ((one, two), (two, one))
    is_spelt_alike = any(all(_has(theirs, code) for code in _CODE.findall(mine)) for mine, theirs in pairs)
    return small[0] == small[1] and is_spelt_alike


def _has(text: str, code: str) -> bool:
    return code in _CODE.findall(text) or f" {code} " in re.sub(r"[,.!]?(?: |$)", " ", f" {_CODE.sub('', text)}")


@lru_cache(4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(word.strip(",;:.()") for word in _WORD.findall(bare(text))) - _FILLER
