import shutil
from datetime import timedelta

import pytest

from moodloop.measure.report import render_report
from moodloop.store.records import Instruction, Quality, Reading, Violation, match_of, place_of
from moodloop.store.signals import open_store
from support.measuring import Past, pattern_from
from support.rules import NO_STASH
from support.sandbox import ROOT
from support.stories import pending, session, troubled_history
from support.terminal import Terminal, needs_pager, needs_terminal
from support.transcripts import exchange

PNPM = "Use pnpm, not npm"


def rows(box, *args):
    return {row["title"].replace("`", ""): row for row in box.json("stats", *args)["patterns"]}


def covers(row):
    return [(cover["state"], cover["id"]) for cover in row["covers"]]


def test_stats_and_the_report_open_with_what_is_said_most(box):
    proof, pnpm = pending(box)
    said, seen = rows(box).values()
    assert (said["title"], said["said"], said["seen"], said["sessions"]) == (pnpm["title"], 2, 0, 2)
    assert (seen["title"], seen["seen"], seen["sessions"]) == (proof["title"], 3, 2)
    text = box.run("stats").stdout
    assert text.splitlines()[3].split(maxsplit=4) == ["2", "-", "2", said["last"], pnpm["title"]]
    assert text.splitlines()[4].strip() == f"Proposal {pnpm['id']} is waiting."
    page = box.run("report", "--output", "-").stdout
    assert page.index("Said 2 times") < page.index(f"Proposal {proof['id']} is waiting") < page.index("per 100 turns")
    assert "Causes" not in text + page


@pytest.mark.parametrize(
    ("steps", "state", "sentence"),
    [
        ([("approve", "--yes")], "rule", "Rule {} is in force: too early to tell."),
        ([("reject",)], "rejected", "You rejected proposal {}."),
        ([("defer",)], "deferred", "You deferred proposal {}."),
        ([("approve", "--yes"), ("retire",)], "retired", "You retired rule {}."),
    ],
)
def test_a_decision_shows_beside_its_pattern(box, steps, state, sentence):
    proof, _ = pending(box)
    for step in steps:
        box.run(*step, proof["id"])
    assert covers(rows(box)[proof["title"]]) == [(state, proof["id"])]
    assert sentence.format(proof["id"]) in box.run("stats").stdout


def test_a_rule_covers_only_its_own_project_and_the_filters_apply(box):
    past = Past(box, step=timedelta(days=1)).sessions(20, 4)
    past.approve(scope=box.project)
    past.sessions(15, rules=("a1",)).sessions(2, 1, project="/gone/blog")
    (row,) = rows(box).values()
    assert (row["seen"], row["sessions"], row["last"]) == (82, 22, "2026-02-10")
    text = box.run("stats").stdout
    assert "Rule a1 is in force in shop: helping." in text
    assert "No rule or proposal yet in blog." in text
    (row,) = rows(box, "--project", "blog").values()
    assert (row["seen"], covers(row)) == (2, [("none", None)])
    (row,) = rows(box, "--since", "2026-01-06", "--until", "2026-01-08").values()
    assert (row["seen"], row["last"], covers(row)) == (12, "2026-01-08", [("rule", "a1")])
    assert rows(box, "--since", "2026-02-10") == {}  # one session is no pattern


def test_a_rule_that_the_person_wrote_covers_what_it_says(box):
    Past(box).approve("own1", "Use pnpm, not npm.", pattern="own:own1")
    troubled_history(box)
    box.run("learn")
    assert covers(rows(box)[PNPM]) == [("rule", "own1")]


def test_breaches_show_that_a_pattern_goes_on_though_nobody_says_so(box):
    past = Past(box, step=timedelta(days=1)).sessions(2)
    past.approve("own1", "Never stash.", scope=box.project, pattern="own:own1", expect=NO_STASH)
    past.sessions(3).tally(3, NO_STASH, 2).sessions(1, project="/gone/blog").tally(1, NO_STASH, 2)
    row = rows(box)["Never stash"]
    assert (row["said"], row["seen"], row["last"], covers(row)) == (0, 6, "2026-01-09", [("rule", "own1")])


def test_a_models_pattern_takes_the_place_of_an_order_on_the_same_messages(box, home):
    _, pnpm = pending(box)
    next(box.state.glob(f"proposals/pending/{pnpm['id']}*")).unlink()
    assert covers(rows(box)[PNPM]) == [("none", None)]
    with open_store(home) as store:
        said = store.signals(Instruction)
        worded = pattern_from(said[-1], "Install with pnpm")
        store.add([worded, *(match_of(each, worded.pattern, "model") for each in said)])
    found = rows(box)
    assert (found["Install with pnpm"]["said"], PNPM in found) == (2, False)


def test_what_is_withdrawn_or_forgotten_leaves_the_patterns(box, home):
    _, pnpm = pending(box)
    box.run("reject", pnpm["id"])
    with open_store(home) as store:
        first, second = store.signals(Instruction)
    box.run("wrong", first.id, "--for", pnpm["id"])
    assert rows(box)[PNPM]["said"] == 1
    box.run("wrong", second.id, "--for", pnpm["id"])
    assert PNPM not in rows(box)
    box.run("wrong", "--undo", second.id)
    box.run("forget", second.session_id, "--yes")
    assert "pnpm" not in box.run("stats").stdout + render_report(home)


def test_words_that_are_not_kept_are_not_shown(box, home):
    box.configure("keep_excerpts = false\n")
    pending(box)
    assert rows(box)
    assert "pnpm" not in box.run("stats").stdout + render_report(home)


def test_a_persons_words_stay_text_in_the_report(box, home):
    for day in (0, 1):
        session(box, f"s{day}", exchange("Add a title"), exchange("Never use <blink> in a heading."), day=day)
    box.run("learn")
    patterns = render_report(home).partition('id="patterns"')[2].partition("</section>")[0]
    assert "&lt;blink&gt;" in patterns


def test_a_persons_words_give_away_no_projects_path_in_the_report(box, home):
    for day in (0, 1):
        session(box, f"s{day}", exchange("Add a title"), exchange(f"Never edit {box.project}/vendor."), day=day)
    box.run("learn")
    assert str(box.project) in "".join(rows(box))
    page = render_report(home)
    assert "shop/vendor" in page
    assert str(box.project) not in page


def test_the_released_formats_house_rules_are_listed(box):
    shutil.copytree(ROOT / "tests/compatibility/format-1", box.state)
    found = {cover for row in rows(box).values() for cover in covers(row)}
    assert found == {("rule", "6a9537b3"), ("rejected", "39b85586"), ("pending", "23376fb4"), ("deferred", "47e0aafb")}


def test_quality_scores_are_summed_up_for_the_selection(box, home):
    Past(box, step=timedelta(days=1)).sessions(1, turns=400).sessions(1, turns=2, project="/gone/blog")
    with open_store(home) as store:
        *clean, flawed, unscored = store.signals(Reading)
        scored = [(turn, "python", 10.0, ()) for turn in clean]
        scored += [(flawed, "go", 8.7, (Violation("swallowed_error", 3),) * 2), (unscored, "go", None, ())]
        store.add(
            Quality(**place_of(turn), id=f"q{turn.id}", file="f", language=language, score=score, violations=found)
            for turn, language, score, found in scored
        )
    quality = box.json("stats")["quality"]
    assert (quality["edits"], quality["mean"], quality["violations"]) == (401, 9.99, {"swallowed_error": 1})
    assert box.json("stats", "--until", "2026-01-05")["quality"]["mean"] == 10
    assert "402 edits" in box.run("status").stdout
    assert "8.70 out of 10 over 1 scored edit" in box.run("stats", "--project", "blog").stdout
    assert all(part in render_report(home) for part in ("<b>9.99</b>", "swallowed error", "1 of 401 scored edits"))


def test_an_instruction_file_covers_what_it_says(box):
    _, pnpm = pending(box)
    box.run("reject", pnpm["id"])
    (box.project / "AGENTS.md").write_text("- Keep it tidy.\n- Use pnpm rather than npm.\n")
    assert covers(rows(box)[PNPM]) == [("noted", None)]
    assert box.run("stats").stdout.count("Your instruction files say it.") == 1


def test_projects_of_one_name_are_told_apart_without_their_paths(box, home):
    past = Past(box, step=timedelta(days=1)).sessions(3, 1).sessions(2, 1, project="/gone/shop")
    past.approve(scope=box.project)
    page = render_report(home)
    assert all(part in page for part in (">shop</th>", ">shop (folder 2)</th>", "yet in another shop."))
    assert "/gone" not in page


@needs_pager
def test_the_patterns_stay_in_view_on_a_short_terminal(box):
    pending(box)
    with Terminal(["moodloop", "stats"], box.env, box.project, rows=12) as terminal:
        assert "A paradox is" not in terminal.wait_for("What you keep saying")
        terminal.press_until("Space", "(END)")
        terminal.press("q")
        assert "A paradox is" in terminal.wait_for("[exit 0]")


@needs_terminal
@pytest.mark.parametrize(("rows", "env"), [(60, {}), (12, {"PAGER": "cat"})])
def test_no_key_is_awaited_if_all_fits_or_paging_is_off(box, rows, env):
    pending(box)
    with Terminal(["moodloop", "stats"], box.env | env, box.project, rows=rows) as terminal:
        assert "A paradox is" in terminal.wait_for("[exit 0]")


@pytest.mark.parametrize("is_rule_first", [True, False])
def test_a_rule_in_other_words_with_the_same_test_covers_what_was_said(box, is_rule_first):
    learn, add = ("learn", ROOT / "examples/history/before"), ("rules", "add", "Never run `git stash`.")
    for step in ((*add, "--scope", "user"), learn)[:: 1 if is_rule_first else -1]:
        box.run(*step)
    [rule] = box.json("rules")
    [row] = [row for title, row in rows(box).items() if "git stash" in title]
    assert (row["said"], covers(row)) == (3, [("rule", rule["id"])])
