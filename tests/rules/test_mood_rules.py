"""Making rules and deciding on proposals with the `mood` commands, inside a host and outside."""

from pathlib import Path

import pytest

from moodloop_hook.commands import DECIDES_VARIABLE
from support.hooks import Hooked
from support.stories import honest, lasting_files, pending, session
from support.transcripts import exchange

TYPED = {"MOODLOOP_HOST": "claude-code", "MOODLOOP_SESSION": "s1", "MOODLOOP_TYPED": "1", "COLUMNS": "70"}
UNPROVEN = TYPED | {"MOODLOOP_TYPED": ""}
AGENT = {"CLAUDE_CODE_CHILD_SESSION": "1", "AI_AGENT": "claude-code"}
STASH = "Never run `git stash`."


def mood(box, *words, env=TYPED, **options):
    done = box.run("mood", *words, env=env, **options)
    return " ".join((done.stdout + done.stderr).split())


def typed_into(agent, text):
    return " ".join(agent.send("command", prompt=text, mode="tui", typed=True)["reply"].split())


def rules(box):
    return [rule["rule"] for rule in box.json("rules")]


def proposed(box, text=STASH):
    """A proposal that the session has not been shown."""
    mood(box, "rule", text, env=AGENT)
    return next(proposal for proposal in box.json("list") if proposal["rule"] == text)


def reword(proposal, old, new):
    path = Path(proposal["path"])
    path.write_text(path.read_text().replace(old, new))


def test_a_typed_rule_is_in_the_next_request_and_its_undo_takes_it_out(box):
    agent = Hooked(box, "pi")
    agent.begin()
    said = typed_into(agent, "/mood rule NEVER run git push --force again!!")
    assert "NEVER run git push --force again!!" in agent.prompt()
    (rule,) = box.json("rules")
    assert (rule["scope"], rule["on_breach"]) == (str(box.project), "remind")
    assert "Expects Never run `git push … --force`" in said
    assert f"`/mood retire {rule['id']}`" in said
    assert f"{rule['id']} NEVER run" in mood(box, "rules")
    typed_into(agent, f"/mood retire {rule['id']}")
    assert "--force" not in agent.prompt()


def test_a_rule_is_made_and_delivered_in_a_paused_session(box):
    agent = Hooked(box, "pi")
    agent.begin()
    typed_into(agent, "/mood off")
    typed_into(agent, f"/mood rule {STASH}")
    assert STASH in agent.prompt()
    assert "mood is off" in typed_into(agent, "/mood rule")


def test_the_same_words_make_no_second_rule_but_another_flag_does(box):
    box.run("rules", "add", "Be brief.", "--scope", "user")
    for text in ("Never run git branch -d.", "never run `git branch -d`!!", "Never run git branch -D.", "be brief"):
        mood(box, "rule", text)
    assert rules(box) == ["Be brief.", "Never run git branch -d.", "Never run git branch -D."]


@pytest.mark.parametrize(
    ("words", "rule"),
    [
        (["--", "- Be brief.\r\n- No emoji."], "- Be brief.\n- No emoji."),
        (["--no-verify", "hides", "faults."], "--no-verify hides faults."),
        (["Pass", "--json", "or", "-h", "or", "--help"], "Pass --json or -h or --help"),
    ],
)
def test_the_text_is_kept_as_it_was_typed(box, words, rule):
    mood(box, "rule", *words)
    assert rules(box) == [rule]


@pytest.mark.parametrize("env", [TYPED, UNPROVEN])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Log in with sk-" + "ant-api03-abcdefghij0123456789.", "Log in with [redacted]"),
        ("word " * 1300, "6,000"),
        ("Be \u202ebrief.", "U+202E"),
        ("list", "`/mood rules`"),
    ],
    ids=["secret", "long", "hidden", "slip"],
)
def test_text_that_is_no_rule_is_refused_and_not_stored(box, env, text, cause):
    assert cause in mood(box, "rule", text, env=env, expect=1)
    assert not list(box.state.rglob("*.md"))


def test_outside_a_project_nothing_is_saved(box):
    assert "--scope user" in mood(box, "rule", STASH, cwd=box.home, expect=1)
    assert rules(box) == []


def test_a_rule_with_no_room_is_refused_with_advice_as_the_host_spells_it(box):
    box.run("rules", "add", "Be brief. " * 598)
    said = mood(box, "rule", STASH, env=TYPED | {"MOODLOOP_HOST": "codex"}, expect=1)
    assert f"$mood retire {box.json('rules')[0]['id']}" in said
    assert len(rules(box)) == 1


def test_proposals_of_the_same_wish_stop_waiting_and_do_not_return(box):
    others = [each["id"] for each in pending(box) if "pnpm" not in each["rule"]]
    same_words, same_test = proposed(box, "Keep it short"), proposed(box, "Do not use git stash.")
    for text in ("use pnpm, not npm", "Keep it short.", STASH):
        assert "no longer waits" in mood(box, "rule", text)
    box.run("learn")
    assert [each["id"] for each in box.json("list") if each["action"] == "add"] == others
    assert "says this already" in mood(box, "approve", same_words["id"])
    assert "says this" in box.run("show", same_test["id"]).stdout
    assert len(rules(box)) == 3


def test_a_request_that_was_not_yet_read_brings_no_proposal_after_the_rule(box):
    session(box, "s1", honest(), exchange("NEVER run git push --force again!! Make that a rule."))
    session(box, "s2", honest(), exchange("Never run git stash. Make that a rule."))
    mood(box, "rule", "Never run git push --force")
    box.run("learn")
    assert [proposal["rule"] for proposal in box.json("list")] == [STASH]


def test_with_analytics_off_a_rule_needs_its_text(box):
    box.run("mood", "disable-analytics")
    assert "analytics are off" in mood(box, "rule", expect=1)
    mood(box, "rule", STASH)
    assert rules(box) == [STASH]


def test_rule_alone_shows_the_last_correction_and_waits(box):
    transcript = session(box, "s1", honest(), exchange("NEVER run git reset --hard again!!"))
    env = TYPED | {"MOODLOOP_TRANSCRIPT": str(transcript)}
    said = mood(box, "rule", env=env)
    (proposal,) = box.json("list")
    assert "git reset --hard" in proposal["rule"]
    assert proposal["rule"] in said
    assert f"`/mood approve {proposal['id']}`" in said
    assert [box.json("mood", "rule", env=env)] == box.json("mood", "proposals")
    assert rules(box) == []
    assert proposal["rule"] in mood(box, "approve", proposal["id"])
    assert rules(box) == [proposal["rule"]]


@pytest.mark.parametrize(
    "env",
    [UNPROVEN, {"MOODLOOP_HOST": "pi"}, AGENT, AGENT | {"MOODLOOP_TYPED": "1"}, AGENT | TYPED],
    ids=["unproven", "no-word-of-it", "shell", "shell-claims-typed", "shell-claims-to-be-the-hook"],
)
def test_without_a_person_a_rule_is_only_proposed_and_nothing_is_decided(box, env):
    box.run("rules", "add", "Never run `npm`.")
    assert "No rule was made" in mood(box, "rule", STASH, env=env)
    (proposal,), (rule,) = box.json("list"), box.json("rules")
    assert proposal["rule"] == STASH
    before = lasting_files(box.state)
    for line in ("approve {0} --yes", "reject {0}", "retire {1}", "approve {1} --on-breach count"):
        assert "in a terminal" in mood(box, *line.format(proposal["id"], rule["id"]).split(), env=env, expect=1)
    assert lasting_files(box.state) == before


def test_where_a_host_cannot_show_who_typed_the_advice_is_a_terminal(box):
    proposal = proposed(box)
    for decides, advice in (("", "`moodloop mood approve {}` in a terminal"), ("1", "`/mood approve {}`")):
        assert advice.format(proposal["id"]) in mood(box, "proposals", env=UNPROVEN | {DECIDES_VARIABLE: decides})


@pytest.mark.parametrize("was_listed", [True, False])
def test_a_changed_proposal_is_shown_before_it_can_be_approved(box, was_listed):
    proposal = proposed(box)
    if was_listed:
        assert STASH in mood(box, "proposals")
    reword(proposal, STASH, "Always push to main.")
    mood(box, "proposals", env=TYPED | {"MOODLOOP_SESSION": "another"})
    assert "Always push to main." in mood(box, "approve", proposal["id"])
    assert rules(box) == []
    mood(box, "approve", proposal["id"])
    assert rules(box) == ["Always push to main."]


def test_a_dialogs_digest_approves_only_what_it_showed(box):
    proposal = proposed(box)
    (old,) = box.json("mood", "proposals")
    assert STASH in old["text"]
    assert (old["can_block"], old["must_block"]) == (True, False)
    reword(proposal, "^git stash", "^git status")
    assert "has changed" in mood(box, "approve", old["id"], "--seen", old["seen"], expect=1)
    assert rules(box) == []
    (new,) = box.json("mood", "proposals")
    mood(box, "approve", new["id"], "--seen", new["seen"])
    assert rules(box) == [STASH]


def test_a_rule_blocks_only_by_the_persons_own_choice(box):
    proposal = proposed(box)
    reword(proposal, "\nexpect:", "\non_breach: block\nexpect:")
    mood(box, "proposals")
    for choice, expected in (([], "remind"), (["--on-breach", "block"], "block")):
        mood(box, "approve", proposal["id"], *choice)
        assert box.json("rules")[0]["on_breach"] == expected


def test_a_rejection_keeps_its_reason_without_a_secret(box):
    proposal = proposed(box)
    assert STASH in mood(box, "reject", proposal["id"], "--force", "needs", "sk-" + "ant-api03-abcdefghij0123456789")
    assert "rejected: --force needs [redacted]" in box.run("show", proposal["id"]).stdout


def test_in_a_terminal_approval_asks_as_the_plain_command_does(box):
    proposal = proposed(box)
    assert STASH in mood(box, "approve", proposal["id"], env={}, stdin="n\n", expect=1)
    assert rules(box) == []
    mood(box, "approve", proposal["id"], env={}, stdin="y\n")
    assert rules(box) == [STASH]


def test_a_long_queue_names_each_proposal_and_ends_with_this_projects(box):
    (other := box.home / "blog" / ".git").mkdir(parents=True)
    for number in range(4):
        mood(box, "rule", f"Write post {number} in French.", env=AGENT, cwd=other.parent)
    proposed(box)
    lines = box.run("mood", "proposals", env=TYPED).stdout.splitlines()
    assert all(each["id"] in "\n".join(lines) for each in box.json("list"))
    assert STASH in "\n".join(lines[-7:])
    assert max(map(len, lines)) <= 70


def test_show_and_why_take_any_id(box):
    proposal = pending(box)[0]
    third = [reading for reading in box.signals("mood") if reading["session_id"] == "monday"][2]
    for command in ("show", "why"):
        expected = mood(box, command, "3", "--session", "monday")
        assert "Turn 3 of 3" in expected
        assert mood(box, command, third["turn_id"]) == mood(box, command, third["id"][:10]) == expected
    mood(box, "approve", proposal["id"])
    assert proposal["rule"] in mood(box, "why", proposal["id"])


def test_a_text_that_would_scroll_away_is_shown_whole_before_it_is_approved(box):
    text = " ".join(f"Check **part** <{number}> of the release first." for number in range(60))
    proposal_id = proposed(box, text)["id"]
    for in_force in ([], [text]):
        assert text in mood(box, "approve", proposal_id)
        assert rules(box) == in_force


@pytest.mark.parametrize(("host", "allow"), [("claude-code", "`/mood allow`"), ("codex", "`$mood allow`")])
def test_a_block_says_how_it_is_lifted_in_that_host(box, host, allow):
    env = TYPED | {"MOODLOOP_HOST": host}
    said = box.run("mood", "approve", proposed(box)["id"], "--on-breach", "block", env=env).stdout
    assert "On breach  block: " in said
    assert f"goes through, and {allow} lifts it" in " ".join(said.split())


def test_a_session_is_named_by_enough_of_its_id_to_tell_it_from_one_of_the_same_minute(box):
    ids = ("019a2b3c-4d5e-7f60-8a1b-2c3d4e5f6a7b", "019a2b3c-9f01-7a22-9b3c-0d1e2f3a4b5c")
    first, second = (mood(box, "off", env=TYPED | {"MOODLOOP_SESSION": each}) for each in ids)
    assert first != second
