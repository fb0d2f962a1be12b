"""Drafts for the standing orders that the person typed in several sessions, in their own words."""

from collections.abc import Iterator

from moodloop.propose.drafts import Draft, sessions_of, share_a_name
from moodloop.propose.inputs import AnalysisInputs
from moodloop.sense.instructions.orders import as_rule, order_patterns
from moodloop.sense.instructions.sentences import Sentence, names_a_command_or_file
from moodloop.sense.matches import Matches
from moodloop.store.config import Thresholds
from moodloop.store.patterns import PatternKind
from moodloop.store.records import Instruction, Match
from moodloop.text.formatting import one_line
from moodloop_hook.project import USER_SCOPE

_TITLE_LIMIT = 72
_WHY = (
    "A new session knows nothing of the last one, so you have had to say this again. As a rule, it is there from the "
    "start. The wording is your own: edit it if it says too much or too little."
)


def drafts(inputs: AnalysisInputs) -> Iterator[Draft]:
    """One for an order, or one for each project if it names a command or a file, or says "here"."""
    matches, thresholds = inputs.matches, inputs.thresholds
    for pattern, found in matches.by_pattern.items():
        if not (PatternKind.of(pattern) == PatternKind.STANDING_ORDER and _recurs(found, thresholds)):
            continue
        if not (orders := [order for match in found for order in _orders(match, matches)]):
            continue
        rule = min(map(as_rule, orders), key=lambda rule: (-rule.count("`"), -rule.count(","), len(rule), rule))
        projects = sorted({match.project for match in found})
        local = share_a_name(projects) or names_a_command_or_file(rule) or any(order.has("local") for order in orders)
        for scope in projects if local else [USER_SCOPE]:
            if _recurs(matches.of(pattern, scope), thresholds):
                evidence = matches.occurrences(pattern, scope)
                title = one_line(rule.rstrip(".。"), _TITLE_LIMIT)
                what = "You keep telling the agent this."
                yield Draft(pattern, scope, title, rule, what, _WHY, "house rule", "said", evidence, severity=0.45)


def _recurs(found: list[Match], thresholds: Thresholds) -> bool:
    return len(sessions_of({match.hint or match.id: match for match in found}.values())) >= thresholds.said_sessions


def _orders(match: Match, matches: Matches) -> list[Sentence]:
    said = matches.signals[match.signal]
    lines = (said.excerpt or "").split("\n") if match.labeller == "order" and isinstance(said, Instruction) else []
    return [sentence for sentence in map(Sentence, lines) if order_patterns(sentence).pattern == match.pattern]
