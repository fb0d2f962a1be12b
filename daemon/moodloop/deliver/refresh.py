"""Decides when the hook's prepared file is made again. Quick to import, since every command asks.

Code that changes a rule, a setting or a pause does nothing about the hook. The command, the worker and the daemon
each call this once their work is done.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from moodloop.store.home import Home
from moodloop_hook.prepared import describe_sources, read_prepared


def refresh_prepared(home: Home) -> None:
    if is_outdated(home):
        from moodloop.deliver.prepared import prepare

        prepare(home)


@contextmanager
def refreshing_prepared() -> Iterator[None]:
    """Refresh the file if the block changed one of its inputs, so that a command which only reads writes nothing."""
    before = _inputs_here()
    try:
        yield
    finally:
        if _inputs_here() not in (before, None):
            refresh_prepared(Home.from_environment())


def is_outdated(home: Home) -> bool:
    prepared = read_prepared(str(home.root))
    return (prepared["sources"], prepared.get("events")) != _inputs(home)


def describe_events(home: Home) -> str:
    """A stamp of the events file, which changes whenever a pause may have begun or ended."""
    with suppress(OSError):
        status = home.events.stat()
        return f"{status.st_size}:{status.st_ctime_ns}"
    return ""


def _inputs(home: Home) -> tuple[str, str]:
    return describe_sources(str(home.root)), describe_events(home)


def _inputs_here() -> tuple[str, str] | None:
    with suppress(OSError):  # the command says what is wrong with the state folder, if it needs one
        return _inputs(Home.from_environment())
    return None
