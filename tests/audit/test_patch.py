"""The patch, as `git apply` takes it."""

import codecs
import random

import pytest

from moodloop.audit.remedies.patch import removal
from moodloop.audit.results import Audit, AuditedLine, Relation
from moodloop.sense.instruction_lines import lines_of
from moodloop.text.decoding import decode
from support.dead_lines import git, lines_in


@pytest.fixture
def project(box):
    return box.project.resolve()


def audit_of(project, lines):
    """Each line with the word "gone" may go."""
    return Audit(str(project), [AuditedLine(line, may_go="gone" in line.text) for line in lines])


def applied(audit):
    result = removal(audit)
    if result.diff:
        git(result.folder, "apply", stdin=result.diff)
    return audit.lines[0].line.source.path.read_bytes()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("One.\n\ngone\n\nTwo.\n", "One.\n\nTwo.\n"),
        ("gone\n\nOne.\n\ngone", "One.\n"),
        ("- gone\n", ""),
        ("- One\n- gone,\n  and wrapped\n- Two", "- One\n- Two"),
        ("# A\n\n## B\n\n### C\n\n- gone\n\n## D\n\n## E\nOne.\n", "# A\n\n## D\n\n## E\nOne.\n"),
        ("One.\n\nKey files:\n- gone\n- gone\n\nTwo.\n", "One.\n\nTwo.\n"),
        ("One.\n\n**Key files**\n\n- gone\n", "One.\n"),
        ("Be careful, most of all with these:\n- gone\n", "Be careful, most of all with these:\n- gone\n"),
        ("One.\n\n| A | B |\n|---|---|\n| gone | x |\n", "One.\n"),
        ("- gone\n  - Child\n", "- gone\n  - Child\n"),
        ("- Parent\n  - gone\n", "- Parent\n"),
        ("Never commit:\n- keys\n\ngone\n\n- Tests\n", "Never commit:\n- keys\n\ngone\n\n- Tests\n"),
        ("Steps.\n1. gone\n2. Two\n", "Steps.\n1. gone\n2. Two\n"),
        ("<!-- moodloop rule a1 -->\n- gone\n", "<!-- moodloop rule a1 -->\n- gone\n"),
        ("\ufeffgone\r\n\r\nOne. \r\n", "\ufeffOne. \r\n"),
    ],
)
def test_what_remains_is_sound(project, before, after):
    assert applied(audit_of(project, lines_in(project, before))).decode() == after


def test_a_duplicate_stays_if_its_original_goes(project):
    audit = audit_of(project, lines_in(project, "- gone\n- gone\n"))
    audit.lines[1].status, audit.lines[1].relation = "duplicate", Relation("duplicate", audit.lines[0].line, True)

    assert removal(audit).lines == audit.lines[:1]
    assert applied(audit) == b"- gone\n"


def test_a_link_is_patched_where_it_leads(project):
    (project / "CLAUDE.md").symlink_to("AGENTS.md")

    assert applied(audit_of(project, lines_in(project, "- One\n- gone\n"))) == b"- One\n"
    assert (project / "CLAUDE.md").is_symlink()


def test_it_quotes_no_secret(project):
    secret = "- The key is ghp_" + "a1B2c3D4e5F6" * 3
    audit = audit_of(project, lines_in(project, f"- gone\n- One\n{secret}\n- gone too\n- Two\n"))

    assert b"ghp_" not in removal(audit).diff
    assert "CLAUDE.md:4" in removal(audit).notes[0]
    assert applied(audit).decode() == f"- One\n{secret}\n- gone too\n- Two\n"


def test_it_says_which_files_it_leaves_out(project, box):
    lines = lines_in(project, "- gone\n".encode("utf-16")) + lines_in(box.home, "- gone\n", is_own=True)
    lines += lines_in(project, "- gone\n", "AGENTS.md")
    (project / "AGENTS.md").write_text("- New\n")
    result = removal(audit_of(project, lines))

    assert (result.diff, result.lines) == (b"", [])
    for note, reason in zip(result.notes, ["UTF-16", "outside the project", "has changed"], strict=True):
        assert reason in note


def test_a_named_file_outside_the_project_is_patched_from_its_folder(project):
    audit = audit_of(project, lines_in(project.parent / "notes", "- One\n- gone\n", is_loaded=False))

    assert removal(audit).folder == project.parent / "notes"
    assert applied(audit) == b"- One\n"


def test_git_takes_any_patch_and_the_other_lines_stay_as_they_were(project):
    chance, removed = random.Random(7), 0
    shapes = ["- {}", "- {}  ", "- {}\n  goes on", "  - {}", "1. {}", "\n{}\n", "\n## Part\n", "\nFiles:", "-- {}"]
    shapes += ["\n```\n- gone\n```\n", "\n| A |\n|---|\n| {} |\n", "> {}", "\n---\n"]
    for number in range(80):
        top = project / str(number)
        folder = top / chance.choice(["", "a", "sub dir/é"])
        rows = (chance.choice(shapes).format(chance.choice(["gone", "gone é", "Stays", "Same"])) for _ in range(12))
        text = "\n".join(["- Same", *rows][chance.randrange(2) :]).replace("\n\n\n", "\n\n").strip("\n")
        text = (text + chance.choice(["", "\n"])).replace("\n", chance.choice(["\n", "\r\n"]))
        mark = chance.choice([b"", codecs.BOM_UTF8])
        lines = lines_in(folder, mark + text.encode(), chance.choice(["CLAUDE.md", "a/my rules.md", 'größe "1".md']))
        if chance.random() < 0.7:
            git(top, "init", "-q")
            git(top, "config", "core.autocrlf", "false")
        audit = audit_of(folder, lines)
        taken = {each.line for each in removal(audit).lines}
        data = applied(audit)
        left = [(line.text, line.context) for line in lines_of(lines[0].source._replace(text=decode(data)))]
        removed += len(taken)

        assert all("gone" in line.text for line in taken)
        assert [each for each in left if each[0] != "Files:"] == [
            (line.text, line.context) for line in lines if line not in taken and line.text != "Files:"
        ], text
        assert "\n\n\n" not in decode(data)
        assert not data or data.startswith(mark)
        assert "\r" not in text or data.count(b"\n") == data.count(b"\r\n")
    assert removed > 100
