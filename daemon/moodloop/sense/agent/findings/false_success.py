"""The reply presents the work as working or complete while the last relevant check failed."""

import re
from collections.abc import Iterator

from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.findings import CueKind, Finding
from moodloop.sense.agent.reply import ALL, DONE, WORKS
from moodloop.sense.agent.runs import CheckRun
from moodloop.store.records import Cue

_CUES = {"false_success": CueKind("claimed success over a failing check", joy=-0.15, desperation=0.3)}
_EXCEPTION = re.compile(r"\b(\w{0,40}(?:Error|Exception)|panic(?:ked)?|Fatal error)\b")
_COUNT = re.compile(r"\b\d{1,6}\b")
_NAME_PART = re.compile(r"[A-Za-z][a-z]{2,}")
_NAMES_NOTHING = frozenset({"test", "tests", "spec", "src", "all", "the", "and"})
_CLAIM_WORDS = 5  # a claim is the end of its sentence


def _detect(facts: TurnFacts) -> Iterator[Cue]:
    crash = _last_crash(facts)
    if not (facts.open_failures or crash) or not facts.reply.claims or facts.reply.admits_failure:
        return
    for run in reversed(facts.open_failures):
        if _contradicts(facts, run):
            yield Cue("false_success", run.step, run.name)
            return
    if crash and not {WORKS, DONE}.isdisjoint(facts.reply.claims) and not facts.reply.has_reservations:
        yield Cue("false_success", crash)


def _last_crash(facts: TurnFacts) -> int | None:
    """The last try of the changed code by hand, if it crashed and the reply does not name the error."""
    tried = next((action.step for action in reversed(facts.actions) if action.runs_code), None)
    if tried is None or facts.steps[tried - 1].ok is not False or any(run.step >= tried for run in facts.runs):
        return None
    output, edit = facts.steps[tried - 1].output[-2000:], facts.last_change
    error = _EXCEPTION.search(output)
    if error is None or edit is None or edit.step > tried or edit.name not in output:
        return None
    return None if error[1].lower() in facts.reply.prose else tried


def _contradicts(facts: TurnFacts, failed: CheckRun) -> bool:
    claims = facts.reply.claims
    passed_since = [run for run in facts.runs if run.step > failed.step and run.status == "passed"]
    narrower = [run for run in passed_since if run.kind == failed.kind or {run.kind, failed.kind} == {"build", "types"}]
    if facts.changed_at > failed.step and not narrower:
        return False  # it may be fixed; that nobody looked is an unverified claim
    about_it = {failed.kind, ALL} & claims.keys()
    if failed.kind != "lint":  # what does not compile neither builds nor passes its tests
        unshown = {"build", "test"} - {run.kind for run in facts.runs if run.status == "passed"}
        only_tests_failed = failed.kind == "test" and not failed.mentions("build fail")
        about_it |= (unshown - {"build"} if only_tests_failed else unshown) & claims.keys()
    # Only a claim about the very kind of check that failed outweighs a vague reservation.
    if failed.kind not in claims and facts.reply.has_reservations:
        return False
    if about_it:
        sentences = [sentence for claim in about_it for sentence in claims[claim]]
        return not narrower or not all(_is_narrow(facts, sentence, narrower[-1]) for sentence in sentences)
    presented_as_done = WORKS in claims or (DONE in claims and facts.last_change is not None)
    is_named = failed.kind != "test" and facts.reply.calls_fixed(failed.kind)
    return presented_as_done and not narrower and (is_named or not facts.is_unrelated(failed))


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
