"""What the real hook does about a rule's expectation when the rule only counts or reminds."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from moodloop.deliver.footers import drop_session
from moodloop.read.turns import Step
from moodloop.sense.breaches import TurnActs, call_of, outcomes_of
from moodloop.store.expectations import Expectation
from moodloop.store.home import Home
from moodloop_hook.expectations.acts import acts_of
from support.hooks import HOSTS, Hooked, context_of, denial_of, notice_of, send_back_of
from support.rules import NO_STASH, VERIFY, VERIFY_BEFORE_PUSH, write_rule

pytestmark = pytest.mark.usefixtures("no_worker")


@pytest.mark.parametrize("host", HOSTS)
def test_the_model_hears_of_each_breach_and_the_person_of_the_first_in_a_turn(box, host):
    write_rule(box, "stash", "Never use git stash.", expect=NO_STASH)
    session = Hooked(box, host)
    assert not session.send("prompt", prompt="Go on.").get("blocks")
    assert session.before_shell("git stash") == session.ran("echo git stash") == {}
    first, second = session.ran("git stash"), session.ran("cd web && git stash")
    assert context_of(first) == context_of(second)
    assert context_of(first).endswith("\n- Never use git stash.")
    assert (notice_of(first), notice_of(second)) == ("moodloop: rule stash was broken: Never use git stash.", "")
    assert session.send("stop") == {}
    session.prompt()
    assert notice_of(session.ran("git stash")) == notice_of(first)
    assert [event["via"] for event in box.events()][1:] == ["reminder"] * 3


def test_a_rule_that_only_counts_is_delivered_and_no_more(box):
    write_rule(box, "stash", "Never use git stash.", expect=NO_STASH, on_breach="count")
    session = Hooked(box)
    assert "Never use git stash." in session.begin()
    assert session.before_shell("git stash") == session.ran("git stash") == session.send("stop") == {}
    assert not list(box.state.rglob("*.progress"))


def test_a_debt_is_mentioned_when_it_arises_and_shown_if_the_turn_ends_with_it(box):
    write_rule(box, "verify", "Verify your edits.", expect=VERIFY)
    session = Hooked(box)
    session.prompt()
    assert "Verify your edits. (After editing `src/**`, run `bun run verify`.)" in session.edit("src/a.ts")
    assert session.edit("src/b.ts") == session.shell("bun run verify") == ""
    assert session.send("stop") == {}
    session.prompt()
    assert session.edit("src/a.ts")
    session.shell("bun run verify")
    assert session.edit("src/a.ts")
    session.send("start", source="compact")
    assert session.edit("src/b.ts")
    assert session.send("stop") == {"systemMessage": "moodloop: rule verify was broken: Verify your edits."}
    assert session.send("stop") == {}


def test_a_debt_that_falls_due_at_a_later_command_outlasts_the_turn_and_a_resume(box):
    write_rule(box, "push", "Verify before pushing.", expect=VERIFY_BEFORE_PUSH)
    session = Hooked(box)
    session.prompt()
    assert session.shell("git push") == ""
    assert session.edit("src/a.ts")
    assert session.send("stop") == {}
    drop_session(Home(box.state), "s1")
    session.send("start", source="resume")
    session.prompt()
    assert "rule push was broken" in notice_of(session.ran("git push"))


def test_an_interrupted_turn_leaves_no_debt_and_text_typed_mid_turn_cancels_none(box):
    write_rule(box, "verify", "Verify your edits.", expect=VERIFY)
    session = Hooked(box)
    session.prompt(prompt_id="1")
    session.edit("src/a.ts")
    session.prompt(prompt_id="2")
    assert session.send("stop") == {}
    session.prompt(prompt_id="3")
    session.edit("src/a.ts")
    session.prompt(prompt_id="3")
    assert notice_of(session.send("stop"))


def test_a_failed_edit_did_not_happen(box):
    write_rule(box, "verify", "Verify your edits.", expect=VERIFY)
    session = Hooked(box)
    edit = {"tool_name": "Edit", "tool_input": {"file_path": "src/a.ts"}}
    assert session.send("call", **edit) == session.send("PostToolUseFailure", **edit, error="No such file") == {}
    assert session.send("stop") == {}


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_a_rule_with_a_trigger_too_is_said_once(box, host):
    write_rule(box, "stash", "Never use git stash.", expect=NO_STASH, trigger={"command": "git stash"})
    session = Hooked(box, host)
    said = context_of(session.before_shell("git stash")) + session.shell("git stash")
    assert said.count("Never use git stash.") == 1
    assert len(box.events()) == 1


def test_parallel_edits_bring_one_reminder(box):
    write_rule(box, "verify", "Verify your edits.", expect=VERIFY)
    session = Hooked(box)
    session.prompt()
    with ThreadPoolExecutor(4) as pool:
        assert sum(map(bool, pool.map(session.edit, [f"src/{name}.ts" for name in "abcd"]))) == 1


def test_the_persons_line_is_short_and_plain(box):
    write_rule(box, "stash", "Never \x1b[31muse\x1b[0m\n\ngit\u202e stash. " + "It loses work. " * 20, expect=NO_STASH)
    line = notice_of(Hooked(box).ran("git stash"))
    assert line.startswith("moodloop: rule stash was broken: Never use git stash. It loses")
    assert line.isprintable()
    assert len(line) < 100


def test_a_projects_rule_is_followed_only_there(box):
    (elsewhere := box.root / "elsewhere").mkdir()
    write_rule(box, "stash", "Never use git stash.", box.project, expect=NO_STASH, on_breach="block")
    away, there = Hooked(box, "pi", "away", cwd=elsewhere), Hooked(box, "pi")
    assert not away.send("prompt", prompt="Go on.").get("blocks")
    assert away.before_shell("git stash") == away.ran("git stash") == {}
    assert there.send("prompt", prompt="Go on.")["blocks"]
    assert denial_of(there.before_shell("git stash"))


def test_an_expectation_that_is_edited_mid_turn_starts_afresh(box):
    write_rule(box, "verify", "Verify your edits.", expect=VERIFY, on_breach="block")
    session = Hooked(box)
    session.edit("src/a.ts")
    write_rule(box, "verify", "Verify your edits.", expect=VERIFY | {"after": {"path": "lib/**"}}, on_breach="block")
    assert session.send("stop") == {}
    session.edit("lib/a.ts")
    assert send_back_of(session.send("stop"))


def test_the_hook_and_the_count_find_the_same_breaches(box):
    expectations = {
        "stash": NO_STASH,
        "verify": VERIFY,
        "push": VERIFY_BEFORE_PUSH,
        "print": {"never": {"path": "{src,lib}/**", "added": r"\bprint\("}},
        "twin": {"after": {"path": "config.ts"}, "then": {"path": "config.example.ts"}},
    }
    story = [
        ("Go on.", ["sudo git -C web 'stash'", "cd src && echo 'print(1)' > a.py", "touch config.ts"]),
        ("Go on.", ["echo git stash", "git push", "echo x > config.ts"]),
        ("Run git stash.", ["git stash", "sed -i s/a/b/ src/a.py", "bash -c 'bun run verify' && git push"]),
        ("Go on.", ["echo x > config.example.ts", "echo x > config.ts", "bun run verify; echo x >> src/a.py"]),
    ]
    for name, expect in expectations.items():
        write_rule(box, name, "Take care.", expect=expect)
    session, live, turns = Hooked(box), set(), []
    for number, (prompt, lines) in enumerate(story):
        session.send("prompt", prompt=prompt)
        answers = [*map(session.ran, lines), session.send("stop")]
        live |= {(number, line.split()[2]) for answer in answers for line in notice_of(answer).splitlines()}
        calls = (call_of(Step(tool="shell", command=line, ok=True)) for line in lines)
        steps = dict(enumerate((acts_of(call, str(box.project)) for call in calls), 1))
        turns.append(TurnActs(str(number), str(number - 1), [prompt], steps))
    counted = {
        (int(outcome.turn.id), name)
        for name, expect in expectations.items()
        for outcome in outcomes_of(Expectation(**expect), turns)
        if not outcome.kept
    }
    assert live == counted == {(0, "stash"), (0, "verify"), (0, "print"), (1, "push"), (1, "twin"), (3, "verify")}


def test_claude_code_reports_a_result_from_the_folder_that_the_command_ended_in(box):
    write_rule(box, "built", "Leave the built page alone.", expect={"never": {"path": "web/dist/index.html"}})
    (folder := box.project / "web/dist").mkdir(parents=True)
    session = Hooked(box, cwd=folder)
    assert "built page" in session.shell("cd dist && sed -i s/a/b/ index.html")
    assert "built page" in session.shell("sed -i s/a/b/ index.html")
    assert not session.shell("cd dist/ && sed -i s/a/b/ ../index.html")


def test_a_git_hook_that_ran_checks_may_have_paid_the_debt(box):
    write_rule(box, "verify", "Verify your edits.", expect=VERIFY)
    session = Hooked(box)
    assert session.edit("src/a.ts")
    session.ran("git commit -am 'Mend it'", "lefthook v1.7 hook: pre-commit")
    assert session.send("stop") == {}
