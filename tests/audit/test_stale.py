"""Lines that name what the project does not have."""

import json

import pytest

from moodloop.audit.stale.lines import stale_lines
from support.dead_lines import git, lines_in, write

SHOP = {
    "package.json": json.dumps(
        {
            "scripts": {"lint": "eslint .", "test:unit": "vitest"},
            "devDependencies": {"typescript": "5", "@biomejs/biome": "2", "lint-staged": "15"},
        }
    ),
    "packages/api/package.json": '{"scripts": {"db:push": "drizzle-kit push"}}',
    "packages/api/.gitignore": "client/\n",
    "packages/api/src/routes/orders.ts": "save('state/session.json'); load('report.md')",
    "src/cart.ts": "",
    "src/app/(shop)/basket/page.tsx": "",
    "src/lib/money.ts": "",
    "docs/setup.md": "",
    "tools/seed.ts": "",
    "config/app.example.yml": "",
    ".gitignore": "/docs/private/\n*.db.json\n",
    "Makefile": "include mk/ci.mk\nPARTS = web worker\nall check: lint\n\ttrue\nimage-%:\n\ttrue\n$(PARTS):\n\ttrue\n",
    "mk/ci.mk": "ci:\n\ttrue\n",
    "justfile": "alias f := fmt\n@fmt target='.':\n  true\n",
}

STALE = {
    "See `docs/architecture.md` for the layers.": "docs/architecture.md",
    "See docs/architecture.md for the layers.": "docs/architecture.md",
    "Read [the guide](docs/style%20guide.md#top) first.": "docs/style guide.md",
    "Read `.github/RELEASING.md` first.": ".github/RELEASING.md",
    "@docs/testing.md": "docs/testing.md",
    "Testing: @docs/testing.md": "docs/testing.md",
    "Prices are rounded in `src/lib/round.ts:12`.": "src/lib/round.ts",
    "The old client lives in `legacy/client.py`.": "legacy/client.py",
    "Fixtures are in `fixtures/`.": "fixtures/",
    "Helpers live in `src/helpers`.": "src/helpers",
    "Read `CONTRIBUTING.md` before you start.": "CONTRIBUTING.md",
    "Never edit `src/schema.ts` by hand.": "src/schema.ts",
    "`scripts/types.sh` - generates the types": "scripts/types.sh",
    "Deploy with `./scripts/deploy.sh --prod`.": "./scripts/deploy.sh",
    "Run `python scripts/fill.py --all` to get data.": "scripts/fill.py",
    "Run `npm run e2e` before a release.": "e2e",
    "Run npm run e2e before a release.": "e2e",
    "Run `pnpm lint && pnpm typecheck`.": "typecheck",
    "Run `bun run sync-icons` weekly.": "sync-icons",
    "Run `yarn test:all`.": "test:all",
    "Run `make check proto V=1`.": "proto",
    "Run `just serve`.": "serve",
    "Siehe [die Anleitung](docs/anleitung.md), wenn du nicht weiter weißt.": "docs/anleitung.md",
}

SOUND = """
See `src/cart.ts`, `./docs/setup.md`, `src/lib/` and `src/cart.ts#L3`.
Orders are in `routes/orders.ts`, money in `money.ts`, and `src/lib/money` is imported as `lib/money.js`.
Settings are in `config/app.yml`.
Rebase on `origin/main`, and call a branch `docs/short-topic` or `fix/`.
We use `@scope/pkg`, `react-dom/client`, `net/http`, `github.com/a/b/c.go` and `Next.js`.
Results come from `res.json` in `Node.js`.
See https://example.com/docs/a.md and [this](https://example.com/docs/a.md) and [that](#top).
The routes are `/api/orders`, `/docs/openapi.json` and `tools/list`, in `application/json`.
Use input/output.py and/or read/write access, with Node.js/Next.js.
Pages are in `src/<name>/page.ts`, `src/{a,b}.ts`, `src/**/*.ts`, `path/to/file.ts` and `src/MyWidget.tsx`.
Notes are in `docs/YYYY-MM-DD.md`.
Tests sit beside the code, e.g. `src/cart.test.ts`.
Files are named `user-card.ts`.
Create `docs/plan.md` before you start.
Write your findings to `docs/findings/`.
Delete `src/old.ts` when you are done.
Never add a `src/index.ts`.
Use `src/cart.ts`, not `src/basket.ts`.
`src/utils.ts` does not exist, on purpose.
`src/api.ts` is generated.
Read `docs/handoff.md` if it exists.
Keys are in `docs/private/keys.md` and `src/users.db.json`.
The typed calls are in `client/index.ts`.
The bundle is in `dist/app.js`, and secrets in `config/app.local.yml`.
The session is in `state/session.json`. See `report.md`.
See `../billing/src/invoice.ts` and `~/notes/a.md` and `/etc/shop/a.yml`.
The schema is in `src/schema.ts` in the billing repo.
Run `bun test`, `bun build`, `pnpm tsc`, `pnpm run biome`, `yarn install`, `pnpm lint-staged` and `npm ci`.
Run `bun run tsc`, `bun run tools/seed.ts`, `npm run db:push` and `npm run test:unit -- --watch`.
Run `npm run <script>`, `npm run test:*`, `pnpm --filter x run y` and `npm run e2e --if-present`.
Never run `npm run dev`.
Run `make ci`, `make image-web`, `make worker`, `make -C other build` and make sure that it passes.
Run `just fmt`, `just f` and `just --list`.
Erstelle für jede Aufgabe die Datei `docs/aufgabe.md` und halte sie aktuell.
Document decisions in `docs/adr/`, and capture lessons in `docs/lessons.md`.
Check for `docs/handoff.md` at the start.
Plans are in `docs/plans/`.
Each feature has `src/index.ts`.
Types are in `types.ts` beside the component.
We got rid of `src/store.ts`. Stop using `npm run serve`.
If the project has them, run `npm test`.
The basket is `app/basket/page.tsx`.
If it exists, read `docs/next.md`.
Mail ann@docs.md or ask @ann about @types/node.
""".strip().split("\n")


@pytest.fixture
def project(box):
    return box.project.resolve()


def stale_in(folder, text, name="CLAUDE.md", root=None, **limits):
    found, notes = stale_lines(lines_in(folder, text, name, **limits), str(root or folder))
    return {line.text: staleness for line, staleness in found.items()}, notes


@pytest.fixture(params=["git", "plain"])
def shop(project, request):
    write(project, SHOP)
    if request.param == "git":
        git(project, "init", "-q")
    return project


def test_each_missing_name_is_told_and_nothing_else(shop):
    found, notes = stale_in(shop, "".join(f"- {text}\n" for text in [*STALE, *SOUND]))

    assert (set(found) ^ set(STALE), notes) == (set(), [])
    assert all(f"`{name}`" in found[text].detail for text, name in STALE.items())


@pytest.mark.parametrize(
    ("text", "may_go"),
    [
        ("See `docs/layers.md` for the layers.", True),
        ("Deploy with `scripts/deploy.sh`.", True),
        ("`src/tax.ts` - works out the tax", True),
        ("Keep functions small (see `docs/layers.md`).", False),
        ("Validate all input with the helpers in `src/check.ts`.", False),
        ("Run `make proto` and `make check`.", False),
        ("Use `src/log.ts` instead of printing.", False),
        ("See `docs/layers.md`. Ask before changing one.", False),
        ("Always ask before a release: `scripts/deploy.sh`", False),
        ("See `src/money.ts` for rounding.", False),  # it has only moved
        ("See `docs/layers.md`\n  - Keep them apart", False),
    ],
)
def test_a_line_may_go_only_if_it_says_nothing_else(project, text, may_go):
    write(project, SHOP)

    assert [each.may_go for each in stale_in(project, f"- {text}\n")[0].values()] == [may_go]


def test_what_leads_up_to_a_line_counts(shop):
    text = "Create these:\n- `src/a.ts`\n\n## Examples\n- `src/b.ts`\n\n## In `~/other/`\n- `src/c.ts`\n"

    assert list(stale_in(shop, text + "\n## Key files\n- `src/d.ts`\n")[0]) == ["`src/d.ts`"]


def test_names_start_from_the_file_or_the_repository(project):
    write(project, SHOP)
    git(project, "init", "-q")
    text = "- See [it](../../docs/setup.md).\n- See `src/cart.ts`.\n- See [this](../../docs/gone.md).\n"

    assert list(stale_in(project / "packages/api", text)[0]) == ["See [this](../../docs/gone.md)."]


def test_what_is_not_checked_out_is_not_missing(project):
    write(project, SHOP | {".gitmodules": '[submodule "core"]\n\tpath = src/core\n', "src/gone.ts": ""})
    (project / "src/core").mkdir()
    (project / "src/linked").symlink_to("/nowhere")
    for command in ("init -q", "add .", "commit -qm One", "sparse-checkout set src"):
        git(project, *command.split())
    (project / "src/gone.ts").unlink()
    text = (
        "- See `docs/setup.md`, `src/core/a.c` and `src/linked/a.c`.\n- Run `npm run db:push`.\n- See `src/gone.ts`.\n"
    )

    assert not (project / "docs").exists()
    assert list(stale_in(project, text)[0]) == ["See `src/gone.ts`."]


@pytest.mark.parametrize(
    "files",
    [{"Makefile": "include $(KIT)/all.mk\n"}, {"Makefile": "%:\n\ttrue\n"}, {"CMakeLists.txt": ""}],
)
def test_targets_that_cannot_be_listed_are_not_missing(project, files):
    write(project, files | {"package.json": "{ not json"})

    assert stale_in(project, "- Run `make test` and `npm run test`.\n") == ({}, [])


MANY = "".join(f"- See `src/part{number}.ts`.\n" for number in range(12))


@pytest.mark.parametrize("other", ["main.py", "README.md"])
def test_a_small_project_with_one_bad_name_is_told(project, other):
    write(project, {other: ""})

    assert list(stale_in(project, "See `docs/old.md`.\n")[0]) == ["See `docs/old.md`."]


def test_a_readme_alone_is_not_the_project_of_a_file_that_names_much(project):
    write(project, {"README.md": ""})

    assert stale_in(project, "See `src/a.ts`, `src/b.ts`, `src/c.ts` and `src/d.ts`.\n")[0] == {}


def test_a_project_that_has_lost_all_that_is_named_is_told(shop):
    assert len(stale_in(shop, MANY)[0]) == 12


@pytest.mark.parametrize("folder", ["docs", "../elsewhere"])
def test_a_named_file_is_checked_against_the_project(shop, folder):
    found, notes = stale_in(shop / folder, "See `docs/old.md`.\n", "notes.md", root=shop, is_loaded=False)

    assert (list(found), notes) == (["See `docs/old.md`."], [])


def test_it_holds_back_where_the_project_is_not(project):
    text, elsewhere = "- See `docs/old.md` and `src/`.\n- Run `npm run lint`.\n", project.parent / "elsewhere"
    results = [stale_in(project, text, root=project / "gone"), stale_in(project, text)]
    write(project, {"README.md": "", "package.json": "{}", "dist/a.js": "", "dist/b.js": ""})
    results.append(stale_in(project, MANY))
    write(project, SHOP)
    results.append(stale_in(elsewhere, MANY, root=project, is_loaded=False))

    assert [found for found, _ in results] == [{}] * 4
    for (_, [note]), reason in zip(results, ["not there", "nothing but", "another", "another"], strict=True):
        assert reason in note


def test_of_the_persons_own_file_only_an_import_from_home_is_checked(shop, box):
    text = "- See `docs/old.md`.\n- Run `npm run e2e`.\n- See @~/gone.md\n- See @~/CLAUDE.md\n"

    assert list(stale_in(box.home, text, root=shop, is_own=True)[0]) == ["See @~/gone.md"]


def test_a_code_block_is_checked_for_the_tasks_that_it_runs(shop):
    text = "Before a release:\n```sh\nnpm run lint\nnpm run e2e  # slow\ncat docs/a.md\n```\n\n"
    text += "Never run this:\n```\nmake wipe\n```\n\nThen:\n```\ncd ../site\nmake html\n```\n"

    assert stale_in(shop, text)[0] == {"Before a release:": ("There is no package script `e2e`.", False)}


def test_a_code_block_is_checked_for_the_shell_scripts_that_it_runs(shop):
    [found] = stale_in(shop, "```sh\n./scripts/prepare.sh\n./build/run.sh\n```\n")[0].values()

    assert found.detail == "`./scripts/prepare.sh` is not there."
