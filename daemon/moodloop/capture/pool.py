"""Spreads the reading of many transcripts over the cores."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from typing import TypeVar

from moodloop.errors import MoodloopError

Job = TypeVar("Job")
Result = TypeVar("Result")

_BATCH_BYTES = 4 * 1024 * 1024
_BATCH_FILES = 50
_WORTH_A_POOL_BYTES = 24 * 1024 * 1024  # below this, starting the children takes longer than the work
_MAX_CHILDREN = 5  # each takes about 35 MB, and all together are to stay under 250


def in_batches(work: Callable[[list[Job]], Result], jobs: list[Job], size: Callable[[Job], int]) -> Iterator[Result]:
    """The result of each batch in the order of `jobs`, so that nothing depends on which child is faster."""
    batches = list(_batches(jobs, size))
    children = min(_cores(), len(batches), _MAX_CHILDREN)
    if children < 2 or sum(map(size, jobs)) < _WORTH_A_POOL_BYTES:
        yield from map(work, batches)
        return

    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    # A spawned child, unlike a forked one, inherits no lock and no database connection.
    pool = ProcessPoolExecutor(children, get_context("spawn"), initializer=_follow_parent)
    try:
        yield from pool.map(work, batches)
    except BrokenProcessPool as error:
        raise MoodloopError("a reading process was killed; what was read is kept, so run this again") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _cores() -> int:
    """How many cores this process may use, which in a container may be fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _batches(jobs: list[Job], size: Callable[[Job], int]) -> Iterator[list[Job]]:
    batch: list[Job] = []
    for job in jobs:
        batch.append(job)
        if len(batch) == _BATCH_FILES or sum(map(size, batch)) >= _BATCH_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch


def _follow_parent() -> None:
    """Leaves Ctrl-C to the parent, and exits when it has gone, however it went."""
    from multiprocessing import parent_process

    def exit_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
