"""Pi: one small file in its extensions folder, which loads the extension from the installed package."""

from pathlib import Path

from moodloop.install.edits import Edit, own_file
from moodloop.install.places import first_present, refuse_override
from moodloop.store.home import chosen_folder
from moodloop_hook import wiring

NAME = "pi"
TITLE = "Pi"
PROGRAM = "pi"
NEXT_STEP = "start a session, or type /reload in a running one."


def folder() -> Path:
    return chosen_folder("PI_CODING_AGENT_DIR", "~/.pi/agent")


def edits() -> list[Edit]:
    return [own_file(folder() / "extensions/moodloop.js", "the extension", wiring.pi_loader(), essential=True)]


def obstacles() -> list[tuple[str, str]]:
    """Pi loads every file in that folder, with no step of trust."""
    return []


def loaded_files(project: Path) -> list[Path]:
    return [first_present(project, "AGENTS.override.md", "AGENTS.md", "CLAUDE.md") or project / "AGENTS.md"]


def rule_file(project: Path) -> Path:
    """Pi reads one file in a folder, so the rules join the one that is there."""
    refuse_override(project)
    return loaded_files(project)[0]
