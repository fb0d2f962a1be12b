"""Each running session's latest reading and notices, as files from which the hook shows them."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from moodloop.store.files import write_atomically
from moodloop.store.home import Home
from moodloop.store.lock import holding
from moodloop.store.records import Rating, Reading, Signal
from moodloop.text.formatting import one_line
from moodloop_hook.sessions import SESSIONS, file_stem, footer_file, notices_file

if TYPE_CHECKING:
    from moodloop.store.signals import Store

_ABANDONED_SECONDS = 30 * 24 * 3600  # a host that is killed never says that its session has ended
_MOST_NOTICES = 5


class _FooterFile(msgspec.Struct):
    host: str
    footer: str
    label: str
    turn_id: str
    reply_id: str
    readings: list[Reading]  # the last two
    warning: str = ""  # what follows the footer's "!"


def write_footer(home: Home, host: str, session_id: str, readings: list[Reading], reply_id: str) -> None:
    _publish(home.root / footer_file("", session_id), host, readings, reply_id)


def _publish(path: Path, host: str, readings: list[Reading], reply_id: str) -> None:
    from moodloop.sense.display import footer, label, reason

    last, previous = readings[-1], readings[-2] if len(readings) > 1 else None
    line, mark = footer(last, previous), label(last, previous) or ""
    shown = _FooterFile(host, line, mark, last.turn_id, reply_id, readings, reason(last))
    write_atomically(path, msgspec.json.encode(shown))


def add_notice(home: Home, session_id: str, key: str, text: str) -> None:
    """Leave a line that the hook shows the person once for each key. `{mood}` in it becomes the host's command."""
    path, notices = home.root / notices_file("", session_id), {}
    with holding(home.root / SESSIONS / ".notices.lock"):  # its own, since the caller may hold the state lock
        with suppress(FileNotFoundError, ValueError):
            notices = msgspec.json.decode(path.read_bytes(), type=dict[str, str])
        notices[key] = one_line(text)
        write_atomically(path, msgspec.json.encode(dict(list(notices.items())[-_MOST_NOTICES:])))


def acknowledge_ratings(home: Home, added: Iterable[Signal], readings: list[Reading]) -> None:
    """Tell the person of a rating that they have just typed. One from before the latest `readings` is history."""
    latest = {reading.turn_id for reading in readings}
    for rating in added:
        if isinstance(rating, Rating) and rating.source == "explicit" and rating.turn_id in latest:
            text = f"Recorded your rating of {rating.rating}/10. `{{mood}} wrong {rating.id[:8]}` withdraws it."
            add_notice(home, rating.session_id, rating.id, text)


def drop_notices(home: Home) -> None:
    for path in (home.root / SESSIONS).glob("*.notices.json"):
        path.unlink(missing_ok=True)


def footer_readings(home: Home) -> dict[str, list[Reading]]:
    """Each running session's last two readings. With analytics off, these are the only readings that there are."""
    return {shown.readings[-1].session_id: shown.readings for _, shown in _published(home)}


def revise_footers(store: "Store") -> None:
    """Publishes again each running session's footer whose readings have been revised."""
    for path, shown in _published(store.home):
        if (readings := [store.get(Reading, each.id) or each for each in shown.readings]) != shown.readings:
            _publish(path, shown.host, readings, shown.reply_id)


def _published(home: Home) -> list[tuple[Path, _FooterFile]]:
    found = []
    for path in (home.root / SESSIONS).glob("*.published.json"):
        with suppress(OSError, ValueError):
            found.append((path, msgspec.json.decode(path.read_bytes(), type=_FooterFile)))
    return found


def drop_session(home: Home, session_id: str | None) -> None:
    """Delete a session's files. With None, delete only footers and notices: the hook still needs the rest."""
    if session_id is None:
        drop_notices(home)
    pattern = "*.published.json" if session_id is None else f"{file_stem(session_id)}.*"
    for path in (home.root / SESSIONS).glob(pattern):
        path.unlink(missing_ok=True)


def drop_abandoned_sessions(home: Home) -> None:
    for path in (home.root / SESSIONS).glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                path.unlink()
