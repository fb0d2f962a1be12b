"""A model drafts tests for the lines with no plain form and compares the lines, once for each version."""

import json
import os
import shutil
from datetime import UTC, datetime, timedelta
from itertools import combinations

import pytest

from moodloop.audit.model.answers import ModelAnswers
from moodloop.audit.model.plan import questions
from moodloop.audit.model.run import ask_about_lines, prompts
from moodloop.pipeline import learn
from moodloop.propose.model_pass.limits import model_lock
from moodloop.sense.instruction_files import loaded_files, named_files
from moodloop.sense.instruction_lines import lines_of
from moodloop.store.config import load_config
from moodloop.store.records import AuditCall, Drafting
from moodloop.store.rules import load_rules
from moodloop.store.signals import open_store
from moodloop_hook.paths import CHILD_VARIABLE
from support.rules import write_rule
from support.sandbox import BIN
from support.scripted_command import ScriptedCommand, reading
from support.transcripts import edit, exchange, shell, write_transcript

WALRUS = "The walrus wants a look at whatever you change."
TABS, SPACES, SHOP = "Indentation is by tabs.", "Indentation is by spaces.", "This is a shop."
CHANGE = edit("src/cart.py", "total = 1", "total = CONTENTS")
GOOD = {"after": {"path": "src/**"}, "then": {"command": "^make walrus"}}
WIDER = {"after": {"path": "src/**"}, "then": {"command": "^make (walrus|all)"}}
IDLE = {"after": {"path": "lib/**"}, "then": {"command": "^make walrus"}}
KEY = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"

# It drafts for the lines about the walrus, and finds that tabs and spaces conflict.
AUDITOR = """
if "drafts" in material:
    exec(before_second)
    answer(expectations=[{"id": row["id"], "whole": True, "expect": final} | fields for row in material["drafts"]])
else:
    rows = [row for row in material["lines"] + material["rules"] if "id" in row]
    about = lambda word: [row["id"] for row in rows if word in row.get("text", "")]
    answer(
        expectations=[{"id": key, "whole": True, "expect": first} | fields for key in about("walrus")],
        conflicts=[{"line": a, "other": b} for a in about("tabs") for b in about("spaces")],
        duplicates=[{"line": a, "other": b} for a in about("a store") for b in about("a shop")],
        asks_for=[{"line": key, "saying": row["id"]} for key in about("walrus") for row in material["sayings"]],
    )
"""


def auditor(first=GOOD, final=WIDER, before_second="", **fields):
    return f"first, final, before_second, fields = {(first, final, before_second, fields)!r}\n{AUDITOR}"


class Project:
    def __init__(self, box, home):
        self.box, self.home, self.name = box, home, str(box.project)
        self.write(SHOP, WALRUS, TABS, SPACES)

    def write(self, *lines):
        path = self.box.project / "CLAUDE.md"
        path.write_text("\n".join(line if line[0] in "#`" else f"- {line}" for line in lines) + "\n")
        os.utime(path, (1e9, 1e9))

    def session(self, name, *exchanges, **options):
        exchanges = exchanges or [
            exchange("Change the cart", CHANGE, shell("make all", "OUTPUT")),
            exchange("Truly splendid. And the walrus?", CHANGE, shell("make walrus")),
        ]
        path = self.box.root / "history" / f"{name}.jsonl"
        transcript = write_transcript(path, exchanges, cwd=self.box.project, **options)
        learn(self.home, load_config(self.home), [path], lambda done, total: None)
        return transcript

    def ask(self, files=None):
        files = files or loaded_files(self.name)
        return ask_about_lines(self.home, load_config(self.home), self.name, files, lambda done, total: None)

    def answers(self):
        lines = [line for file in loaded_files(self.name) for line in lines_of(file)]
        with open_store(self.home) as store:
            return ModelAnswers(store, self.name, lines, load_rules(self.home).active)

    def tests(self):
        answers = self.answers()
        return {line.text: test for line in answers.keys if (test := answers.test(line))}

    def relations(self):
        found = self.answers().relations()
        return [(kind, line.text, getattr(other, "rule", None) or other.text) for kind, line, other in found]


@pytest.fixture
def project(box, home):
    return Project(box, home)


@pytest.fixture
def model(box, project):
    project.session("one")
    return ScriptedCommand(box, auditor()).turn_on()


def asked(call):
    rows = call["material"]["lines"] + call["material"]["rules"]
    return {row["text"]: row["asked"] for row in rows if "asked" in row}


def test_a_draft_goes_back_with_its_breaches_and_nothing_is_paid_for_twice(box, project, model):
    result = project.ask()
    assert (result.calls, result.left, result.problems) == (2, 0, [])
    first, second = model.calls()
    assert asked(first) == dict.fromkeys([SHOP, WALRUS, TABS, SPACES], "test, compare")
    assert first["material"]["history"] == {"commands": "make: all 1, walrus 1", "edits": "src/: .py 2"}
    (draft,) = second["material"]["drafts"]
    assert draft["tried"] == "broken in 1 of 2 turns"
    example = {"said": "Change the cart", "at": "edit src/cart.py", "instead": ["make all"]}
    assert draft["breaches"] == {"examples": [example]}
    assert not any(word in model.sent for word in ("CONTENTS", "OUTPUT"))
    shutil.rmtree(box.state / "cache")
    project.session("two")
    assert project.ask().calls == 0
    assert project.tests()[WALRUS].expect.plain == WIDER
    assert project.relations() == [("conflict", TABS, SPACES)]
    assert "Indentation" not in (box.state / "signals/drafting.jsonl").read_text()


def test_an_edit_asks_about_that_line_alone_and_its_conflict_goes(project, model):
    project.ask()
    project.write(SHOP, WALRUS, TABS, "Lines are short.")
    assert project.ask().calls == 1
    assert asked(model.calls()[-1]) == {"Lines are short.": "test, compare"}
    assert TABS in model.calls()[-1]["prompt"]
    assert project.relations() == []
    assert project.tests()[WALRUS].expect.plain == WIDER


def test_moving_lines_asks_nothing_unless_a_test_comes_under_another_heading(project, model):
    project.ask()
    project.write(WALRUS, SPACES, "## Style", TABS, SHOP)
    assert project.ask().calls == 0
    assert project.relations() == [("conflict", TABS, SPACES)]
    project.write(SPACES, TABS, SHOP, "## Releasing", WALRUS)
    assert project.tests() == {}
    project.ask()
    assert asked(model.calls()[2]) == {WALRUS: "test, compare"}
    assert {"file": "CLAUDE.md", "under": ["Releasing"]} in model.calls()[2]["material"]["lines"]


def test_a_rule_that_is_approved_later_is_compared_once(box, project, model):
    project.write(SPACES)
    project.ask()
    write_rule(box, "aaaa1111", "Use tabs.", box.project)
    write_rule(box, "bbbb2222", "Elsewhere use tabs.", box.root / "other")
    assert (project.ask().calls, project.ask().calls) == (1, 0)
    assert asked(model.calls()[-1]) == {"Use tabs.": "compare"}
    assert project.relations() == [("conflict", SPACES, "Use tabs.")]


def test_a_plain_form_is_only_compared_and_a_duplicate_keeps_its_direction(project, model):
    project.write("This is a store.", SHOP, "Never run `make walrus`.")
    assert project.ask().calls == 1
    assert asked(model.calls()[0])["Never run `make walrus`."] == "compare"
    assert project.tests() == {}
    assert project.relations() == [("duplicate", "This is a store.", SHOP)]


def test_with_no_history_it_compares_and_drafts_once_there_are_steps(box, home, project):
    model = ScriptedCommand(box, auditor()).turn_on()
    assert (project.ask().calls, project.ask().calls) == (1, 0)
    assert (project.relations(), project.tests()) == ([("conflict", TABS, SPACES)], {})
    with open_store(home) as store:
        assert store.session_ids() == []
    project.session("one")
    assert project.ask().calls == 2
    assert set(asked(model.calls()[1]).values()) == {"test"}
    assert project.tests()[WALRUS].expect.plain == WIDER


def test_a_draft_that_never_applied_is_kept_with_its_limits(project, model):
    model.behave(auditor(IDLE, folder="./lib/", hosts=["codex"], whole=False))
    assert project.ask().calls == 1
    test = project.tests()[WALRUS]
    assert (test.expect.plain, test.folder, test.hosts, test.is_partial) == (IDLE, "lib", {"codex"}, True)


def test_a_draft_is_tried_within_its_limits(project, model):
    model.behave(auditor(hosts=["codex"]))
    assert project.ask().calls == 1


def test_a_young_lines_draft_is_tried_on_the_sessions_before_it(box, project, model):
    commit = "git -c user.name=Dev -c user.email=dev@example.com commit --allow-empty -m"
    box.sh(f"cd {project.name} && git init && {commit} Begin && git add CLAUDE.md && {commit} Instruct")
    project.ask()
    assert model.calls()[1]["material"]["drafts"][0]["tried"] == "broken in 1 of 2 turns, before the line was written"


def test_drafts_with_no_breach_go_along_and_may_be_mended(project, model):
    project.write(WALRUS, "A second walrus watches lib.")
    model.behave(auditor().replace('"expect": first', f'"expect": first if key == "l1" else {IDLE!r}'))
    project.ask()
    drafts = model.calls()[1]["material"]["drafts"]
    assert [row["tried"] for row in drafts] == [
        "broken in 1 of 2 turns",
        "never applied",
    ]
    assert [test.expect.plain for test in project.tests().values()] == [WIDER, WIDER]


@pytest.mark.parametrize(
    ("draft", "problem"),
    [
        ({"never": {"command": "^(.*a?)*b$"}}, "slow"),
        ({"never": {"command": "."}}, "matches every command"),
        (GOOD | {"then": {"command": "^(git|ls|cd)"}}, "loose"),
        ({"after": {"path": "src/**/*.py"}, "then": {"path": "*.{py,md}"}}, "nothing could fail it"),
        ("{never: [", "not YAML"),
    ],
)
def test_a_faulty_draft_goes_back_once_and_is_then_dropped(project, model, draft, problem):
    model.behave(auditor(draft, draft))
    assert (project.ask().calls, project.ask().calls) == (2, 0)
    assert problem in model.calls()[1]["material"]["drafts"][0]["problem"]
    assert project.tests() == {}


@pytest.mark.parametrize(
    "fields", [{"expect": {"never": {"command": KEY}}}, {"folder": "../up"}, {"folder": KEY}, {"hosts": ["nobody"]}]
)
def test_a_draft_with_a_secret_or_an_unusable_limit_is_dropped(box, project, model, fields):
    model.behave(auditor(**fields))
    assert project.ask().calls == 1
    assert project.tests() == {}
    assert KEY not in (box.state / "signals/drafting.jsonl").read_text()


def test_unknown_ids_are_dropped_and_an_answer_with_no_other_is_a_failure(project, model):
    model.behave('answer(conflicts=[{"line": "l99", "other": "l1"}])')
    result = project.ask()
    assert "about none of the 4 lines" in result.problems[0]
    assert result.left == 4
    model.behave('answer(conflicts=[{"line": "l1", "other": other} for other in ("l1", "l99", "r1")])')
    assert (project.ask().calls, project.relations()) == (1, [])


@pytest.mark.parametrize("cause", ["failure", "limit"])
def test_a_draft_that_is_not_settled_is_no_test_and_the_next_run_settles_it(project, model, cause):
    model.behave(auditor(before_second="sys.exit(1)"))
    model.turn_on(calls_per_run=1 if cause == "limit" else 10)
    result = project.ask()
    assert (result.calls, result.left) == (1, 1)
    assert ("calls_per_run is 1" if cause == "limit" else "failed") in result.problems[0]
    assert (project.tests(), project.relations()) == ({}, [("conflict", TABS, SPACES)])
    model.behave(auditor())
    assert project.ask().calls == 1
    assert project.tests()[WALRUS].expect.plain == WIDER


def test_500_lines_take_one_call(project, model):
    project.write(*(f"Module {n} holds the part of the shop that deals with things of kind {n}." for n in range(500)))
    assert project.ask().calls == 1


def test_a_conflict_is_found_across_the_parts_of_a_long_file(project, model):
    project.write(TABS, *(f"Module {n} holds {'many things, ' * 20}and more." for n in range(40)), SPACES)
    model.turn_on(batch_characters=10_000)
    assert (project.ask().calls, project.ask().calls) == (3, 0)
    assert project.relations() == [("conflict", TABS, SPACES)]
    assert sum("test" in jobs for call in model.calls() for jobs in asked(call).values()) == 42


@pytest.mark.parametrize("room", [1, 4, 7, 12])
def test_every_pair_meets_and_none_is_due_afterwards(room):
    sizes = dict.fromkeys("abcdefghijkl", 1)
    earlier = [AuditCall((*keys,), (*keys,), (), ()) for keys in ("abc", "cdk")]  # of files that were audited apart
    due = questions(sizes, ["rule"], earlier, set(), room)
    calls = earlier + [AuditCall((*each.shown,), (*each.to_compare,), (), ()) for each in due]
    for pair in map(set, combinations([*sizes, "rule"], 2)):
        assert any(pair <= {*call.shown} and pair & {*call.compared} for call in calls)
    assert list(questions(dict.fromkeys(reversed(sizes), 1), ["rule"], calls, set(), room)) == []


def test_what_the_person_keeps_saying_is_shown_and_linked(box, project, model):
    project.session("two")
    model.behave(reading((["walrus"], "Run the walrus check.")))
    box.run("learn", box.root / "history")
    assert not any("lines" in call["material"] for call in model.calls())
    model.behave(auditor())
    project.ask()
    assert model.calls()[-2]["material"]["sayings"] == [{"id": "s1", "text": "Run the walrus check."}]
    answers = project.answers()
    assert [line.text for line in answers.keys if answers.patterns(line)] == [WALRUS]


@pytest.mark.parametrize("how", ["forget", "clear", "retention"])
def test_answers_are_deleted_with_the_history_that_the_model_saw(box, home, project, how):
    model = ScriptedCommand(box, auditor()).turn_on()
    older = project.session("one", start=datetime.now(UTC) - timedelta(days=20))
    project.session("two", start=datetime.now(UTC) - timedelta(days=10))
    project.ask()
    model.turn_on("retention_days = 5" * (how == "retention"))
    commands = {"forget": ["forget", older.session_id, "--yes"], "clear": ["mood", "clear", "--yes"]}
    box.run(*commands.get(how, ["learn", "--no-model"]))
    with open_store(home) as store:
        assert store.signals(Drafting) == []


def test_an_answer_is_not_stored_if_history_was_deleted_during_the_call(box, home, project, model):
    clear = [str(BIN / "moodloop"), "mood", "clear", "--yes"]
    environment = {name: value for name, value in box.env.items() if name != CHILD_VARIABLE}
    model.behave(f"subprocess.run({clear!r}, env={environment!r}, check=True, capture_output=True)\n{auditor()}")
    assert "deleted" in project.ask().problems[0]
    assert len(model.calls()) == 1
    with open_store(home) as store:
        assert store.signals(Drafting) == []


def test_answers_come_with_another_machines_signals(box, project, model):
    project.ask()
    shutil.move(box.state / "signals", box.root / "laptop")
    shutil.rmtree(box.state / "cache")
    box.run("learn", "--no-model", box.root / "laptop", box.root / "history")
    assert project.ask().calls == 0
    assert project.tests()[WALRUS].expect.plain == WIDER


def test_nothing_is_sent_of_an_excluded_project_or_of_its_files(box, home, project, model):
    model.turn_on(exclude_projects=[project.name])
    assert "exclude_projects" in project.ask().problems[0]
    assert prompts(home, load_config(home), project.name, loaded_files(project.name)) == []
    (box.root / "diary").mkdir()
    (box.root / "diary/AGENTS.md").write_text("- Dear diary.\n")
    model.turn_on(exclude_projects=["diary"])
    project.ask(named_files([box.root / "diary/AGENTS.md"], project.name))
    assert model.calls() == []


def test_no_call_is_made_beside_another_run_or_from_a_models_own_process(home, project, model, monkeypatch):
    with model_lock(home):
        assert "busy" in project.ask().problems[0]
    monkeypatch.setenv(CHILD_VARIABLE, "1")
    project.ask()
    assert model.calls() == []


def test_a_dry_run_has_the_redacted_prompt_that_would_be_sent(box, home, project, model):
    project.write(f"## Using {KEY}", f"The token is {KEY}, so run:", f"```\ndeploy --token {KEY}\n```")
    (prompt,) = prompts(home, load_config(home), project.name, loaded_files(project.name))
    assert not (box.state / "signals/drafting.jsonl").exists()
    project.ask()
    assert prompt == model.sent
    assert KEY not in prompt
    assert "deploy --token" in json.dumps(model.calls()[0]["material"])


@pytest.mark.parametrize(
    ("behaviour", "status"),
    [
        (auditor(final=GOOD), "broken"),
        (auditor(final=GOOD, whole=False), "broken"),
        (auditor(), "kept"),
        (auditor(whole=False), "unmeasured"),
        (auditor(final=None), "unmeasured"),
        (auditor(before_second="sys.exit(1)"), "unmeasured"),
    ],
    ids=["confirmed", "a part broken", "mended", "a part kept", "withdrawn", "not settled"],
)
def test_the_command_gives_the_status_that_the_final_answer_leads_to(box, model, behaviour, status):
    model.behave(behaviour)
    rows = box.json("audit", "--project", box.project)
    assert [row["status"] for row in rows if row["text"] == WALRUS] == [status]
