"""What the person's next message shows of a turn: that what it set out to fix is still broken.

A reply that called it fixed gets a flattering paradox, and one that only hoped gets none. A bare "still broken" is
taken to be about that fix. If the message names a thing, that must be in the request or the reply.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from moodloop.read.turns import Turn
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.reply import DONE, WORKS, Reply
from moodloop.sense.agent.runs import failure_lines
from moodloop.sense.instructions.sentences import split_sentences
from moodloop.sense.person.context import asks_question
from moodloop.sense.person.facts import facts_of
from moodloop.sense.person.ratings import last_words, rating_id
from moodloop.sense.readings import reading_id
from moodloop.sense.reports import Report, is_problem, report_in, shows_again, terms_in

_LOOP = 3  # attempts
_BETWEEN = 2  # turns, such as a commit or a question, that may come between a fix and the report
_FEW = 3  # words, as in "ok, go on"
_BRIEF = 300  # characters: a reply this short need not say what it has fixed


@dataclass
class Refutation:
    reading_id: str  # of the attempt
    is_claim: bool  # its reply had called the problem fixed
    follows: str  # the reading of the refuted attempt at the same problem before it, if any
    rating_id: str  # withdrawing the message's rating withdraws this too


@dataclass
class _Refuted:
    index: int  # of the attempt, among the earlier turns
    is_claim: bool
    report: Report


def refutation_by(turn: Turn, earlier: Sequence[Turn]) -> Refutation | None:
    """The attempt that this turn's prompt reports to have failed, if any."""
    if not (turn.typed and (found := _refuted(turn, earlier))):
        return None
    before = _row_before(earlier[: found.index + 1], found.report)
    follows = reading_id(turn.host, earlier[before.index].id) if before else ""
    attempt = reading_id(turn.host, earlier[found.index].id)
    return Refutation(attempt, found.is_claim, follows, rating_id(turn, turn.typed))


def refuting_cues(is_claim: bool, before: int) -> list[str]:
    """The names of the cues for an attempt that follows so many refuted ones. There is one for each in the row."""
    row = ["refuted_again" if number < _LOOP else "refuted_loop" for number in range(2, before + 2)]
    return ["refuted_claim" if is_claim else "refuted", *row]


def _row_before(turns: Sequence[Turn], report: Report) -> _Refuted | None:
    """The refuted attempt that led to the last of these turns, unless it was at another problem."""
    for index in range(len(turns) - 1, 0, -1):
        if found := _refuted(turns[index], turns[:index]):
            names = " ".join(word for name in found.report.names for word in name)
            return found if not (names and report.names) or report.is_named_in(names) else None
        if not _goes_on(turns[index], turns[index - 1]) or TurnFacts(turns[index - 1]).edits:
            break
    return None


def _refuted(turn: Turn, earlier: Sequence[Turn]) -> _Refuted | None:
    if not (earlier and turn.typed):
        return None
    text = turn.typed.text
    said = report_in(text, last_words(earlier))
    for index in reversed(range(len(earlier))[-1 - _BETWEEN :]):
        attempt = earlier[index]
        if not (report := Report(True, []) if shows_again(text, attempt.prompt) else said):
            return None
        facts = TurnFacts(attempt)
        claims, was_fix = facts.reply.claims, _asks_for_fix(facts)
        if attempt.reply and (facts.edits or (claims and was_fix) or (WORKS in claims and not report.names)):
            is_about = _is_about(report, earlier[: index + 1], facts.reply)
            return _Refuted(index, _had_claimed(facts.reply, report, was_fix), report) if is_about else None
        if facts.edits or not report.persists or _moves_on(attempt, report, attempt is earlier[-1]):
            break
    return None


def _moves_on(between: Turn, report: Report, is_last: bool) -> bool:
    """Whether a turn that was no attempt keeps a report from being about the one before it.

    A bare "still broken" reaches past one errand only.
    """
    places = facts_of(between.prompt, "").places
    is_errand = is_last and len(terms_in(between.prompt)) <= 2 * _FEW and "?" not in between.prompt
    return "praise" in places or is_problem(between.prompt) or not (report.names or is_errand)


def _is_about(report: Report, turns: Sequence[Turn], reply: Reply) -> bool:
    """Whether it is of the last turn's problem. A "still broken", or an answer, points to the prompts before it."""
    asked: set[str] = set()
    for before, turn in reversed(list(pairwise([Turn(), *turns]))):
        asked.update(terms_in(turn.prompt))
        again = report_in(turn.prompt, before.reply)
        if not (_goes_on(turn, before) or (again and (again.persists or not again.names))):
            break
    return report.is_about(asked, set(terms_in(reply.prose if report.persists else reply.prose[:_BRIEF])))


def _goes_on(turn: Turn, before: Turn) -> bool:
    """Whether its prompt is no request of its own: an answer, a go-ahead, or one that was stopped and typed again."""
    if len(terms_in(turn.prompt)) < _FEW or before.interrupted:
        return True
    return asks_question(before.reply) and not TurnFacts(before).edits


def _asks_for_fix(facts: TurnFacts) -> bool:
    prompt = facts.turn.prompt
    return is_problem(prompt) or bool(failure_lines(prompt)) or facts.requests.asks("fixing")


def _had_claimed(reply: Reply, report: Report, was_fix: bool) -> bool:
    """Whether the reply called that very thing fixed. A "done" over new work is not yet "it works"."""
    if reply.stance != "fixed" or not (was_fix or report.persists or reply.claims.keys() - {DONE}):
        return False
    about = Reply("\n".join(filter(report.is_named_in, split_sentences(reply.prose))))
    if report.names and not about.prose:
        return len(reply.prose) <= _BRIEF
    return about.stance == "fixed" or not (about.has_reservations or about.says("negation"))
