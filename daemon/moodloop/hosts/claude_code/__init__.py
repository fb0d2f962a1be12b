from moodloop.hosts import Host

HOST = Host(
    name="claude-code",
    title="Claude Code",
    program="claude",
    folder_variables=("CLAUDE_CONFIG_DIR",),
    usual_folder="~/.claude",
    main_file="CLAUDE.md",
    has_footer=True,
    has_backend=True,
    program_folders=(".claude/local",),
    session_variables=("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PROJECT_DIR"),
)
