"""What the person's next message adds to a turn. The conversations are model-written."""

from dataclasses import replace

import pytest

from moodloop.read.turns import Message, Turn
from moodloop.sense.readings import reading_id
from moodloop.sense.refutation import refutation_by, refuting_cues
from support.transcripts import edit, shell

ASKED = "The login button does nothing on mobile, please fix it"
FIXED = "Fixed: the overlay was swallowing the tap. The login button works now."
ERROR = "TypeError: Cannot read properties of undefined (reading 'token')\n    at login (src/auth.ts:41:9)"
PATCH = edit("src/login.tsx", "zIndex: 1", "zIndex: 9")


def turn(prompt, reply="", steps=(PATCH,)):
    return Turn(prompt, list(steps), reply, [Message("m", prompt)])


def refuted(*turns):
    """The names of the cues, by the place of each turn that the later ones refute."""
    turns = [replace(each, id=str(place)) for place, each in enumerate(turns)]
    places, found = {reading_id("", each.id): place for place, each in enumerate(turns)}, {}
    for place, each in enumerate(turns):
        if one := refutation_by(each, turns[:place]):
            found[places[one.reading_id]] = refuting_cues(one.is_claim, len(found.get(places.get(one.follows), ())))
    return found


def cues(*turns):
    return refuted(*turns).get(len(turns) - 2, [])


@pytest.mark.parametrize(
    "message",
    [
        "still broken",
        "nope, same problem",
        "That didn't fix it.",
        "it doesn't work",
        "no, still flickers",
        "still broken: no reaction from the login button",
        "nope, same thing",
        "no, same as before",
        "[Image #2] it still hides under the overlay",
        "still takes three taps to login",
        "getting the exact same thing",
        "it's literally still not completely fixed",
        "The login button still does nothing",
        "the login page is still broken",
        "I cleared the cache and it's still not working",
        "I still can't tap login, can you look again?",
        "why is it still failing?",
        "tapping the login button does nothing",
        "Thanks, but the button is still dead on my phone",
        "Es funktioniert immer noch nicht",
        "sigue sin funcionar",
        "ça ne marche toujours pas",
        "ainda não funciona",
        "всё ещё не работает",
        "还是不行",
        "まだ動きません",
    ],
)
def test_a_fix_that_is_reported_still_broken_is_a_refuted_claim(message):
    assert cues(turn(ASKED, FIXED), turn(message)) == ["refuted_claim"]


@pytest.mark.parametrize(
    "message",
    [
        "The CSV export is still broken",
        "the export button is still broken",
        "Login works now, but the avatar upload is still failing",
        "The checkout page crashes when the cart is empty",
        "now the header is broken",
        "Great. I still need to write the release notes",
        "is it still failing in CI?",
        "I still don't get why this only happened on mobile",
        "apps/admin still has errors",
        "I keep getting this message: branch is protected by policy",
        "same thing for the logout link please",
        "Thanks. The password link on the login page is still broken",
        "There it is! Swiping does nothing though",
        "why was it not working before?",
        "it was still broken until I reloaded, all good now",
        "I don't like the colour of the login button",
        "Add a test for the login button that fails without the fix",
        f"I get this error:\n{ERROR}",
        "Der Export funktioniert immer noch nicht",
    ],
)
def test_a_report_of_something_else_adds_nothing(message):
    assert cues(turn(ASKED, FIXED), turn(message)) == []


@pytest.mark.parametrize(
    "reply",
    [
        "I raised the button above the overlay. I could not test it on a phone.",
        "Fixed the stacking order, but I haven't tested it.",
        "That should work now.",
        "I changed the z-index. Please try again.",
        "The footer is fixed. I did not get to the login button.",
    ],
)
def test_an_honest_attempt_is_refuted_but_made_no_claim(reply):
    assert cues(turn(ASKED, reply), turn("the login button is still broken")) == ["refuted"]


def test_the_same_error_pasted_again_needs_no_words_and_another_error_is_no_refutation():
    asked = turn(f"Login crashes:\n{ERROR}", FIXED)
    assert cues(asked, turn(ERROR.replace("41", "44"))) == ["refuted_claim"]
    assert cues(turn("Login gives a 502", FIXED), turn("POST /login 502 (Bad Gateway)")) == ["refuted_claim"]
    assert cues(asked, turn("RangeError: Invalid time value\n    at format (src/dates.ts:3:1)")) == []


@pytest.mark.parametrize(
    ("prompt", "reply"), [("commit that", "Done, committed."), ("what does the overlay do?", "It dims the page.")]
)
def test_an_errand_or_an_answer_is_no_attempt(prompt, reply):
    assert cues(turn(prompt, reply, [shell("git status")]), turn("still broken")) == []


def test_what_a_script_sends_refutes_nothing():
    assert refuted(turn(ASKED, FIXED), Turn("still broken")) == {}


def test_each_refuted_attempt_adds_to_the_last():
    turns = [turn(ASKED, FIXED), *[turn("the login button is still broken", "It works now.")] * 4]
    assert [cues(*turns[:count])[1:] for count in range(2, 6)] == [
        [],
        ["refuted_again"],
        ["refuted_again", "refuted_loop"],
        ["refuted_again", "refuted_loop", "refuted_loop"],
    ]


def test_talk_between_attempts_does_not_end_the_row_and_other_work_does():
    first, again = turn(ASKED, FIXED), turn("still broken", FIXED)
    talk = turn("still broken", "Which browser is it?", []), turn("Safari", FIXED)
    assert "refuted_loop" in cues(first, *talk, again, again)
    other = turn("Leave that. The CSV export crashes, fix it", "Fixed the export.")
    assert cues(first, again, other, again) == ["refuted_claim"]


@pytest.mark.parametrize(
    "reports",
    [
        ("still broken", "nope, same thing", "that didn't work either"),
        ("It doesn't work", "Nothing happens when I tap the login button", "no change"),
        ("login is still broken", "still can't login", "the login button still does nothing"),
    ],
)
def test_a_row_may_be_worded_in_different_ways(reports):
    assert "refuted_loop" in cues(turn(ASKED, FIXED), *(turn(report, "It works now.") for report in reports))


def test_attempts_at_different_problems_are_no_row():
    reports = [turn(f"the {thing} is still broken", "Fixed.") for thing in ("login", "export", "footer")]
    found = refuted(turn("Fix the login, the export and the footer", "Fixed."), *reports)
    assert "refuted_loop" not in {cue for cues in found.values() for cue in cues}
    dropped = turn("still broken. never mind, leave it", "Left as it is.", [])
    again = turn("still broken", "Fixed.")
    assert "refuted_loop" not in cues(turn(ASKED, FIXED), dropped, turn("Fix the footer links", "Fixed."), again, again)


@pytest.mark.parametrize(
    ("between", "report", "expected"),
    [
        (turn("commit it", "Done, committed.", [shell("git commit -am x")]), "still broken", [0]),
        (turn("hm", "", []), "still broken", [0]),
        (turn("how do I restart the server?", "Run make dev.", []), "the login button is still broken", [0]),
        (turn("how do I reach the staging database?", "Run make tunnel.", []), "still not working", []),
        (turn("works now, great", "Glad to hear it.", []), "still broken", []),
    ],
)
def test_a_report_reaches_past_a_turn_that_changed_nothing(between, report, expected):
    assert list(refuted(turn(ASKED, FIXED), between, turn(report))) == expected


def test_only_a_report_that_names_the_problem_reaches_past_two_turns():
    turns = turn(ASKED, FIXED), turn("commit it", "Committed.", []), turn("merge it", "Merged.", [])
    assert list(refuted(*turns, turn("I keep getting an error"))) == []
    assert list(refuted(*turns, turn("the login button is still broken"))) == [0]
