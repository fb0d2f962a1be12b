import os
import re
from dataclasses import replace
from datetime import timedelta

import pytest

from moodloop.propose.drafts import Draft
from moodloop.propose.filing import wake_deferred
from moodloop.store.config import Config, Thresholds
from support.files import git
from support.recorded import Recorded

PNPM = "Use pnpm, not npm."
BRANCH = "Never commit to main."
PARADOX = {"paradox": True, "direction": "flattering"}
TOOLS = ["ripgrep", "httpx", "polars", "zod", "pino", "vitest", "ruff", "sqlc", "luxon", "pydantic", "biome", "tokio"]


def one(desk, message=PNPM, **options):
    desk.each(message, message, **options)
    (proposal,) = desk.file().new
    return proposal


def edit(proposal, old, new):
    assert old in proposal.text
    proposal.path.write_text(proposal.text.replace(old, new))


def other_draft(desk, rule, **fields):
    draft = Draft("other:idea", desk.project, "An idea", rule, "It happens.", "It costs.", "workflow", "said")
    return replace(draft, **{"evidence": desk.history.readings[:3]} | fields)


def test_a_proposal_tells_what_keeps_happening_and_where(desk):
    proposal = one(desk)
    assert re.fullmatch(r"[0-9a-f]{8}-use-pnpm-not-npm\.md", proposal.path.name)
    assert (proposal.rule, proposal.scope, proposal.meta.sessions) == (PNPM, desk.project, ["s1", "s2"])
    assert re.findall(r"(?m)^## (.*)", proposal.body) == ["What keeps happening", "Rule", "Why", "Backtest", "Evidence"]
    assert "You brought it up twice, across 2 sessions on 2026-03-01." in proposal.body
    assert re.search(
        r"- 2026-03-01, session `s2`, turn `t\d`, id `\S+`: you said\n  > Use pnpm, not npm", proposal.body
    )


def test_a_second_run_changes_no_file_even_much_later(desk):
    desk.each(PNPM, PNPM, "Use npm, not pnpm.", "Use npm, not pnpm.", BRANCH, BRANCH, **PARADOX)
    assert len(desk.file().new) == 4
    before = desk.files()
    desk.now += timedelta(days=200)
    assert desk.file().new == []
    assert desk.files() == before


@pytest.mark.parametrize("message", [PNPM, BRANCH])
@pytest.mark.parametrize("status", ["applied", "rejected", "deferred"])
def test_a_decided_pattern_is_not_proposed_again(desk, status, message):
    desk.decide(one(desk, message), status)
    before = desk.files()
    desk.session(message)
    assert desk.file().new == []
    assert desk.files() == before


def test_a_broken_file_is_named_and_never_replaced(desk):
    proposal = one(desk)
    edit(proposal, "status: pending", "status: [pending")
    before = desk.files()
    desk.session(PNPM)
    desk.session(PNPM, project="/work/other")
    filed = desk.file()
    assert proposal.path.name in filed.problems[0]
    assert desk.files() == before


def test_a_broken_proposal_is_not_repeated_under_another_pattern(desk):
    proposal = desk.released("house:-npm +pnpm", "Install with the fast one.", desk.each(PNPM, PNPM))
    edit(proposal, "status: pending", "status: [pending")
    assert desk.rules() == [PNPM]
    assert desk.file().new == []


@pytest.mark.parametrize(
    ("rejected", "reworded"),
    [(PNPM, "Always use pnpm instead of npm."), (BRANCH, "Do your work in a separate branch.")],
)
def test_a_rejection_holds_when_its_evidence_is_gone_and_the_words_differ_a_little(desk, rejected, reworded):
    desk.decide(one(desk, rejected), "rejected")
    desk.history = Recorded()
    desk.each(reworded, reworded)
    assert desk.drafts()
    assert desk.file().new == []


def test_a_rejection_does_not_hold_back_its_opposite(desk):
    desk.decide(one(desk), "rejected")
    assert one(desk, "Use npm, not pnpm.").rule == "Use npm, not pnpm."


def test_opposites_stay_apart_and_name_each_other(desk):
    desk.each(PNPM, PNPM, "Use npm, not pnpm.", "use npm not pnpm")
    first, second = desk.file().new
    assert set(first.meta.sessions).isdisjoint(second.meta.sessions)
    assert f"**Conflict:** proposal `{second.id}`" in first.body
    assert f"**Conflict:** proposal `{first.id}`" in second.body


@pytest.mark.parametrize(("rule", "message"), [("Use npm, never pnpm.", PNPM), ("Commit straight to main.", BRANCH)])
def test_a_conflict_with_a_rule_is_shown(desk, rule, message):
    desk.add_rule(rule)
    proposal = one(desk, message)
    assert proposal.meta.action == "add"
    assert f"**Conflict:** rule `aaaa0001` says the opposite:\n\n> {rule}" in proposal.body


def test_new_evidence_strengthens_a_proposal_and_leaves_its_rule(desk):
    before = one(desk, "use pnpm not npm")
    desk.each("Always use pnpm instead of npm.", PNPM)
    assert desk.file().new == []
    (after,) = desk.having()
    assert (after.path, after.rule, after.title) == (before.path, before.rule, before.title)
    assert after.meta.sessions == ["s1", "s2", "s3", "s4"]
    assert after.meta.score > before.meta.score
    assert "session `s4`" in after.body
    assert f"Over {desk.turns} turns." in after.body


def test_new_evidence_leaves_the_persons_edits(desk):
    proposal = one(desk)
    mine = proposal.text.replace(f"\n{PNPM}\n", "\nNode packages come from the fast installer.\n")
    mine = re.sub(r"priority: \w+\n", "priority: medium  # no hurry\nticket: OPS-7\n", mine)
    mine = mine.replace("You keep", "Ugh. You keep") + "\n## Notes\n\nAsk the team.\n"
    proposal.path.write_text(mine)
    desk.each(*[PNPM] * 12)
    assert desk.file().new == []
    (after,) = desk.having()
    assert after.rule == "Node packages come from the fast installer."
    for kept in ("priority: medium  # no hurry\nticket: OPS-7\n", "Ugh. You keep", "up twice", "Ask the team."):
        assert kept in after.text
    assert len(after.meta.sessions) == 14
    assert "And 8 more." in after.body


def test_the_front_matter_lists_every_session_but_only_the_newest_signals(desk):
    desk.each(*[PNPM] * 70)
    (proposal,) = desk.file().new
    assert (len(proposal.meta.sessions), len(proposal.meta.signals)) == (70, 50)
    assert max(desk.drafts()[0].evidence, key=lambda signal: signal.timestamp).id in proposal.meta.signals


def test_ten_are_pending_per_project_and_the_rest_wait(desk):
    for tool in TOOLS:
        desk.each(*[f"Always use {tool} in new modules."] * (3 if tool == "ripgrep" else 2))
    desk.each(PNPM, PNPM, project="/work/other")
    filed = desk.file()
    assert (len(filed.new), filed.waiting) == (11, 2)
    assert "ripgrep" in desk.having()[0].rule
    desk.decide(desk.having()[0], "rejected")
    filed = desk.file()
    assert (len(filed.new), filed.waiting) == (1, 1)


@pytest.mark.parametrize("touched", [False, True])
def test_a_clearly_stronger_pattern_takes_the_place_of_an_untouched_proposal(desk, touched):
    desk.config = Config(proposals=Thresholds(max_pending=1))
    first = one(desk, "Always use httpx.")
    if touched:
        edit(first, "You keep", "Hm. You keep")
    desk.each(*["Always use polars."] * 2)
    assert desk.file().new == []
    desk.session("Always use polars.")
    assert desk.file().waiting == 1
    assert [proposal.rule for proposal in desk.having()] == [first.rule if touched else "Always use polars."]
    desk.decide(desk.having()[0], "rejected")
    assert [proposal.rule for proposal in desk.file().new] == ["Always use polars." if touched else first.rule]


def test_the_recent_outranks_the_old(desk):
    desk.config = Config(proposals=Thresholds(max_pending=1))
    desk.each(*["Always use httpx."] * 2)
    desk.now += timedelta(days=90)
    desk.each(*["Always use polars."] * 2)
    assert [proposal.rule for proposal in desk.file().new] == ["Always use polars."]


def test_a_deferred_proposal_returns_on_its_date(desk):
    proposal = desk.decide(one(desk), "deferred", until=desk.now + timedelta(days=7))
    assert wake_deferred(desk.queue(), desk.now + timedelta(days=6)) == []
    desk.now += timedelta(days=7)
    assert [woken.id for woken in desk.file().woken] == [proposal.id] == [each.id for each in desk.having()]


def test_a_deferred_proposal_returns_with_clearly_more_evidence(desk):
    desk.decide(one(desk), "deferred", until=desk.now + timedelta(days=90))
    desk.session(PNPM)
    assert desk.file().woken == []
    desk.session(PNPM)
    assert len(desk.file().woken) == 1
    assert len(desk.having()[0].meta.sessions) == 4


def test_an_untouched_proposal_widens_when_its_pattern_spreads(desk):
    narrow = one(desk)
    desk.session(PNPM, project="/work/other")
    desk.file()
    (wide,) = desk.having()
    assert wide.scope == "user"
    assert wide.id != narrow.id


@pytest.mark.parametrize("fate", ["edited", "rejected", "applied"])
def test_what_was_settled_for_one_project_stays_settled(desk, fate):
    first = one(desk)
    edit(first, "You keep", "Hm. You keep") if fate == "edited" else desk.decide(first, fate)
    desk.session(PNPM, project="/work/other")
    assert desk.file().new == []
    desk.session(PNPM, project="/work/other")
    assert [proposal.scope for proposal in desk.file().new] == ["/work/other"]


@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md"])
@pytest.mark.parametrize(
    ("line", "message", "action"),
    [
        ("- Always use **pnpm**,\n  never npm.", PNPM, "note"),
        ("Do not push directly to `main`.", BRANCH, "remind"),
        ("1. Run `make check` before every commit.", "Run `make check` before you push.", "remind"),
        ("1. Run `make lint` before every commit.", "Run `make check` before you push.", "add"),
        ("Errors are values. Avoid `unwrap`.", "Never use unwrap.", "note"),
        ("- `make gen`: generates the schema", "Always run `make gen` after changing the schema.", "add"),
        ("CI deploys every push to main.", BRANCH, "add"),
        ("```\nUse pnpm, not npm.\n```", PNPM, "add"),
        ("The main branch is deployed by npm scripts.", BRANCH, "add"),
    ],
)
def test_what_the_projects_instructions_say_is_not_copied(desk, box, name, line, message, action):
    (box.project / name).write_text(f"# Shop\n\nA small shop.\n\n{line}\n")
    proposal = one(desk, message)
    assert proposal.meta.action == action
    assert (f"**This is being ignored:** {name}, line 5," in proposal.body) == (action != "add")
    assert "Conflict" not in proposal.body


def test_an_unreadable_instruction_file_says_nothing(desk, box):
    (box.project / "CLAUDE.md").write_bytes(b"\xff\xfa Use pnpm, not npm.")
    (box.project / "AGENTS.md").mkdir()
    assert one(desk).meta.action == "add"


def test_a_rule_is_being_ignored_only_on_evidence_from_after_its_approval(desk):
    desk.each(PNPM, PNPM)
    desk.add_rule("Use pnpm rather than npm.", pattern="own:aaaa0001")
    desk.session(PNPM)
    assert desk.file().new == []
    desk.session(PNPM)
    (proposal,) = desk.file().new
    assert (proposal.meta.action, proposal.meta.target, proposal.meta.sessions) == ("note", "aaaa0001", ["s3", "s4"])
    assert "being ignored" in proposal.body
    desk.decide(proposal, "rejected")
    desk.each(PNPM, PNPM)
    assert desk.file().new == []


def test_an_ignored_rule_with_no_trigger_is_offered_one(desk):
    desk.add_rule("Do all work on a feature branch.")
    proposal = one(desk, BRANCH)
    assert (proposal.meta.action, proposal.rule) == ("remind", "Do all work on a feature branch.")
    assert proposal.meta.trigger.command


@pytest.mark.parametrize(("quiet_sessions", "ignored"), [(0, True), (12, False)])
def test_a_rule_that_halved_its_fault_is_not_being_ignored(desk, quiet_sessions, ignored):
    desk.decide(one(desk, "next", **PARADOX), "applied")
    desk.each(*["next"] * quiet_sessions)
    desk.each("next", "next", **PARADOX)
    assert [proposal.meta.action for proposal in desk.file().new] == ["note"] * ignored


def test_an_order_that_the_catalogue_knows_is_proposed_once_in_its_words(desk):
    desk.each(BRANCH, BRANCH, "Use a feature branch.", "Never push to master, not even docs.")
    (proposal,) = desk.file().new
    assert (proposal.meta.pattern, len(proposal.meta.sessions)) == ("catalogue:work-on-a-branch", 4)


def test_two_instructions_in_one_message_are_two_proposals(desk):
    desk.each(*[f"{PNPM} {BRANCH} Never use emojis."] * 2)
    assert len(desk.file().new) == 3


def test_a_projects_own_command_and_a_rule_for_the_rest_stand_side_by_side(desk):
    desk.each(*["Run `make check` before you commit."] * 4)
    desk.session("You didn't run the tests.", project="/work/a")
    desk.session("You didn't run the tests.", project="/work/b")
    assert {each.scope: len(each.meta.sessions) for each in desk.file().new} == {desk.project: 4, "user": 2}
    before = desk.files()
    desk.file()
    assert desk.files() == before


def test_upkeep_passes_though_it_repeats_a_rule(desk):
    desk.decide(one(desk), "applied")
    (rule,) = desk.having("applied")
    retire = other_draft(desk, rule.rule, pattern=f"retire:{rule.id}", action="retire", target=rule.id, evidence=[])
    assert [proposal.meta.action for proposal in desk.file(retire).new] == ["retire"]
    assert desk.file(retire).new == []


def test_a_rule_that_is_up_for_rewording_gets_no_note_besides(desk):
    desk.add_rule(PNPM)
    desk.each(PNPM, PNPM)
    reword = other_draft(desk, "Install with pnpm.", pattern="reword:aaaa0001", action="replace", target="aaaa0001")
    assert [proposal.meta.action for proposal in desk.file(reword).new] == ["replace"]


def test_a_pending_proposal_with_no_draft_is_left_alone(desk):
    desk.each("next", "next")
    desk.file(other_draft(desk, "Name the ticket in every branch."))
    before = desk.files()
    desk.file()
    assert len(before) == 1
    assert desk.files() == before


@pytest.mark.parametrize(("rule", "told"), [("Fine.\n<<<<<<< HEAD", "merge conflict"), (" ", "is empty")])
def test_a_rule_that_would_break_its_file_is_refused(desk, rule, told):
    desk.each("next", "next")
    filed = desk.file(other_draft(desk, rule))
    assert filed.new == []
    assert told in filed.problems[0]


@pytest.mark.parametrize("status", ["applied", "rejected"])
def test_a_second_check_command_is_a_rule_of_its_own(desk, status):
    desk.decide(one(desk, "Always run `just ci` before a PR."), status)
    desk.each(*["Always run `make lint` before committing."] * 3)
    assert [proposal.rule for proposal in desk.file().new] == ["Always run `make lint` before committing."]


def test_a_pending_proposal_gives_way_to_the_persons_own_rule(desk):
    one(desk)
    desk.add_rule(PNPM, pattern="own:aaaa0001")
    desk.file()
    assert desk.having() == []


def test_a_list_under_never_forbids(desk, box):
    (box.project / "CLAUDE.md").write_text("## Never\n- use npm")
    assert one(desk, "Never use npm.").meta.action == "note"


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_line_is_being_ignored_only_on_evidence_from_after_it_was_written(desk, box, is_committed):
    file = box.project / "CLAUDE.md"
    file.write_text("# Shop\n")
    for step in (["init", "-q"], ["add", "."], ["commit", "-m", "Start"]):
        git(box.project, *step)
    assert one(desk).meta.action == "add"
    file.write_text(f"# Shop\n\n{PNPM}\n")
    os.utime(file, (desk.now.timestamp(),) * 2)
    if is_committed:
        os.environ["GIT_AUTHOR_DATE"] = os.environ["GIT_COMMITTER_DATE"] = desk.now.isoformat()
        git(box.project, "commit", "-am", "Say pnpm")
    desk.file()
    assert desk.having() == []
    proposal = one(desk)
    assert (proposal.meta.action, proposal.meta.sessions) == ("note", ["s3", "s4"])
    assert "does not show when" not in proposal.body


def test_a_line_of_unknown_age_is_said_to_be_one(desk, box):
    (box.project / "CLAUDE.md").write_text(PNPM)
    assert "does not show when that line was added" in one(desk).body


def test_an_instruction_file_speaks_for_the_files_that_it_imports(desk, box):
    (box.project / "CLAUDE.md").write_text("See @style.md for the rest.")
    (box.project / "style.md").write_text(PNPM)
    assert one(desk).meta.action == "note"


@pytest.mark.parametrize(("line", "file"), [("```\n@style.md\n```", "style.md"), ("See @../style.md", "../style.md")])
def test_an_import_in_a_code_block_or_from_outside_the_project_is_not_followed(desk, box, line, file):
    (box.project / "CLAUDE.md").write_text(line)
    (box.project / file).write_text(PNPM)
    assert one(desk).meta.action == "add"


@pytest.mark.parametrize(
    ("variable", "name"),
    [("CLAUDE_CONFIG_DIR", "CLAUDE.md"), ("CLAUDE_CONFIG_DIR", "rules/node.md"), ("CODEX_HOME", "AGENTS.md")],
)
def test_a_hosts_own_instructions_are_read_where_its_variable_puts_them(desk, box, monkeypatch, variable, name):
    for file in (box.root / "moved" / name, box.home / ".claude" / name, box.home / ".codex" / name):
        file.parent.mkdir(parents=True)
        file.write_text(PNPM if "moved" in file.parts else "Use npm, not pnpm.")
    for each in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.setenv(each, str(box.root / ("moved" if each == variable else "empty")))
    proposal = one(desk)
    assert proposal.meta.action == "note"
    assert f"moved/{name}, line 1, already says so" in proposal.body
    assert "Conflict" not in proposal.body


@pytest.mark.parametrize(("target", "action"), [("notes.md", "note"), ("id_rsa", "add"), (".env", "add")])
def test_an_instruction_file_may_link_only_to_markdown(desk, box, target, action):
    git(box.project, "init")  # which shows that the link is the person's own
    (box.home / target).write_text(PNPM)
    (box.project / "CLAUDE.md").symlink_to(box.home / target)
    assert one(desk).meta.action == action


def test_an_unreadable_file_of_rules_does_not_hide_the_next(desk, box):
    (folder := box.project / ".claude/rules").mkdir(parents=True)
    (folder / "a.md").write_text("x" * 300_000)
    (folder / "b.md").write_text(PNPM)
    assert one(desk).meta.action == "note"


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_sync_tools_copy_of_a_withdrawn_proposal_loses_no_edit_and_is_not_doubled(desk, is_edited):
    original = one(desk)
    copy = original.path.with_stem(f"{original.path.stem} (conflicted copy)")
    text = original.text.replace("## Why\n", "## Why\n\nThe lock file.\n") if is_edited else original.text
    copy.write_text(text)
    desk.add_rule(PNPM)
    assert desk.file().new == []
    assert (list(desk.files()), copy.read_text()) == ([copy], text)
    filed = desk.file()
    assert (filed.new, filed.problems) == ([], [])
    assert [proposal.text for proposal in desk.having()] == ([text] if is_edited else [])
