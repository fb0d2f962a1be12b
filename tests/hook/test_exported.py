"""When the hook leaves an exported rule to the host. tests/clients/test_live_export.py has the real clients."""

import json

import pytest

from support.files import put
from support.hooks import Hooked
from support.rules import write_rule

pytestmark = pytest.mark.usefixtures("no_worker")

RULE = "Never round prices."
ENTRY = f"<!-- moodloop rule b2 -->\n- {RULE}\n"
RULES_FILE = "shop/.claude/rules/moodloop.md"


@pytest.fixture(autouse=True)
def rule(box):
    write_rule(box, "a1", RULE, box.project)


@pytest.mark.parametrize(
    ("host", "files", "is_sent"),
    [
        ("claude-code", {RULES_FILE: "\ufeff" + ENTRY.replace("\n", "\r\n")}, False),
        ("claude-code", {RULES_FILE: f"---\npaths: [src/**]\n---\n{ENTRY}"}, True),
        ("claude-code", {RULES_FILE: f"````\n```\n{ENTRY}````\n"}, True),
        ("claude-code", {RULES_FILE: f"<!--\n{ENTRY}-->\n"}, True),
        ("claude-code", {RULES_FILE: f"<<<<<<< HEAD\n{ENTRY}=======\n>>>>>>> main\n"}, True),
        ("claude-code", {RULES_FILE: f"{ENTRY}  Except on invoices.\n"}, True),
        ("claude-code", {"shop/AGENTS.md": ENTRY, ".claude/CLAUDE.md": "Mine."}, False),
        ("claude-code", {"shop/AGENTS.md": ENTRY, "shop/CLAUDE.local.md": "Mine."}, True),
        ("claude-code", {"shop/AGENTS.md": ENTRY, "shop/CLAUDE.md": "Import it with `@AGENTS.md`."}, True),
        ("claude-code", {"shop/docs/rules.md": ENTRY, "shop/CLAUDE.md": "See @docs/rules.md first."}, False),
        ("claude-code", {"shop/AGENTS.md": ENTRY, ".claude/settings.json": '{"instructionFiles": ""}'}, True),
        (
            "claude-code",
            {RULES_FILE: ENTRY, ".claude/settings.json": '{"claudeMdExcludes": []}'.encode("utf-16")},
            True,
        ),
        ("codex", {"shop/AGENTS.md": ENTRY + "Long.\n" * 6000}, False),
        ("codex", {"shop/AGENTS.md": "Long.\n" * 6000 + ENTRY}, True),
        ("codex", {"shop/AGENTS.md": ENTRY, "shop/AGENTS.override.md": "Mine."}, True),
        ("codex", {"shop/AGENTS.md": ENTRY, ".codex/quick.config.toml": "project_doc_max_bytes = 9"}, True),
        ("codex", {"shop/AGENTS.md": ENTRY, "shop/.codex/config.toml": "project_doc_max_bytes = 9"}, True),
    ],
)
def test_with_no_record_from_the_host_a_doubt_sends_the_rule(box, host, files, is_sent):
    put(box.home, files)
    assert (RULE in Hooked(box, host).begin()) == is_sent


@pytest.mark.parametrize(
    "variables",
    [
        {"AI_AGENT": "claude-code_2-1-200_harness"},
        {"CLAUDE_CODE_USE_BEDROCK": "1"},
        {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"},
    ],
)
def test_a_claude_code_that_may_not_read_agents_md_is_sent_the_rule(box, variables):
    put(box.project, {"AGENTS.md": ENTRY})
    box.env |= variables
    assert RULE in Hooked(box).begin()


@pytest.mark.parametrize(("loaded", "is_sent"), [(f"- {RULE}", False), ("Something else.", True)])
def test_claude_codes_record_is_checked_at_the_next_prompt(box, loaded, is_sent):
    put(box.project, {"AGENTS.md": ENTRY})
    transcript = box.home / "session.jsonl"
    session = Hooked(box, transcript=transcript)
    assert RULE not in session.begin()
    record = {"attachment": {"type": "instructions", "files": [{"content": loaded}]}, "type": "attachment"}
    transcript.write_text(json.dumps(record, separators=(",", ":")) + "\n")
    assert (RULE in session.prompt()) == is_sent
    assert RULE not in session.prompt()


def test_a_record_of_an_unknown_shape_sends_the_rule(box):
    put(box.project, {"GEMINI.md": ENTRY})
    put(box.home, {"session.jsonl": '{"$set":[{"text":"<session_context>"}]}\n'})
    assert RULE in Hooked(box, "gemini-cli", transcript=box.home / "session.jsonl").begin()
