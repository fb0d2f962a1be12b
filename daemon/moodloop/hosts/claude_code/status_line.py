"""The command behind Claude Code's status line."""

import shlex

from moodloop_hook.wiring import MARKER, hook_command

STATUS_REFRESH_SECONDS = 2  # for a line that holds only the footer

# The shell variable that holds the person's command. Its name tells whether that install also gave them the timer.
OWN, OWN_ON_TIMER = "own_line", "own_status"


def status_command(own: str = "", variable: str = OWN) -> str:
    """Claude Code's status line: the person's `own` command, if they have one, and then the footer.

    Their command is kept inside ours, so it goes on working whatever becomes of moodloop and its folder.
    """
    footer = hook_command("claude-code")
    if not own:
        return footer
    return (
        f"{variable}={shlex.quote(own)} ; payload=$(cat); "
        f"""rows=$(printf '%s\\n' "$payload" | eval "${variable}"); [ -z "$rows" ] || printf '%s\\n' "$rows"; """
        f"""printf %s "$payload" | {{ {footer}; }}"""
    )


def own_status_command(command: str) -> str:
    """The person's part of a status-line command, whether or not it is one of ours."""
    if MARKER not in command:
        return command
    return shlex.split(command)[0].partition("=")[2] if command.startswith(f"{variable_in(command)}=") else ""


def variable_in(command: str) -> str:
    return OWN_ON_TIMER if command.startswith(f"{OWN_ON_TIMER}=") else OWN
