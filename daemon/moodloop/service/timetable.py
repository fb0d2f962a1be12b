"""The daemon's timed jobs. Like file events, they only mark work."""

from datetime import UTC, timedelta

from apscheduler.schedulers.background import BackgroundScheduler

from moodloop.service.watching import Marks

HEARTBEAT = "heartbeat"
QUIET = "quiet"  # analyse sessions that went quiet with no end event
MAINTENANCE = "maintenance"  # sweep for missed events, wake deferred proposals, apply retention

CHORES_EVERY = timedelta(hours=1)
QUIET_AFTER = timedelta(minutes=10)


def start_timetable(marks: Marks, heartbeat_seconds: float) -> BackgroundScheduler:
    # By default a run that is more than a second late, as all are after a suspend, is dropped. And the scheduler
    # sleeps on a clock that stops during a suspend: only the frequent heartbeat makes it look at the time again.
    scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
    periods = {
        HEARTBEAT: heartbeat_seconds,
        QUIET: QUIET_AFTER.total_seconds() / 2,
        MAINTENANCE: CHORES_EVERY.total_seconds(),
    }
    for name, seconds in periods.items():
        scheduler.add_job(marks.mark, "interval", args=[name], seconds=seconds, id=name)
    scheduler.start()
    return scheduler
