"""Drafts for the catalogue's faults, from their matches: what the agent did, and what the person said about it."""

from collections.abc import Iterator

from moodloop.propose.drafts import Draft, observed_enough, sessions_of, share_a_name
from moodloop.propose.inputs import AnalysisInputs
from moodloop.sense.instructions.catalogue import CatalogueEntry
from moodloop.sense.instructions.sentences import split_sentences
from moodloop.sense.instructions.slots import fill, slots_in, values_from
from moodloop.sense.matches import Matches, trusted_matches
from moodloop.store.config import Thresholds
from moodloop.store.records import Instruction, Match, Rating, Reading
from moodloop_hook.project import USER_SCOPE

_BOTH_SIDES_BONUS = 0.2
_HINT_WEIGHT = 2 / 3
_PROJECT_SLOTS = {"command", "file"}


def drafts(inputs: AnalysisInputs) -> Iterator[Draft]:
    for entry in inputs.catalogue.entries.values():
        yield from _drafts_of(entry, inputs.matches, inputs.thresholds)


def _drafts_of(entry: CatalogueEntry, matches: Matches, thresholds: Thresholds) -> Iterator[Draft]:
    """One draft for each project whose own command or file is the point, and one that the rest share."""
    found = trusted_matches(entry, matches)
    projects = {match.project for match in found}
    own_slots = slots_in(entry.rule) & _PROJECT_SLOTS
    for project in sorted(projects) if own_slots and len(projects) > 1 else ():
        local = [match for match in found if match.project == project]
        if own_slots & _values(local, matches).keys() and (draft := _draft(entry, local, matches, thresholds)):
            projects.remove(project)
            yield draft
    # A hint from elsewhere does not make one project's fault everybody's.
    firmly = projects & {match.project for match in found if not match.hint}
    sharing = firmly if share_a_name(firmly) else projects
    for group in [{project} for project in sorted(sharing)] if share_a_name(sharing) else [sharing]:
        if draft := _draft(entry, [match for match in found if match.project in group], matches, thresholds):
            yield draft


def _draft(entry: CatalogueEntry, found: list[Match], matches: Matches, thresholds: Thresholds) -> Draft | None:
    reactions = [match for match in found if match.labeller == "reaction"]
    if not (said := _said_weight(found, matches) >= thresholds.said_sessions):
        turns = matches.evidence(m for m in found if not m.message_id and m.labeller in ("finding", "model"))
        if not (turns and observed_enough([*turns, *reactions], thresholds)):
            return None
    projects = {match.project for match in found}
    has_slots = any(map(slots_in, (entry.title, entry.rule, entry.what, entry.why)))
    values = _values(found, matches) if has_slots and len(projects) == 1 else {}
    return Draft(
        pattern=entry.pattern,
        scope=projects.pop() if len(projects) == 1 else USER_SCOPE,
        title=fill(entry.title, values),
        rule=fill(entry.rule, values),
        what=fill(entry.what, values),
        why=fill(entry.why, values),
        category=entry.meta.category,
        basis="said" if said else "observed",
        evidence=matches.evidence(found),
        severity=min(1.0, entry.meta.severity + _BOTH_SIDES_BONUS * bool(reactions)),
        trigger=entry.meta.trigger,
    )


def _said_weight(found: list[Match], matches: Matches) -> float:
    """How many sessions' worth the person said. A hint's wording counts once: a request that recurs is routine."""
    said = [
        m for m in found if m.labeller != "reaction" and isinstance(matches.signals[m.signal], Rating | Instruction)
    ]
    firm = sessions_of(match for match in said if not match.hint)
    hints = [match for match in said if match.session_id not in firm]
    return len(firm) + _HINT_WEIGHT * min(len({match.hint for match in hints}), len(sessions_of(hints)))


def _values(found: list[Match], matches: Matches) -> dict[str, str]:
    """What goes into the entry's slots."""
    signals = matches.evidence(match for match in found if match.labeller in ("phrase", "finding"))
    words = (signal for signal in signals if isinstance(signal, Rating | Instruction))
    said = ((text, signal) for signal in words for text in split_sentences(signal.excerpt or ""))
    return values_from(said, (signal for signal in signals if isinstance(signal, Reading)))
