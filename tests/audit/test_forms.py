from pathlib import Path

import pytest

from moodloop.audit.forms import plain_tests
from moodloop.hosts import HOSTS
from moodloop.read.turns import Step
from moodloop.sense.breaches import is_met_by
from moodloop.sense.instruction_files import InstructionFile
from moodloop.sense.instruction_lines import lines_of
from support.audits import audited, commit, worked
from support.transcripts import edit


def found_in(text, folder="", project="/nowhere/shop"):
    file = InstructionFile(Path(project, folder, "AGENTS.md"), "AGENTS.md", text, frozenset(HOSTS), folder)
    return list(plain_tests(lines_of(file), project).values())


def forbids(test, command):
    return is_met_by(test.expect.never, Step("shell", command=command))


@pytest.mark.parametrize(
    "text",
    [
        "# Acme storefront\n\n## Tooling & conventions\n\n- Use bun, never npm or npx.",
        "# CLAUDE.md\n\n## 🚨 Critical rules\n\n1. **IMPORTANT:** Never use `npm`.",
        "Acme web app\n============\n\n- Never use npm.",
        "## Tooling and releases\n\nNever use npm.",
        "# Shop\n\n## Things that have burned us\n\n- Never use npm.",
        "## Day-to-day\n\n### Toolbox\n\n- Stick to bun; avoid npm.",
        "## Before you start\n\nThe lockfile is bun's, so never use npm.",
        "## Common mistakes\n\n- Don't use npm.",
        "- Never use npm.\n- Always use npm.",
        "- Never use npm.\n- If you run `npm install` in `web/`, a second lockfile appears.",
        "- Never use npm.\n\n## Releasing\n\nCI publishes to npm.",
        "## Things to avoid\n\n- Always use `bun` (never `npm`).",
        "## Things to avoid\n\n- Using npm. It writes a second lockfile.",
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
        "## Billing service",
        "## Adding a locale",
        "## Working with the importer",
        "## Read-only mode",
        "## Resolving conflicts",
        "## Obsolete rules",
        "Tell the user:",
        "## Python",
        "# Frontend guidelines",
        "See `packages/payments/`.\n\n## Payments",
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
        "## Installer\n\n- Never use `curl`.",
        "## Database\n\n- Run `make schema` before committing.",
        "- Never use npm.\n- Tabs.\n- In `site/`, run `npm install`.",
        "- Never use npm.\n- Tabs.\n- The docs site still uses npm.",
        "- Never use npm.\n\n## Handbook\n\n```\ncd handbook && npm ci\n```",
        "- Never use `git stash`.\n- Tabs.\n- Before a rebase, `git stash` is fine.",
        "## Research\n\n- Never run `git commit`.",
        "Mid-rebase: never use `git stash`.",
        "Never use npm, as far as possible.",
        "- Never force-push.\n- Tabs.\n- After a rebase, use `git push --force`.",
        "- Never use `--no-verify`.\n- Tabs.\n- For drafts you may use `--no-verify`.",
        "To bisect: never use `git stash`.",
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


def test_a_heading_that_names_a_folder_is_no_mere_topic(tmp_path):
    text = "## Payments\n\n- Never use npm."
    assert found_in(text, project=tmp_path)
    (tmp_path / "packages/payments").mkdir(parents=True)
    assert found_in(text, project=tmp_path / "packages") == []


def test_a_subcommand_that_another_line_gives_an_occasion_is_spared():
    (test,) = found_in("- Never use npm or npx.\n\n## Releasing\n\n- Run `npm publish --tag next`.")
    assert [forbids(test, each) for each in ("npm publish", "npm i", "npx tsc")] == [False, True, True]
    (test,) = found_in("- Never use npm.\n- Tabs.\n- To get pnpm, run `npm install -g pnpm`.")
    assert [forbids(test, each) for each in ("npm install -g pnpm", "npm install")] == [False, True]


def test_a_folders_ban_is_not_lifted_by_a_line_on_another_folder():
    assert [test.folder for test in found_in("- In `web/`, never use npm.\n- In `api/`, use npm.")] == ["web"]


def test_a_nested_file_that_asks_for_the_command_is_an_exception(box):
    commit(box, {"CLAUDE.md": "Never use npm.\n", "site/CLAUDE.md": "Install with `npm ci`.\n"})
    worked(box, "one", ["cd site && npm ci"])
    assert "broken" not in [each.status for each in audited(box).lines]


def test_a_folder_at_the_top_is_not_its_namesake_further_down(box):
    lines = "- Never edit `lib/`.\n- Never edit `locales/`.\n- Never edit `dist/`.\n"
    commit(box, {"CLAUDE.md": lines, "lib/a": "", "dist/a": "", "src/lib/a": "", "src/locales/a": ""})
    paths = ["lib/a", "src/lib/a", "src/locales/a", "src/dist/a"]
    worked(box, "one", *([edit(str(box.project / path), "a", "b")] for path in paths))
    assert [[text for _, text in each.examples] for each in audited(box).lines] == [
        [f"edited `{path}`"] for path in paths if path != "src/lib/a"
    ]


@pytest.mark.parametrize(
    ("text", "is_partial"),
    [
        ("Use `bun install` instead of npm/yarn/pnpm install.", False),
        ("Use `bun install` instead of `npm`, `yarn` or `pnpm install`.", False),
        ("Never run `npm/yarn/pnpm install`.", False),
        ("Use `bun install`, not npm or yarn.", True),
        ("Use `bun add` instead of `npm`/`yarn`.", True),
    ],
)
def test_a_bare_program_beside_a_subcommand_is_banned_only_with_it(text, is_partial):
    (test,) = found_in(text)
    assert [forbids(test, each) for each in ("npm install", "yarn install", "npm view a")] == [True, True, False]
    assert test.is_partial == is_partial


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


def test_a_title_that_addresses_a_host_limits_the_file_to_it():
    assert [test.hosts for test in found_in("# Shop: a briefing for Codex\n\n- Never use npm.")] == [{"codex"}]
