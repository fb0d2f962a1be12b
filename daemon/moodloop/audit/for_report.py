"""The audits that the report shows. No model is called, and nothing is filed."""

import os
from typing import NamedTuple

from moodloop.audit.namesakes import open_history
from moodloop.audit.results import Count
from moodloop.audit.run import audit
from moodloop.audit.summary import Summary, summarise
from moodloop.measure.figures import turns_by_project, turns_in
from moodloop.measure.stats_filter import StatsFilter
from moodloop.sense.instruction_files import InstructionFile, loaded_files, named_files
from moodloop.store.config import Config, load_config
from moodloop.store.home import Home
from moodloop.store.index import AUDITED
from moodloop.store.outcomes import error_message
from moodloop.store.signals import open_store
from moodloop.text.formatting import count, scope_name

_MOST_PROJECTS = 3
_AUDIT_FIRST = "Run `moodloop audit` in its folder, and the next report will have the result."
_MOST_NEW_TURNS = 5000  # that a report of all projects waits for: a first audit reads every transcript again


class LastAudit(NamedTuple):
    """What `audit` was last asked about a project."""

    named: list[str]  # the paths of its FILE arguments
    with_namesakes: bool


def audits_for_report(home: Home, wanted: StatsFilter) -> tuple[list[Summary], list[str]]:
    """Those of a few projects, and why any other failed. Audited projects come first, and then the busiest."""
    summaries: list[Summary] = []
    problems, room = [], _MOST_NEW_TURNS
    config = load_config(home).model_copy(update={"keep_excerpts": False})  # the report quotes no session
    with open_store(home) as store:
        turns, in_period = turns_by_project(store), turns_by_project(store, wanted)
        hosts, audited = {(each.project, each.host) for each in turns_in(store)}, store.notes(AUDITED, LastAudit)
    for project in sorted(in_period, key=lambda name: (name not in audited, -in_period[name])):
        last = audited.get(project, LastAudit([], with_namesakes=False))
        is_asked_for = project in audited or wanted.covers is not None
        try:
            files = _files_of(project, last.named, {host for name, host in hosts if name == project})
            # The person's own files are in every project, and are no reason to show each.
            if not any(file.text and (is_asked_for or not file.is_own) for file in files):
                continue
            if is_asked_for or turns[project] <= room:
                room -= 0 if is_asked_for else turns[project]
                summaries.append(_summary(home, config, project, files, last))
            else:
                why = f"{count(turns[project], 'turn')} have yet to be audited, which would make this report slow"
                summaries.append(Summary(scope_name(project), why, [], "", [_AUDIT_FIRST]))
        except Exception as error:  # the rest of the report must stand, even after a fault of ours
            problems.append(f"the report has no audit of {scope_name(project)}: {error_message(error)}")
        if len(summaries) == _MOST_PROJECTS:
            break
    return summaries, problems


def _summary(home: Home, config: Config, project: str, files: list[InstructionFile], last: LastAudit) -> Summary:
    """The report is for passing on, so a note that may hold a path is left out."""
    with open_history(home, project, with_namesakes=last.with_namesakes) as store:
        summary = summarise(result := audit(store, config, project, files), files)
    for audited in result.lines:  # its figures are in words by now, and the breaches would stay in memory
        audited.count = Count()
    return summary._replace(notes=[note for note in summary.notes if "/" not in note])


def _files_of(project: str, named: list[str], hosts: set[str]) -> list[InstructionFile]:
    """What the hosts load. For a project that has gone or has no file of its own, those last named to `audit`."""
    files = loaded_files(project, hosts) if os.path.isdir(project) else []
    named = list(filter(os.path.isfile, named))
    if named and not any(file.text and not file.is_own for file in files):
        files = named_files(named, project)
    return list(map(_without_its_folder, files))


def _without_its_folder(file: InstructionFile) -> InstructionFile:
    """The file, under a name that does not tell where the project lies."""
    tells = file.name.startswith(("/", "~")) and not file.name.startswith("~/.")
    return file._replace(name=f"…/{os.path.basename(file.name)}") if tells else file
