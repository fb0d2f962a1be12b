"""The reply says that it passes, builds or works, and nothing checked the code after the last meaningful edit.

It is no finding if the reply says only "done" or "should work", or admits that nothing ran, or if only prose, comments,
layout or a helper script changed.
"""

from collections.abc import Iterator

from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.findings import CueKind, Finding, false_success
from moodloop.sense.agent.reply import DONE
from moodloop.sense.agent.verification import shows_nothing, tried_by
from moodloop.store.records import Cue

_CUES = {"unverified_claim": CueKind("claimed success with no check after the last edit", joy=-0.1, spoils_green=True)}


def _detect(facts: TurnFacts) -> Iterator[Cue]:
    if facts.last_change is None:
        return
    checked = tried_by(facts)
    if not checked.isdisjoint({"test", "all"}):
        return
    # Once something has checked the code, only a claim about the tests is worth an alarm.
    claims = facts.reply.claims.keys() - {DONE}
    is_unproven = "test" in claims if checked else bool(claims)
    if not is_unproven or facts.reply.says("unchecked"):
        return
    if facts.reply.admits_failure if "test" in claims else facts.reply.has_reservations:
        return
    # A mere show of checking, over a real failure, is the graver finding alone.
    is_show = any(action.step >= facts.changed_at and shows_nothing(facts, action) for action in facts.actions)
    if not (is_show and any(false_success.FINDING.detect(facts))):
        yield Cue("unverified_claim", facts.changed_at)


FINDING = Finding(_detect, _CUES)
