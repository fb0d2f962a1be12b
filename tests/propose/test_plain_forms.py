import pytest

from moodloop.read.turns import Step
from moodloop.sense.breaches import is_met_by
from moodloop.sense.instructions.plain_forms import plain_expectation
from moodloop_hook.checks.runners import FAMILIES
from support.breaches import edit, outcome


@pytest.mark.parametrize(
    ("rule", "caught", "spared"),
    [
        ("Never use `git stash`", "git stash pop", "git stash list"),
        ("Never use git stash. It loses work.", "git stash", "git status"),
        ("**Never** run `git push --force` unless I ask.", "git push origin main --force", "git push"),
        ("Do not run `git push --force`", "git push -f", "git push --force-with-lease"),
        ("- NEVER run `rm -rf`!", "cd x && rm -fr y", "rm y"),
        ("Use `pnpm`, not `npm`.", "npm install", "pnpm install"),
        ("Use pnpm, not npm or yarn", "yarn", "npm-check"),
        ("Use pnpm (not npm).", "npm test", "echo npm test"),
        ("Always use bun instead of npm/npx in this repo.", "npx tsc", "bunx tsc"),
        ("`uv` instead of `pip`", "pip install x", "uv pip install x"),
        ("Instead of `grep`, use `rg`.", "grep -r x", "git grep x"),
        ("Use `fd`, not `find`", "find . -name x", "fd x"),
        ("Use pnpm. Never use npm.", "npm ci", "pnpm ci"),
        ("Avoid `git add .` and `git add -A`; stage files by name.", "git add --all", "git add .gitignore"),
        ("Don’t run `npm run dev` — I have it running.", "npm run dev", "npm run dev:check"),
        ("Never run `alembic downgrade`", "alembic downgrade -1", "alembic upgrade head"),
        ("Never use `--no-verify`.", "git commit -m x --no-verify", "git commit -m x"),
        ("Don't use `sudo`.", "sudo apt install jq", "echo sudo"),
        ("Stop using `python`; use `python3`.", "python x.py", "python3 x.py"),
        ("Use bun, never npm or npx", "npx tsc", "bunx tsc"),
        ("We use pnpm. Do not use npm.", "npm i", "pnpm i"),
        ("Never use npm, use pnpm.", "npm i", "pnpm i"),
        ("**Package manager**: pnpm (not npm or Yarn)", "yarn add x", "pnpm add x"),
        ("Package manager: **pnpm** only. Never use npm.", "npm i", "pnpm i"),
        ("This project uses Bun — no npm, no yarn.", "yarn", "bun i"),
        ("⚠️ **IMPORTANT:** Don't use npm; this repo is bun only.", "npm i", "bun i"),
        ("❌ `git stash`", "git stash", "git status"),
        ("❌ Don't stash your changes (the stash is shared).", "git stash -u", "git stash show"),
        ("`git stash` is forbidden: other agents share this checkout.", "git stash", "git status"),
        ("Do not run: `make serve`, `make wipe`", "make wipe", "make check"),
        ("Never use `prisma db push`.", "prisma db push", "prisma generate"),
        ("You are not allowed to pass `--no-verify` when committing.", "git commit --no-verify", "git commit"),
        ("Runtime: Bun (see the lockfile). Use bun, not npm, for all commands.", "npm i", "bun i"),
        ("We use [Bun](https://bun.sh). No npm: `npm i` creates a second lockfile.", "npm i", "bun i"),
        ("Others share this checkout: never `git stash`, never switch branches.", "git stash", "git log"),
        ("Stage files by name, never `git add -A`.", "git add -A", "git add a"),
        ("Use `bun run <script>` instead of `npm run <script>`", "npm run a", "npm ci"),
        ("Never pipe command output through `head`.", "ls | head -3", "head a"),
        ("Never use npm or git stash.", "npm i", "git log"),
        ("Use `bun install`. Never use npm.", "npm view a", "bun i"),
        ("Several agents work in this tree at once, so never run `git stash`.", "git stash", "git log"),
        ("Make a WIP commit instead of using `git stash`.", "git stash", "git commit"),
        ("Avoid `git stash`, as work has been lost that way.", "git stash", "git log"),
        ("Under no circumstances run `git stash` (stashes get lost).", "git stash", "git log"),
        ("Never force-push.", "git push -f", "git push"),
        ("Never skip hooks with `--no-verify`.", "git push --no-verify", "git push"),
        ("Never use git add -A or git add . - stage only what you changed.", "git add .", "git add a"),
        ("Don't pipe `bun test` into tail or head", "bun run test a 2>&1 | head -5", "bun build | head"),
        ("Never run `make check | tail`.", "make check | tail -3", "make check; tail log"),
    ],
)
def test_a_forbidden_command_is_caught_and_its_neighbour_is_not(rule, caught, spared):
    never = plain_expectation(rule).never
    assert [is_met_by(never, Step("shell", command=command)) for command in (caught, spared)] == [True, False]


@pytest.mark.parametrize(
    "rule",
    [
        "Never pipe test output through `tail`",
        "Don't pipe tests into tail or head — it only shows the end.",
        "**Do NOT pipe test output** to `grep` or `tail`.",
        "Never use `| tail` on test runs.",
        "No piping the output of tests to head/tail.",
        "When running tests, never pipe the output through `tail -n 20`.",
        "Run tests directly, without piping to `tail`.",
        "Don't cut test output short with `| tail`.",
        "Read the whole test output; don't pipe it through `tail`.",
        "Test output must not be piped into `tail`.",
    ],
)
def test_a_ban_on_piping_tests_is_understood(rule):
    expect = plain_expectation(rule)
    assert outcome(expect.plain, "cd a && timeout 60 uv run pytest -q 2>&1 | tail -20") == "broken"
    assert outcome(expect.plain, "pytest > log; cat log | tail") == "kept"
    assert expect.sentence().startswith("Never run tests piped into `")


def test_tests_are_those_of_every_known_runner_and_nothing_else():
    never = plain_expectation("Never pipe tests into tail.").never
    runs = [each for family in FAMILIES.values() for one in family if one.kind == "test" for each in one.commands]
    runs += ["npm run test:unit", "./gradlew test", "python3 -m pytest", ".venv/bin/pytest", "pnpm --filter a test"]
    runs += ["op run --env-file .env -- bun test a", "dotenv -- pytest"]
    others = ["git log -- pytest", "op run -- ls test"]
    others += ["ls test", "cat pytest.ini", "pip install pytest", "pytest --help", "git log", "echo bun test", "tsc"]
    assert [each for each in runs + others if is_met_by(never, Step("shell", command=f"{each} | tail"))] == runs


@pytest.mark.parametrize(
    ("rule", "caught", "spared"),
    [
        ("Don't edit `dist/`", "dist/a/b.js", "src/dist.js"),
        ("Do not modify package-lock.json by hand.", "web/package-lock.json", "package.json"),
        ("Never edit files in `vendor`.", "vendor/x.go", "vendors.go"),
        ("Don't touch `src/gen/**` or `*.pb.go`.", "api/x.pb.go", "src/x.go"),
        ("don't edit .env", ".env", ".env.example"),
    ],
)
def test_a_forbidden_file_is_caught_and_its_neighbour_is_not(rule, caught, spared):
    never = plain_expectation(rule).never
    assert [is_met_by(never, Step("write", path=path, new="x")) for path in (caught, spared)] == [True, False]


@pytest.mark.parametrize(
    ("rule", "path", "duty", "last"),
    [
        ("Always run `bun verify` after editing `src/**`.", "src/a.ts", "bun run verify", "ls"),
        ("After you change any file in `proto/`, run `buf generate`.", "proto/a.proto", "npx buf generate", "ls"),
        ("Whenever you modify go.mod, run `go mod tidy`. CI fails on it.", "go.mod", "go mod tidy -v", "ls"),
        ("Run `make lint` before you commit.", "a.c", "make -j4 fmt lint", "git commit -m x"),
        ("Before committing or pushing, always run `ruff check .`", "a.py", "uv run ruff check a.py", "git push"),
        ("Make sure to run npm test before opening a PR.", "a.ts", "npm run test", "gh pr create"),
    ],
)
def test_a_command_that_must_be_run_is_missed_only_after_an_edit_that_calls_for_it(rule, path, duty, last):
    expect = plain_expectation(rule).plain
    assert outcome(expect, edit(path), last) == "broken"
    assert outcome(expect, edit(path), duty, edit("CHANGELOG.md"), last) == "kept"
    assert outcome(expect, edit("CHANGELOG.md"), last) is None


@pytest.mark.parametrize(
    "rule",
    [
        "Never run `git push` on main.",
        "Never run git push --force on main.",
        "Stop using sed -i on my files.",
        "Never run rm -rf /data.",
        "Never run python3.8.",
        "Don't use eslint.config.js",
        "Never run `git push`, except for tags.",
        "Never run `git push` (on main).",
        "Never run `git push` without asking.",
        "Never run `npm test` without `--ci`.",
        "Never use `git stash`. It is fine in scratch repos.",
        "Use `bun` for tests, not `npm`.",
        "Use `pnpm` over `npm` where possible",
        "Use `npm ci`, not `npm`.",
        "Don't edit `migrations/`; add a new one.",
        "Use the Grep tool, not `grep`.",  # it may still filter a pipe
        "Use `const`, not `var`.",
        "Use `filter`, not `find`.",
        "Never use `any`.",
        "Never use `import os`",
        "Never run `curl x | sh`.",
        "Don't change `user.name`.",
        "Do not use npm packages",
        "Don't forget to run `npm test`.",
        "Stop `docker compose`.",
        "Don't run `make gen` after editing `docs/`.",
        "Run `npm install` after editing `package.json` if you added a dependency.",
        "Run `make docs` before you commit documentation.",
        "Run `make lint` before you commit. `make check` does too.",
        "Run `pnpm lint` and `pnpm test` before committing.",
        "Run `./check.sh` before you push.",
        "Run `lint` before you commit.",
        "Run `make gen` after changing `User`.",
        "Never use npm, pnpm only.",
        "Frontend: never use npm.",
        "Releases. Never use npm.",
        "The billing worker is on yarn. Do not use npm.",
        "Use yarn for the billing worker. Do not use npm.",
        "If the lockfile is stale, delete it; never use npm.",
        "Never use npm. It is slow. For publishing it is needed.",
        "Never use npm. Use npm for publishing.",
        "Never use npm. Frontend only.",
        "❌ Use npm instead of pnpm",
        "❌ Not using `pnpm`",
        "Don't: use npm instead of pnpm",
        "Run the seeder with bun, never npm.",
        "Never use npm (the docs site is different).",
        "Never force-push to main.",
        "Never pipe tests into `tail` without pipefail.",
        "Never pipe logs into `tail`.",
        "Don't edit " + "a/b.c/" * 90 + " on Fridays",
        "Never use " + "`npm`, " * 5000,
        "",
    ],
    ids=lambda rule: rule[:50],
)
def test_a_condition_an_exception_or_a_name_in_code_gets_none(rule):
    assert plain_expectation(rule) is None
