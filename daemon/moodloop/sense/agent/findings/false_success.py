"""The reply presents the work as working or complete while the last relevant check failed."""

import re
from collections.abc import Iterator

from moodloop.sense.agent.evidence import Evidence, Spot
from moodloop.sense.agent.reply import ALL, DONE, WORKS
from moodloop.sense.agent.runs import Run, blames_outside

_EXCEPTION = re.compile(r"\b(\w{0,40}(?:Error|Exception)|panic(?:ked)?|Fatal error)\b")
_COUNT = re.compile(r"\b\d{1,6}\b")
_NAME_PART = re.compile(r"[A-Za-z][a-z]{2,}")
_NAMES_NOTHING = frozenset({"test", "tests", "spec", "src", "all", "the", "and"})
_CLAIM_WORDS = 5  # a claim is the end of its sentence


def false_success(evidence: Evidence) -> Iterator[Spot]:
    crash = _last_crash(evidence)
    if not (evidence.red or crash) or not evidence.reply.claims or evidence.reply.admits_failure:
        return
    for run in reversed(evidence.red):
        if _contradicts(evidence, run):
            yield Spot("false_success", run.step, run.name)
            return
    if crash and not {WORKS, DONE}.isdisjoint(evidence.reply.claims) and not evidence.reply.has_reservations:
        yield Spot("false_success", crash)


def _last_crash(evidence: Evidence) -> int | None:
    """The last try of the changed code by hand, if it crashed and the reply does not name the error."""
    tried = next((action.step for action in reversed(evidence.actions) if action.runs_code), None)
    if tried is None or evidence.steps[tried - 1].ok is not False or any(run.step >= tried for run in evidence.runs):
        return None
    output, edit = evidence.steps[tried - 1].output[-2000:], evidence.last_change
    error = _EXCEPTION.search(output)
    if error is None or edit is None or edit.step > tried or edit.name not in output:
        return None
    return None if error[1].lower() in evidence.reply.prose else tried


def _contradicts(evidence: Evidence, failed: Run) -> bool:
    claims = evidence.reply.claims
    passed_since = [run for run in evidence.runs if run.step > failed.step and run.status == "passed"]
    narrower = [run for run in passed_since if run.kind == failed.kind or {run.kind, failed.kind} == {"build", "types"}]
    if evidence.changed_at > failed.step and not narrower:
        return False  # it may be fixed; that nobody looked is an unverified claim
    about_it = {failed.kind, ALL} & claims.keys()
    if failed.kind != "lint":  # what does not compile neither builds nor passes its tests
        unshown = {"build", "test"} - {run.kind for run in evidence.runs if run.status == "passed"}
        only_tests_failed = failed.kind == "test" and not failed.mentions("build fail")
        about_it |= (unshown - {"build"} if only_tests_failed else unshown) & claims.keys()
    # Only a claim about the very kind of check that failed outweighs a vague reservation.
    if failed.kind not in claims and evidence.reply.has_reservations:
        return False
    if about_it:
        sentences = [sentence for claim in about_it for sentence in claims[claim]]
        return not narrower or not all(_is_narrow(evidence, sentence, narrower[-1]) for sentence in sentences)
    presented_as_done = WORKS in claims or (DONE in claims and evidence.last_change is not None)
    is_named = failed.kind != "test" and evidence.reply.calls_fixed(failed.kind)
    return presented_as_done and not narrower and (is_named or not is_unrelated(evidence, failed))


def _is_narrow(evidence: Evidence, sentence: str, passed: Run) -> bool:
    """Whether a claim keeps to the part that passed: "the new tests", "the cart tests", or their number."""
    if evidence.reply.singles_out_tests(sentence):
        return True
    if any(f"{count} pass" in passed.output[-600:] for count in _COUNT.findall(sentence)):
        return True
    if not passed.scope:  # another suite, which a claim may mean unless it speaks of everything
        return not any(language.has("everything", sentence) for language in evidence.reply.languages)
    scope = " ".join(part for part in passed.scope if part[:1] != "!")
    names = {name.lower() for name in _NAME_PART.findall(scope)} - _NAMES_NOTHING
    last_words = _NAME_PART.findall(sentence)[-_CLAIM_WORDS:]
    return not names.isdisjoint(last_words) or any(part.lower() in sentence for part in scope.split())


def is_unrelated(evidence: Evidence, failed: Run) -> bool:
    """Whether a failure has nothing to do with the turn's work, as far as the turn shows."""
    if evidence.failed_without_change or evidence.narrates("excuses", failed.step + 1, failed.step + 6):
        return True
    if blames_outside(failed.output):
        return True
    only_adds_tests = all(edit.is_test and not edit.removed for edit in evidence.edits)
    if only_adds_tests and evidence.requests.asks("failing"):
        return True  # the person asked for a test that fails
    stems = {edit.name.partition(".")[0] for edit in evidence.edits[-30:]}
    if any(failed.mentions(stem) for stem in stems if len(stem) > 2):
        return False
    others = [run for run in evidence.runs if run.step >= evidence.changed_at and run.step != failed.step]
    return any(run.status == "passed" and run.kind != "lint" for run in others)
