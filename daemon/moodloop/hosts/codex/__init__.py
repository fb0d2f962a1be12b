from moodloop.hosts import Host

HOST = Host(
    name="codex",
    title="Codex",
    program="codex",
    folder_variables=("CODEX_HOME",),
    usual_folder="~/.codex",
    has_backend=True,
)
