"""Decides when the hook's prepared file is made again. Quick to import, since every command asks.

Code that changes a rule, a setting or a pause does nothing about the hook. A refresh follows every command, and
every job of the worker and the daemon.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from moodloop.store.home import Home
from moodloop_hook.prepared import describe_sources, read_prepared


def refresh_prepared(home: Home, *, always: bool = False) -> None:
    if always or is_outdated(home):
        from moodloop.deliver.prepared import prepare

        prepare(home)


@contextmanager
def refreshing_prepared() -> Iterator[None]:
    """Refreshes the file if the block changed one of its inputs, so that a command which only reads writes nothing."""
    before = None
    with suppress(OSError):  # the command says what is wrong with the state folder, if it needs one
        home = Home.from_environment()  # now, since `demo` changes the environment
        before = describe_inputs(home)
    try:
        yield
    finally:
        if before and describe_inputs(home) != before:
            refresh_prepared(home)


def is_outdated(home: Home) -> bool:
    prepared = read_prepared(str(home.root))
    return any(prepared.get(name) != stamp for name, stamp in describe_inputs(home).items())


def describe_inputs(home: Home) -> dict[str, str]:
    """A stamp of the rules and settings, and one of the events, which changes whenever a pause begins or ends."""
    events = ""
    with suppress(OSError):
        status = home.events.stat()
        events = f"{status.st_size}:{status.st_ctime_ns}"
    return {"sources": describe_sources(str(home.root)), "events": events}
