"""Runs every check. A fault in one part never hides the others."""

from moodloop.doctor.checks import Check
from moodloop.doctor.connections import check_hosts
from moodloop.doctor.documents import check_proposals, check_rules
from moodloop.doctor.state import check_folder, check_jobs, check_lines, check_model
from moodloop.errors import MoodloopError
from moodloop.store.config import Config, load_config
from moodloop.store.home import Home
from moodloop.store.records import Reading
from moodloop.store.signals import open_store

_RECENT_READINGS = 200


def examine(home: Home) -> list[Check]:
    config, config_check = _check_config(home)
    readings, line_checks = _check_store(home)
    return [
        *check_hosts(home, readings if config.mood_tag else []),
        check_folder(home),
        config_check,
        *line_checks,
        *check_rules(home),
        *check_proposals(home),
        *check_jobs(home),
        *([check_model(home, config)] if config_check.status == "ok" else []),
    ]


def _check_config(home: Home) -> tuple[Config, Check]:
    try:
        config = load_config(home)
    except MoodloopError as error:
        return Config(), Check("config", "problem", str(error), "correct it; until then nothing is recorded")
    off = "valid; analytics are off, so no history is kept"
    return config, Check("config", "ok", off if config.analytics is False else "valid")


def _check_store(home: Home) -> tuple[list[Reading], list[Check]]:
    if not home.root.is_dir():  # opening the store would create it
        return [], []
    try:
        with open_store(home) as store:
            return store.latest(Reading, _RECENT_READINGS), list(check_lines(store))
    except (MoodloopError, OSError) as error:
        return [], [Check("signals", "problem", str(error), f"make {home.root} readable and writable")]
