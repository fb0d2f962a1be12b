from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodloop.errors import MoodloopError
from moodloop.store.documents import compose, parse_document, section, with_fields, with_section
from moodloop.store.files import read_text
from moodloop.store.rules import RuleMeta

CLEAN = "---\nv: 1\nid: 0123456\nscope: user\napproved: 2026-03-04\ntrigger:\n  path: db/*\n---\n\nRun it.\n"
WHEN = datetime(2026, 3, 4, tzinfo=UTC)


def parse(text):
    return parse_document(Path("rule.md"), text, RuleMeta)


def load(path):
    return parse_document(path, read_text(path), RuleMeta)


def test_an_id_of_digits_stays_text():
    assert parse(CLEAN).meta.id == "0123456"


@pytest.mark.parametrize("value", ["no", "12:30", "1.10", "fix #12", "null", "Rule: x", "---", "a\n---\nb", "*x", "'"])
def test_text_that_yaml_would_reinterpret_comes_back_unchanged(value):
    assert parse(with_fields(CLEAN, {"reason": value})).meta.reason == value


@given(st.text(st.characters(exclude_categories=("Cs",))), st.text(st.sampled_from("-#: \na")))
def test_any_reason_and_body_survive_being_written_and_changed(reason, body):
    text = compose(RuleMeta(id="a1", scope="user", approved=WHEN, title=reason, reason=reason), f"x{body}x")
    changed = parse(with_fields(text, {"title": "new", "retired_reason": reason}))
    assert (changed.meta.title, changed.meta.reason, changed.meta.retired_reason) == ("new", reason, reason)
    assert changed.body == parse(text).body


@pytest.mark.parametrize("odd", ["? mine\n: kept", "mine: 'kept\u2028'", "mine: kept\n...", "mine: |+\n  kept\n"])
@pytest.mark.parametrize("fields", [{"reason": "new"}, {"scope": "/there"}, {"trigger": None}])
def test_an_edit_changes_only_its_key_in_any_yaml(odd, fields):
    text = CLEAN.replace("\n---\n", f"\n{odd}\n---\n")
    changed = with_fields(text, fields)
    assert parse(changed).meta == parse(text).meta.model_copy(update=fields)
    assert "kept" in changed


@given(st.text(st.sampled_from("-:[]{}&*!|>'\"#%@ \t\nav1\x00"), max_size=40))
def test_any_front_matter_gives_a_document_or_a_message_with_a_line(front):
    try:
        assert parse(CLEAN.replace("v: 1\n", f"v: 1\n{front}\n")).meta.id == "0123456"
    except MoodloopError as error:
        assert "rule.md" in str(error)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "  \n").encode(),
        CLEAN.replace("\n", "\n\n").encode(),
        ("\n" + CLEAN).encode(),
        CLEAN.replace("  path", "\tpath").encode(),
        CLEAN.replace("scope:", "Scope:").encode(),
        CLEAN.replace("2026-03-04", "4 March 2026").encode(),
        CLEAN.replace("2026-03-04", "2026/03/04").encode(),
        CLEAN.replace("2026-03-04", "2026-03-04 01:00:00+01:00").encode(),
        CLEAN.replace("v: 1", "v: 1\ncontent: x\nhandler: y\non: z\nreason: null").encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "rule.md").write_bytes(saved)
    document = load(tmp_path / "rule.md")
    assert (document.meta, document.body.strip()) == (parse(CLEAN).meta, "Run it.")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("---\n\nRun", "\nRun", "line 1: the file must begin with front matter"),
        ("---\nv", "preamble\n---\nv", "line 1: the file must begin with front matter"),
        ("scope: user", "scope: Rule: x", "line 4: broken front matter"),
        ("scope: user", "scope: user\nscope: other", "line 5: broken front matter: the key scope stands twice"),
        ("scope: user", "scope: &a [x]\nmore: *a", "line 5: broken front matter: aliases"),
        ("scope: user", "scope: " + "[" * 5000, "nesting"),
        ("2026-03-04", "2026-13-45", "line 5: approved: write dates as"),
        ("2026-03-04", "03/04/2026", "line 5: approved: write dates as"),
        ("v: 1", "v: 2", "written by a newer moodloop"),
        ("scope: user\n", "", "scope: Field required"),
    ],
)
def test_broken_front_matter_is_named_with_its_line(old, new, message):
    with pytest.raises(MoodloopError, match=message):
        parse(CLEAN.replace(old, new))


def test_a_list_between_the_fences_is_refused_not_dropped():
    with pytest.raises(MoodloopError, match="key: value"):
        parse("---\n- a\n---\ntext")


def test_a_huge_file_is_refused(tmp_path):
    (tmp_path / "rule.md").write_text(CLEAN + "x" * 3_000_000)
    with pytest.raises(MoodloopError, match="larger than the limit"):
        load(tmp_path / "rule.md")


def test_changing_a_key_leaves_the_rest_as_the_person_wrote_it():
    mine = CLEAN.replace("scope: user", "# why\nscope:   user  # everywhere\nowner: me")
    assert with_fields(mine, {"trigger": None}) == mine.replace("trigger:\n  path: db/*\n", "")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("reason: old  # mine", "reason: new  # mine"),
        ("reason:  # mine", "reason: new  # mine"),
        ("'Reason': \"one\n\n  two\" # mine", "reason: new # mine"),
        ("reason: |\n  one\n  # two", "reason: new"),
        ("reason:\n- one\n# between\n- [two,\n\t2]  # mine\n  # below", "reason: new  # mine\n  # below"),
        ("note: 'a\nreason: b'\nreason: old", "note: 'a\nreason: b'\nreason: new"),
        ("note: 'é😀\u2028b'\nreason: é😀 # mine", "note: 'é😀\u2028b'\nreason: new # mine"),
    ],
)
def test_changing_a_key_keeps_the_comments_and_the_keys_around_it(before, after):
    frame = "---\nid: 00e5\n# above\n{}\n# next\ntags:\n    - no\ndue: 2026-13-45\n---\nText.\n"
    assert with_fields(frame.format(before), {"reason": "new"}) == frame.format(after)


def test_indented_front_matter_keeps_its_comments():
    mine = "---\n  id: a1\n  # why\n  reason: old\n---\n"
    assert with_fields(mine, {"reason": None, "title": "T"}) == mine.replace("reason: old", "title: T")


def test_a_section_ends_at_the_next_heading_outside_a_code_fence():
    body = "# T\n\n## RULE \n\n    indented\n```sh\n## comment\n```\n\n## Why\n\nBecause.\n"
    assert section(body, "Rule") == "    indented\n```sh\n## comment\n```"
    assert with_section(body, "Rule", "New.") == "# T\n\n## RULE \n\nNew.\n\n## Why\n\nBecause.\n"


def test_a_heading_pasted_with_no_break_spaces_is_found():
    assert section("##\u00a0What\u00a0keeps happening\n\nThis.\n", "What keeps happening") == "This."


@pytest.mark.parametrize("rule", ["Run:\n```\nmake", "````\n```\n## Inside\n````", "```sh\n## a comment\n```"])
def test_a_fence_in_a_section_never_draws_in_the_next(rule):
    assert section(f"## Rule\n\n{rule}\n\n## Why\n\nBecause.\n", "Rule") == rule
