"""Secrets that are known by what is said of them. The plainer the saying, the less they need look like one."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from moodloop.text.language import plain_words, secret_words
from moodloop.text.redact.likeness import Likeness, Span, is_random, is_reference, likeness_of, sayable, words_in

_REACH = 300  # characters
_WORDS_AFTER, _WORDS_BEFORE = 12, 6
_SEED_WORDS = 12

_PASSWORD_STEM = secret_words("password_stems")
_SEED_PHRASE = secret_words("seed_phrases")
_JOINING, _ORDINARY = plain_words("secrets", "joining"), plain_words("secrets", "ordinary")
_STEMS = ("password_stems", "token_stems", "key_stems", "login_stems", "code_stems")
_WORDS = ("passwords", "maybe_passwords", "keys", "logins", "codes", "users")
_ANY_STEM, _ANY_WORD = ("|".join(f"(?P<{name}>{secret_words(name)})" for name in names) for names in (_STEMS, _WORDS))
_MENTION = re.compile(rf"{_ANY_STEM}|(?<![a-z])(?:{_ANY_WORD})(?![a-z])")
# What leads from the name of a secret to the secret.
_LEAD = re.compile(
    rf"""(?P<suffix>[a-z_\dа-я码]{{0,20}}+) (?:(?!'s\ )["'`*\]]){{0,3}}
    (?: (?:(?:\ {secret_words("of")})(?:\ [^\s:=,]{{1,40}}){{1,6}}? | \ \([^()\n]{{1,40}}\))??
        (?P<link> [ \t]{{0,20}}(?:=>|:=|->|=(?!=)|:(?!:)|[：→—–是为は는은]|(?<=\ )[-|](?=\ ))
                | (?:\ {secret_words("is")}|'s)(?:\ {secret_words("still")})?
                  (?::|\.\.\.|…|(?=\s))
                | \ to(?=\ ) ) )?
    \*{{0,2}} (?P<gap>\s{{0,8}}) (?:\*\*(?=\w))? (?:```\w{{0,12}}\n)?""",
    re.VERBOSE,
)
_QUOTED = re.compile(r"""["'`“„«「]([^"'`”“»」\n]{3,200})["'`”“»」]""")
_ASSIGNED = re.compile(r"""(?:[^\s"'`,;]|[,;](?=[^\s"'`])(?![\w ]{1,30}=)){4,300}""")
_RUN_OF_WORDS = re.compile(r"(?:[A-Za-z]{1,40}(?:[_-][A-Za-z]{1,40}){0,8}(?![\w'’(/-]|\.\w)(?a:\b) ?){1,24}", re.ASCII)
_GOES_ON = re.compile("[\xc0-\u024fにをがのへ里中]|で(?!す)|から|에|加密")  # a letter with an accent, or a particle
_INFLECTED = re.compile(r"[a-z-]{2,}(?:ed|ing|[ai]ble|ly|ive|[st]ion|ment|less|[ai]d[ao])|.{1,3}")
_DIGITS = re.compile(
    r"""["'`]?(\d{3,12}(?:(?:[ -]|, )\d{3,8}){0,9})(?![\w-]|[.,]\d| (?:char|bit|byte|tok|sec|ms))""", re.A
)
_SIX_DIGITS = re.compile(r"[^\d\n.]{1,30} (\d{3} ?\d{3})(?![\w.-]\w|\w)", re.ASCII)
_APP_PASSWORD = re.compile(r"(?<![\w-])[a-z]{4}(?:[ -][a-z]{4}){3,}(?![\w-])", re.ASCII)
_TO_TYPE = re.compile(
    r"[^\n]{0,40}?(?:[,.:;?] (?:just )?(?:type|try|it(?:'s| is)(?: now)?)| enter) [`\"']?"
    r"(?=[\w-]{6,40}[`\"']?(?:[,.\n]|$))"
)
_SETTING = re.compile(
    r"s?_?(?:limit|count|budget|len|min|max|ttl|expir|time|type|name|id\b|file|path|dir|ur[il]|field|header|env|usage|used"
    r"|i[sz]e|less|policy|prefix|endpoint|label|error|reset|input|source)"
)
_NO_SECRET = re.compile(
    r"(?:(?:\b(?:foreign|partition|sort|cache|primary|idempotency)|public)[_ ]?keys?"
    r"|(?:max|min|num|new|input|output|total|prompt|completion|budget)_?tokens|\b1password)$"
)
_INTRODUCED = re.compile(
    r"(?: -|\b(?:with|use|using|try|mit|con|com|avec)(?: the| dem| la| a| le)? "
    r"|\b(?:user|username|login|as)[ :=]{1,2}\S{1,60} (?:and |with |/ )?)$"
)
_CHANGED = re.compile(r"\b(?:(?:re)?set|changed?|updated?)\b|has[łl]o$")  # in Polish, "to" means "is"
_NAMED_AFTER = re.compile(
    rf"""(?:(?:\buse|\btry|\btype|\benter|^|[,.]) ?|(?=["'`]))["'`]?([^\s"'`]{{4,60}})["'`]? {secret_words("as")} """
    rf"(?:{secret_words('the')} )?(?:[\w-]{{1,20}} )?$"
)
_PAIR = re.compile(
    r"""(?<![!#-&*-_a-~])([\w.@+-]{2,60})["'`]?( / |/|:| \| )["'`]?([!#-&(-+\--_a-~]{4,100})""", re.ASCII
)
_HANDED_PAIR = re.compile(r"""\b(?i:use|try|with|as) [`"']?[a-z][a-z._-]{1,30}[`"']? / [`"']?([\w!@#$%&*-]{7,60})""")
_OFFERED = re.compile(r"""(?:\b(?:with|as|is|are|uses?|using|creds|credentials|login|mit|con|com|avec)|:) [`"']?$""")
_ACCOUNT = re.compile(r"admin\w*|root|postgres|sa|guest|demo|test\w*|deploy|[\w.+-]+@[\w.-]+")
_WORD_LIST = re.compile(rf"(?<![\w-])(?:[a-z]{{3,8}}(?![\w-])(?:,?\s(?:\d\d?[.)] )?)?){{{_SEED_WORDS},}}", re.ASCII)


def secrets_in(text: str) -> Iterator[Span]:
    lowered = text.replace("İ", "I").lower()  # the one letter that would become two
    for mention in _MENTION.finditer(lowered):
        yield from _named_by(mention, text)
    yield from _at_least(text, [pair.span(1) for pair in _HANDED_PAIR.finditer(text)], Likeness.PASSWORD)
    yield from _seed_phrases(text)


def answers_in(text: str, question: str) -> list[Span]:
    """What looks like a secret at the start of the text, if the question asked for one."""
    spans = list(islice(words_in(text, 0, _REACH), _WORDS_AFTER))
    found = list(_at_least(text, spans, Likeness.MIXED if len(spans) <= 3 else Likeness.PASSWORD))
    asked = map(_kind, _MENTION.finditer(question[-_REACH:].lower()))
    return found if found and any(kind in ("password", "token") for kind in asked) else []


def _kind(mention: re.Match[str]) -> str:
    """The first word in the name of the list that matched, in the singular: "password", "maybe", "user"."""
    return (mention.lastgroup or "").partition("_")[0].removesuffix("s")


def _named_by(mention: re.Match[str], text: str) -> Iterator[Span]:
    kind, before = _kind(mention), mention.string[max(mention.start() - 100, 0) : mention.start()]
    lead = _LEAD.match(mention.string, mention.end())
    assert lead  # every part of it is optional
    if _SETTING.match(lead["suffix"]) or _NO_SECRET.search(before[-14:] + mention[0] + lead["suffix"]):
        return
    if mention[0] in ("key", "keys", "auth", "salt") and before.endswith("_") and lead["link"]:
        kind = "token"
    if kind == "maybe" and _means_password(mention, lead, before):
        kind = "password"
    if kind in ("code", "password"):
        yield from _digits(text, mention, lead)
    if kind in ("login", "user") or mention[0] in ("credential", "auth"):
        yield from _pairs(text, mention)
    if kind not in ("login", "user"):
        yield from _stated(text, kind, lead, before)
    yield from _nearby(text, kind, mention, before)


def _means_password(mention: re.Match[str], lead: re.Match[str], before: str) -> bool:
    """Whether an ordinary word names a password: true for "user: admin, pass: ...", false for "second pass: ..."."""
    near = before[-40:]
    if mention[0] in ("pass", "p") and lead["link"] != "=" and not (_MENTION.search(near) or "u: " in near):
        return False
    return bool(lead["link"] or _INTRODUCED.search(before))


def _digits(text: str, mention: re.Match[str], lead: re.Match[str]) -> Iterator[Span]:
    """A PIN or a code. One with six digits may come a few words later."""
    found = _DIGITS.match(text, lead.end())
    if found and len(found[1]) >= (3 if mention[0].startswith("cv") else 4):
        yield found.span(1)
    elif _kind(mention) == "code" and (later := _SIX_DIGITS.match(text, mention.end())):
        yield later.span(1)


def _stated(text: str, kind: str, lead: re.Match[str], before: str) -> Iterator[Span]:
    """The value in "the password is ...", "TOKEN=..." and "--password ..."."""
    start, link = lead.end(), (lead["link"] or "").strip()
    if link == "to" and not _CHANGED.search(lead.string[max(lead.start() - 50, 0) : lead.start()]):
        link = ""
    is_assigned, is_sure = link in ("=", ":", ":=", "=>"), kind in ("password", "token")
    if quoted := _QUOTED.match(text, start):
        is_literal = quoted[0][0] != "`" and (is_assigned or kind == "password") and bool(link or lead["gap"])
        if is_sure and (is_literal or (kind == "password" and link)) and _is_candidate(quoted[1]):
            yield quoted.span(1)
        start += 1
    elif is_sure and _is_assignment(text, lead):
        yield from _assigned(text, lead)
        return
    first = next(words_in(text, start, start + _REACH), None)
    if not first or first[0] != start or not (link or lead["gap"]):
        return
    word = text[first[0] : first[1]]
    least = Likeness.MIXED if kind == "password" or (is_sure and link) else Likeness.PASSWORD
    if likeness_of(word) >= least or (is_sure and link and _is_odd(word, kind)):
        yield first
    elif kind == "password" and not lead["suffix"].startswith(("s", "_")) and (link or _INTRODUCED.search(before)):
        yield from _plain_words(text, start, several=bool(link))
    elif link == "is" and lead.string.endswith("secret", 0, lead.end("suffix")) and len(word) >= 7:
        yield from _plain_words(text, start, several=False)


def _is_assignment(text: str, lead: re.Match[str]) -> bool:
    """Whether a value is being set, as in "token=...", "JWT_SECRET: ..." and "--password ..."."""
    name = text[max(lead.start() - 30, 0) : lead.end()]
    return bool(re.search(r"=$|[A-Z]_[A-Z_]+: $|(?<!\S)--[\w-]+ $", name)) and not text.startswith("--", lead.end())


def _assigned(text: str, lead: re.Match[str]) -> Iterator[Span]:
    if not (found := _ASSIGNED.match(text, lead.end())):
        return
    value = re.split(r"&\w+=", found[0])[0].rstrip(".)]")
    is_count = re.fullmatch(r"[\d_]{1,7}k?", value) and lead["suffix"] == "s"
    is_argument = re.fullmatch(r"[a-z_.]+", value) and text.startswith((",", ")"), found.start() + len(value))
    is_passed_on = is_argument or text.endswith(f"{value}=", 0, found.start())
    if _is_candidate(value) and not is_count and not (is_passed_on and _MENTION.search(value)):
        yield found.start(), found.start() + len(value)


def _is_candidate(value: str) -> bool:
    """Whether it could be a secret, unlike a variable, a "true", or a label such as "Enter your password"."""
    said = value.lower().split()
    is_label = len(said) > 1 and re.search(_PASSWORD_STEM, value.lower())
    is_remark = is_label or all(word in _ORDINARY or word in _JOINING for word in said)
    return not (is_remark or is_reference(value) or re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", value))


def _is_odd(word: str, kind: str) -> bool:
    """Whether a word that could be technical, or is only letters or digits, is too strange to be."""
    if is_reference(word):
        return False
    if kind == "password" and re.fullmatch(r"(?=.*[A-Za-z])(?=.*[\d!#$%&*@]).{6,}", word):
        return likeness_of(word) is Likeness.TECHNICAL and not re.match(r"\d+-?[a-z]+$|.*\.[a-z]{2,4}(?::\d+)?$", word)
    return bool(re.fullmatch(r"[a-z]{16,}|[A-Z]{16,}|\d{10,}|(?:[a-z]{4,}-){2,}[a-z]{4,}", word)) or (
        len(word) >= 12 and is_random(word)
    )


def _plain_words(text: str, start: int, *, several: bool) -> Iterator[Span]:
    """A password that is a word or a few, unless they say something about it."""
    if not (run := _RUN_OF_WORDS.match(text, start)) or _GOES_ON.match(text, run.end()):
        return
    said = list(takewhile(lambda word: word.lower() not in _JOINING, run[0].split()))
    ordinary = [word in _ORDINARY or bool(_INFLECTED.fullmatch(word)) for word in map(str.lower, said)]
    is_phrase = several and len(said) >= 3 and sum(ordinary) <= len(said) / 3
    is_word = said and not ordinary[0] and _is_candidate(said[0]) and not (any(ordinary[1:2]) and len(said[0]) < 10)
    if is_phrase or (is_word and not _MENTION.fullmatch(said[0].lower())):
        yield start, start + len(" ".join(said if several else said[:1]))


def _nearby(text: str, kind: str, mention: re.Match[str], before: str) -> Iterator[Span]:
    """What looks like a secret, a few words to either side."""
    around = list(islice(words_in(text, mention.start() - len(before), mention.end() + _REACH), 40))
    earlier = [span for span in around[mention.start() > len(before) :] if span[1] <= mention.start()][-_WORDS_BEFORE:]
    after = [span for span in around if span[0] >= mention.end()][:_WORDS_AFTER]
    if kind == "password":
        yield from _at_least(text, earlier + after, Likeness.PASSWORD)
        groups = _APP_PASSWORD.finditer(text, mention.start() - len(before), mention.end() + 60)
        yield from (found.span() for found in groups if not all(map(sayable, re.split("[ -]", found[0]))))
        if typed := _TO_TYPE.match(text, mention.end()):
            yield from _plain_words(text, typed.end(), several=False)
    elif kind in ("token", "key", "login"):
        spans, least = (after, Likeness.PASSWORD) if kind == "login" else (earlier + after, Likeness.RANDOM)
        yield from (span for span in _at_least(text, spans, least) if not _is_named_an_id(text, span))
    if kind in ("password", "token", "code") and (named := _NAMED_AFTER.search(before)):
        start = mention.start() - len(before) + named.start(1)
        word = text[start : start + len(named[1])]
        is_plain = kind == "password" and named[0].startswith(("use", "try", "type", "enter")) and " as " in named[0]
        if likeness_of(word) >= Likeness.MIXED or (word.isdigit() and kind != "token"):
            yield start, start + len(word)
        elif is_plain and not mention.string.startswith((" hash", " manager", " field"), mention.end()):
            yield from _plain_words(text, start, several=False)


def _at_least(text: str, spans: list[Span], least: Likeness) -> Iterator[Span]:
    return ((start, end) for start, end in spans if likeness_of(text[start:end]) >= least)


def _is_named_an_id(text: str, span: Span) -> bool:
    before = text[max(span[0] - 14, 0) : span[0]].lower()
    return bool(re.search(r"(?:commit|revert|sha|hash|session|request|id|branch)(?: is)?\W{1,5}$", before))


def _pairs(text: str, mention: re.Match[str]) -> Iterator[Span]:
    """The second half of "admin / Sommer2024" and "admin:Sommer2024"."""
    for pair in islice(_PAIR.finditer(text, max(mention.start() - 60, 0), mention.end() + 120), 4):
        start, end = next(words_in(text, pair.start(3), pair.start(3) + _REACH), (0, 0))
        user, word = pair[1].lower(), text[start:end]
        offered = _OFFERED.search(mention.string[max(pair.start() - 16, 0) : pair.start()])
        is_account = _ACCOUNT.fullmatch(user) and _kind(mention) != "user"
        if re.fullmatch(r"[a-z\d]+(?::[a-z\d]+)+", word):  # a key in a cache
            continue
        if likeness_of(word) >= (Likeness.MIXED if offered or pair[2] == " / " else Likeness.PASSWORD):
            yield start, end
        elif offered and (is_account or (pair[2] == " / " and _kind(mention) != "user")):
            # "with email / password", "with Google / GitHub"
            is_form = (_MENTION.fullmatch(word.lower()) or not _is_candidate(word)) and not is_account
            if likeness_of(word) is Likeness.PLAIN and not is_form:
                yield start, end


def _seed_phrases(text: str) -> Iterator[Span]:
    """A dozen short words with no grammar between them."""
    for run in _WORD_LIST.finditer(text):
        said = re.findall("[a-z]+", run[0])
        joining = sum(word in _JOINING for word in said)
        around = text[max(run.start() - 80, 0) : run.start() + 40] + text[run.end() - 40 : run.end() + 40]
        is_named = re.search(_SEED_PHRASE, around.lower()) and joining <= len(said) / 3
        if is_named or (len(said) % 3 == 0 and joining == 0 and not re.search("[,\n]", run[0].rstrip(",\n "))):
            yield run.start(), run.start() + len(run[0].rstrip(", \n"))
