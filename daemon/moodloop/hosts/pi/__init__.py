from moodloop.hosts import Host

HOST = Host(
    name="pi",
    title="Pi",
    program="pi",
    folder_variables=("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"),
    usual_folder="~/.pi/agent",
    has_footer=True,
    has_backend=True,
)
