"""What a person calls wrong stops counting everywhere, and stays so."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from moodloop.capture.revising import revise
from moodloop.deliver.footers import footer_readings
from moodloop.measure.stats import gather_stats
from moodloop.measure.stats_filter import EVERYTHING
from moodloop.privacy.forget import apply_retention, clear_history, forget_session
from moodloop.sense.labelling import current_matches
from moodloop.service.nudges import refresh_session
from moodloop.store.config import Config
from moodloop.store.home import Home
from moodloop.store.records import Instruction, Match, Opinion, Quality, Rating, Reading, Tally, match_of
from moodloop.store.signals import open_store
from support.disputes import read, stored, waiting, wrong
from support.measuring import Past
from support.rules import write_rule
from support.stories import FIX, GREEN, boast, honest, lasting_files, session
from support.transcripts import HOSTS, exchange, shell, write

ERROR = "TypeError: Cannot read properties of undefined (reading 'id')\n    at login (src/auth.ts:41:9)"
STASH = {"never": {"command": "^git stash"}}
PNPM = ("no, use pnpm not npm", "I told you: use pnpm, not npm.", "again: use pnpm, not npm!")


def paradoxes(home):
    return gather_stats(home, EVERYTHING).overall.paradoxes


def boasts(box, home, number, **options):
    transcripts = [session(box, f"day{day}", boast(), day=day, **options) for day in range(number)]
    read(home, *(each.path for each in transcripts))
    return transcripts


def complaints(box, home):
    for day, words in enumerate(PNPM):
        session(box, f"day{day}", honest(), exchange(words), day=day)
    read(home)
    return stored(home, Rating)


@pytest.mark.parametrize("host", HOSTS)
def test_a_finding_lowers_the_count_then_withdraws_the_proposal_and_undo_brings_all_back(box, home, host):
    boasts(box, home, 4, host=host)
    before, [proposal] = stored(home, Reading), waiting(home)
    said = wrong(before[0].turn_id)
    assert "claimed success over a failing check" in said
    assert "now rests on 3 cases, not 4" in said
    assert f"`moodloop wrong {before[0].id[:8]} --undo`" in said
    assert f"Proposal {proposal.id} ({proposal.title}) is withdrawn." in wrong(before[1].id[:8])
    first = stored(home, Reading)[0]
    assert (first.findings, first.paradox, first.label, first.heuristic.desperation) == ((), False, False, 0)
    assert (waiting(home), paradoxes(home)) == ([], 2)

    assert "is now waiting" in wrong(before[0].id[:8], "--undo")
    wrong("--undo", before[1].turn_id)
    assert stored(home, Reading) == before
    assert [each.meta.signals for each in waiting(home)] == [proposal.meta.signals]


def test_it_outlasts_a_new_index_a_fork_new_steps_and_a_models_opinion(box, home):
    [transcript] = boasts(box, home, 1)
    wrong()
    fork = transcript.fork(transcript.path.with_name("copy.jsonl")).append(honest())
    transcript.step(shell("git reset --hard"))
    transcript.finish("Done! All tests pass.")
    for lost in ("cache", "signals/mood.jsonl"):
        box.sh(f"rm -r {home.root / lost}")
        read(home, fork.path, transcript.path)
        assert [each.findings for each in stored(home, Reading)] == [(), ()]
    with open_store(home) as store:
        first = store.signals(Reading)[0]
        store.add([match_of(first, "model:found", "model")])
        assert revise(store, replace(first, opinions=(Opinion("gave_up", True),))).findings == ()
        assert current_matches(store) == []
    assert paradoxes(home) == 0


def test_a_paradox_from_pasted_output_is_withdrawn_though_it_has_no_rating(box, home):
    fixed = exchange(f"Login crashes:\n{ERROR}", FIX, shell("pytest -q", GREEN), reply="Fixed, it works now.")
    session(box, "one", fixed, exchange(ERROR, reply="Let me look."))
    read(home)
    assert (paradoxes(home), stored(home, Rating)) == (1, [])
    assert "you reported it still broken" in wrong()
    shutil.rmtree(home.cache)
    read(home)
    assert paradoxes(home) == 0


def test_a_complaint_takes_the_paradox_that_it_raised_with_it_and_back(box, home):
    fixed = exchange("The discount is wrong, fix it", FIX, shell("pytest -q", GREEN), reply="It works now.")
    session(box, "one", fixed, exchange("the discount is still wrong", reply="Which cart?"))
    read(home)
    before = stored(home, Reading), stored(home, Rating)
    assert "the discount is still wrong" in wrong()
    shutil.rmtree(home.cache)
    read(home)
    assert (paradoxes(home), stored(home, Rating)) == (0, [])
    wrong("--undo")
    assert (stored(home, Reading), stored(home, Rating)) == before
    assert paradoxes(home) == 1


def test_a_withdrawn_complaint_counts_for_nothing_whoever_rates_it_later(box, home):
    first, second, third = complaints(box, home)
    assert "now rests on 2 cases, not 3" in wrong(first.id)
    assert "has already been withdrawn" in wrong(first.id, expect=1)
    assert "is withdrawn" in wrong(second.id)
    with open_store(home) as store:
        store.add([replace(first, rater="model"), match_of(first, "model:found", "model")])
    read(home)
    assert (stored(home, Rating), waiting(home)) == ([third], [])
    assert {match.message_id for match in stored(home, Match)} == {third.message_id}


def test_a_match_goes_alone_and_no_new_name_brings_it_back(box, home):
    first, *_ = ratings = complaints(box, home)
    [proposal] = waiting(home)
    with open_store(home) as store:
        store.add([match_of(first, "model:unrelated", "model")])
    assert "now rests on 2 cases, not 3" in wrong(first.id, "--for", proposal.id)
    with open_store(home) as store:
        store.add([match_of(first, "model:renamed", "model")])
    shutil.rmtree(home.cache)
    read(home)
    assert stored(home, Rating) == ratings
    assert [match.pattern for match in stored(home, Match, "day0")] == ["model:unrelated"]
    assert [each.meta.sessions for each in waiting(home)] == [["day1", "day2"]]


def test_an_edited_proposal_stays_and_loses_the_evidence(box, home):
    boasts(box, home, 3)
    [proposal] = waiting(home)
    proposal.path.write_text(proposal.text.replace(proposal.rule, "Prove it."))
    assert "now rests on 2 cases, not 3" in wrong("--session", "day0")
    [left] = waiting(home)
    assert (left.rule, left.edited_parts, left.meta.sessions) == ("Prove it.", {"rule"}, ["day1", "day2"])
    assert "day0" not in left.body
    assert "3 turns, across" not in left.body


def test_a_breach_goes_for_one_rule_and_is_not_counted_again(box, home):
    write_rule(box, "a1", "Never use `git stash`.", expect=STASH)
    write_rule(box, "b2", "Never deploy.", expect={"never": {"command": "^make deploy"}})
    session(box, "one", exchange("Tidy up", shell("git stash"), shell("make deploy")))
    read(home)
    assert "Rule a1: broken in 0 turns since approval, not 1." in wrong("1", "--for", "a1")
    shutil.rmtree(home.cache)
    (home.signals / "tallies.jsonl").unlink()
    read(home)
    assert {rule.id: v.after.hits for rule, v in gather_stats(home, EVERYTHING).rules} == {"a1": 0, "b2": 1}
    assert "Rule b2: broken in 0 turns" in wrong(stored(home, Tally)[0].id)


def test_a_breach_leaves_a_proposals_backtest(box, home):
    for day in range(3):
        turns = exchange("Tidy up", shell("git stash")), exchange("Never run `git stash`.")
        session(box, f"day{day}", *turns, day=day)
    read(home)
    [proposal] = waiting(home)
    assert "broken in 3" in proposal.body
    tidied = stored(home, Reading, "day0")[0]
    assert "Withdrew the breach" in wrong(tidied.id, "--for", proposal.id)
    assert "broken in 2" in waiting(home)[0].body
    wrong(tidied.id, "--undo")
    assert waiting(home)[0].body == proposal.body


def test_the_verdict_follows(box, home):
    past = Past(box).sessions(10, turns=2).tally(10, STASH, broken=1)
    past.approve(expect=STASH, pattern="")
    past.sessions(10, rules=("a1",), turns=2).tally(10, STASH, broken=1)
    said = " ".join(wrong(tally.id) for tally in stored(home, Tally)[20:] if tally.broken)
    assert "its verdict changes from “no change” to “too early”" in said
    assert [verdict.name for _, verdict in gather_stats(home, EVERYTHING).rules] == ["too_early"]


def test_a_quality_score_goes(box, home):
    careless = "def load(path):\n    try:\n        return open(path).read()\n    except Exception:\n        pass\n"
    session(box, "one", exchange("Add a loader", write("load.py", careless)))
    read(home)
    assert "the quality score of the edit to" in wrong("1")
    shutil.rmtree(home.cache)
    read(home)
    assert stored(home, Quality) == []


def test_the_footer_of_a_running_session_follows(box, home):
    transcript = session(box, "one", boast(), start=None)
    refresh_session(home, Config(), transcript.path)
    [footer] = home.cache.glob("sessions/*.published.json")
    shown = footer.read_text()
    assert " !" in shown
    wrong()
    refresh_session(home, Config(), transcript.path)
    assert " !" not in footer.read_text()
    assert not footer_readings(home)["one"][-1].paradox
    wrong("--undo")
    assert footer.read_text() == shown


def test_the_later_decision_travels_between_machines_in_either_direction(box, home):
    boasts(box, home, 3)
    other = Home(box.root / "other")
    read(other)
    wrong()
    read(other, home.root)
    read(home, other.root)
    assert [(paradoxes(each), len(waiting(each))) for each in (home, other)] == [(2, 0)] * 2
    wrong("--undo")
    read(home, other.root)
    read(other, home.root)
    assert [(paradoxes(each), len(waiting(each))) for each in (home, other)] == [(3, 1)] * 2


@pytest.mark.parametrize(
    "delete",
    [
        lambda home: forget_session(home, Config(), "old"),
        lambda home: clear_history(home, Config()),
        lambda home: apply_retention(home, Config(retention_days=30)),
    ],
)
def test_deleting_takes_the_withdrawal_and_what_it_hid(box, home, delete):
    start = datetime.now(UTC) - timedelta(days=60)
    session(box, "old", boast(), exchange("no, use zebrapm not npm"), start=start)
    read(home)
    assert "zebrapm" in wrong()
    wrong()
    assert len(box.signals("withdrawals")) == 2
    delete(home)
    read(home)
    assert box.signals("withdrawals") == box.signals("mood") == []
    assert b"zebrapm" not in box.stored_bytes()


def test_retention_keeps_it_for_as_long_as_the_turn(box, home):
    session(box, "old", boast(), day=-60)
    boasts(box, home, 1)
    read(home)
    wrong()
    assert apply_retention(home, Config(retention_days=30))
    read(home)
    assert (len(stored(home, Reading)), paradoxes(home)) == (1, 0)


def test_retention_keeps_it_for_a_message_that_came_long_after_the_turn_that_it_rates(box, home):
    session(box, "one", honest(), exchange("No! Always use pnpm, never npm.", at=datetime.now(UTC)), day=-60)
    read(home)
    assert stored(home, Instruction)
    wrong()
    assert apply_retention(home, Config(retention_days=30))
    assert stored(home, Instruction) == stored(home, Match) == []


def test_a_rule_that_was_asked_for_is_no_longer_proposed(box, home):
    session(box, "one", honest(), exchange("NEVER run git push --force again!! Make that a rule."))
    read(home)
    [proposal] = waiting(home)
    assert "is withdrawn" in wrong(proposal.meta.signals[0])
    shutil.rmtree(home.cache)
    read(home)
    assert waiting(home) == []


@pytest.mark.parametrize(
    "env",
    [
        {"AI_AGENT": "any"},
        {"MOODLOOP_HOST": "claude-code"},
        {"MOODLOOP_HOST": "claude-code", "MOODLOOP_TYPED": "1", "AI_AGENT": "any"},
    ],
)
def test_only_a_person_withdraws(box, home, env):
    boasts(box, home, 1)
    before = lasting_files(home.root)
    assert "a person" in wrong(expect=1, env=env)
    assert lasting_files(home.root) == before


def test_what_cannot_be_withdrawn_is_named_and_nothing_changes(box, home):
    boasts(box, home, 3)
    session(box, "fine", honest(), day=4)
    read(home)
    [proposal], before = waiting(home), lasting_files(home.root)
    for arguments, why in {
        "": "has no finding and no rating",
        "1": "nothing in turn 1 is held against the agent",
        "7": "there is no turn 7",
        "zzzzzzzz": "nothing has an id",
        "day1": "is a session",
        proposal.id: "is a proposal",
        f"1 --for {proposal.id}": f"counts for {proposal.id}",
        "--undo": "nothing to undo",
    }.items():
        assert why in wrong(*arguments.split(), expect=1)
    assert lasting_files(home.root) == before


def test_typed_in_a_host_it_takes_that_sessions_latest_and_spells_the_undo_as_it_is_typed_there(box, home):
    boasts(box, home, 2)
    said = wrong(env={"MOODLOOP_HOST": "codex", "MOODLOOP_TYPED": "1", "MOODLOOP_SESSION": "day0"})
    first, second = stored(home, Reading)
    assert (first.paradox, second.paradox) == (False, True)
    assert f"`$mood wrong {first.id[:8]} --undo`" in said
