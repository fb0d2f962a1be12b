"""Keeps an agent from deciding on its own rules. A guard rail, not a security boundary."""

import os

from moodloop.base.errors import MoodloopError

# A variable that a host sets for the commands of its shell tool -> that host's name.
SHELL_TOOL_VARIABLES = {
    "CLAUDECODE": "Claude Code",
    "CODEX_THREAD_ID": "Codex",
    "PI_CODING_AGENT": "Pi",
    "GEMINI_CLI": "Gemini CLI",
    "AI_AGENT": "the agent",
}


def refuse_agent_shell(command: str) -> None:
    """`command` is the subcommand's name, such as "approve"."""
    for variable, host in SHELL_TOOL_VARIABLES.items():
        if os.environ.get(variable):
            raise MoodloopError(
                f"`moodloop {command}` is for a person to run, and this is an agent's shell ({host} sets {variable}). "
                "An agent may not decide on its own rules. Run the command in a terminal of your own."
            )
