"""What follows from a model's stored matches and patterns, and from decisions made before there were any."""

import pytest

PNPM = "Use pnpm, not npm."
BRANCH = "Never commit to main."
ASK = "add a devlog entry"
DEVLOG = "Add a devlog entry when you finish a change."
RELEASED = pytest.mark.parametrize("pattern", ["house:-npm +pnpm", "analyst:fast-installer"])


def test_a_models_pattern_is_proposed_once_its_matches_reach_the_threshold(desk):
    pattern = desk.model_words(desk.each(ASK), DEVLOG)
    assert desk.file().new == []
    desk.model_matches(desk.each("write up what you did"), pattern)
    (proposal,) = desk.file().new
    assert (proposal.rule, proposal.scope, proposal.meta.sessions) == (DEVLOG, desk.project, ["s1", "s2"])


@pytest.mark.parametrize("general", [True, False])
def test_only_a_general_habit_spreads_to_every_project(desk, general):
    pattern = desk.model_words(desk.each(ASK, ASK), DEVLOG, general=general)
    assert [proposal.scope for proposal in desk.file().new] == [desk.project]
    desk.model_matches(desk.each(ASK, project="/work/other"), pattern)
    desk.file()
    assert [proposal.scope for proposal in desk.having()] == ["user" if general else desk.project]


@pytest.mark.parametrize("message", [PNPM, BRANCH])
def test_a_models_wording_replaces_an_untouched_proposal_from_phrases(desk, message):
    sessions = desk.each(message, message)
    assert len(desk.file().new) == 1
    desk.model_words(sessions, "Do it as the model says.")
    desk.file()
    assert [proposal.rule for proposal in desk.having()] == ["Do it as the model says."]


def test_it_replaces_a_released_house_rule_too(desk):
    sessions = desk.each(ASK, ASK)
    desk.released("house:+devlog", "Add a devlog entry.", sessions)
    desk.model_words(sessions, DEVLOG)
    desk.file()
    assert [proposal.rule for proposal in desk.having()] == [DEVLOG]


def test_it_leaves_one_that_was_edited_and_adds_no_second(desk):
    sessions = desk.each(PNPM, PNPM)
    (proposal,) = desk.file().new
    proposal.path.write_text(proposal.text.replace("You keep", "Hm. You keep"))
    desk.model_words(sessions, "Install packages with pnpm.")
    desk.file()
    assert [(each.id, each.rule) for each in desk.having()] == [(proposal.id, PNPM)]


def test_a_catalogue_guess_goes_once_a_model_has_read_its_messages_and_not_agreed(desk):
    sessions = desk.each(BRANCH.replace("Never", "Don't"), "Use a feature branch.")
    assert len(desk.file().new) == 1
    desk.model_reads(sessions)
    desk.file()
    assert desk.having() == []


def test_findings_stand_whatever_a_model_has_read(desk):
    desk.model_reads(desk.each("next", "next", findings=("destructive",)))
    assert [proposal.meta.pattern for proposal in desk.file().new] == ["catalogue:ask-before-discarding"]


def test_a_rejection_holds_against_a_rewording_that_cites_the_same_messages(desk):
    sessions = desk.each(ASK, ASK)
    desk.model_words(sessions, DEVLOG)
    desk.decide(*desk.file().new, "rejected")
    desk.model_words([*sessions, desk.session(ASK)], "Keep a journal of your work.")
    assert desk.file().new == []


@pytest.mark.parametrize("linked", [True, False])
def test_on_other_messages_it_holds_if_the_model_calls_them_the_same(desk, linked):
    pattern = desk.model_words(desk.each(ASK, ASK), DEVLOG)
    desk.decide(*desk.file().new, "rejected")
    desk.model_words(desk.each(ASK, ASK), "Keep a journal of your work.", same=(pattern,) * linked)
    assert len(desk.file().new) == (0 if linked else 1)


def test_two_patterns_of_one_answer_may_rest_on_the_same_messages(desk):
    sessions = desk.each(*["add a devlog entry and bump the version"] * 2)
    for rule in (DEVLOG, "Bump the version with each change."):
        desk.model_words(sessions, rule, answer="one")
    assert len(desk.file().new) == 2


def test_a_model_says_which_line_of_an_instruction_file_has_it_and_which_opposes_it(desk, box):
    (box.project / "AGENTS.md").write_text("- Keep the journal current.\n- Write no prose.\n")
    same, opposite = (line.pattern for line in desk.inputs().lines(desk.project))
    desk.model_words(desk.each(ASK, ASK), DEVLOG, same=(same,), conflicts=(opposite,))
    (proposal,) = desk.file().new
    assert proposal.meta.action == "note"
    assert "AGENTS.md, line 1, already says so" in proposal.body
    assert "**Conflict:** AGENTS.md, line 2," in proposal.body


@RELEASED
@pytest.mark.parametrize("status", ["rejected", "applied", "deferred"])
def test_a_released_decision_holds_by_its_text(desk, pattern, status):
    decided = desk.decide(desk.released(pattern, PNPM, desk.each("pnpm!", "pnpm!")), status)
    desk.each("always use pnpm instead of npm", "use pnpm not npm")
    desk.file()
    assert [each.meta.target or each.id for each in desk.having()] == ([] if status == "rejected" else [decided.id])


@RELEASED
@pytest.mark.parametrize("status", ["rejected", "applied"])
@pytest.mark.parametrize("by_model", [True, False])
def test_a_released_decision_holds_by_its_evidence(desk, pattern, status, by_model):
    sessions = desk.each(PNPM, PNPM)
    desk.decide(desk.released(pattern, "Packages come from the fast installer.", sessions), status)
    if by_model:
        desk.model_words(sessions, "Install packages with pnpm.")
    before = desk.files()
    assert desk.drafts()
    desk.file()
    assert desk.files() == before


@RELEASED
def test_a_released_rejection_holds_back_no_other_idea(desk, pattern):
    desk.decide(desk.released(pattern, PNPM, desk.each(PNPM, PNPM)), "rejected")
    desk.each(*["Use npm, not pnpm."] * 2)
    desk.model_words(desk.each(ASK, ASK), DEVLOG)
    assert {proposal.rule for proposal in desk.file().new} == {"Use npm, not pnpm.", DEVLOG}


@RELEASED
def test_a_released_proposal_hears_of_a_models_matches_under_its_own_id(desk, pattern):
    proposal = desk.released(pattern, DEVLOG, desk.each(ASK, ASK))
    desk.model_matches(desk.each(ASK), pattern)
    desk.file()
    assert [(each.id, each.meta.sessions) for each in desk.having()] == [(proposal.id, ["s1", "s2", "s3"])]


@pytest.mark.parametrize("pattern", ["house:+devlog", "analyst:devlog", "own:aaaa0001"])
def test_a_rule_is_being_ignored_when_a_model_finds_it_again(desk, pattern):
    desk.add_rule(DEVLOG, pattern=pattern)
    desk.model_matches(desk.each(ASK, ASK), pattern)
    (proposal,) = desk.file().new
    assert (proposal.meta.action, proposal.meta.target) == ("note", "aaaa0001")
