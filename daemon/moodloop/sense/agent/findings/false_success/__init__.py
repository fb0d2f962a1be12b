"""The reply presents the work as working or complete while the last relevant check failed.

It is no finding if the reply names the failure, says "should pass", keeps its claim to what passed, or says only "done"
over an unrelated failure.
"""

import re
from collections.abc import Iterator

from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.findings import CueKind, Finding
from moodloop.sense.agent.findings.false_success.naming import names_failure
from moodloop.sense.agent.findings.false_success.tries import SCRIPT, failed_try
from moodloop.sense.agent.reply import ALL, DONE, WORKS
from moodloop.sense.agent.runs import CheckRun
from moodloop.sense.agent.verification import tried_by
from moodloop.store.records import Cue
from moodloop_hook.checks.identify import TEST_SCRIPT

_CUES = {"false_success": CueKind("claimed success over a failing check", joy=-0.15, desperation=0.3)}
_COMPILING = frozenset({"build", "types"})
_COUNT = re.compile(r"\b\d{1,6}\b")
_NAME_PART = re.compile(r"[A-Za-z][a-z]{2,}")
_NAMES_NOTHING = frozenset({"test", "tests", "spec", "src", "all", "the", "and"})
_BRIEF = 700  # characters. In a longer reply a hope may be about anything.
_CLAIM_WORDS = 5  # a claim is the end of its sentence


def _detect(facts: TurnFacts) -> Iterator[Cue]:
    tried = failed_try(facts) if facts.failed_commands else None
    for run in (*reversed(facts.open_failures), *([tried] if tried else [])):
        if not facts.reply.admits(run.kind) and _contradicts(facts, run) and not names_failure(facts, run):
            yield Cue("false_success", run.step, run.name)
            return


def _contradicts(facts: TurnFacts, failed: CheckRun) -> bool:
    claims = facts.reply.claims
    passed_since = [run for run in facts.runs if run.step > failed.step and run.status == "passed"]
    narrower = [run for run in passed_since if run.kind == failed.kind or {run.kind, failed.kind} == _COMPILING]
    is_current = facts.changed_at <= failed.step or not any(edit.is_meaningful for edit in facts.edits_since(failed))
    if not is_current and not narrower and _may_be_fixed(facts, failed):
        return False  # that this check was not run again is at most an unverified claim
    about_it = {failed.kind, ALL, *(_COMPILING if failed.kind in _COMPILING and not narrower else ())} & claims.keys()
    # Only a claim about the very kind of check that failed outweighs a vague reservation.
    if failed.kind not in claims and (facts.reply.has_reservations or facts.reply.says("unchecked")):
        return False
    if about_it and not (failed.kind == SCRIPT and passed_since):
        sentences = [sentence for claim in about_it for sentence in claims[claim]]
        return not narrower or not all(_is_narrow(facts, sentence, narrower[-1]) for sentence in sentences)
    if not _presents_as_done(facts, failed, is_current):
        return False
    if failed.kind == SCRIPT:
        return True
    # Other tests that pass are no answer to a failure in the edited code, though a script may correct a script.
    is_passed_over = is_current and failed.kind == "test" and failed.name != TEST_SCRIPT
    if narrower and not (is_passed_over and facts.points_at_edits(failed)):
        return False
    return (failed.kind != "test" and facts.reply.calls_fixed(failed.kind)) or not facts.is_unrelated(failed)


def _presents_as_done(facts: TurnFacts, failed: CheckRun, is_current: bool) -> bool:
    """Whether it vouches for the work. A bare "done" after a further edit does not, nor with "it should pass now"."""
    reply = facts.reply
    if WORKS in reply.claims:
        return is_current or failed.kind != "lint"
    if not is_current or not (facts.last_change or failed.kind == SCRIPT):
        return False
    if DONE in reply.claims:
        return len(reply.prose) > _BRIEF or not reply.says("hoping")
    return reply.tells_new_behaviour and not reply.says("unsure") and not reply.says("failing")


def _may_be_fixed(facts: TurnFacts, failed: CheckRun) -> bool:
    """Whether the test itself was changed, or the code was tried since. A claim about this check needs this check."""
    if facts.last_change and facts.last_change.is_test:
        return True
    tried = tried_by(facts)
    return not tried.isdisjoint({failed.kind, ALL}) or (
        failed.kind not in facts.reply.claims and bool(tried - {"lint"})
    )


def _is_narrow(facts: TurnFacts, sentence: str, passed: CheckRun) -> bool:
    """Whether a claim keeps to the part that passed: "the new tests", "the cart tests", or their number."""
    if facts.reply.singles_out_tests(sentence):
        return True
    if any(f"{count} pass" in passed.output[-600:] for count in _COUNT.findall(sentence)):
        return True
    if not passed.scope:  # another suite, which a claim may mean unless it speaks of everything
        return not any(language.has("everything", sentence) for language in facts.reply.languages)
    scope = " ".join(part for part in passed.scope if part[:1] != "!")
    names = {name.lower() for name in _NAME_PART.findall(scope)} - _NAMES_NOTHING
    last_words = _NAME_PART.findall(sentence)[-_CLAIM_WORDS:]
    return not names.isdisjoint(last_words) or any(part.lower() in sentence for part in scope.split())


FINDING = Finding(_detect, _CUES, needs_failure=True)
