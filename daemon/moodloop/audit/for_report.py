"""The audits that the report shows. No model is called, and nothing is filed."""

import os
from collections import Counter
from datetime import timedelta

import msgspec

from moodloop.audit.run import audit
from moodloop.audit.summary import Summary, summarise
from moodloop.capture.replay import Replay
from moodloop.measure.stats import StatsFilter
from moodloop.sense.instruction_files import InstructionFile, loaded_files
from moodloop.store.config import Config, load_config
from moodloop.store.home import Home
from moodloop.store.index import AUDITS
from moodloop.store.outcomes import error_message
from moodloop.store.records import Reading, signal_id
from moodloop.store.signals import Store, open_store
from moodloop.text.formatting import count, scope_name

_RECENT = timedelta(days=30)  # before the report's last turn
_MOST_PROJECTS = 3
_AUDIT_FIRST = "Run `moodloop audit` in its folder, and the next report will have the result."
_MOST_NEW_TURNS = 1000  # that a report waits for: a first audit reads every transcript again


def audits_for_report(home: Home, wanted: StatsFilter) -> tuple[list[Summary], list[str]]:
    """Those of the busiest recent projects that have instruction files, and why any other failed.

    The report is for passing on, so a note that may hold a path is left out.
    """
    summaries: list[Summary] = []
    problems, room = [], _MOST_NEW_TURNS
    config = load_config(home).model_copy(update={"keep_excerpts": False})  # the report quotes no session
    with open_store(home) as store:
        readings = wanted.select(store.signals(Reading))
        recent = Counter(each.project for each in readings if readings[-1].timestamp - each.timestamp < _RECENT)
        for project in filter(os.path.isdir, (name for name, _ in recent.most_common())):
            try:
                files = list(map(_without_its_folder, loaded_files(project)))
                # The person's own files are in every project, and are no reason to show each.
                if not any(file.text and (wanted.covers or not file.is_own) for file in files):
                    continue
                if (new := _unaudited_turns(store, config, project)) > room:
                    why = f"{count(new, 'turn')} have yet to be audited, which would make this report slow"
                    summaries.append(Summary(scope_name(project), why, [], "", [_AUDIT_FIRST]))
                else:
                    room -= new
                    summary = summarise(audit(store, config, project, files), files)
                    summaries.append(summary._replace(notes=[note for note in summary.notes if "/" not in note]))
            except Exception as error:  # the rest of the report must stand, even after a fault of ours
                problems.append(f"the report has no audit of {scope_name(project)}: {error_message(error)}")
            if len(summaries) == _MOST_PROJECTS:
                break
    return summaries, problems


def _unaudited_turns(store: Store, config: Config, project: str) -> int:
    audited = store.notes(AUDITS, msgspec.Raw)
    transcripts = Replay(store, config).transcripts(project)
    return sum(cursor.turns for key, cursor in transcripts if signal_id(key) not in audited)


def _without_its_folder(file: InstructionFile) -> InstructionFile:
    """The file, under a name that does not tell where the project lies."""
    tells = file.name.startswith(("/", "~")) and not file.name.startswith("~/.")
    return file._replace(name=f"…/{os.path.basename(file.name)}") if tells else file
