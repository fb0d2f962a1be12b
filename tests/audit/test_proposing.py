"""A broken line yields one proposal, which follows the line and the person's decisions."""

import pytest

from moodloop.audit.remedies.proposing import propose_for
from moodloop.audit.run import audit
from moodloop.pipeline import analyse, learn
from moodloop.rules.approval import approve, defer, reject
from moodloop.rules.rulebook import add_rule, retire
from moodloop.sense.instruction_files import loaded_files, named_files
from moodloop.sense.instructions.plain_forms import plain_expectation
from moodloop.store.config import load_config
from moodloop.store.home import Home
from moodloop.store.records import Tally
from moodloop.store.signals import open_store
from support.audits import DAY_ZERO, commit, worked
from support.disputes import stored, waiting, wrong
from support.transcripts import edit, exchange, shell

BAN = "Never run `git stash`."


def read(box):
    learn(home := Home(box.state), load_config(home), [box.root / "history"], lambda *_: None)


def filed(box, *files):
    """Learns and audits. Gives the audit, and its proposals by their lines' words."""
    read(box)
    home, project = Home(box.state), str(box.project)
    with open_store(home) as store:
        found = named_files([box.project / name for name in files], project) if files else loaded_files(project)
        result = audit(store, load_config(home), project, found)
        proposals = propose_for(store, load_config(home), result)
    return result, {line.text: proposal for line, proposal in proposals.items()}


def broke(box, *steps, days=(1, 2, 3), name="s", **options):
    """A session on each day, with one turn of these steps and one that is harmless."""
    for day in days:
        worked(box, f"{name}{day}", list(steps), ["ls"], day=day, **options)


@pytest.fixture
def proposal(box):
    commit(box, {"README.md": "A shop.\n"}, day=-9)
    commit(box, {"CLAUDE.md": f"# Git\n\n- {BAN}\n"})
    broke(box, "git stash push -m early", days=(-3, -2))
    broke(box, "git stash push -m late", days=(1, 2, 3, 4))
    return filed(box)[1][BAN]


def test_it_has_the_line_its_place_and_only_the_figures_since_it_was_written(box, home, proposal):
    assert (proposal.rule, proposal.meta.action, proposal.scope) == (BAN, "remind", str(box.project))
    assert proposal.meta.expect == plain_expectation(BAN)
    assert "Line 3 of `CLAUDE.md` was broken in 4 of the 8 turns" in proposal.body
    assert "ran `git stash push -m late`" in proposal.body
    assert "early" not in proposal.body
    assert proposal.is_untouched


def test_neither_learning_nor_another_audit_changes_it(box, home, proposal):
    for day in (5, 6):
        worked(box, f"said{day}", exchange("Never run `git stash`.", shell("ls")), day=day)
    read(box)
    assert [each.text for each in waiting(home)] == [proposal.text]
    (box.project / "other.md").write_text("- Be brief.\n")
    filed(box, "other.md")
    assert [each.text for each in waiting(home)] == [proposal.text]
    assert filed(box)[1][BAN].id == proposal.id
    [again] = waiting(home)
    assert "4 of the 10 turns" in again.body
    assert again.is_untouched


def test_what_an_analysis_proposed_for_the_line_is_its_proposal(box, home):
    commit(box, {"CLAUDE.md": f"- {BAN}\n"})
    for day in (1, 2, 3):
        worked(box, f"s{day}", ["git stash"], exchange("Never run `git stash`.", shell("ls")), day=day)
    read(box)
    [twin] = waiting(home)
    assert filed(box)[1][BAN].id == twin.id
    assert [each.id for each in waiting(home)] == [twin.id]


@pytest.mark.parametrize("decide", [reject, lambda home, seen: defer(home, seen, DAY_ZERO.replace(year=2999))])
def test_a_decision_holds_when_the_line_moves_and_is_reworded(box, home, proposal, decide):
    decide(home, proposal)
    commit(box, {"CLAUDE.md": "# Git\n", ".claude/rules/git.md": "- Be brief.\n- Do not run `git stash`.\n"}, day=1)
    result, proposals = filed(box)
    assert (proposals, waiting(home)) == ({}, [])
    assert [each.unproposed[-9:] for each in result.lines if each.status == "broken"] == [f"{proposal.id}."]


@pytest.mark.parametrize("text", ["- Be brief.\n", "", None, f"- {BAN}\n- Always run `git stash`.\n"])
def test_it_is_withdrawn_when_its_line_goes_or_is_contradicted(box, home, proposal, text):
    (box.project / "CLAUDE.md").unlink() if text is None else commit(box, {"CLAUDE.md": text})
    assert (filed(box)[1], waiting(home)) == ({}, [])


def test_an_edited_one_stays_and_gets_no_figures_from_before_the_line(box, home, proposal):
    proposal.path.write_text(proposal.text.replace(proposal.meta.expect.never.command, "^git stash push"))
    read(box)
    assert "You edited it" in waiting(home)[0].body
    assert "early" not in waiting(home)[0].body
    assert filed(box)[1][BAN].meta.expect.never.command == "^git stash push"
    commit(box, {"CLAUDE.md": ""})
    filed(box)
    assert [each.id for each in waiting(home)] == [proposal.id]


def test_a_rule_that_does_the_job_leaves_nothing_to_propose(box, home, proposal):
    rule = add_rule(home, "Keep away from the stash.", "user", expect=proposal.meta.expect)
    result, proposals = filed(box)
    assert (proposals, waiting(home)) == ({}, [])
    assert rule.id in result.lines[0].unproposed


def test_a_rule_whose_line_has_gone_is_pointed_out_and_a_retired_one_stays_retired(box, home, proposal):
    approve(home, proposal)
    result, proposals = filed(box)
    assert (result.lines[0].status, result.lines[0].may_go, proposals) == ("broken", False, {})
    assert proposal.id not in " ".join(result.notes)
    (box.project / "CLAUDE.md").write_text("")
    assert f"moodloop retire {proposal.id}" in " ".join(filed(box)[0].notes)
    retire(home, proposal.id)
    (box.project / "CLAUDE.md").write_text(f"# Git\n\n- {BAN}\n")
    assert filed(box)[0].lines[0].unproposed == f"You retired rule {proposal.id}."


def test_breaches_whose_sessions_cannot_be_counted_whole_are_no_baseline(box, home, proposal):
    for day in (1, 2):
        (box.root / f"history/s{day}.jsonl").unlink()
    approve(home, proposal)
    assert "Before kept in 2 of 4 turns" in " ".join(box.run("rules").stdout.split())


def test_an_exported_rule_ends_with_one_proposal(box, home):
    rule = add_rule(home, BAN, str(box.project), expect=plain_expectation(BAN))
    (box.project / "CLAUDE.md").write_text("# Shop\n")
    box.run("export")
    rule.path.unlink()
    broke(box, "git stash", days=(31, 32, 33))
    found = filed(box)[1][BAN]
    assert [(each.id, each.meta.category) for each in waiting(home)] == [(found.id, "team")]


def test_a_few_breaches_are_not_enough(box):
    commit(box, {"CLAUDE.md": f"- {BAN}\n"})
    worked(box, "one", *[["git stash"]] * 5)
    result, proposals = filed(box)
    assert (proposals, result.lines[0].unproposed) == ({}, "A proposal takes 3 turns in 2 sessions.")


def test_the_most_broken_lines_get_room_in_a_full_queue_and_keep_it(box, home):
    box.configure("[proposals]\nmax_pending = 4\n")
    names = ["stash", "rebase", "reset", "clean", "merge"]
    commit(box, {"CLAUDE.md": "".join(f"- Never run `git {name}`.\n" for name in names)})
    orders = ["Always write dates as ISO.", "Always sort the imports.", "Always use tabs.", "Always reply in French."]
    for day in range(1, 8):
        said = [exchange(order, shell("ls")) for order in orders]
        worked(box, f"s{day}", [f"git {name}" for name in names[max(0, day - 3) :]], *said, day=day)
    read(box)
    assert len(waiting(home)) == 4
    result, proposals = filed(box)
    assert list(proposals) == [f"Never run `git {name}`." for name in ("merge", "clean", "reset")]
    assert "waits for room" in result.lines[0].unproposed
    queue = {each.id for each in waiting(home)}
    assert len(queue) == 4
    filed(box)
    assert {each.id for each in waiting(home)} == queue


def test_a_line_in_a_folder_is_held_there_or_not_proposed(box, home):
    commit(box, {"web/CLAUDE.md": f"- {BAN}\n- Never edit `*.lock`.\n"})
    broke(box, "cd web && git stash", edit("web/a/b.lock", "x", "y"), days=(1, 2, 3, 4))
    result, proposals = filed(box)
    assert "only part of the project" in result.lines[0].unproposed
    [proposal] = proposals.values()
    assert proposal.meta.expect.never.path == ":/web/**/*.lock"
    wrong(proposal.meta.signals[0], "--for", proposal.id)
    assert len(filed(box)[0].lines[1].count.breaches) == 3
    assert "broken in 3 of the 3 turns" in waiting(home)[0].body


def test_a_rule_for_a_folder_does_not_stand_for_the_same_words_at_the_top(box, home):
    ban = "Never edit `*.lock`."
    commit(box, {"web/CLAUDE.md": f"- {ban}\n", "CLAUDE.md": f"- {ban}\n"})
    broke(box, edit("web/b.lock", "x", "y"))
    approve(home, filed(box, "web/CLAUDE.md")[1][ban])
    assert filed(box, "CLAUDE.md")[1][ban].meta.expect == plain_expectation(ban)


def test_a_host_that_gets_the_line_later_is_not_passed_off_as_covered(box, home, proposal):
    approve(home, proposal)
    commit(box, {"AGENTS.md": f"- {BAN}\n"}, day=5)
    broke(box, "git stash", days=(6, 7, 8), host="codex")
    assert "but not in codex" in filed(box, "AGENTS.md")[0].lines[0].unproposed


def test_a_line_of_the_persons_own_file_is_proposed_for_the_project_that_broke_it(box):
    (box.home / ".claude").mkdir()
    (box.home / ".claude/CLAUDE.md").write_text(f"- {BAN}\n")
    broke(box, "git stash", days=(31, 32, 33))
    proposal = filed(box)[1][BAN]
    assert proposal.scope == str(box.project)
    assert "`~/.claude/CLAUDE.md`" in proposal.body


def test_a_breach_that_is_called_wrong_leaves_the_counts_and_examples(box, home, proposal):
    tally = [each for each in stored(home, Tally) if each.broken][-1]
    assert tally.session_id[:8] in proposal.body
    wrong(tally.id)
    [less] = waiting(home)
    assert "broken in 3 of the 7 turns" in less.body
    assert tally.session_id[:8] not in less.body
    assert "broken in 3 of the 7 turns" in filed(box)[1][BAN].body
    wrong(tally.id, "--undo")
    assert "broken in 4 of the 8 turns" in waiting(home)[0].body
    for signal in proposal.meta.signals[:2]:
        wrong(signal)
    assert waiting(home) == []


def test_no_command_is_kept_without_excerpts(box, home, proposal):
    box.configure("keep_excerpts = false\n")
    assert "4 of the 8" in filed(box)[1][BAN].body
    assert b"-m late" not in box.stored_bytes()


@pytest.mark.parametrize("is_decided", [False, True])
@pytest.mark.parametrize("how", ["forget", "clear", "retention"])
def test_deleting_reaches_its_examples(box, home, proposal, how, is_decided):
    session = proposal.meta.sessions[-1]
    if is_decided:
        reject(home, proposal)
    if how == "retention":
        box.configure("retention_days = 3\n")
        read(box)
    else:
        box.run("forget", session, "--yes") if how == "forget" else box.run("mood", "clear", "--yes")
    analyse(home, load_config(home))
    assert session[:8] not in "".join(path.read_text() for path in home.proposals.rglob("*.md"))
    assert (b"-m late" in box.stored_bytes()) == (is_decided and how == "forget")
    left = filed(box)[1]
    assert ["3 of the 6" in each.body for each in left.values()] == [True] * (how == "forget" and not is_decided)


@pytest.mark.parametrize(
    ("more", "why"), [(" The key is ghp_" + "a1B2c3" * 6 + ".", "a secret"), (" Be \u202ekind.", "cannot see")]
)
def test_secrets_and_hidden_characters_are_not_filed(box, more, why):
    commit(box, {"CLAUDE.md": f"- {BAN}{more}\n"})
    broke(box, "git stash")
    result, proposals = filed(box)
    assert (proposals, why in result.lines[0].unproposed) == ({}, True)


def test_markup_stays_text_and_a_long_line_is_not_repeated(box):
    marked = f"{BAN} See [this](x) <b>now</b>: --- # on_breach: block"
    commit(box, {"CLAUDE.md": f"- {marked}\n- Never run `git rebase`. {'It is a bad habit. ' * 30}\n"})
    broke(box, "git stash push -m `id`[a]", "git rebase main")
    first, long = filed(box)[1].values()
    assert (first.rule, first.meta.on_breach, first.is_untouched) == (marked, "remind", True)
    assert long.rule == "Never run `git rebase`. The whole instruction is in `CLAUDE.md`."
