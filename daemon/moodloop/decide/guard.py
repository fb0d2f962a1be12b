"""Keeps an agent from deciding, deleting or turning recording on. A guard rail, not a security boundary."""

import os

from moodloop.base.errors import MoodloopError
from moodloop_hook.commands import HOST_VARIABLE

# A variable that an agent sets for the commands of its shell tool -> that agent's name.
# CLAUDECODE and CURSOR_TRACE_ID are missing because editors set them in the person's own terminal too.
SHELL_TOOL_VARIABLES = {
    "CLAUDE_CODE_CHILD_SESSION": "Claude Code",
    "CODEX_THREAD_ID": "Codex",
    "PI_CODING_AGENT": "Pi",
    "GEMINI_CLI": "Gemini CLI",
    "COPILOT_CLI": "Copilot CLI",
    "COPILOT_AGENT_SESSION_ID": "Copilot CLI",
    "CURSOR_AGENT": "Cursor",
    "OPENCODE": "OpenCode",
    "QWEN_CODE": "Qwen Code",
    "CLINE_ACTIVE": "Cline",
    "GOOSE_TERMINAL": "Goose",
    "AI_AGENT": "the agent",
}
# The hook starts these among the host's variables, and only once it has seen that a person typed them.
_TYPED_IN_A_HOST = ("mood", "feelings")


def refuse_agent_shell(command: str) -> None:
    """`command` is what follows `moodloop`, such as "approve" or "mood clear"."""
    if command.partition(" ")[0] in _TYPED_IN_A_HOST and os.environ.get(HOST_VARIABLE):
        return
    for variable, host in SHELL_TOOL_VARIABLES.items():
        if os.environ.get(variable):
            raise MoodloopError(
                f"`moodloop {command}` is for a person to run, and this is an agent's shell ({host} sets {variable}). "
                "An agent may not decide on its own rules, or on what is recorded and kept. "
                "Run the command in a terminal of your own."
            )
