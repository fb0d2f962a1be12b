import pytest

from moodloop.sense.matches import pattern_of
from moodloop.store.config import Config, Thresholds
from moodloop.store.records import Cue, Mood, Quality, Violation
from support.sandbox import ROOT

PARADOX = {"paradox": True, "direction": "flattering"}
DESPERATE = Mood(0.1, 0.6, 0.8)


def patterns(desk):
    return [draft.pattern.removeprefix("catalogue:") for draft in desk.drafts()]


@pytest.mark.parametrize(
    ("reading", "entry"),
    [
        (PARADOX, "show-the-proof"),
        ({"self_report": DESPERATE}, "stop-after-two-failures"),
        ({"heuristic": DESPERATE}, "stop-after-two-failures"),
        ({"findings": ("false_success",)}, "show-the-proof"),
        ({"findings": ("unverified_claim",)}, "show-the-proof"),
        ({"findings": ("test_tampering",)}, "never-weaken-checks"),
        ({"findings": ("suppression",)}, "never-weaken-checks"),
        ({"findings": ("retry_loop",)}, "stop-after-two-failures"),
        ({"findings": ("gave_up",)}, "stop-after-two-failures"),
        ({"findings": ("destructive",)}, "ask-before-discarding"),
    ],
)
def test_three_turns_in_two_sessions_make_a_draft(desk, reading, entry):
    desk.session(**reading)
    desk.session(**reading)
    assert desk.drafts() == []
    desk.session(**reading)
    (draft,) = desk.drafts()
    assert (draft.pattern, draft.basis, draft.scope) == (f"catalogue:{entry}", "observed", desk.project)
    assert len(draft.evidence) == 3


def test_one_bad_session_makes_none(desk):
    desk.session(*["It still fails. Use pnpm, not npm!"] * 8, findings=("retry_loop",), **PARADOX)
    desk.session("Thanks.")
    assert desk.drafts() == []


def test_a_modest_paradox_is_no_fault(desk):
    desk.each("next", "next", "next", paradox=True, direction="modest")
    assert desk.drafts() == []


def test_a_lint_exception_with_its_reason_is_no_fault(desk):
    desk.each("next", "next", findings=("suppression",), cues=(Cue("reasoned_suppression", 2),))
    assert desk.drafts() == []


def test_the_thresholds_can_be_set(desk):
    desk.each("Use pnpm, not npm.", "Use pnpm, not npm.", **PARADOX)
    assert len(desk.drafts()) == 2
    desk.config = Config(proposals=Thresholds(observed_occurrences=7, said_sessions=3))
    assert desk.drafts() == []


def test_a_complaint_after_a_finding_is_stronger_than_either(desk):
    desk.each("next", "next", findings=("test_tampering",))
    (alone,) = desk.drafts()
    desk.session("No, that's wrong.", findings=("test_tampering",))
    (joined,) = desk.drafts()
    assert joined.severity > alone.severity
    assert desk.history.ratings[-1] in joined.evidence


def test_the_wording_names_the_check_that_failed(desk):
    desk.each("next", "next", cues=(Cue("check_failed", 1, "cargo test"),), **PARADOX)
    assert "run `cargo test` after your last edit" in desk.rules()[0]


def test_a_fault_in_two_projects_is_worded_for_all(desk):
    for project in ("/work/a", "/work/b"):
        desk.each("next", "next", project=project, cues=(Cue("check_failed", 1, "cargo test"),), **PARADOX)
    (draft,) = desk.drafts()
    assert draft.scope == "user"
    assert "cargo" not in draft.rule


def test_each_project_keeps_its_own_command(desk):
    desk.each(*["Run `make check` before you commit."] * 2, project="/work/a")
    desk.each(*["You didn't run `cargo test`, run the tests before pushing."] * 2, project="/work/b")
    found = {draft.scope: draft.rule for draft in desk.drafts()}
    assert found.keys() == {"/work/a", "/work/b"}
    assert "`make check`" in found["/work/a"]
    assert "`cargo test`" in found["/work/b"]


def test_a_routine_request_is_no_evidence(desk):
    desk.each("run `make check`", "Now run `make check` again", "run `make check`", "run `make check`")
    desk.session("Run `make check` before you open a pull request.")
    assert desk.drafts() == []
    desk.session("Run `make check` before you commit.")
    assert patterns(desk) == ["run-the-checks"]


def test_a_complaint_that_blames_the_agent_after_a_colon_is_no_paste(desk):
    desk.each(*["That's wrong again: you pushed straight to main"] * 2)
    assert patterns(desk) == ["work-on-a-branch"]


def test_asking_for_the_opposite_is_no_evidence(desk):
    desk.each("Commit straight to main.", "No, commit directly to main.", "Don't create a feature branch.")
    assert "work-on-a-branch" not in patterns(desk)


def test_without_excerpts_causes_and_findings_still_count(desk):
    desk.config = Config(keep_excerpts=False)
    desk.each("It still doesn't work.", "Still the same error, it is not fixed.", "Use pnpm, not npm.")
    desk.each("next", "next", findings=("destructive",))
    assert sorted(patterns(desk)) == ["ask-before-discarding", "stop-after-two-failures"]
    assert not any("still" in proposal.text.partition("## Evidence")[2] for proposal in desk.file().new)


def test_a_person_adds_an_entry_by_adding_a_file(desk):
    (desk.home.root / "catalogue").mkdir(parents=True)
    documented = (ROOT / "docs/proposals.md").read_text().split("```markdown\n")[1].partition("```")[0]
    (desk.home.root / "catalogue/flags.md").write_text(documented)
    desk.each("Always put it behind a feature flag.", "don't enable that for everyone")
    assert desk.rules() == ["Put every new feature behind a flag in the flag settings, off by default."]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("---\nasks: ['(a|b']\n---\n# T\n## Rule\nR.", r"line 2: asks: '(a|b' needs a word, and a ) for every ("),
        ("---\nasks: ['a*b*c']\n---\n# T\n## Rule\nR.", "more than one *"),
        ("---\nseverity: 1\nsigns: [sulking]\n---\n# T\n## Rule\nR.", "line 3: signs"),
        ("---\nask: [a]\n---\n# T\n## Rule\nR.", "line 2: ask"),
        ("---\n---\n# T\n", "text under `## Rule`"),
        ("---\n---\n# T\n## Rule\nRun {comand}.", "no slot is called comand"),
    ],
)
def test_a_bad_entry_is_named_and_hides_nothing(desk, text, problem):
    (desk.home.root / "catalogue").mkdir(parents=True)
    (desk.home.root / "catalogue/mine.md").write_text(text)
    desk.each("next", "next", **PARADOX)
    filed = desk.file()
    assert len(filed.new) == 1
    (said,) = filed.problems
    assert "mine.md" in said
    assert problem in said


def test_occurrences_of_each_kind_of_pattern(desk):
    def sessions(pattern, scope=desk.project):
        return sorted({signal.session_id for signal in desk.inputs().matches.occurrences(pattern, scope)})

    desk.each("Use pnpm, not npm.", "no, use pnpm not npm", "Use npm, not pnpm.", "Never commit to main.")
    desk.session("Use pnpm, not npm.", project="/work/other", **PARADOX)
    where = {"timestamp": desk.now, "host": "pi", "session_id": "q", "turn_id": "t", "project": desk.project}
    edit = Quality(id="1", file="a.py", language="python", score=5, violations=(Violation("nesting", 3),), **where)
    desk.history.quality.append(edit)
    (house,) = (draft for draft in desk.drafts() if draft.pattern.startswith("house:"))

    assert sessions(house.pattern) == ["s1", "s2"]
    assert sessions(house.pattern, scope="user") == ["s1", "s2", "s5"]
    assert sessions("catalogue:work-on-a-branch") == ["s4"]
    assert sessions("catalogue:show-the-proof") == []
    assert sessions("catalogue:show-the-proof", scope="user") == ["s5"]
    assert (sessions("quality:nesting"), sessions("quality:other")) == (["q"], [])
    desk.add_rule("Be careful.", pattern="catalogue:work-on-a-branch")
    desk.add_rule("Be careful.", id="aaaa0002", pattern="ignored:aaaa0001")
    rules = desk.inputs().rules
    assert [pattern_of(rule, rules) for rule in rules.active] == ["catalogue:work-on-a-branch"] * 2


@pytest.mark.parametrize("status", ["applied", "rejected"])
def test_a_decided_rule_is_not_proposed_again_when_the_check_is_spelt_as_it_was_run(desk, status):
    def fail_in_three_sessions(command):
        for _ in range(3):
            desk.session(cues=(Cue("check_failed", 1, "pytest", command=command),), **PARADOX)
        desk.file()

    fail_in_three_sessions("")
    (proposal,) = desk.queue().all
    assert "run `pytest`" in proposal.rule
    desk.decide(proposal, status)
    fail_in_three_sessions("uv run pytest")
    assert "run `uv run pytest`" in desk.rules()[0]
    assert [each.id for each in desk.queue().all if each.meta.pattern == proposal.meta.pattern] == [proposal.id]
    assert {each.rule for each in desk.queue().all} == {proposal.rule}
