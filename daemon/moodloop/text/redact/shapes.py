"""Secrets that are known by their shape, or by their place in an address or a command.

No library does this: `detect-secrets` found 1 of 12 sample tokens, and `credsweeper` brings about 48 packages.
"""

import re
from collections.abc import Iterator

from moodloop.text.redact.likeness import UUID, Likeness, Span, is_random, is_reference, likeness_of, sayable, words_in

_VALUE = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|(?!-)([^\s"'`]{2,200}))"""
_ARGUMENTS = r"\b[^\n|;&]{0,200}? "
_VARIABLE = "_(?:PASS|PASSWORD|SECRET|TOKEN|(?:API|SECRET|ACCESS)_KEY|(?<=API_)KEY)"
_PORT = re.compile(r"[\d.]+:[\d:]+(?:/\w+)?|\d{2,5}[,.]?")

# Each pattern's last group is the secret. It is compiled and tried only on a text that has one of the words before it.
_PLACES = (
    ("://", r"://[^\s:/@]{0,100}:(?!\d+/)(\S{1,200})@"),
    ("://", r"://([\w-]{20,200})@"),
    ("@tcp(", r"\w:([^\s:]{1,100})@tcp\("),
    ("hooks", r"(?:hooks\.slack\.com|hooks\.zapier\.com|discord(?:app)?\.com/api/webhooks)/(\S{16,})"),
    ("? &", r"[?&](?i:(?:[\w-]{0,20}-)?(?:sig|signature|code|key|auth|app_?(?:id|key)))=([\w%+/=.~-]{12,})"),
    ("bearer basic", r"(?i:\bbearer|authorization: basic) ((?![a-z-]{16,18}\b)[\w.~+/=-]{16,})"),
    (
        "-u -a",
        r"""(?<!\S)(?:-[uU] ?|--(?:proxy-)?user[ =]|--auth[ =])["']?[\w.@-]{1,60}[:%](?!\d{1,5}\b)([^\s"'`]{3,})""",
    ),
    ("pat- key- key_", rf"\b((?:pat|key)[-_](?:\w{{1,8}}-)?{UUID})"),
    ("sshpass", rf"\bsshpass -p ?{_VALUE}"),
    ("mysql mariadb 7z rar", rf"\b(?:mysql|mariadb|7z|unrar|rar\b)\w{{0,8}}{_ARGUMENTS}-p{_VALUE}"),
    ("login mongo", rf"\b(?:login|mongo\w{{0,8}}){_ARGUMENTS}-p[ =]{_VALUE}"),
    (" -p", rf"(?<!\S)(?:-u|--user(?:name)?)[ =]\S{{1,60}} -[pP] (?=\S{{0,40}}[\d!@#]){_VALUE}"),
    ("-cli", rf"\b(?:redis|valkey)-cli{_ARGUMENTS}(?:-a|(?i:auth)) {_VALUE}"),
    (
        "sqlcmd bcp zip ipmitool mosquitto",
        rf"\b(?:sqlcmd|bcp|(?:un)?zip|ipmitool|mosquitto_\w+){_ARGUMENTS}-P ?{_VALUE}",
    ),
    ("ldap security", rf"\b(?:ldap[a-z]{{3,8}}|security add){_ARGUMENTS}-w {_VALUE}"),
    ("openssl", rf"\bopenssl{_ARGUMENTS}(?:-k |pass:){_VALUE}"),
    ("htpasswd", rf"\bhtpasswd -\w{{0,4}}b\w{{0,4}} (?:\S{{0,100}}[/.]\S{{1,100}} )?\S{{1,60}} {_VALUE}"),
    ("sqlplus", r"\bsqlplus (?:-\w )?\w{1,60}/([^\s@]{1,100})"),
    (
        "mysqladmin rabbitmqctl",
        rf"\b(?:mysqladmin{_ARGUMENTS}password|rabbitmqctl (?:add_user|change_password) \S+) {_VALUE}",
    ),
    ("echo", rf"\becho (?:-n )?{_VALUE} ?\| ?(?:sudo -k?S|(?:sudo )?(?:ch)?passwd|[^\n|]{{0,100}}--password-stdin)"),
    ("identified", rf"(?i:\bidentified (?:with \w{{1,40}} )?by) (?=[\"']){_VALUE}"),
    ("identified", r"(?i:\buser \S{1,60} identified by) (?!PASSWORD\b)(?=[A-Z]|\w{0,40}[\d;])([\w#$]{4,100})"),
    ("</", r"<(?i:[\w:-]{0,30}(?:password|passphrase|secret|token|api[_-]?key))>([^<\s]{4,200})</"),
    ("set with", rf"\b(?:set|with)_?(?i:password|secret|token|api_?key)\((?=[\"']){_VALUE}"),
    ("#pass", rf"#password[\"'](?:, ?|\)\.(?:fill|type)\()(?=[\"']){_VALUE}"),
    ("_pass _secret _token _key", rf"{_VARIABLE}[\"'], ?(?=[\"'](?![A-Z_]{{1,60}}[\"'])){_VALUE}"),
    ("env set", rf"\b(?:ENV|setx|setenv|set -g?x) \w{{0,40}}{_VARIABLE} {_VALUE}"),
    ("secret set", rf"\bsecret set{_ARGUMENTS}(?:-b|--body|--value) {_VALUE}"),
    ("securestring nmcli", rf"\b(?:ConvertTo-SecureString(?: -String)?|nmcli{_ARGUMENTS}password) {_VALUE}"),
    ("auth", r"""(?:[aA]uth ?= ?|BasicAuth)\(["'][^"'\n]{1,60}["'], ?["']([^"'\n]{1,200})"""),
)
_PLACE_WORDS = {word for words, _ in _PLACES for word in words.split()}
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{0,50}-----|\Z)", re.S
)
_LONG = re.compile(r"[\w+/.%~-]{16,}={0,2}", re.ASCII)
# Tokens whose tail is too short, or too broken up, always to pass for random.
_PREFIXED = re.compile(
    r"""(?<![A-Za-z0-9-])
    (?: (?:sk|gsk|xai|pplx|r8|glpat|xox[a-z]|xapp|whsec|[rp]k_live|[rp]k_test|gh[pousr]|github_pat)[-_]
    | SG\. | AIza | ya29\. | eyJ(?=[\w-]{8,200}\.) | npm_(?![a-z]+_) | pypi-(?=A) )
    (?![a-z]{1,12}[-_][a-z_-]{0,60}$) [\w.-]{12,}
    | \b(?:AKIA|ASIA)[A-Z0-9]{16}\b""",
    re.VERBOSE | re.ASCII,
)
_PART = re.compile(r"[\w+%~-]{16,}", re.ASCII)
_HEX = re.compile(r"(?:0x)?[0-9a-fA-F]+")
_NAMES_A_HASH = re.compile(
    r"\b(?:git|sha\d*|md5|rev|ref|head|tree|blob|diff|tag|etag|trace\w*|id|tx|gist)\b|commit|revert|cherry|rebase|checkout"
    r"|merge|bisect|reset(?!/)|hash|digest|checksum|sum\b|integrity|revision|container|address|contract|ком+[иі]т|提交|コミット"
    r"|커밋|\w@$"
)
_WITH_SYMBOL_AND_DIGIT = re.compile(r"(?<![!-~])[`\"'(]?(?=[!-~]{0,40}[!@#$%&*])(?=[!-~]{0,40}\d)[!-~]{8,100}(?![!-~])")
_SYMBOL = re.compile("[!@#$&*]")
_HANDED_OVER = re.compile(r"(?:use|try|with) [`\"']?([\w-]{10,36})(?![\w/-]|\.\w)", re.ASCII)
_LICENCE_KEY = re.compile(r"(?=[A-Z-]{0,29}\d)(?=[\d-]{0,29}[A-Z])[A-Z\d]{4,5}(?:-[A-Z\d]{4,5}){3,7}\.?")


def secrets_in(text: str) -> Iterator[Span]:
    yield from (found.span() for found in _PRIVATE_KEY.finditer(text))
    yield from _by_place(text)
    for found in _LONG.finditer(text):
        yield from _tokens(found)
    for found in _WITH_SYMBOL_AND_DIGIT.finditer(text) if _SYMBOL.search(text) else ():
        for start, end in words_in(text, *found.span()):
            word = text[start:end]
            mixed_case = word.lower() != word != word.upper()
            if likeness_of(word) >= Likeness.PASSWORD and mixed_case and _SYMBOL.search(word):
                yield start, end
    for found in _HANDED_OVER.finditer(text):
        if likeness_of(found[1]) is Likeness.RANDOM and not _HEX.fullmatch(found[1]):
            yield found.span(1)


def _by_place(text: str) -> Iterator[Span]:
    present = set(filter(text.lower().__contains__, _PLACE_WORDS))
    for words, pattern in _PLACES if present else ():
        if not present.isdisjoint(words.split()):
            for found in re.finditer(pattern, text):
                group = found.lastindex or 0
                if not (is_reference(found[group]) or (" -p " in found[0] and _PORT.fullmatch(found[group]))):
                    yield found.span(group)


def _tokens(run: re.Match[str]) -> Iterator[Span]:
    """The secret parts of a long run of characters, which may as well be a path or a name."""
    text, word = run.string, run[0]
    for found in _PREFIXED.finditer(word):
        yield run.start() + found.start(), run.start() + found.start() + len(found[0].rstrip("."))
    if _LICENCE_KEY.fullmatch(word):
        yield run.span()
    spans = [part.span() for part in _PART.finditer(text, *run.span()) if _is_token(part[0])]
    if len(word) >= 32 and re.fullmatch(r"[A-Za-z0-9+/]+=*\.?", word) and word.lower() != word and is_random(word):
        spans = [(run.start(), run.start() + len(word.rstrip(".")))]  # base64, in which a slash divides nothing
    elif spans and re.fullmatch(r"[\w~-]+(?:\.[\w~-]{6,})+\.?", word):
        spans = [(run.start(), run.start() + len(word.rstrip(".")))]  # one token in several parts
    yield from (span for span in spans if not (_is_named_a_hash(text, *span) or re.match(r"sha\d+-", word)))


def _is_named_a_hash(text: str, start: int, end: int) -> bool:
    sides = (text[max(start - 40, 0) : start], text[end : end + 25]) if _HEX.fullmatch(text, start, end) else ()
    return any(_NAMES_A_HASH.search(side.lower()) for side in sides)


def _is_token(part: str) -> bool:
    part = re.sub(UUID, "", part)  # most are ids
    if _HEX.fullmatch(part):
        return len(part) >= 32 and not part.isdigit()
    longest = max(re.split("[_-]", part), key=len)
    digits = sum(map(str.isdigit, longest))
    if len(longest) >= 20 and len(longest) / 5 <= digits <= len(longest) - 5 and sayable(longest) < len(longest) * 0.6:
        return True
    mixed_case = part.lower() != part != part.upper()
    if len(longest) >= 24 and longest in (longest.lower(), longest.upper()) and len(re.findall(r"\d\D", longest)) > 1:
        return not _HEX.fullmatch(longest) or len(longest) >= 32
    return (len(longest) >= 16 and not _HEX.fullmatch(longest) and is_random(longest)) or (
        len(part) >= 20 and mixed_case and len(longest) >= 10 and is_random(part)
    )
