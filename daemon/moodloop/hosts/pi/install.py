"""Pi: one small file in its extensions folder, which loads the extension from the installed package."""

import json
from pathlib import Path

from moodloop.hosts.pi import HOST
from moodloop.hosts.pi.instructions import context_file
from moodloop.install.edits import InstallEdit, own_file
from moodloop.install.their_files import refuse_override
from moodloop_hook.wiring import hook_command

NEXT_STEP = "start a session, or type /reload in a running one."
AFTER_NEW_HOOK = ""  # the extension finds out for itself whether a rule blocks


def edits(blocking: bool = False) -> list[InstallEdit]:
    template = Path(__file__).with_name("loader.js").read_text("utf-8")
    loader = template.replace('"HOOK_COMMAND"', json.dumps(hook_command(HOST.name)))
    return [own_file(HOST.folder() / "extensions/moodloop.js", "the extension", loader, essential=True)]


def obstacles() -> list[tuple[str, str]]:
    return []  # Pi loads every file in that folder, with no step of trust


def rule_file(project: Path) -> Path:
    """The instruction file that is there already, since Pi reads only one in a folder."""
    refuse_override(project)
    return context_file(project)
