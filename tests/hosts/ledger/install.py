from moodloop.hosts.ledger import HOST

from moodloop.install.edits import add_hooks, remove_hooks, settings_edit

NEXT_STEP = "start a session."


def edits():
    return [settings_edit(HOST.folder() / "hooks.json", "hooks", lambda text: add_hooks(text, HOST.name), remove_hooks)]


def obstacles():
    return []


def loaded_files(project):
    return [rule_file(project)]


def rule_file(project):
    return project / "AGENTS.md"
