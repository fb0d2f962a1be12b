"""Who sent a prompt. Each host's `sender` tells from its own evidence, and only PERSON may change anything.

A guard rail, not a security boundary: it closes the ordinary routes by which an agent can put words in a prompt.
"""

import os

PERSON = "person"
SCRIPT = "script"  # a headless run that the transcript may not show as one, so the hook marks its turns
PROGRAM = "program"  # whatever else drives the client: a script, an agent, or a chat front end
SCHEDULE = "schedule"  # text that was put into a session to be sent later
UNPROVEN = "unproven"  # the host sends a second event for it if a person typed it

# A variable that an agent sets for the commands of its shell tool -> that agent.
# CLAUDECODE and CURSOR_TRACE_ID are missing because editors set them in the person's own terminal too.
SHELL_VARIABLES = {
    "CLAUDE_CODE_CHILD_SESSION": "claude-code",
    "CODEX_THREAD_ID": "codex",
    "PI_CODING_AGENT": "pi",
    "GEMINI_CLI": "gemini-cli",
    "COPILOT_CLI": "copilot-cli",
    "COPILOT_AGENT_SESSION_ID": "copilot-cli",
    "CURSOR_AGENT": "cursor",
    "OPENCODE": "opencode",
    "QWEN_CODE": "qwen-code",
    "CLINE_ACTIVE": "cline",
    "GOOSE_TERMINAL": "goose",
}


def is_under_agent(host: str) -> bool:
    """Whether the client was started from another agent's shell, which may well be a terminal."""
    own = "" if host == "gemini-cli" else host  # the others set their variable for their hooks as well
    return any(os.environ.get(name) and agent != own for name, agent in SHELL_VARIABLES.items())
