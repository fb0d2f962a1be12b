"""A model drafts expectations, which are tried on the history before anyone sees them."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from moodloop.propose.drafted import DraftedExpectations
from moodloop.propose.model_pass.steps_view import name_of
from moodloop.store.outcomes import last_outcome
from moodloop.store.proposals import load_proposals
from moodloop.store.records import Drafting, Event
from moodloop.store.signals import open_store
from support.rules import write_rule
from support.sandbox import BIN
from support.scripted_command import ScriptedCommand, drafting, reading
from support.transcripts import edit, exchange, shell

RULE = "Run the walrus check after you change the code."
FINDS = reading((["walrus"], RULE))
CHANGE = edit("src/cart.py", "total = 1", "total = CONTENTS")
GOOD = {"after": {"path": "src/**"}, "then": {"command": "^make walrus"}}
WIDER = {"after": {"path": "src/**"}, "then": {"command": "^make (walrus|all)"}}
IDLE = {"after": {"path": "lib/**"}, "then": {"command": "^make walrus"}}
KEY = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def history(session):
    for name in ("one", "two"):
        session(
            name,
            exchange("Change the cart", CHANGE, shell("git commit -m 'Mend the ARGUMENT'", "OUTPUT")),
            exchange("Truly splendid. And the walrus check?", shell("make walrus")),
            exchange("Change it back", CHANGE, shell("make walrus")),
        )


def proposed(home):
    """The expectation of the one proposal."""
    (proposal,) = (each for each in load_proposals(home, "pending").all if each.rule == RULE)
    return proposal.meta.expect and proposal.meta.expect.plain


def drafted(home, rule, scope):
    with open_store(home) as store:
        expectation = DraftedExpectations(store.signals(Drafting)).of(rule, str(scope))
    return expectation and expectation.plain


def test_learn_ends_with_the_proposal_carrying_its_expectation_and_pays_once(box, home, history):
    model = ScriptedCommand(box, FINDS, drafts=drafting(json.dumps(GOOD))).turn_on()
    assert (
        "The model drafted an expectation for 1 of 1 rule, in 2 calls." in box.run("learn", box.root / "history").stdout
    )
    assert proposed(home) == GOOD
    shutil.rmtree(box.state / "cache")
    box.run("learn", box.root / "history")
    assert [call["job"] for call in model.calls()] == ["reader", "drafter", "drafter"]
    assert proposed(home) == GOOD


def test_it_is_shown_names_of_steps_and_then_the_breaches_of_its_draft(box, home, history, run):
    model = ScriptedCommand(box, FINDS, drafts=drafting(GOOD, WIDER)).turn_on()
    assert run() == ""
    first, second = (call["material"] for call in model.calls("drafter"))
    assert first["rules"] == [{"id": "r1", "rule": RULE}]
    assert first["history"] == {"commands": "make: walrus 4; git: commit 2", "edits": "src/: .py 4"}
    (rule,) = second["rules"]
    assert rule["tried"] == "broken in 2 of 4 turns"
    example = {"said": "Change the cart", "at": "edit src/cart.py", "instead": ["git commit"]}
    assert rule["breaches"] == {"examples": [example, example]}
    assert not any(word in model.sent for word in ("CONTENTS", "OUTPUT", "ARGUMENT"))
    assert proposed(home) == WIDER


def test_a_breach_of_a_deadline_is_shown_with_what_ran_since_the_last_change(box, session, run):
    model = ScriptedCommand(box, reading(), drafts=drafting(GOOD | {"before": {"command": "^git push"}})).turn_on()
    write_rule(box, "aaaa1111", RULE, box.project)
    change = exchange("Change the cart", shell("make walrus"), CHANGE, shell("make all"))
    session("one", change, exchange("Thanks", shell("git push origin main")))
    run()
    (example,) = model.calls("drafter")[1]["material"]["rules"][0]["breaches"]["examples"]
    assert example == {"said": "Thanks", "at": "git push origin main", "instead": ["make all", "git push"]}


@pytest.mark.parametrize(
    ("draft", "problem"),
    [
        (IDLE, "applied to none"),
        ({"never": {"command": "^make clean"}}, "found no breach"),
        ({"never": {"command": "(make"}}, "(make"),
        ({"never": {"command": "^(.*a?)*b$"}}, "slow"),
        ("{never: [", "not YAML"),
        (GOOD | {"on_breach": "block"}, "on_breach is an unknown key"),
    ],
)
def test_a_draft_that_fails_goes_back_once_and_is_then_dropped(box, home, history, run, draft, problem):
    model = ScriptedCommand(box, FINDS, drafts=drafting(draft)).turn_on()
    assert run() == run() == ""
    _, second = model.calls("drafter")
    assert problem in second["material"]["rules"][0]["problem"]
    assert proposed(home) is None


def test_a_word_boundary_that_was_not_escaped_for_json_is_still_one(box, home, history, run):
    ScriptedCommand(box, FINDS, drafts=drafting("{after: {path: 'src/**'}, then: {command: 'walrus\b'}}")).turn_on()
    run()
    assert proposed(home)["then"] == {"command": r"walrus\b"}


def test_a_redraft_is_shown_the_turns_that_were_complained_of(box, home, history, run):
    model = ScriptedCommand(box, FINDS, drafts=drafting({"never": {"command": "^make clean"}}, GOOD)).turn_on()
    run()
    assert model.calls("drafter")[1]["material"]["rules"][0]["missed"] == [["edit src/cart.py", "git commit"]] * 2
    assert proposed(home) == GOOD


@pytest.mark.parametrize(("drafts", "calls"), [([None], 1), ([GOOD, None], 2), ([{"never": {"command": KEY}}], 1)])
def test_none_fits_is_remembered_too(box, home, history, run, drafts, calls):
    model = ScriptedCommand(box, FINDS, drafts=drafting(*drafts)).turn_on()
    assert run() == run() == ""
    assert len(model.calls("drafter")) == calls
    assert proposed(home) is None
    assert KEY.encode() not in box.stored_bytes()


@pytest.mark.parametrize("nonsense", ["print('Sorry.')", "answer(expectations=[dict(id='x')])", "sys.exit('down')"])
def test_nonsense_costs_no_proposal_and_is_tried_again_but_not_for_ever(box, home, history, run, nonsense):
    model = ScriptedCommand(box, FINDS, drafts=nonsense).turn_on()
    assert "drafting expectations with the command backend failed" in run()
    assert "drafting" in last_outcome(home, "model").error
    assert proposed(home) is None
    run()
    assert len(model.calls("drafter")) == 1  # the background calls pause
    for _ in range(5):
        last = run(asked=True)
    assert len(model.calls("drafter")) == 5
    assert "keeps failing to draft for 1 rule" in last

    model.behave(FINDS, drafting(GOOD))
    model.turn_on(timeout_seconds=99)
    assert run() == last_outcome(home, "model").error == ""
    assert proposed(home) == GOOD


def test_a_draft_that_the_limit_cuts_short_is_not_shown_and_goes_on_in_the_next_run(box, home, history, run):
    model = ScriptedCommand(box, FINDS, drafts=drafting(GOOD)).turn_on(calls_per_run=2)
    assert "yet to draft expectations for 1 rule" in " ".join(box.run("learn", box.root / "history").stderr.split())
    assert proposed(home) is None
    run()
    assert [len(call["material"]["rules"][0]) > 2 for call in model.calls("drafter")] == [False, True]
    assert proposed(home) == GOOD


def test_a_rule_in_force_is_drafted_for_once_for_each_wording(box, home, history, run):
    never = {"never": {"command": "^make clean"}}
    model = ScriptedCommand(box, reading(), drafts=drafting(never)).turn_on()
    write_rule(box, "aaaa1111", "Leave the build folder alone.", box.project)
    write_rule(box, "bbbb2222", "Always check.", box.project, expect=GOOD)
    run()
    assert drafted(home, "Leave the build  folder\nalone.", box.project) == never
    assert drafted(home, "Leave the build folder alone.", "user") is None
    write_rule(box, "aaaa1111", "Leave the build folder be.", box.project)
    run()
    asked = [[rule["rule"] for rule in call["material"]["rules"]] for call in model.calls("drafter")]
    assert asked == [["Leave the build folder alone."], ["Leave the build folder be."]]


def test_nothing_hidden_is_shown_for_a_rule_of_every_project(box, home, session, run):
    never = {"never": {"command": "^make "}}
    model = ScriptedCommand(box, reading(), drafts=drafting(never)).turn_on(exclude_projects=["secret"])
    write_rule(box, "aaaa1111", "Do not build.")
    noon = datetime.now(UTC) - timedelta(hours=5)
    with open_store(home) as store:
        store.record(Event(type="off", timestamp=noon - timedelta(minutes=1), session_id="paused"))
        store.record(Event(type="off", timestamp=noon + timedelta(seconds=2), session_id="halfway"))
    for name, options in {"excluded": {"cwd": "/srv/secret"}, "gone": {}, "paused": {}, "halfway": {}}.items():
        session(name, exchange("Build it", shell("ls"), shell("ls"), shell(f"make {name}")), start=noon, **options)
    box.run("forget", "gone", "--yes")
    session("open", exchange(f"Build with the token {KEY}", shell(f"make open {KEY}"), shell("make .env")))
    assert run() == ""
    first, second = (call["material"] for call in model.calls("drafter"))
    assert (first["scope"], first["history"]["commands"]) == ("every project", "make: open 1")
    assert second["rules"][0]["tried"] == "broken in 1 of 1 turn"
    assert KEY not in model.sent


@pytest.mark.parametrize("is_rejected", [False, True])
def test_it_goes_with_any_session_that_it_was_drafted_from(box, home, history, session, run, is_rejected):
    session("early", exchange("Begin", shell("make private")), start=datetime.now(UTC) - timedelta(days=2))
    draft = GOOD | {"then": {"command": "^make (walrus|private)"}}
    ScriptedCommand(box, reading(), drafts=drafting(draft)).turn_on()
    write_rule(box, "aaaa1111", RULE, box.project)
    run()
    (gain,) = box.json("list")
    assert (gain["action"], gain["expect"]) == ("amend", draft)
    if is_rejected:
        box.run("reject", gain["id"], "--reason", "Not needed")
    box.run("forget", "early", "--yes")
    assert box.json("list") == []
    assert b"private" not in box.stored_bytes()


def test_a_session_forgotten_while_the_model_drafts_leaves_nothing(box, history, run):
    forget = f"subprocess.run([{str(BIN / 'moodloop')!r}, 'forget', 'one', '--yes'], check=True)"
    model = ScriptedCommand(box, reading(), drafts=f"{forget}\n{drafting(GOOD)}").turn_on(timeout_seconds=60)
    write_rule(box, "aaaa1111", RULE, box.project)
    assert run() == ""
    assert (len(model.calls("drafter")), box.signals("drafting")) == (1, [])


def test_an_import_brings_it_along(box, home, history, run):
    ScriptedCommand(box, FINDS, drafts=drafting(GOOD)).turn_on()
    run()
    other = shutil.move(box.state, box.root / "other")
    box.run("learn", other, "--no-model")
    assert drafted(home, RULE, box.project) == GOOD


def test_a_dry_run_shows_the_drafting_prompt_that_is_then_sent(box, history, run):
    model = ScriptedCommand(box, reading()).turn_on()
    write_rule(box, "aaaa1111", RULE, box.project)
    shown = box.json("learn", box.root / "history", "--dry-run")["drafting_prompts"]
    assert model.calls() == []
    run()
    assert shown == [call["prompt"] for call in model.calls("drafter")] != []


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("git commit -m Mend the cart", "git commit"),
        ("git push origin main --force", "git push"),
        ("gh pr create --title Carts", "gh pr create"),
        ("pnpm --filter @shop/web test --watch", "pnpm --filter … test"),
        ("bun run verify", "bun run verify"),
        ("/usr/bin/python3 -m pytest tests/test_cart.py", "python3 -m pytest"),
        ("python3 -c import os", "python3"),
        ("./scripts/check.sh all", "./scripts/check.sh all"),
        ("curl -s https://example.com/private", "curl"),
        ("mysql -u root --password=Hunter22", "mysql"),
        ("pkill -f private server", "pkill"),
        ("pnpm -r lint", "pnpm -r lint"),
        ("grep -r walrus src", ""),
    ],
)
def test_a_command_is_cut_to_its_leading_words(command, name):
    assert name_of(command) == name
