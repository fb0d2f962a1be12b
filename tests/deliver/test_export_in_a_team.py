"""One instruction file, which several people export to, merge and format."""

import re
import shutil

import pytest

from support.files import put
from support.hooks import Hooked
from support.rules import write_rule

RULE = "Run `make check` before you say that it is done."
HEADING = "## Rules approved with moodloop\n"
DOCUMENTED = re.compile(r"^<!-- moodloop rule (\w+) -->\n- (.*)", re.M)


def entry(id_, text=RULE):
    return f"\n<!-- moodloop rule {id_} -->\n- {text}\n"


def become(box, id_, text=RULE, retired=False):
    """The person whose one rule this is."""
    shutil.rmtree(box.state, ignore_errors=True)
    path = write_rule(box, id_, text, box.project)
    if retired:
        (path.parent / "retired").mkdir()
        path.rename(path.parent / "retired" / path.name)


def export_as(box, id_, text=RULE, retired=False):
    become(box, id_, text, retired)
    box.run("export", "codex")
    return (box.project / "AGENTS.md").read_text()


def test_two_people_share_one_item_until_both_have_retired_it(box):
    put(box.project, {"AGENTS.md": "Mine.\n"})
    export_as(box, "a1")
    shared = export_as(box, "b2", RULE.replace(" before", "\nbefore"))
    assert DOCUMENTED.findall(shared) == [("a1", RULE)] and shared.count("make check") == 1
    for person in ("a1", "b2", "c3"):  # the last has never exported
        become(box, person)
        assert "make check" not in Hooked(box, "codex").begin()
    assert export_as(box, "a1") == export_as(box, "b2") == shared

    assert export_as(box, "a1", retired=True) == f"Mine.\n\n{HEADING}{entry('b2')}"
    assert export_as(box, "b2", retired=True) == "Mine.\n"


@pytest.mark.parametrize(("rewords", "keeps"), [("a1", "b2"), ("b2", "a1")])
def test_rewording_a_shared_rule_leaves_the_teammate_theirs(box, rewords, keeps):
    export_as(box, "a1")
    export_as(box, "b2")
    assert export_as(box, rewords, "Run it all.") == HEADING + entry(keeps) + entry(rewords, "Run it all.")
    assert DOCUMENTED.findall(export_as(box, keeps, "Run it all.")) == [(rewords, "Run it all.")]


def test_items_that_were_exported_twice_become_one(box):
    put(box.project, {"AGENTS.md": HEADING + entry("a1") + entry("c3", "Be brief.") + entry("b2")})
    assert DOCUMENTED.findall(export_as(box, "b2")) == [("a1", RULE), ("c3", "Be brief.")]
    assert export_as(box, "a1", retired=True) == HEADING + entry("b2") + entry("c3", "Be brief.")


def test_a_rule_with_headings_fences_and_paragraphs_goes_in_and_out_whole(box):
    rule = "Release like this.\n\n## Steps\n\n~~~sh\nnpm i @acme/ui\n\n# wait\n~~~\n\n- Then tag it."
    put(box.project, {"AGENTS.md": "Mine.\n"})
    text = export_as(box, "a1", rule)
    assert text.partition("-->\n- ")[2].replace("\n  ", "\n") == rule + "\n"
    assert "Steps" not in Hooked(box, "codex").begin()
    assert export_as(box, "a1", rule) == text
    assert export_as(box, "a1", rule, retired=True) == "Mine.\n"


def test_an_example_of_the_format_is_left_alone(box):
    example = f"```markdown\n{HEADING}{entry('a1')}```\n"
    put(box.project, {"AGENTS.md": example})
    assert export_as(box, "a1") == f"{example}\n{HEADING}{entry('a1')}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{HEADING}<<<<<<< HEAD{entry('a1', 'Old.')}======={entry('b2')}>>>>>>> main\n", "line 2: a merge conflict"),
        ("```sh\nmake\n", "never closed"),
    ],
)
def test_a_broken_file_stops_the_export_before_any_change(box, text, cause):
    put(box.project, {"AGENTS.md": text})
    become(box, "a1")
    assert cause in " ".join(box.run("export", "codex", "gemini-cli", expect=1).stderr.split())
    assert {path.name: path.read_text() for path in box.project.glob("*.md")} == {"AGENTS.md": text}


def test_a_rule_that_arrives_through_a_teammates_export_counts_as_delivered(box):
    export_as(box, "a1")
    become(box, "b2")
    assert RULE not in Hooked(box).begin()
    assert [(event["type"], event["rules"]) for event in box.events()] == [("delivery", ["b2"])]
