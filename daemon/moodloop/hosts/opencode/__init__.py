from moodloop.hosts import Host

HOST = Host(
    name="opencode",
    title="OpenCode",
    program="opencode",
    folder_variables=("XDG_CONFIG_HOME", "XDG_DATA_HOME", "OPENCODE_CONFIG_DIR", "OPENCODE_DB"),
    usual_folder="~/.config",
    subfolder="opencode",
    has_footer=True,
)
