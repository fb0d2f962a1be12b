"""Codex."""

from moodloop.hosts import Host

HOST = Host(
    name="codex",
    title="Codex",
    program="codex",
    folder_variables=("CODEX_HOME",),
    usual_folder="~/.codex",
    project_files=("AGENTS.md",),
    user_files=("AGENTS.md",),
    has_backend=True,
)
