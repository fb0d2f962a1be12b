import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from moodloop.errors import MoodloopError
from moodloop.text.decoding import decode, decode_or_refuse
from moodloop.text.formatting import hidden_characters, markdown_text, one_line, slug, visible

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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_the_line_that_is_not_text_is_named(encoding):
    with pytest.raises(MoodloopError, match="notes, line 2: not UTF-8"):
        decode_or_refuse("one\n".encode(encoding) + "été".encode("latin-1"), "notes")
