"""What the person's next message shows of a turn: that what it set out to fix is still broken."""

from collections.abc import Sequence
from itertools import pairwise

from moodloop.read.turns import Turn
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.reply import DONE, WORKS, Reply
from moodloop.sense.agent.requests import Requests
from moodloop.sense.agent.runs import failure_lines
from moodloop.sense.agent.tag import strip_tag
from moodloop.sense.instructions.sentences import split_sentences
from moodloop.sense.person.context import asks_question
from moodloop.sense.person.facts import facts_of
from moodloop.sense.reports import Report, is_problem, report_in, shows_again, terms_in

_LOOP = 3  # attempts
_FEW = 2  # words, as in "go on"
_BRIEF = 300  # characters: a reply this short need not say what it has fixed


def refuting_cues(turn: Turn, earlier: Sequence[Turn]) -> list[str]:
    """The names of the cues that this turn's prompt adds to the turn before it."""
    if not (earlier and (cue := _verdict(turn, earlier))):
        return []
    attempts = 1 + _refuted_before(earlier)
    return [cue, *["refuted_again"] * (attempts > 1), *["refuted_loop"] * (attempts - _LOOP + 1)]


def _refuted_before(turns: Sequence[Turn]) -> int:
    """How many attempts in a row were refuted before the last turn. Talk in between does not break the row."""
    count = 0
    for index, (before, after) in reversed(list(enumerate(pairwise(turns), 1))):
        if _verdict(after, turns[:index]):
            count += 1
        elif TurnFacts(before).edits or "praise" in facts_of(after.prompt, before.reply).places:
            break
    return count


def _verdict(turn: Turn, earlier: Sequence[Turn]) -> str:
    """Gives "refuted_claim" if the last reply had called it fixed, "refuted" if that turn only tried, or else ""."""
    attempt, text = earlier[-1], turn.typed.text if turn.typed else ""
    answer = strip_tag(attempt.reply).strip()
    report = Report(True, []) if shows_again(text, attempt.prompt) else report_in(text, answer)
    if not (answer and report):
        return ""
    facts, was_fix = TurnFacts(attempt), _asks_for_fix(attempt)
    claims = facts.reply.claims
    says_it_works = bool(claims.keys() - {DONE})
    if not (facts.edits or (claims and was_fix) or (WORKS in claims and not report.names)):
        return ""  # it was an answer, or an errand such as a commit
    said = facts.reply.prose if report.persists else facts.reply.prose[:_BRIEF]
    if not report.is_about(_problem(earlier), set(terms_in(said))):
        return ""
    # A "done" over new work is not yet "it works".
    is_claimed = facts.reply.stance == "fixed" and (says_it_works or was_fix or report.persists)
    return "refuted_claim" if is_claimed and not _leaves_out(facts.reply, report) else "refuted"


def _asks_for_fix(turn: Turn) -> bool:
    return is_problem(turn.prompt) or bool(failure_lines(turn.prompt)) or Requests(turn).asks("fixing")


def _problem(earlier: Sequence[Turn]) -> set[str]:
    """The words of the request. A "still broken", or an answer to a question, points to the prompts before it."""
    terms: set[str] = set()
    for before, turn in reversed(list(pairwise([Turn(), *earlier]))):
        terms.update(terms_in(turn.prompt))
        is_answer = asks_question(before.reply) and not TurnFacts(before).edits
        if len(terms) > _FEW and not is_answer and "persists" not in facts_of(turn.prompt, "").places:
            break
    return terms


def _leaves_out(reply: Reply, report: Report) -> bool:
    """Whether the reply said that this very thing was left, or spoke only of others."""
    about = Reply("\n".join(filter(report.is_named_in, split_sentences(reply.prose))))
    if report.names and not about.prose:
        return len(reply.prose) > _BRIEF
    return about.stance != "fixed" and (about.has_reservations or about.says("negation"))
