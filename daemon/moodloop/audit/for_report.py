"""The audits that the report shows. No model is called, and nothing is filed."""

import os
from collections import Counter
from datetime import timedelta

from moodloop.audit.run import audit
from moodloop.audit.summary import Summary, summarise
from moodloop.measure.stats import StatsFilter
from moodloop.sense.instruction_files import InstructionFile, loaded_files
from moodloop.store.config import load_config
from moodloop.store.home import Home
from moodloop.store.outcomes import error_message
from moodloop.store.records import Reading
from moodloop.store.signals import open_store
from moodloop.text.formatting import scope_name

_RECENT = timedelta(days=30)  # before the report's last turn
_MOST_PROJECTS = 3  # each costs a reading of its transcripts


def audits_for_report(home: Home, wanted: StatsFilter) -> tuple[list[Summary], list[str]]:
    """Those of the busiest recent projects that have instruction files, and why any other failed."""
    summaries: list[Summary] = []
    problems = []
    config = load_config(home)
    with open_store(home) as store:
        readings = wanted.select(store.signals(Reading))
        recent = Counter(each.project for each in readings if readings[-1].timestamp - each.timestamp < _RECENT)
        for project in filter(os.path.isdir, (name for name, _ in recent.most_common())):
            try:
                files = list(map(_without_its_folder, loaded_files(project)))
                # The person's own files are in every project, and are no reason to show each.
                if any(wanted.covers or not file.is_own for file in files):
                    summaries.append(summarise(audit(store, config, project, files), files))
            except Exception as error:  # the rest of the report must stand, even after a fault of ours
                problems.append(f"the report has no audit of {scope_name(project)}: {error_message(error)}")
            if len(summaries) == _MOST_PROJECTS:
                break
    return summaries, problems


def _without_its_folder(file: InstructionFile) -> InstructionFile:
    """The file, under a name that does not tell where the project lies."""
    tells = file.name.startswith(("/", "~")) and not file.name.startswith("~/.")
    return file._replace(name=f"…/{os.path.basename(file.name)}") if tells else file
