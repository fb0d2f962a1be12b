"""Editing JSON as text must agree with editing it as data, whatever the layout."""

import json

from hypothesis import given
from hypothesis import strategies as st

from moodloop.install.json_text import drop, parse, put

awkward = st.text('a"\\/*,:{}[]\né', max_size=5)
values = st.recursive(
    st.none() | st.integers() | awkward,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(awkward, inner, max_size=3),
    max_leaves=6,
)
GAPS = ["", " ", "\n  ", "\r\n\t", ' /* "x", } */ ', " // x, ]\n"]


@st.composite
def documents(draw):
    """An object, and a spelling of it with space or a comment between any two tokens."""
    data = draw(st.dictionaries(awkward, values, min_size=1, max_size=4))
    tokens = json.JSONEncoder(indent="\0").iterencode(data)
    gaps = st.sampled_from(GAPS)
    return data, "".join(draw(gaps) + token.replace("\0", "").replace("\n", "") for token in tokens) + draw(gaps)


def comments_in(text):
    return [text.count(gap.strip()) for gap in GAPS[-2:]]


@given(documents(), values)
def test_an_added_value_is_there_and_can_be_taken_out_again(document, value):
    data, text = document
    added = put(text, ("new", "list", 0), value)
    assert parse(added) == data | {"new": {"list": [value]}}
    assert parse(drop(added, ("new",))) == data
    assert comments_in(drop(added, ("new",))) == comments_in(text)


@given(documents(), values, st.data())
def test_any_member_can_be_replaced_or_dropped(document, value, choices):
    data, text = document
    key = choices.draw(st.sampled_from(list(data)))
    assert parse(put(text, (key,), value)) == data | {key: value}
    assert parse(drop(text, (key,))) == {name: each for name, each in data.items() if name != key}
