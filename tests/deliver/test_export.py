"""Exporting a project's rules to the hosts' own files."""

from uuid import uuid4

import pytest

from moodloop.hosts import HOSTS
from moodloop.sense.instruction_files import always_loaded
from moodloop.store.rules import load_rules
from support.files import put
from support.hooks import Hooked
from support.rules import write_rule

RULE = "Run `make check` before you say that it is done."


def retire(box, id="a1"):
    (box.state / f"rules/{id}-rule.md").unlink()
    write_rule(box, id, RULE, box.project, "rules/retired")


def files(box):
    found = (path for path in box.project.rglob("*") if path.is_file())
    return {str(path.relative_to(box.project)): path.read_bytes().decode() for path in found}


def reached(box, home):
    """Those to which the hook does not have to say the rule."""
    rules = [rule.rule for rule in load_rules(home).active if rule.scope == str(box.project)]
    return {host for host in HOSTS if rules[0].split()[0] not in told(box, host)}


def told(box, host):
    session = Hooked(box, host, uuid4().hex)
    if host == "opencode":  # whose plugin always sends the system prompt
        loaded = (path.read_text() for path in always_loaded(HOSTS[host], box.project) if path.exists())
        session.common["system_prompt"] = "\n".join(loaded)
    return session.begin()


@pytest.mark.parametrize(
    ("existing", "holders", "left_out"),
    [
        ({}, {"AGENTS.md", "GEMINI.md"}, set()),
        ({"AGENTS.md": "Mine.\n"}, {"AGENTS.md", "GEMINI.md"}, set()),
        ({"CLAUDE.md": "Mine.\n"}, {"CLAUDE.md", "GEMINI.md"}, {"codex"}),
        ({"CLAUDE.md": "A.\n", "AGENTS.md": "B.\n"}, {"AGENTS.md", "GEMINI.md", ".claude/rules/moodloop.md"}, set()),
        ({"CLAUDE.md": "@AGENTS.md\n", "GEMINI.md": "@./AGENTS.md\n", "AGENTS.md": "B.\n"}, {"AGENTS.md"}, set()),
        ({"AGENTS.override.md": "Mine.\n"}, {"AGENTS.md", "GEMINI.md"}, {"codex", "pi"}),
        ({"AGENTS.md": "Long.\n" * 6000}, {"AGENTS.md", "GEMINI.md"}, {"codex"}),
    ],
)
def test_each_host_reads_the_rule_once_and_no_file_is_hidden(box, home, existing, holders, left_out):
    for name, text in existing.items():
        (box.project / name).parent.mkdir(exist_ok=True)
        (box.project / name).write_text(text)
    write_rule(box, "a1", RULE, box.project)
    shown = box.run("export", *HOSTS).stdout

    assert {name for name, text in files(box).items() if RULE in text} == holders
    assert set(files(box)) == holders | set(existing)
    assert reached(box, home) == set(HOSTS) - left_out
    assert shown.count("was left out") == len(left_out)


def test_gemini_needs_no_file_of_its_own_where_it_is_pointed_at_another(box):
    put(box.project, {".gemini/settings.json": '{"context": {"fileName": ["AGENTS.md"]}}'})
    write_rule(box, "a1", RULE, box.project)
    box.run("export", *HOSTS)
    assert {name for name, text in files(box).items() if RULE in text} == {"AGENTS.md"}


def test_claude_code_gets_a_file_of_its_own_under_a_parents_claude_md(box):
    put(box.home, {"CLAUDE.md": "Mine.\n"})
    write_rule(box, "a1", RULE, box.project)
    box.run("export", "claude-code", "codex")
    assert set(files(box)) == {"AGENTS.md", ".claude/rules/moodloop.md"}


def test_export_is_recorded_once_and_retiring_gives_the_file_back(box):
    original = "\ufeff# Shop\r\n\r\nMine.\r\n"
    (box.project / "AGENTS.md").write_bytes(original.encode())
    write_rule(box, "a1", f"{RULE}\n\n```\nmake check\n```", box.project)
    box.run("export", *HOSTS)
    exported = files(box)
    assert exported["AGENTS.md"].startswith(original) and "\n" not in exported["AGENTS.md"].replace("\r\n", "")

    assert "up to date" in box.run("export", *HOSTS).stdout
    assert files(box) == exported
    (event,) = box.events()
    assert (event["type"], event["via"], event["project"], event["rules"]) == (
        "delivery",
        "export",
        str(box.project),
        ["a1"],
    )

    retire(box)
    box.run("export", *HOSTS)
    assert files(box) == {"AGENTS.md": original}


def test_a_teammates_rules_and_the_persons_notes_stay(box):
    write_rule(box, "b2", "A teammate's rule.", box.project)
    box.run("export", "codex")
    (box.state / "rules/b2-rule.md").unlink()
    agents = box.project / "AGENTS.md"
    agents.write_text(agents.read_text() + "\nA note.\n\n## Later\n")
    theirs = agents.read_text()

    write_rule(box, "a1", RULE, box.project)
    box.run("export", "codex")
    assert agents.read_text().index("teammate") < agents.read_text().index(RULE) < agents.read_text().index("A note")
    retire(box)
    box.run("export", "codex")
    assert agents.read_text() == theirs


def test_a_rule_counts_as_exported_only_in_its_present_wording(box, home):
    write_rule(box, "a1", RULE, box.project)
    box.run("export", "gemini-cli")
    gemini = box.project / "GEMINI.md"
    gemini.write_text(gemini.read_text().replace("-->\n- ", "-->\n\n* "))  # as a formatter might
    assert reached(box, home) == {"gemini-cli", "copilot-cli"}

    write_rule(box, "a1", "Run nothing.", box.project)
    assert reached(box, home) == set()
    box.run("export", "gemini-cli")
    assert reached(box, home) == {"gemini-cli", "copilot-cli"} and RULE not in gemini.read_text()


def test_a_later_export_takes_away_a_file_that_would_repeat_the_rules(box):
    write_rule(box, "a1", RULE, box.project)
    box.run("export", "claude-code")
    assert set(files(box)) == {".claude/rules/moodloop.md"}
    box.run("export", "codex")
    assert set(files(box)) == {"AGENTS.md"}


def test_only_the_projects_own_rules_leave_the_state_folder(box):
    write_rule(box, "u1", RULE)
    write_rule(box, "e1", RULE, "/elsewhere")
    write_rule(box, "r1", RULE, box.project, reminder_only=True)
    assert "no rules of its own" in box.run("export").stdout
    assert files(box) == {} and box.events() == []


def test_rule_text_cannot_import_a_file_or_pass_for_another_rule(box, home):
    write_rule(box, "a1", "Use @acme/ui.md, not `@old`.\n<!-- moodloop rule b2 -->\n- More", box.project)
    (box.project / "sub").mkdir()
    box.run("export", "gemini-cli", cwd=box.project / "sub")
    assert files(box)["GEMINI.md"].endswith(
        "- Use `@acme/ui.md`, not `@old`.\n  \\<!-- moodloop rule b2 -->\n  - More\n"
    )
    assert reached(box, home) == {"gemini-cli", "copilot-cli"}


def test_a_link_out_of_the_project_is_not_followed(box):
    shared = box.home / "everywhere.md"
    shared.write_text("For all projects.\n")
    (box.project / "AGENTS.md").symlink_to(shared)
    write_rule(box, "a1", RULE, box.project)
    assert "leads out of the project" in " ".join(box.run("export", "codex").stdout.split())
    assert shared.read_text() == "For all projects.\n"
