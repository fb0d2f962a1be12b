"""The daemon as a systemd user service."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from string import Template

from moodloop.errors import MoodloopError
from moodloop.hosts import FOLDER_VARIABLES
from moodloop.resources import bundled
from moodloop.store.files import write_atomically
from moodloop.store.home import Home

UNIT = "moodloop.service"

# A service starts with none of the shell's variables. These say where model CLIs and transcripts are. Keys are
# never copied into a unit.
_CARRIED = ("PATH", *FOLDER_VARIABLES)


def notify(message: str) -> None:
    """Tells the service manager, if there is one. The protocol is a single datagram."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
            channel.settimeout(1)
            channel.sendto(message.encode(), "\0" + address[1:] if address[0] == "@" else address)


def watchdog_seconds() -> float | None:
    microseconds = os.environ.get("WATCHDOG_USEC", "")
    return int(microseconds) / 1e6 if microseconds.isdecimal() and int(microseconds) else None


def unit_path() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user" / UNIT


def render_unit(home: Home) -> str:
    variables = {"MOODLOOP_HOME": str(home.root)} | {name: os.environ[name] for name in _CARRIED if name in os.environ}
    return Template(bundled(f"systemd/{UNIT}").read_text()).substitute(
        python=_quote(sys.executable),
        environment="\n".join(f"Environment={_quote(f'{name}={value}')}" for name, value in variables.items()),
    )


def install_service(home: Home) -> bool:
    """Writes the unit and starts it. Returns whether a user manager was there to do so."""
    if not shutil.which("systemctl"):
        raise MoodloopError(
            "this machine has no systemd. The daemon is optional: without it, the hooks start a short-lived "
            "worker that does the same work. To run it anyway, start `moodloop daemon` in any way you like."
        )
    write_atomically(unit_path(), render_unit(home), 0o644)
    if not _has_manager():
        return False
    for arguments in (("daemon-reload",), ("enable", UNIT), ("restart", UNIT)):
        if (done := _systemctl(*arguments)).returncode:
            raise MoodloopError(f"`systemctl --user {' '.join(arguments)}` failed: {done.stderr.strip()}")
    return True


def uninstall_service() -> bool:
    """Stops the service and removes its unit. Returns whether it was installed."""
    if not unit_path().exists():
        return False
    managed = _has_manager()
    if managed:
        _systemctl("disable", "--now", UNIT)
    unit_path().unlink()
    if managed:
        _systemctl("daemon-reload")
    return True


def service_state() -> str | None:
    """The unit's state, such as "active" or "failed". None where no user manager runs."""
    return _systemctl("is-active", UNIT).stdout.strip() if _has_manager() else None


def _has_manager() -> bool:
    return bool(shutil.which("systemctl")) and _systemctl("show", "--property=Version").returncode == 0


def _systemctl(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["systemctl", "--user", *arguments], capture_output=True, text=True, check=False)


def _quote(value: str) -> str:
    escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("\n", "\\n")
    return f'"{escaped}"'
