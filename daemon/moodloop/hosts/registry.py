"""What install, doctor and export know about each host: one module each."""

import shutil
from pathlib import Path
from typing import Protocol

from moodloop.hosts.claude_code import install as claude_code
from moodloop.hosts.codex import install as codex
from moodloop.hosts.gemini_cli import install as gemini_cli
from moodloop.hosts.pi import install as pi
from moodloop.install.edits import Edit


class Host(Protocol):
    NAME: str
    TITLE: str
    PROGRAM: str
    NEXT_STEP: str  # what the person does after install

    def folder(self) -> Path:
        """Where the host keeps the person's settings."""

    def edits(self) -> list[Edit]: ...

    def obstacles(self) -> list[tuple[str, str]]:
        """Whatever keeps the installed hooks from running, each with its fix."""

    def loaded_files(self, project: Path) -> list[Path]:
        """The project's instruction files that the host reads, or would read if they existed."""

    def rule_file(self, project: Path) -> Path:
        """Where exported rules go. Raises MoodloopError if they would not be read, or would hide another file."""


HOSTS: dict[str, Host] = {host.NAME: host for host in (claude_code, pi, codex, gemini_cli)}


def detected_hosts() -> list[Host]:
    return [host for host in HOSTS.values() if host.folder().is_dir() or shutil.which(host.PROGRAM)]
