"""Removes secrets from text before it is stored or sent."""

import re
from typing import NamedTuple

from moodloop.base.text import one_line

MARK = "[redacted]"


class Secret(NamedTuple):
    """If the pattern has a group, only that part is the secret."""

    name: str
    pattern: str
    example: str


_NAME = (
    r"(?:secret|token|passw(?:or[dt]|d)|passphrase|pwd|(?:api|access|account|private)[ _-]?key|credentials?|_key"
    r"|_pass\b|\bauth\b|sessionid|contraseña|senha|mot de passe|[пП]ароль|密码|密钥|パスワード)"
)
# Code that only looks like a secret: a count of tokens, and the keys of a database or a cache.
_NO_SETTING = (
    r"(?!(?i:token(?:s|_?(?:limit|count|budget))) {0,4}[=:] {0,4}\d[\d_]{0,6}k?[`)\].]{0,3}(?![^\s,;]))"
    r"(?!(?:(?<=\bforeign)|(?<=\bpartition)|(?<=\bsort)|(?<=\bcache))_key\b)"
)

# The examples are joined from parts so that secret scanners do not take this file for a leak.
SECRETS = (
    Secret(
        "private key",
        r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[\s\S]*?(?:-----END [A-Z ]{0,50}-----|\Z)",
        "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIEow",
    ),
    Secret("model provider key", r"\b(?:sk|gsk|xai|pplx|r8)[-_][\w-]{16,}", "sk-" + "ant-api03-abcdefghij0123456789"),
    Secret("Stripe key", r"\b(?:[rp]k_(?:live|test)|whsec)_\w{12,}", "rk_" + "live_abcdefghij012345"),
    Secret("GitHub token", r"\b(?:gh[pousr]|github_pat)_\w{20,}", "ghp_" + "abcdefghij0123456789abcdef"),
    Secret("GitLab token", r"\bglpat-[\w-]{16,}", "glpat-" + "abcdefghij0123456789"),
    Secret("AWS key id", r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b", "AKIA" + "ABCDEFGHIJ012345"),
    Secret("Google key", r"\b(?:AIza|ya29\.)[\w-]{30,}", "AIza" + "abcdefghij0123456789abcdefghij01234"),
    Secret("Slack token", r"\bx(?:ox[a-z]|app)-[\w-]{10,}", "xoxb-" + "0123456789-abcdefghij"),
    Secret(
        "webhook", r"(?:hooks\.slack\.com|discord\.com/api/webhooks)/(\S{16,})", "hooks.slack.com/" + "T0/B0/abcdefghij"
    ),
    Secret("registry token", r"\b(?:npm_|pypi-|hf_|dop_v1_)[\w-]{30,}", "npm_" + "abcdefghij0123456789abcdefghij"),
    Secret("SendGrid key", r"\bSG\.[\w-]{16,}\.[\w-]{16,}", "SG." + "abcdefghij0123456789.abcdefghij0123456789"),
    Secret("Shopify token", r"\bshp(?:at|ca|pa|ss)_\w{20,}", "shpat_" + "abcdef0123456789abcdef"),
    Secret("JSON web token", r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*", "eyJ" + "hbGciOiJI.eyJzdWIiOiIx.c2ln"),
    Secret(
        "authorization", r"(?i:\b(?:bearer|authorization: basic)) ([\w.~+/=-]{16,})", "Bearer " + "abcdefghijklmnopqrs"
    ),
    Secret("password in a URL", r"://[^\s:/@]{0,100}:(?!\d+/)(\S{1,200})@", "postgres://app:" + "hunter2@db/shop"),
    Secret("token in a URL", r"://([\w-]{20,200})@", "https://" + "abcdef0123456789abcdef@git.example/shop"),
    Secret(
        "password after a user", r" (?:-u|--user)[ =]\w[\w.@-]{0,60}:(?!\d+\b)(\S{4,})", "curl -u admin:" + "hunter2"
    ),
    Secret(
        "MySQL password", r"\b(?:mysql|mariadb)\w{0,8} [^\n]{0,200}?(?<= )-p(\S{4,})", "mysql -u root -p" + "hunter2"
    ),
    Secret(
        "assigned secret",
        rf"""{_NO_SETTING}(?i:{_NAME})\w{{0,20}}["']?"""
        r"""(?:=| {0,4}[=:] {0,4}(?=["']|\S{0,40}[\d!@#$%]|[A-Za-z]{16}))"""
        r"""(?!(?i:true|false|none|null)[`)\].]{0,3}(?![^\s,;]))"""
        rf"""("[^"\n]{{4,200}}"|'[^'\n]{{4,200}}'|[^\s"',;]{{4,}})""",
        "DB_PASSWORD=" + "correcthorse",
    ),
    Secret(
        "secret in a sentence",
        rf"(?i:{_NAME}|\bkey)(?: (?:is:? |to |es |ist |est |é )?|[是は：] ?)"
        r"[`\"']?((?=\S{0,40}\d)(?=\S{0,40}[A-Za-z])[^\s`\"']{7,})",
        "my password is " + "hunter22",
    ),
    Secret(
        "long random value",
        r"(?<![\w+/.-])(?=[\w+/]{0,40}[a-z]\d)(?=[\w+/]{0,40}\d[A-Z])[A-Za-z0-9+/]{32,}={0,2}",
        "wJa1rXUtnF3MI/K7MDENG/" + "bPx9fiCYEXAMPLEKEY",
    ),
)
# ASCII, since Chinese and Japanese leave no space, and so no word boundary, before a key.
_PATTERNS = [re.compile(secret.pattern, re.ASCII) for secret in SECRETS]


def redact(text: str) -> str:
    for pattern in _PATTERNS:
        text = pattern.sub(_mark, text)
    return text


def clip(text: str, limit: int) -> str:
    """One line of at most `limit` characters. Redaction comes first, since half a secret is not recognised."""
    return one_line(redact(text), limit)


def clip_middle(text: str, limit: int) -> str:
    """Like `clip`, but keeps the end too, where people and agents put their conclusions."""
    line = one_line(redact(text))
    return line if len(line) <= limit else f"{line[: limit // 2]} […] {line[-(limit // 2) :]}"


def _mark(match: re.Match[str]) -> str:
    start, end = match.span(match.lastindex or 0)
    return match.string[match.start() : start] + MARK + match.string[end : match.end()]
