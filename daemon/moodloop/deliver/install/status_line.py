"""The command behind Claude Code's status line."""

import shlex

from moodloop_hook.wiring import MARKER, hook_command

STATUS_REFRESH_SECONDS = 2  # a reading arrives just after Claude Code has last drawn its status line

_OWN_STATUS = "own_status="


def status_command(own: str = "") -> str:
    """Claude Code's status line: the person's `own` command, if they have one, and then the footer.

    Their command is kept inside ours, so it goes on working whatever becomes of moodloop and its folder.
    """
    footer = hook_command("claude-code")
    if not own:
        return footer
    return (
        f"{_OWN_STATUS}{shlex.quote(own)} ; payload=$(cat); "
        """rows=$(printf '%s\\n' "$payload" | eval "$own_status"); [ -z "$rows" ] || printf '%s\\n' "$rows"; """
        f"""printf %s "$payload" | {{ {footer}; }}"""
    )


def own_status_command(command: str) -> str:
    """The person's part of a status-line command, whether or not it is one of ours."""
    if MARKER not in command:
        return command
    return shlex.split(command)[0].removeprefix(_OWN_STATUS) if command.startswith(_OWN_STATUS) else ""
