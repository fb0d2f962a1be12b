"""Is what moodloop keeps readable, and do its background jobs succeed?"""

import os
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from moodloop.doctor import Diagnosis, ago, read_trace
from moodloop.errors import MoodloopError
from moodloop.model.ask import check_settings
from moodloop.store.config import Config, load_config
from moodloop.store.cursors import load_cursors
from moodloop.store.files import modified
from moodloop.store.home import Home
from moodloop.store.outcomes import last_outcome
from moodloop.store.records import Reading
from moodloop.store.signals import Store, open_store
from moodloop.text.formatting import count
from moodloop_hook.trace import last_error_file
from moodloop_hook.worker import INBOX

_LITTLE_ROOM_BYTES = 10 * 1024 * 1024
_RECENT = timedelta(days=1)
_RECENT_READINGS = 200
_STUCK = timedelta(minutes=5)
_RUN_BY_HAND = "`moodloop learn` does the same work and shows what goes wrong"


def check_folder(home: Home) -> Diagnosis:
    existing = next(folder for folder in (home.root, *home.root.parents) if folder.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        return Diagnosis("state folder", "problem", f"cannot write to {existing}", "allow that, or set MOODLOOP_HOME")
    if shutil.disk_usage(existing).free < _LITTLE_ROOM_BYTES:
        return Diagnosis("state folder", "problem", f"the disk that holds {home.root} is full", "free some space")
    return Diagnosis("state folder", "ok", str(home.root))


def check_config(home: Home) -> tuple[Config, Diagnosis]:
    try:
        config = load_config(home)
    except MoodloopError as error:
        return Config(), Diagnosis("config", "problem", str(error), "correct it; until then nothing is recorded")
    off = "valid; analytics are off, so no history is kept"
    return config, Diagnosis("config", "ok", off if config.analytics is False else "valid")


def check_store(home: Home) -> tuple[list[Reading], list[Diagnosis]]:
    """The latest readings, and whether the signals and transcripts could be read."""
    if not home.root.is_dir():  # opening the store would create it
        return [], []
    try:
        with open_store(home) as store:
            return store.latest(Reading, _RECENT_READINGS), list(_check_lines(store))
    except (MoodloopError, OSError) as error:
        return [], [Diagnosis("signals", "problem", str(error), f"make {home.root} readable and writable")]


def _check_lines(store: Store) -> Iterator[Diagnosis]:
    cursors = load_cursors(store)
    if unscored := sum(cursor.unscored for cursor in cursors.values()):
        detail = f"{count(unscored, 'message')} in a language that moodloop cannot rate by itself"
        yield Diagnosis("unscored", "warning", detail, "choose a [model] in config.toml, or type a rating such as 3")
    else:
        yield Diagnosis("unscored", "ok", f"none in {count(len(cursors), 'transcript')}")

    found = []
    if damaged := {path: cursor.bad_lines for path, cursor in cursors.items() if cursor.bad_lines}:
        worst = max(damaged, key=damaged.__getitem__)
        detail = (
            f"{count(sum(damaged.values()), 'line')} skipped in {count(len(damaged), 'transcript')}, most in {worst}"
        )
        found.append((detail, "a crash leaves one or two; if there are many, upgrade moodloop"))
    for path, (bad, newer) in store.unreadable_lines().items():
        if bad:
            found.append((f"{count(bad, 'damaged line')} in {path}", "correct or delete them; the rest is read"))
        if newer:
            found.append((f"{count(newer, 'line')} of a newer format in {path}", "upgrade moodloop"))
    yield from [Diagnosis("bad lines", "warning", *each) for each in found] or [Diagnosis("bad lines", "ok", "none")]


def check_jobs(home: Home) -> Iterator[Diagnosis]:
    nudges = filter(None, map(modified, (home.root / INBOX).glob("[!.]*.json")))
    if (oldest := min(nudges, default=None)) and datetime.now(UTC) - oldest > _STUCK:
        yield Diagnosis("worker", "problem", f"a session was reported {ago(oldest)}, and is still unread", _RUN_BY_HAND)
    for job in ("capture", "sweep", "retention", "analysis"):
        outcome = last_outcome(home, job)
        if outcome and outcome.error:
            yield Diagnosis(job, "problem", f"failed {ago(outcome.when)}: {outcome.error}", _RUN_BY_HAND)
        elif job == "analysis":
            yield Diagnosis(job, "ok", f"last run {ago(outcome.when)}" if outcome else "none yet; it follows a session")

    if not (error := read_trace(last_error_file(str(home.root)))):
        yield Diagnosis("hook errors", "ok", "none")
    elif datetime.now(UTC) - error[0] > _RECENT:
        yield Diagnosis("hook errors", "ok", f"none since {ago(error[0])} ({error[1]})")
    else:
        fix = "the next catch-up makes up for one; if they go on, deal with the cause named, or report a bug"
        yield Diagnosis("hook errors", "warning", f"{ago(error[0])}, {error[1]}", fix)


def check_model(home: Home, config: Config) -> Diagnosis:
    chosen = [settings for settings in (config.model, config.light) if settings.backend != "none"]
    if not chosen:
        return Diagnosis("model", "ok", "none chosen; moodloop works without one")
    fix = f"see to that, or change [model] in {home.config}; until then moodloop works without a model"
    try:
        for settings in chosen:
            check_settings(settings)
    except MoodloopError as error:
        return Diagnosis("model", "problem", str(error), fix)
    outcome = last_outcome(home, "model")
    if outcome and outcome.error:
        return Diagnosis("model", "problem", f"failed {ago(outcome.when)}: {outcome.error}", fix)
    use = f"last used {ago(outcome.when)}" if outcome else "not used yet"
    return Diagnosis("model", "ok", f"{chosen[0].backend}, {use}")
