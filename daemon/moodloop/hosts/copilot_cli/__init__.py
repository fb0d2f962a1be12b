from moodloop.hosts import Host

HOST = Host(
    name="copilot-cli",
    title="Copilot CLI",
    program="copilot",
    folder_variables=("COPILOT_HOME",),
    usual_folder="~/.copilot",
    has_footer=True,
)
