"""Where a proposal's expectation comes from, its backtest, and the proposals that amend a rule."""

from datetime import UTC, datetime, timedelta

import pytest

from moodloop.capture.replay import Replay
from moodloop.errors import MoodloopError
from moodloop.lenses.subjects import proposed_rule
from moodloop.pipeline import learn
from moodloop.privacy.forget import clear_history, forget_session
from moodloop.propose.expectation_text import follow_edit
from moodloop.propose.trial import Trials
from moodloop.rules.approval import approve, defer, reject, reopen
from moodloop.rules.rulebook import add_rule
from moodloop.sense.instructions.catalogue import load_catalogue
from moodloop.sense.pattern_checks import check_expectation
from moodloop.store.config import Config, load_config
from moodloop.store.documents import section, with_fields
from moodloop.store.expectations import parse_expectation
from moodloop.store.proposals import load_proposals
from moodloop.store.records import Instruction, Rating
from moodloop.store.rules import load_rules
from moodloop.store.signals import open_store
from support.rules import write_rule
from support.stories import session
from support.transcripts import edit, exchange, shell

NPM = {"never": {"command": "^npm( |$)"}}
STASH = {"never": {"command": "^git stash"}}
LONG_AGO = datetime.now(UTC) - timedelta(days=30)


def pending(home):
    learn(home, load_config(home), [home.root.parents[2] / ".claude/projects"], lambda *_: None)
    return load_proposals(home, "pending").all


def npm_history(box):
    """Two sessions that complain of npm, and a later one that only runs it."""
    for day, name in enumerate(("monday", "tuesday")):
        ran = exchange("Add the package.", shell(f"ls && npm install for-{name}"))
        session(box, name, ran, exchange("No, use pnpm, not npm.", shell("pnpm install")), day=day)
    session(box, "friday", exchange("Go on.", shell("npm publish --token ghp_" + "a1B2" * 9 + " for-friday")), day=4)


def stashing(box, *commands):
    for day, command in enumerate(commands):
        session(box, f"day{day}", exchange("Tidy up.", shell(command)), day=day / 4)


def trial(home, yaml):
    pending(home)
    with open_store(home) as store:
        said = [*store.signals(Instruction), *(each for each in store.signals(Rating) if each.is_complaint)]
        return Trials(store, Config()).run(parse_expectation(yaml), "user", said)


def rewrite(proposal, **fields):
    proposal.path.write_text(with_fields(proposal.path.read_text(), fields))


@pytest.mark.parametrize(
    ("yaml", "problem"),
    [
        ("{never: {command: '^yarn'}}", "found no breach before"),
        ("{never: {path: 'dist/**'}}", "applied to none of the 5 turns"),
        ("{never: {command: '^(npm|git)'}}", "`never` is so loose"),
        ("{after: {command: '^npm'}, then: {command: '^git'}}", "`then` is so loose"),
        ("{never: {command: '(a+)+$'}}", "too slow"),
    ],
)
def test_a_trial_says_why_an_expectation_must_be_dropped(box, home, yaml, problem):
    npm_history(box)
    assert problem in trial(home, yaml).problem


def test_an_order_given_in_advance_complains_of_no_turn(box, home):
    for name in ("one", "two"):
        session(box, name, exchange("Look.", shell("ls")), exchange("From now on, always use pnpm.", shell("ls")))
    assert trial(home, "{never: {command: '^npm'}}").problem == ""


def test_a_complaint_that_comes_before_the_deadline_is_not_missed(box, home):
    changed = exchange("Add a discount.", edit("src/cart.py", "a = 1", "a = 2"))
    for day in range(2):
        scolded = exchange("You forgot to run make lint again!", shell("make lint"), shell("git push"))
        session(box, f"day{day}", changed, scolded, day=day)
    lint = "{after: {path: '%s'}, then: {command: '^make lint'}, before: {command: '^git push'}}"
    found = trial(home, lint % "src/**")
    assert (found.problem, found.applied, found.broken, found.missed) == ("", 2, 0, [])
    assert trial(home, lint % "lib/**").missed


def test_a_complaint_whose_transcript_is_gone_proves_nothing(box, home):
    npm_history(box)
    pending(home)
    for name in ("monday", "tuesday"):
        (box.home / f".claude/projects/shop/{name}.jsonl").unlink()
    found = trial(home, "{never: {command: '^yarn'}}")
    assert (found.problem, found.applied, found.broken) == ("", 1, 0)


def test_a_proposal_in_a_plain_form_has_its_expectation_counts_and_examples(box, home):
    npm_history(box)
    (proposal,) = pending(home)
    backtest = section(proposal.body, "Backtest")
    assert proposal.meta.expect.plain == NPM
    assert "**Expectation:** Never run `npm`.\n\nIt applied in 5 turns and was broken in 3." in backtest
    assert "session `monday`" in backtest
    assert ": ran `npm install for-monday`" in backtest
    assert "for-friday" in backtest
    assert b"a1B2" not in box.stored_bytes()
    assert proposal.is_untouched
    (listed,) = box.json("list")
    assert (listed["expect"], listed["expectation"]) == (NPM, "Never run `npm`.")


def test_without_excerpts_a_backtest_has_counts_and_no_examples(box, home):
    box.configure("keep_excerpts = false\n")
    write_rule(box, "a1", "Never use `git stash`.")
    stashing(box, "git stash push -m private")
    (proposal,) = pending(home)
    assert "was broken in 1." in proposal.body
    assert b"private" not in box.stored_bytes()


def test_an_untouched_proposal_loses_and_regains_its_expectation(box, home):
    npm_history(box)
    pending(home)
    logs = {path: path.read_bytes() for path in box.home.glob(".claude/projects/shop/*")}
    for path in logs:
        path.unlink()
    session(box, "talk", exchange("Hello."))
    (proposal,) = pending(home)
    assert (proposal.meta.expect, "Expectation" in proposal.body, proposal.is_untouched) == (None, False, True)
    for path, content in logs.items():
        path.write_bytes(content)
    session(box, "more", exchange("Hello."))
    (proposal,) = pending(home)
    assert (proposal.meta.expect.plain, "broken in 3" in proposal.body, proposal.is_untouched) == (NPM, True, True)


@pytest.mark.parametrize("at_once", [False, True])
@pytest.mark.parametrize(
    ("expect", "shown"),
    [
        ({"never": {"command": "^npm publish"}}, "broken in 1."),
        ({"never": {"command": "("}}, "could not be"),
        (None, ""),
    ],
)
def test_an_edited_expectation_is_kept_and_the_backtest_follows(box, home, expect, shown, at_once):
    npm_history(box)
    rewrite(pending(home)[0], expect=expect)
    proposal = follow_edit(home, load_proposals(home).all[0]) if at_once else pending(home)[0]
    assert (proposal.meta.expect and proposal.meta.expect.plain) == expect
    assert shown in proposal.body
    assert "broken in 3" not in proposal.body
    assert proposal.edited_parts == {"expect"}
    assert pending(home)[0].text == proposal.text


@pytest.mark.parametrize("status", ["pending", "applied", "rejected", "deferred"])
def test_a_forgotten_example_goes_though_it_was_no_evidence(box, home, status):
    npm_history(box)
    (proposal,) = pending(home)
    if status == "deferred":
        defer(home, proposal, datetime.now(UTC) + timedelta(days=9))
    elif status != "pending":
        (approve if status == "applied" else reject)(home, proposal)
    forget_session(home, Config(), "friday")
    assert b"for-friday" not in box.stored_bytes()
    pending(home)
    (left,) = load_proposals(home, status).all
    assert (left.rule, left.meta.expect.plain, left.is_untouched) == (proposal.rule, NPM, True)
    assert "for-monday" in left.body
    clear_history(home, Config())
    assert b"for-monday" not in box.stored_bytes()


def test_an_ignored_line_of_an_instruction_file_is_counted_without_a_second_copy(box, home):
    (box.project / "CLAUDE.md").write_text("- Use pnpm, not npm.\n")
    npm_history(box)
    (proposal,) = pending(home)
    assert proposal.meta.action == "remind"
    approve(home, proposal)
    (rule,) = load_rules(home).active
    assert (rule.meta.reminder_only, rule.meta.expect.plain) == (True, NPM)


def test_a_catalogue_entry_brings_its_own_with_the_projects_command(box, home):
    for name in ("one", "two"):
        committed = exchange("Fix it.", edit("a.py", "a", "b"), shell("git commit -m x"))
        session(box, name, committed, exchange("Run `make check.all` before you commit.", shell("make check.all")))
    (proposal,) = pending(home)
    assert proposal.meta.pattern == "catalogue:run-the-checks"
    assert proposal.meta.expect.then.command == r"^make( .*)? check\.all( |$)"
    assert "It applied in 2 turns and was broken in 2." in proposal.body


def test_the_entry_for_ci_counts_a_push_that_was_left_unwatched(box, home):
    for name in ("one", "two"):
        watched = exchange("After you push, always watch CI.", shell("git push"), shell("gh pr checks --watch"))
        deleted = exchange("Remove the branch.", shell("git push origin --delete old"))
        session(box, name, exchange("Ship it.", shell("git push -u origin x")), watched, deleted)
    (proposal,) = pending(home)
    assert proposal.meta.pattern == "catalogue:watch-ci"
    assert "It applied in 4 turns and was broken in 2." in proposal.body


def test_an_entrys_expectation_needs_its_own_words_and_a_value_for_each_slot(home):
    entry = load_catalogue(home).entries["catalogue:run-the-checks"]
    rule = entry.rule.replace("{command|the project's tests and lint checks}", "{}")
    check_expectation(entry.expectation_of(rule.format("`tox -e py`")))
    assert entry.expectation_of(rule.format("the project's tests and lint checks")) is None
    assert entry.expectation_of(rule.format("`tox`") + " Skip it for docs.") is None


@pytest.mark.parametrize(
    ("line", "problem"), [("on_breach: block", "on_breach"), ("expect: {never: {path: '{file}'}}", "slot file")]
)
def test_an_entry_can_neither_block_nor_use_a_slot_that_its_rule_lacks(home, line, problem):
    home.catalogue.mkdir(parents=True)
    (home.catalogue / "mine.md").write_text(f"---\n{line}\n---\n# Mine\n## Rule\nKeep it.")
    assert problem in load_catalogue(home).problems[0]


def test_a_rule_gains_an_expectation_in_place_and_undo_takes_it_away(box, home):
    path = write_rule(box, "a1", "Never use `git stash`.", on_breach="block", mine="kept")
    stashing(box, "git stash")
    (proposal,), (before,) = pending(home), load_rules(home).active
    approve(home, proposal)
    (rule,) = load_rules(home).active
    assert (rule.id, rule.meta.approved, rule.meta.on_breach) == ("a1", before.meta.approved, "remind")
    assert rule.meta.expect == proposal.meta.expect
    assert 'mine: "kept"' in path.read_text()
    assert pending(home) == []
    reopen(home, proposal, before)
    assert load_rules(home).active[0].meta == before.meta


def test_a_rule_that_is_only_to_be_counted_stays_so_when_it_gains_an_expectation(box, home):
    write_rule(box, "a1", "Never use `git stash`.", on_breach="count")
    stashing(box, "git stash")
    approve(home, pending(home)[0])
    (rule,) = load_rules(home).active
    assert (bool(rule.meta.expect), rule.meta.on_breach) == (True, "count")


def test_an_expectation_that_was_turned_down_is_not_offered_again(box, home):
    add_rule(home, "Never use `git clean`.", "user", no_expect=True)
    write_rule(box, "a1", "Never use `git stash`.")
    npm_history(box)
    gain, new = sorted(pending(home), key=lambda proposal: proposal.meta.action == "add")
    reject(home, gain)
    rewrite(new, expect=None)
    approve(home, load_proposals(home).find(new.id))
    stashing(box, "git stash", "git clean")
    assert pending(home) == []


def test_an_amendment_is_refused_once_its_rule_says_something_else(box, home):
    path = write_rule(box, "a1", "Never use `git stash`.")
    stashing(box, "git stash")
    (proposal,) = pending(home)
    path.write_text(path.read_text().replace("stash", "clean"))
    with pytest.raises(MoodloopError, match="not as this proposal has it"):
        approve(home, proposal)


def test_a_rule_that_keeps_being_broken_is_offered_as_binding_and_only_a_choice_makes_it_so(box, home):
    write_rule(box, "a1", "No stashing.", expect=STASH, approved=LONG_AGO)
    stashing(box, "git stash", "ls", "git stash -u", "git stash pop")
    (proposal,) = pending(home)
    assert proposal.title == "Make it binding: No stashing."
    assert "would have denied a call in 3 of the 4 turns" in proposal.body
    assert "It showed in" not in proposal.body
    assert "It was not delivered in 4 sessions" in proposal.body
    assert "ran `git stash pop`" in proposal.body
    assert "--on-breach block" in box.run("approve", proposal.id, "--yes", expect=1).stderr
    shown = box.run("review", stdin="a\nb\nu\nq\n").stdout
    assert "[b]lock [e]dit" in shown
    assert "[a]pprove" not in shown
    assert "Rule a1 is binding" in shown
    assert load_rules(home).active[0].meta.on_breach == "remind"
    box.run("approve", proposal.id, "--yes", "--on-breach", "block")
    (rule,) = box.json("rules")
    assert (rule["id"], rule["on_breach"], rule["applied"], rule["broken"]) == ("a1", "block", 4, 3)
    assert pending(home) == []


@pytest.mark.parametrize(
    "commands", [["git stash"] * 2, ["git stash"] * 3 + ["ls"] * 3, ["ls"] * 25], ids=["twice", "mended", "kept"]
)
def test_a_rule_that_is_kept_or_seldom_broken_is_left_alone(box, home, commands):
    write_rule(box, "a1", "No stashing.", expect=STASH, approved=LONG_AGO)
    stashing(box, *commands)
    assert pending(home) == []


@pytest.mark.parametrize(("folder", "on_breach"), [("rules", "block"), ("rules/retired", "remind")])
def test_a_replacement_keeps_the_block_of_a_rule_in_force_only(box, home, folder, on_breach):
    npm_history(box)
    rewrite(pending(home)[0], action="replace", target="a1", expect=None, pattern="upkeep:a1:reword")
    write_rule(box, "a1", "No stashing.", folder=folder, expect=STASH, on_breach="block")
    approve(home, load_proposals(home).all[0])
    (rule,) = load_rules(home).active
    assert (rule.meta.replaces, rule.meta.on_breach) == ("a1", on_breach)
    assert on_breach == "remind" or rule.meta.expect.plain == STASH


@pytest.mark.parametrize("line", ["expect: fewer surprises", "expect: {never: {command: '^npm'}"])
def test_a_proposal_whose_expect_does_not_fit_is_listed_and_kept_but_not_approved(box, home, line):
    npm_history(box)
    rewrite(proposal := pending(home)[0], expect=None)
    proposal.path.write_text(proposal.path.read_text().replace("---\n", f"---\n{line}\n", 1))
    session(box, "more", exchange("Use pnpm, not npm."), day=5)
    assert [each.id for each in pending(home)] == [proposal.id]
    assert ": expect: " in box.run("list").stderr
    assert ": expect: " in box.run("approve", proposal.id, "--yes", expect=1).stderr
    assert line in reject(home, proposal).text


def test_review_offers_the_block_key_only_with_an_expectation(box, home):
    npm_history(box)
    (proposal,) = pending(home)
    shown = box.run("review", stdin="b\nu\nq\n").stdout.splitlines()
    assert max(len(line) for line in shown if line.startswith("[a]pprove [b]lock")) < 80
    assert load_rules(home).active == []
    rewrite(proposal, expect=None)
    refused = box.run("review", stdin="b\nq\n")
    assert ("[b]lock" in refused.stdout, "has no expectation" in refused.stderr) == (False, True)
    rewrite(proposal, expect=NPM)
    box.run("review", stdin="b\nq\n")
    assert load_rules(home).active[0].meta.on_breach == "block"


def test_the_lenses_get_the_counts_and_no_example(box, home):
    npm_history(box)
    subject = str(proposed_rule(home, pending(home)[0]))
    assert ("broken in 3" in subject, "for-monday" in subject) == (True, False)


def test_approval_takes_no_block_from_a_file_and_notices_a_change(box, home):
    npm_history(box)
    (seen,) = pending(home)
    rewrite(seen, on_breach="block")
    with pytest.raises(MoodloopError, match="changed while you were reading"):
        approve(home, seen)
    assert "only --on-breach block" in box.run("approve", seen.id, "--yes").stderr
    assert load_rules(home).active[0].meta.on_breach == "remind"
    box.run("approve", seen.id, "--on-breach", "block")
    assert load_rules(home).active[0].meta.on_breach == "block"


@pytest.mark.parametrize(
    ("expect", "problem"),
    [({"never": {"command": ".*"}}, "every command"), ({"never": {"path": "a\u202eb"}}, r"U\+202E"), (None, "no expe")],
)
def test_approval_refuses_an_expectation_that_cannot_be_used(box, home, expect, problem):
    npm_history(box)
    rewrite(pending(home)[0], expect=expect)
    with pytest.raises(MoodloopError, match=problem):
        approve(home, load_proposals(home).all[0], on_breach="block")
    assert load_rules(home).active == []


def test_a_later_trial_reads_only_the_transcript_that_is_new(box, home, monkeypatch):
    stashing(box, "git stash", "ls", "git stash pop")
    never = "{never: {command: '^git stash'}}"
    assert trial(home, never).broken == 2
    session(box, "new", exchange("Tidy up.", shell("git stash")), day=3)
    read, whole_turns = [], Replay.whole_turns
    monkeypatch.setattr(Replay, "whole_turns", lambda self, c: read.append(c.session_id) or whole_turns(self, c))
    assert [each.session.cursor.session_id for each in trial(home, never).breaches] == ["new", "day2", "day0"]
    assert read == ["new"]


@pytest.mark.parametrize("room", [0, 2**20])
def test_what_is_kept_between_two_trials_changes_neither(box, home, monkeypatch, room):
    monkeypatch.setattr("moodloop.propose.packed._MOST_BYTES", room)
    stashing(box, "git stash", "; ".join(["make"] * 900 + ["git stash pop"]), "make | tail")
    pending(home)
    with open_store(home) as store:
        trials = Trials(store, Config())
        tried = (parse_expectation(f"{{never: {{command: '{c}'}}}}") for c in ("^git stash", "^make", r"make \| tail"))
        assert [trials.run(expectation, "user").broken for expectation in tried] == [2, 2, 1]


def test_an_entry_may_have_the_spaces_of_a_web_page(home):
    home.catalogue.mkdir(parents=True)
    (home.catalogue / "mine.md").write_text("---\nseverity: 0.2\n---\n# Mine\n## Rule\nKeep it.".replace(" ", "\xa0"))
    entry = load_catalogue(home).entries["catalogue:mine"]
    assert (entry.title, entry.rule) == ("Mine", "Keep it.")
