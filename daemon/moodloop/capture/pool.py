"""Spreads the reading of many transcripts over the cores."""

import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeVar

from moodloop.errors import MoodloopError

Job = TypeVar("Job")
Result = TypeVar("Result")

_BATCH_BYTES = 2 * 1024 * 1024
_BATCH_FILES = 25
_WORTH_A_POOL_BYTES = 24 * 1024 * 1024  # below this, starting the children takes longer than the work
_MAX_CHILDREN = 5  # each takes about 30 MB, and all together are to stay under 250
_BATCHES_AHEAD = 16  # for each child: enough to get past a long transcript, and too few to pile up


def in_batches(
    work: Callable[[list[Job]], Result], jobs: list[Job], size: Callable[[Job], int], *, may_fork: bool = False
) -> Iterator[Result]:
    """The result of each batch in the order of `jobs`, so that nothing depends on which child is faster.

    Only a caller that holds no lock `may_fork`, since the children would hold it too.
    """
    batches = list(_batches(jobs, size))
    children = min(_cores(), len(batches), _MAX_CHILDREN)
    if children < 2 or sum(map(size, jobs)) < _WORTH_A_POOL_BYTES:
        yield from map(work, batches)
        return

    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    # A forked child shares all that has been imported and compiled. Forking is unsafe on macOS, and beside a thread.
    method = "fork" if may_fork and sys.platform == "linux" and threading.active_count() == 1 else "spawn"
    if method == "fork":
        gc.freeze()  # or collecting would copy the shared pages, and might close the parent's database in a child
    pool = ProcessPoolExecutor(children, get_context(method), initializer=_follow_parent)
    try:
        futures = (pool.submit(work, batch) for batch in batches)
        started = deque(islice(futures, _BATCHES_AHEAD * children))
        while started:
            started.extend(islice(futures, 1))
            yield started.popleft().result()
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
