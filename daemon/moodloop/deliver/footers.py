"""Each running session's latest reading, as a file from which the hook shows the footer."""

import time
from contextlib import suppress

import msgspec

from moodloop.store.files import write_atomically
from moodloop.store.home import Home
from moodloop.store.records import Reading
from moodloop_hook.sessions import SESSIONS, file_stem, footer_file

_ABANDONED_SECONDS = 30 * 24 * 3600  # a host that is killed never says that its session has ended


class _FooterFile(msgspec.Struct):
    host: str
    footer: str
    label: str
    turn_id: str
    reply_id: str
    readings: list[Reading]  # the last two


def write_footer(home: Home, host: str, session_id: str, readings: list[Reading], reply_id: str) -> None:
    from moodloop.sense.display import footer, label

    last, previous = readings[-1], readings[-2] if len(readings) > 1 else None
    shown = _FooterFile(host, footer(last, previous), label(last, previous) or "", last.turn_id, reply_id, readings)
    write_atomically(home.root / footer_file("", session_id), msgspec.json.encode(shown))


def footer_readings(home: Home) -> dict[str, list[Reading]]:
    """Each running session's last two readings. With analytics off, these are the only readings that there are."""
    found = {}
    for path in (home.root / SESSIONS).glob("*.published.json"):
        with suppress(OSError, ValueError):
            readings = msgspec.json.decode(path.read_bytes(), type=_FooterFile).readings
            found[readings[-1].session_id] = readings
    return found


def drop_session(home: Home, session_id: str | None) -> None:
    """Delete a session's files. With None, delete only each session's footer: the hook still needs the rest."""
    pattern = "*.published.json" if session_id is None else f"{file_stem(session_id)}.*"
    for path in (home.root / SESSIONS).glob(pattern):
        path.unlink(missing_ok=True)


def drop_abandoned_sessions(home: Home) -> None:
    for path in (home.root / SESSIONS).glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                path.unlink()
