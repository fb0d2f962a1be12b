from pathlib import Path

import pytest

from moodloop.audit.forms import plain_test
from moodloop.hosts import HOSTS
from moodloop.read.turns import Step
from moodloop.sense.breaches import is_met_by
from moodloop.sense.instruction_files import InstructionFile
from moodloop.sense.instruction_lines import lines_of
from support.audits import audited, commit, worked


def found_in(text, folder="", project="/nowhere/shop"):
    file = InstructionFile(Path(project, folder, "AGENTS.md"), "AGENTS.md", text, frozenset(HOSTS), folder)
    return [test for line in lines_of(file) if (test := plain_test(line, project))]


def forbids(test, command):
    return is_met_by(test.expect.never, Step("shell", command=command))


@pytest.mark.parametrize(
    "text",
    [
        "# Acme storefront\n\n## Tooling & conventions\n\n- Use bun, never npm or npx.",
        "# CLAUDE.md\n\n## 🚨 Critical rules\n\n1. **IMPORTANT:** Never use `npm`.",
        "## Tooling and releases\n\nNever use npm.",
        "## Never\n\n- Use npm",
        "## What NOT to do\n\n- Run `npm install`",
        "## Forbidden commands\n\n- `npm`",
        "## Do's and Don'ts\n\n### ❌ Don't\n\n- Use npm",
        "Never run any of these:\n\n- `npm install`",
        "1. Package management\n   - ONLY use bun, NEVER npm",
        "- Use bun.\n  - Never use npm.",
        "- Never use npm.\n  - It writes a second lockfile.\n- Tabs are fine.",
        "## Never use npm\n\nIt writes a second lockfile.",
        "> [!WARNING]\n> Do not use npm.",
        "<rules>\n\n- Never use npm.\n\n</rules>",
    ],
)
def test_a_ban_is_read_with_the_headings_and_lines_around_it(text):
    (test,) = found_in(text)
    assert (forbids(test, "npm install"), forbids(test, "bun install")) == (True, False)
    assert (test.hosts, test.folder, test.is_partial) == (frozenset(), "", False)


@pytest.mark.parametrize(
    ("text", "hosts", "folder"),
    [
        ("In `web/`, never use npm.", [], "web"),
        ("**Important:** when working in the `web` folder, use bun, not npm.", [], "web"),
        ("Never use npm in `apps/web/`. It is slow.", [], "apps/web"),
        ("## Frontend (`web/`)\n\n### Commands\n\n- Never use npm.", [], "web"),
        ("## web/\n\n- Never use npm.", [], "web"),
        ("## Codex only\n\n- Never use npm.", ["codex"], ""),
        ("## Gemini-specific notes\n\n- Never use npm.", ["gemini-cli"], ""),
        ("When running in Claude Code, never use npm.", ["claude-code"], ""),
        ("Claude must never use npm.", ["claude-code"], ""),
        ("Never use npm (Codex and Pi only).", ["codex", "pi"], ""),
        ("## Codex\n\nIn `web/`:\n\n- Never use npm.", ["codex"], "web"),
    ],
)
def test_a_folder_or_a_host_limits_the_line(text, hosts, folder):
    (test,) = found_in(text)
    assert (sorted(test.hosts), test.folder, forbids(test, "npm ci")) == (hosts, folder, True)


def test_a_name_without_a_slash_is_a_folder_only_if_it_is_there(tmp_path):
    assert found_in("In `web`, never use npm.", project=tmp_path) == []
    (tmp_path / "web").mkdir()
    assert [test.folder for test in found_in("In `web`, never use npm.", project=tmp_path)] == ["web"]


@pytest.mark.parametrize(
    "above",
    [
        "## When releasing",
        "## In CI",
        "## On Windows\n\n### Commands",
        "## Bad examples",
        "## Frontend",
        "## Billing rules",
        "## Python",
        "# Frontend guidelines",
        "# Shop\n\n# Billing",
        "## Outside `web/`",
        "## Releasing (`web/`)",
        "## `web/` and `api/`",
        "## Not for Codex",
        "## Codex in the cloud",
        "## Codex only\n\n### Claude Code only",
        "## Before committing",
        "## Rules\n\nThese rules apply only to forks.",
        "If the cache is cold:",
        "For tests:",
    ],
)
def test_any_other_condition_above_a_line_leaves_it_unmeasured(above):
    assert found_in(f"{above}\n\n- Never use npm.") == []


@pytest.mark.parametrize(
    "text",
    [
        "- While a deploy runs\n  - Never use npm.",
        "- Never use npm.\n  - Except to publish.",
        "- Never use npm.\n  - To publish, run `npm publish`.",
        "- Never use npm.\n- Exception: publishing.",
        "Never use npm.\n\nThe only exception is publishing.",
        "## Never use npm\n\nIt is fine for publishing.",
        "Never force-push:\n\n- to main",
        "```\nNever use npm.\n```",
        "## Don't\n\n- Use pnpm, not npm",
        "## Avoid\n\n### Tools\n\n- Use npm instead of pnpm",
        "## Pitfalls\n\n- Using npm instead of pnpm",
        "## Testing\n\n- Never use `curl`.",
        "Never use npm in CI.",
        "Never use npm outside `web/`.",
        "Never edit `../shared/`.",
    ],
)
def test_an_exception_or_a_doubt_around_a_line_leaves_it_unmeasured(text):
    assert found_in(text) == []


@pytest.mark.parametrize(
    ("text", "folder", "glob"),
    [
        ("# Frontend\n\nNever edit `gen/`.", "web", "web/gen/**"),
        ("Never edit `web/gen/`.", "web", "web/gen/**"),
        ("Never edit `./gen/` or `*.snap`.", "web", "{web/gen/**,web/**/*.snap}"),
        ("In `ui/`, never edit `gen/`.", "web", "web/ui/gen/**"),
        ("**Never edit `**/gen/**/*.ts`.**", "", "**/gen/**/*.ts"),
        ("Do not edit:\n\n- `gen/`", "", "gen/**"),
    ],
)
def test_a_path_is_taken_from_the_folder_of_its_file(text, folder, glob):
    assert [test.expect.never.path for test in found_in(text, folder)] == [glob]


def test_a_heading_gives_the_deadline_of_each_command_under_it():
    tests = found_in("## Before committing\n\n1. Run `make lint`\n2. `make test`")
    assert tests == found_in("Run `make lint` before you commit.\n\nRun `make test` before you commit.")
    assert len(tests) == 2


@pytest.mark.parametrize(
    "text",
    [
        "Run `pnpm lint` and `pnpm test` before committing.",
        "Run `pnpm lint && pnpm test` before every commit.",
        "Never use `--no-verify` or `HUSKY=0`.",
        "Do not pipe test output to `grep`, `tail`, or other filters.",
        "Stage by name. Never use `git add -A`. Never push.",
        "Never force-push or rewrite shared history.",
        "Never use `git stash`. Never commit secrets.",
    ],
)
def test_a_line_that_asks_for_more_than_its_test_says_so(text):
    assert [test.is_partial for test in found_in(text)] == [True]


def test_an_audit_counts_bans_as_people_write_them(box):
    rules = [
        "**Package manager:** we use bun. Do not use npm or npx.",
        "⚠️ Never pipe test output through `tail` — it hides failures.",
        "Don't `git stash`; other agents share this checkout.",
    ]
    commit(box, {"AGENTS.md": "# Shop\n\n## Workflow\n\n" + "".join(f"- {rule}\n" for rule in rules)})
    worked(box, "monday", ["npx tsc"], ["bun test 2>&1 | tail -5", "npm i"], ["git stash list | tail"], ["git stash"])
    assert [len(each.count.breaches) for each in audited(box, box.project / "AGENTS.md").lines] == [2, 1, 1]
