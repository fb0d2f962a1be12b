"""The optional desktop notice."""

import shutil
import subprocess
from contextlib import suppress

from moodloop.store.config import Config
from moodloop.text.formatting import count


def announce(config: Config, new_proposals: int) -> None:
    """Shows how many proposals are new, and no more: a notice can appear on a locked screen, or a shared one."""
    if not (config.desktop_notice and new_proposals):
        return
    text = f"{count(new_proposals, 'new proposal')}: run moodloop review"
    for program, *arguments in (
        ("notify-send", "moodloop", text),
        ("osascript", "-e", f'display notification "{text}" with title "moodloop"'),
    ):
        if found := shutil.which(program):
            with suppress(OSError, subprocess.TimeoutExpired):
                subprocess.run([found, *arguments], capture_output=True, timeout=10, check=False)
            return
