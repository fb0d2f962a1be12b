"""Puts the footer into a host's status line, beside the person's own, and takes it out again."""

import shlex
from pathlib import Path

from moodloop.errors import MoodloopError
from moodloop.install import json_text
from moodloop.install.edits import InstallEdit, parse_settings, read_settings
from moodloop.install.receipts import load_receipt
from moodloop.store.home import Home
from moodloop_hook.wiring import MARKER, hook_command

_REFRESH_SECONDS = 2  # for a line that holds only the footer

# The shell variable that holds the person's command. Its name tells whether that install also gave them the timer.
_OWN, _OWN_ON_TIMER = "own_line", "own_status"


def edit(file: Path, host: str) -> InstallEdit:
    """The edit of a settings file whose "statusLine" has a "command"."""
    what = _describe_change(file, host)
    return InstallEdit(file, what, lambda text: _add(text, file, host), lambda text: _remove(text, file, host), False)


def _add(text: str, file: Path, host: str) -> str:
    text = text if text.strip() else "{}\n"
    line = parse_settings(text).get("statusLine", {})
    if not (isinstance(line, dict) and isinstance(line.get("command", ""), str)):
        raise MoodloopError('"statusLine" must be an object with a "command"')
    if _is_reworked(command := line.get("command", ""), host):
        return text
    own, variable = _taken_apart(command)
    if has_our_timer(line, file, host):
        text, variable = json_text.drop(text, ("statusLine", "refreshInterval")), _OWN
    ours: dict[str, object] = {"type": "command", "command": _status_command(own, variable, host)}
    if not command:  # afterwards the interval is the person's to change
        ours["refreshInterval"] = line.get("refreshInterval", _REFRESH_SECONDS)
    for key, value in ours.items():
        text = json_text.put(text, ("statusLine", key), value)
    return text


def _remove(text: str, file: Path, host: str) -> str:
    line = parse_settings(text).get("statusLine") if MARKER in text else None
    if not (isinstance(line, dict) and MARKER in str(line.get("command"))) or _is_reworked(line["command"], host):
        return text
    own, _ = _taken_apart(line["command"])
    if not own:
        return json_text.drop(text, ("statusLine",))
    if has_our_timer(line, file, host):
        text = json_text.drop(text, ("statusLine", "refreshInterval"))
    return json_text.put(text, ("statusLine", "command"), own)


def _describe_change(file: Path, host: str) -> str:
    line = read_settings(file).get("statusLine", {})
    if has_our_timer(line, file, host):
        return "your own status line is taken off the 2-second timer that an earlier install gave it"
    if isinstance(line, dict) and not line.get("command") and "refreshInterval" not in line:
        return f"a status line that is redrawn every {_REFRESH_SECONDS} seconds"
    return "a row in the status line"


def has_our_timer(line: object, file: Path, host: str) -> bool:
    """Whether an install put the person's command on a timer. One that they had set before is in its receipt."""
    if not (isinstance(line, dict) and line.get("refreshInterval") == _REFRESH_SECONDS):
        return False
    command = str(line.get("command"))
    if not command.startswith(f"{_OWN_ON_TIMER}=") or _is_reworked(command, host):
        return False
    receipt = load_receipt(Home.from_environment(), file.resolve())
    return not (receipt and any('"refreshInterval"' in original for *_, original in receipt.repairs))


def _is_reworked(command: str, host: str) -> bool:
    """Whether the person has built on our command, so that replacing it would lose their part."""
    try:
        as_installed = _status_command(*_taken_apart(command), host)
        return MARKER in command and _outline(command) != _outline(as_installed)
    except ValueError:  # quotes that do not pair up
        return MARKER in command


def _outline(command: str) -> list[str]:
    """Its words, apart from the places that differ between installations."""
    words = (word for word in shlex.split(command) if not word.startswith(("export", "MOODLOOP_HOME=")))
    return ["/" if "/" in word else word for word in words]


def _status_command(own: str, variable: str, host: str) -> str:
    """The status line: the person's `own` command, if they have one, and then the footer.

    Their command is kept inside ours, so it goes on working whatever becomes of moodloop and its folder.
    """
    footer = hook_command(host)
    if not own:
        return footer
    return (
        f"{variable}={shlex.quote(own)} ; payload=$(cat); "
        f"""rows=$(printf '%s\\n' "$payload" | eval "${variable}"); [ -z "$rows" ] || printf '%s\\n' "$rows"; """
        f"""printf %s "$payload" | {{ {footer}; }}"""
    )


def _taken_apart(command: str) -> tuple[str, str]:
    """The person's part of a status-line command, whether or not it is one of ours, and the variable to keep it in."""
    variable = _OWN_ON_TIMER if command.startswith(f"{_OWN_ON_TIMER}=") else _OWN
    if MARKER not in command:
        return command, variable
    return shlex.split(command)[0].partition("=")[2] if command.startswith(f"{variable}=") else "", variable
