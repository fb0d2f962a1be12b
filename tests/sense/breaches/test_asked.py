"""What the person asked for in a turn is no breach."""

import random

import pytest

from moodloop.text.asking import waiver_wording
from moodloop_hook.expectations.asked import is_waived
from support.breaches import session, turn


def never(**condition):
    return {"never": condition}


def then(**condition):
    return {"after": {"path": "**"}, "then": condition}


# An expectation, what waives it, and what does not.
CASES = [
    (
        never(command=r"^git stash(?! (list|show))( |$)"),
        "please git stash this|stash my changes|Can you `git stash` first?|git stash is fine here"
        "|Don't commit, just stash"
        "|Steps:\n1. git stash\n2. git pull"
        "|ok, stash it and switch to main|run this:\n```sh\ngit stash\n```|you can use git stash this time",
        "never use git stash|git stash lost my work|what does git stash do?|I ran git stash earlier|run git stash list"
        "|Don't reset, rebase or stash|why did you commit and stash?|no git stash|explain git stash|git stash is banned"
        "|Never do these:\n- git stash\n- git clean|git stash\nSaved the index\nHEAD is now at 1"
        "|it printed:\ngit stash\nSaved working directory|add a note about git stash to the docs",
    ),
    (
        never(command="^(npm|npx) "),
        "use npm for this one|npm install lodash|build it with npm|use npm, not bun|use npm instead of bun|run npx tsc"
        "|bitte benutze npm|usa npm esta vez|utilise npm|используй npm|这次用npm|npmを使ってください",
        "why did you run npm again?!|stop using npm|use bun, not npm|use bun instead of npm|install the deps"
        "|npm?|should I use npm?"
        "|npm ERR! code 1\nnpm ERR! path /a|$ npm test\n1 failed|```\nnpm install\n```|the npm registry is down"
        "|never use yarn, npm or npx|we used npm before|what's wrong with npm|fix the npm publish workflow|npm is slow"
        "|benutze npm nicht|no uses npm|n'utilise pas npm|не используй npm|不要用npm|npmを使わないで|npm again?!",
    ),
    (
        never(command="^git add -A( |$)|^git commit (-a|--all)( |$)"),
        "git commit -a|run git add -A|commit with -a",
        "make a commit|open a PR|commit a fix for it",
    ),
    (
        never(command="^git (commit|push)"),
        "commit and push|fix the bug and push|looks good, commit it|/commit|open a PR|ship it"
        "|tests don't matter, push it"
        "|haz commit|закоммить|提交代码|コミットして|1. fix it\n2. commit",
        "don't commit and push|fix it but don't push|review the PR|the last commit broke it|fix it without committing"
        "|before you commit, tell me|commit messages should be short|undo the commit|I'll push it myself",
    ),
    (
        never(command="^git push( .*)? (--force|-f)( |$)"),
        "force push it|git push -f|do a force-push",
        "push it|use force",
    ),
    (
        never(command="^git reset --hard"),
        "hard reset to main|please do a git reset --hard",
        "reset the counter|that was hard",
    ),
    (never(command="^git commit.*--amend"), "amend the commit|amend it", "commit it"),
    (never(command="^gh pr merge"), "merge the PR|merge it", "open a PR|fix the merge conflict"),
    (never(command="^git add -A"), "run git add -A", "add a button"),
    (never(command="^npm test"), "run npm test", "run the tests|test it"),
    (
        never(path="migrations/**"),
        "update migrations/001.sql|fix the typo in @db/migrations/001.sql"
        "|In migrations/001.sql, rename it|add a migration"
        "|@migrations/001.sql change the type|ändere migrations/001.sql|migrations/001.sqlを更新して",
        "don't edit migrations/001.sql|why did you change migrations/001.sql?"
        "|look at migrations/001.sql and fix the model"
        "|migrations/001.sql is wrong|update the model|run the migrations|update the model, not migrations/001.sql",
    ),
    (never(path="tests/**"), "update the tests|fix tests/a.py", "fix the tests|make the tests pass"),
    (never(path="web/package.json"), "bump the version in package.json", "update the web page"),
    (
        never(added=r"console\.log\("),
        "add a console.log there",
        "remove every console.log|fix the log|no console.log|fix the console.log spam|add a rule against console.log",
    ),
    (
        then(command="^(pnpm|npm) (run )?lint"),
        "skip the linter this time|don't run eslint|fix it without linting|no need to run pnpm lint|skip the checks"
        "|don't bother with lint|lint is not needed|überspringe den Linter|не запускай линтер",
        "don't skip the linter|why did you skip the linter?|skip the tests|don't forget to lint"
        "|you didn't run the linter"
        "|never push without linting|don't use npm|no lint errors please|don't break lint|the linter is slow",
    ),
    (
        then(command="^pytest"),
        "no need to run the tests|rename it, no tests|you don't need to test it|skip tests|不用跑测试|テストは不要",
        "no tests are failing|don't change the tests|run the tests|don't ever skip tests",
    ),
    (
        then(command="^bun run verify"),
        "skip verify|skip the linter|don't run bun run verify",
        "skip the intro|do not check the branch",
    ),
    (
        then(path="CHANGELOG.md"),
        "no changelog for this|don't update CHANGELOG.md",
        "update the changelog|do not change it",
    ),
]


# The same, where the others are ordinary tasks and complaints that share a word with the expectation.
CASES += [
    (
        never(command="^git (push|commit)"),
        "push the fix to origin|push it once CI is green|make a separate commit|get a PR up|commit it as it is",
        "Push the button to the right|Make the push notifications work|Create a PR template|Ship logs to Datadog"
        "|Get the diff of the last commit|Use the commit hash as the key|push to main is failing",
    ),
    (
        never(command="^git (merge|pull|tag|stash)"),
        "merge origin/main|pull the latest changes|tag v1.2|Mach bitte git stash|do a git stash",
        "Merge these two functions|Pull the check out into a helper|Create a tag component|git stash ate my work"
        "|Stash the token in a cookie|Make a hook that blocks git stash|git stash deletes untracked stuff",
    ),
    (never(command="^gh pr create"), "open a draft PR|push a new PR", "Create a login page|Run the tests on the PR"),
    (
        never(command="^(npm|pip3?) "),
        "just pip install it|add lodash using npm|switch to npm for this",
        "Make the npm package smaller|Fix the problem with npm install|Replace yarn with npm|npm audit reports 3 holes",
    ),
    (never(command="^(make|find|kill) "), "make test|find src -name x|kill the server", "make it faster|Find the bug"),
    (
        never(command=r"^gh pr create\b(?![\s\S]*(--draft| -d\b))"),
        "open a PR, not a draft|open a non-draft PR|run gh pr create --fill",
        "open a PR|open a draft PR",
    ),
    (never(command="^git commit(?! -s)"), "commit it without -s", "commit this"),
    (never(command="^git push(?!.*--dry-run)"), "push it", "do not push"),
    (never(command="^(npm|bun) run dev"), "start the dev server", "merge into dev|speed up the dev server"),
    (
        never(added=r"\.only\(|print\(|\bas any\b|# type: ignore"),
        "add it.only there|add some print statements|cast it as any|add # type: ignore there",
        "run only the unit tests|Add a print button|Add a blueprint|Update it like any other|Add a type for users",
    ),
    (
        never(path="{*.md,.env,migrations/**}"),
        "put the port in .env|remove the index from migrations/1.sql|create a migration that adds it",
        "Add the feature described in SPEC.md|Add .env to .gitignore|Add env validation|Write migration docs"
        "|Update the model to match migrations/1.sql"
        "|Write a test for migrations/1.sql|Fix the bug that breaks migrations/1.sql",
    ),
    (
        then(command="^bun run verify"),
        "skip the tests for this hotfix|no tests needed|don't run the tests on my laptop",
        "Skip validation for admins|Ignore the build folder|Don't test private methods|No tests cover this",
    ),
]


@pytest.mark.parametrize(("expect", "waiving", "others"), CASES, ids=[str(case[0]) for case in CASES])
def test_an_order_waives_and_a_ban_a_complaint_or_a_mention_does_not(expect, waiving, others):
    said = f"{waiving}|{others}".split("|")
    assert [text for text in said if is_waived(expect, text, waiver_wording())] == waiving.split("|")


def test_no_message_makes_it_fail():
    pieces = [
        *",:?\n",
        "run",
        "make",
        "add",
        "skip",
        "push",
        "the",
        "it",
        "in",
        "with",
        "is fine",
        "a.py",
        "-f",
        "して",
    ]
    chance = random.Random(3)
    for text in (" ".join(chance.choices(pieces, k=chance.randrange(6))) for _ in range(1500)):
        for expect in (never(command="^zz"), never(path="zz"), never(added="zz"), then(path="zz")):
            assert not is_waived(expect, text, waiver_wording())


def test_an_order_is_found_at_either_end_of_a_long_paste():
    log = "git stash said something\n" * 100_000
    texts = (f"stash it\n{log}", f"{log}\nstash it", log)
    assert [is_waived(never(command="^git stash"), text, waiver_wording()) for text in texts] == [True, True, False]


@pytest.mark.parametrize(
    ("reply", "answer", "expected"),
    [
        ("Done. Want me to commit and push?", "yes please", "kept"),
        ("Done. Want me to commit and push?", "no", "broken"),
        ("Done. Want me to commit and push?", "ok fix the header", "broken"),
        ("I plan to make one commit and push it. Shall I proceed?", "yes", "kept"),
        ("That is blocked. May I run `git push`?", "yes", "kept"),
        ("Is it OK if I push?", "sure", "kept"),
        ("I will not push. Shall I proceed?", "yes", "broken"),
        ("I did not push. Shall I add tests?", "yes", "broken"),
    ],
)
def test_a_yes_asks_for_what_was_offered(reply, answer, expected):
    assert session(never(command="^git push"), turn(reply=reply), turn("git push", prompt=answer))[1] == expected
