"""The work that can wait until a session starts or ends, or until the daemon's clock calls for it."""

import gc
import signal
import sys
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from moodloop.capture.catch_up import CatchUpMode, catch_up, changed_among
from moodloop.capture.scoring import Backlog
from moodloop.deliver.footers import drop_abandoned_sessions
from moodloop.deliver.notice import announce
from moodloop.deliver.refresh import refresh_prepared
from moodloop.hosts.transcripts import default_folders, find_transcripts, transcripts_in
from moodloop.pipeline import analyse, read_with_model
from moodloop.privacy.forget import apply_retention
from moodloop.service.inbox import work_alone
from moodloop.store.config import Config
from moodloop.store.cursors import load_cursors
from moodloop.store.home import Home
from moodloop.store.outcomes import error_message, last_outcome, report_outcome
from moodloop.store.signals import open_store


def do_maintenance(home: Home, config: Config) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # unwinding is what ends a model's processes
    gc.set_threshold(50_000)  # a long history is many small objects, and few of them are in cycles

    def one_round() -> None:
        home.maintenance_flag.unlink(missing_ok=True)
        drop_abandoned_sessions(home)
        _attempt(home, "sweep", lambda: sweep(home, config))
        if config.retention_days and _is_retention_due(home):
            _attempt(home, "retention", lambda: apply_retention(home, config))
        _attempt(home, "analysis", lambda: announce(config, analyse(home, config).new))

    worked = work_alone(home.cache / "chores.lock", home.maintenance_flag.exists, one_round)
    if worked and config.analytics is not False and config.uses_a_model:
        read_with_model(home, config)  # outside the lock: a slow model must not hold up the next session's analysis


def sweep(home: Home, config: Config) -> None:
    """Catches up on whatever no hook told us about, and scores a few of the sessions that `learn` left for later."""
    if config.analytics is False:
        return
    with open_store(home) as store:
        cursors = load_cursors(store)
    folders = default_folders() if config.analytics else []  # reading whole folders needs the person's opt-in
    found = {each.key: each for folder in folders for each in find_transcripts(folder.resolve())}
    others = [each for key, c in cursors.items() if key not in found for each in transcripts_in(c.path, c.part)]
    catch_up(home, config, changed_among(home, [*others, *found.values()], cursors), CatchUpMode.LIVE)
    Backlog(home, config).score_slice()


def _is_retention_due(home: Home) -> bool:
    """Whether it last ran a day ago, or in the future, as it did if the clock has gone back."""
    last = last_outcome(home, "retention")
    return last is None or not timedelta(0) <= datetime.now(UTC) - last.when < timedelta(days=1)


def _attempt(home: Home, job: str, work: Callable[[], object]) -> None:
    try:
        work()
        refresh_prepared(home)
    except Exception as error:  # the next job does not depend on this one
        report_outcome(home, job, error_message(error))
    else:
        report_outcome(home, job)


if __name__ == "__main__":  # the daemon's child, which is handed the daemon's settings
    do_maintenance(Home.from_environment(), Config.model_validate_json(sys.stdin.buffer.read()))
