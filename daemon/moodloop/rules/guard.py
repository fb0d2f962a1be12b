"""Keeps an agent from deciding, deleting or turning recording on. A guard rail, not a security boundary."""

import os

from moodloop.errors import MoodloopError
from moodloop_hook.commands import HOST_VARIABLE, TYPED_VARIABLE
from moodloop_hook.hosts import AGENT_VARIABLES

# The hook starts these among the host's variables, and only once it has seen that a person typed them.
_TYPED_IN_A_HOST = ("mood", "feelings")


def agent_variable() -> str | None:
    """The variable which shows that this is an agent's shell."""
    return next((variable for variable in AGENT_VARIABLES if os.environ.get(variable)), None)


def may_decide() -> bool:
    """Whether a person gave this command, in their own terminal or in a host that shows who typed it.

    The hook empties the agents' variables for such a command, so claiming to be the hook gains an agent nothing.
    """
    return not agent_variable() and (not os.environ.get(HOST_VARIABLE) or os.environ.get(TYPED_VARIABLE) == "1")


def refuse_agent_shell(command: str) -> None:
    """Raises MoodloopError in an agent's shell. `command` is what follows `moodloop`, such as "mood clear"."""
    if command.partition(" ")[0] in _TYPED_IN_A_HOST and os.environ.get(HOST_VARIABLE):
        return
    if variable := agent_variable():
        raise MoodloopError(
            f"`moodloop {command}` is for a person to run, and this is an agent's shell ({variable} is set). "
            "An agent may not decide on its own rules, or on what is recorded and kept. "
            "Run the command in a terminal of your own."
        )
