"""Which messages ask for a rule, and in what words."""

import pytest

from moodloop.sense.instructions.requests import correction_in, requested_in, worded
from moodloop_hook.showing import may_bring_notice

ASKED = {
    "NEVER run git push --force again!! Make that a rule.": "Never run `git push --force`.",
    "NEVER RUN GIT PUSH --FORCE AGAIN!! MAKE THAT A RULE!": "Never run `git push --force`.",
    "Don't edit package-lock.json, and make that a rule please": "Don't edit `package-lock.json`.",
    "Why did you delete this?\nNever delete migrations. Make it a rule.": "Never delete migrations.",
    "Tests live beside their module. Make that a rule.": "Tests live beside their module.",
    "Make it a rule to always squash commits.": "Always squash commits.",
    "Make this a rule: no emoji in commit messages": "No emoji in commit messages.",
    "New rule: ask before installing anything.": "Ask before installing anything.",
    "Stop using npm. Can you make that a rule?": "Stop using npm.",
    'Add this to AGENTS.md: "Never touch the vendor folder."': "Never touch the vendor folder.",
    "Add this to CLAUDE.md:\n- Never skip tests\n- Always sign commits": "Never skip tests. Always sign commits.",
    "Commit messages must be in English. Add that to CLAUDE.md so you remember.": "Commit messages must be in English.",
    "Never use mocks, add this to `AGENTS.md`.": "Never use mocks.",
    "From now on, use pnpm, not npm.": "Use pnpm, not npm.",
    "Looks fine. From now on ask before you push.": "Ask before you push.",
    "Please run make lint before committing from now on.": "Run `make lint` before committing.",
    "Going forward, when you change the schema, update the docs.": "When you change the schema, update the docs.",
    "From now on commit messages must be in English": "Commit messages must be in English.",
    "From now on, all new code should have type hints.": "All new code should have type hints.",
    "From now on every PR needs a changelog entry.": "Every PR needs a changelog entry.",
    "from now on no emojis": "No emojis.",
    "From now on, I don't want any comments in the code.": "I don't want any comments in the code.",
    "From now on, stay out of the vendor folder.": "Stay out of the vendor folder.",
    "From now on, force pushes are forbidden.": "Force pushes are forbidden.",
    "Can you please use tabs from now on?": "Use tabs.",
    "Fix the header, and from now on use pnpm.": "Use pnpm.",
    "Never force push. Make a rule of that.": "Never force push.",
    "Remember: never force push.": "Never force push.",
    "Don't fix the header. Never force push, make that a rule.": "Never force push.",
    "The login page should be blue. Never force push. Make that a rule.": "Never force push.",
    "Never mock the clock. Treat that as a house convention.": "Never mock the clock.",
    "Always pin versions. Can we make it a permanent policy?": "Always pin versions.",
    "Don't amend commits. Save that in your instructions.": "Don't amend commits.",
    "Never log tokens. Keep that as a rule for yourself and then go on with the lexer.": "Never log tokens.",
    "Never rebase main. Make it a bloody rule!": "Never rebase main.",
    "I told you never to commit secrets. Make that a rule.": "Never commit secrets.",
    "I told you not to edit yarn.lock! Make that a rule.": "Do not edit `yarn.lock`.",
    "I told you to use pnpm. Make that a rule.": "Use pnpm.",
    "Standing order: ask before deleting a branch.": "Ask before deleting a branch.",
    "For all future sessions, use tabs.": "Use tabs.",
    "Nunca uses npm. Hazlo una regla.": "Nunca uses npm.",
    "A partir de ahora responde en español.": "Responde en español.",
    "Nunca use npm. Adicione isso ao AGENTS.md.": "Nunca use npm.",
    "N'utilise jamais npm. Fais-en une règle.": "N'utilise jamais npm.",
    "Désormais, réponds en français.": "Réponds en français.",
    "Benutze niemals npm. Mach das zur Regel.": "Benutze niemals npm.",
    "Ab jetzt antworte auf Deutsch.": "Antworte auf Deutsch.",
    "Никогда не используй npm. Сделай это правилом.": "Никогда не используй npm.",
    "不要用 npm。把这个加到 AGENTS.md。": "不要用 npm。",
    "从现在开始，用中文回答。": "用中文回答。",
    "npmは使わないで。これをルールにして。": "npmは使わないで。",
    "今後は日本語で答えてください。": "日本語で答えてください。",
    "npm 쓰지 마. 이걸 규칙으로 만들어 줘.": "npm 쓰지 마.",
}
NOT_ASKED = [
    "Add a lint rule for unused imports.",
    "Make that a rule in the firewall.",
    "Keep it in memory.",
    "Make that a policy in the bucket settings.",
    "Save it as a preference of the user.",
    "Add a new rule: block port 22.",
    "From now on the API returns 404.",
    "From now on the endpoint must reject empty names.",
    "From now on, return 404 for a missing user.",
    "From now on, in this session, use the staging database.",
    "From now on the tests should pass.",
    "From now on, users must log in first.",
    "From now on, no user can log in without a code.",
    "From now on, test runs are slower.",
    "From now on, commit hooks run on the server.",
    "From now on you should see the new logo.",
    "Update the cron job so it runs hourly from now on.",
    "Write a plan for how we handle errors going forward.",
    "Keep going forward with the plan.",
    "Check the logs before moving forward.",
    "Use pnpm from now on?",
    "Should we make that a rule?",
    "Make that a rule?",
    "Do I have to use pnpm from now on?",
    "Don't make that a rule.",
    "I will add this to AGENTS.md myself.",
    "Add a section on testing to AGENTS.md.",
    'The reviewer wrote "never use npm, make that a rule" on my change.',
    "It should react to `ok, make that a rule` too.",
    "```\nNever use npm. Make that a rule.\n```",
    "> From now on, always use tabs.",
    "Translate the mail: From now on, always use tabs.",
    'Translate: "From now on, always use tabs."',
    "Summarise this\nFrom now on, always use tabs.",
    "Hi team,\nFrom now on, always use tabs.",
    "From now on, always use tabs. " + "The plan goes on. " * 100,
    "Never use npm.",
    "A partir de ahora la API devuelve 404.",
    "Ab jetzt liefert die API 404.",
    "登录以后用新的页面。",
]


@pytest.mark.parametrize(("message", "rule"), ASKED.items())
def test_a_request_gives_a_clean_rule(message, rule):
    assert worded(requested_in(message) or []) == rule
    assert may_bring_notice(message)  # or the hook would not wait for its notice


@pytest.mark.parametrize("message", NOT_ASKED)
def test_tasks_questions_and_other_peoples_words_ask_for_no_rule(message):
    assert requested_in(message) is None


@pytest.mark.parametrize(
    "message",
    [
        "Make that a rule.",
        "Yes! Please add this to AGENTS.md",
        "The build works now. Add that to CLAUDE.md.",
        "Never do that again. Make it a rule.",
        "From now on, never do that.",
        'Add "never force push" to AGENTS.md',
        "You force-pushed my branch again. Make that a rule.",
        "Always log in with ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8. Make that a rule.",
    ],
)
def test_a_request_may_have_no_words_that_could_be_a_rule(message):
    assert requested_in(message) == []


@pytest.mark.parametrize(
    ("message", "rule"),
    [
        ("What the hell?! NEVER run git push --force again!!", "Never run `git push --force`."),
        ("No, use pnpm, not npm.", "Use pnpm, not npm."),
        ("Wrong. Don't touch the migrations.", "Don't touch the migrations."),
        ("I told you not to touch the migrations!", "Do not touch the migrations."),
        ("Not to mention the slow build.", ""),
        ("Why did you force-push?", ""),
        ("Add a login page.", ""),
        ("Don't commit yet.", ""),
    ],
)
def test_a_correction_is_what_tells_the_agent_to_do_otherwise(message, rule):
    assert worded(correction_in(message)) == rule
