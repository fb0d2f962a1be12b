"""`moodloop feelings`, as its user runs it."""

import pytest

from moodloop.lenses.choices import choose_lenses
from moodloop.lenses.report import as_data, as_markdown, feelings_on_proposal
from moodloop.lenses.run import run_lenses, shared_places
from moodloop.lenses.subjects import Subject
from moodloop.store.config import ModelSettings
from moodloop.store.proposals import load_proposals
from support.files import git
from support.rules import write_rule
from support.sandbox import BIN
from support.scripted_command import ScriptedCommand, suggestion
from support.terminal import Terminal, needs_terminal

FIVE = ["joy", "fear", "anger", "disgust", "sadness"]
ONE_EACH = f"answer(suggestions=[{suggestion()!r} | {{'title': 'From ' + lens}}])"


def ask_lenses(box, home, **opinions):
    model = ScriptedCommand(box, f"answer(suggestions={opinions!r}[lens])")
    subject = Subject("shop", "lens-project", {}, {"app.py": "pass"})
    settings = ModelSettings(backend="command", command=model.command)
    return run_lenses(settings, choose_lenses(home, list(opinions)), subject)


def file_proposal(box):
    (box.state / "proposals/pending").mkdir(parents=True)
    (box.state / "proposals/pending/ab12cd-lint.md").write_text(
        "---\nid: ab12cd\ncreated: 2026-01-01\nstatus: pending\npriority: high\ncategory: other\npattern: own:lint\n"
        f"basis: said\nscope: {box.project}\n---\n# Lint first\n\n## Rule\n\nLint before a commit.\n\n"
        "## Evidence\n\n> a private outburst\n"
    )
    for name, scope in (("here", box.project), ("elsewhere", "/somewhere/else")):
        write_rule(box, name, f"Rule {name}.", scope)


def test_joy_and_fear_answer_by_default_and_no_file_is_written(box):
    (box.project / "README.md").write_text("A shop.")
    model = ScriptedCommand(box, ONE_EACH).turn_on()
    before = {path: path.stat().st_mtime_ns for path in box.home.rglob("*")}
    report = box.json("feelings")
    assert report["suggestions"] == [{"lens": lens} | suggestion(f"From {lens}") for lens in ("joy", "fear")]
    assert report["failed"] == []
    assert "A shop." in model.sent
    assert {path: path.stat().st_mtime_ns for path in box.home.rglob("*")} == before
    assert list((box.root / "tmp").iterdir()) == []


def test_all_five_sit_at_the_same_time(box):
    none_answers_before_all_are_asked = "wait_for(lambda: len(open(LOG).readlines()) == 5)\n"
    ScriptedCommand(box, none_answers_before_all_are_asked + ONE_EACH).turn_on(timeout_seconds=30)
    headings = [line for line in box.run("feelings", "ALL").stdout.splitlines() if line.startswith("## ")]
    assert headings == [f"## {lens.capitalize()}" for lens in FIVE]


def test_an_unknown_lens_is_refused_before_anything_else(box):
    box.configure("not TOML at all")
    error = box.run("feelings", "joy", "envy", expect=2).stderr
    assert all(name in error for name in ["envy", *FIVE, "all"])


def test_with_no_model_it_says_how_to_set_one_up(box):
    done = box.run("feelings", "--json", expect=1)
    assert done.stdout == ""
    assert str(box.state / "config.toml") in done.stderr
    assert 'backend = "claude-code"' in done.stderr
    assert not box.state.exists()


def test_the_rest_report_when_some_lenses_fail(box):
    faults = "if lens == 'fear': sys.exit('overloaded')\nif lens == 'anger': print('Grr.'); sys.exit()\n"
    ScriptedCommand(box, faults + ONE_EACH).turn_on()
    report = box.json("feelings", "fear,joy", "anger", "joy")
    assert [item["lens"] for item in report["suggestions"]] == ["joy"]
    assert report["failed"] == ["fear", "anger"]
    assert "overloaded" in box.run("feelings", "fear", "anger", expect=1).stdout


def test_the_light_model_is_used_even_inside_a_host(box):
    heavy, light = ScriptedCommand(box, ONE_EACH, "heavy"), ScriptedCommand(box, ONE_EACH, "light")
    box.configure(heavy.section() + light.section("light_model"))
    box.run("feelings", env={"MOODLOOP_HOST": "pi"})
    assert (len(heavy.calls()), len(light.calls())) == (0, 2)


def test_a_person_can_add_a_lens_and_replace_one(box):
    ScriptedCommand(box, ONE_EACH).turn_on()
    (box.state / "lenses").mkdir()
    (box.state / "lenses/Envy.md").write_text("You are Envy. What do rivals do better?", encoding="utf-16")
    (box.state / "lenses/joy.md").write_text("You are Glee.")
    (box.state / "lenses/blank.md").write_text("\n")
    report = box.json("feelings", "envy", "joy", "blank")
    assert [(item["lens"], item["title"]) for item in report["suggestions"]] == [
        ("envy", "From envy"),
        ("joy", "From glee"),
    ]
    assert report["failed"] == ["blank"]


def test_a_lens_keeps_its_three_gravest_concrete_suggestions(box, home):
    vague = [suggestion("vague", severity="high", suggested_change=change) for change in ("", " ", None, "N/A", "...")]
    concrete = [suggestion(str(n), severity=s) for n, s in enumerate(["low", "Medium", "low", "HIGH"])]
    run = ask_lenses(box, home, joy=[*vague, {"title": "only a title"}, *concrete], fear=vague)
    assert [item.title for item in run.opinions["joy"]] == ["3", "1", "0"]
    assert "## Fear\n\nNothing to suggest." in as_markdown(run)


@pytest.mark.parametrize("nonsense", [["be happy"], [{"mood": "fine"}], [suggestion(severity="purple")], "none"])
def test_nonsense_fails_its_lens(box, home, nonsense):
    assert as_data(ask_lenses(box, home, joy=nonsense, fear=[]))["failed"] == ["joy"]


def test_an_odd_suggestion_costs_only_itself(box, home):
    report = as_data(
        ask_lenses(box, home, joy=["oops", suggestion(severity="Critical"), suggestion(severity="purple")])
    )
    assert ([item["severity"] for item in report["suggestions"]], report["failed"]) == (["high"], [])


def test_lenses_that_point_at_one_place_are_noted(box, home):
    run = ask_lenses(
        box,
        home,
        joy=[suggestion(place="cart.py:total"), suggestion(place="cart.py:add"), suggestion(place="app.py")],
        fear=[suggestion(place="./cart.py:total()"), suggestion(place="cart.py:empty"), suggestion()],
        anger=[suggestion(suggested_change="Rename main in app.py."), suggestion()],
    )
    assert shared_places(run) == {"cart.py:total": ["joy", "fear"], "app.py": ["joy", "anger"]}
    assert "- `cart.py:total`: Joy, Fear" in as_markdown(run)


def test_a_models_text_stays_text(box, home):
    hostile = "\x1b[2J\u202eok\n## Failed\n![x](y) <b> sk-" + "a1" * 12
    run = ask_lenses(box, home, joy=[suggestion(hostile, place=f"`{hostile}", rationale=hostile)])
    markdown = as_markdown(run)
    assert r"**ok ## Failed !\[x\](y) \<b\> \[redacted\]**" in markdown
    assert not any(mark in markdown for mark in ("\x1b", "\u202e", "\n## Failed"))


def test_a_proposal_is_judged_beside_what_it_would_join(box, home):
    model = ScriptedCommand(box, ONE_EACH).turn_on()
    file_proposal(box)
    (box.project / "AGENTS.md").write_text("Always lint.")
    assert "Lint first" in box.run("feelings", "fear", "--proposal", "ab1").stdout
    assert all(part in model.sent for part in ("Lint before a commit.", "Rule here.", "Always lint.", "backfire"))
    assert not any(part in model.sent for part in ("Rule elsewhere.", "a private outburst"))
    assert "From disgust" in feelings_on_proposal(home, load_proposals(home).find("ab1"))
    assert "no proposal" in box.run("feelings", "--proposal", "zz", expect=1).stderr
    box.run("feelings", "--proposal", "ab1", "--diff", expect=2)


@pytest.mark.parametrize("subject", [[], ["--diff"], ["--proposal", "ab1"]])
def test_nothing_of_an_excluded_project_is_sent(box, subject):
    model = ScriptedCommand(box, ONE_EACH).turn_on(exclude_projects=[box.project.name])
    git(box.project, "init")
    file_proposal(box)
    (box.project / "README.md").write_text("A shop.")
    assert "exclude_projects" in box.run("feelings", *subject, expect=1).stderr
    assert not model.sent
    model.turn_on(exclude_projects=["another"])
    box.run("feelings", *subject)
    assert model.sent


@needs_terminal
def test_one_key_in_review_asks_the_lenses(box):
    ScriptedCommand(box, ONE_EACH).turn_on()
    file_proposal(box)
    with Terminal([BIN / "moodloop", "review"], box.env, box.project) as terminal:
        terminal.wait_for("Lint before a commit.")
        terminal.press("f")
        assert "From fear" in terminal.wait_for("From disgust")
