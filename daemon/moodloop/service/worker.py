"""The one-shot worker that a hook detaches when no daemon is running: `python -m moodloop.service.worker`."""

import sys
from contextlib import suppress

from moodloop.service.inbox import waiting_nudges, work_alone
from moodloop.store.home import Home


def take_nudges(home: Home) -> None:
    # Imported only now: when forty hooks fire at once, thirty-nine workers have nothing to do.
    from moodloop.service.nudges import drain_inbox
    from moodloop.store.config import load_config

    drain_inbox(home, load_config(home))


def main() -> int:
    home = Home.from_environment()
    try:
        work_alone(home.worker_lock, lambda: waiting_nudges(home), lambda: take_nudges(home))
        if home.maintenance_flag.exists():
            from moodloop.service.maintenance import do_maintenance
            from moodloop.store.config import load_config

            do_maintenance(home, load_config(home))
    except Exception as error:  # nobody reads this process's output, so leave word for `doctor`
        from moodloop.store.outcomes import error_message, report_outcome

        with suppress(OSError):
            report_outcome(home, "capture", error_message(error))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
