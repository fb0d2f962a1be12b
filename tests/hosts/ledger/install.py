from moodloop.hosts.ledger import HOST

from moodloop.install.edits import hooks_edit

NEXT_STEP = "start a session."
AFTER_NEW_HOOK = ""


def edits(blocking=False):
    return [hooks_edit(HOST.folder() / "hooks.json", HOST.name, blocking)]


def obstacles():
    return []


def rule_file(project):
    return project / "AGENTS.md"
