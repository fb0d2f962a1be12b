import pytest

from moodloop.text.own_words import own_words


@pytest.mark.parametrize(
    "pasted",
    [
        "```py\nraise Broken()\n```",
        "> an earlier reply\n> on two lines",
        'Traceback (most recent call last):\n  File "a.py", line 1\n    run()\nValueError: wrong',
        "$ npm test\nsomething went wrong\nnpm ERR! code 1",
        "2026-01-02 10:00:00 worker failed",
        "src/a.ts(3,5): error TS2304: Cannot find name",
        "<log>\nit is broken\n</log>",
        "if (ready) {\n  start();\n}",
        "│ build │ failed │",
    ],
)
def test_pasted_material_is_dropped(pasted):
    assert own_words(f"look at this\n{pasted}\nand tell me") == "look at this\nand tell me"


@pytest.mark.parametrize(
    "text",
    [
        "run `pnpm test` first",
        'call it "Export"',
        "don't touch the user's files",
        "- one\n- two",
        "[Image #1] too wide",
    ],
)
def test_the_persons_words_stay(text):
    assert own_words(text) == text


def test_a_long_quotation_leaves_a_gap():
    assert own_words('make it say "wrong password, try again" in red') == "make it say … in red"


def test_output_is_cut_from_the_end_of_a_line():
    assert own_words("same thing TypeError: x is not a function") == "same thing"


def test_an_unclosed_code_block_runs_to_the_end():
    assert own_words("see\n```\nbroken") == "see"
