"""Drafts for the rules that the person asked for in so many words. Once is enough."""

from collections.abc import Iterator

from moodloop.propose.drafts import Draft
from moodloop.propose.inputs import AnalysisInputs
from moodloop.sense.instructions.requests import requested_pattern, worded
from moodloop.sense.rule_labels import is_requested
from moodloop.store.records import Instruction, Signal
from moodloop.text.formatting import one_line

_TITLE_LIMIT = 72
_WHY = "A new session knows nothing of this one. As a rule, it is there from the start."


def drafts(inputs: AnalysisInputs) -> Iterator[Draft]:
    matches = inputs.matches
    for pattern, found in matches.by_pattern.items():
        if not is_requested(pattern):
            continue
        asked = {match.project: matches.signals[match.signal] for match in found if match.labeller == "order"}
        for project, said in asked.items():
            if isinstance(said, Instruction) and said.excerpt:
                draft = requested_draft(
                    worded(said.excerpt.split("\n")), project, matches.occurrences(pattern, project)
                )
                draft.pattern = pattern  # it was named when the words were read, perhaps by another release
                yield draft


def requested_draft(rule: str, scope: str, evidence: list[Signal]) -> Draft:
    title = one_line(rule.rstrip(".。"), _TITLE_LIMIT)
    what = "You asked for this to be a rule."
    return Draft(requested_pattern(rule), scope, title, rule, what, _WHY, "house rule", "said", evidence, severity=0.45)
