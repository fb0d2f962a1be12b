"""An instruction file is cut into lines that keep their place, their context and their cost."""

import codecs
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodloop.sense.instruction_files import InstructionFile, named_files
from moodloop.sense.instruction_lines import lines_of
from moodloop.text.formatting import tokens
from support.dead_lines import lines_in
from support.files import put

SAMPLE = """\
---
description: Tools
---
# Shop

Use **pnpm** for all
  packages.

<!--
- Use yarn.

-->
@docs/style.md

Testing
-------

Before a release:

1. [ ] Build it
   - with the cache off
2. Test it:

   ```sh
   # all of them
   make test
   ```

---

> Keep commits
> small.

| Task | Command |
|------|---------|
| Lint | `make lint` |

````md
```
- Use npm.
```
````

### Never use git stash
"""
RELEASE = ("Shop", "Testing", "Before a release:")


def lines(text):
    return lines_of(InstructionFile(Path("/srv/gone/AGENTS.md"), "AGENTS.md", text, frozenset()))


@pytest.mark.parametrize(
    "data",
    [
        SAMPLE.encode(),
        SAMPLE.rstrip().encode(),
        codecs.BOM_UTF8 + SAMPLE.replace("\n", "\r\n").encode(),
        SAMPLE.encode("utf-16"),
    ],
    ids=["plain", "no last newline", "BOM and CRLF", "UTF-16"],
)
def test_each_kind_of_block_has_its_place_and_context(box, data):
    put(box.project, {"AGENTS.md": data, "docs/style.md": ""})
    (file,) = named_files([box.project / "AGENTS.md"], box.project)
    assert [(line.number, line.last, line.text, line.context, line.has_children) for line in lines_of(file)] == [
        (6, 7, "Use pnpm for all packages.", ("Shop",), False),
        (18, 18, "Before a release:", RELEASE[:2], True),
        (20, 20, "Build it", RELEASE, True),
        (21, 21, "with the cache off", (*RELEASE, "Build it"), False),
        (22, 27, "Test it:", RELEASE, True),
        (31, 32, "Keep commits small.", RELEASE[:2], False),
        (36, 36, "Lint | `make lint` |", (*RELEASE[:2], "Task | Command |"), False),
        (38, 42, "Code: ``` - Use npm. ```", RELEASE[:2], False),
        (44, 44, "Never use git stash", RELEASE[:2], True),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Don't\n- use npm\n  - pnpm is faster\n- never push", ["Do not use npm", "pnpm is faster", "never push"]),
        ("## Never\n- use npm\n\nUse pnpm.\n\n- Run it.", ["Do not use npm", "Use pnpm.", "Run it."]),
        ("- Never commit:\n  - keys\n- Use tabs.", ["Never commit:", "Never commit keys", "Use tabs."]),
        ("<rules>\n- Use tabs.\n- Be brief.\n</rules>", ["Use tabs.", "Be brief."]),
        ("# Style\n    - Use tabs.\n    - Be brief.", ["Use tabs.", "Be brief."]),
        ("Never use:\n\t- npm\n\t- yarn", ["Never use:", "Never use npm", "Never use yarn"]),
        ("#\xa0Style\n-\xa0Use tabs.\n-\xa0Be brief.", ["Use tabs.", "Be brief."]),
        ("The API is in Go.\n---\nBe brief.", ["The API is in Go.", "Be brief."]),
        ("---\nUse tabs.\n\n---\nBe brief.", ["Use tabs.", "Be brief."]),
        ("@AGENTS.md\nBe brief.\n- @docs/a.md\n- See @b.md", ["@AGENTS.md", "Be brief.", "@docs/a.md", "See @b.md"]),
        ("**Never edit `**/gen/**`** or `a/**`", ["Never edit `**/gen/**` or `a/**`"]),
        ("Lint src/** and **/*.ts and **/gen/**", ["Lint src/** and **/*.ts and **/gen/**"]),
        ("Use **/commit** in **src/**", ["Use /commit in src/"]),
        ("<!-- never closed\n\nBe brief.", ["<!-- never closed", "Be brief."]),
        ("```\n<!--\n```\nBe brief. -->", ["Code: <!--", "Be brief. -->"]),
        ("Build it.\n\n    npm run build", ["Build it.", "Code: npm run build"]),
    ],
)
def test_what_people_write_is_read_as_they_mean_it(text, expected):
    assert [line.text for line in lines(text)] == expected


def test_a_tag_is_context_until_it_is_closed():
    inside, after = lines('<important if="releasing">\nTag it.\n</important>\n<br>\nBe brief.')
    assert (inside.context, after.context) == (('<important if="releasing">',), ())


def test_a_code_block_costs_the_line_that_introduces_it_and_leaves_its_pattern():
    text = "Run:\n```\nmake test\n```\n"
    (line,), (bare,) = lines(text), lines("Run:")
    assert (line.code, line.is_code, line.pattern) == ("make test\n", False, bare.pattern)
    assert line.tokens == pytest.approx(tokens(text), abs=1)


def test_a_secret_of_many_lines_moves_no_other():
    key = "-----BEGIN PRIVATE KEY-----\n" + ("MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" * 2 + "\n") * 3
    first, second = lines(f"Sign with:\n```\n{key}-----END PRIVATE KEY-----\n```\n- Be brief.")
    assert "MIIE" not in first.code
    assert (first.last, second.number) == (8, 9)


def test_the_stored_pattern_of_a_line_is_as_released():
    found = lines("- [x] Use **pnpm**,\n  not npm.\n\n| a | b |\n|-|-|\n| c | d |")
    assert [line.pattern for line in found] == ["line:104aebac3fc5f04e", "line:b36ebbefb2a44669"]


PIECES = ["\n", "\n\n", "- ", "1. ", "> ", "    ", "# ", "```", "---", "|a|b|\n|-|-|", "<!--", "-->", "<a>", "</a>"]


@given(st.lists(st.sampled_from([*PIECES, "Never use npm", ":", ".", "@a.md", "**", "\u2028", "\f"])))
def test_lines_never_overlap_or_leave_the_file(pieces):
    found = lines(text := "".join(pieces))
    assert all(1 <= line.number <= line.last <= text.count("\n") + 1 for line in found)
    assert all(one.last < other.number for one, other in pairwise(found))


def test_a_lead_in_ends_with_its_code_block(tmp_path):
    _, after, item = lines_in(tmp_path, "Never run:\n```\nmake wipe\n```\n\nKeep it small.\n\n- Use tabs.\n")
    _, listed = lines_in(tmp_path, "Never run:\n```\nmake wipe\n```\n- Use tabs.\n")

    assert (after.context, item.context, listed.context, listed.text) == ((), (), (), "Use tabs.")
