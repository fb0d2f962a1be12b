"""Keeps an agent from deciding, deleting or turning recording on. A guard rail, not a security boundary."""

import os

from moodloop.errors import MoodloopError
from moodloop_hook.commands import HOST_VARIABLE
from moodloop_hook.hosts import SHELL_VARIABLES

SHELL_TOOL_VARIABLES = (*SHELL_VARIABLES, "AI_AGENT")  # the last does not say which agent
# The hook starts these among the host's variables, and only once it has seen that a person typed them.
_TYPED_IN_A_HOST = ("mood", "feelings")


def refuse_agent_shell(command: str) -> None:
    """Raises MoodloopError in an agent's shell. `command` is what follows `moodloop`, such as "mood clear"."""
    if command.partition(" ")[0] in _TYPED_IN_A_HOST and os.environ.get(HOST_VARIABLE):
        return
    for variable in SHELL_TOOL_VARIABLES:
        if os.environ.get(variable):
            raise MoodloopError(
                f"`moodloop {command}` is for a person to run, and this is an agent's shell ({variable} is set). "
                "An agent may not decide on its own rules, or on what is recorded and kept. "
                "Run the command in a terminal of your own."
            )
