"""Searches with a person's regular expression, and gives up on one that is slow.

Approval refuses slow patterns, but a rule's file can be edited afterwards. Only a signal can interrupt a search, and
only the main thread gets signals, so any other thread has a second process search for it.
"""

import _signal as signal  # type: ignore[import-not-found]  # `signal` is ten times as slow to call
import gc
import marshal
import re
import sys
from _thread import allocate_lock
from functools import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen

PATTERN_SECONDS = 0.1  # of CPU time, and as much again for each _LONG_TEXT
_LONG_TEXT = 500_000
_MOST_TIMEOUTS = 3  # after which a pattern is not tried again, or a long history would still take hours

_timeouts: dict[str, int] = {}
_one_at_a_time = allocate_lock()


def search_any(pattern: str, texts: list[tuple[str, str]]) -> bool | None:
    """Whether the pattern is in one of the texts, or None if it is invalid or slow.

    Each comes with "", or with a copy that has a NUL wherever no match may begin.
    """
    if _timeouts.get(pattern, 0) >= _MOST_TIMEOUTS:
        return None
    for text, starts in texts:
        found = search_within(PATTERN_SECONDS * (1 + len(text) // _LONG_TEXT), pattern, text, starts)
        if found is None:
            _timeouts[pattern] = _timeouts.get(pattern, 0) + 1
        if found is not False:
            return found
    return False


def search_within(seconds: float, pattern: str, text: str, starts: str = "") -> bool | None:
    try:
        compiled = re.compile(pattern)
    except (re.error, OverflowError, RecursionError):
        return None
    try:
        signal.signal(signal.SIGVTALRM, _give_up)
    except ValueError:
        return _ask_other_process((seconds, pattern, text, starts))
    was_collecting = gc.isenabled()
    gc.disable()  # a collection would count as the pattern's time, and a finalizer would swallow the timeout
    try:
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
            return any(not starts.startswith("\0", found.start()) for found in compiled.finditer(text))
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except TimeoutError:
        return None
    finally:
        if was_collecting:
            gc.enable()


def _give_up(*_: object) -> None:
    raise TimeoutError


def _ask_other_process(arguments: tuple[float, str, str, str]) -> bool | None:
    with _one_at_a_time:
        process = _other_process()
        assert process.stdin
        assert process.stdout
        try:
            marshal.dump(arguments, process.stdin)
            found: bool | None = marshal.load(process.stdout)
        except (OSError, EOFError):
            _other_process.cache_clear()
            return None
        return found


@cache
def _other_process() -> "Popen[bytes]":
    """This file, run as a program. It ends when its input does."""
    import atexit
    from subprocess import DEVNULL, PIPE, Popen

    process = Popen([sys.executable, "-I", "-S", __file__], bufsize=0, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    atexit.register(process.communicate)
    return process


if __name__ == "__main__":
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        marshal.dump(search_within(*marshal.load(sys.stdin.buffer)), sys.stdout.buffer)
        sys.stdout.flush()
