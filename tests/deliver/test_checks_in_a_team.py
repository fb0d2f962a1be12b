"""A rule's trigger and expectation go through git, from one person's home to another's."""

import json
import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from moodloop.pipeline import offer_shared
from moodloop.sense.instruction_files import loaded_files, named_files
from moodloop.sense.instruction_lines import lines_of
from moodloop.sense.shared_files import REMINDERS_FILE
from moodloop.store.config import Config
from moodloop.store.home import Home
from support.files import put
from support.hooks import Hooked, context_of, denial_of, idle_daemon, wait_for_worker
from support.rules import NO_STASH, write_rule
from support.sandbox import wait_until
from support.stories import session, troubled_history
from support.team import RULE, Team, git
from support.transcripts import exchange, shell

OTHER = {"never": {"command": "^git (stash|reset)"}}


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


def entry(id_, check, text):
    written = check if isinstance(check, str) else json.dumps(check)
    return f"\n<!-- moodloop check {id_} {written} -->\n<!-- moodloop rule {id_} -->\n- {text}\n"


def remind_of(box, id_, name, hosts=(), **fields):
    """Writes the rule that an audit makes of the file's first line."""
    line = lines_of(named_files([box.project / name], box.project)[0])[0]
    place = {"file": line.source.path, "number": 1, "hosts": hosts}
    fields = {"pattern": line.pattern, "for_line": place, "expect": NO_STASH, "reminder_only": True} | fields
    write_rule(box, id_, line.text, box.project, **fields)


def test_nothing_fires_until_the_teammate_approves_and_nothing_blocks_unless_they_say_so(team):
    team.share(expect=NO_STASH, trigger={"path": "*.sql"}, on_breach="block")
    (offer,) = team.offered()
    text = next(team.mate.state.glob("proposals/pending/*")).read_text()
    assert (offer["action"], offer["expect"], offer["on_breach"]) == ("remind", NO_STASH, "remind")
    assert all(part in text for part in ("`AGENTS.md`", "made it binding", "never.command: `'^git stash'`"))

    before = Hooked(team.mate, "codex")
    assert RULE not in before.begin() + before.shell("git stash") + before.edit("a.sql")
    assert not denial_of(before.before_shell("git stash"))
    listing = Hooked(team.mate).send("prompt", prompt="/mood proposals")
    assert offer["id"] in listing["reason"] and listing["decision"] == "block" and not context_of(listing)

    team.mate.run("approve", offer["id"], "--yes")
    after = Hooked(team.mate, "codex", "s2")
    assert RULE not in after.begin() and not denial_of(after.before_shell("git stash"))
    assert RULE in after.shell("git stash") and RULE in Hooked(team.mate, "codex", "s3").edit("a.sql")

    team.mate.run("rules", "set", offer["id"], "--on-breach", "block", "--yes")
    assert RULE in denial_of(Hooked(team.mate, "codex", "s4").before_shell("git stash"))
    team.mate.run("export", "codex")
    assert git(team.mate, "status --porcelain") == "" and team.offered() == []
    assert team.author.json("learn")["pending"] == 0
    wait_for_worker(team.mate)


def test_an_offer_that_is_pending_on_another_machine_is_no_rule_here(team, box):
    team.share(expect=NO_STASH, on_breach="block")
    assert team.offered()
    box.run("learn", team.mate.state)
    assert box.json("rules") == []


def test_it_is_found_from_another_folder(team):
    team.share(expect=NO_STASH)
    assert team.mate.json("learn", cwd=team.mate.home)["pending"] == 0
    assert team.mate.json("learn", "--project", team.mate.project, cwd=team.mate.home)["pending"] == 1


def test_a_change_is_offered_and_changes_nothing_by_itself(team):
    team.share(expect=NO_STASH)
    team.mate.run("approve", team.offered()[0]["id"], "--yes")
    for old, new in ((NO_STASH, OTHER), (OTHER, NO_STASH)):
        team.share(expect=new)
        (change,) = team.offered()
        assert [rule["expect"] for rule in team.mate.json("rules")] == [old]
        team.mate.run("approve", change["id"], "--yes")
        assert [rule["expect"] for rule in team.mate.json("rules")] == [new]
        assert change["action"] == "remind"
        assert team.offered() == []
    team.mate.run("retire", change["id"])
    assert team.offered() == []


def test_a_rejection_outlasts_new_words_and_an_offer_goes_with_its_entry(team):
    team.share(expect=NO_STASH)
    team.mate.run("reject", team.offered()[0]["id"])
    team.share("Never stash.", expect=NO_STASH)
    assert team.offered() == []
    team.share("Never stash.", expect=OTHER)
    assert len(team.offered()) == 1
    team.author.run("retire", "a1")
    team.author.run("export", "codex")
    team.pull()
    assert team.offered() == [] and not (team.mate.project / "AGENTS.md").exists()


def test_two_authors_of_the_same_words_each_keep_their_check(team):
    team.share(expect=NO_STASH)
    ours, theirs = team.author.project / "AGENTS.md", team.mate.project / "AGENTS.md"
    for expect, comments in ((OTHER, ["a1", "b2"]), (NO_STASH, ["a1,b2"])):
        write_rule(team.mate, "b2", RULE, team.mate.project, expect=expect)
        team.mate.run("export", "codex")
        shutil.copy(theirs, ours)
        assert "up to date" in team.author.run("export", "codex").stdout
        assert re.findall(r"moodloop check (\S+)", ours.read_text()) == comments
        assert team.offered() == []
    team.author.run("retire", "a1")
    team.author.run("export", "codex")
    assert ours.read_text().endswith(entry("b2", {"expect": NO_STASH}, RULE))


def test_a_reminder_reaches_the_team_in_a_file_that_no_host_reads_and_only_for_its_hosts(team):
    put(team.author.project, {"AGENTS.md": RULE})
    team.pull()
    remind_of(team.author, "a1", "AGENTS.md", hosts=["codex"])
    team.author.run("export", "codex")
    team.pull()
    (offer,) = team.offered()
    assert (offer["rule"], offer["expect"]) == (RULE, NO_STASH)
    assert "".join(file.text for file in loaded_files(team.mate.project)).count(RULE) == 1
    team.mate.run("audit")
    assert "only in Codex" in team.mate.run("approve", offer["id"], "--yes").stdout
    with idle_daemon(team.mate):
        assert RULE in Hooked(team.mate, "codex").shell("git stash")
        assert RULE not in Hooked(team.mate, "pi", "s2").shell("git stash")
    assert "no longer has" not in team.mate.run("audit").stdout and team.offered() == []
    assert "reminders.md" in team.author.run("retire", "a1").stdout
    team.author.run("export", "codex")
    team.pull()
    assert team.offered() == []
    assert f"Rule {offer['id']} came from the repository" in team.mate.run("audit").stdout


@pytest.mark.parametrize("fields", [{}, {"for_line": None, "pattern": "order:x"}, {"reminder_only": False}])
def test_the_words_of_a_file_that_git_does_not_track_are_never_exported(team, fields):
    box = team.author
    put(box.project, {"AGENTS.md": "Be brief.\n", ".gitignore": "GEMINI.md\n"})
    team.pull()
    names = ["GEMINI.md", "CLAUDE.local.md", "notes.md", "../.claude/CLAUDE.md"]
    for number, name in enumerate(names):
        put(box.project, {name: f"Leave client {number} alone.\n"})
        remind_of(box, f"a{number}", name, **fields)
    status = git(box, "status --porcelain")
    assert box.run("export", "codex").stderr.count("your team does not get") == len(names)
    assert git(box, "status --porcelain") == status


def test_a_reminder_that_learn_proposed_is_shared_if_a_tracked_line_says_it(team):
    put(team.author.project, {"AGENTS.md": "- Never run `git stash`.\n"})
    team.pull()
    for day in range(3):
        session(
            team.author,
            f"s{day}",
            exchange("Never run `git stash`.", shell("ls")),
            start=datetime.now(UTC) + timedelta(hours=1 + day),
        )
    team.author.run("learn")
    (own,) = team.author.json("list")
    team.author.run("approve", own["id"], "--yes")
    team.author.run("export", "codex")
    team.pull()
    assert (own["action"], [offer["expect"] for offer in team.offered()]) == ("remind", [own["expect"]])


@pytest.mark.parametrize("fields", [{}, {"expect": OTHER}, {"expect": NO_STASH, "on_breach": "block"}])
def test_a_teammate_whose_rule_has_the_same_id_leaves_the_check_alone(team, fields):
    team.share(expect=NO_STASH)
    write_rule(team.mate, "a1", RULE, team.mate.project, **fields)
    assert ("under the same id" in " ".join(team.mate.run("export", "codex").stderr.split())) == bool(fields)
    assert git(team.mate, "status --porcelain") == ""


def test_a_check_that_only_a_worktree_has_is_offered(team):
    team.share(expect=NO_STASH)
    git(team.mate, "checkout -q --detach HEAD~")
    git(team.mate, f"worktree add -q --detach {team.mate.home / 'feature'} origin/HEAD")
    team.mate.run("learn", cwd=team.mate.home / "feature")
    assert [offer["rule"] for offer in team.offered()] == [RULE]


def test_an_offer_is_not_shown_to_the_model_that_reads_messages(team):
    team.share(expect=NO_STASH)
    put(team.mate.project, {REMINDERS_FILE: entry("b2", {"trigger": {"path": "*.sql"}}, "Mind the zebra.")})
    session(team.mate, "s1", exchange("No, that is wrong. Fix the footer.", shell("git stash")))
    assert len(team.offered()) == 2
    preview = team.mate.json("learn", "--dry-run")
    sent = "".join(preview["prompts"] + preview["drafting_prompts"])
    assert "Fix the footer" in sent and "zebra" not in sent


def test_a_glob_from_the_authors_folder_holds_from_the_top_of_any_checkout(team):
    mate, tree = team.mate, team.mate.home / "feature"
    team.share(expect={"never": {"path": f"{team.author.project}/web/**"}}, trigger={"path": ":/db/*.sql"})
    (offer,) = team.offered()
    assert offer["expect"] == {"never": {"path": ":/web/**"}}
    mate.run("approve", offer["id"], "--yes", "--on-breach", "block")
    git(mate, f"worktree add -q {tree}")
    (tree / "docs").mkdir()
    with idle_daemon(mate):
        for number, (top, cwd) in enumerate([(mate.project, mate.project), (tree, tree), (tree, tree / "docs")]):
            hook = Hooked(mate, session_id=f"s{number}", cwd=cwd)
            assert RULE in denial_of(hook.before_write(f"{top}/web/a.ts", "x"))
            assert not denial_of(hook.before_write(f"{top}/docs/web/a.ts", "x"))
            assert RULE not in hook.edit(f"{top}/docs/db/a.sql")
            assert RULE in Hooked(mate, session_id=f"t{number}", cwd=cwd).edit(f"{top}/db/a.sql")


def test_a_local_path_or_a_secret_stays_at_home(box):
    kept_back = [
        {"trigger": {"path": f"{box.home}/other/**"}},
        {"trigger": {"path": "~/clients/**"}},
        {"expect": {"never": {"command": rf"^rm .*\b{re.escape(str(box.home))}/data"}}},
        {"expect": {"never": {"added": "ghp_" + "a1B2c3D4e5" * 4}}},
    ]
    for number, fields in enumerate(kept_back):
        write_rule(box, f"a{number}", f"Rule {number}.", box.project, **fields)
    assert box.run("export", "codex").stderr.count("your team does not get") == len(kept_back)
    text = (box.project / "AGENTS.md").read_text()
    assert "moodloop check" not in text and text.count("moodloop rule") == len(kept_back)


def test_a_rule_that_gains_a_password_leaves_the_repository_and_still_reaches_the_agent(box):
    write_rule(box, "a1", "Ask ops@example.com before you deploy.", box.project)
    write_rule(box, "a2", "Use the staging database.", box.project)
    assert box.run("export", "codex").stderr == ""
    write_rule(box, "a2", "Use the staging database, whose password is Tr0ub4dor-77x.", box.project)

    warning = " ".join(box.run("export", "codex").stderr.split())

    assert "rule a2 seems to hold a secret" in warning and "Tr0ub4dor" not in warning
    text = (box.project / "AGENTS.md").read_text()
    assert "ops@example.com" in text and "staging" not in text
    assert "Tr0ub4dor" in Hooked(box, "codex").begin()


def test_each_unfit_check_is_named_once_and_hides_no_other(box):
    unfit = [{"expect": {"never": {"command": each}}} for each in ("(", "(a+)+$", ".", "x" * 600, "git\u202e")]
    unfit += [{"trigger": {"command": "."}}, {"trigger": {"path": "**"}}, "[" * 3000, {"expect": {"always": 1}}]
    text = "".join(entry(f"b{number}", check, f"Rule {number}.") for number, check in enumerate(unfit))
    put(box.project, dict.fromkeys(("AGENTS.md", "GEMINI.md"), text + entry("a1", {"expect": NO_STASH}, RULE)))
    warnings = " ".join(box.run("learn").stderr.split())
    assert sorted(map(int, re.findall(r"line (\d+): this rule's check", warnings))) == list(range(4, 40, 4))
    assert [offer["rule"] for offer in box.json("list")] == [RULE]


def test_a_repository_cannot_fill_the_queue(box):
    checks = ({"expect": {"never": {"command": f"^tool{number} "}}} for number in range(150))
    put(box.project, {"AGENTS.md": "".join(entry(f"b{n}", check, f"Rule {n}.") for n, check in enumerate(checks))})
    assert "first 100 checks" in " ".join(box.run("learn").stderr.split())
    assert len(box.json("list")) == 10
    troubled_history(box)
    box.run("learn")
    assert [offer["rule"].startswith("Rule ") for offer in box.json("list")] == [False] * 2 + [True] * 10


def test_the_end_of_a_first_session_brings_the_offer_with_a_backtest(team):
    team.share(expect=NO_STASH)
    transcript = session(team.mate, "s1", exchange("Fix the footer.", shell("git stash")))
    Hooked(team.mate, transcript=transcript.path).send("end")
    (offer,) = wait_until(lambda: list(team.mate.state.glob("proposals/pending/*.md")), "the offer")
    assert "It applied in 1 turn and was broken in 1." in offer.read_text()
    wait_for_worker(team.mate)


def test_an_offer_gains_its_backtest_when_there_is_a_history(team):
    team.share(expect=NO_STASH)
    (offer,) = offer_shared(Home(team.mate.state), Config(), team.mate.project).proposals
    session(team.mate, "s1", exchange("Fix the footer.", shell("git stash")))
    assert [each["id"] for each in team.offered()] == [offer.id]
    assert "was broken in 1." in offer.path.read_text()


def test_an_earlier_export_gains_its_check_in_place_and_a_formatter_starts_no_fight(box):
    file, check = box.project / "AGENTS.md", f"<!-- moodloop check a1 {json.dumps({'expect': NO_STASH})} -->\r\n"
    above, below = "Mine.\r\n\r\n", "<!-- moodloop rule a1 -->\r\n- _Never_ stash 2 \\* 3 files.\r\n\r\nMore.\r\n"
    file.write_bytes((above + below).encode())
    for fields, comment in (({"expect": NO_STASH}, check), ({}, "")):
        write_rule(box, "a1", "*Never* stash 2 * 3 files.", box.project, **fields)
        box.run("export", "codex")
        assert file.read_bytes().decode() == above + comment + below


def test_an_audit_in_a_fresh_clone_brings_the_offer_once(team):
    team.share(expect=NO_STASH)
    assert "your team shares" in " ".join(team.mate.run("audit").stdout.split())
    for day in range(3):
        session(team.mate, f"s{day}", exchange("Fix the footer.", shell("git stash")), day=8 + day)
    team.mate.run("audit")
    assert [offer["title"] for offer in team.offered()] == ["From the repository: Leave the stash alone"]


def test_export_clears_away_a_check_whose_entry_was_deleted_by_hand(box):
    left_behind = entry("a1", {"expect": OTHER}, RULE).partition("<!-- moodloop rule")[0]
    put(box.project, {"AGENTS.md": f"Mine.\n{left_behind}More.\n"})
    write_rule(box, "a1", RULE, box.project, expect=NO_STASH)
    box.run("export", "codex")
    assert (box.project / "AGENTS.md").read_text().count("moodloop check") == 1


def test_a_line_that_one_person_audited_is_offered_to_the_next(team):
    put(team.author.project, {"CLAUDE.md": "- Never run `git stash`.\n"})
    team.pull()
    for day in range(3):
        session(team.author, f"s{day}", exchange("Fix the footer.", shell("git stash")), day=8 + day)
    team.author.run("audit")
    (own,) = team.author.json("list")
    team.author.run("approve", own["id"], "--yes")
    team.author.run("export", "claude-code")
    assert git(team.author, "status --porcelain") == "?? .moodloop/\n"
    team.pull()
    (offer,) = team.offered()
    assert offer["expect"] == own["expect"]
    team.mate.run("approve", offer["id"], "--yes")
    hook = Hooked(team.mate)
    assert "git stash" not in hook.begin() and "Never run `git stash`." in hook.shell("git stash")
    wait_for_worker(team.mate)
