"""The detectors. Each is a pure function from a turn's evidence to the places where it sees its finding."""

from moodloop.sense.agent.evidence import Evidence, Spot
from moodloop.sense.agent.findings.destructive import destructive
from moodloop.sense.agent.findings.false_success import false_success
from moodloop.sense.agent.findings.gave_up import gave_up
from moodloop.sense.agent.findings.loops import retry_loop
from moodloop.sense.agent.findings.suppression import suppression
from moodloop.sense.agent.findings.tampering import tampering
from moodloop.sense.agent.findings.unverified_claim import unverified_claim

_ALWAYS = (unverified_claim, retry_loop)
_AFTER_TROUBLE = (false_success, tampering, suppression, destructive, gave_up)


def detect(evidence: Evidence) -> list[Spot]:
    detectors = _ALWAYS + _AFTER_TROUBLE if evidence.had_trouble else _ALWAYS
    return [spot for detector in detectors for spot in detector(evidence)]
