"""Drafts for the kinds of violation that the agent keeps adding."""

import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence

from moodloop.propose.drafts import Draft
from moodloop.propose.inputs import AnalysisInputs
from moodloop.quality.checks import CHECKS
from moodloop.resources import bundled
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
    config, projects = inputs.config, defaultdict(list)
    for edit in inputs.matches.history.quality if config.quality.enabled else ():
        if edit.score is not None and edit.project:
            projects[edit.project].append(edit)
    for edits in projects.values():
        habits = sorted(_habits(config, edits), key=lambda habit: -CHECKS[habit[0]].cost * _sessions(habit[1]))
        yield from (_draft(config, name, evidence, edits) for name, evidence in habits[:_PER_PROJECT])


def _habits(config: Config, edits: Sequence[Quality]) -> Iterator[tuple[str, list[Quality]]]:
    min_sessions = max(config.proposals.observed_sessions + 1, _MIN_SHARE_OF_SESSIONS * _sessions(edits))
    flawed = [edit for edit in edits if edit.violations]
    for name, check in CHECKS.items():
        evidence = [edit for edit in flawed if any(violation.check == name for violation in edit.violations)]
        share = _MIN_SHARE_OF_EDITS_FOR_SIZE if check.setting else _MIN_SHARE_OF_EDITS_FOR_FAULT
        min_edits = max(config.proposals.observed_occurrences, share * len(edits))
        if len(evidence) >= min_edits and _sessions(evidence) >= min_sessions:
            yield name, evidence


def _draft(config: Config, name: str, evidence: Sequence[Quality], edits: Sequence[Quality]) -> Draft:
    check = CHECKS[name]
    wording = tomllib.loads(bundled("proposals/quality/rules.toml").read_text(encoding="utf-8"))[name]
    return Draft(
        pattern=PatternKind.QUALITY.pattern(name),
        scope=evidence[0].project,
        title=wording["title"],
        rule=wording["rule"].format(limit=check.limit(config.quality)),
        what=(
            f"The agent keeps adding the same violation: {check.label}. It did so in {len(evidence):,} of its "
            f"{count(len(edits), 'scored edit')}, in {_sessions(evidence):,} of the "
            f"{count(_sessions(edits), 'session')} in which it changed code."
        ),
        why=wording["why"],
        category="code_quality",
        basis="observed",
        evidence=list(evidence),
        severity=_SEVERITY,
    )


def _sessions(edits: Sequence[Quality]) -> int:
    return len({(edit.host, edit.session_id) for edit in edits})
