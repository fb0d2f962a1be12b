"""What the lenses are shown."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from moodloop.lenses.files import SkippedError, read_file, shorten
from moodloop.store.home import Home
from moodloop.store.rules import load_rules
from moodloop.text.redact import redacted_excerpt
from moodloop_hook.project import USER_SCOPE


@dataclass
class Subject:
    title: str
    prompt: str  # the file under proposals/prompts that says what this kind of subject is
    facts: dict[str, object]
    files: dict[str, str] = field(default_factory=dict)  # name -> the text that is shown
    skipped: dict[str, str] = field(default_factory=dict)  # name -> what was left out, and why

    @property
    def material(self) -> dict[str, object]:
        return self.facts | {"files": [{"path": name, "text": text} for name, text in self.files.items()]}

    def show(self, root: Path, name: str, refused: dict[str, str], read: Callable[[Path], str] = read_file) -> bool:
        """Add a file, or note why not. Returns whether there was anything to show."""
        try:
            text, note = ("", refused[name]) if name in refused else shorten(read(root / name))
        except SkippedError as reason:
            text, note = "", str(reason)
        if note:
            self.skipped[name] = note
        if text.strip():
            self.files[name] = text
        return name in self.files


def rules_in_force(home: Home, projects: list[str]) -> list[str]:
    return [
        redacted_excerpt(rule.rule, 600) for rule in load_rules(home).active if rule.scope in (USER_SCOPE, *projects)
    ]
