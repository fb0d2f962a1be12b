"""The one-shot worker that a hook detaches when no daemon is running: `python -m moodloop.run.worker`."""

import sys
from contextlib import suppress

from moodloop.base.home import Home
from moodloop.run.inbox import chores_flag, waiting_nudges, work_alone, worker_lock


def take_nudges(home: Home) -> None:
    # Imported only now: when forty hooks fire at once, thirty-nine workers have nothing to do.
    from moodloop.base.config import load_config
    from moodloop.run.sessions import drain_inbox

    drain_inbox(home, load_config(home))


def main() -> int:
    home = Home.from_environment()
    try:
        work_alone(worker_lock(home), lambda: waiting_nudges(home), lambda: take_nudges(home))
        if chores_flag(home).exists():
            from moodloop.base.config import load_config
            from moodloop.run.chores import do_chores

            do_chores(home, load_config(home))
    except Exception as error:  # nobody reads this process's output, so leave word for `doctor`
        from moodloop.store.health import describe, report_outcome

        with suppress(OSError):
            report_outcome(home, "capture", describe(error))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
