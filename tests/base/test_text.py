import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from moodloop.base.files import decode
from moodloop.base.redact import MARK, SECRETS, redact
from moodloop.base.text import hidden_characters, markdown_text, one_line, slug, visible

markup = st.lists(st.sampled_from([*"`*_[]()<>!#\\&;~|-+.1 a\n", "<b>", "](x)", "&amp;", "12. "])).map("".join)


@given(markup)
def test_a_quote_renders_as_text_and_code_spans_only(text):
    blocks = MarkdownIt().parse(markdown_text(text))
    assert {block.type for block in blocks} <= {"paragraph_open", "inline", "paragraph_close"}
    assert {child.type for block in blocks for child in block.children or ()} <= {"text", "code_inline"}


@given(st.text(st.characters(exclude_categories=())))
def test_nothing_hidden_survives_on_a_terminal_or_in_an_excerpt(text):
    for shown in (visible(text), one_line(text)):
        assert not {"\x1b", "\x9b", "\u202e", "\r"} & set(shown)
        assert shown.encode().decode() == shown


def test_hidden_characters_are_named_but_emoji_and_persian_are_left_alone():
    assert hidden_characters("run\u202e tests\u200b \U000e0041 a\u200db") == ["U+200B", "U+200D", "U+202E", "U+E0041"]
    assert hidden_characters("👩\u200d💻 ⚠\ufe0f می\u200cخواهم") == []


def test_a_cut_line_keeps_to_its_limit_and_loses_its_colours():
    assert one_line("\x1b[31mred\x1b[0m\n" + "😀" * 20, 8) == "red 😀😀😀…"


def test_a_slug_is_safe_as_a_file_name():
    assert slug("../Don't skip: tests?") == "dont-skip-tests"
    assert slug("не трогай тесты") == "rule"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_text_reads_the_same_however_it_was_saved(encoding):
    assert decode("--- é\r\nж\r\n".encode(encoding)) == "--- é\nж\n"


@pytest.mark.parametrize("secret", SECRETS, ids=lambda secret: secret.name)
def test_each_kind_of_secret_is_redacted(secret):
    redacted = redact(f"use {secret.example}")
    assert redacted.startswith("use ")
    assert MARK in redacted
    assert redacted != f"use {secret.example}"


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
