"""Gemini CLI. It has no backend, since every call would record a session, which `learn` would then read."""

from moodloop.hosts import Host

HOST = Host(
    name="gemini-cli",
    title="Gemini CLI",
    program="gemini",
    folder_variables=("GEMINI_CLI_HOME",),
    usual_folder="~",
    subfolder=".gemini",
    main_file="GEMINI.md",
)
