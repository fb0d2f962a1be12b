"""Who sent a prompt. Each host's `sender` tells from its own evidence, and only PERSON may change anything.

A guard rail, not a security boundary: it closes the ordinary routes by which an agent can put words in a prompt.
"""

import os

PERSON = "person"
SCRIPT = "script"  # a headless run that the transcript may not show as one, so the hook marks its turns
PROGRAM = (
    "program"  # whatever else drives the client: a script, an agent, or a front end that passes on a person's words
)
SCHEDULE = "schedule"  # text that was put into a session to be sent later
UNPROVEN = "unproven"  # the host sends a second event for it if a person typed it

# Set in an agent's shell -> the host that sets it for its hooks as well.
_AGENT_VARIABLES = {
    "CLAUDE_CODE_CHILD_SESSION": "claude-code",
    "CODEX_THREAD_ID": "codex",
    "PI_CODING_AGENT": "pi",
    "GEMINI_CLI": "",
    "COPILOT_CLI": "",
    "CURSOR_AGENT": "",
    "OPENCODE": "",
}


def is_under_agent(host: str) -> bool:
    """Whether the client was started from another agent's shell, which may well be a terminal."""
    return any(os.environ.get(name) and owner != host for name, owner in _AGENT_VARIABLES.items())
