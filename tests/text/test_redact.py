"""In secrets.txt, ⟦ and ⟧ enclose a made-up secret, and ¦ breaks it up so that scanners pass it by."""

import random
import re
import string
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodloop.text.redact import MARK, redact


def lines_of(name):
    lines = Path(__file__).with_name(name).read_text().splitlines()
    return [line.replace("\\n", "\n").replace("¦", "") for line in lines]


SECRETS, HARMLESS = lines_of("secrets.txt"), lines_of("harmless.txt")


@pytest.mark.parametrize("line", SECRETS, ids=range(len(SECRETS)))
def test_no_part_of_a_secret_is_left_and_a_second_pass_changes_nothing(line):
    before, secret, after = re.split("[⟦⟧]", line)
    redacted = redact(before + secret + after)
    size = min(len(secret), 5)
    parts = {secret[start : start + size] for start in range(len(secret) - size + 1)}
    assert MARK in redacted
    assert [part for part in parts if part in redacted and part not in before + after] == []
    assert redact(redacted) == redacted


@pytest.mark.parametrize("line", HARMLESS)
def test_technical_text_comes_through(line):
    assert redact(line) == line


@pytest.mark.parametrize("alphabet", [string.ascii_letters + string.digits, string.ascii_lowercase + string.digits])
def test_the_tokens_of_a_provider_that_nobody_has_heard_of(alphabet):
    chance = random.Random(0)
    tokens = ["acme_" + "".join(chance.choices(alphabet, k=32)) for _ in range(200)]
    assert sum(redact(f"see {token} there") == f"see {MARK} there" for token in tokens) >= 196


def test_an_answer_is_a_secret_if_the_question_asked_for_one():
    assert redact("it's hunter2", "What is the password for staging?") == f"it's {MARK}"
    assert redact("it's staging2", "Which server?") == "it's staging2"
    assert redact("go ahead", "Shall I reset the password?") == "go ahead"


def test_lines_keep_their_numbers():
    key = "-----BEGIN " + "PRIVATE KEY-----\nMIIEow\n-----END PRIVATE KEY-----"
    assert redact(f"one\n{key}\nfive").split("\n") == ["one", MARK, "", "", "five"]


@given(st.lists(st.sampled_from(re.findall(r"\w+|\W", "İ\ud800²٣".join(SECRETS))) | st.text(max_size=3), max_size=40))
def test_any_text_is_only_ever_blanked_out(pieces):
    text = "".join(pieces)
    kept = (re.escape(part.lstrip("\n")) for part in redact(text).split(MARK))
    assert re.fullmatch(".+".join(kept), text.lstrip("\n"), re.S)


@pytest.mark.parametrize(
    ("frame", "secret"),
    [
        ("我说过密钥是{}", "sk-" + "ant-api03-abcdefghij0123456789"),
        ("トークンは{}です", "ghp_" + "abcdefghij0123456789abcdef"),
        ("密码是{}", "Zebra9Stripe"),
        ("DB_PASS={}", "Zebra9Stripe"),
        ("password  =  {}", "Zebra9Stripe"),
        ("the password is: {}", "Zebra9Stripe"),
        ("Пароль: {}", "Zebra9Stripe"),
        ("Passwort: {}", "Zebra9Stripe"),
        ("X-Api-Key: {}", "abcdefghijklmnopqrstuvwx"),
        ("postgres://app:{}@db/shop", "pa/ss9word"),
        ("with the key {}", "0123456789abcdef" * 2),
    ],
)
def test_a_secret_is_found_in_any_sentence(frame, secret):
    assert secret[-6:] not in redact(frame.format(secret))


def test_only_the_secret_goes():
    assert redact("connect to postgres://app:hunter2@db/shop now") == f"connect to postgres://app:{MARK}@db/shop now"


@pytest.mark.parametrize(
    "text",
    [
        "the token: refresh it before it expires",
        "the password is wrong again",
        "open http://localhost:3000/@vite/client",
        "docker run -u node:1000 shop",
        "revert 3f786850e387550fdab836ed7e6dc881de23001b please",
        "see packages/server/src/handlers/checkout/discounts",
        "use the task-runner-configuration-loader",
    ],
)
def test_ordinary_words_are_not_secrets(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "code", ["primary_key=True", "max_tokens=4096,", "f(max_tokens=16_000)", "foreign_key=user_id", "auth=None"]
)
def test_switches_counts_and_database_keys_are_not_secrets(code):
    assert redact(code) == code


@pytest.mark.parametrize(
    "name", ["REDIS_CACHE_PASS=", "REDIS_CACHE_KEY=", "cachePassword: ", "resortApiKey=", "API_TOKENS=", "token=true"]
)
@pytest.mark.parametrize("value", ["12345678-9abc", "123456789:AAH", "123456789012"])
def test_a_secret_that_only_resembles_them_is_one(name, value):
    assert value not in redact(name + value)
