"""Drafts for the kinds of violation that the agent keeps adding."""

import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence

from moodloop.propose.drafts import Draft, sessions_of
from moodloop.propose.inputs import AnalysisInputs
from moodloop.quality.checks import CHECKS
from moodloop.resources import bundled
from moodloop.sense.sessions import EditCounts
from moodloop.store.config import Config
from moodloop.store.patterns import PatternKind
from moodloop.store.records import Quality
from moodloop.text.formatting import count

# Nobody asked for these rules, so they need more evidence than other observed patterns, and they rank last.
# Any long history gathers a few of every violation: it is the share that makes a habit.
_MIN_SHARE_OF_SESSIONS = 0.25
_MIN_SHARE_OF_EDITS_FOR_FAULT = 0.03
_MIN_SHARE_OF_EDITS_FOR_SIZE = 0.10  # where a limit lies is partly taste
_PER_PROJECT = 2
_SEVERITY = 0.1


def drafts(inputs: AnalysisInputs) -> Iterator[Draft]:
    """One for each of a project's costliest habits."""
    config, history, projects = inputs.config, inputs.matches.history, defaultdict(list)
    for counts in history.edit_counts if config.quality.enabled else ():
        projects[counts.project].append(counts)
    for project, sessions in projects.items():
        habits = sorted(_habits(config, sessions), key=lambda habit: -CHECKS[habit[0]].cost * habit[1])
        for name, _ in habits[:_PER_PROJECT]:
            flawed = (edit for edit in history.flawed_edits if edit.project == project and edit.score is not None)
            yield _draft(config, name, [edit for edit in flawed if name in edit.checks], sessions)


def _habits(config: Config, sessions: Sequence[EditCounts]) -> Iterator[tuple[str, int]]:
    """The checks that are often failed, each with the number of sessions that did."""
    min_sessions = max(config.proposals.observed_sessions + 1, _MIN_SHARE_OF_SESSIONS * len(sessions))
    edits, flawed = sum(session.edits for session in sessions), [each for each in sessions if each.violations]
    for name, check in CHECKS.items():
        found = [session.violations[name] for session in flawed if name in session.violations]
        share = _MIN_SHARE_OF_EDITS_FOR_SIZE if check.setting else _MIN_SHARE_OF_EDITS_FOR_FAULT
        if sum(found) >= max(config.proposals.observed_occurrences, share * edits) and len(found) >= min_sessions:
            yield name, len(found)


def _draft(config: Config, name: str, evidence: Sequence[Quality], sessions: Sequence[EditCounts]) -> Draft:
    check, edits = CHECKS[name], sum(session.edits for session in sessions)
    wording = tomllib.loads(bundled("proposals/quality/rules.toml").read_text(encoding="utf-8"))[name]
    return Draft(
        pattern=PatternKind.QUALITY.pattern(name),
        scope=evidence[0].project,
        title=wording["title"],
        rule=wording["rule"].format(limit=check.limit(config.quality)),
        what=(
            f"The agent keeps adding the same violation: {check.label}. It did so in {len(evidence):,} of its "
            f"{count(edits, 'scored edit')}, in {len(sessions_of(evidence)):,} of the "
            f"{count(len(sessions), 'session')} in which it changed code."
        ),
        why=wording["why"],
        category="code_quality",
        basis="observed",
        evidence=list(evidence),
        severity=_SEVERITY,
    )
